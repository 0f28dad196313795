/* host/process_windows.c: starts programs on Windows, and watches over them. */
#include "host/windows_shared.h"
#include "support/arena.h"
#include "support/message.h"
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

/* Unlike CreateProcess, this does not look in the current folder for a bare name. */
static const char *find_program(const char *name)
{
    const char *with_exe = arena_format("%s.exe", name);
    if (text_file_name(name) != name)
        return host_is_file(with_exe) ? with_exe : name;
    const char *path = host_search_path(with_exe, host_is_file);
    return path ? path : host_search_path(name, host_is_file);
}

/* It starts suspended. */
static int spawn(const char *const *arguments, PROCESS_INFORMATION *child)
{
    const char *path = find_program(arguments[0]);
    if (!path)
        return ENOENT;
    host_stop_console_relay();
    if (inject_spawn(host_absolute_path(path), host_join_line(arguments), CREATE_SUSPENDED, false,
                     child))
        return 0;
    int error = host_last_error();
    host_start_console_relay();
    return error;
}

static void wait_for_job(struct host_job *job, const PROCESS_INFORMATION *child)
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
    host_start_console_relay();
    job->status = (int)status;
}

int host_run(const char *const *arguments, int *status)
{
    PROCESS_INFORMATION child;
    struct host_job job = {0};
    host_survive_interrupts(true);
    int error = spawn(arguments, &child);
    if (!error)
        wait_for_job(&job, &child);
    host_survive_interrupts(false);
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
    host_survive_interrupts(true);
    int error = spawn(job->arguments, &child);
    if (error)
        return error;
    HANDLE group = host_messages_reach_terminal() ? NULL : CreateJobObjectW(NULL, NULL);
    if (group) {
        limit_group(group, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
        AssignProcessToJobObject(group, child.hProcess);
    }
    wait_for_job(job, &child);
    if (group) {
        limit_group(group, 0); /* what the program left running stays */
        CloseHandle(group);
    }
    return 0;
}

int64_t host_input_position(void)
{
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    LARGE_INTEGER position = {.QuadPart = 0};
    return GetFileType(input) == FILE_TYPE_DISK &&
                   SetFilePointerEx(input, position, &position, FILE_CURRENT)
               ? position.QuadPart
               : -1;
}

void host_input_seek(int64_t position)
{
    if (position >= 0)
        SetFilePointerEx(GetStdHandle(STD_INPUT_HANDLE), (LARGE_INTEGER){.QuadPart = position},
                         NULL, FILE_BEGIN);
}

bool host_input_is_piped(void)
{
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    DWORD bytes = 0;
    return GetFileType(input) == FILE_TYPE_PIPE &&
           PeekNamedPipe(input, NULL, 0, NULL, &bytes, NULL) && bytes;
}

void host_end_like(const struct host_job *job)
{
    exit(job->status);
}

/* Makes a failure inside host_isolate end only that step's thread. */
static void end_step(void)
{
    if (first_thread_id != GetCurrentThreadId())
        _endthreadex(EXIT_ERROR);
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

static unsigned WINAPI run_step(void *context)
{
    const struct call *call = context;
    call->step(call->context);
    return 0;
}

/* With no fork, the step gets a thread, which end_step ends. */
bool host_isolate(void (*step)(const void *context), const void *context)
{
    struct call call = {step, context};
    DWORD status = 1;
    if (!first_thread_id) {
        first_thread_id = GetCurrentThreadId();
        on_failure = end_step;
        SetUnhandledExceptionFilter(on_crash);
    }
    HANDLE thread = (HANDLE)_beginthreadex(NULL, 0, run_step, &call, 0, NULL);
    if (thread) {
        WaitForSingleObject(thread, INFINITE);
        GetExitCodeThread(thread, &status);
        CloseHandle(thread);
    }
    return status == 0;
}
