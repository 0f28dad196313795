/* runtime/core/counters.h: reads the program's own counters, and records their values over time. */
#ifndef RUNTIME_CORE_COUNTERS_H
#define RUNTIME_CORE_COUNTERS_H

#include "runtime/core/profiler.h"

/* The sum over all threads. Any thread. */
uint64_t counters_read(const struct profiler *profiler, size_t index);

/* Brings the recording up to date with them. For the holder of the sampler lock. */
void counters_record(struct profiler *profiler);

#endif
