/* runtime/core/process_memory.h: records the process's own peak of committed memory, to set beside
   the figures of the heap profile. */
#ifndef RUNTIME_CORE_PROCESS_MEMORY_H
#define RUNTIME_CORE_PROCESS_MEMORY_H

#include "record/format_commits.h"

#include <stdbool.h>

/* For one thread at a time. */
struct process_memory {
    struct record_memory *record; /* NULL until it has begun */
    int64_t start_bytes;
    uint32_t own_threads;       /* that had run by then */
    uint64_t system_peak_bytes; /* these three are of the latest reading */
    int64_t own_bytes;
    uint64_t read_ns;
};

/* What the process has now is left out from here on. `own_threads` is how many of the profiler's
   threads have run so far. */
void process_memory_begin(struct process_memory *memory, struct record_memory *record,
                          uint32_t own_threads);

/* Does nothing if the latest reading is only a moment old, unless this one `is_last`. */
void process_memory_read(struct process_memory *memory, uint32_t own_threads, bool is_last);

#endif
