/* runtime/core/locks.h: records waits for the program's locks, and who held them meanwhile.

   Any thread may call all but the first three, whether or not a profile runs. They take no lock,
   and keep the last error. `caller` is the wrapper's return address. */
#ifndef RUNTIME_CORE_LOCKS_H
#define RUNTIME_CORE_LOCKS_H

#include "runtime/core/threads.h"
#include "runtime/core/under_way.h"

/* For the start of a profile. Returns false if there is no room. */
bool locks_open(struct profiler *profiler);
void locks_close(struct profiler *profiler); /* no thread may be in the runtime */

/* Drops the waits and holds so far. The threads' tallies must then be invalidated. */
void locks_reset(struct profiler *profiler);

/* A wait or a hold that is being recorded; all zeros for one that is not. */
struct lock_span {
    struct contended_lock *lock;
    struct record_lock_tally *tally;
    uint64_t start_ns, end_ns;
    uint32_t profile;
    uint32_t tally_generation;
    struct under_way under_way;
};

enum wait_outcome { WAIT_WAS_REFUSED, WAIT_GAVE_UP, WAIT_GOT_LOCK };

/* For a thread that has found a lock taken. A wait that is refused does not count. */
void locks_begin_wait(struct profiler *profiler, struct lock_span *wait, const void *address,
                      enum record_lock_kind kind, const void *caller);
void locks_end_wait(struct profiler *profiler, struct lock_span *wait, enum wait_outcome outcome);

static inline uint32_t locks_hash(const void *address)
{
    return (uint32_t)((uintptr_t)address >> 2) * 0x9e3779b1U;
}

static inline uint32_t *locks_waiters_by_hash(struct profiler *profiler, const void *address)
{
    return &profiler->locks.waiters[locks_hash(address) >> (32 - LOCK_WAITER_BITS)];
}

/* False only if no thread waits for it. */
static inline bool locks_may_be_awaited(struct profiler *profiler, const void *address)
{
    return __atomic_load_n(locks_waiters_by_hash(profiler, address), __ATOMIC_RELAXED) != 0;
}

/* The first is for just before a release. The second takes a stack, so it can wait until after. */
void locks_end_hold(struct profiler *profiler, struct lock_span *hold, const void *address);
void locks_record_hold(struct profiler *profiler, struct lock_span *hold, const void *caller);

#endif
