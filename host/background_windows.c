/* host/background_windows.c: runs a program on a hidden console of its own. */
#include "host/background.h"
#include "host/windows_shared.h"

int host_background_start(struct host_background *job, const char *const *arguments,
                          const char *log_path)
{
    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
    STARTUPINFOW startup = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES};
    PROCESS_INFORMATION child = {0};
    HANDLE pipe_end = NULL;
    if (!CreatePipe(&startup.hStdInput, &pipe_end, &inherited, 0))
        return host_last_error();
    SetHandleInformation(pipe_end, HANDLE_FLAG_INHERIT, 0);
    HANDLE log = CreateFileW(wide_path(log_path), GENERIC_WRITE,
                             FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, &inherited,
                             CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
    startup.hStdOutput = startup.hStdError = log;
    host_stop_console_relay();
    bool has_started = log != INVALID_HANDLE_VALUE &&
                       CreateProcessW(host_to_wide(arguments[0]), host_join_line(arguments), NULL,
                                      NULL, TRUE, CREATE_NO_WINDOW, NULL, NULL, &startup, &child);
    int error = has_started ? 0 : host_last_error();
    host_start_console_relay();
    CloseHandle(startup.hStdInput);
    if (log != INVALID_HANDLE_VALUE)
        CloseHandle(log);
    CloseHandle(has_started ? child.hThread : pipe_end);
    if (has_started)
        *job = (struct host_background){(intptr_t)child.hProcess, (intptr_t)pipe_end, 0};
    return error;
}

static bool reap(struct host_background *job, DWORD wait_ms)
{
    HANDLE process = (HANDLE)job->process;
    DWORD status = 0;
    if (process && WaitForSingleObject(process, wait_ms) != WAIT_TIMEOUT) {
        GetExitCodeProcess(process, &status);
        CloseHandle(process);
        job->status = (int)status;
        job->process = 0;
    }
    return !job->process;
}

bool host_background_has_ended(struct host_background *job)
{
    return reap(job, 0);
}

void host_background_stop(struct host_background *job)
{
    if (job->pipe_end)
        CloseHandle((HANDLE)job->pipe_end);
    job->pipe_end = 0;
    reap(job, INFINITE);
}

int host_make_new_folder(const char *path)
{
    return CreateDirectoryW(wide_path(path), NULL) ? 0 : host_last_error();
}

bool host_remove_folder(const char *path)
{
    return RemoveDirectoryW(wide_path(path));
}
