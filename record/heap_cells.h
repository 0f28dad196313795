/* record/heap_cells.h: cuts time into cells for the heap profile, so that a thread which allocates
   or frees needs only the number of the current one, and never reads a clock. */
#ifndef RECORD_HEAP_CELLS_H
#define RECORD_HEAP_CELLS_H

#include "record/tallies.h"

/* All zeros records nothing. */
struct heap_cells {
    struct record_writer *writer;
    uint32_t current;      /* any thread may read it */
    uint32_t record_count; /* of tallies, frees and cells; any thread may raise it */
    /* For the one thread at a time that changes the live blocks. */
    uint32_t change_count, frees_cell;
    struct tallies frees;
    /* For the one thread at a time that keeps time. */
    struct record_stream stream;
    struct record_heap_cell *latest;
    uint32_t changes_seen, records_seen;
    bool is_in_use;
    uint64_t begun_ns;
};

/* Starts a cell, at the start of a profile or after a reset, and hides those before and their
   frees. Returns false if there is no room. For the keeper of time. */
bool heap_cells_begin(struct heap_cells *cells, struct record_writer *writer, uint64_t now_ns);

/* For the keeper of time, often. Goes on to a new cell once this one has lasted long enough for the
   records in it. So their room grows only with the logarithm of the run's length. */
void heap_cells_advance(struct heap_cells *cells, uint64_t now_ns);

static inline uint32_t heap_cells_current(const struct heap_cells *cells)
{
    return __atomic_load_n(&cells->current, __ATOMIC_ACQUIRE);
}

/* For each new heap tally. */
static inline void heap_cells_count_record(struct heap_cells *cells)
{
    __atomic_add_fetch(&cells->record_count, 1, __ATOMIC_RELAXED);
}

/* Where to add blocks of a tally that are freed now, in a later cell. NULL if there is no room. */
struct record_heap_frees *heap_cells_frees(struct heap_cells *cells,
                                           const struct record_heap_tally *tally);

#endif
