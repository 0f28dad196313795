/* report/model/moments.h: when the events of a topic happened, such as allocations or waits for
   locks, and so what a range of time holds of them.

   A loader sets a tally's amounts for the whole run, and beside each adds the moments that make it
   up. A range then replaces every amount that is not sampled by what its moments put there. */
#ifndef REPORT_MODEL_MOMENTS_H
#define REPORT_MODEL_MOMENTS_H

#include "report/model/profile.h"

/* A part of a tally's amount of one measure. Its times are on its own recording's axis. */
struct profile_moment {
    uint32_t slot, thread; /* the tally's */
    enum measure measure;
    bool is_exact; /* it fills `when` evenly, as one wait does; else it is somewhere in there */
    uint64_t amount;
    struct time_range when;
    /* Of something that is live, such as a block: when it stopped being so; or zeros if it never
       did. It counts in the range that it began in, unless it has stopped by that range's end. */
    struct time_range ended;
};

/* Does nothing unless the profile has PROFILE_MOMENTS. Fills in `slot` and `thread`. */
void moments_add(struct profile *profile, const struct profile_tally *tally,
                 struct profile_moment moment);

/* For the tallies and moments that a loader has added from these positions on. What the moments
   lack of a tally's amounts, as after a kill, is spread over the life of its thread. */
void moments_complete(struct profile *profile, size_t first_tally, size_t first_moment);

/* Cuts the amounts down to `range`, which is not yet clipped to the run. Those of adjoining ranges
   add up exactly, but for a maximum and for what has ended. Drops the topics that have no times. */
void moments_select(struct profile *profile, struct time_range range);

/* A note if an edge of the selected range is coarser for this topic than was asked, or NULL. */
const char *moments_coarseness(const struct profile *profile, enum topic topic);

#endif
