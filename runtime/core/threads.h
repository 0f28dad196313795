/* runtime/core/threads.h: what the runtime keeps for each thread, and how a thread finds it. */
#ifndef RUNTIME_CORE_THREADS_H
#define RUNTIME_CORE_THREADS_H

#include "base/bytes.h"
#include "gmon/arcs.h"
#include "runtime/core/profiler.h"
#include "win/quick_clock.h"

#include <tickprof.h>

enum { PHASES_REMEMBERED = 16 };

/* All zeros is outside any phase. */
struct phase_nest {
    const struct phase *open;
    const struct phase *recent[PHASES_REMEMBERED];
};

/* The counts of waiters that a thread is among while it waits for a lock; see locks.c. */
struct waiter_counts {
    uint32_t *of_lock, *of_hash;
};

static inline void waiter_counts_leave(struct waiter_counts counts)
{
    __atomic_sub_fetch(counts.of_lock, 1, __ATOMIC_SEQ_CST);
    __atomic_sub_fetch(counts.of_hash, 1, __ATOMIC_SEQ_CST);
}

/* The OpenMP `critical` that a thread is entering. A lock that it waits for meanwhile is that. */
struct lock_label {
    const void *caller; /* NULL while there is none */
    const void *name;   /* the compiler's variable for it, or NULL */
};

/* Addresses that held no counted commit; see commits.c. */
struct heap_pages {
    uintptr_t start, end;
    uint32_t additions;
};

/* Never freed: when its thread has ended it goes, with its arcs, to a later one. */
struct thread_state {
    struct arc_table calls; /* first, where the assembly expects it */
    struct table imports;   /* the records of the DLL functions that its arcs name */
    struct profiler *profiler;
    uint32_t epoch; /* the counting epoch and resets that it has caught up with */
    uint32_t resets;
    const struct filter *filter; /* that it is inside */
    bool has_overflowed;         /* its stack */
    struct windows_thread thread;
    struct phase_nest phases;
    uint64_t counters[TICKPROF_MOST_COUNTERS];
    struct backtracer *backtracer;  /* or NULL; see backtrace.c */
    struct thread_tallies *tallies; /* or NULL */
    uint32_t tally_generation;      /* the profiler's, while those are this thread's; else 0 */
    bool is_in_allocator;           /* see runtime/hooks/allocators.c */
    uintptr_t latest_block;         /* that the heap profile has counted */
    size_t latest_bytes;
    uint32_t commit_frame, commit_flags; /* see runtime/hooks/memory_calls.c */
    struct heap_pages heap_pages;
    struct waiter_counts waiting;
    struct lock_label lock_label;
    struct quick_clock clock;   /* for timing I/O */
    struct thread_state *older; /* among all that there are */
    struct private_stack stack; /* for counting calls */
};

/* Returns the value for mcount_tls_offset, or 0 on failure. */
int32_t threads_open(struct profiler *profiler);

extern uint32_t threads_tls_index; /* set once, by threads_open */

/* What the calling thread's TLS slot holds. */
static inline struct thread_state *threads_slot(void)
{
    const TEB *teb = nt_teb();
    if (LIKELY(threads_tls_index < TLS_MINIMUM_AVAILABLE))
        return teb->TlsSlots[threads_tls_index];
    void *const *slots = teb->TlsExpansionSlots;
    return slots ? slots[threads_tls_index - TLS_MINIMUM_AVAILABLE] : NULL;
}

/* The calling thread's state, or NULL if it has none yet. Calls nothing. */
static inline struct thread_state *threads_current(void)
{
    struct thread_state *state = threads_slot();
    return state && state->thread.info.handle ? state : NULL;
}

/* As threads_current, but makes the state and registers the thread with the sampler if need be.
   Returns NULL for the sampler's own thread, on failure, and to a call that this itself has caused.
   Keeps the last error. The second is for a thread that has only just begun. */
struct thread_state *threads_adopt(struct profiler *profiler);
void threads_adopt_new(struct profiler *profiler);

/* As threads_adopt, for a thread whose stack may have little room. */
struct thread_state *threads_adopt_aside(struct profiler *profiler);

/* Returns a stack on which a thread that has no state can be adopted, or NULL if all are taken.
   The caller sets its user_id back to 0. Calls nothing. */
struct private_stack *threads_take_spare_stack(struct profiler *profiler);

/* As private_stack_note_suspension, for whichever private stack is that thread's. */
bool threads_note_suspension(struct profiler *profiler, uint32_t system_id);

/* These take a handle of the program's, whatever its rights. The id is 0 on failure. */
uint32_t threads_id_of(struct profiler *profiler, HANDLE thread);
bool threads_is_own_process(struct profiler *profiler, HANDLE process);

/* How the functions of tickprof.h begin. Sets *state, or returns why not. */
static inline int32_t threads_enter(struct profiler *profiler, struct thread_state **state)
{
    if (!profiler_is_sampling(profiler))
        return TICKPROF_NOT_RUNNING;
    *state = threads_current();
    if (!*state)
        *state = threads_adopt(profiler);
    return *state ? TICKPROF_OK : TICKPROF_NO_ROOM;
}

/* Registers a thread that has not done so itself. */
bool threads_add_found(struct profiler *profiler, uint32_t system_id);

/* The sampler's `release`. A thread that has not `ended` keeps its state for a later profile. */
void threads_release(void *profiler, struct windows_thread *thread, bool ended);

/* Empties every state's tables. No thread may be in the runtime. */
void threads_forget_records(struct profiler *profiler);

/* The newest of all states, in use or not. Any thread. */
static inline struct thread_state *threads_newest(const struct profiler *profiler)
{
    return __atomic_load_n(&profiler->threads.newest, __ATOMIC_SEQ_CST);
}

/* Between these two the thread's time is the profiler's, and its calls are not counted: a call to
   kernel32 may go through a thunk. They nest, and keep the last error. */
struct own_work {
    struct thread_state *state;
    uint32_t last_error;
    uint16_t outer_depth;
};

static inline void own_work_set_depth(struct thread_state *state, uint16_t depth)
{
    __atomic_store_n(&state->thread.info.in_profiler, depth, __ATOMIC_RELAXED);
    state->calls.muted = depth;
}

static inline struct own_work own_work_begin(struct thread_state *state)
{
    struct own_work work = {state, *nt_last_error(), state ? state->calls.muted : 0};
    if (state) {
        __atomic_store_n(&state->calls.mask, 0, __ATOMIC_RELAXED);
        own_work_set_depth(state, work.outer_depth + 1U);
    }
    return work;
}

static inline void own_work_end(struct own_work work)
{
    *nt_last_error() = work.last_error;
    if (work.state)
        own_work_set_depth(work.state, work.outer_depth);
}

/* Runs a job as the calling thread's own work, on its private stack. */
void own_work_run(struct thread_state *state, void (*job)(void *context), void *context);

#endif
