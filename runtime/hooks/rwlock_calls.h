/* runtime/hooks/rwlock_calls.h: the program's calls to take and release a pthread_rwlock_t, which
   is what GCC's std::shared_mutex and std::shared_timed_mutex are. */
#ifndef RUNTIME_HOOKS_RWLOCK_CALLS_H
#define RUNTIME_HOOKS_RWLOCK_CALLS_H

#include "runtime/core/profiler.h"

/* For the start of a profile, before modules are prepared. */
void rwlock_calls_redirect(struct profiler *profiler);

#endif
