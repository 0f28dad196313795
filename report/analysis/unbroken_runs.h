/* report/analysis/unbroken_runs.h: finds samples in a row under one call of the user's function. */
#ifndef REPORT_ANALYSIS_UNBROKEN_RUNS_H
#define REPORT_ANALYSIS_UNBROKEN_RUNS_H

#include "report/model/profile.h"

/* Set `profile`, and zero the rest. */
struct run_finder {
    const struct profile *profile;
    struct vector open;   /* a run for each of the user's functions on the stack, outermost first */
    struct vector closed; /* in the order of their ends, so each follows those inside it */
    struct vector path;   /* of uint32_t: the levels of the latest stack, innermost first */
    struct vector places;
    struct table place_index;
    uint64_t end_ns;
};

/* Takes the intervals that are no waits, by thread and then by start. A gap ends every run. */
void run_finder_add(struct run_finder *finder, const struct profile_tally *tally,
                    const struct profile_interval *interval);

/* Returns the runs that are stalls, as struct stall, and frees all else. */
struct vector run_finder_finish(struct run_finder *finder);

#endif
