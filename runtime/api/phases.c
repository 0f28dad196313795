/* runtime/api/phases.c: the tree of phases. A thread only says which one it is in; the sampler
   reads that with each sample. */
#include "runtime/api/phases.h"

#include "base/memory.h"
#include "runtime/api/phase_switch.h"

#include <string.h>

_Static_assert((size_t)TICKPROF_NAME_BYTES == (size_t)RECORD_NAME_BYTES, "names are stored whole");

bool name_is_valid(const char *name)
{
    for (size_t length = 0; name && length < TICKPROF_NAME_BYTES; length++)
        if (!name[length])
            return length > 0;
    return false;
}

static bool is_phase(const struct phase *phase, const struct phase *parent, const char *name)
{
    if (phase->parent != parent)
        return false;
    for (const char *known = phase->record.name; *known == *name; known++, name++)
        if (!*known)
            return true;
    return false;
}

/* Threads that add one phase at once each make a record, which readers merge. */
static const struct phase *find_or_add(struct profiler *profiler, const struct phase *parent,
                                       const char *name)
{
    size_t length = strlen(name);
    struct phase **bucket =
        &profiler->api.phase_buckets[hash_bytes((uintptr_t)parent, (const uint8_t *)name, length) %
                                     COUNT_OF(profiler->api.phase_buckets)];
    struct phase *first = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    for (const struct phase *phase = first; phase; phase = phase->next)
        if (is_phase(phase, parent, name))
            return phase;
    if (__atomic_load_n(&profiler->api.phase_count, __ATOMIC_RELAXED) >= TICKPROF_MOST_PHASES)
        return NULL;
    struct phase *phase = memory_alloc(sizeof *phase);
    if (!phase)
        return NULL;
    *phase = (struct phase){
        .parent = parent,
        .next = first,
        .depth = parent ? parent->depth + 1 : 1,
        .last_word = (uint32_t)(length - length % sizeof(name_word)),
        .last_mask = UINTPTR_MAX >> 8 * (sizeof(name_word) - 1 - length % sizeof(name_word)),
        .record = {.id = __atomic_add_fetch(&profiler->api.phase_count, 1, __ATOMIC_RELAXED),
                   .parent = parent ? parent->record.id : 0}};
    text_copy_field(phase->record.name, sizeof phase->record.name, name);
    if (!record_append_alone(&profiler->writer, RECORD_PHASE, &phase->record,
                             sizeof phase->record)) {
        memory_free(phase, sizeof *phase);
        return NULL;
    }
    while (!__atomic_compare_exchange_n(bucket, &phase->next, phase, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return phase;
}

IN_REGISTERS int32_t phase_begin_anew(struct profiler *profiler, const char *name)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    if (status != TICKPROF_OK)
        return status;
    const struct phase *parent = state->phases.open;
    if (!name || !name_is_valid(name))
        return TICKPROF_BAD_ARGUMENT;
    if (parent && parent->depth == TICKPROF_MOST_DEPTH)
        return TICKPROF_TOO_DEEP;
    struct own_work work = own_work_begin(state);
    const struct phase *phase = *phase_guess(state, name) = find_or_add(profiler, parent, name);
    own_work_end(work);
    return phase ? phase_move_to(state, phase) : TICKPROF_NO_ROOM;
}

IN_REGISTERS int32_t phase_why_not_open(struct profiler *profiler)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    return status != TICKPROF_OK ? status : TICKPROF_NO_PHASE;
}

int32_t name_thread(struct profiler *profiler, const char *name)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    if (status != TICKPROF_OK || !name_is_valid(name))
        return status != TICKPROF_OK ? status : TICKPROF_BAD_ARGUMENT;
    text_copy_field(state->thread.name, sizeof state->thread.name, name);
    return TICKPROF_OK;
}

void phases_forget(struct profiler *profiler)
{
    for (size_t i = 0; i < COUNT_OF(profiler->api.phase_buckets); i++) {
        for (struct phase *phase; (phase = profiler->api.phase_buckets[i]) != NULL;) {
            profiler->api.phase_buckets[i] = phase->next;
            memory_free(phase, sizeof *phase);
        }
    }
    profiler->api.phase_count = 0;
}
