/* report/analysis/callers.h: a function's callers and callees. */
#ifndef REPORT_ANALYSIS_CALLERS_H
#define REPORT_ANALYSIS_CALLERS_H

#include "report/model/rows.h"

enum relation { CALLERS, CALLEES };

/* Returns rows to be freed, the costliest first. A row's `total` is that of the stacks which hold
   the call, each counted once; a function's calls to itself have none. Row number 0 stands for
   the callers that cut stacks lack. */
struct vector callers_rows(const struct profile *profile, uint32_t function, enum relation relation,
                           bool wall);

/* Splits those rows by the line of the call, which is in the caller. Needs PROFILE_LINES. They come
   in the order of their `number`, and for each the costliest first. */
struct vector callers_lines(const struct profile *profile, uint32_t function,
                            enum relation relation, bool wall);

/* A view of the part of that list which has this number. It is not to be freed. */
struct vector callers_lines_of(const struct vector *lines, uint32_t number);

#endif
