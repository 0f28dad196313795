/* runtime/hooks/wait_calls.h: the program's calls that wait, other than for a lock. */
#ifndef RUNTIME_HOOKS_WAIT_CALLS_H
#define RUNTIME_HOOKS_WAIT_CALLS_H

#include "runtime/core/profiler.h"

/* For the start of a profile, before modules are prepared. */
void wait_calls_redirect(struct profiler *profiler);

/* A call of one of the WaitFor... functions, which `make` makes with a given time-out. */
struct handle_wait {
    DWORD (*make)(const struct handle_wait *call, DWORD ms);
    const void *caller;
    const HANDLE *handles; /* in the program's memory, unless there is only one */
    DWORD count, ms;
    BOOL is_for_all, is_alertable;
    DWORD messages, message_flags;
    HANDLE to_signal;
    bool has_side_effects; /* so it can be made only once */
};

/* Makes a call for one handle, and times it if waits are being timed. */
DWORD wait_calls_wait_for_one(struct profiler *profiler, const struct handle_wait *call);

#endif
