/* report/analysis/busy_in.h: what a thread did between two moments. Needs PROFILE_TIMELINE. */
#ifndef REPORT_ANALYSIS_BUSY_IN_H
#define REPORT_ANALYSIS_BUSY_IN_H

#include "report/model/timeline.h"

/* Where each thread was sampled, by time. With PROFILE_WAITS, timed waits replace their samples. */
struct busy_index {
    const struct profile *profile;
    struct vector spans;
};

/* It holds what the profile has now, and stays valid when a selection is applied. So open it first
   to ask about threads or times that the selection leaves out. */
struct busy_index busy_index_open(const struct profile *profile);
void busy_index_free(struct busy_index *index);

/* All zeros if no sample says what the thread did. */
struct busy {
    /* The user's innermost function that was on the stack for over half of the sampled time. If
       none was, the one that was there longest. A stack with none of theirs counts as its leaf. */
    uint32_t function;
    uint32_t waits_in; /* the library function in which it waited for over half of its time, or 0 */
    uint64_t ns;       /* its wall-clock time, with what it called */
    uint64_t sampled_ns; /* the part of the stretches that samples cover */
};

/* Of several stretches, which may be of several threads, it judges the sum. */
struct busy busy_in(const struct busy_index *index, const struct stretch *stretches, size_t count);

#endif
