/* report/model/callers.h: a function's callers and callees. */
#ifndef REPORT_MODEL_CALLERS_H
#define REPORT_MODEL_CALLERS_H

#include "report/model/rows.h"

enum relation { CALLERS, CALLEES };

/* Returns rows to be freed, the costliest first. A row's `total` is that of the stacks which hold
   the call, each counted once; a function's calls to itself have none. Row number 0 stands for
   the callers that cut stacks lack. */
struct vector callers_rows(const struct profile *profile, uint32_t function, enum relation relation,
                           bool wall);

#endif
