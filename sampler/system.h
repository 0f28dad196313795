/* sampler/system.h: all that the sampler asks of the system. Windows and the tests' simulation of
   it each define these functions. */
#ifndef SAMPLER_SYSTEM_H
#define SAMPLER_SYSTEM_H

#include "record/tallies.h"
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
    bool found;

    uint32_t pause_epoch; /* counts pauses and resumptions, so it is odd while paused; 0 if none */
    uint32_t phase;
    uint32_t in_profiler;
    uint32_t leaving; /* set once, after the two fields below, as the thread ends */
    struct cpu_reading last_reading;
    uint64_t left_ns;
};

struct sample {
    bool taken; /* false for a thread that has ended, or could not be stopped */
    bool lost;  /* taken, but there was no room for its stack */
    bool paused;
    bool is_unblocked; /* it is in no wait: if its clock stands still, it lacks a core */
    enum activity activity;
    uint32_t frame;
    uint32_t phase;
    uint32_t flags; /* RECORD_TALLY_CUT and RECORD_TALLY_OVERHEAD */
};

enum { SYSTEM_MAX_SAMPLES = 16 };

struct system;

uint64_t system_now_ns(struct system *system);

/* The CPU time of the whole process, and of the sampler's thread. */
uint64_t system_process_cpu_ns(struct system *system);
struct cpu_reading system_sampler_clock(struct system *system);

/* All zeros if it cannot be read. */
struct cpu_reading system_read_clock(struct system *system, const struct thread_info *thread);

/* Whether the system is known to read this thread's clock as zero, however long it runs. */
bool system_hides_clock(struct system *system, const struct thread_info *thread);

/* The time since the thread was made, or UINT64_MAX if that is unknown. */
uint64_t system_thread_age_ns(struct system *system, const struct thread_info *thread);

/* Stops up to SYSTEM_MAX_SAMPLES threads together, lets them go, and stores their stacks. */
void system_take_samples(struct system *system, struct tallies *tallies,
                         struct thread_info *const *threads, struct sample *samples, size_t count);

bool system_has_ended(struct system *system, const struct thread_info *thread, uint32_t *exit_code);

/* Leaves `name`, of RECORD_NAME_BYTES, as it is if the thread has none. */
void system_read_name(struct system *system, const struct thread_info *thread, char *name);

/* Keeps the thread's name in its info, since the system may forget it when the thread ends. */
void system_save_name(struct system *system, struct thread_info *thread);

/* The sampler is done with this info. */
void system_release(struct system *system, struct thread_info *thread);

#endif
