/* runtime/core/under_way.h: carries a wait or a call that is under way across a reset.

   A reset drops its record, so it makes another that holds just this call, and leaves that where
   the thread will look. A call that never returns is then in the recording too. */
#ifndef RUNTIME_CORE_UNDER_WAY_H
#define RUNTIME_CORE_UNDER_WAY_H

#include "runtime/core/thread_tallies.h"

struct under_way {
    void *record; /* a record_lock_tally, a record_wait or a record_io_tally */
    void *outer;  /* that of the call which this one interrupts, as an APC does */
    uint32_t generation;
};

/* For the thread that makes the call, once one of its current records shows it. */
struct under_way under_way_begin(struct thread_state *state, enum under_way_kind kind,
                                 void *record);

/* Returns the record that shows the call by now. */
void *under_way_end(struct thread_state *state, enum under_way_kind kind,
                    const struct under_way *call);

/* For a reset, after it has retired the records and before it invalidates the threads' tallies. */
void under_way_carry(struct profiler *profiler);

/* The last reset, or the profile's start, as nt_now_ns has it. */
uint64_t under_way_reset_ns(const struct profiler *profiler);

#endif
