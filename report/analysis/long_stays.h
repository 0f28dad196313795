/* report/analysis/long_stays.h: finds calls of the user's functions that took unusually long, with
   their waits. docs/time.md has the rules. */
#ifndef REPORT_ANALYSIS_LONG_STAYS_H
#define REPORT_ANALYSIS_LONG_STAYS_H

#include "report/model/profile.h"

/* One wait, or one interval that is none. */
struct stay_step {
    const struct profile_tally *tally;
    uint64_t start_ns, length_ns;
    uint64_t error_ns; /* how much of it the thread may have spent elsewhere */
    bool is_wait;
};

/* Set `profile`, and zero the rest. It takes all steps twice: first to learn what is usual, then
   with `found` set. */
struct stay_finder {
    const struct profile *profile;
    struct vector *found; /* of struct stall */
    struct vector open; /* a stay for each of the user's functions on the stack, outermost first */
    struct vector outermost;
    struct vector places;
    struct table place_index, first_places;
    struct stay_step last;
    uint64_t waited_ns; /* the end of the last wait */
};

/* Takes the steps by thread and then by start. A gap ends every stay. `path` is from streak_path.
 */
void stay_finder_add(struct stay_finder *finder, struct stay_step step, const struct vector *path);

void stay_finder_end_pass(struct stay_finder *finder);
void stay_finder_free(struct stay_finder *finder);

#endif
