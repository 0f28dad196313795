/* gmon/ended_calls.h: keeps the calls of threads that have ended, in bounded room. */
#ifndef GMON_ENDED_CALLS_H
#define GMON_ENDED_CALLS_H

#include "gmon/arcs.h"

enum { ENDED_CALLS_MAX_BYTES = 16 << 20 };

/* For one thread at a time. */
struct ended_calls {
    uint64_t kept_bytes; /* of the records that ended threads have kept as their own */
    struct arc_table of_short_threads;
    struct arc_table of_others; /* that ended once the room was used up */
};

void ended_calls_init(struct ended_calls *ended);

/* Leaves the table of a thread that has ended with no counts, for a later thread. `thread` is the
   id of its record, or 0 for a short thread that has none. */
void ended_calls_take(struct ended_calls *ended, struct arc_table *table, uint32_t thread,
                      struct record_writer *writer);

/* As arc_table_forget_records. */
void ended_calls_forget_records(struct ended_calls *ended);

#endif
