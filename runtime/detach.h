/* runtime/detach.h: ends an attached profile, so that the process runs on and can be attached to
   again. */
#ifndef RUNTIME_DETACH_H
#define RUNTIME_DETACH_H

#include "runtime/core/profiler.h"

/* The last thing that the sampler's thread does. */
void detach(struct profiler *profiler);

#endif
