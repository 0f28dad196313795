/* runtime/core/backtrace.h: takes the calling thread's own stack, and stores it in the recording.
   It takes no lock and never waits, calls only ntdll, and keeps the last error. */
#ifndef RUNTIME_CORE_BACKTRACE_H
#define RUNTIME_CORE_BACKTRACE_H

#include "runtime/core/threads.h"

/* Its fields are those with which a tally starts. Readers turn the first two into ordinary ids with
   recording_backtrace_thread and recording_backtrace_frame. */
struct backtrace {
    uint32_t thread; /* a record_backtrace_thread; 0 if there was no room */
    uint32_t frame;  /* a record_backtrace_frame, the innermost outside the profiler; likewise */
    uint32_t phase;
    uint32_t flags; /* RECORD_TALLY_CUT */
};

/* For a wrapper, on the program's stack, that has just seen the profile running. `state` is the
   thread's own, and `caller` the wrapper's return address. A stack that the thread has had lately
   takes some tens of nanoseconds, and another some microseconds. */
struct backtrace backtrace_take(struct thread_state *state, const void *caller);

/* Only the `thread` of that. */
uint32_t backtrace_thread(struct thread_state *state);

/* Frees all that was kept. No thread may be in the runtime. */
void backtraces_forget(struct profiler *profiler);

#endif
