/* symbols/pdb_llvm.c: reads PDBs with llvm-symbolizer and demangles with llvm-undname, on POSIX. */
#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "symbols/pdb.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum { OLDEST_LLVM = 12, NEWEST_LLVM = 40 };

static bool is_runnable(const char *path)
{
    return access(path, X_OK) == 0;
}

static const char *find_tool(const char *name)
{
    const char *path = host_search_path(name, is_runnable);
    for (int version = NEWEST_LLVM; !path && version >= OLDEST_LLVM; version--)
        path = host_search_path(arena_format("%s-%d", name, version), is_runnable);
    return path;
}

/* Adds the tool's output to `output`, and sets *succeeded. Returns 0 or an errno value. */
static int run_tool(const char *const *arguments, const struct text *input, struct text *output,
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

/* Ends the next line in place and returns it, or NULL after the last whole one. */
static char *next_line(char **rest)
{
    char *line = *rest;
    char *end = line ? strchr(line, '\n') : NULL;
    if (!end)
        return NULL;
    *end = '\0';
    *rest = end + 1;
    return line;
}

/* llvm-symbolizer takes no PDB, only a module, and then trusts any file of the right name. So it
   gets a module with no code, alone in a folder, that holds just the path of the checked PDB. */
static int write_stub(const char *folder, const char *pdb_path, const char **stub_path)
{
    enum { PE = 64, OPTIONAL = PE + 24, DIRECTORIES = OPTIONAL + 112, SECTION = OPTIONAL + 240 };
    enum { DATA = 512, RECORD = DATA + 28, PATH = RECORD + 24 };
    size_t size = PATH + strlen(pdb_path) + 1;
    const struct {
        uint32_t offset;
        uint64_t value;
    } words[] = {{0, 0x5a4d},
                 {60, PE},
                 {PE, 0x4550},
                 {PE + 4, PE_MACHINE_AMD64 | 1 << 16}, /* one section */
                 {PE + 20, SECTION - OPTIONAL},
                 {OPTIONAL, 0x20b},
                 {DIRECTORIES - 4, 16},
                 {DIRECTORIES + 8 * PE_DEBUG, DATA},
                 {DIRECTORIES + 8 * PE_DEBUG + 4, RECORD - DATA},
                 {SECTION + 8, size - DATA},
                 {SECTION + 12, DATA},
                 {SECTION + 16, size - DATA},
                 {SECTION + 20, DATA},
                 {DATA + 12, 2}, /* CodeView */
                 {DATA + 16, size - RECORD},
                 {DATA + 20, RECORD},
                 {DATA + 24, RECORD},
                 {RECORD, 0x53445352}}; /* RSDS */
    uint8_t *bytes = arena_alloc(size);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        store_le(bytes + words[i].offset, words[i].value, 4);
    memcpy(bytes + PATH, pdb_path, size - PATH);
    return host_write_new(arena_format("%s/module", folder), bytes, size, stub_path);
}

/* Each frame is a line with a name and one with FILE:LINE:COLUMN. An empty line ends an address. */
static size_t parse_frames(char *rest, size_t count, pdb_visit *visit, void *context)
{
    size_t index = 0;
    for (char *name, *location;
         index < count && (name = next_line(&rest)) && (location = next_line(&rest));) {
        struct source_frame frame = {.name = strcmp(name, "??") != 0 ? intern_name(name) : NULL};
        char *colon = strrchr(location, ':');
        if (colon)
            *colon = '\0';
        colon = strrchr(location, ':');
        if (colon && strncmp(location, "??", 2) != 0) {
            *colon = '\0';
            frame.file = intern_path(location);
            frame.line = pdb_line((uint32_t)strtoul(colon + 1, NULL, 10));
        }
        visit(context, index, frame);
        if (*rest == '\n') {
            rest++;
            index++;
        }
    }
    return index;
}

const char *pdb_read(const struct pdb_file *pdb, const uint32_t *rvas, size_t count,
                     pdb_visit *visit, void *context)
{
    const char *path = pdb->path;
    const char *tool = find_tool("llvm-symbolizer");
    if (!tool)
        return arena_format("install llvm-symbolizer (in the package llvm) to read %s",
                            text_file_name(path));
    char *folder = arena_format("%s/tickprof.XXXXXX", host_temporary_folder());
    const char *stub = NULL;
    int error = mkdtemp(folder) ? write_stub(folder, host_absolute_path(path), &stub) : errno;
    struct text input = {0};
    struct text output = {0};
    bool succeeded = false;
    if (!error) {
        for (size_t i = 0; i < count; i++) {
            text_add_number(&input, rvas[i]);
            text_add(&input, "\n");
        }
        const char *arguments[] = {tool,
                                   arena_format("--obj=%s", stub),
                                   "--relative-address",
                                   "--functions=short",
                                   "--no-demangle",
                                   "--inlines",
                                   NULL};
        error = run_tool(arguments, &input, &output, &succeeded);
        host_remove(stub);
    }
    rmdir(folder);
    succeeded = succeeded && parse_frames(output.bytes.items, count, visit, context) == count;
    text_free(&input);
    text_free(&output);
    if (error)
        return arena_format("check TMPDIR and %s, which could not be run: %s", tool,
                            strerror(error));
    return succeeded ? NULL : arena_format("replace %s, which llvm-symbolizer cannot read", path);
}

/* The output has each name, then its meaning unless it has none, then an empty line. */
void pdb_demangle(const char **const *names, size_t count)
{
    const char *arguments[] = {find_tool("llvm-undname"), "--no-access-specifier",
                               "--no-calling-convention", "--no-member-type",
                               "--no-return-type",        NULL};
    if (!arguments[0])
        return;
    struct text input = {0};
    struct text output = {0};
    bool succeeded = false;
    for (size_t i = 0; i < count; i++)
        text_add_all(&input, text_lacks(*names[i], "\r\n") ? *names[i] : "?", "\n", NULL);
    run_tool(arguments, &input, &output, &succeeded);
    char *rest = output.bytes.items;
    for (size_t i = 0; i < count; i++) {
        const char *echo = next_line(&rest);
        const char *meaning = next_line(&rest);
        if (meaning && *meaning && next_line(&rest) && strcmp(echo, *names[i]) == 0)
            *names[i] = arena_format("%s", meaning);
    }
    text_free(&input);
    text_free(&output);
}
