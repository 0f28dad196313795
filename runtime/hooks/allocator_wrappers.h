/* runtime/hooks/allocator_wrappers.h: what the wrappers of allocators are made of. */
#ifndef RUNTIME_HOOKS_ALLOCATOR_WRAPPERS_H
#define RUNTIME_HOOKS_ALLOCATOR_WRAPPERS_H

#include "runtime/core/heap.h"
#include "runtime/hooks/redirects.h"

/* A file of very many wrappers defines this first, to keep one copy of what they share. */
#ifndef INLINED
#define INLINED static inline __attribute__((always_inline))
#endif

/* Tells the wrapper of HeapAlloc that its next call comes from one that we count. That wrapper
   clears the mark, so it is gone by the time that a new-handler runs or throws. */
INLINED void begin_call(struct profiler *profiler, bool leads_to_heap)
{
    struct thread_state *state = threads_slot();
    if (!LIKELY(state) && heap_is_on(profiler))
        state = threads_adopt_aside(profiler);
    if (LIKELY(state)) {
        state->is_in_allocator = leads_to_heap;
        state->latest_block = 0;
    }
}

/* If a first try failed, HeapAlloc's wrapper has counted it. */
INLINED void *end_call(struct profiler *profiler, void *block, size_t bytes, const void *caller)
{
    struct thread_state *state = threads_slot();
    if (LIKELY(state))
        state->is_in_allocator = false;
    if (LIKELY(!state || state->latest_block != (uintptr_t)block))
        heap_note_allocation(profiler, (uintptr_t)block, bytes, 0, caller);
    return block;
}

INLINED void *end_reallocation(struct profiler *profiler, void *block, size_t bytes,
                               const struct freed_block *old, const void *caller)
{
    if (!block && bytes)
        heap_restore(profiler, old);
    return end_call(profiler, block, bytes, caller);
}

/* A product that overflows is refused, and so must not pass for 0. */
static inline size_t product(size_t count, size_t size)
{
    size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/* Each defines on_NAME, and real_NAME for it to call. `bytes` may use the result, `block`. The
   file must have the profiler in a variable `owner`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters and arguments bring their own */
#define ALLOCATOR(name, leads_to_heap, parameters, arguments, bytes) \
    static void *(*real_##name)parameters;                           \
    static void *on_##name parameters                                \
    {                                                                \
        begin_call(owner, leads_to_heap);                            \
        void *block = real_##name arguments;                         \
        return end_call(owner, block, bytes, CALLER);                \
    }

#define REALLOCATOR(name, leads_to_heap, parameters, arguments, bytes)                \
    static void *(*real_##name)parameters;                                            \
    static void *on_##name parameters                                                 \
    {                                                                                 \
        struct freed_block freed = {0};                                               \
        heap_note_free(owner, (uintptr_t)old, &freed);                                \
        begin_call(owner, leads_to_heap);                                             \
        return end_reallocation(owner, real_##name arguments, bytes, &freed, CALLER); \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
