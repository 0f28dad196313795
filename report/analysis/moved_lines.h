/* report/analysis/moved_lines.h: pairs a function's lines across builds, in which they may have
   other numbers. */
#ifndef REPORT_ANALYSIS_MOVED_LINES_H
#define REPORT_ANALYSIS_MOVED_LINES_H

#include "base/vector.h"

#include <stdint.h>

struct costly_line {
    const char *file;
    uint32_t line;
    uint32_t first_line; /* of its function, or 0 */
    double amount;
};

/* Each vector holds one function's costly_line, and is sorted and thinned out. Returns the item of
   `new` that exceeds its counterpart most, or NULL if none does. */
const struct costly_line *moved_lines_most_grown(struct vector *old, struct vector *new);

#endif
