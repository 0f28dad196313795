/* launch/recording_path.h: finds the recording of a process that is being profiled. */
#ifndef LAUNCH_RECORDING_PATH_H
#define LAUNCH_RECORDING_PATH_H

#include "base/text.h"
#include "win/nt.h"

/* Adds its absolute path. Returns false if it is only in memory, or cannot be opened. */
bool recording_path_find(struct text *path, HANDLE process);

#endif
