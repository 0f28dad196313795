/* host/files_posix.c: the host on Linux and other POSIX systems. */
#define _XOPEN_SOURCE 700 /* NOLINT: the standard way to ask for wcwidth */
#define _DEFAULT_SOURCE   /* NOLINT: and for MAP_ANONYMOUS */
#include "host/host.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "support/message.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#ifdef __CYGWIN__
#include <sys/cygwin.h>
#endif

extern char **environ;

static void ignore_signal(int number)
{
    (void)number;
}

/* A program's files are mapped, and a build may rewrite one meanwhile. */
static void on_shortened_file(int number)
{
    static const char message[] = "tickprof: a file was shortened or went away while it was being "
                                  "read; try again once the build or the copy has ended\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_ERROR);
}

char **host_start(char **words)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_shortened_file}, NULL);
    /* So that a write past a file size limit, or to a pipe that nobody reads, only fails. Unlike
       SIG_IGN, a handler is not handed down to the programs that we start. */
    static const int numbers[] = {SIGXFSZ, SIGPIPE};
    struct sigaction action = {.sa_handler = ignore_signal, .sa_flags = SA_RESTART};
    struct sigaction inherited;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!sigaction(numbers[i], NULL, &inherited) && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    return words;
}

bool host_is_windows(void)
{
    return false;
}

const char *host_variable(const char *name)
{
    return getenv(name);
}

FILE *host_open(const char *path, const char *mode)
{
    return fopen(path, mode);
}

bool host_reader_has_gone(void)
{
    /* The write that failed may be long past, and errno with it. */
    struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
    return errno == EPIPE || (poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP));
}

static int check_ordinary(const struct stat *status)
{
    if (S_ISREG(status->st_mode))
        return 0;
    return S_ISDIR(status->st_mode) ? EISDIR : ENODEV;
}

int host_map_within(struct host_file *file, const char *path, uint64_t max_bytes)
{
    *file = (struct host_file){0};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    struct stat status = {0};
    int error = fstat(descriptor, &status) ? errno : check_ordinary(&status);
    if (!error && (uint64_t)status.st_size > max_bytes)
        error = EFBIG;
    if (!error && status.st_size > 0) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes == MAP_FAILED)
            error = errno;
        else
            *file = (struct host_file){bytes, (size_t)status.st_size};
    }
    close(descriptor);
    return error;
}

void *host_blank(struct host_file *file, size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    *file = (struct host_file){bytes, size};
    return bytes;
}

int host_read(struct host_file *file, const char *path, uint64_t max_bytes)
{
    *file = (struct host_file){0};
    int descriptor = open(path, O_RDONLY | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    struct stat status = {0};
    int error = fstat(descriptor, &status) ? errno : check_ordinary(&status);
    size_t size = error ? 0 : (size_t)min_u64((uint64_t)status.st_size, max_bytes);
    char *bytes = size ? host_blank(file, size) : NULL;
    if (size && !bytes)
        error = ENOMEM;
    for (size_t done = 0; !error && done < size;) {
        ssize_t count = read(descriptor, bytes + done, size - done);
        if (count > 0)
            done += (size_t)count;
        else
            error = count ? errno : EAGAIN;
    }
    if (error)
        host_unmap(file);
    close(descriptor);
    return error;
}

void host_unmap(struct host_file *file)
{
    union {
        const void *readable;
        void *mapped;
    } bytes = {file->bytes};
    if (file->size)
        munmap(bytes.mapped, file->size);
    *file = (struct host_file){0};
}

bool host_exists(const char *path)
{
    struct stat status;
    return !stat(path, &status);
}

bool host_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int host_write_new(const char *stem, const void *bytes, size_t size, const char **path)
{
    char *name = arena_format("%s.XXXXXX", stem);
    int descriptor = mkstemp(name);
    if (descriptor < 0)
        return errno;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, 0666 & ~mask);
    int error = 0;
    for (size_t done = 0; !error && done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0)
            error = errno;
        else
            done += (size_t)written;
    }
    if (close(descriptor) && !error)
        error = errno;
    if (error)
        unlink(name);
    else
        *path = name;
    return error;
}

int host_check_replaceable(const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return errno == ENOENT ? 0 : errno;
    return check_ordinary(&status);
}

int host_replace(const char *from, const char *to)
{
    return rename(from, to) ? errno : 0;
}

void host_remove(const char *path)
{
    unlink(path);
}

const char *host_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

const char *host_cache_folder(void)
{
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (caches && *caches == '/')
        return arena_format("%s/tickprof", caches);
    return home && *home ? arena_format("%s/.cache/tickprof", home) : NULL;
}

void host_make_folders(const char *folder)
{
    for (const char *slash = folder; *slash && (slash = strchr(slash + 1, '/'));)
        mkdir(arena_string(folder, (size_t)(slash - folder)), 0777);
    mkdir(folder, 0777);
}

uint64_t host_age_seconds(const char *path)
{
    struct stat status;
    time_t now = time(NULL);
    if (stat(path, &status) || status.st_mtime > now + 60)
        return UINT64_MAX;
    return status.st_mtime < now ? (uint64_t)(now - status.st_mtime) : 0;
}

size_t host_terminal_columns(void)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
        return 0;
    return size.ws_col ? size.ws_col : 80; /* a serial line or a new pseudo-terminal has no size */
}

size_t host_character_columns(uint32_t code)
{
    /* The output is UTF-8 whatever the user's locale is. */
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    int columns = code <= WCHAR_MAX ? wcwidth((wchar_t)code) : 2;
    uselocale(previous);
    return columns < 0 ? 1 : (size_t)columns;
}

int host_run(const char *const *arguments, int *status)
{
    union {
        const char *const *ours;
        char *const *posix;
    } list = {arguments};
    /* Ctrl-C ends the child alone, so that our caller can still remove its files. */
    struct sigaction action = {.sa_handler = ignore_signal, .sa_flags = SA_RESTART};
    struct sigaction previous;
    sigaction(SIGINT, &action, &previous);
    pid_t child;
    int ending = 0;
    int error = posix_spawnp(&child, arguments[0], NULL, NULL, list.posix, environ);
    if (!error && waitpid(child, &ending, 0) < 0)
        error = errno;
    sigaction(SIGINT, &previous, NULL);
    if (WIFSIGNALED(ending))
        *status = WTERMSIG(ending) == SIGPIPE ? 0 : 128 + WTERMSIG(ending);
    else
        *status = WEXITSTATUS(ending);
    return error;
}

const char *host_find_in(const char *folder, const char *name)
{
    const char *path = arena_format("%s/%s", folder, name);
    if (!access(path, F_OK))
        return path;
    DIR *entries = opendir(*folder ? folder : "/");
    if (!entries)
        return NULL;
    path = NULL;
    for (const struct dirent *entry; !path && (entry = readdir(entries));)
        if (text_same_caseless(entry->d_name, name))
            path = arena_format("%s/%s", folder, entry->d_name);
    closedir(entries);
    return path;
}

#ifdef __CYGWIN__
/* Through UTF-16, since Cygwin's own strings are in the character set of the locale. */
const char *host_local_path(const char *windows_path)
{
    struct vector units = {0};
    need_memory(text_to_utf16(&units, windows_path));
    char *converted = cygwin_create_path(CCP_WIN_W_TO_POSIX | CCP_ABSOLUTE, units.items);
    const char *path = converted && !access(converted, F_OK) ? arena_format("%s", converted) : NULL;
    free(converted);
    vector_free(&units);
    return path;
}

/* In the locale's character set, from which Cygwin converts a new process's arguments. */
const char *host_windows_path(const char *path)
{
    char *converted = cygwin_create_path(CCP_POSIX_TO_WIN_A | CCP_ABSOLUTE, path);
    path = converted ? arena_format("%s", converted) : path;
    free(converted);
    return path;
}
#else
/* Wine takes a Unix path as it is. */
const char *host_windows_path(const char *path)
{
    return host_absolute_path(path);
}

static const char *follow(const char *path, const char *rest)
{
    while (path && *(rest += strspn(rest, "\\/"))) {
        size_t length = strcspn(rest, "\\/");
        path = host_find_in(path, arena_string(rest, length));
        rest += length;
    }
    return path;
}

static const char *wine_devices(void)
{
    const char *prefix = getenv("WINEPREFIX");
    const char *home = getenv("HOME");
    if (prefix && *prefix)
        return arena_format("%s/dosdevices", prefix);
    return arena_format("%s/.wine/dosdevices", home ? home : "");
}

const char *host_local_path(const char *windows_path)
{
    const char *rest = windows_path;
    if (text_starts_caseless(rest, "\\\\?\\") || text_starts_caseless(rest, "\\??\\"))
        rest += 4;
    if (text_starts_caseless(rest, "unix\\"))
        return follow("", rest + 4);
    if (!isalpha((unsigned char)rest[0]) || rest[1] != ':')
        return NULL;
    int drive = tolower((unsigned char)rest[0]);
    const char *path = follow(arena_format("%s/%c:", wine_devices(), drive), rest + 2);
    return path || drive != 'z' ? path : follow("", rest + 2);
}
#endif
