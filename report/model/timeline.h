/* report/model/timeline.h: when each tally's time was spent, and ranges of time.

   All moments are on the run's time axis, which starts with its first process's profile. */
#ifndef REPORT_MODEL_TIMELINE_H
#define REPORT_MODEL_TIMELINE_H

#include "base/bytes.h"
#include "report/model/profile.h"

/* A part of one thread's life. */
struct stretch {
    uint32_t thread;
    struct time_range range;
};

/* 0 for one that ends before it starts, as the common part of two that lie apart does. */
static inline uint64_t range_ns(struct time_range range)
{
    return excess_u64(range.to_ns, range.from_ns);
}

static inline struct time_range range_common(struct time_range a, struct time_range b)
{
    return (struct time_range){max_u64(a.from_ns, b.from_ns), min_u64(a.to_ns, b.to_ns)};
}

static inline uint64_t range_overlap_ns(struct time_range a, struct time_range b)
{
    return range_ns(range_common(a, b));
}

/* The part of an amount, which is spread evenly over `whole`, that lies in `range`. */
static inline uint64_t range_share(uint64_t amount, struct time_range whole,
                                   struct time_range range)
{
    uint64_t whole_ns = range_ns(whole);
    return whole_ns ? scale_u64(amount, range_overlap_ns(whole, range), whole_ns) : 0;
}

/* Never empty, so that an interval of no length still has its moment. */
static inline struct time_range interval_range(const struct profile_interval *interval)
{
    return (struct time_range){interval->start_ns,
                               interval->start_ns + max_u64(interval->length_ns, 1)};
}

/* Divides the times of the profile's tallies over the recording's intervals, and adds its counters.
   `tallies` has, for each of the recording's tallies, its position in the profile + 1, or 0. */
void timeline_load(struct profile *profile, const struct recording *recording,
                   const uint32_t *tallies);

/* Moves each process's moments to the run's axis, once the processes have been linked. */
void timeline_align(struct profile *profile);

/* The first chosen process that has no time axis, or NULL. */
const struct profile_process *timeline_lacking(const struct profile *profile);

/* Fails unless every chosen process has a time axis. `what` is the option that needs one. */
void timeline_need(const struct profile *profile, const char *what);

/* A note if the profile uses a part of the axis that has coarsened, or NULL. */
const char *timeline_coarseness(const struct profile *profile);

/* The part of an interval that lies in a range. The parts in adjoining ranges add up exactly. */
struct profile_interval timeline_clip(const struct profile_interval *interval,
                                      struct time_range range);

/* Cuts the profile's range and each tally's amounts down to `range`, and drops the tallies that are
   then empty. Fails if the run has no part in it. */
void timeline_select(struct profile *profile, struct time_range range);

struct timeline_entry {
    uint32_t tally, interval; /* positions in the profile's lists */
};

/* Of struct timeline_entry: the intervals of the profile's tallies that touch its range,
   by thread and then by start. They are whole; timeline_part gives the part in the selection. */
struct vector timeline_in_order(const struct profile *profile);
struct profile_interval timeline_part(const struct profile *profile, struct timeline_entry entry);

/* For a loop over those entries. Their intervals lie by tally, so each is a cache miss unless it is
   asked for some turns ahead. GCC drops a call that only prefetches, unless it is inlined first. */
__attribute__((always_inline)) static inline void
timeline_prefetch(const struct profile *profile, const struct vector *entries,
                  const struct timeline_entry *entry)
{
    enum { AHEAD = 16 };
    if ((const struct timeline_entry *)entries->items + entries->count - entry <= AHEAD)
        return;
    const struct profile_interval *interval = PROFILE_AT(profile, interval, entry[AHEAD].interval);
    __builtin_prefetch(&interval->start_ns);
    __builtin_prefetch(&interval->is_timed);
    __builtin_prefetch(tally_at(profile, entry[AHEAD].tally));
}

#endif
