/* record/format_heap.h: the records that place the heap profile in time.
   docs/internals/recording.md is their specification. */
#ifndef RECORD_FORMAT_HEAP_H
#define RECORD_FORMAT_HEAP_H

#include <stdint.h>

/* Chunk types, beside enum record_type. */
enum { RECORD_HEAP_CELL = 38, RECORD_HEAP_FREES = 39 };

/* A stretch of time, within which the moments of allocations and frees are not known. Nothing that
   was sampled happened between one cell and the next. */
struct record_heap_cell {
    uint32_t id; /* from 1, in the order of time */
    uint32_t reserved;
    uint64_t start_ns, end_ns;
    uint64_t peak_error_bytes; /* how far sampling may have moved the heap's peak so far */
};

/* The blocks of one heap tally that were freed in one cell, later than the tally's own. */
struct record_heap_frees {
    uint32_t site, frame, flags, tally_cell; /* those of the tally */
    uint32_t cell;
    uint32_t reserved;
    uint64_t blocks, bytes;
};

_Static_assert(sizeof(struct record_heap_cell) == 32, "the same on every architecture");
_Static_assert(sizeof(struct record_heap_frees) == 40, "the same on every architecture");

#endif
