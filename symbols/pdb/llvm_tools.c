/* symbols/pdb/llvm_tools.c: runs a tool with its input in a file, and reads its output from a pipe.
 */
#include "symbols/pdb/llvm_tools.h"

#include "host/host.h"
#include "support/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum { OLDEST_LLVM = 12, NEWEST_LLVM = 40 };

static bool is_runnable(const char *path)
{
    return access(path, X_OK) == 0;
}

const char *llvm_find(const char *name)
{
    const char *path = NULL;
    for (int version = NEWEST_LLVM; !path && version >= OLDEST_LLVM; version--)
        path = host_search_path(arena_format("%s-%d", name, version), is_runnable);
    return path ? path : host_search_path(name, is_runnable);
}

int llvm_run(const char *const *arguments, const struct text *input, struct text *output,
             bool *succeeded)
{
    union {
        const char *const *ours;
        char *const *posix;
    } list = {arguments};
    need_memory(!input->failed);
    const char *input_path = NULL;
    int error = host_write_new(arena_format("%s/tickprof", host_temporary_folder()),
                               text_string(input), strlen(text_string(input)), &input_path);
    if (error)
        return error;
    int ends[2];
    if (pipe(ends)) {
        error = errno;
        host_remove(input_path);
        return error;
    }
    posix_spawn_file_actions_t actions;
    need_memory(
        !posix_spawn_file_actions_init(&actions) &&
        !posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) &&
        !posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input_path, O_RDONLY, 0) &&
        !posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0));
    pid_t child;
    error = posix_spawn(&child, arguments[0], &actions, NULL, list.posix, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char buffer[1 << 14];
    for (ssize_t bytes; (bytes = read(ends[0], buffer, sizeof buffer)) > 0;)
        text_add_bytes(output, buffer, (size_t)bytes);
    close(ends[0]);
    int ending = 0;
    *succeeded = !error && waitpid(child, &ending, 0) == child && ending == 0;
    host_remove(input_path);
    need_memory(!output->failed);
    return error;
}

char *llvm_next_line(char **rest)
{
    char *line = *rest;
    char *end = line ? strchr(line, '\n') : NULL;
    if (!end)
        return NULL;
    *end = '\0';
    *rest = end + 1;
    return line;
}
