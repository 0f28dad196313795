/* sampler/system.h: all that the sampler asks of the system. Windows and the tests' simulation of
   it each define these functions. */
#ifndef SAMPLER_SYSTEM_H
#define SAMPLER_SYSTEM_H

#include "record/frame_tree.h"
#include "sampler/clock.h"
#include "sampler/window.h"

/* What the sampler knows of a thread. A thread fills in its own and registers it; for one that has
   not, the runtime makes one that is `found`. The thread changes the fields after `found` while the
   sampler reads them. */
struct thread_info {
    struct thread_info *next; /* in the sampler's inbox */
    void *handle;
    uint32_t system_id;
    struct cpu_reading unprofiled; /* what it had used before the profile began */
    uint32_t record_id; /* set by the sampler at its end, if it has a record of its own */
    bool found;

    bool has_calls;       /* that were counted */
    uint32_t pause_epoch; /* counts pauses and resumptions, so it is odd while paused; 0 if none */
    uint32_t phase;
    uint32_t in_profiler;
    struct record_backtrace_thread *backtraces; /* or NULL; the sampler fills in its `thread` */
    uint32_t leaving; /* set once, after the two fields below, as the thread ends */
    struct cpu_reading last_reading;
    uint64_t left_ns;
};

/* What the stack of a thread in a marked system call looked like. All zeros is none. */
struct wait_print {
    uintptr_t address;
    uint32_t bytes, hash;
};

enum { CALL_PRINT_SLOTS = 64, CALL_PRINT_OTHERS = 8 };

/* Where the innermost return addresses lay on a stack, and what they were. */
struct call_print {
    uintptr_t address;
    uint32_t count, hash;
    uint16_t slots[CALL_PRINT_SLOTS]; /* in words from `address` */
    uint32_t other_count;
    uintptr_t others[CALL_PRINT_OTHERS]; /* where an interpreter keeps its own */
};

struct sample {
    bool taken; /* false for a thread that has ended, or could not be stopped */
    bool lost;  /* taken, but there was no room for its stack */
    bool paused;
    bool is_unblocked;  /* it is in no wait: if its clock stands still, it lacks a core */
    bool has_not_run;   /* it is known to be in the same system call as at its last sample */
    bool works_in_call; /* it is running, in a system call */
    enum activity activity;
    uint32_t frame;
    uint32_t phase;
    uint32_t flags;    /* RECORD_TALLY_CUT, _OVERHEAD and _COUNTING */
    uint64_t delay_ns; /* how long the thread took to stop */
    struct wait_print print;
    struct call_print calls; /* unless it was running */
};

enum scheduler_state { SCHEDULER_UNKNOWN, SCHEDULER_RUNNING, SCHEDULER_READY, SCHEDULER_WAITING };

struct thread_status {
    enum scheduler_state state;
    uint64_t cycles; /* 0 if unknown */
};

enum hand_over { HANDED_OVER, WORKERS_BUSY, NO_WORKER };

struct finished_visit {
    uint32_t system_id;
    struct sample sample;
    struct cpu_reading reading; /* of the thread's clock, once it had been let go */
    uint64_t read_ns;           /* 0 if there is no reading */
};

struct system;

uint64_t system_now_ns(struct system *system);

/* The cores that the process may use; at least 1. */
uint32_t system_core_count(struct system *system);

/* The CPU time of the whole process, and of the sampler's thread and its workers. */
struct cpu_reading system_process_clock(struct system *system);
struct cpu_reading system_sampler_clock(struct system *system);

/* The page faults of the process since it was made, modulo 2^32; 0 if they are not counted. */
uint32_t system_page_faults(struct system *system);

/* All zeros if it cannot be read. */
struct cpu_reading system_read_clock(struct system *system, const struct thread_info *thread);

/* Whether the system is known to read this thread's clock as zero, however long it runs. */
bool system_hides_clock(struct system *system, const struct thread_info *thread);

/* The time since the thread was made, or UINT64_MAX if that is unknown. */
uint64_t system_thread_age_ns(struct system *system, const struct thread_info *thread);

/* Asks without disturbing the thread. */
struct thread_status system_read_status(struct system *system, const struct thread_info *thread);

/* Whether a stack still looks as it did. If not, its thread has most likely left that system call.
   It disturbs no thread, and costs far less than a visit. */
bool system_wait_looks_same(struct system *system, const struct wait_print *print);

/* Whether those return addresses are still in place. It disturbs no thread. */
bool system_has_same_calls(struct system *system, const struct call_print *print);

/* A visit: stops the thread, which has just had `status`, lets it go, and stores its stack. It
   waits for as long as the thread waits for a core. */
struct sample system_visit(struct system *system, struct frame_tree *frames,
                           struct thread_info *thread, struct thread_status status);

/* Has a worker make the visit, and never waits. The thread may be released meanwhile. */
enum hand_over system_hand_over_visit(struct system *system, struct thread_info *thread);

/* Stores the stack of one visit that a worker has finished. Returns false if there is none. */
bool system_collect_visit(struct system *system, struct frame_tree *frames,
                          struct finished_visit *visit);

/* Asks that there be so many workers soon. Those that stay idle end by themselves. */
void system_want_workers(struct system *system, uint32_t count);

bool system_has_ended(struct system *system, const struct thread_info *thread, uint32_t *exit_code);

/* Leaves `name`, of RECORD_NAME_BYTES, as it is if the thread has none. */
void system_read_name(struct system *system, const struct thread_info *thread, char *name);

/* Keeps the thread's name in its info, since the system may forget it when the thread ends. */
void system_save_name(struct system *system, struct thread_info *thread);

/* The sampler is done with this info. */
void system_release(struct system *system, struct thread_info *thread);

#endif
