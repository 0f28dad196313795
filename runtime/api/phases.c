/* runtime/api/phases.c: the tree of phases. A thread only says which one it is in; the sampler
   reads that with each sample. */
#include "runtime/api/phases.h"

#include "base/memory.h"

#include <string.h>

_Static_assert((size_t)TICKPROF_NAME_BYTES == (size_t)RECORD_NAME_BYTES, "names are stored whole");

struct phase {
    const struct phase *parent;
    struct phase *next; /* in its bucket */
    uint32_t depth;
    uint32_t last_word;  /* the offset in the name of the word that holds its terminator */
    uintptr_t last_mask; /* of that word, up to the terminator */
    struct record_phase record;
};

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

typedef uintptr_t __attribute__((may_alias, aligned(1))) word;

/* As is_phase, a word at a time. That reads past the end of a shorter name, so near the end of a
   page it just says no. */
static inline bool is_surely_phase(const struct phase *phase, const struct phase *parent,
                                   const char *name)
{
    const char *known = phase->record.name;
    uint32_t at = phase->last_word;
    if (!LIKELY(phase->parent == parent &&
                (uintptr_t)name % NT_PAGE_BYTES + at <= NT_PAGE_BYTES - sizeof(word)))
        return false;
    uintptr_t difference =
        (*(const word *)(known + at) ^ *(const word *)(name + at)) & phase->last_mask;
    while (at) {
        at -= (uint32_t)sizeof(word);
        difference |= *(const word *)(known + at) ^ *(const word *)(name + at);
    }
    return difference == 0;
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
        .last_word = (uint32_t)(length - length % sizeof(word)),
        .last_mask = UINTPTR_MAX >> 8 * (sizeof(word) - 1 - length % sizeof(word)),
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

static int32_t move_to(struct thread_state *state, const struct phase *phase)
{
    state->phases.open = phase;
    __atomic_store_n(&state->thread.info.phase, phase ? phase->record.id : 0, __ATOMIC_RELEASE);
    return TICKPROF_OK;
}

/* The name's address finds a guess, and its text confirms it: a buffer may be reused. */
static const struct phase **guess(struct thread_state *state, const char *name)
{
    uint32_t hash = (uint32_t)((uintptr_t)name + (uintptr_t)state->phases.open) * 0x9e3779b1U;
    return &state->phases.recent[hash / (UINT32_MAX / PHASES_REMEMBERED + 1)];
}

static __attribute__((noinline)) IN_REGISTERS int32_t begin_anew(struct profiler *profiler,
                                                                 const char *name)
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
    const struct phase *phase = *guess(state, name) = find_or_add(profiler, parent, name);
    own_work_end(work);
    return phase ? move_to(state, phase) : TICKPROF_NO_ROOM;
}

/* A thread has guesses and open phases only once it has been adopted. */
static inline struct thread_state *state_if_running(const struct profiler *profiler)
{
    return LIKELY(profiler_is_sampling(profiler)) ? threads_slot() : NULL;
}

IN_REGISTERS int32_t phase_begin(struct profiler *profiler, const char *name)
{
    struct thread_state *state = state_if_running(profiler);
    const struct phase *phase = LIKELY(state && name) ? *guess(state, name) : NULL;
    if (LIKELY(phase && is_surely_phase(phase, state->phases.open, name)))
        return move_to(state, phase);
    return begin_anew(profiler, name);
}

static __attribute__((noinline)) IN_REGISTERS int32_t why_not_open(struct profiler *profiler)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    return status != TICKPROF_OK ? status : TICKPROF_NO_PHASE;
}

IN_REGISTERS int32_t phase_end(struct profiler *profiler)
{
    struct thread_state *state = state_if_running(profiler);
    if (LIKELY(state && state->phases.open))
        return move_to(state, state->phases.open->parent);
    return why_not_open(profiler);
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
