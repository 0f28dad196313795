/* host/process_windows.c: starts programs on Windows, and watches over them. */
#include "host/windows_shared.h"
#include "support/arena.h"
#include "win/inject.h"

#include <errno.h>
#include <process.h>
#include <stdlib.h>

enum { SECOND_MS = 1000 };

static const struct host_job *last_job;
static DWORD first_thread_id; /* set once a step has run on another */

bool host_is_windows(void)
{
    return true;
}

const char *host_wine(void)
{
    return "";
}

static bool is_file(const char *path)
{
    return host_same_file(path, path) && !host_check_replaceable(path);
}

/* Unlike CreateProcess, this does not look in the current folder for a bare name. */
static const char *find_program(const char *name)
{
    const char *with_exe = store_format("%s.exe", name);
    if (text_file_name(name) != name)
        return is_file(with_exe) ? with_exe : name;
    const char *path = host_search_path(with_exe, is_file);
    return path ? path : host_search_path(name, is_file);
}

/* It starts suspended. */
static int spawn(const char *const *arguments, PROCESS_INFORMATION *child)
{
    const char *path = find_program(arguments[0]);
    if (!path)
        return ENOENT;
    host_return_console();
    if (inject_spawn(host_absolute_path(path), host_join_line(arguments), CREATE_SUSPENDED, false,
                     child))
        return 0;
    int error = host_last_error();
    host_borrow_console();
    return error;
}

static void await(struct host_job *job, const PROCESS_INFORMATION *child)
{
    DWORD status = 0;
    ResumeThread(child->hThread);
    for (uint32_t seconds = 1; WaitForSingleObject(child->hProcess, SECOND_MS) == WAIT_TIMEOUT;
         seconds++)
        if (job->each_second)
            job->each_second(job->context, seconds);
    GetExitCodeProcess(child->hProcess, &status);
    CloseHandle(child->hThread);
    CloseHandle(child->hProcess);
    host_borrow_console();
    job->status = (int)status;
}

int host_run(const char *const *arguments, int *status)
{
    PROCESS_INFORMATION child;
    struct host_job job = {0};
    host_outlive_interrupts(true);
    int error = spawn(arguments, &child);
    if (!error)
        await(&job, &child);
    host_outlive_interrupts(false);
    *status = job.status;
    return error;
}

static void limit_group(HANDLE group, DWORD flags)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_BREAKAWAY_OK | flags};
    SetInformationJobObject(group, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

int host_supervise(struct host_job *job)
{
    PROCESS_INFORMATION child;
    last_job = job;
    host_outlive_interrupts(true);
    int error = spawn(job->arguments, &child);
    if (error)
        return error;
    HANDLE group = host_messages_reach_terminal() ? NULL : CreateJobObjectW(NULL, NULL);
    if (group) {
        limit_group(group, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
        AssignProcessToJobObject(group, child.hProcess);
    }
    await(job, &child);
    if (group) {
        limit_group(group, 0); /* what the program left running stays */
        CloseHandle(group);
    }
    return 0;
}

void host_end_like(const struct host_job *job)
{
    exit(job->status);
}

void host_give_up(int status)
{
    if (first_thread_id && first_thread_id != GetCurrentThreadId())
        _endthreadex((unsigned)status);
    exit(status);
}

/* The step may hold any lock, so all that can be saved is the program's exit status. */
static LONG WINAPI on_crash(EXCEPTION_POINTERS *exception)
{
    if (last_job)
        TerminateProcess(GetCurrentProcess(), (UINT)last_job->status);
    (void)exception;
    return EXCEPTION_CONTINUE_SEARCH;
}

struct call {
    void (*step)(const void *context);
    const void *context;
};

static unsigned WINAPI take_step(void *context)
{
    const struct call *call = context;
    call->step(call->context);
    return 0;
}

/* With no fork, the step gets a thread, which host_give_up ends. */
bool host_isolate(void (*step)(const void *context), const void *context)
{
    struct call call = {step, context};
    DWORD status = 1;
    if (!first_thread_id) {
        first_thread_id = GetCurrentThreadId();
        SetUnhandledExceptionFilter(on_crash);
    }
    HANDLE thread = (HANDLE)_beginthreadex(NULL, 0, take_step, &call, 0, NULL);
    if (thread) {
        WaitForSingleObject(thread, INFINITE);
        GetExitCodeThread(thread, &status);
        CloseHandle(thread);
    }
    return status == 0;
}
