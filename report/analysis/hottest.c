/* report/analysis/hottest.c: ranks the user's own functions above those of libraries. */
#include "report/analysis/hottest.h"

#include "report/load/own.h"
#include "report/model/rows.h"
#include "support/arena.h"

enum { MIN_OWN_PERCENT = 2, MIN_LIBRARY_PERCENT = 10 };

static bool is_wanted(struct annotator *annotator, const struct row *row,
                      struct hottest_choice choice)
{
    const struct profile *profile = annotator->profile;
    const struct profile_function *function = PROFILE_AT(profile, function, row->number);
    double percent = percent_of(row->rank_ns, cost_ns(profile->cost, choice.wall));
    if (!choice.with_minor && percent < (function->is_own ? MIN_OWN_PERCENT : MIN_LIBRARY_PERCENT))
        return false;
    return function->is_own || choice.with_sourceless ||
           annotator_text(annotator, row->number, function->file, 1);
}

struct vector hottest_functions(struct annotator *annotator, struct hottest_choice choice)
{
    const struct profile *profile = annotator->profile;
    const uint64_t *own_ns = own_times(profile, choice.wall);
    struct vector rows = {0};
    for (uint32_t i = 1; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        uint64_t ns = function->is_own ? own_ns[i] : cost_ns(function->self, choice.wall);
        if (ns && function->module && profile_shows(profile, i))
            *APPEND(&rows, struct row) = (struct row){.name = function->name,
                                                      .number = i,
                                                      .rank_ns = ns,
                                                      .comes_last = !function->is_own};
    }
    rows_sort(&rows);
    struct row *items = rows.items;
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (!i || is_wanted(annotator, &items[i], choice))
            items[kept++] = items[i];
    rows.count = kept;
    return rows;
}
