/* runtime/hooks/children.h: passes the profiler on to the processes that the program starts. */
#ifndef RUNTIME_HOOKS_CHILDREN_H
#define RUNTIME_HOOKS_CHILDREN_H

#include "runtime/core/profiler.h"

/* Call it before children_intercept. */
void children_open(struct profiler *profiler);

/* Has the module's new processes profiled too, if the launch config says so. As intercept_imports.
 */
bool children_intercept(struct module *module);

#endif
