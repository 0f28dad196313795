/* report/analysis/unbroken_runs.h: finds samples in a row under one call of the user's function. */
#ifndef REPORT_ANALYSIS_UNBROKEN_RUNS_H
#define REPORT_ANALYSIS_UNBROKEN_RUNS_H

#include "report/model/profile.h"

enum { RUN_MIN_PERIODS = 6 };

/* Set `profile`, and zero the rest. It takes all samples twice, so that it need keep no run but the
   stalls: first to learn what is usual, then with `found` set. */
struct run_finder {
    const struct profile *profile;
    struct vector *found; /* of struct stall */
    struct vector open;   /* a run for each of the user's functions on the stack, outermost first */
    struct vector outermost;
    struct vector places;
    struct table place_index;
    uint64_t end_ns;
    uint64_t unseen_ns; /* of all intervals so far */
};

/* Takes the intervals that are no waits, by thread and then by start. A gap ends every run. `path`
   is from streak_path. */
void run_finder_add(struct run_finder *finder, const struct profile_tally *tally,
                    const struct profile_interval *interval, const struct vector *path);

void run_finder_end_pass(struct run_finder *finder);
void run_finder_free(struct run_finder *finder);

#endif
