/* report/analysis/unbroken_runs.h: finds samples in a row under one call of the user's function. */
#ifndef REPORT_ANALYSIS_UNBROKEN_RUNS_H
#define REPORT_ANALYSIS_UNBROKEN_RUNS_H

#include "report/analysis/streak_path.h"
#include "report/analysis/streaks.h"

enum { RUN_MIN_PERIODS = 6 };

/* Set `path`, and zero the rest. It takes all samples twice, so that it need keep no run but the
   stalls: first to learn what is usual, then with `found` set. */
struct run_finder {
    const struct streak_path *path;
    struct vector *found; /* of struct stall */
    struct vector open;   /* a run for each of the user's functions on the stack, outermost first */
    struct vector outermost;
    struct vector places; /* of struct streak_counts, by number */
    size_t kept;          /* frames of the path that have not changed since the last run step */
    uint64_t end_ns;
    uint64_t unseen_ns; /* of all intervals so far */
};

/* Takes the steps by thread and then by start, each once the path has moved to it. Waits are part
   of no run, and a gap ends every run. */
void run_finder_add(struct run_finder *finder, const struct streak_step *step);

void run_finder_end_pass(struct run_finder *finder);
void run_finder_free(struct run_finder *finder);

#endif
