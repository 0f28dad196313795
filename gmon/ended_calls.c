/* gmon/ended_calls.c: a thread keeps its records, or its counts go to a sum and its records to a
   later thread. */
#include "gmon/ended_calls.h"

void ended_calls_init(struct ended_calls *ended)
{
    ended->kept_bytes = 0;
    arc_table_init(&ended->of_short_threads);
    arc_table_init(&ended->of_others);
    ended->of_short_threads.owner.thread = RECORD_SHORT_THREADS;
}

void ended_calls_take(struct ended_calls *ended, struct arc_table *table, uint32_t thread,
                      struct record_writer *writer)
{
    uint64_t bytes = arc_table_bytes(table);
    if (thread && ended->kept_bytes + bytes <= ENDED_CALLS_MAX_BYTES) {
        ended->kept_bytes += bytes;
        arc_table_set_owner(table, (struct record_owner){thread, table->owner.system_id});
        arc_table_forget_records(table);
    } else {
        arc_table_move_counts(table, thread ? &ended->of_others : &ended->of_short_threads, writer);
    }
}

void ended_calls_forget_records(struct ended_calls *ended)
{
    arc_table_forget_records(&ended->of_short_threads);
    arc_table_forget_records(&ended->of_others);
}
