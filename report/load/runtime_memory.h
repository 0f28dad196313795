/* report/load/runtime_memory.h: tells what the language's runtime keeps for itself from leaks. */
#ifndef REPORT_LOAD_RUNTIME_MEMORY_H
#define REPORT_LOAD_RUNTIME_MEMORY_H

#include "report/load/merge.h"
#include "report/model/toolchain_code.h"

struct runtime_memory {
    const struct merge *merge;
    struct toolchain_code known;
    struct table roles;       /* by function */
    struct table live_blocks; /* by frame, over all threads and phases */
    struct table callers;     /* by role and function: those with no name that call such code */
    /* OpenMP's workers that took over the records of threads which the program had joined. */
    int64_t reused_records;
};

struct runtime_memory runtime_memory_open(const struct merge *merge);

/* Whether a new tally's stack alone shows that all its blocks are the runtime's. */
bool runtime_memory_keeps_all(struct runtime_memory *memory, const struct profile_tally *tally);

/* What a tally held at the end, from its record_heap_tally records. */
struct live_blocks {
    uint32_t frame, held_count, blank_count;
    uint64_t count, bytes, allocations;
};

/* How many of those are the runtime's. */
uint64_t runtime_memory_kept_blocks(struct runtime_memory *memory,
                                    const struct profile_tally *tally,
                                    const struct live_blocks *live);

void runtime_memory_close(struct runtime_memory *memory);

#endif
