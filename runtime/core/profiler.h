/* runtime/core/profiler.h: the state of the process's one profiler.

   runtime/primary.c owns it, and hands it down as an argument. A function that Windows or the
   assembly calls without one uses the pointer that its file was given when it was installed.
   docs/internals/architecture.md gives the order of the locks. */
#ifndef RUNTIME_CORE_PROFILER_H
#define RUNTIME_CORE_PROFILER_H

#include "base/settings.h"
#include "gmon/ended_calls.h"
#include "runtime/core/copies.h"
#include "runtime/core/io_state.h"
#include "runtime/core/process_tree.h"
#include "runtime/core/run_link.h"
#include "sampler/sampler.h"
#include "sampler/windows/system_windows.h"

enum profiler_state { PROFILER_UNSTARTED, PROFILER_RUNNING, PROFILER_ENDED };

struct thread_registry {
    SLIST_HEADER unused;         /* states whose threads have ended */
    struct thread_state *newest; /* of all states, in use or not */
    struct private_stack *spare_stacks;
    struct ended_calls ended_calls; /* under the sampler lock */
    /* The thread that sent the last notice of its end: its state, or if it has none, a handle. */
    const struct thread_state *last_to_end;
    HANDLE last_stateless;
};

struct sampler_lock {
    uint32_t holder_id;
    uint32_t is_wanted; /* a waiter keeps setting it, so one that is killed leaves no claim */
};

enum end_request { END_NOT_HEARD, END_AWAITED, END_REQUESTED, END_GIVEN_UP, END_DONE };

/* Its handle is system.sampler_thread. */
struct sampler_thread {
    LPTHREAD_START_ROUTINE main;
    uint32_t id;
    HANDLE timer;
    struct suspend_gate round_gate; /* the thread is inside it, except while it sleeps */
    uint32_t end_request;
    uint32_t crash_code;
    uint32_t replacements;
    uint32_t suspender_id;        /* the program's thread that has it suspended, or 0 */
    volatile uint64_t resumed_ns; /* written while it is still suspended */
};

/* See start_up.h. */
struct start_up {
    bool is_covered;
    uint32_t thread_id; /* that started the runtime */
    uint64_t age_ns;    /* of the process, just before */
    struct cpu_reading own_cost;
};

struct output {
    const struct process_tree *tree;
    struct text stem;         /* the absolute path of gmon.out, to which the other names add */
    HANDLE file;              /* the recording; NULL if there is none */
    uint32_t error;           /* why it could not be made or could not grow, or 0 */
    uint32_t name_hash;       /* for the header */
    struct text local_path;   /* of `file` if the stem is on a network share; else empty */
    HANDLE placeholder;       /* holds the recording's name there until it is copied */
    bool is_delivery_settled; /* the local file has been deleted, or the user told of it */
    uint32_t has_warned;
    bool has_warned_of_gprof;
    uint64_t size_limit;   /* as at the start, since growing may be inside the loader */
    uint64_t saved_digest; /* of the data in the files for gprof */
    uint32_t saver_id;     /* the thread that first wrote those */
};

struct losses {
    uint32_t warned_topics;
    uint32_t hook_was_refused;
    uint32_t has_other_release; /* a module, of which the user may not have been told */
    uint32_t unsampled_ms;      /* at the end */
};

struct profiler;

struct loader {
    const struct runtime_vtable *vtable; /* these two go to every copy of the runtime */
    int32_t tls_offset;
    struct text windows_folder;
    uint32_t has_pending_work;
    uint32_t module_lock;
    void (*note_module)(struct profiler *profiler,
                        const struct module *module); /* see language.h */
};

/* What the program has set up through tickprof.h. */
struct api_state {
    struct filter *filter;
    struct phase *phase_buckets[1024];
    uint32_t phase_count;
    const char *counter_names[TICKPROF_MOST_COUNTERS]; /* each is set once */
};

/* See counters.c. Under the sampler lock. */
struct counter_history {
    struct record_stream stream;
    uint32_t named_count;
    uint64_t count;
    struct record_counter_value *latest[TICKPROF_MOST_COUNTERS];
    uint64_t added_ns[TICKPROF_MOST_COUNTERS];
};

struct heap_lock {
    uint32_t turn;         /* counts takings and releases, so it is odd while the lock is held */
    uint32_t stopped_turn; /* one whose holder has been given up on */
    uint32_t holder_id, keeper_id;
};

/* See heap.h. */
struct heap_state {
    struct heap_blocks *blocks; /* NULL unless the heap is profiled; under the lock */
    bool is_exact;
    bool has_started;
    uint32_t site_count;
    struct record_stream levels; /* these four are under the sampler lock */
    struct record_heap_level *latest_level;
    uint64_t level_ns, level_count;
    struct heap_lock lock;
};

enum { LOCK_WAITER_BITS = 10 };

/* See locks.h. */
struct locks_state {
    uint32_t profile;             /* counts the profiles of this process */
    struct contended_lock *table; /* NULL unless locks are profiled */
    struct record_locks *record;
    uint32_t interval_count;
    uint32_t waiters[1 << LOCK_WAITER_BITS]; /* by a hash of the lock */
};

/* See waits.h. */
struct waits_state {
    uint32_t profile;                /* counts the profiles of this process */
    struct wake_board *board;        /* NULL unless waits are timed */
    struct wake_board *shared_board; /* of the run, or NULL */
    HANDLE section;                  /* that holds it */
    struct record_waits *record;
    uint32_t record_count, start_count;
};

struct profiler {
    uint32_t state;
    uint32_t process_is_ending;
    uint32_t process_id;
    uint32_t tally_generation; /* see thread_tallies.h */
    struct settings settings;
    const struct calls_setting *calls; /* in force: that of `settings`, or a later one */
    struct process_tree tree;
    struct run_link run_link;
    struct start_up start_up;

    struct record_writer writer;
    struct record_process *process; /* in the recording; NULL while there is none */
    struct module_map modules;
    struct output output;
    struct losses losses;

    struct sampler sampler; /* under the sampler lock, except where sampler.h says otherwise */
    struct system system;
    struct sampler_lock sampler_lock;
    struct suspend_gates gates;
    struct workers workers;
    struct sampler_thread sampler_thread;
    uint32_t stops_threads; /* the program has suspended or killed one of its own */

    struct thread_registry threads;
    uint32_t counting_epoch; /* see counting.h */
    uint32_t counting_resets;
    uint32_t import_count;
    bool uses_counter[RECORD_COUNTER_KINDS];
    struct loader loader;
    struct api_state api;
    struct counter_history counter_history;
    uint32_t backtrace_threads; /* how many have a record_backtrace_thread */
    struct heap_state heap;
    struct commits *commits; /* NULL unless the heap is profiled */
    struct locks_state locks;
    struct waits_state waits;
    struct io_state io;
    struct mixed_stacks mixed;
};

static inline bool profiler_is_running(const struct profiler *profiler)
{
    return __atomic_load_n(&profiler->state, __ATOMIC_ACQUIRE) == PROFILER_RUNNING;
}

/* Sampling is over, though calls are still counted while the process ends. */
static inline bool profiler_is_finished(const struct profiler *profiler)
{
    return __atomic_load_n(&profiler->writer.header->flags, __ATOMIC_RELAXED) & RECORD_FINISHED;
}

static inline bool profiler_is_sampling(const struct profiler *profiler)
{
    return profiler_is_running(profiler) && !profiler_is_finished(profiler);
}

static inline bool profiler_process_is_ending(const struct profiler *profiler)
{
    return __atomic_load_n(&profiler->process_is_ending, __ATOMIC_RELAXED);
}

/* Whether it is the sampler's thread or one of its workers. */
static inline bool profiler_owns_thread(struct profiler *profiler, uint32_t system_id)
{
    return system_id == profiler->sampler_thread.id || workers_find(&profiler->workers, system_id);
}

static inline const struct calls_setting *profiler_calls(const struct profiler *profiler)
{
    return __atomic_load_n(&profiler->calls, __ATOMIC_ACQUIRE);
}

static inline uint64_t profiler_elapsed_ns(const struct profiler *profiler)
{
    return nt_now_ns() - profiler->sampler.started_ns;
}

#endif
