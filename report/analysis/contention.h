/* report/analysis/contention.h: each contended lock, with the lines that waited for it and those
   that held it. Needs PROFILE_LOCKS and PROFILE_LINES. */
#ifndef REPORT_ANALYSIS_CONTENTION_H
#define REPORT_ANALYSIS_CONTENTION_H

#include "report/model/profile.h"

/* The innermost line of the user's own code, or else the innermost of all. */
struct lock_user {
    const struct profile_site *site;
    struct lock_cost cost;
};

struct contention {
    const struct profile_lock *lock;
    struct lock_cost waits;
    struct vector waiters, holders; /* of lock_user, the longest in all first */
};

/* Of struct contention, the longest waited for first. Fails unless some chosen process has a lock
   profile. */
struct vector contentions_of(const struct profile *profile);
void contentions_free(struct vector *contentions);

const char *lock_kind_name(uint32_t kind);

#endif
