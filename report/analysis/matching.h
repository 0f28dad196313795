/* report/analysis/matching.h: finds functions by a name as a user types it. */
#ifndef REPORT_ANALYSIS_MATCHING_H
#define REPORT_ANALYSIS_MATCHING_H

#include "report/model/rows.h"

/* Returns the rows of the functions that `name` stands for, the costliest first, to be freed.
   It may be a symbol, a whole or short name, or a part of one, and may end in @MODULE. An exact
   name wins over a part. The overloads and template instances of one name are all returned.
   Fails with the choices if a part fits several names, and with suggestions if it fits none. */
struct vector matching_functions(const struct profile *profile, const char *name);

/* One row for all of `rows`, numbered as the first. Its total counts each stack once. Its name is
   theirs, or the short one where they differ. */
struct row matching_sum(const struct profile *profile, const struct vector *rows);

/* Whether the count in one of matching_merge's rows is only a part of the calls to those of `rows`
   that it stands for. */
bool matching_calls_are_partial(const struct profile *profile, const struct vector *rows,
                                const struct row *sum);

/* Returns such a row for each module among `rows`, to be freed. From here on the profile's stacks
   and calls hold that row's function in place of the others. Each function keeps its own sums. */
struct vector matching_merge(struct profile *profile, const struct vector *rows);

#endif
