/* launch/launch.h: the two commands of tickprof-launch.exe, behind `run` and `attach`. */
#ifndef LAUNCH_LAUNCH_H
#define LAUNCH_LAUNCH_H

#include "launch/request.h"

/* Each returns the exit status. */
uint32_t launch_run(const struct request *request);
uint32_t launch_attach(const struct request *request);

#endif
