/* sampler/sampler.h: keeps the list of threads, and decides which to sample in each round. */
#ifndef SAMPLER_SAMPLER_H
#define SAMPLER_SAMPLER_H

#include "base/bytes.h"
#include "base/dice.h"
#include "sampler/accounting.h"

enum { SAMPLER_GAP_NS = 500000000 }; /* rounds are 50 ms apart at most */

/* Tokens that come with time, and so bound how often something costly is done. */
struct budget {
    uint64_t saved_ns;
    size_t cursor; /* the thread whose turn is next */
};

/* One thread at a time, but for sampler_register and the switches. */
struct sampler {
    struct system *system;
    struct record_header *header;
    struct accounting accounting;
    struct dice dice;
    struct thread_info *inbox;
    uint32_t pause_epoch;         /* as a thread's, for all threads at once */
    uint32_t default_pause_epoch; /* for the threads that have none of their own */

    struct vector threads; /* of struct thread_slot */
    struct table by_id;

    uint64_t started_ns;
    uint64_t reset_ns;    /* the start, or the last reset */
    uint64_t round_ns;    /* the last round with samples */
    uint64_t totals_ns;   /* the last reading of the process's clock */
    uint64_t attended_ns; /* the end of the last round, or of other work on the list */
    bool reads_clocks;    /* this round does */
    bool has_failed_clocks;
    size_t peak_threads;
    uint64_t unprofiled_process_ns;
    struct cpu_reading own_unprofiled; /* of the sampler's thread */
    uint64_t own_clocked_ns;           /* what its coarse clock has shown since */
    uint64_t accepted_ns; /* unexplained CPU time that a sweep has already looked for */
    uint64_t unparked_ns; /* the last look at every thread, is_parked or not */
    uint32_t unparked_pause_epoch;
    uint32_t idle_visits; /* since a cold thread was last found active */
    size_t warm_cursor;
    struct budget visits;
    struct budget sweep;
    size_t sweep_left;

    bool wants_search; /* CPU time is going to a thread that is not in the list */
    uint64_t last_exit_ns;
    uint32_t last_exit_code; /* of the thread that ended last */
};

/* Changes with each pause and resumption that touches the thread, and is odd while it is paused. */
static inline uint32_t sampler_pause_epoch(const struct sampler *sampler,
                                           const struct thread_info *info)
{
    uint32_t own = __atomic_load_n(&info->pause_epoch, __ATOMIC_RELAXED);
    uint32_t all = __atomic_load_n(&sampler->pause_epoch, __ATOMIC_RELAXED);
    if (!own)
        own = __atomic_load_n(&sampler->default_pause_epoch, __ATOMIC_RELAXED);
    return (own + all) * 2 + ((own | all) & 1);
}

void sampler_open(struct sampler *sampler, struct system *system, struct record_writer *writer);

/* Spins for 1.5 ms to learn what a cycle is worth, where there is a counter. Without it, a program
   whose threads all work between ticks reads zero. `self` has the calling thread's handle. */
void sampler_calibrate(struct sampler *sampler, const struct thread_info *self);

/* Hands over a thread's notes. Any thread; it never waits. */
void sampler_register(struct sampler *sampler, struct thread_info *info);

/* The time from one round to the next: the period, jittered so that no workload keeps step. */
uint64_t sampler_next_period_ns(struct sampler *sampler);

/* Reads clocks and drops ended threads; and with `take_samples`, samples first. */
void sampler_round(struct sampler *sampler, bool take_samples);

/* Reads every clock that may have moved, so that the recording is complete up to now. With
   `final`, nothing recorded so far will change again. */
void sampler_flush(struct sampler *sampler, bool final);

/* Bills the CPU time used since the last round as not sampled, and adds to the header's `gap_ns`.
 */
void sampler_skip_gap(struct sampler *sampler);

/* Does the same if there has been no round for `min_ns`, while the program worked. Returns
   whether it did. Each round and flush checks this for SAMPLER_GAP_NS. */
bool sampler_check_for_gap(struct sampler *sampler, uint64_t min_ns);

/* Brings the header's `process_cpu_ns` up to date. */
static inline void sampler_read_process_clock(struct sampler *sampler)
{
    sampler->header->process_cpu_ns =
        excess_u64(system_process_cpu_ns(sampler->system), sampler->unprofiled_process_ns);
}

/* Reads the name of a thread that is about to be killed. */
void sampler_save_name(struct sampler *sampler, uint32_t system_id);

/* The thread has kept the sampler out for so long, doing the profiler's work. Without this its
   time would go to the samples on either side. */
void sampler_bill_overhead(struct sampler *sampler, uint32_t system_id, uint64_t wall_ns);

/* Drops all the time recorded so far. */
void sampler_reset(struct sampler *sampler);

/* Whether a thread is in the list. */
bool sampler_knows(const struct sampler *sampler, uint32_t system_id);

/* Releases every thread's notes and all memory. The recording stays as it is. */
void sampler_close(struct sampler *sampler);

#endif
