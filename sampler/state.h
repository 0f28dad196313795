/* sampler/state.h: what the sampler knows of the process and of each thread. */
#ifndef SAMPLER_STATE_H
#define SAMPLER_STATE_H

#include "base/bytes.h"
#include "base/dice.h"
#include "sampler/accounting.h"

struct thread {
    struct thread_info *info;
    struct account account;
    uint64_t sampled_ns;
    uint64_t read_ns;
    uint64_t moved_ns;  /* when its clock last moved */
    uint64_t active_ns; /* it was new, paused or resumed, running, or had used ACTIVE_CPU_NS */
    uint64_t named_ns;
    uint64_t parked_ns; /* while it is parked, the last round whose wall-clock time it has */
    uint64_t recent_cpu_ns;
    uint32_t waits; /* samples in a row that found it waiting */
    uint32_t pause_epoch_at_reading;
    bool has_run;      /* it has been seen active */
    bool rewoken;      /* it has been cold, and then active again */
    bool clock_failed; /* see sampler/audit.h */
    bool chosen;
    bool suspect; /* it may have ended */
};

static inline bool thread_is_leaving(const struct thread *thread)
{
    return __atomic_load_n(&thread->info->leaving, __ATOMIC_ACQUIRE) != 0;
}

/* Among many threads an idle one is parked: most rounds skip it without touching its memory. */
struct thread_slot {
    struct thread *thread;
    bool is_parked;
};

/* A token bucket: it fills with time, and so bounds how often something costly is done. */
struct budget {
    uint64_t saved_ns;
    size_t cursor; /* the thread whose turn is next */
};

/* For one thread at a time, except that any may register a thread or change a pause epoch. */
struct sampler {
    struct system *system;
    struct record_header *header;
    struct accounting accounting;
    struct dice dice;
    struct thread_info *inbox;    /* registered, and not yet in `threads` */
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
    uint64_t accepted_ns; /* CPU time that no thread shows, and a sweep has already looked for */
    uint64_t unparked_ns; /* the last look at every thread, parked or not */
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

/* Brings the header's `process_cpu_ns` up to date. */
static inline void sampler_read_process_clock(struct sampler *sampler)
{
    sampler->header->process_cpu_ns =
        excess_u64(system_process_cpu_ns(sampler->system), sampler->unprofiled_process_ns);
}

static inline struct thread_slot *slot_at(const struct sampler *sampler, size_t index)
{
    return (struct thread_slot *)sampler->threads.items + index;
}

static inline struct thread *thread_at(const struct sampler *sampler, size_t index)
{
    return slot_at(sampler, index)->thread;
}

#endif
