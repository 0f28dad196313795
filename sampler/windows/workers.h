/* sampler/windows/workers.h: threads that make visits for the sampler, one at a time each.

   Reading a thread's registers waits until that thread gets a core. So where threads queue for
   cores, each visit needs a thread of its own to wait in. Workers are made only then, and end after
   ten idle seconds. The program may suspend or kill them, as it may the sampler. */
#ifndef SAMPLER_WINDOWS_WORKERS_H
#define SAMPLER_WINDOWS_WORKERS_H

#include "sampler/windows/capture.h"

enum { MAX_WORKERS = 64 };

struct worker_job {
    struct windows_thread *thread; /* NULL if there is no job */
    uint32_t system_id;
    bool whole_stack;
    uint32_t unloads; /* of modules, before the visit */
    bool is_released; /* the sampler is done with the thread, and left releasing it to this job */
    uint64_t given_ns;
};

/* `state` says whether the sampler or the worker may touch the job and its results. */
struct worker {
    uint32_t state;
    uint32_t id; /* 0 if there is no thread */
    HANDLE handle;
    struct workers *workers;
    struct suspend_gate gate; /* the worker is inside it whenever it may hold anything */
    uint32_t holds;           /* by the program, which is about to suspend or kill it */

    struct worker_job job;
    struct capture capture;
    struct cpu_reading reading;
    uint64_t read_ns;
};

/* Zero it, and set the first four fields. It must last as long as the process. */
struct workers {
    struct suspend_gates *gates;
    const struct mixed_stacks *mixed;
    void (*on_start)(void *context); /* each worker calls it first */
    void *context;

    uint32_t wanted;
    uint32_t slot_count; /* no worker has been beyond these */
    uint32_t are_ending;
    uint32_t has_failed;      /* no thread could be made, and no more will be tried */
    uint64_t missed_since_ns; /* no worker has been there for any job since then; or 0 */
    struct cpu_reading used;  /* by them all */
    struct worker slots[MAX_WORKERS];
};

/* For the holder of the sampler lock. Each job that is handed over must be found and closed. One
   that a worker has not begun within a second is found too, with `was_made` false. */
enum hand_over workers_hand_over(struct workers *workers, struct worker_job job);
struct worker *workers_find_finished(struct workers *workers, bool *was_made);
void workers_close_job(struct worker *worker);

/* Frees the slot of one that has ended, and resumes any thread that it had stopped. */
void worker_reclaim_if_ended(struct worker *worker);

/* Whether a job is open whose thread has the same gate as this one. */
bool workers_use_gate_of(const struct workers *workers, uint32_t system_id);

/* Returns true if the thread has an open job, which then has `is_released`. */
bool workers_keep_thread(struct workers *workers, const struct windows_thread *thread);

/* For the sampler's thread, with no lock held. Makes a first worker if some are wanted; they make
   the others. */
void workers_start(struct workers *workers);

/* For the sampler's thread. Returns false if one has not ended within two seconds. */
bool workers_end(struct workers *workers);

/* Any thread may call the rest. */
struct cpu_reading workers_clock(struct workers *workers);
struct worker *workers_find(struct workers *workers, uint32_t system_id);

/* Has them all end soon, since the sampler is gone for good. */
void workers_dismiss(struct workers *workers);

/* Whether there may be a worker that workers_find does not know yet. */
bool workers_are_being_made(const struct workers *workers);

/* Before the program suspends or kills it: waits, for two seconds at most, until it has no thread
   suspended, and keeps it so. The caller has closed the worker's own one of `gates->threads`. */
void worker_hold(struct worker *worker);
void worker_release(struct worker *worker);

#endif
