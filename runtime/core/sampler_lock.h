/* runtime/core/sampler_lock.h: the right to use the sampler's state and to write gmon.out. The
   sampler's thread holds it for a round at a time. */
#ifndef RUNTIME_CORE_SAMPLER_LOCK_H
#define RUNTIME_CORE_SAMPLER_LOCK_H

#include "runtime/core/profiler.h"

#define SAMPLER_LOCK_TIMEOUT_NS UINT64_C(5000000000)

/* Returns false if the caller has it already, or at the timeout: the holder may be suspended or
   dead, so nobody waits for good. */
bool sampler_lock_take(struct profiler *profiler);

/* For the sampler's thread, which never waits, and gives way to any thread that does. */
bool sampler_lock_try(struct profiler *profiler);

void sampler_lock_release(struct profiler *profiler);

/* That thread has been killed, or has overflowed its stack. If it holds the lock, the sampler's
   state is not to be trusted: sampling stops, nobody waits again, and the result is true. */
bool sampler_lock_abandon(struct profiler *profiler, uint32_t thread_id);
bool sampler_lock_is_abandoned(const struct profiler *profiler);

/* Runs a job under the lock, for a function of tickprof.h, and bills its time to the profiler.
   Returns the job's TICKPROF_ status, or why it could not be run. */
typedef int32_t locked_job(struct profiler *profiler, void *context);
int32_t sampler_lock_run(struct profiler *profiler, locked_job *job, void *context);

#endif
