/* report/model/comparison.h: what changed between two profiles, and how much of it may be chance.
 */
#ifndef REPORT_MODEL_COMPARISON_H
#define REPORT_MODEL_COMPARISON_H

#include "report/model/profile.h"

enum side { OLD, NEW, SIDE_COUNT };

struct change {
    const char *name, *module;
    uint64_t ns[SIDE_COUNT];    /* self CPU time */
    uint64_t calls[SIDE_COUNT]; /* 0 where nothing counted them */
    uint64_t noise_ns;          /* measurement alone rarely gives a larger difference */
};

struct comparison {
    const struct profile *profiles[SIDE_COUNT];
    struct change total;
    struct vector changes; /* one to a function; the largest beyond its noise first */
    struct vector notes;   /* strings: what limits the comparison */
    bool has_limit;
    double limit_percent;
};

/* Fills in `total`, `changes` and `notes` from `profiles`. */
void comparison_make(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* Whether total CPU time grew by more than the limit, and by more than the noise. */
bool comparison_regressed(const struct comparison *comparison);

bool change_is_noise(const struct change *change);
double change_seconds(const struct change *change);
double change_percent(const struct change *change); /* needs some old time */

#endif
