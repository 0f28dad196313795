/* report/analysis/heap.c: groups the tallies that hold allocations into rows. */
#include "report/analysis/heap.h"

#include "base/bytes.h"
#include "report/load/aggregate.h"
#include "report/model/lines.h"
#include "report/model/phase_sums.h"
#include "support/arena.h"
#include "support/message.h"

#include <inttypes.h>

void heap_need(const struct profile *profile, const char *source)
{
    if (!profile->heap.recording_count)
        fail("%s holds no heap profile; make one with 'tickprof run --heap', or set "
             "TICKPROF_HEAP=on for a linked program",
             source);
}

struct listing {
    const struct profile *profile;
    enum grouping grouping;
    struct vector rows;
    struct table index;    /* to a row's position + 1 */
    struct table last_use; /* from that position to the last tally in its total */
};

static uint32_t *position_of(struct listing *listing, const struct row *row)
{
    /* Among modules, the pseudo-functions are all numbered 0. */
    uintptr_t text =
        (uintptr_t)(row->number || listing->grouping != BY_MODULE ? row->file : row->name);
    return pair_value(&listing->index, (uint64_t)row->number << 32 | row->line, text);
}

static void add_to_row(struct listing *listing, struct row wanted,
                       const struct profile_tally *tally, bool is_self)
{
    uint32_t *position = position_of(listing, &wanted);
    if (!*position) {
        *APPEND(&listing->rows, struct row) = wanted;
        *position = (uint32_t)listing->rows.count;
    }
    struct row *row = (struct row *)listing->rows.items + *position - 1;
    uint32_t *last_use = pair_value(&listing->last_use, 0, *position);
    if (is_self)
        heap_cost_add(&row->heap, profile_heap_cost(listing->profile, tally));
    if (*last_use != tally->heap)
        heap_cost_add(&row->heap_total, profile_heap_cost(listing->profile, tally));
    *last_use = tally->heap;
}

static struct row function_row(const struct profile *profile, uint32_t function)
{
    return (struct row){.name = PROFILE_AT(profile, function, function)->name, .number = function};
}

static struct row line_row(const struct profile *profile, uint32_t level)
{
    const struct profile_site *site = lines_site(profile, level);
    struct row row = function_row(profile, site->function);
    row.file = site->file;
    row.line = site->line;
    return row;
}

static struct row group_row(const struct listing *listing, const struct profile_tally *tally)
{
    const struct profile *profile = listing->profile;
    const struct profile_thread *thread = PROFILE_AT(profile, thread, tally->thread);
    const struct profile_function *function =
        PROFILE_AT(profile, function, PROFILE_AT(profile, node, tally->node)->function);
    if (listing->grouping == BY_THREAD)
        return (struct row){.name = thread->name, .number = tally->thread};
    if (listing->grouping == BY_PROCESS)
        return (struct row){
            .name =
                ((const struct profile_process *)profile->processes.items)[thread->process].name,
            .number = thread->process};
    return (struct row){.name = function->module
                                    ? PROFILE_AT(profile, module, function->module)->name
                                    : function->name,
                        .number = function->module};
}

static void add_tally(struct listing *listing, const struct profile_tally *tally)
{
    const struct profile *profile = listing->profile;
    if (listing->grouping == BY_FUNCTION) {
        for (uint32_t at = tally->node; at; at = PROFILE_AT(profile, node, at)->parent)
            if (profile_shows(profile, PROFILE_AT(profile, node, at)->function))
                add_to_row(listing, function_row(profile, PROFILE_AT(profile, node, at)->function),
                           tally, at == tally->node);
    } else if (listing->grouping == BY_LINE) {
        for (uint32_t at = tally->level; at; at = PROFILE_AT(profile, level, at)->parent)
            if (profile_shows(profile, lines_site(profile, at)->function))
                add_to_row(listing, line_row(profile, at), tally, at == tally->level);
    } else if (listing->grouping == BY_PHASE) {
        uint32_t at = tally->phase;
        do {
            add_to_row(listing, (struct row){.name = phase_path(profile, at), .number = at}, tally,
                       at == tally->phase);
            at = PROFILE_AT(profile, phase, at)->parent;
        } while (at && !PROFILE_AT(profile, phase, at)->is_left_out);
    } else {
        add_to_row(listing, group_row(listing, tally), tally, true);
    }
}

/* Rows that allocated nothing themselves follow, by what was allocated under them. */
static struct vector finish(struct listing *listing, enum heap_figure figure)
{
    FOR_EACH (struct row, row, &listing->rows) {
        row->comes_last = !heap_figure_of(row->heap, figure);
        row->rank_ns = heap_figure_of(row->comes_last ? row->heap_total : row->heap, figure);
    }
    rows_sort(&listing->rows);
    table_free(&listing->index);
    table_free(&listing->last_use);
    return listing->rows;
}

struct vector heap_rows(const struct profile *profile, enum grouping grouping,
                        enum heap_figure figure)
{
    struct listing listing = {.profile = profile, .grouping = grouping};
    if (grouping != BY_PHASE && grouping != BY_PROCESS)
        listing.rows = rows_of(profile, grouping, false);
    for (uint32_t i = 0; i < listing.rows.count; i++)
        *position_of(&listing, (const struct row *)listing.rows.items + i) = i + 1;
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        if (tally->heap)
            add_tally(&listing, tally);
    return finish(&listing, figure);
}

struct vector heap_own_lines(const struct profile *profile, enum heap_figure figure)
{
    struct listing listing = {.profile = profile, .grouping = BY_LINE};
    struct vector own_levels = lines_own_levels(profile);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        uint32_t level = ((const uint32_t *)own_levels.items)[tally->level];
        if (tally->heap && level && lines_site(profile, level)->file)
            add_to_row(&listing, line_row(profile, level), tally, true);
    }
    vector_free(&own_levels);
    return finish(&listing, figure);
}

const char *const *heap_losses(const struct profile *profile)
{
    const struct profile_heap *heap = &profile->heap;
    const char **losses = (const char **)arena_alloc(5 * sizeof(char *));
    size_t count = 0;
    if (heap->lost_allocations)
        losses[count++] =
            arena_format("%" PRIu64 " allocations, for lack of room; no figure has them",
                         heap->lost_allocations);
    if (heap->lost_blocks)
        losses[count++] = arena_format(
            "%" PRIu64 " blocks, so the peak and the leaks may be too low", heap->lost_blocks);
    if (heap->lost_frees)
        losses[count++] = arena_format(
            "%" PRIu64 " frees, so the peak and the leaks may be too high", heap->lost_frees);
    if (heap->recording_count < profile->recording_count)
        losses[count] = arena_format("%zu of the %zu recordings, which hold no heap profile",
                                     profile->recording_count - heap->recording_count,
                                     profile->recording_count);
    return losses;
}

void heap_replace_time(struct profile *profile)
{
    FOR_EACH (struct profile_tally, tally, &profile->tallies) {
        struct heap_cost cost = profile_heap_cost(profile, tally);
        tally->cost = (struct cost){cost.allocations, cost.bytes, cost.bytes};
    }
    profile->arcs.count = 0;
    aggregate_sums(profile);
    FOR_EACH (struct profile_function, function, &profile->functions)
        function->calls = function->self.samples;
}
