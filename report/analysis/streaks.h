/* report/analysis/streaks.h: samples in a row that have one call of the user's on their stacks.

   Samples cannot show that a function returned between two of them. So one that is often seen for
   a single sample is taken to make short calls, and its longer streaks must be too long for chance.
 */
#ifndef REPORT_ANALYSIS_STREAKS_H
#define REPORT_ANALYSIS_STREAKS_H

#include "report/analysis/stall.h"

/* One wait, or one interval that is none. */
struct streak_step {
    const struct profile_tally *tally;
    uint64_t start_ns, length_ns;
    uint64_t error_ns;      /* how much of it the thread may have spent elsewhere */
    uint64_t period_ns;     /* see streak_period_ns */
    uint64_t own_period_ns; /* see streak_tally_period_ns */
    bool is_wait;
};

/* Of one thread at one place. */
struct streak_counts {
    uint64_t all, singles;
};

/* Whether so many samples in a row may well have been those of short calls. */
bool streak_may_be_chance(struct streak_counts counts, uint64_t samples);

/* The mean time from one round of samples to the next. The longest is half as much again. */
static inline uint64_t streak_period_ns(const struct profile *profile, uint32_t thread)
{
    const struct profile_process *process =
        process_at(profile, PROFILE_AT(profile, thread, thread)->process);
    return max_u64(process->period_ns, RECORD_STEP_NS);
}

/* The same for the samples of one tally, as the rate may have changed during the profile. */
static inline uint64_t streak_tally_period_ns(const struct profile *profile,
                                              const struct profile_tally *tally)
{
    uint64_t chosen_ns = 1000000000 / record_chosen_rate_hz(tally->flags);
    if (tally->flags & RECORD_TALLY_RAISE_MASK)
        return chosen_ns;
    uint64_t period_ns = streak_period_ns(profile, tally->thread);
    uint32_t process = PROFILE_AT(profile, thread, tally->thread)->process;
    return process_at(profile, process)->has_chosen_rate ? max_u64(period_ns, chosen_ns)
                                                         : period_ns;
}

/* Adds a streak to `found`, unless those inside it cover most of it. They must come in the order of
   their ends, thread by thread. `outermost` starts empty, and holds those that lie in no other. */
void streak_list(const struct stall *streak, struct vector *outermost, struct vector *found);

#endif
