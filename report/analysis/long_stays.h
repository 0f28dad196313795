/* report/analysis/long_stays.h: finds calls of the user's functions that took unusually long, with
   their waits. docs/internals/waits.md has the rules. */
#ifndef REPORT_ANALYSIS_LONG_STAYS_H
#define REPORT_ANALYSIS_LONG_STAYS_H

#include "report/analysis/streak_path.h"
#include "report/analysis/streaks.h"

/* Set `path`, and zero the rest. It takes all steps twice: first to learn what is usual, then
   with `found` set. */
struct stay_finder {
    struct streak_path *path;
    struct vector *found; /* of struct stall */
    struct vector open; /* a stay for each of the user's functions on the stack, outermost first */
    struct vector outermost;
    struct vector places; /* by number */
    struct table first_places;
    struct streak_step last;
    uint64_t waited_ns; /* the end of the last wait */
};

/* Takes the steps by thread and then by start, each once the path has moved to it. A gap ends every
   stay. */
void stay_finder_add(struct stay_finder *finder, const struct streak_step *step);

void stay_finder_end_pass(struct stay_finder *finder);
void stay_finder_free(struct stay_finder *finder);

#endif
