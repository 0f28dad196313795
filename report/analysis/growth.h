/* report/analysis/growth.h: the process, function and line behind a regression. */
#ifndef REPORT_ANALYSIS_GROWTH_H
#define REPORT_ANALYSIS_GROWTH_H

#include "report/analysis/comparison.h"

/* The function is the user's own, and has the amounts of the library code that it calls. */
struct growth {
    const char *process; /* see comparison_processes */
    const char *program; /* its bare name */
    struct matched_name function;
    struct delta delta; /* of that function, in the processes of that name */
    const char *file;   /* of the line, in the new build; NULL if it is not known */
    uint32_t line;
};

/* For a comparison by function, of profiles with PROFILE_LINES. The result is in the arena; it is
   NULL if no function grew. */
const struct growth *growth_find(const struct comparison *comparison);

#endif
