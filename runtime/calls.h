/* runtime/calls.h: counts the calls that the assembly could not. */
#ifndef RUNTIME_CALLS_H
#define RUNTIME_CALLS_H

#include "runtime/core/profiler.h"

/* Call it before calls_count. */
void calls_open(struct profiler *profiler);

/* As mcount_missed. It works on a private stack: with the assembly's frame, it takes at most 256
   bytes of the program's, unless there is a filter. */
void calls_count(uintptr_t to_address, const uintptr_t *from_slot, uint32_t entry,
                 uintptr_t frame_pointer);

#endif
