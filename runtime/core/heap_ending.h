/* runtime/core/heap_ending.h: notes what only the live blocks themselves can tell of who keeps
   them, for the rule in report/load/runtime_memory.c. */
#ifndef RUNTIME_CORE_HEAP_ENDING_H
#define RUNTIME_CORE_HEAP_ENDING_H

#include "runtime/core/profiler.h"

/* For the start of a profile, under the loader's lock. */
void heap_ending_find_runtimes(void);

/* Sets the tallies' `held_blocks` and `blank_blocks`. Once, for the holder of the sampler lock.
 */
void heap_ending_note(struct profiler *profiler);

/* As the process ends, msvcrt closes the files that the program has left open. Their buffers stay
   leaks, unless a DLL's destructor calls fclose first. */
bool heap_ending_is_open_buffer(const struct profiler *profiler, uintptr_t address);
void heap_ending_note_close(const void *file);

#endif
