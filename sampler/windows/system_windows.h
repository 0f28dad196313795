/* sampler/windows/system_windows.h: the sampler's system, on Windows. */
#ifndef SAMPLER_WINDOWS_SYSTEM_WINDOWS_H
#define SAMPLER_WINDOWS_SYSTEM_WINDOWS_H

#include "sampler/system.h"
#include "sampler/unwind/unwind.h"
#include "sampler/windows/stack_copier.h"
#include "sampler/windows/suspend_gate.h"
#include "win/nt.h"
#include "win/private_stack.h"

/* A thread's info, with what only Windows has. */
struct windows_thread {
    struct thread_info info;
    char name[RECORD_NAME_BYTES];              /* that it gave itself or had at its end, or empty */
    const struct open_calls *open_calls;       /* or NULL */
    const struct private_stack *private_stack; /* or NULL */
    const NT_TIB *tib;                         /* NULL if unknown */
    bool hid_clock;                            /* as system_hides_clock was at its end */
};

/* Zero it, and set the fields down to `release`. */
struct system {
    struct module_map *modules;
    struct suspend_gate *gate;
    HANDLE sampler_thread;
    bool stacks;
    void *owner;
    void (*release)(void *owner, struct windows_thread *thread, bool ended);

    struct cpu_reading killed_samplers; /* what those before `sampler_thread` had used */
    uint64_t stopped_ns;   /* when a round first got to stop a thread; the caller zeroes it */
    uint64_t large_stacks; /* samples that were cut for their size; the caller may zero it */
    struct stack_copier copier;
    struct walk walk;
};

/* Opens a thread of this process, and fills in the rest of the zeroed `thread`. CPU time that it
   used before `start_filetime` is not to be billed; 0 says that the thread is new. */
bool windows_thread_open(struct windows_thread *thread, uint32_t system_id,
                         uint64_t start_filetime);

/* The thread itself calls this as it ends: Wine forgets an ended thread's clock and name. */
void windows_thread_leave(struct windows_thread *thread);

/* Stops the thread for a moment. Returns true if it has ended, or is not inside the runtime. */
bool windows_thread_is_outside(struct system *system, const struct windows_thread *thread);

/* Adds the ids of the process's threads to a vector of uint32_t. Slow, and it may use the heap. */
bool windows_list_threads(struct vector *ids);

#endif
