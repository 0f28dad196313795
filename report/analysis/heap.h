/* report/analysis/heap.h: sums of a profile's allocations. Needs PROFILE_HEAP. */
#ifndef REPORT_ANALYSIS_HEAP_H
#define REPORT_ANALYSIS_HEAP_H

#include "report/model/rows.h"

/* Fails unless some chosen process has a heap profile. `source` is what the user calls it. */
void heap_need(const struct profile *profile, const char *source);

/* As rows_of, with their `heap` and `heap_total` too, and rows for what only allocated. They are
   in the order of that figure. It also takes phases, and processes by their position. */
struct vector heap_rows(const struct profile *profile, enum grouping grouping,
                        enum heap_figure figure);

/* The lines of the user's own code, with what --own would give them. */
struct vector heap_own_lines(const struct profile *profile, enum heap_figure figure);

/* Strings up to a NULL: what the figures lack. */
const char *const *heap_losses(const struct profile *profile);

/* For a comparison: each cost becomes bytes in place of nanoseconds, and each function's calls
   become its allocations. */
void heap_replace_time(struct profile *profile);

#endif
