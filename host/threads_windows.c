/* host/threads_windows.c: runs jobs on Windows threads. */
#include "base/bytes.h"
#include "host/threads.h"
#include "support/message.h"

#include <process.h>
#include <stdlib.h>
#include <windows.h>

struct call {
    void (*job)(void *context, size_t number);
    void *context;
    size_t number;
    HANDLE thread;
};

size_t host_thread_count(void)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return (size_t)min_u64(max_u64(system.dwNumberOfProcessors, 1), HOST_MAX_THREADS);
}

static unsigned WINAPI run_call(void *context)
{
    const struct call *call = context;
    call->job(call->context, call->number);
    return 0;
}

/* A failure may end only its own thread (host_isolate). So the caller, whose stack the jobs use,
   runs none while others are running, and passes a failure on. */
void host_run_together(void (*job)(void *context, size_t number), void *context, size_t count)
{
    struct call calls[HOST_MAX_THREADS];
    DWORD failures = 0;
    for (size_t i = 0; i < count; i++) {
        calls[i] = (struct call){.job = job, .context = context, .number = i};
        if (count > 1)
            calls[i].thread = (HANDLE)_beginthreadex(NULL, 0, run_call, &calls[i], 0, NULL);
    }
    for (size_t i = 0; i < count; i++) {
        DWORD status = 0;
        if (!calls[i].thread)
            continue;
        WaitForSingleObject(calls[i].thread, INFINITE);
        GetExitCodeThread(calls[i].thread, &status);
        CloseHandle(calls[i].thread);
        failures |= status;
    }
    if (failures && on_failure)
        on_failure();
    if (failures)
        exit(EXIT_ERROR);
    for (size_t i = 0; i < count; i++)
        if (!calls[i].thread)
            run_call(&calls[i]);
}
