/* report/analysis/callers.c: a function's callers and callees, from the stacks and the call counts.
 */
#include "report/analysis/callers.h"

#include "base/bytes.h"
#include "report/model/lines.h"
#include "support/arena.h"

struct neighbour {
    struct cost cost;
    uint64_t calls;
    const struct profile_tally *last_tally;
};

static void add_stack(struct neighbour *neighbours, const struct profile *profile,
                      const struct profile_tally *tally, uint32_t function, enum relation relation)
{
    const struct profile_node *nodes = profile->nodes.items;
    for (uint32_t at = tally->node; at; at = nodes[at].parent) {
        uint32_t ends[] = {
            [CALLERS] = nodes[nodes[at].parent].function, [CALLEES] = nodes[at].function};
        uint32_t other = ends[relation];
        if (ends[relation == CALLERS ? CALLEES : CALLERS] != function || other == function ||
            neighbours[other].last_tally == tally || (!other && !(tally->flags & RECORD_TALLY_CUT)))
            continue;
        neighbours[other].last_tally = tally;
        cost_add(&neighbours[other].cost, tally->cost);
    }
}

struct vector callers_rows(const struct profile *profile, uint32_t function, enum relation relation,
                           bool wall)
{
    struct vector list = {0};
    struct neighbour *neighbours = must_extend(&list, profile->functions.count, sizeof *neighbours);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        add_stack(neighbours, profile, tally, function, relation);
    FOR_EACH (const struct profile_arc, arc, &profile->arcs) {
        if ((relation == CALLERS ? arc->callee : arc->caller) == function)
            neighbours[relation == CALLERS ? arc->caller : arc->callee].calls += arc->count;
    }
    struct vector rows = {0};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        uint64_t ns = cost_ns(neighbours[i].cost, wall);
        if (ns || neighbours[i].calls)
            *APPEND(&rows, struct row) =
                (struct row){.name = i ? PROFILE_AT(profile, function, i)->name : "[cut stack]",
                             .number = i,
                             .total = neighbours[i].cost,
                             .calls = neighbours[i].calls,
                             .rank_ns = ns};
    }
    vector_free(&list);
    rows_sort(&rows);
    return rows;
}

struct call_lines {
    struct table index;
    struct vector rows;
    struct vector last_tallies; /* for each row, the last that was added to it */
};

static struct row *line_row(struct call_lines *lines, uint32_t other,
                            const struct profile_site *site)
{
    return PAIR_ITEM(&lines->index, (uintptr_t)site->file, (uint64_t)other << 32 | site->line,
                     &lines->rows, struct row, .name = "", .number = other, .file = site->file,
                     .line = site->line);
}

static void add_levels(struct call_lines *lines, const struct profile *profile,
                       const struct profile_tally *tally, uint32_t function, enum relation relation)
{
    for (uint32_t at = tally->level; at; at = PROFILE_AT(profile, level, at)->parent) {
        const struct profile_site *site =
            lines_site(profile, PROFILE_AT(profile, level, at)->parent);
        uint32_t ends[] = {
            [CALLERS] = site->function, [CALLEES] = lines_site(profile, at)->function};
        if (ends[relation == CALLERS ? CALLEES : CALLERS] != function || ends[relation] == function)
            continue;
        struct row *row = line_row(lines, ends[relation], site);
        if (lines->last_tallies.count < lines->rows.count)
            APPEND(&lines->last_tallies, const void *);
        const void **last =
            (const void **)lines->last_tallies.items + (row - (struct row *)lines->rows.items);
        if (*last != tally)
            cost_add(&row->total, tally->cost);
        *last = tally;
    }
}

static bool line_before(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    if (a->number != b->number)
        return a->number < b->number;
    if (a->rank_ns != b->rank_ns)
        return a->rank_ns > b->rank_ns;
    return a->calls != b->calls ? a->calls > b->calls : a->line < b->line;
}

struct vector callers_lines(const struct profile *profile, uint32_t function,
                            enum relation relation, bool wall)
{
    struct call_lines lines = {0};
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        add_levels(&lines, profile, tally, function, relation);
    FOR_EACH (const struct profile_arc, arc, &profile->arcs)
        if (arc->count && (relation == CALLERS ? arc->callee : arc->caller) == function)
            line_row(&lines, relation == CALLERS ? arc->caller : arc->callee,
                     PROFILE_AT(profile, site, arc->site))
                ->calls += arc->count;
    size_t kept = 0;
    FOR_EACH (struct row, row, &lines.rows) {
        row->rank_ns = cost_ns(row->total, wall);
        if (row->rank_ns || row->calls)
            ((struct row *)lines.rows.items)[kept++] = *row;
    }
    lines.rows.count = kept;
    need_memory(vector_sort(&lines.rows, sizeof(struct row), line_before));
    table_free(&lines.index);
    vector_free(&lines.last_tallies);
    return lines.rows;
}

struct vector callers_lines_of(const struct vector *lines, uint32_t number)
{
    struct row *rows = lines->items;
    size_t low = 0;
    for (size_t high = lines->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (rows[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < lines->count && rows[end].number == number)
        end++;
    return (struct vector){.items = end > low ? rows + low : NULL, .count = end - low};
}
