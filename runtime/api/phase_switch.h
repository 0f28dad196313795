/* runtime/api/phase_switch.h: begins and ends a phase that the thread has been in before.

   It is inline because one more jump makes the pair a tenth slower on i686. */
#ifndef RUNTIME_API_PHASE_SWITCH_H
#define RUNTIME_API_PHASE_SWITCH_H

#include "gmon/mcount.h"
#include "runtime/core/threads.h"

struct phase {
    const struct phase *parent;
    struct phase *next; /* in its bucket */
    uint32_t depth;
    uint32_t last_word;  /* the offset in the name of the word that holds its terminator */
    uintptr_t last_mask; /* of that word, up to the terminator */
    struct record_phase record;
};

typedef uintptr_t __attribute__((may_alias, aligned(1))) name_word;

/* Compares the name a word at a time. That reads past the end of a shorter name, so near the end of
   a page it just says no. */
static inline bool phase_surely_is(const struct phase *phase, const struct phase *parent,
                                   const char *name)
{
    const char *known = phase->record.name;
    uint32_t at = phase->last_word;
    if (!LIKELY(phase->parent == parent &&
                (uintptr_t)name % NT_PAGE_BYTES + at <= NT_PAGE_BYTES - sizeof(name_word)))
        return false;
    uintptr_t difference =
        (*(const name_word *)(known + at) ^ *(const name_word *)(name + at)) & phase->last_mask;
    while (at) {
        at -= (uint32_t)sizeof(name_word);
        difference |= *(const name_word *)(known + at) ^ *(const name_word *)(name + at);
    }
    return difference == 0;
}

static inline int32_t phase_move_to(struct thread_state *state, const struct phase *phase)
{
    state->phases.open = phase;
    __atomic_store_n(&state->thread.info.phase, phase ? phase->record.id : 0, __ATOMIC_RELEASE);
    return TICKPROF_OK;
}

/* The name's address finds a guess, and its text confirms it: a buffer may be reused. */
static inline const struct phase **phase_guess(struct thread_state *state, const char *name)
{
    uint32_t hash = (uint32_t)((uintptr_t)name + (uintptr_t)state->phases.open) * 0x9e3779b1U;
    return &state->phases.recent[hash / (UINT32_MAX / PHASES_REMEMBERED + 1)];
}

/* What the two functions below leave to runtime/api/phases.c. */
IN_REGISTERS int32_t phase_begin_anew(struct profiler *profiler, const char *name);
IN_REGISTERS int32_t phase_why_not_open(struct profiler *profiler);

/* A thread has guesses and open phases only once it has been adopted. */
static inline struct thread_state *phase_thread_state(const struct profiler *profiler)
{
    return LIKELY(profiler_is_running(profiler)) && LIKELY(!profiler_is_finished(profiler))
               ? threads_slot()
               : NULL;
}

static inline int32_t phase_begin(struct profiler *profiler, const char *name)
{
    struct thread_state *state = phase_thread_state(profiler);
    const struct phase *phase = LIKELY(state && name) ? *phase_guess(state, name) : NULL;
    if (LIKELY(phase && phase_surely_is(phase, state->phases.open, name)))
        return phase_move_to(state, phase);
    return phase_begin_anew(profiler, name);
}

static inline int32_t phase_end(struct profiler *profiler)
{
    struct thread_state *state = phase_thread_state(profiler);
    if (LIKELY(state && state->phases.open))
        return phase_move_to(state, state->phases.open->parent);
    return phase_why_not_open(profiler);
}

#endif
