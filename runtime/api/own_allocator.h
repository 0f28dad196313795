/* runtime/api/own_allocator.h: what a program's own allocator tells the heap profile. */
#ifndef RUNTIME_API_OWN_ALLOCATOR_H
#define RUNTIME_API_OWN_ALLOCATOR_H

#include "runtime/core/profiler.h"

int32_t own_allocator_note_block(struct profiler *profiler, const void *block, size_t bytes,
                                 const void *caller);
int32_t own_allocator_note_free(struct profiler *profiler, const void *block);

#endif
