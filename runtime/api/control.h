/* runtime/api/control.h: what a program can change while it runs. tickprof.h has the contracts. */
#ifndef RUNTIME_API_CONTROL_H
#define RUNTIME_API_CONTROL_H

#include "runtime/core/profiler.h"

int32_t control_setting(struct profiler *profiler, const char *name, const char *value);
int32_t control_pause(struct profiler *profiler, bool paused);
int32_t control_reset(struct profiler *profiler);
int32_t control_dump(struct profiler *profiler, const char *path);

/* For the holder of the sampler lock: resets the profile once, when `run --delay` is over. */
void control_end_delay(struct profiler *profiler);

#endif
