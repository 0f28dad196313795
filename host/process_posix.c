/* host/process_posix.c: finds programs on a POSIX host, starts one and watches over it. */
#include "host/host.h"

#include "base/bytes.h"
#include "host/time_slice.h"
#include "support/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

static bool was_interrupted;

static const char *real_path(const char *path)
{
    char *real = realpath(path, NULL);
    const char *copy = real ? arena_string(real, strlen(real)) : NULL;
    free(real);
    return copy;
}

const char *host_own_folder(void)
{
    const char *path = real_path("/proc/self/exe");
    return path ? arena_string(path, (size_t)(strrchr(path, '/') - path)) : ".";
}

const char *host_absolute_path(const char *path)
{
    const char *here = path[0] == '/' ? NULL : real_path(".");
    while (here && strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    return here ? arena_format("%s/%s", here[1] ? here : "", path) : path;
}

const char *host_short_path(const char *path)
{
    const char *real = real_path(path);
    const char *here = real_path(".");
    if (real && here && strncmp(real, here, strlen(here)) == 0 && real[strlen(here)] == '/')
        return real + strlen(here) + 1;
    return real ? real : path;
}

const char *host_search_path(const char *name, bool (*accept)(const char *path))
{
    for (const char *rest = getenv("PATH"); rest && *(rest += strspn(rest, ":"));) {
        size_t length = strcspn(rest, ":");
        const char *path = arena_format("%.*s/%s", (int)length, rest, name);
        if (accept(path))
            return path;
        rest += length;
    }
    return NULL;
}

static bool can_run(const char *path)
{
    return !access(path, X_OK) && !host_check_replaceable(path);
}

const char *host_wine(void)
{
    if (!access("/proc/self/winpid", F_OK)) /* Cygwin and MSYS2 */
        return "";
    const char *wine = getenv("WINE");
    if (wine && *wine)
        return wine;
    wine = host_search_path("wine", can_run);
    return wine ? wine : host_search_path("wine64", can_run);
}

bool host_messages_reach_terminal(void)
{
    return isatty(STDERR_FILENO);
}

static bool has_controlling_terminal(void)
{
    int descriptor = open("/dev/tty", O_RDONLY | O_NONBLOCK);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor >= 0;
}

/* A watchdog process leads the job's process group, and kills the group when our end of a pipe
   closes. That is the only way to notice that this process got SIGKILL. */
struct watchdog {
    pid_t group;
    int pipe_end;
};

static _Noreturn void watch_pipe(int pipe_end, const char *scratch_path)
{
    char byte;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (stream != pipe_end)
            close(stream);
    if (!setpgid(0, 0) && read(pipe_end, &byte, 1) == 0) {
        unlink(scratch_path);
        kill(0, SIGKILL);
    }
    _exit(0);
}

static int watchdog_start(struct watchdog *watchdog, const char *scratch_path)
{
    int ends[2];
    if (pipe(ends))
        return errno;
    pid_t child = fork();
    int error = child < 0 ? errno : 0;
    if (!child) {
        close(ends[1]);
        watch_pipe(ends[0], scratch_path);
    }
    close(ends[0]);
    if (error) {
        close(ends[1]);
        return error;
    }
    setpgid(child, child);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    *watchdog = (struct watchdog){child, ends[1]};
    return 0;
}

static void watchdog_stop(const struct watchdog *watchdog)
{
    kill(watchdog->group, SIGKILL);
    waitpid(watchdog->group, NULL, 0);
    close(watchdog->pipe_end);
}

static int spawn(pid_t *child, const char *const *arguments, pid_t group, const sigset_t *mask)
{
    union {
        const char *const *ours;
        char *const *posix;
    } list = {arguments};
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setpgroup(&attributes, group);
    posix_spawnattr_setflags(&attributes,
                             (short)(POSIX_SPAWN_SETSIGMASK | (group ? POSIX_SPAWN_SETPGROUP : 0)));
    int error = posix_spawnp(child, arguments[0], NULL, &attributes, list.posix, environ);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static bool asks_to_end(int number)
{
    return number == SIGINT || number == SIGQUIT || number == SIGTERM || number == SIGHUP;
}

bool host_was_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (int number = 1; number <= SIGTERM; number++)
        was_interrupted |= asks_to_end(number) && sigismember(&pending, number) == 1;
    return was_interrupted;
}

static bool input_is(mode_t kind)
{
    struct stat status;
    return !fstat(STDIN_FILENO, &status) && (status.st_mode & S_IFMT) == kind;
}

int64_t host_input_position(void)
{
    return input_is(S_IFREG) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
}

void host_input_seek(int64_t position)
{
    if (position >= 0)
        lseek(STDIN_FILENO, (off_t)position, SEEK_SET);
}

bool host_input_is_piped(void)
{
    const int writer_start_ms = 50;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return input_is(S_IFIFO) && poll(&input, 1, writer_start_ms) > 0 && input.revents & POLLIN;
}

static int wait_for_job(struct host_job *job, pid_t child, pid_t group, const sigset_t *watched)
{
    const struct timespec second = {.tv_sec = 1};
    int ending = 0;
    uint32_t seconds = 0;
    for (pid_t ended; (ended = waitpid(child, &ending, WNOHANG)) != child;) {
        if (ended < 0)
            return errno;
        int number = sigtimedwait(watched, NULL, &second);
        if (number < 0 && errno == EAGAIN && job->each_second)
            job->each_second(job->context, ++seconds);
        was_interrupted |= asks_to_end(number);
        /* A terminal sends its keys' signals to the whole group by itself. */
        if (number == SIGTERM || number == SIGHUP || (group && asks_to_end(number)))
            kill(group ? -group : child, number);
    }
    job->signal = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
    job->status = job->signal ? 128 + job->signal : WEXITSTATUS(ending);
    return 0;
}

int host_supervise(struct host_job *job)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE, SIGCHLD};
    static sigset_t inherited; /* a later job gets the same */
    static bool is_blocking;
    sigset_t watched;
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&watched, numbers[i]);
    signal(SIGCHLD, SIG_DFL); /* were it ignored, the exit status would be thrown away */
    sigprocmask(SIG_BLOCK, &watched, is_blocking ? NULL : &inherited);
    is_blocking = true;

    host_shorten_time_slice();
    struct watchdog watchdog = {0};
    pid_t child = 0;
    int error = has_controlling_terminal() ? 0 : watchdog_start(&watchdog, job->scratch_path);
    if (!error)
        error = spawn(&child, job->arguments, watchdog.group, &inherited);
    if (!error)
        error = wait_for_job(job, child, watchdog.group, &watched);
    if (watchdog.group)
        watchdog_stop(&watchdog);
    return error;
}

static void unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void host_end_like(const struct host_job *job)
{
    if (job->signal) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, job->signal);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* a dump of this process would mislead */
        signal(job->signal, SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
        raise(job->signal);
    }
    _exit(job->status);
}

bool host_isolate(void (*step)(const void *context), const void *context)
{
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        unblock_signals();
        step(context);
        fflush(NULL);
        _exit(0);
    }
    int ending = 0;
    return child > 0 && waitpid(child, &ending, 0) == child && ending == 0;
}
