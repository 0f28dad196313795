/* runtime/core/counters.h: reads the program's own counters, and records their values over time. */
#ifndef RUNTIME_CORE_COUNTERS_H
#define RUNTIME_CORE_COUNTERS_H

#include "runtime/core/profiler.h"

/* Reads a figure that another thread adds to, which on i686 it writes in two halves. */
static inline uint64_t read_steadily(const volatile uint64_t *counter)
{
    uint64_t value = *counter;
    for (uint64_t again = *counter; (again ^ value) >> 32; again = *counter)
        value = again;
    return value;
}

/* The sum over all threads. Any thread. */
uint64_t counters_read(const struct profiler *profiler, size_t index);

/* Brings the recording up to date with them. For the holder of the sampler lock. */
void counters_record(struct profiler *profiler);

#endif
