/* host/background_posix.c: runs a program in a session of its own. */
#include "host/background.h"

#include "host/time_slice.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 127 };

static _Noreturn void become(const char *const *arguments, int input, int log)
{
    union {
        const char *const *ours;
        char *const *posix;
    } list = {arguments};
    setsid();
    host_shorten_time_slice();
    dup2(input, STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    execvp(arguments[0], list.posix);
    dprintf(STDERR_FILENO, "tickprof: cannot run %s: %s\n", arguments[0], strerror(errno));
    _exit(CANNOT_RUN);
}

int host_background_start(struct host_background *job, const char *const *arguments,
                          const char *log_path)
{
    int ends[2];
    if (pipe(ends))
        return errno;
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, the exit status would be thrown away */
    int log = open(log_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    pid_t child = log < 0 ? -1 : fork();
    int error = child < 0 ? errno : 0;
    if (!child)
        become(arguments, ends[0], log);
    if (log >= 0)
        close(log);
    close(ends[0]);
    if (error)
        close(ends[1]);
    else
        *job = (struct host_background){.process = child, .pipe_end = ends[1]};
    return error;
}

static bool reap(struct host_background *job, int options)
{
    int ending = 0;
    if (job->process && waitpid((pid_t)job->process, &ending, options)) {
        job->status = WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
        job->process = 0;
    }
    return !job->process;
}

bool host_background_has_ended(struct host_background *job)
{
    return reap(job, WNOHANG);
}

void host_background_stop(struct host_background *job)
{
    if (job->pipe_end)
        close((int)job->pipe_end);
    job->pipe_end = 0;
    reap(job, 0);
}

int host_make_new_folder(const char *path)
{
    return mkdir(path, S_IRWXU) ? errno : 0;
}

bool host_remove_folder(const char *path)
{
    return !rmdir(path);
}
