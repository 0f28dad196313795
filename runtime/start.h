/* runtime/start.h: starts a profile. The caller holds the loader's lock. */
#ifndef RUNTIME_START_H
#define RUNTIME_START_H

#include "runtime/core/profiler.h"

/* Does what is needed once, however many profiles the process will have. */
bool start_hooks(struct profiler *profiler, const struct runtime_vtable *vtable);

/* Reads the settings, makes the recording, prepares the modules and starts the sampler's thread. */
bool start_profile(struct profiler *profiler, bool all_threads);

#endif
