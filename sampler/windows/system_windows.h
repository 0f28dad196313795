/* sampler/windows/system_windows.h: the sampler's system, on Windows. */
#ifndef SAMPLER_WINDOWS_SYSTEM_WINDOWS_H
#define SAMPLER_WINDOWS_SYSTEM_WINDOWS_H

#include "sampler/windows/workers.h"

/* Zero it, and set the fields down to `release`. */
struct system {
    struct module_map *modules;
    struct suspend_gates *gates;
    struct workers *workers;
    struct mixed_stacks *mixed;
    HANDLE sampler_thread;
    bool stacks;
    void *owner;
    void (*release)(void *owner, struct windows_thread *thread, bool ended);
    /* Where the counting thunk at a frame leads, or 0 if none is there. May be NULL. */
    uint64_t (*thunk_target)(const struct module_map *modules, const struct walked_frame *frame);

    struct cpu_reading killed_samplers; /* what those before `sampler_thread` had used */
    struct cpu_reading start_cost;      /* of the runtime's start, on a thread of the program's */
    uint64_t stopped_ns;    /* when a round first got to stop a thread; the caller zeroes it */
    struct capture capture; /* of the visits that the sampler makes itself */
    struct walk walk;
};

/* Stops the thread for a moment. Returns true if it has ended, or is not inside the runtime. */
bool system_thread_is_outside(struct system *system, const struct windows_thread *thread);

/* Ends the workers, and drops their visits. Returns false if one has not ended in time. */
bool system_end_workers(struct system *system);

#endif
