/* runtime/core/wait_records.h: puts a thread's waits, and its starts of others, into the recording,
   in bounded room. All are for the thread's own work, while waits are timed. */
#ifndef RUNTIME_CORE_WAIT_RECORDS_H
#define RUNTIME_CORE_WAIT_RECORDS_H

#include "runtime/core/threads.h"
#include "runtime/core/under_way.h"

enum { FIRST_SHORTEST_WAIT_NS = 500000 };

/* These fill in the record's thread. The second drops a wait that is RECORD_WAIT_UNUSED. */
struct under_way wait_records_begin(struct thread_state *state, struct record_wait *wait);
void wait_records_end(struct thread_state *state, struct under_way open, struct record_wait *wait);
void wait_records_add_start(struct thread_state *state, struct record_start *start);

#endif
