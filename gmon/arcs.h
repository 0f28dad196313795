/* gmon/arcs.h: one thread's call counts, which live in the recording and need no lock. */
#ifndef GMON_ARCS_H
#define GMON_ARCS_H

#include "base/bytes.h"
#include "base/open_calls.h"
#include "base/table.h"
#include "gmon/arcs_layout.h"
#include "record/writer.h"

/* The assembly looks for an arc in two places. Its home slot depends on the sum of its two ends, so
   the callees of one call site have a slot each, and neighbouring calls of one function use
   neighbouring memory. Failing that, it probes upwards from a hash of both ends until it meets an
   empty slot, which points at an arc of zeros. Slot 0 is always empty.

   Only its thread uses a table, but for arc_table_close. A later thread may inherit it. */
struct arc_table {
    uint32_t mask; /* (slot count - 1) * 4 while open; 0 sends every call to the C code */
    /* While it is closed, calls are ignored if either of these two is set. */
    uint16_t muted;  /* the depth of the runtime's own work */
    uint16_t paused; /* any thread may clear it */
    struct record_arc *const *slots;
    void (*detour)(void); /* assembly that takes a closed table's calls in the C code's place */

    struct record_arc **own_slots; /* `slots`, once there are any */
    uint32_t slot_count;
    uint32_t arc_count;
    struct table all; /* every arc ever counted here, those of unloaded modules too */
    struct record_stream stream;
    struct open_calls open_calls; /* i686: where the assembly expects it */
    struct vector chunks;         /* pointers to those of `stream` */
    struct record_owner owner;
};

/* An empty, closed table. */
void arc_table_init(struct arc_table *table);

/* Any thread. The owner's next call goes to the C code, which may open the table again. */
static inline void arc_table_close(struct arc_table *table)
{
    __atomic_store_n(&table->mask, 0, __ATOMIC_SEQ_CST);
    __atomic_store_n(&table->detour, NULL, __ATOMIC_SEQ_CST);
}

void arc_table_open(struct arc_table *table);

/* Sends the calls to `detour`, until the next arc_table_close. */
static inline void arc_table_divert(struct arc_table *table, void (*detour)(void))
{
    __atomic_store_n(&table->mask, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&table->detour, detour, __ATOMIC_SEQ_CST);
}

static inline uint32_t arc_home_slot(uint32_t slot_count, uint64_t from_address,
                                     uint64_t to_address)
{
    return LIKELY(slot_count) ? (uint32_t)(from_address + to_address) >> 2 & (slot_count - 1) : 0;
}

/* Returns NULL if the arc is not in its home slot. `to_address` is not 0. */
static inline struct record_arc *arc_table_at_home(const struct arc_table *table,
                                                   uintptr_t from_address, uintptr_t to_address)
{
    struct record_arc *arc =
        table->slots[arc_home_slot(table->slot_count, from_address, to_address)];
    return LIKELY((uintptr_t)arc->from_address == from_address) &&
                   LIKELY((uintptr_t)arc->to_address == to_address)
               ? arc
               : NULL;
}

/* Looks where the assembly does, open or not. Returns NULL if the arc is not there. */
struct record_arc *arc_table_find(const struct arc_table *table, uint64_t from_address,
                                  uint64_t to_address);

/* Returns the record of an arc that arc_table_find lacks, and puts it where that will find it.
   `ends` has a count of 0. Closes the table. Returns NULL if there is no room for the record. */
struct record_arc *arc_table_add(struct arc_table *table, struct record_writer *writer,
                                 const struct record_arc *ends);

/* Gives the arc its home slot, unless a busier one has it. Else the arcs of a program's start-up
   would keep those slots from the ones that matter. */
void arc_table_review(struct arc_table *table, struct record_arc *arc);

/* Says in the recording whose calls its records hold, and those to come. */
void arc_table_set_owner(struct arc_table *table, struct record_owner owner);

/* What its records take of the recording. */
uint64_t arc_table_bytes(const struct arc_table *table);

/* Adds its counts to those of `sum`, and sets them to 0. No thread may be counting in either. */
void arc_table_move_counts(struct arc_table *table, struct arc_table *sum,
                           struct record_writer *writer);

/* Forgets which addresses belong to which record, as is needed once a module has gone. */
void arc_table_forget_addresses(struct arc_table *table);

/* Forgets the records too, so that later calls are counted in new ones. Calls nothing. */
void arc_table_forget_records(struct arc_table *table);

#endif
