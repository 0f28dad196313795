/* runtime/core/wait_records.h: puts a thread's waits, and its starts of others, into the recording,
   in bounded room. All are for the thread's own work, while waits are timed. */
#ifndef RUNTIME_CORE_WAIT_RECORDS_H
#define RUNTIME_CORE_WAIT_RECORDS_H

#include "runtime/core/threads.h"

enum { FIRST_SHORTEST_WAIT_NS = 500000 };

/* Where a wait stands in the recording while it goes on, so that a kill leaves it there. */
struct open_wait {
    struct record_wait *record; /* NULL if there was no room */
    uint32_t generation;        /* of the thread's tallies */
};

/* These fill in the record's thread. The second drops a wait that is RECORD_WAIT_UNUSED. */
struct open_wait wait_records_begin(struct thread_state *state, struct record_wait *wait);
void wait_records_end(struct thread_state *state, struct open_wait open, struct record_wait *wait);
void wait_records_add_start(struct thread_state *state, struct record_start *start);

#endif
