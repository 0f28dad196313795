/* runtime/hooks/lock_calls.h: the program's calls to take and release locks. */
#ifndef RUNTIME_HOOKS_LOCK_CALLS_H
#define RUNTIME_HOOKS_LOCK_CALLS_H

#include "runtime/core/profiler.h"

/* For the start of a profile, before modules are prepared. */
void lock_calls_redirect(struct profiler *profiler);

/* Marks a module whose pthread mutexes are linked into it, and so cannot be seen. Reads its
   imports, so it needs the fault guard. */
void lock_calls_note_module(const struct profiler *profiler, const struct module *module);

#endif
