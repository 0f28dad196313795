/* tests/windows_model/linux.h: what the model asks of Linux. A `tid` is Linux's id of a thread of
   this process. */
#ifndef TESTS_WINDOWS_MODEL_LINUX_H
#define TESTS_WINDOWS_MODEL_LINUX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LINUX_WHOLE_PROCESS = 0 }; /* in place of a tid, for a clock */

/* The first two are sampled at Linux's own tick. */
enum linux_clock { LINUX_USER_AND_KERNEL, LINUX_USER, LINUX_EXACT };

int32_t linux_own_tid(void);

/* 0 once the thread has gone. */
uint64_t linux_cpu_ns(int32_t tid, enum linux_clock clock);

/* Whether it has a core or waits for one. */
bool linux_is_runnable(int32_t tid);

/* How often it has been given a core, or 0 once it has gone. */
uint32_t linux_switches(int32_t tid);

/* How often the calling thread has lost its core. */
uintptr_t linux_own_switches(void);

/* The page faults of the whole process. */
uint32_t linux_page_faults(void);

/* A real-time thread takes a core from any other. It needs a right that most users lack. */
bool linux_set_real_time(int32_t tid, bool is_real_time);

/* Returns how many bytes could be read, or a negative number if Linux forbids the call. */
intptr_t linux_read_memory(void *to, const void *from, size_t bytes);

#endif
