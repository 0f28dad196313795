/* runtime/api/own_allocator.c: such a block goes by the complement of its address, since the first
   in an arena shares the address with the arena. */
#include "runtime/api/own_allocator.h"

#include "runtime/core/commits.h"
#include "runtime/core/heap.h"

int32_t own_allocator_note_block(struct profiler *profiler, const void *block, size_t bytes,
                                 const void *caller)
{
    struct thread_state *state = threads_current();
    if (!block || bytes > (size_t)min_u64(HEAP_MAX_BLOCK_BYTES, SIZE_MAX - 1))
        return TICKPROF_BAD_ARGUMENT;
    commits_give_to_heap(profiler, (uintptr_t)block, bytes);
    /* An allocator that only passes a call on to malloc has been counted there. */
    if (state && state->latest_block == (uintptr_t)block && state->latest_bytes == bytes)
        state->latest_block = 0;
    else
        heap_note_allocation(profiler, ~(uintptr_t)block, bytes, 0, caller);
    return profiler_is_running(profiler) ? TICKPROF_OK : TICKPROF_NOT_RUNNING;
}

int32_t own_allocator_note_free(struct profiler *profiler, const void *block)
{
    if (block)
        heap_note_free(profiler, ~(uintptr_t)block, NULL);
    return profiler_is_running(profiler) ? TICKPROF_OK : TICKPROF_NOT_RUNNING;
}
