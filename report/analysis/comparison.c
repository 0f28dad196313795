/* report/analysis/comparison.c: matches functions across builds, and checks that both runs are
 * whole. */
#include "report/analysis/comparison.h"

#include "base/bytes.h"
#include "base/text.h"
#include "report/analysis/heap.h"
#include "report/load/own.h"
#include "report/model/checks.h"
#include "report/model/timeline.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

enum { ABORT_EXIT_STATUS = 3 };

static uint64_t distance(const uint64_t *pair)
{
    return max_u64(pair[OLD], pair[NEW]) - min_u64(pair[OLD], pair[NEW]);
}

bool measure_is_noise(const struct measure *measure)
{
    return distance(measure->ns) <= measure->noise_ns;
}

double measure_seconds(const struct measure *measure)
{
    return ((double)measure->ns[NEW] - (double)measure->ns[OLD]) / 1e9;
}

double measure_percent(const struct measure *measure)
{
    return 100 * ((double)measure->ns[NEW] - (double)measure->ns[OLD]) / (double)measure->ns[OLD];
}

const char *change_direction(const struct comparison *comparison, const struct change *change)
{
    const struct measure *time = measure_is_noise(&change->self) ? &change->total : &change->self;
    if (measure_is_noise(time))
        return comparison->heap && !distance(time->ns) && !distance(change->self.ns) ? "same"
                                                                                     : "noise";
    if (comparison->heap)
        return time->ns[NEW] > time->ns[OLD] ? "more" : "less";
    return time->ns[NEW] > time->ns[OLD] ? "slower" : "faster";
}

/* How the functions of the runs' first exes, or of all modules of one name, are matched. */
struct pairing {
    const struct profile_module *first;
    const char *name;   /* the same on both sides: the new one */
    bool folds_all;     /* only one side has names, or neither has */
    bool folds_offsets; /* an offset means nothing in another build */
};

struct pairings {
    struct vector list;
    struct table index;
};

static struct pairing *pairing_of(struct pairings *pairings, const struct profile *profile,
                                  const struct profile_module *module)
{
    bool is_exe =
        profile->main_module &&
        text_same_caseless(module->name, PROFILE_AT(profile, module, profile->main_module)->name);
    return PAIR_ITEM(&pairings->index, is_exe, is_exe ? 0 : record_name_hash(module->name),
                     &pairings->list, struct pairing, .first = module);
}

static void add_pairings(struct pairings *pairings, const struct profile *profile)
{
    for (size_t i = 1; i < profile->modules.count; i++) {
        const struct profile_module *module = PROFILE_AT(profile, module, i);
        struct pairing *pairing = pairing_of(pairings, profile, module);
        const struct profile_module *first = pairing->first;
        pairing->name = module->name;
        pairing->folds_all |= !module->path != !first->path ||
                              module->status.has_symbols != first->status.has_symbols;
        pairing->folds_offsets |= !record_module_same(module->record, first->record);
    }
}

static void add_note(struct comparison *comparison, enum side side, const char *note)
{
    *APPEND(&comparison->notes, const char *) =
        arena_format("%s: %s", side == OLD ? "old" : "new", note);
}

static const struct pairing *pair_modules(struct comparison *comparison, enum side side,
                                          struct pairings *all)
{
    const struct profile *profile = comparison->profiles[side];
    struct pairing *pairings = arena_alloc(profile->modules.count * sizeof *pairings);
    pairings[0].name = "";
    for (size_t i = 1; i < profile->modules.count; i++) {
        const struct profile_module *module = PROFILE_AT(profile, module, i);
        pairings[i] = *pairing_of(all, profile, module);
        if (module->record->flags & RECORD_MODULE_SYSTEM ||
            percent_of(module->self.cpu_ns, profile->cost.cpu_ns) < NOTABLE_MODULE_PERCENT)
            continue;
        if (!module->path)
            add_note(comparison, side,
                     arena_format("the %s that was profiled is gone, so its functions cannot be "
                                  "named; keep it beside the recording, or pass --symbols DIR",
                                  module->name));
        else if (!module->status.has_symbols &&
                 (pairings[i].folds_all || pairings[i].folds_offsets))
            add_note(comparison, side,
                     arena_format("%s has no symbols, so its functions cannot all be matched",
                                  module->name));
    }
    return pairings;
}

/* Returns the position of each function's change + 1, or 0 where it has none. */
static const uint32_t *add_functions(struct comparison *comparison, enum side side,
                                     struct table *index, struct pairings *all)
{
    const struct profile *profile = comparison->profiles[side];
    const struct pairing *pairings = pair_modules(comparison, side, all);
    uint32_t *numbers = arena_alloc(profile->functions.count * sizeof *numbers);
    struct matched_name *names = arena_alloc(profile->functions.count * sizeof *names);
    comparison->names[side] = names;
    for (size_t i = 1; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        const struct pairing *pairing = &pairings[function->module];
        const char *name = function->name;
        if (pairing->folds_all)
            name = "[all functions]";
        else if (pairing->folds_offsets && !function->symbol)
            name = "[unnamed functions]";
        names[i] = (struct matched_name){name, pairing->name};
        if (!function->calls && !cost_ns(function->self, comparison->wall) &&
            (!cost_ns(function->total, comparison->wall) || function->only_starts_threads))
            continue;
        struct change *change =
            PAIR_ITEM(index, hash_string(pairing->name), hash_string(name), &comparison->changes,
                      struct change, .name = name, .module = pairing->name);
        change->self.ns[side] += cost_ns(function->self, comparison->wall);
        change->calls[side] += name == function->name ? function->calls : 0;
        change->has_uncounted_calls[side] |= !comparison->heap && function->has_uncounted_calls;
        numbers[i] = (uint32_t)(change - (struct change *)comparison->changes.items) + 1;
    }
    return numbers;
}

/* Several functions of one stack may share a change, so only the outermost of them counts. */
static void add_totals(struct comparison *comparison, enum side side, const uint32_t *numbers)
{
    const struct profile_node *nodes = comparison->profiles[side]->nodes.items;
    struct change *changes = comparison->changes.items;
    uint32_t *depths = arena_alloc((comparison->changes.count + 1) * sizeof *depths);
    for (uint32_t at = nodes[0].first_child; at;) {
        uint32_t number = numbers[nodes[at].function];
        if (depths[number]++ == 0 && number)
            changes[number - 1].total.ns[side] += cost_ns(nodes[at].total, comparison->wall);
        uint32_t next = nodes[at].first_child;
        for (; at && !next; at = nodes[at].parent) {
            depths[numbers[nodes[at].function]]--;
            next = nodes[at].next_sibling;
        }
        at = next;
    }
}

static void add_own(struct comparison *comparison, enum side side, const uint32_t *numbers)
{
    const struct profile *profile = comparison->profiles[side];
    struct change *changes = comparison->changes.items;
    const uint64_t *own_ns = own_times(profile, comparison->wall);
    for (size_t i = 1; i < profile->functions.count; i++)
        if (numbers[i])
            changes[numbers[i] - 1].own.ns[side] += own_ns[i];
}

static void add_cut(struct comparison *comparison, enum side side, const char *note)
{
    add_note(comparison, side, note);
    if (!comparison->cut_short)
        comparison->cut_short =
            ((const char *const *)comparison->notes.items)[comparison->notes.count - 1];
}

/* The C runtime's abort leaves only an exit status, which a program may also choose for itself. */
static void check_ending(struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    const struct profile_process *first = profile->processes.items;
    const struct profile_process *other =
        comparison->profiles[side == OLD ? NEW : OLD]->processes.items;
    size_t cut_count = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (process_is_cut_short(process) && cut_count++ == 0)
            add_cut(comparison, side, process_ending_clause(process));
    if (cut_count > 1)
        add_note(comparison, side, arena_format("%zu processes were cut short in all", cut_count));
    if (profile->unreadable)
        add_cut(comparison, side, "one of its recordings may be damaged");
    if (first->state != PROCESS_EXITED || other->state != PROCESS_EXITED || !first->record.status ||
        first->record.status == other->record.status)
        return;
    const char *clause = process_ending_clause(first);
    if (first->record.status == ABORT_EXIT_STATUS)
        add_cut(comparison, side, arena_format("%s, as after abort or a failed assert", clause));
    else
        add_note(comparison, side, arena_format("%s, unlike the other run", clause));
}

static uint64_t missing_children(const struct profile *profile)
{
    uint64_t started = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        started += process->record.child_count;
    return excess_u64(started, profile->processes.count - 1);
}

/* Runs that lack as many children as each other can still be compared, by what is left. */
static void check_children(struct comparison *comparison, enum side side)
{
    uint64_t missing = missing_children(comparison->profiles[side]);
    if (!missing)
        return;
    const char *note = arena_format("child processes whose recordings are missing: %" PRIu64
                                    "; keep the run's whole folder",
                                    missing);
    if (missing > missing_children(comparison->profiles[side == OLD ? NEW : OLD]))
        add_cut(comparison, side, note);
    else
        add_note(comparison, side, note);
}

static void add_side(struct comparison *comparison, enum side side, struct table *index,
                     struct pairings *all)
{
    const struct profile *profile = comparison->profiles[side];
    comparison->cpu.ns[side] = profile->cost.cpu_ns;
    comparison->elapsed.ns[side] = profile->elapsed_ns;
    check_ending(comparison, side);
    check_children(comparison, side);
    const uint32_t *numbers = add_functions(comparison, side, index, all);
    add_totals(comparison, side, numbers);
    add_own(comparison, side, numbers);
    if (record_has_losses(&profile->header))
        add_note(comparison, side, "some data was lost; tickprof report says how much");
    for (const char *const *warning = comparison->heap ? checks_run_warnings(profile)
                                                       : checks_warnings(profile);
         *warning; warning++)
        add_note(comparison, side, *warning);
    if (!(profile->header.flags & RECORD_ALL_THREADS))
        add_note(comparison, side, "only threads that called moncontrol(1) were profiled");
    if (timeline_coarseness(profile))
        add_note(comparison, side, timeline_coarseness(profile));
    if (!comparison->heap && checks_sample_advice(profile))
        add_note(comparison, side, checks_sample_advice(profile));
    for (const char *const *loss = heap_losses(profile); comparison->heap && *loss; loss++)
        add_note(comparison, side, arena_format("the heap profile lacks %s", *loss));
    if (comparison->heap && (profile->heap.lost_allocations ||
                             profile->heap.recording_count < profile->recording_count))
        add_cut(comparison, side, "not all of its allocations were counted");
}

/* A caller that is on every stack and does nothing else would only repeat the heading. */
static void drop_roots(struct comparison *comparison)
{
    size_t kept = 0;
    FOR_EACH (const struct change, change, &comparison->changes) {
        bool is_root = true;
        for (enum side side = OLD; side < SIDE_COUNT; side++)
            is_root &= !change->self.ns[side] && !change->own.ns[side] && !change->calls[side] &&
                       change->total.ns[side] ==
                           cost_ns(comparison->profiles[side]->cost, comparison->wall);
        if (!is_root)
            ((struct change *)comparison->changes.items)[kept++] = *change;
    }
    comparison->changes.count = kept;
}

/* Ranking by total time would put every caller above the function that changed. */
static const struct measure *ranked_measure(const struct change *change)
{
    if (measure_is_noise(&change->own) != measure_is_noise(&change->self))
        return measure_is_noise(&change->own) ? &change->self : &change->own;
    return distance(change->own.ns) > distance(change->self.ns) ? &change->own : &change->self;
}

static bool matters_more(const void *first, const void *second)
{
    const struct change *a = first;
    const struct change *b = second;
    const struct measure *of_a = ranked_measure(a);
    const struct measure *of_b = ranked_measure(b);
    if (measure_is_noise(of_a) != measure_is_noise(of_b))
        return measure_is_noise(of_b);
    if (measure_is_noise(of_a) && measure_is_noise(&a->total) != measure_is_noise(&b->total))
        return measure_is_noise(&b->total);
    if (distance(of_a->ns) != distance(of_b->ns))
        return distance(of_a->ns) > distance(of_b->ns);
    if (distance(a->total.ns) != distance(b->total.ns))
        return distance(a->total.ns) > distance(b->total.ns);
    if (distance(a->calls) != distance(b->calls))
        return distance(a->calls) > distance(b->calls);
    return strcmp(a->name, b->name) < 0;
}

static bool self_matters_more(const void *first, const void *second)
{
    const struct measure *a = &((const struct change *)first)->self;
    const struct measure *b = &((const struct change *)second)->self;
    return measure_is_noise(a) != measure_is_noise(b) ? measure_is_noise(b)
                                                      : distance(a->ns) > distance(b->ns);
}

struct vector comparison_by_self_time(const struct comparison *comparison)
{
    struct vector changes = {0};
    FOR_EACH (const struct change, change, &comparison->changes)
        *APPEND(&changes, struct change) = *change;
    need_memory(vector_sort(&changes, sizeof(struct change), self_matters_more));
    return changes;
}

void comparison_make(struct comparison *comparison)
{
    struct table index = {0};
    struct pairings all = {0};
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        add_pairings(&all, comparison->profiles[side]);
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        add_side(comparison, side, &index, &all);
    vector_free(&all.list);
    table_free(&all.index);
    table_free(&index);
    drop_roots(comparison);
    comparison_add_noise(comparison);
    need_memory(vector_sort(&comparison->changes, sizeof(struct change), matters_more));
}

void comparison_free(struct comparison *comparison)
{
    vector_free(&comparison->changes);
    vector_free(&comparison->notes);
}

bool comparison_regressed(const struct comparison *comparison)
{
    const struct measure *time = comparison->wall ? &comparison->elapsed : &comparison->cpu;
    return comparison->has_limit && !comparison->cut_short && time->ns[NEW] > time->ns[OLD] &&
           !measure_is_noise(time) &&
           (!time->ns[OLD] || measure_percent(time) > comparison->limit_percent);
}
