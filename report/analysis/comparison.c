/* report/analysis/comparison.c: matches rows across builds, and checks that both runs are
 * whole. */
#include "report/analysis/comparison.h"

#include "base/bytes.h"
#include "base/text.h"
#include "report/load/selection.h"
#include "report/model/checks.h"
#include "report/model/moments.h"
#include "report/model/timeline.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

enum { ABORT_EXIT_STATUS = 3 };

static uint64_t distance(const uint64_t *pair)
{
    return max_u64(pair[OLD], pair[NEW]) - min_u64(pair[OLD], pair[NEW]);
}

uint64_t delta_size(const struct delta *delta)
{
    return distance(delta->amounts);
}

bool delta_is_noise(const struct delta *delta)
{
    return delta_size(delta) <= delta->noise;
}

double delta_percent(const struct delta *delta)
{
    const uint64_t *amounts = delta->amounts;
    return 100 * ((double)amounts[NEW] - (double)amounts[OLD]) / (double)amounts[OLD];
}

const char *change_direction(const struct comparison *comparison, const struct change *change)
{
    const struct delta *self = &change->parts[PART_SELF];
    const struct delta *delta = delta_is_noise(self) ? &change->parts[PART_TOTAL] : self;
    bool is_sampled = measure_is_sampled(comparison->measure);
    if (delta_is_noise(delta))
        return is_sampled || delta_size(delta) || delta_size(self) ? "noise" : "same";
    if (delta->amounts[NEW] > delta->amounts[OLD])
        return is_sampled ? "slower" : "more";
    return is_sampled ? "faster" : "less";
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
        if (module->record->flags & (RECORD_MODULE_SYSTEM | RECORD_MODULE_LANGUAGE) ||
            module_percent(profile, (uint32_t)i, comparison->measure) < NOTABLE_MODULE_PERCENT)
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

/* Ids and addresses differ from run to run, so everything goes by its name. */
static struct matched_name match(const struct profile *profile, enum key key, const struct row *row,
                                 const struct pairing *pairings)
{
    if (key == BY_MODULE && row->number)
        return (struct matched_name){.name = pairings[row->number].name, ""};
    if (key == BY_LOCK)
        return (struct matched_name){.name = row->name,
                                     pairings[PROFILE_AT(profile, lock, row->number)->module].name};
    if (!key_is_in_function(key))
        return (struct matched_name){.name = *row->name ? row->name : "[unnamed threads]", ""};
    const struct profile_function *function = PROFILE_AT(profile, function, row->number);
    const struct pairing *pairing = &pairings[function->module];
    if (pairing->folds_all || (pairing->folds_offsets && !function->symbol))
        return (struct matched_name){
            .name = pairing->folds_all ? "[all functions]" : "[unnamed functions]", pairing->name};
    if (key == BY_FUNCTION)
        return (struct matched_name){row->name, pairing->name, function->file_tail, 0};
    return (struct matched_name){row->name, pairing->name,
                                 row->file ? text_file_name(row->file) : NULL, row->line};
}

/* Several rows of one stack may share a change, so they are grouped again by their changes. */
static void add_rows(struct comparison *comparison, enum side side, struct table *index,
                     struct pairings *all)
{
    const struct profile *profile = comparison->profiles[side];
    const struct pairing *pairings = pair_modules(comparison, side, all);
    const struct groups *groups = groups_by(profile, comparison->key);
    struct groups *joined = groups_derive(groups);
    enum measure measure = comparison->measure;
    uint32_t *positions = arena_alloc(groups->rows.count * sizeof *positions);
    struct matched_name *names = arena_alloc(groups->rows.count * sizeof *names);
    comparison->names[side] = names;
    for (size_t i = 1; i < groups->rows.count; i++) {
        const struct row *row = row_at(groups, i);
        struct matched_name matched = names[i] = match(profile, comparison->key, row, pairings);
        uint64_t count = measure_is_sampled(measure)
                             ? row->calls
                             : row_amount(row, PART_SELF, topic_of(measure)->count);
        if (row->is_left_out ||
            (!count && !row_amount(row, row->comes_last ? PART_SELF : PART_TOTAL, measure)))
            continue;
        uint64_t place = hash_mix(hash_string(matched.file ? matched.file : ""), matched.line);
        struct change *change = PAIR_ITEM(index, hash_mix(place, hash_string(matched.module)),
                                          hash_string(matched.name), &comparison->changes,
                                          struct change, .matched = matched);
        bool is_folded = key_is_in_function(comparison->key) && matched.name != row->name;
        change->counts[side] += is_folded && measure_is_sampled(measure) ? 0 : count;
        change->has_uncounted_calls[side] |=
            measure_is_sampled(measure) && row->has_uncounted_calls;
        positions[i] = groups_row(
            joined, (struct row){
                        .number = (uint32_t)(change - (struct change *)comparison->changes.items)});
    }
    for (size_t at = 0; at < groups->places.count; at++)
        place_at(joined, at)->row = positions[place_at(groups, at)->row];
    for (size_t i = 1; i < joined->rows.count; i++) {
        struct change *change =
            (struct change *)comparison->changes.items + row_at(joined, i)->number;
        for (enum part part = 0; part < PART_COUNT; part++)
            change->parts[part].amounts[side] = row_amount(row_at(joined, i), part, measure);
    }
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
    if (!comparison->cut_short) /* it is among the notes as a warning */
        comparison->cut_short = checks_lost_children(comparison->profiles[side]);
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
    const struct profile_topic *topic = &profile->topics[measures[comparison->measure].topic];
    bool is_sampled = measure_is_sampled(comparison->measure);
    comparison->cpu.amounts[side] = profile->whole[MEASURE_CPU];
    comparison->whole.amounts[side] = profile->whole[comparison->measure];
    comparison->elapsed.amounts[side] = profile->elapsed_ns;
    check_ending(comparison, side);
    check_children(comparison, side);
    add_rows(comparison, side, index, all);
    if (record_has_losses(&profile->header))
        add_note(comparison, side, "some data was lost; tickprof report says how much");
    for (const char *const *warning = is_sampled ? checks_warnings(profile)
                                                 : checks_run_warnings(profile);
         *warning; warning++)
        add_note(comparison, side, *warning);
    if (!(profile->header.flags & RECORD_ALL_THREADS))
        add_note(comparison, side, "only threads that called moncontrol(1) were profiled");
    if (timeline_coarseness(profile))
        add_note(comparison, side, timeline_coarseness(profile));
    if (is_sampled && checks_sample_advice(profile))
        add_note(comparison, side, checks_sample_advice(profile));
    for (const char *const *loss = checks_losses(profile, comparison->measure); *loss; loss++)
        add_note(
            comparison, side,
            arena_format("the %s lacks %s", topic_of(comparison->measure)->profile_name, *loss));
    if (moments_coarseness(profile, measures[comparison->measure].topic))
        add_note(comparison, side,
                 moments_coarseness(profile, measures[comparison->measure].topic));
    if (checks_commits_left_out(profile, comparison->measure))
        add_note(comparison, side, checks_commits_left_out(profile, comparison->measure));
    if (topic->unseen)
        add_note(comparison, side, topic->unseen);
    bool is_spoilt = !is_sampled && topic->recording_count < profile->recording_count;
    FOR_EACH (const struct profile_loss, loss, &topic->losses)
        is_spoilt |= loss->count && loss->spoils_whole;
    if (is_spoilt)
        add_cut(comparison, side,
                arena_format("not all of its %s were counted",
                             measures[topic_of(comparison->measure)->count].noun));
}

/* A caller that is on every stack and does nothing else would only repeat the heading. */
static void drop_roots(struct comparison *comparison)
{
    size_t kept = 0;
    FOR_EACH (const struct change, change, &comparison->changes) {
        const struct delta *parts = change->parts;
        bool is_root = true;
        for (enum side side = OLD; side < SIDE_COUNT; side++)
            is_root &= !parts[PART_SELF].amounts[side] && !parts[PART_OWN].amounts[side] &&
                       !change->counts[side] &&
                       parts[PART_TOTAL].amounts[side] == comparison->whole.amounts[side];
        if (!is_root)
            ((struct change *)comparison->changes.items)[kept++] = *change;
    }
    comparison->changes.count = kept;
}

/* Ranking by total would put every caller above the function that changed. */
static const struct delta *ranked_delta(const struct change *change)
{
    const struct delta *self = &change->parts[PART_SELF];
    const struct delta *own = &change->parts[PART_OWN];
    if (delta_is_noise(own) != delta_is_noise(self))
        return delta_is_noise(own) ? self : own;
    return delta_size(own) > delta_size(self) ? own : self;
}

static bool matters_more(const void *first, const void *second)
{
    const struct change *a = first;
    const struct change *b = second;
    const struct delta *of_a = ranked_delta(a);
    const struct delta *of_b = ranked_delta(b);
    const struct delta *total_a = &a->parts[PART_TOTAL];
    const struct delta *total_b = &b->parts[PART_TOTAL];
    if (delta_is_noise(of_a) != delta_is_noise(of_b))
        return delta_is_noise(of_b);
    if (delta_is_noise(of_a) && delta_is_noise(total_a) != delta_is_noise(total_b))
        return delta_is_noise(total_b);
    if (delta_size(of_a) != delta_size(of_b))
        return delta_size(of_a) > delta_size(of_b);
    if (delta_size(total_a) != delta_size(total_b))
        return delta_size(total_a) > delta_size(total_b);
    if (distance(a->counts) != distance(b->counts))
        return distance(a->counts) > distance(b->counts);
    return strcmp(a->matched.name, b->matched.name) < 0;
}

static bool self_matters_more(const void *first, const void *second)
{
    const struct delta *a = &((const struct change *)first)->parts[PART_SELF];
    const struct delta *b = &((const struct change *)second)->parts[PART_SELF];
    return delta_is_noise(a) != delta_is_noise(b) ? delta_is_noise(b)
                                                  : delta_size(a) > delta_size(b);
}

struct vector comparison_by_self(const struct comparison *comparison)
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

const struct delta *comparison_judged(const struct comparison *comparison)
{
    return comparison->measure == MEASURE_WALL &&
                   !selection_divides_threads(&comparison->profiles[NEW]->selection)
               ? &comparison->elapsed
               : &comparison->whole;
}

bool comparison_regressed(const struct comparison *comparison)
{
    const struct delta *judged = comparison_judged(comparison);
    return comparison->has_limit && !comparison->cut_short &&
           judged->amounts[NEW] > judged->amounts[OLD] && !delta_is_noise(judged) &&
           (!judged->amounts[OLD] || delta_percent(judged) > comparison->limit_percent);
}
