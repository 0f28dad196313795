/* runtime/hooks/allocators.h: the program's calls to allocators, for the heap profile. */
#ifndef RUNTIME_HOOKS_ALLOCATORS_H
#define RUNTIME_HOOKS_ALLOCATORS_H

#include "runtime/core/profiler.h"

/* For the start of a profile, before modules are prepared. */
void allocators_redirect(struct profiler *profiler);

#endif
