/* runtime/api/phases.h: each thread's nest of phases, and its name. tickprof.h has the contracts.
 */
#ifndef RUNTIME_API_PHASES_H
#define RUNTIME_API_PHASES_H

#include "runtime/core/threads.h"

int32_t name_thread(struct profiler *profiler, const char *name);

/* Not NULL, not empty, and short enough for TICKPROF_NAME_BYTES. */
bool name_is_valid(const char *name);

/* Frees every phase. No thread may be in the runtime, and each nest must be zeroed. */
void phases_forget(struct profiler *profiler);

#endif
