/* report/load/own.c: leads tallies and arcs past the library functions in their stacks. */
#include "report/load/own.h"

#include "report/load/aggregate.h"
#include "report/model/lines.h"
#include "report/model/waits.h"
#include "support/arena.h"

static bool is_own(const struct profile *profile, uint32_t function)
{
    return PROFILE_AT(profile, function, function)->is_own;
}

struct own_node {
    uint32_t node;   /* for the same stack without library code, or 0 if that is empty */
    bool shares_own; /* its machine code is part of one of the user's functions */
};

/* The old nodes stay, and those that no tally is left with sum to nothing. */
static void move_nodes(struct profile *profile)
{
    struct vector list = {0};
    struct own_node *moved = must_extend(&list, profile->nodes.count, sizeof *moved);
    for (uint32_t i = 1; i < list.count; i++) {
        struct profile_node node = *PROFILE_AT(profile, node, i);
        moved[i] = moved[node.parent];
        moved[i].shares_own &= node.is_inlined;
        if (!is_own(profile, node.function))
            continue;
        moved[i].node =
            moved[i].node == node.parent
                ? i
                : aggregate_node(profile, moved[i].node, node.function, moved[i].shares_own);
        moved[i].shares_own = true;
    }
    FOR_EACH (struct profile_tally, tally, &profile->tallies) {
        if (!moved[tally->node].node)
            continue;
        if (!is_own(profile, PROFILE_AT(profile, node, tally->node)->function))
            waits_remember(profile, tally);
        tally->node = moved[tally->node].node;
    }
    vector_free(&list);
}

static void move_levels(struct profile *profile)
{
    struct vector list = lines_own_levels(profile);
    const uint32_t *own_levels = list.items;
    for (uint32_t i = 1; i < list.count; i++)
        if (own_levels[i] == i)
            PROFILE_AT(profile, level, i)->parent =
                own_levels[PROFILE_AT(profile, level, i)->parent];
    FOR_EACH (struct profile_tally, tally, &profile->tallies) {
        if (!own_levels[tally->level])
            continue;
        tally->level = own_levels[tally->level];
        const struct profile_site *site = lines_site(profile, tally->level);
        tally->rva = site->rva;
        tally->file = site->file;
        tally->line = site->line;
    }
    vector_free(&list);
}

/* The site itself or the nearest that it is inlined at, whichever is the user's; or 0. */
static uint32_t own_site(const struct profile *profile, uint32_t site)
{
    while (site && !is_own(profile, PROFILE_AT(profile, site, site)->function))
        site = PROFILE_AT(profile, site, site)->outer;
    return site;
}

/* A call back from library code, as from qsort, keeps its caller: no more of its stack is known. */
static void move_arcs(struct profile *profile)
{
    struct vector arcs = profile->arcs;
    profile->arcs = (struct vector){0};
    table_clear(&profile->arc_index);
    FOR_EACH (struct profile_arc, arc, &arcs) {
        uint32_t site = own_site(profile, arc->site);
        arc->site = site ? site : arc->site;
        arc->caller = PROFILE_AT(profile, site, arc->site)->function;
        if (is_own(profile, arc->callee))
            aggregate_call(profile, *arc);
    }
    vector_free(&arcs);
}

void own_apply(struct profile *profile)
{
    move_nodes(profile);
    move_levels(profile);
    move_arcs(profile);
    FOR_EACH (struct profile_site, site, &profile->sites)
        if (is_own(profile, site->function))
            site->outer = own_site(profile, site->outer);
    aggregate_sums(profile);
}

uint64_t own_remainder_ns(const struct profile *profile)
{
    uint64_t ns = 0;
    FOR_EACH (const struct profile_function, function, &profile->functions)
        ns += function->is_own ? 0 : function->self.cpu_ns;
    return ns;
}

const uint64_t *own_times(const struct profile *profile, bool wall)
{
    uint64_t *ns = arena_alloc(profile->functions.count * sizeof *ns);
    struct vector list = {0};
    uint32_t *owners = must_extend(&list, profile->nodes.count, sizeof *owners);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        const struct profile_function *function = PROFILE_AT(profile, function, node->function);
        owners[i] = function->is_own && function->module ? node->function : owners[node->parent];
    }
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        ns[owners[tally->node]] += cost_ns(tally->cost, wall);
    vector_free(&list);
    return ns;
}
