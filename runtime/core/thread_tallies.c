/* runtime/core/thread_tallies.c: finds a thread's records, and begins new ones for a new thread. */
#include "runtime/core/thread_tallies.h"

#include "base/memory.h"
#include "runtime/core/backtrace.h"

#include <string.h>

static const struct tallies kinds[TALLY_KINDS] = {
    [HEAP_SITES] = TALLIES_OF(RECORD_HEAP_SITE, struct record_heap_site, id),
    [WAIT_SUMS] = TALLIES_OF(RECORD_WAIT_SPAN, struct record_wait, count),
    [STARTS] = TALLIES_OF(RECORD_START, struct record_start, moment_ns),
    [HEAP_TALLIES] = TALLIES_OF(RECORD_HEAP_TALLY, struct record_heap_tally, allocations),
    [LOCK_INTERVALS] = TALLIES_OF(RECORD_LOCK_INTERVAL, struct record_lock_interval, count),
    [IO_TALLIES] = TALLIES_OF(RECORD_IO_TALLY, struct record_io_tally, count),
    [LOCK_TALLIES] = TALLIES_OF(RECORD_LOCK_TALLY, struct record_lock_tally, count)};

/* Threads that have no record of their own go on in those of the state's thread before. */
struct thread_tallies *thread_tallies_of(struct thread_state *state)
{
    const struct profiler *profiler = state->profiler;
    if (thread_tallies_are_current(profiler, state))
        return state->tallies;
    if (!state->tallies && !(state->tallies = memory_alloc(sizeof *state->tallies)))
        return NULL;
    struct thread_tallies *tallies = state->tallies;
    uint32_t generation = __atomic_load_n(&profiler->tally_generation, __ATOMIC_ACQUIRE);
    uint32_t thread = backtrace_thread(state);
    bool same = tallies->generation == generation;
    if (!same || tallies->thread != thread) {
        for (size_t kind = 0; kind < TALLY_KINDS; kind++) {
            struct tallies *of_kind = &tallies->of_kind[kind];
            table_clear(&of_kind->index);
            of_kind->key_bytes = kinds[kind].key_bytes;
            if (!same)
                of_kind->stream = kinds[kind].stream;
        }
        memset((void *)tallies->recent_sites, 0, sizeof tallies->recent_sites);
        tallies->spare_wait = same ? tallies->spare_wait : NULL;
        tallies->wait_sums_end_ns = 0;
        tallies->io = (struct io_recent){0};
        tallies->dice.state = (uint32_t)hash_mix(profiler->writer.header->dice_seed, thread);
        tallies->thread = thread;
    }
    state->tally_generation = tallies->generation = generation;
    return tallies;
}

void thread_tallies_invalidate(struct profiler *profiler)
{
    __atomic_add_fetch(&profiler->tally_generation, 1, __ATOMIC_SEQ_CST);
}

void thread_tallies_forget(struct profiler *profiler)
{
    for (struct thread_state *state = threads_newest(profiler); state; state = state->older) {
        if (!state->tallies)
            continue;
        for (size_t kind = 0; kind < TALLY_KINDS; kind++)
            table_free(&state->tallies->of_kind[kind].index);
        memory_free(state->tallies, sizeof *state->tallies);
        state->tallies = NULL;
        state->tally_generation = 0;
    }
}
