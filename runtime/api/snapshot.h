/* runtime/api/snapshot.h: the program's own counters, and snapshots. tickprof.h has the contracts.
 */
#ifndef RUNTIME_API_SNAPSHOT_H
#define RUNTIME_API_SNAPSHOT_H

#include "runtime/core/profiler.h"

int32_t counter_add(struct profiler *profiler, const char *name, uint64_t amount);
int32_t snapshot_take(struct profiler *profiler, struct tickprof_snapshot *snapshot);
int32_t snapshot_print(struct profiler *profiler, const char *label,
                       const struct tickprof_snapshot *snapshot);

/* Whether its size and counts are those of a snapshot that has been taken. */
bool snapshot_is_sound(const struct tickprof_snapshot *snapshot);

/* The size of the structure in the first release, which programs built then still pass. */
enum { SNAPSHOT_FIRST_BYTES = offsetof(struct tickprof_snapshot, allocations) };

static inline bool snapshot_has_heap(const struct tickprof_snapshot *snapshot)
{
    return snapshot->size >= sizeof *snapshot;
}

#endif
