/* report/analysis/namesakes.c: takes the overloads and instances of one name as one function. */
#include "report/analysis/matching.h"

#include "support/arena.h"

#include <string.h>

struct row matching_sum(const struct profile *profile, const struct vector *rows)
{
    const struct row *first = rows->items;
    struct row sum = *first;
    if (rows->count == 1)
        return sum;
    bool *is_chosen = arena_alloc(profile->functions.count);
    sum.self = sum.total = (struct cost){0};
    sum.calls = 0;
    FOR_EACH (const struct row, row, rows) {
        is_chosen[row->number] = true;
        cost_add(&sum.self, row->self);
        sum.calls += row->calls;
        if (strcmp(row->name, first->name) != 0)
            sum.name = PROFILE_AT(profile, function, first->number)->short_name;
    }
    bool *is_under = arena_alloc(profile->nodes.count);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const struct profile_node *node = PROFILE_AT(profile, node, i);
        is_under[i] = is_under[node->parent] || is_chosen[node->function];
        if (is_under[i] && !is_under[node->parent])
            cost_add(&sum.total, node->total);
    }
    return sum;
}

bool matching_calls_are_partial(const struct profile *profile, const struct vector *rows,
                                const struct row *sum)
{
    FOR_EACH (const struct row, row, rows) {
        const struct profile_function *function = PROFILE_AT(profile, function, row->number);
        if (function->has_uncounted_calls &&
            function->module == PROFILE_AT(profile, function, sum->number)->module)
            return sum->calls != 0;
    }
    return false;
}

static void redirect(struct profile *profile, const uint32_t *merged_into)
{
    FOR_EACH (struct profile_node, node, &profile->nodes)
        node->function = merged_into[node->function];
    FOR_EACH (struct profile_site, site, &profile->sites)
        site->function = merged_into[site->function];
    FOR_EACH (struct profile_arc, arc, &profile->arcs) {
        arc->caller = merged_into[arc->caller];
        arc->callee = merged_into[arc->callee];
    }
}

struct vector matching_merge(struct profile *profile, const struct vector *rows)
{
    struct vector groups = {0};
    struct table index = {0};
    uint32_t *merged_into = arena_alloc(profile->functions.count * sizeof *merged_into);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        merged_into[i] = i;
    FOR_EACH (const struct row, row, rows) {
        uint32_t module = PROFILE_AT(profile, function, row->number)->module;
        struct vector *group = PAIR_ITEM(&index, 0, module, &groups, struct vector, 0);
        *APPEND(group, struct row) = *row;
        merged_into[row->number] = ((const struct row *)group->items)->number;
    }
    struct vector sums = {0};
    FOR_EACH (struct vector, group, &groups) {
        *APPEND(&sums, struct row) = matching_sum(profile, group);
        vector_free(group);
    }
    redirect(profile, merged_into);
    vector_free(&groups);
    table_free(&index);
    return sums;
}
