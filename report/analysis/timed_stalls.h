/* report/analysis/timed_stalls.h: timed waits as stalls, and the chain of waits behind one.
   Needs PROFILE_WAITS, PROFILE_LINES and PROFILE_TIMELINE. */
#ifndef REPORT_ANALYSIS_TIMED_STALLS_H
#define REPORT_ANALYSIS_TIMED_STALLS_H

#include "report/analysis/busy_in.h"
#include "report/analysis/stall.h"
#include "report/model/waits.h"

static inline struct stretch stall_stretch(const struct stall *stall)
{
    return (struct stretch){stall->thread, {stall->start_ns, stall_end_ns(stall)}};
}

/* Puts all timed waits into a list of sampled ones, as struct stall, in place of their samples. */
void timed_stalls_add(const struct profile *profile, struct vector *waits);

/* Once idle waits have been marked, drops the timed ones that are too short to be stalls. A main
   thread that waited for another is not idle. */
void timed_stalls_trim(const struct profile *profile, struct vector *waits);

struct stall timed_stall_of(const struct profile *profile, const struct profile_wait *wait);

/* NULL for a stall that is no timed wait. */
const struct profile_wait *timed_wait_of(const struct profile *profile, const struct stall *stall);

enum { STORY_MAX_LINKS = 8 };

/* A wait, and what its waker did meanwhile. */
struct story_link {
    const struct profile_wait *wait;
    struct profile_site call; /* the waker's, in the user's code if it has any; or zeros */
    struct time_range range;  /* the part of the first wait that was spent waiting for this waker */
    struct busy busy;
};

/* Each link after the first is the longest wait of the waker before, which mostly waited. */
struct story {
    struct story_link links[STORY_MAX_LINKS];
    size_t count;
};

/* `wait` may be NULL, and then the story has no links. */
struct story story_of(const struct busy_index *index, const struct profile_wait *wait);

#endif
