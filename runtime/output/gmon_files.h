/* runtime/output/gmon_files.h: writes gmon.out and its kin from the recording. */
#ifndef RUNTIME_OUTPUT_GMON_FILES_H
#define RUNTIME_OUTPUT_GMON_FILES_H

/* Does nothing if no time and no call has been added since it last ran. */
void save_gmon_files(void);

#endif
