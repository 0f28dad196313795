/* runtime/api/filter.h: passes counted calls to the program's filter. tickprof.h has the contracts.
 */
#ifndef RUNTIME_API_FILTER_H
#define RUNTIME_API_FILTER_H

#include "runtime/core/threads.h"

/* While there is one, arc tables stay closed, and are diverted to mcount_filter_detour. */
static inline bool filter_is_set(const struct profiler *profiler)
{
    return __atomic_load_n(&profiler->api.filter, __ATOMIC_RELAXED) != NULL;
}

int32_t filter_set(struct profiler *profiler, tickprof_filter *function, void *state);

/* Keeps the vector registers and the last error. */
void filter_pass(struct thread_state *state, uintptr_t from_address, uintptr_t to_address,
                 bool through_thunk);

#endif
