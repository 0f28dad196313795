/* record/timeline.h: records when each tally's time was spent. */
#ifndef RECORD_TIMELINE_H
#define RECORD_TIMELINE_H

#include "base/dice.h"
#include "record/writer.h"

/* One thread at a time. Each sample takes one interval at most, until there are `fine_count`. From
   then on an interval sums a group of one tally's samples, and only long waits keep their own. */
struct timeline {
    struct record_writer *writer;
    struct record_stream stream;
    struct vector chunks; /* of pointers: all that it has had, so that a reset can reuse them */
    size_t chunks_in_use;
    struct vector groups; /* by tally */
    struct dice dice;
    uint32_t fine_count;
    uint64_t count, long_wait_count;
};

/* Where one thread is on the timeline. All zeros is nowhere. */
struct track {
    struct record_interval *interval; /* that holds the time from `start_ns` to `end_ns`, or NULL */
    uint32_t tally;
    bool is_wait;
    uint64_t start_ns, end_ns;
    uint64_t sampled_ns; /* the last moment at which it was seen there */
    /* The thread has not been seen to run since this moment, which may be so much too early or too
       late. */
    uint64_t still_ns, early_ns, late_ns;
    uint64_t held_ns; /* for which the sampler was held up just before its last sample */
    struct record_interval *unsampled;
    uint32_t unsampled_tally;
    uint64_t unsampled_end_ns;
};

struct timed_sample {
    uint32_t tally;   /* its number, from 1; 0 if the sample is not recorded */
    uint64_t end_ns;  /* the moment of its round */
    uint64_t wall_ns; /* that it stands for, up to then */
    uint64_t gap_ns;  /* in which the thread came to where it is */
    uint64_t lag_ns;  /* it was taken up to so long after its round */
    bool is_late;     /* the sampler was held up before it */
    bool may_be_new;  /* in spite of `has_not_run`, as a little work would not have shown */
    bool is_wait;     /* it will get no CPU time */
    bool is_blocking; /* in a wait or a system call, of which each is to be told from the next */
    bool has_not_run; /* since its last sample */
};

void timeline_open(struct timeline *timeline, struct record_writer *writer);
void timeline_close(struct timeline *timeline);

/* A thread that has gone from a wait to another system call, in rounds that passed it over, did so
   halfway on average. Moves that time, `max_ns` at most, from the wait to the sample that is about
   to be added, and returns it. */
uint64_t timeline_share_gap(struct track *track, struct timed_sample *sample, uint64_t max_ns);

/* Returns the interval that holds the sample, or NULL if there is no room. */
struct record_interval *timeline_add(struct timeline *timeline, struct track *track,
                                     struct timed_sample sample);

/* The track's last sample stands for so much more wall-clock time. */
void timeline_extend(struct timeline *timeline, struct track *track, uint64_t wall_ns);

/* The CPU time that a tally holds of some samples, which `interval` holds too, has changed. */
static inline void interval_rebill(struct record_interval *interval, uint64_t old_ns,
                                   uint64_t new_ns)
{
    if (interval)
        interval->cpu_us += (uint32_t)(new_ns / 1000 - old_ns / 1000);
}

/* Between two moments the thread used CPU time that no sample caught, and `tally` holds. The time
   is negative where later samples have accounted for some. */
void timeline_add_unsampled(struct timeline *timeline, struct track *track, uint32_t tally,
                            uint64_t from_ns, uint64_t to_ns, int64_t cpu_ns);

/* Drops all intervals. Every track must then be restarted. */
void timeline_reset(struct timeline *timeline);
void timeline_restart(struct timeline *timeline, struct track *track, uint64_t now_ns);

#endif
