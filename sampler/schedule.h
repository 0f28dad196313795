/* sampler/schedule.h: decides which threads a round samples. For sampler/ alone.

   Stopping a thread is costly, so threads are sampled by how likely they are to be running: hot
   ones in every round, warm ones (active of late) up to a number a round, and cold ones in turn on
   a small budget. */
#ifndef SAMPLER_SCHEDULE_H
#define SAMPLER_SCHEDULE_H

#include "sampler/sampler.h"

#define MS UINT64_C(1000000)

enum {
    HOT_SAMPLES = 2,    /* a thread stays hot for this many waits */
    QUIET_SAMPLES = 64, /* after this many, even a warm thread is sampled at 200 Hz at most */
    MANY_THREADS = 64,
};

struct thread {
    struct thread_info *info;
    struct account account;
    uint64_t sampled_ns;
    uint64_t read_ns;
    uint64_t moved_ns;  /* its clock */
    uint64_t active_ns; /* it was new, switched, running, or had used ACTIVE_CPU_NS */
    uint64_t named_ns;
    uint64_t parked_ns; /* the last round whose wall-clock time it was given, while it rests */
    uint64_t recent_cpu_ns;
    uint32_t waits; /* samples in a row */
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

/* Among many threads, a cold one rests: most rounds pass it over without touching its memory. */
struct thread_slot {
    struct thread *thread;
    bool is_parked;
};

static inline struct thread_slot *slot_at(const struct sampler *sampler, size_t index)
{
    return (struct thread_slot *)sampler->threads.items + index;
}

static inline struct thread *thread_at(const struct sampler *sampler, size_t index)
{
    return slot_at(sampler, index)->thread;
}

/* Ends a thread's rest, and gives it the wall-clock time of the rounds that it missed. */
struct thread *schedule_unpark(const struct sampler *sampler, size_t index);

/* Ends every rest, as is needed now and then to see threads that pause or end. */
void schedule_unpark_all(struct sampler *sampler, uint64_t now_ns);

/* Sets `chosen` for each thread that is not is_parked. */
void schedule_choose(struct sampler *sampler, uint64_t now_ns);

/* The thread was seen running, or its clock has moved. */
void schedule_note_activity(struct sampler *sampler, struct thread *thread, uint64_t now_ns);

void budget_refill(struct budget *budget, uint64_t elapsed_ns, uint64_t max_ns);

/* Returns false, and takes nothing, if too little is saved. */
bool budget_spend(struct budget *budget, uint64_t cost_ns);

#endif
