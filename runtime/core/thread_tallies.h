/* runtime/core/thread_tallies.h: the records in which a thread sums its own allocations, waits
   for locks and calls on files. Only that thread adds to them, so it needs no lock. */
#ifndef RUNTIME_CORE_THREAD_TALLIES_H
#define RUNTIME_CORE_THREAD_TALLIES_H

#include "base/dice.h"
#include "runtime/core/threads.h"

enum { RECENT_SITE_BITS = 8 };

/* A new kind of event needs an entry here, and a row in thread_tallies.c. */
enum tally_kind {
    HEAP_SITES,
    HEAP_TALLIES,
    LOCK_TALLIES,
    LOCK_INTERVALS,
    WAIT_SUMS,
    STARTS,
    IO_TALLIES,
    TALLY_KINDS
};

enum under_way_kind { UNDER_WAY_LOCK, UNDER_WAY_WAIT, UNDER_WAY_IO, UNDER_WAY_KINDS };

struct thread_tallies {
    uint32_t thread;     /* its record_backtrace_thread, or 0 */
    uint32_t generation; /* the profiler's, when its records were begun */
    struct dice dice;
    struct tallies of_kind[TALLY_KINDS];
    struct record_heap_site *recent_sites[1 << RECENT_SITE_BITS];
    struct record_heap_tally *latest_heap_tally;
    struct record_wait *spare_wait; /* these two are for wait_records.c */
    uint64_t wait_sums_end_ns;
    struct io_recent io;
    void *under_way[UNDER_WAY_KINDS]; /* see under_way.c */
};

/* Whether state->tallies is the calling thread's, in this profile, since the last reset. */
static inline bool thread_tallies_are_current(const struct profiler *profiler,
                                              const struct thread_state *state)
{
    return state->tally_generation ==
           __atomic_load_n(&profiler->tally_generation, __ATOMIC_RELAXED);
}

/* Makes them so, and returns them; NULL if memory ran out. For the thread's own work. */
struct thread_tallies *thread_tallies_of(struct thread_state *state);

/* As tallies_find, once thread_tallies_of has succeeded. */
static inline void *thread_tally(struct thread_state *state, enum tally_kind kind,
                                 const void *wanted)
{
    return tallies_find(&state->tallies->of_kind[kind], &state->profiler->writer, wanted, NULL);
}

/* Makes every thread begin new records. Any thread. */
void thread_tallies_invalidate(struct profiler *profiler);

/* Frees them all. No thread may be in the runtime. */
void thread_tallies_forget(struct profiler *profiler);

#endif
