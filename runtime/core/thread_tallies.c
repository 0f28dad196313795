/* runtime/core/thread_tallies.c: finds a thread's records, and begins new ones for a new thread. */
#include "runtime/core/thread_tallies.h"

#include "base/memory.h"
#include "runtime/core/backtrace.h"

#include <string.h>

static void begin_records(struct keyed_records *records, uint32_t type, size_t record_bytes,
                          bool keeps_chunk)
{
    table_clear(&records->index);
    if (!keeps_chunk)
        records->stream = (struct record_stream){type, (uint32_t)record_bytes, NULL};
}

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
        begin_records(&tallies->heap_sites, RECORD_HEAP_SITE, sizeof(struct record_heap_site),
                      same);
        begin_records(&tallies->heap_tallies, RECORD_HEAP_TALLY, sizeof(struct record_heap_tally),
                      same);
        begin_records(&tallies->lock_tallies, RECORD_LOCK_TALLY, sizeof(struct record_lock_tally),
                      same);
        memset((void *)tallies->recent_sites, 0, sizeof tallies->recent_sites);
        tallies->dice.state = (uint32_t)hash_mix(profiler->writer.header->dice_seed, thread);
        tallies->thread = thread;
    }
    state->tally_generation = tallies->generation = generation;
    return tallies;
}

struct key {
    const void *start;
    size_t bytes;
};

static bool starts_with(const void *item, const void *wanted)
{
    const struct key *key = wanted;
    return memcmp(item, key->start, key->bytes) == 0;
}

void *keyed_records_find(struct keyed_records *records, struct record_writer *writer,
                         const void *record, size_t key_bytes)
{
    uint64_t hash = hash_bytes(0, record, key_bytes);
    const struct table_slot *known =
        table_find(&records->index, hash, starts_with, &(struct key){record, key_bytes});
    if (known)
        return known->item;
    void *added =
        table_reserve(&records->index) ? record_append(writer, &records->stream, record) : NULL;
    if (added)
        table_add(&records->index, hash, added, 0);
    return added;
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
        table_free(&state->tallies->heap_sites.index);
        table_free(&state->tallies->heap_tallies.index);
        table_free(&state->tallies->lock_tallies.index);
        memory_free(state->tallies, sizeof *state->tallies);
        state->tallies = NULL;
        state->tally_generation = 0;
    }
}
