/* report/model/callers.c: a function's callers and callees, from the stacks and the call counts. */
#include "report/model/callers.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "support/message.h"

#include <ctype.h>
#include <string.h>

enum { MAX_SUGGESTIONS = 5, MAX_COMPARED_BYTES = 128 };

static bool is_called(const struct profile_function *function, const char *name)
{
    size_t length = strlen(name);
    return (function->symbol && strcmp(function->symbol, name) == 0) ||
           (strncmp(function->name, name, length) == 0 &&
            (!function->name[length] || function->name[length] == '('));
}

static bool matches(const struct profile *profile, uint32_t number, const char *name,
                    const char *before_at)
{
    const struct profile_function *function = PROFILE_AT(profile, function, number);
    return is_called(function, name) ||
           (before_at && is_called(function, before_at) &&
            text_same_caseless(name + strlen(before_at) + 1,
                               PROFILE_AT(profile, module, function->module)->name));
}

/* The fewest edits that turn `wanted` into some part of `name`, in any letter case. */
static uint64_t edits_between(const char *wanted, const char *name)
{
    uint64_t edits[MAX_COMPARED_BYTES + 1];
    size_t length = strnlen(wanted, MAX_COMPARED_BYTES);
    for (size_t i = 0; i <= length; i++)
        edits[i] = i;
    uint64_t fewest = length;
    for (; *name; name++) {
        uint64_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            bool differs = tolower((uint8_t)wanted[i - 1]) != tolower((uint8_t)*name);
            uint64_t best = min_u64(diagonal + differs, min_u64(edits[i], edits[i - 1]) + 1);
            diagonal = edits[i];
            edits[i] = best;
        }
        fewest = min_u64(fewest, edits[length]);
    }
    return fewest;
}

static _Noreturn void suggest(const struct vector *all, const char *name)
{
    const struct row *rows = all->items;
    const char *list = "";
    size_t count = 0;
    for (uint64_t edits = 0; !count && edits <= min_u64(strlen(name) / 3, 3); edits++)
        for (size_t i = 0; i < all->count && count < MAX_SUGGESTIONS; i++)
            if (edits_between(name, rows[i].name) == edits)
                list = arena_format("%s%s%s", list, count++ ? ", " : "", rows[i].name);
    if (count)
        fail("the profile has no function '%s'; the nearest names are: %s", name, list);
    fail("the profile has no function '%s': it was inlined, or never sampled; tickprof report "
         "lists the names",
         name);
}

struct vector callers_find_function(const struct profile *profile, const char *name)
{
    const char *at = strrchr(name, '@');
    const char *before_at = at ? arena_string(name, (size_t)(at - name)) : NULL;
    struct vector all = rows_of(profile, BY_FUNCTION, true);
    struct vector found = {0};
    FOR_EACH (const struct row, row, &all) {
        if (matches(profile, row->number, name, before_at))
            *APPEND(&found, struct row) = *row;
    }
    if (!found.count)
        suggest(&all, name);
    vector_free(&all);
    return found;
}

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
