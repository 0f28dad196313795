/* report/analysis/streaks.h: samples in a row that have one call of the user's on their stacks.

   Samples cannot show that a function returned between two of them. So one that is often seen for
   a single sample is taken to make short calls, and its longer streaks must be too long for chance.
 */
#ifndef REPORT_ANALYSIS_STREAKS_H
#define REPORT_ANALYSIS_STREAKS_H

#include "report/analysis/stall.h"

/* Of one thread at one place. */
struct streak_counts {
    uint64_t all, singles;
};

/* Whether so many samples in a row may well have been those of short calls. */
bool streak_may_be_chance(struct streak_counts counts, uint64_t samples);

/* Sets `path` to the user's functions on the tally's stack, as struct profile_site, outermost
   first. A stack that has none of theirs gives its innermost function. */
void streak_path(const struct profile *profile, const struct profile_tally *tally,
                 struct vector *path);

/* The mean time from one round of samples to the next. The longest is half as much again. */
uint64_t streak_period_ns(const struct profile *profile, uint32_t thread);

/* The part of an interval in which the sampler was held up, and so saw nothing. */
uint64_t streak_unseen_ns(const struct profile *profile, const struct profile_tally *tally,
                          const struct profile_interval *interval);

/* Adds a streak to `found`, unless those inside it cover most of it. They must come in the order of
   their ends, thread by thread. `outermost` starts empty, and holds those that lie in no other. */
void streak_list(const struct stall *streak, struct vector *outermost, struct vector *found);

#endif
