/* sampler/audit.h: checks threads' clocks against what must hold, and stands in for those that
   fail. For sampler.c alone. */
#ifndef SAMPLER_AUDIT_H
#define SAMPLER_AUDIT_H

#include "sampler/state.h"

/* Returns the reading, or zeros if it is impossible: more CPU time than the thread has lived, or
   than the process has used. Sets the thread's `clock_failed`. */
struct cpu_reading audit_reading(struct sampler *sampler, struct thread *thread,
                                 struct cpu_reading reading, uint64_t now_ns);

/* Shares the process's CPU time that no clock has shown among the threads whose clocks have failed,
   up to what their samples stand for. `unexplained_ns` is that time. */
void audit_estimate(struct sampler *sampler, uint64_t unexplained_ns, uint64_t now_ns);

#endif
