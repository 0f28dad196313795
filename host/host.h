/* host/host.h: all that the command asks of the operating system. Paths are UTF-8. */
#ifndef HOST_HOST_H
#define HOST_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Functions that return int return 0 or an errno value. Strings come from support/arena.h. */

/* Call it first. Returns the program's arguments as UTF-8, and makes the standard streams take
   UTF-8 and leave line ends alone. */
char **host_start(char **words);

/* False on Cygwin and MSYS2, where paths and shells are those of POSIX. */
bool host_is_windows(void);

/* The value of an environment variable, or NULL. */
const char *host_variable(const char *name);

struct host_file {
    const void *bytes;
    size_t size;
};

/* Maps a whole file for reading. EISDIR for a folder; ENODEV for a pipe or a device; EFBIG for a
 * file of over `max_bytes`. */
int host_map_within(struct host_file *file, const char *path, uint64_t max_bytes);
void host_unmap(struct host_file *file);

/* Copies a file into memory, or its first `max_bytes`, so that no other program's change to it can
   reach us. Errors are as for host_map, or EAGAIN if it was shortened meanwhile. host_unmap frees
   the copy. */
int host_read(struct host_file *file, const char *path, uint64_t max_bytes);

/* Zeros in memory that host_unmap frees, for the caller to fill; or NULL. `size` is not 0. */
void *host_blank(struct host_file *file, size_t size);

static inline int host_map(struct host_file *file, const char *path)
{
    return host_map_within(file, path, SIZE_MAX);
}

FILE *host_open(const char *path, const char *mode); /* as fopen */

bool host_exists(const char *path);
bool host_same_file(const char *a, const char *b);

/* Writes a new file whose name starts with `stem`, and sets *path. Leaves nothing on failure. */
int host_write_new(const char *stem, const void *bytes, size_t size, const char **path);

/* Checks that `path` is free or an ordinary file. Errors are as for host_map. */
int host_check_replaceable(const char *path);
int host_replace(const char *from, const char *to);
void host_remove(const char *path);
const char *host_temporary_folder(void);

/* tickprof's place among the user's caches, which need not exist yet; NULL if there is none. */
const char *host_cache_folder(void);

/* Makes a folder and those above it, as far as it can. */
void host_make_folders(const char *folder);

/* Since the file was written. UINT64_MAX if there is none, or if that lies over a minute ahead. */
uint64_t host_age_seconds(const char *path);

static inline bool host_is_file(const char *path)
{
    return host_exists(path) && !host_check_replaceable(path);
}

/* Runs a program from the PATH on our standard streams. `arguments` ends with NULL. A program
   that stops because its reader has gone has a *status of 0. */
int host_run(const char *const *arguments, int *status);

/* The local name of a recorded Windows path, or NULL if there is no such file. */
const char *host_local_path(const char *windows_path);

/* The reverse: an absolute name that a Windows program can open. The file need not exist. */
const char *host_windows_path(const char *path);

/* The path of a folder's entry, in any letter case, or NULL. */
const char *host_find_in(const char *folder, const char *name);

/* The folder that holds this program, with links resolved. */
const char *host_own_folder(void);

/* Resolves no link: a program may go by the name that it was given. */
const char *host_absolute_path(const char *path);

/* An existing file's name for people: from the current folder, if it is under that. */
const char *host_short_path(const char *path);

/* The first `name` in the PATH's folders that `accept` takes, or NULL. */
const char *host_search_path(const char *name, bool (*accept)(const char *path));

/* The command that runs Windows programs: empty where none is needed, NULL where it is missing. */
const char *host_wine(void);

bool host_messages_reach_terminal(void);

/* After a failed write to standard output: whether that is a pipe which nobody reads any more. */
bool host_reader_has_gone(void);

/* The width of the terminal that standard output goes to, or 0 if it goes to none. */
size_t host_terminal_columns(void);

/* How many columns a printable character fills: 0, 1 or 2. */
size_t host_character_columns(uint32_t code);

struct host_job {
    const char *const *arguments; /* ends with NULL */
    const char *scratch_path;     /* removed if we are killed meanwhile, where that can be done */
    /* May be NULL. The caller of host_supervise calls it last, with 0. */
    void (*each_second)(void *context, uint32_t seconds);
    void *context;
    int status, signal; /* how it ended */
};

/* Runs a job on our standard streams. Ctrl-C and requests to end go to the job, and from here on
   no longer end us. Without a terminal, the job and its children die if we are killed. */
int host_supervise(struct host_job *job);

/* Whether Ctrl-C or a request to end has come since the first job started. */
bool host_was_interrupted(void);

/* Where standard input stands, so that another job can read the same; -1 unless it is a file. */
int64_t host_input_position(void);
void host_input_seek(int64_t position);

/* Whether standard input is a pipe with something in it. */
bool host_input_is_piped(void);

/* Ends with the job's exit status, or of its signal. */
_Noreturn void host_end_like(const struct host_job *job);

/* Runs `step` so that its failure does not end us, and returns whether it went through. What it
   changes in memory may be lost. */
bool host_isolate(void (*step)(const void *context), const void *context);

#endif
