/* runtime/output/process_record.h: records the process's command line, its run and its ending. */
#ifndef RUNTIME_OUTPUT_PROCESS_RECORD_H
#define RUNTIME_OUTPUT_PROCESS_RECORD_H

#include "runtime/core/profiler.h"

/* Adds the record as the profile starts. */
void process_record_open(struct profiler *profiler);

/* Adds it again with Cygwin's arguments, which one Cygwin program passes to another outside the
   Windows command line. Call it on the main thread, before the program can change them. */
void process_record_take_cygwin_arguments(struct profiler *profiler);

void process_record_erase_command_line(struct profiler *profiler);

/* Any thread; these take no lock and call nothing. The first ending stays, except that a crash
   replaces an exit. `status` is the one that Windows is given. */
void process_record_exit(struct profiler *profiler, uint32_t status);
void process_record_ending(struct profiler *profiler, enum record_ending ending, uint32_t status);

#endif
