/* report/model/callers.c: a function's callers and callees, from the stacks and the call counts. */
#include "report/model/callers.h"

#include "base/bytes.h"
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
