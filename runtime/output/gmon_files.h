/* runtime/output/gmon_files.h: writes gmon.out, and its like for each DLL, from the recording. */
#ifndef RUNTIME_OUTPUT_GMON_FILES_H
#define RUNTIME_OUTPUT_GMON_FILES_H

#include "runtime/core/profiler.h"

/* Does nothing if no time and no call has been added since it last ran. */
void gmon_files_save(struct profiler *profiler);

#endif
