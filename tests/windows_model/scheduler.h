/* tests/windows_model/scheduler.h: threads' states and priorities, as Windows' scheduler has them.
 */
#ifndef TESTS_WINDOWS_MODEL_SCHEDULER_H
#define TESTS_WINDOWS_MODEL_SCHEDULER_H

#include "tests/windows_model/threads.h"

enum { STATE_READY = 1, STATE_RUNNING = 2, STATE_TERMINATED = 4, STATE_WAITING = 5 };
enum { REASON_SUSPENDED = 5, REASON_USER_REQUEST = 6, REASON_PREEMPTED = 32 };

/* SYSTEM_THREAD_INFORMATION. */
struct thread_status {
    int64_t kernel_time, user_time, created;
    uint32_t wait_time;
    uintptr_t start_address, process_id, thread_id;
    int32_t priority, base_priority;
    uint32_t context_switches, state, wait_reason;
};

struct thread_status scheduler_status(struct thread_ref ref);

uint32_t scheduler_switches(struct thread_ref ref);

/* A new thread takes the priority that it was given before it ran. */
void scheduler_start_thread(struct thread_ref self);

#endif
