/* runtime/hooks/thread_calls.h: makes it safe for the program to suspend, resume and kill threads,
   the sampler's among them, and to close handles that it does not own. */
#ifndef RUNTIME_HOOKS_THREAD_CALLS_H
#define RUNTIME_HOOKS_THREAD_CALLS_H

#include "runtime/core/profiler.h"

/* Redirects the module's calls that do so. As intercept_imports. */
bool thread_calls_intercept(struct profiler *profiler, struct module *module);

#endif
