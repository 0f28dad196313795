/* tests/windows_model/clocks.h: exact cycle counts, and CPU times in whole ticks. */
#ifndef TESTS_WINDOWS_MODEL_CLOCKS_H
#define TESTS_WINDOWS_MODEL_CLOCKS_H

#include "tests/windows_model/threads.h"

/* KERNEL_USER_TIMES, in units of 100 ns. */
struct cpu_times {
    int64_t created, ended, kernel, user;
};

/* These read 0 for a thread that has not started, and keep their last value once it has gone. */
uint64_t clocks_thread_ns(struct thread_ref ref);
uint64_t clocks_thread_cycles(struct thread_ref ref);
struct cpu_times clocks_thread_times(struct thread_ref ref); /* less `ended` */

#endif
