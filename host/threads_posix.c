/* host/threads_posix.c: runs jobs on POSIX threads. */
#include "base/bytes.h"
#include "host/threads.h"

#include <pthread.h>
#include <stdbool.h>
#include <unistd.h>

struct call {
    void (*job)(void *context, size_t number);
    void *context;
    size_t number;
    pthread_t thread;
    bool has_thread;
};

size_t host_thread_count(void)
{
    int64_t cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores < 1 ? 1 : (size_t)min_u64((uint64_t)cores, HOST_MAX_THREADS);
}

static void *run_call(void *context)
{
    const struct call *call = context;
    call->job(call->context, call->number);
    return NULL;
}

void host_run_together(void (*job)(void *context, size_t number), void *context, size_t count)
{
    struct call calls[HOST_MAX_THREADS];
    for (size_t i = 0; i < count; i++) {
        calls[i] = (struct call){.job = job, .context = context, .number = i};
        calls[i].has_thread = i && !pthread_create(&calls[i].thread, NULL, run_call, &calls[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (calls[i].has_thread)
            pthread_join(calls[i].thread, NULL);
        else
            run_call(&calls[i]);
    }
}
