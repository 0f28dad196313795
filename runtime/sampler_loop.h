/* runtime/sampler_loop.h: what the sampler's thread does. */
#ifndef RUNTIME_SAMPLER_LOOP_H
#define RUNTIME_SAMPLER_LOOP_H

#include "win/nt.h"

/* Runs rounds until the profile ends. It also ends the process, if it is the last thread left. */
DWORD WINAPI sampler_loop(void *profiler);

/* The first call of the sampler's thread and of each worker: keeps its calls from being counted,
   and Cygwin's signals from coming to it. `context` is the profiler. */
void sampler_loop_mark_thread(void *context);

#endif
