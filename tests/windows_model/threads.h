/* tests/windows_model/threads.h: what the model knows of each thread of this process. */
#ifndef TESTS_WINDOWS_MODEL_THREADS_H
#define TESTS_WINDOWS_MODEL_THREADS_H

#include "tests/windows_model/model.h"

enum { MAX_NAME_UNITS = 128 };

struct cpu_clock {
    _Atomic uint64_t last_ns;
    _Atomic uint64_t ticks; /* the kernel's in the upper half, the user's in the lower */
};

/* Wine gives an ended thread's id to a new one, so a thread is known by its time of creation too.
 */
struct thread {
    _Atomic int64_t created;          /* of the last thread that started with this id */
    _Atomic int64_t created_critical; /* of the last one that was made time-critical */
    struct cpu_clock clock;
    _Atomic uint64_t switches; /* below the lower half of the clock at which they were counted */
    int32_t tid;
    _Atomic int32_t suspensions;
    _Atomic bool is_real_time;
    _Atomic bool is_late; /* it was waiting for a core when it was suspended */
    _Atomic bool is_ending;
    uint16_t name_bytes; /* kept as it ends */
    WCHAR name[MAX_NAME_UNITS];
};

struct thread_ref {
    uint32_t id;
    int64_t created;
    struct thread *slot;   /* NULL if the handle is to no thread of this process */
    struct thread *thread; /* the same, but NULL until it has started to run */
};

/* Asks Wine's server only the first time that it sees a handle. */
struct thread_ref threads_find(HANDLE handle);

struct thread_ref threads_add_self(void);

/* Wine's own NtQueryInformationThread. */
NTSTATUS threads_ask_wine(HANDLE handle, ULONG kind, void *answer, ULONG bytes);

#endif
