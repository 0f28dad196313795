/* report/analysis/comparison.c: matches rows across builds, and judges the whole. */
#include "report/analysis/comparison.h"

#include "base/bytes.h"
#include "base/text.h"
#include "report/load/selection.h"
#include "report/model/checks.h"
#include "report/model/moments.h"
#include "report/model/timeline.h"
#include "support/arena.h"

#include <string.h>

const char *const side_names[SIDE_COUNT] = {"old", "new"};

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

const struct delta *change_judged(const struct change *change)
{
    const struct delta *self = &change->parts[PART_SELF];
    const struct delta *total = &change->parts[PART_TOTAL];
    return !delta_is_noise(self) || (delta_is_noise(total) && delta_size(self)) ? self : total;
}

const char *change_direction(const struct comparison *comparison, const struct change *change)
{
    const struct delta *delta = change_judged(change);
    bool is_sampled = measure_is_sampled(comparison->measure);
    if (delta_is_noise(delta))
        return is_sampled || delta_size(delta) ? "noise" : "same";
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

void comparison_note(struct comparison *comparison, enum side side, const char *note)
{
    *APPEND(&comparison->notes, const char *) = arena_format("%s: %s", side_names[side], note);
}

void comparison_refuse(struct comparison *comparison, enum side side, const char *note)
{
    comparison_note(comparison, side, note);
    if (!comparison->cut_short)
        comparison->cut_short =
            ((const char *const *)comparison->notes.items)[comparison->notes.count - 1];
}

uint64_t matched_name_hash(struct matched_name matched)
{
    uint64_t place = hash_mix(hash_string(matched.file ? matched.file : ""), matched.line);
    return hash_mix(hash_mix(place, hash_string(matched.module)),
                    matched.is_caseless ? record_name_hash(matched.name)
                                        : hash_string(matched.name));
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
            comparison_note(
                comparison, side,
                arena_format("the %s that was profiled is gone, so its functions cannot be "
                             "named; keep it beside the recording, or pass --symbols DIR",
                             module->name));
        else if (!module->status.has_symbols &&
                 (pairings[i].folds_all || pairings[i].folds_offsets))
            comparison_note(
                comparison, side,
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
        return (struct matched_name){.name = row->name, ""};
    const struct profile_function *function = PROFILE_AT(profile, function, row->number);
    const struct pairing *pairing = &pairings[function->module];
    if (pairing->folds_all || (pairing->folds_offsets && !function->symbol))
        return (struct matched_name){
            .name = pairing->folds_all ? "[all functions]" : "[unnamed functions]", pairing->name};
    if (key == BY_FUNCTION)
        return (struct matched_name){row->name, pairing->name, .file = function->file_tail};
    return (struct matched_name){row->name, pairing->name,
                                 row->file ? text_file_name(row->file) : NULL, .line = row->line};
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
    const struct matched_name *processes = comparison_processes(comparison, side);
    comparison->names[side] = names;
    for (size_t i = 1; i < groups->rows.count; i++) {
        const struct row *row = row_at(groups, i);
        struct matched_name matched = names[i] = match(profile, comparison->key, row, pairings);
        if (comparison->key == BY_PROCESS)
            matched = names[i] = processes[row->number];
        uint64_t count = measure_is_sampled(measure)
                             ? row->calls
                             : row_amount(row, PART_SELF, topic_of(measure)->count);
        if (row->is_left_out || (!count && !row_amount(row, PART_TOTAL, measure)))
            continue;
        struct change *change = PAIR_ITEM(index, matched_name_hash(matched), 0,
                                          &comparison->changes, struct change, .matched = matched);
        change->does_work |= count || !row->comes_last || row_amount(row, PART_SELF, measure);
        change->is_library_code = key_is_in_function(comparison->key) &&
                                  !PROFILE_AT(profile, function, row->number)->is_own;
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
    if (measure == MEASURE_WALL)
        comparison_add_waits(comparison, side, joined);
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
    comparison_check_endings(comparison, side);
    add_rows(comparison, side, index, all);
    if (record_has_losses(&profile->header))
        comparison_note(comparison, side, "some data was lost; tickprof report says how much");
    for (const char *const *warning = is_sampled ? checks_warnings(profile)
                                                 : checks_run_warnings(profile);
         *warning; warning++)
        comparison_note(comparison, side, *warning);
    if (!(profile->header.flags & RECORD_ALL_THREADS))
        comparison_note(comparison, side, "only threads that called moncontrol(1) were profiled");
    if (timeline_coarseness(profile))
        comparison_note(comparison, side, timeline_coarseness(profile));
    if (is_sampled && checks_sample_advice(profile))
        comparison_note(comparison, side, checks_sample_advice(profile));
    for (const char *const *loss = checks_losses(profile, comparison->measure); *loss; loss++)
        comparison_note(
            comparison, side,
            arena_format("the %s lacks %s", topic_of(comparison->measure)->profile_name, *loss));
    if (moments_coarseness(profile, measures[comparison->measure].topic))
        comparison_note(comparison, side,
                        moments_coarseness(profile, measures[comparison->measure].topic));
    if (checks_commits_left_out(profile, comparison->measure))
        comparison_note(comparison, side, checks_commits_left_out(profile, comparison->measure));
    if (topic->unseen)
        comparison_note(comparison, side, topic->unseen);
    bool is_spoilt = !is_sampled && topic->recording_count < profile->recording_count;
    FOR_EACH (const struct profile_loss, loss, &topic->losses)
        is_spoilt |= loss->count && loss->spoils_whole;
    if (is_spoilt)
        comparison_refuse(comparison, side,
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
        if (!is_root && change->does_work)
            ((struct change *)comparison->changes.items)[kept++] = *change;
    }
    comparison->changes.count = kept;
}

/* Ranking by total would put every caller above the function that changed. */
const struct delta *change_leading(const struct change *change)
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
    const struct delta *of_a = change_leading(a);
    const struct delta *of_b = change_leading(b);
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
    if (of_a->amounts[NEW] != of_b->amounts[NEW])
        return of_a->amounts[NEW] > of_b->amounts[NEW];
    return strcmp(a->matched.name, b->matched.name) < 0;
}

static bool has_grown(const struct delta *delta)
{
    return delta->amounts[NEW] > delta->amounts[OLD];
}

/* A system call sums the waits of all its callers, so it may be beyond the noise where none of them
   is. It is still not the cause: the function whose self moved furthest that way goes before it. */
static void lead_with_own_code(struct comparison *comparison)
{
    struct change *changes = comparison->changes.items;
    if (!comparison->changes.count || !measures[comparison->measure].goes_to_own_code ||
        !changes->is_library_code || delta_size(&changes->parts[PART_SELF]))
        return;
    size_t best = 0;
    for (size_t i = 1; i < comparison->changes.count; i++) {
        const struct delta *self = &changes[i].parts[PART_SELF];
        if (has_grown(self) == has_grown(&changes->parts[PART_TOTAL]) &&
            delta_size(self) > delta_size(&changes[best].parts[PART_SELF]))
            best = i;
    }
    struct change leader = changes[best];
    memmove(changes + 1, changes, best * sizeof *changes);
    changes[0] = leader;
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

void comparison_match(struct comparison *comparison)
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
}

void comparison_make(struct comparison *comparison)
{
    comparison_pair_processes(comparison);
    comparison_match(comparison);
    drop_roots(comparison);
    comparison_add_noise(comparison);
    need_memory(vector_sort(&comparison->changes, sizeof(struct change), matters_more));
    lead_with_own_code(comparison);
}

void comparison_free(struct comparison *comparison)
{
    vector_free(&comparison->changes);
    vector_free(&comparison->notes);
    vector_free(&comparison->wall_noises);
    table_free(&comparison->wall_noise_index);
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

enum verdict comparison_verdict(const struct comparison *comparison)
{
    if (!comparison->has_limit)
        return VERDICT_NOT_ASKED;
    if (comparison->cut_short)
        return VERDICT_NONE;
    return comparison_regressed(comparison) ? VERDICT_FAILED : VERDICT_PASSED;
}

bool comparison_is_too_noisy(const struct comparison *comparison)
{
    const struct delta *judged = comparison_judged(comparison);
    return comparison_verdict(comparison) == VERDICT_PASSED &&
           (judged->amounts[OLD] || judged->amounts[NEW]) &&
           100 * (double)judged->noise > comparison->limit_percent * (double)judged->amounts[OLD];
}

const struct comparison *comparison_worst(const struct vector *comparisons)
{
    const struct comparison *worst = comparisons->items;
    FOR_EACH (const struct comparison, comparison, comparisons)
        if (comparison_verdict(comparison) > comparison_verdict(worst))
            worst = comparison;
    return worst;
}
