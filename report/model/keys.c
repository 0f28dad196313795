/* report/model/keys.c: gives each key its rows and its tree of places. */
#include "report/model/keys.h"

#include "report/model/thread_names.h"
#include "support/arena.h"

_Static_assert((int)KEY_COUNT <= (int)MAX_KEYS, "a profile keeps a grouping to each key");

const char *const key_names[] = {
    [BY_FUNCTION] = "function", [BY_LINE] = "line",   [BY_MODULE] = "module",
    [BY_THREAD] = "thread",     [BY_PHASE] = "phase", [BY_PROCESS] = "process",
    [BY_LOCK] = "lock",         [BY_FILE] = "file",   NULL};

static uint32_t *leaf_of(const struct groups *groups, const struct profile_tally *tally)
{
    return (uint32_t *)groups->leaves.items + (tally - tally_at(groups->profile, 0));
}

static struct row row_in_function(const struct profile *profile, uint32_t number)
{
    const struct profile_function *function = PROFILE_AT(profile, function, number);
    return (struct row){.name = function->name,
                        .number = number,
                        .is_left_out = !profile_shows(profile, number),
                        .comes_last = function->only_starts_threads};
}

static struct row line_row(const struct profile *profile, const struct profile_site *site)
{
    struct row row = row_in_function(profile, site->function);
    row.file = site->file;
    row.line = site->line;
    return row;
}

/* Puts each tally at the place numbered as its node or level; or, if its stack is cut short, at a
   copy of that place under the one that stands for the missing callers. */
static void place_stacks(struct groups *groups, bool at_levels)
{
    struct vector list = {0};
    size_t count = groups->places.count;
    uint32_t *copies = must_extend(&list, count, sizeof *copies);
    groups->is_of_code = true;
    row_at(groups, 0)->name = CUT_STACK_NAME;
    FOR_EACH (const struct profile_tally, tally, &groups->profile->tallies) {
        uint32_t at = *leaf_of(groups, tally) = at_levels ? tally->level : tally->node;
        for (; tally->flags & RECORD_TALLY_CUT && !copies[at]; at = place_at(groups, at)->parent)
            copies[at] = 1;
    }
    if (!copies[0]) {
        vector_free(&list);
        return;
    }
    for (size_t at = 0; at < count; at++) {
        struct place place = *place_at(groups, at);
        if (!copies[at])
            continue;
        place.parent = at ? copies[place.parent] : 0;
        copies[at] = (uint32_t)groups->places.count;
        place.owner = place.owner ? copies[place.owner] : 0;
        *APPEND(&groups->places, struct place) = place;
    }
    FOR_EACH (const struct profile_tally, tally, &groups->profile->tallies)
        if (tally->flags & RECORD_TALLY_CUT)
            *leaf_of(groups, tally) = copies[*leaf_of(groups, tally)];
    vector_free(&list);
}

static struct groups *by_function(const struct profile *profile)
{
    struct groups *groups = groups_new(profile);
    for (uint32_t i = 1; i < profile->functions.count; i++)
        row_at(groups, groups_add_row(groups, row_in_function(profile, i)))->has_uncounted_calls =
            PROFILE_AT(profile, function, i)->has_uncounted_calls;
    FOR_EACH (const struct profile_arc, arc, &profile->arcs)
        row_at(groups, arc->callee)->calls += arc->count;
    struct place *place = must_extend(&groups->places, profile->nodes.count - 1, sizeof *place);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        *place++ = (struct place){.parent = node->parent, .row = node->function, node->owner};
    }
    place_stacks(groups, false);
    return groups;
}

static struct groups *by_site(const struct profile *profile, bool by_address)
{
    struct groups *groups = groups_new(profile);
    struct vector list = {0};
    uint32_t *rows = must_extend(&list, profile->sites.count, sizeof *rows);
    for (size_t i = 1; i < profile->sites.count; i++) {
        const struct profile_site *site = PROFILE_AT(profile, site, i);
        /* Sites come in the order of their addresses, so neighbours often share a line. */
        if (!by_address && site->function == site[-1].function && site->line == site[-1].line &&
            site->file == site[-1].file) {
            rows[i] = rows[i - 1];
            continue;
        }
        struct row row = line_row(profile, site);
        row.rva = by_address ? site->rva : 0;
        rows[i] = groups_row(groups, row);
    }
    FOR_EACH (const struct profile_arc, arc, &profile->arcs)
        row_at(groups, rows[arc->site])->calls += arc->count;
    struct place *place = must_extend(&groups->places, profile->levels.count - 1, sizeof *place);
    for (size_t i = 1; i < profile->levels.count; i++) {
        const struct profile_level *level = PROFILE_AT(profile, level, i);
        *place++ = (struct place){.parent = level->parent, .row = rows[level->site], level->owner};
    }
    vector_free(&list);
    place_stacks(groups, true);
    return groups;
}

static struct groups *by_module(const struct profile *profile)
{
    const struct groups *functions = groups_by(profile, BY_FUNCTION);
    struct groups *groups = groups_derive(functions);
    row_at(groups, 0)->name = CUT_STACK_NAME;
    for (uint32_t i = 1; i < profile->modules.count; i++)
        groups_add_row(groups,
                       (struct row){.name = PROFILE_AT(profile, module, i)->name,
                                    .number = i,
                                    .is_left_out = PROFILE_AT(profile, module, i)->is_left_out,
                                    .is_always_shown = true});
    uint32_t *rows = arena_alloc(functions->rows.count * sizeof *rows);
    for (uint32_t i = 1; i < functions->rows.count; i++) {
        const struct row *function = row_at(functions, i);
        rows[i] = PROFILE_AT(profile, function, i)->module;
        if (!rows[i])
            rows[i] = groups_add_row(groups, (struct row){.name = function->name,
                                                          .call = i,
                                                          .is_left_out = function->is_left_out});
        row_at(groups, rows[i])->calls += function->calls;
    }
    for (size_t at = 0; at < groups->places.count; at++)
        place_at(groups, at)->row = rows[place_at(functions, at)->row];
    return groups;
}

/* For a key whose rows do not nest. Row and place N + 1 are number N's. */
static void add_flat_row(struct groups *groups, const char *name, bool is_left_out, bool is_always)
{
    uint32_t row = groups_add_row(groups, (struct row){.name = name,
                                                       .number = (uint32_t)groups->rows.count - 1,
                                                       .is_left_out = is_left_out,
                                                       .is_always_shown = is_always});
    *APPEND(&groups->places, struct place) = (struct place){.row = row};
}

static struct groups *by_thread_or_process(const struct profile *profile, bool by_process)
{
    struct groups *groups = groups_new(profile);
    const struct profile_thread *threads = profile->threads.items;
    for (size_t i = 0; by_process && i < profile->processes.count; i++)
        add_flat_row(groups, process_at(profile, i)->name, process_at(profile, i)->is_left_out,
                     true);
    for (size_t i = 0; !by_process && i < profile->threads.count; i++)
        add_flat_row(groups, thread_key(&threads[i]), threads[i].is_left_out, i != 0);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        *leaf_of(groups, tally) = 1 + (by_process ? threads[tally->thread].process : tally->thread);
    FOR_EACH (const struct profile_arc, arc, &profile->arcs)
        if (arc->thread)
            row_at(groups, 1 + (by_process ? threads[arc->thread].process : arc->thread))->calls +=
                arc->count;
    return groups;
}

static struct groups *by_lock(const struct profile *profile)
{
    struct groups *groups = groups_new(profile);
    for (size_t i = 0; i < profile->locks.count; i++)
        add_flat_row(groups, PROFILE_AT(profile, lock, i)->name, !i, false);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        *leaf_of(groups, tally) = 1 + tally->lock;
    return groups;
}

static struct groups *by_file(const struct profile *profile)
{
    struct groups *groups = groups_new(profile);
    for (size_t i = 0; i < profile->files.count; i++)
        add_flat_row(groups, PROFILE_AT(profile, file, i)->path, !i, false);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        *leaf_of(groups, tally) = 1 + tally->file;
    return groups;
}

/* The place of a phase, under those of the chosen phases around it. Phases nest 64 deep at most. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static uint32_t phase_place(struct groups *groups, const struct row *rows, uint32_t phase,
                            uint32_t thread)
{
    uint32_t parent = PROFILE_AT(groups->profile, phase, phase)->parent;
    bool is_nested = parent && !PROFILE_AT(groups->profile, phase, parent)->is_left_out;
    struct row row = rows[phase];
    row.thread = thread;
    row.is_always_shown = true;
    return groups_place(groups, is_nested ? phase_place(groups, rows, parent, thread) : 0,
                        groups_row(groups, row));
}

static struct groups *by_phase(const struct profile *profile, bool by_name, bool by_thread)
{
    struct groups *groups = groups_new(profile);
    struct row *rows = arena_alloc(profile->phases.count * sizeof *rows);
    struct table known = {0};
    for (uint32_t i = 0; i < profile->phases.count; i++) {
        const char *name = by_name ? PROFILE_AT(profile, phase, i)->name : phase_path(profile, i);
        uint32_t *first = pair_value(&known, by_name && i ? UINT64_MAX : i, hash_string(name));
        *first = *first ? *first : i;
        rows[i] = (struct row){.name = name, .number = *first, .is_left_out = by_name && !i};
        if (i && !by_thread && !PROFILE_AT(profile, phase, i)->is_left_out)
            phase_place(groups, rows, i, 0);
    }
    table_clear(&known);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        uint32_t thread = by_thread ? tally->thread : 0;
        uint32_t *place = pair_value(&known, tally->phase, thread);
        *leaf_of(groups, tally) = *place =
            *place ? *place : phase_place(groups, rows, tally->phase, thread);
    }
    table_free(&known);
    return groups;
}

/* Gives a tally's row for one of the keys that pair code with something else; or returns false. */
static bool pair_of(const struct profile *profile, enum key key, const struct profile_tally *tally,
                    struct row *row)
{
    uint32_t owner = PROFILE_AT(profile, level, tally->level)->owner;
    if (key == BY_FUNCTION_AND_THREAD) {
        *row = row_in_function(profile, PROFILE_AT(profile, node, tally->node)->function);
    } else if (key == BY_LOCK_AND_LINE && tally->lock) {
        *row = line_row(profile, level_site(profile, owner ? owner : tally->level));
        row->lock = tally->lock;
    } else if (key != BY_LOCK_AND_LINE && tally_amount(profile, tally, MEASURE_WAITED)) {
        *row = row_in_function(profile, tally_owner(profile, tally));
        row->call = tally->call;
    } else {
        return false;
    }
    row->thread = key == BY_FUNCTION_AND_THREAD || key == BY_WAIT ? tally->thread : 0;
    return true;
}

static struct groups *by_pair(const struct profile *profile, enum key key)
{
    struct groups *groups = groups_new(profile);
    struct row row;
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        if (pair_of(profile, key, tally, &row))
            *leaf_of(groups, tally) = groups_place(groups, 0, groups_row(groups, row));
    return groups;
}

/* NOLINTBEGIN(misc-no-recursion): modules are derived from functions */
static struct groups *make_groups(const struct profile *profile, enum key key)
{
    switch (key) {
    case BY_FUNCTION:
        return by_function(profile);
    case BY_LINE:
    case BY_ADDRESS:
        return by_site(profile, key == BY_ADDRESS);
    case BY_MODULE:
        return by_module(profile);
    case BY_THREAD:
    case BY_PROCESS:
        return by_thread_or_process(profile, key == BY_PROCESS);
    case BY_LOCK:
        return by_lock(profile);
    case BY_FILE:
        return by_file(profile);
    case BY_FUNCTION_AND_THREAD:
    case BY_WAIT:
    case BY_WAITED_CALL:
    case BY_LOCK_AND_LINE:
        return by_pair(profile, key);
    default:
        return by_phase(profile, key == BY_PHASE_NAME || key == BY_PHASE_NAME_AND_THREAD,
                        key == BY_PHASE_AND_THREAD || key == BY_PHASE_NAME_AND_THREAD);
    }
}

struct groups *groups_by(const struct profile *profile, enum key key)
{
    if (!profile->groups->by_key[key])
        profile->groups->by_key[key] = make_groups(profile, key);
    return profile->groups->by_key[key];
}
/* NOLINTEND(misc-no-recursion) */

double module_percent(const struct profile *profile, uint32_t module, enum measure measure)
{
    const struct row *row = row_at(groups_by(profile, BY_MODULE), module);
    return row->is_left_out
               ? 0
               : percent_of(row_amount(row, PART_SELF, measure), profile->whole[measure]);
}

static void add_ranked(struct vector *rows, const struct row *row, enum part part,
                       enum measure measure)
{
    struct row *copy = APPEND(rows, struct row);
    *copy = *row;
    copy->rank = row_amount(row, part, measure);
    copy->second_rank = row_amount(row, part == PART_TOTAL ? PART_SELF : PART_TOTAL, measure);
    copy->comes_last = row->comes_last && !row_amount(row, PART_SELF, measure);
}

struct vector rows_of(const struct groups *groups, enum part part, enum measure measure)
{
    struct vector rows = {0};
    FOR_EACH (const struct row, row, &groups->rows)
        if (!row->is_left_out &&
            (row->is_always_shown || row->calls || row_has(row, PART_TOTAL, TOPIC_CPU) ||
             row_has(row, PART_TOTAL, measures[measure].topic)))
            add_ranked(&rows, row, part, measure);
    rows_sort(&rows);
    return rows;
}

struct vector rows_with(const struct groups *groups, enum part part, enum measure measure)
{
    struct vector rows = {0};
    FOR_EACH (const struct row, row, &groups->rows)
        if (!row->is_left_out && row_amount(row, part, measure))
            add_ranked(&rows, row, part, measure);
    rows_sort(&rows);
    return rows;
}

struct vector rows_of_own_lines(const struct profile *profile, enum measure measure)
{
    struct vector rows = {0};
    FOR_EACH (const struct row, row, &groups_by(profile, BY_LINE)->rows) {
        const struct profile_function *function = PROFILE_AT(profile, function, row->number);
        /* No rebuild would give lines to named code, so it is listed without. */
        if (!row->is_left_out && (row->file || function->is_named_code) && function->is_own &&
            row_amount(row, PART_OWN, measure))
            add_ranked(&rows, row, PART_OWN, measure);
    }
    rows_sort(&rows);
    return rows;
}
