/* runtime/hooks/memory_calls.h: the calls that commit pages and give them back, for the heap
   profile. */
#ifndef RUNTIME_HOOKS_MEMORY_CALLS_H
#define RUNTIME_HOOKS_MEMORY_CALLS_H

#include "runtime/core/profiler.h"

/* For the start of a profile, before modules are prepared. */
void memory_calls_redirect(struct profiler *profiler);

#endif
