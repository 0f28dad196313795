/* runtime/core/thread_tallies.h: the records in which a thread sums its own allocations and waits
   for locks. Only that thread adds to them, so it needs no lock. */
#ifndef RUNTIME_CORE_THREAD_TALLIES_H
#define RUNTIME_CORE_THREAD_TALLIES_H

#include "base/dice.h"
#include "runtime/core/threads.h"

enum { RECENT_SITE_BITS = 8 };

/* Records of one type, found by the bytes that they start with. */
struct keyed_records {
    struct table index;
    struct record_stream stream;
};

struct thread_tallies {
    uint32_t thread;     /* its record_backtrace_thread, or 0 */
    uint32_t generation; /* the profiler's, when its records were begun */
    struct dice dice;
    struct keyed_records heap_sites, heap_tallies, lock_tallies;
    struct record_heap_site *recent_sites[1 << RECENT_SITE_BITS];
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

/* Returns the record that starts with the same `key_bytes`, or else adds a copy of this one.
   Returns NULL if there is no room. */
void *keyed_records_find(struct keyed_records *records, struct record_writer *writer,
                         const void *record, size_t key_bytes);

/* Makes every thread begin new records. Any thread. */
void thread_tallies_invalidate(struct profiler *profiler);

/* Frees them all. No thread may be in the runtime. */
void thread_tallies_forget(struct profiler *profiler);

#endif
