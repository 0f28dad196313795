/* sampler/state.h: what the sampler knows of the process and of each thread.

   The sampler works in rounds, one to a sampling period. A visit suspends one thread and takes its
   stack; a worker is a thread that makes visits for the sampler. A tally is the record that sums
   one thread's samples at one stack. schedule.h explains hot, warm and cold threads, and watch.h
   overdue threads and pollers. */
#ifndef SAMPLER_STATE_H
#define SAMPLER_STATE_H

#include "base/bytes.h"
#include "base/dice.h"
#include "sampler/accounting.h"
#include "sampler/rate.h"

/* While threads wait for cores, each system call of the sampler's may wait too, so it spaces out
   those that it can do without. */
#define CROWDED_SPACING_NS (200 * MS)

enum {
    HOT_SAMPLES = 2,  /* a thread stays hot for this many waits */
    MANY_THREADS = 80 /* a pool of 64, and those that a program has beside it */
};

/* What sampler/progress.c knows of a thread since its last visit. */
struct progress {
    uint64_t visited_ns;
    uint64_t cycles_before_visit;
    uint64_t still_cycles; /* once it has been found not to have run; until then 0 */
    bool shows_cost;       /* it was waiting, so its cycles have grown by the visit's alone */
};

/* What sampler/watch.c knows of a thread. */
struct watch {
    uint64_t new_wait_ns; /* when it was last found to have gone on to another wait, or 0 */
    uint64_t still_ns;    /* when its stack last looked as it did at its sample */
    bool was_visited;     /* for its last sample */
    bool has_stirred;     /* its stack has changed since its sample */
    bool is_misleading;   /* its stack changes without it running, as others write to it */
};

struct pending_visit {
    bool is_pending; /* a worker has it */
    bool is_from_before_reset;
    bool has_not_run;
    uint32_t pause_epoch;
    struct sample_span span;
};

struct thread {
    struct thread_info *info;
    struct account account;
    struct sample last_sample;
    struct pending_visit visit;
    struct progress progress;
    struct watch watch;
    uint64_t weight_ns; /* the time that a sample from this round stands for; 0 if not chosen */
    uint64_t sampled_ns;
    uint64_t read_ns;
    uint64_t moved_ns;  /* when its clock last moved */
    uint64_t active_ns; /* it was new, paused or resumed, running, or had used ACTIVE_CPU_NS */
    uint64_t woken_ns;  /* the first of the samples in a row that have found it running, or 0 */
    uint64_t named_ns;
    uint64_t parked_ns; /* while it is parked, the last round whose wall-clock time it has */
    uint64_t recent_cpu_ns;
    uint32_t waits; /* samples in a row that found it waiting */
    uint32_t pause_epoch_at_reading;
    bool has_run;      /* it has been seen active */
    bool rewoken;      /* it has been cold, and then active again */
    bool clock_failed; /* see sampler/audit.h */
    bool is_cold;
    bool suspect;    /* it may have ended */
    bool goes_last;  /* in the round at hand */
    bool is_overdue; /* likewise; see sampler/watch.h */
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

static inline void budget_refill(struct budget *budget, uint64_t elapsed_ns, uint64_t max_ns)
{
    budget->saved_ns = min_u64(budget->saved_ns + elapsed_ns, max_ns);
}

/* Returns false, and takes nothing, if too little is saved. */
static inline bool budget_spend(struct budget *budget, uint64_t cost_ns)
{
    if (budget->saved_ns < cost_ns)
        return false;
    budget->saved_ns -= cost_ns;
    return true;
}

/* For one thread at a time, except that any may register a thread or change a pause epoch. */
struct sampler {
    struct system *system;
    struct record_header *header;
    struct accounting accounting;
    struct dice dice;
    bool counts_faults;
    uint32_t page_faults;      /* the system's count, up to which they are recorded or left out */
    struct thread_info *inbox; /* registered, and not yet in `threads` */
    uint32_t pause_epoch;      /* as a thread's, for all threads at once */
    uint32_t default_pause_epoch; /* for the threads that have none of their own */

    struct vector threads; /* of struct thread_slot */
    struct table by_id;

    uint64_t started_ns;
    uint64_t reset_ns;    /* the start, or the last reset */
    uint64_t round_ns;    /* the last round with samples */
    uint64_t totals_ns;   /* the last reading of the process's clock */
    uint64_t attended_ns; /* the end of the last round, or of other work on the list */
    size_t peak_threads;
    uint64_t named_ns;                              /* the last reading of a name */
    struct cpu_reading process_unprofiled, process; /* its clock at the start, and since then */
    struct cpu_reading own_unprofiled, own;         /* likewise, the sampler's and its workers' */
    uint64_t accepted_ns; /* CPU time that no thread shows, and a sweep has already looked for */
    uint64_t unparked_ns; /* the last look at every thread, parked or not */
    uint32_t unparked_pause_epoch;
    uint32_t idle_visits; /* since a cold thread was last found active */
    struct budget visits;
    struct budget sweep;
    size_t sweep_left;

    uint32_t core_count;
    uint32_t running_count;    /* of the threads whose last sample found them so */
    uint64_t cycles_per_visit; /* what a visit costs its thread, or 0 if that is not known */
    uint32_t pending_visits;
    uint32_t unmet_visits; /* of this round, to hot threads, that no worker made */
    uint64_t slow_visits_ns;
    uint64_t slow_visit_at_ns;

    struct rate_choice rate;
    struct round_cost round_cost; /* of the round at hand */

    uint64_t last_exit_ns;
    uint32_t last_exit_code; /* of the thread that ended last */

    struct account last_account; /* see lifetime_bill_shut_down */
    bool is_starting_up;         /* see lifetime.h */

    bool reads_clocks;  /* this round does */
    bool round_is_late; /* it comes several periods after the last */
    bool has_failed_clocks;
    bool knows_states;      /* system_read_status has answered */
    bool tells_waits_apart; /* one long wait can be told from many short ones */
    struct budget poller_visits, rare_visits;
    uint64_t watch_cost_ns; /* of late, for the turn of an overdue thread */
    size_t watch_cursor;
    bool uses_workers;
    bool wants_search; /* CPU time is going to a thread that is not in the list */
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

static inline bool sampler_is_paused(const struct sampler *sampler, const struct thread_info *info)
{
    return sampler_pause_epoch(sampler, info) & 1;
}

/* Brings the header's `process_cpu_ns` up to date, and returns what the clock has added. */
static inline struct cpu_reading sampler_read_process_clock(struct sampler *sampler)
{
    struct cpu_reading used =
        clock_catch_up(&sampler->process, clock_since(system_process_clock(sampler->system),
                                                      sampler->process_unprofiled));
    /* Step by step, as for the threads, since a cycle's worth may change. */
    sampler->header->process_cpu_ns += clock_best_ns(&sampler->accounting.clock, used);
    struct cpu_reading whole = clock_sum(sampler->process_unprofiled, sampler->process);
    sampler->header->last_clock_ns = clock_ticked_ns(whole);
    if (sampler->accounting.kernel.record)
        sampler->accounting.kernel.record->last_kernel_ns = whole.kernel_ns;
    return used;
}

static inline bool thread_has_id(const void *thread, const void *system_id)
{
    return ((const struct thread *)thread)->account.system_id == *(const uint32_t *)system_id;
}

static inline struct table_slot *sampler_find_slot(const struct sampler *sampler,
                                                   uint32_t system_id)
{
    return table_find(&sampler->by_id, hash_mix(0, system_id), thread_has_id, &system_id);
}

static inline struct thread *sampler_find(const struct sampler *sampler, uint32_t system_id)
{
    const struct table_slot *slot = sampler_find_slot(sampler, system_id);
    return slot ? slot->item : NULL;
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
