/* report/analysis/comparison.h: what changed between two profiles, and how much of it may be
 * chance.
 */
#ifndef REPORT_ANALYSIS_COMPARISON_H
#define REPORT_ANALYSIS_COMPARISON_H

#include "report/model/profile.h"

enum side { OLD, NEW, SIDE_COUNT };

/* One time, in both runs. */
struct measure {
    uint64_t ns[SIDE_COUNT];
    uint64_t noise_ns; /* measurement alone rarely gives a larger difference */
};

struct change {
    const char *name, *module;
    struct measure self, total;
    struct measure own;         /* the time in which it is the user's innermost function */
    uint64_t calls[SIDE_COUNT]; /* 0 where nothing counted them */
    bool has_uncounted_calls[SIDE_COUNT];
};

/* What a function is known by in both runs. */
struct matched_name {
    const char *name, *module;
};

struct comparison {
    const struct profile *profiles[SIDE_COUNT];
    bool wall; /* functions have wall-clock time, and the limit is on `elapsed` */
    bool heap; /* the profiles have bytes for CPU time; see heap_replace_time */
    bool has_limit;
    double limit_percent;

    struct measure cpu, elapsed;
    struct vector changes; /* one to a function; the largest beyond its noise first */
    struct vector notes;   /* strings: what limits the comparison */
    const char *cut_short; /* the first note that says why a run is not whole, or NULL */

    const struct matched_name *names[SIDE_COUNT]; /* by the function's number in its profile */
    double clock_variances[SIDE_COUNT];
};

/* Fills in the fields from `cpu` on. */
void comparison_make(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* A copy of its changes in the order of the change in self time alone, which scripts rely on. */
struct vector comparison_by_self_time(const struct comparison *comparison);

/* Whether both runs are whole, and the time grew by more than the limit and the noise. */
bool comparison_regressed(const struct comparison *comparison);

/* A step of comparison_make: fills in the noise of each measure. */
void comparison_add_noise(struct comparison *comparison);

/* The noise of a part of the runs, given its time on each side. */
uint64_t comparison_noise_ns(const struct comparison *comparison, const uint64_t *ns);

/* "slower", "faster" or "noise"; for the heap "more", "less", "same" or "noise". */
const char *change_direction(const struct comparison *comparison, const struct change *change);

bool measure_is_noise(const struct measure *measure);
double measure_seconds(const struct measure *measure); /* its change */
double measure_percent(const struct measure *measure); /* likewise; needs some old time */

#endif
