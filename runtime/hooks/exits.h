/* runtime/hooks/exits.h: catches each way in which the process can end, and finishes the profile
   first. */
#ifndef RUNTIME_HOOKS_EXITS_H
#define RUNTIME_HOOKS_EXITS_H

#include "runtime/core/profiler.h"

/* Installs the crash filter. Call it before exits_intercept. */
void exits_open(struct profiler *profiler);

/* Redirects the module's ways out of the process through the runtime. As intercept_imports. */
bool exits_intercept(struct module *module);

#endif
