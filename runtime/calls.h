/* runtime/calls.h: counts the calls that the assembly could not, and pauses threads. */
#ifndef RUNTIME_CALLS_H
#define RUNTIME_CALLS_H

#include "runtime/core/threads.h"

/* As mcount_missed. It works on a private stack: with the assembly's frame, it takes at most 256
   bytes of the program's, unless there is a filter. */
void calls_count(uintptr_t to_address, const uintptr_t *from_slot, uint32_t entry,
                 uintptr_t frame_pointer);

/* Notes a call through a thunk, where stack walks need that. */
static inline void calls_note_open(struct thread_state *state, const uintptr_t *from_slot,
                                   uintptr_t frame_pointer)
{
    if (sizeof(void *) == 4)
        open_calls_note(&state->open_calls,
                        (struct open_call){(uint32_t)(uintptr_t)from_slot, (uint32_t)*from_slot,
                                           (uint32_t)frame_pointer});
}

/* Resumes or pauses the calling thread. */
void calls_control(bool on);

/* Makes every thread look afresh at each of its arcs, and at whether to count at all. Any thread;
   calls nothing. */
void calls_reconsider(void);

/* Drops the calls counted so far. */
void calls_reset(void);

#endif
