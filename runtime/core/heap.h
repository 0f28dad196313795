/* runtime/core/heap.h: counts a thread's allocations at their sites, and gives some of them a
   stack.

   Any thread may call the functions that note something, whether or not a profile runs. They keep
   the last error, and take some 30 instructions unless a block is sampled. */
#ifndef RUNTIME_CORE_HEAP_H
#define RUNTIME_CORE_HEAP_H

#include "record/heap_blocks.h"
#include "runtime/core/thread_tallies.h"

/* A site is a call to an allocator, at one of this many depths of the stack. All C++ allocations
   share the call in operator new, and the depth keeps most rare ones apart from the common. */
enum { SITE_DEPTH_BITS = 5 };

/* For the start of a profile. Returns false if there is no room. */
bool heap_open(struct profiler *profiler);

/* For when frees are seen in every module. A block counted before might pass for a leak. */
void heap_start(struct profiler *profiler);

/* For the holder of the sampler lock. A reset also makes threads begin new tallies of locks. */
void heap_record_level(struct profiler *profiler);
void heap_reset(struct profiler *profiler);
void heap_close(struct profiler *profiler); /* no thread may be in the runtime */

/* The slow paths of what follows. */
struct record_heap_site *heap_find_site(struct profiler *profiler, const void *caller,
                                        uint32_t depth);
void heap_sample(struct thread_state *state, const struct record_heap_site *site,
                 struct heap_block block);

/* What heap_note_free took out, for heap_restore. */
struct freed_block {
    struct heap_removal removal;
    uint32_t generation;
};

void heap_take_block(struct profiler *profiler, uintptr_t address, struct freed_block *freed);

static inline bool heap_is_on(const struct profiler *profiler)
{
    return profiler_is_running(profiler) && profiler->heap.blocks;
}

static inline uint32_t heap_recent_slot(const void *caller, uint32_t depth)
{
    return ((uint32_t)(uintptr_t)caller + (depth << 20)) * 0x9e3779b1U >> (32 - RECENT_SITE_BITS);
}

/* `caller` is the return address of the function that this is inlined into. */
static inline __attribute__((always_inline)) void heap_note_allocation(struct profiler *profiler,
                                                                       uintptr_t address,
                                                                       size_t bytes, uint32_t tag,
                                                                       const void *caller)
{
    if (!address || !heap_is_on(profiler))
        return;
    struct thread_state *state = threads_slot();
    uint32_t depth =
        (uint32_t)(uintptr_t)__builtin_frame_address(0) * 0x9e3779b1U >> (32 - SITE_DEPTH_BITS);
    struct record_heap_site *site =
        LIKELY(state && thread_tallies_are_current(profiler, state) && !state->calls.muted &&
               !sampler_is_paused(&profiler->sampler, &state->thread.info))
            ? state->tallies->recent_sites[heap_recent_slot(caller, depth)]
            : NULL;
    if (!LIKELY(site && (uintptr_t)site->caller == (uintptr_t)caller && site->depth == depth &&
                site->phase == state->thread.info.phase)) {
        site = heap_find_site(profiler, caller, depth);
        state = threads_slot();
        if (!site)
            return;
    }
    uint32_t weight_bits = profiler->heap.is_exact ? 0 : heap_weight_bits(site->bytes, bytes);
    site->allocations++;
    site->bytes += bytes;
    state->latest_block = address;
    state->latest_bytes = bytes;
    if (heap_roll(&state->tallies->dice, weight_bits))
        heap_sample(state, site,
                    (struct heap_block){address, NULL, bytes & HEAP_MAX_BLOCK_BYTES,
                                        weight_bits & 31,
                                        .tag = tag & ((1U << HEAP_TAG_BITS) - 1)});
}

/* Call it before the block is freed, since another thread may then get its address. `freed` may be
   NULL, and is otherwise all zeros. */
static inline __attribute__((always_inline)) void
heap_note_free(struct profiler *profiler, uintptr_t address, struct freed_block *freed)
{
    /* Only a registered thread may read the blocks: a detach waits for no other, and the child of a
       Cygwin fork has nothing that the profiler points to. */
    if (address && heap_is_on(profiler) &&
        !LIKELY(threads_current() && !heap_blocks_may_hold(profiler->heap.blocks, address)))
        heap_take_block(profiler, address, freed);
}

/* Undoes heap_note_free, after a reallocation has failed. */
void heap_restore(struct profiler *profiler, const struct freed_block *freed);

/* Frees the blocks of a Win32 heap that is about to be destroyed. */
void heap_note_destruction(struct profiler *profiler, uint32_t tag);

#endif
