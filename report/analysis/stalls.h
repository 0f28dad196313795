/* report/analysis/stalls.h: single long waits, and unbroken runs and long stays in one function.
   Needs PROFILE_LINES and PROFILE_TIMELINE. docs/internals/waits.md has the rules. */
#ifndef REPORT_ANALYSIS_STALLS_H
#define REPORT_ANALYSIS_STALLS_H

#include "report/analysis/busy_in.h"
#include "report/analysis/stall.h"

struct stalls {
    struct vector list;     /* of struct stall, the longest first */
    bool keeps_idle;        /* tells stalls_select to keep the waits of idle threads */
    size_t idle_count;      /* the waits that stalls_select has left out as idle */
    uint32_t idlest_thread; /* that of the longest of those */
    /* Of struct stall: where one of up to that length could have been missed. */
    struct vector blind_spots;
    struct stall missable; /* the longest of those that stalls_select has kept; with no thread if it
                              is the rate's limit */
    struct busy_index busy; /* for the stories of timed waits; empty if there are none */
};

/* Call it before a selection is applied: a stall is judged by all that its thread did. */
struct stalls stalls_find(const struct profile *profile);

/* Call it once. Keeps, whole, those that touch the profile's selection. Idle waits stay only with
 * --thread. */
void stalls_select(struct stalls *stalls, const struct profile *profile);

#endif
