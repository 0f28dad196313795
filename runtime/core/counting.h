/* runtime/core/counting.h: turns the counting of calls on and off.

   The assembly counts a call by itself while the thread's arc table is open, and otherwise passes
   it to runtime/calls.c. The counting epoch is raised whenever open tables may be wrong. A thread
   opens its table and then checks the epoch; whoever raises it closes the tables afterwards. So one
   of them always closes it. */
#ifndef RUNTIME_CORE_COUNTING_H
#define RUNTIME_CORE_COUNTING_H

#include "runtime/core/threads.h"

/* Resumes or pauses the calling thread's calls and time, as moncontrol does. */
void counting_control_thread(struct profiler *profiler, bool on);

/* Makes every thread look afresh at each of its arcs, and at whether to count at all. Any thread;
   calls nothing. */
void counting_invalidate(struct profiler *profiler);

/* Drops the calls counted so far. */
void counting_reset(struct profiler *profiler);

/* Notes a call through a thunk, where stack walks need that. */
static inline void counting_note_open_call(struct thread_state *state, const uintptr_t *from_slot,
                                           uintptr_t frame_pointer)
{
    if (sizeof(void *) == 4)
        open_calls_note(&state->calls.open_calls,
                        (struct open_call){(uint32_t)(uintptr_t)from_slot, (uint32_t)*from_slot,
                                           (uint32_t)frame_pointer});
}

#endif
