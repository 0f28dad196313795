/* host/threads.h: shares work out among the processor's cores. */
#ifndef HOST_THREADS_H
#define HOST_THREADS_H

#include <stddef.h>

enum { HOST_MAX_THREADS = 4 };

/* How many threads are worth starting: from 1 to HOST_MAX_THREADS. */
size_t host_thread_count(void);

/* Calls `job` with each number below `count`, which is at most HOST_MAX_THREADS, and returns when
   all have. The calls run at once if threads can be started, and otherwise in turn. A job may use
   vectors and tables of its own and may fail, but must keep away from the arena and warnings. */
void host_run_together(void (*job)(void *context, size_t number), void *context, size_t count);

#endif
