/* cli/run.c: tickprof run. */
#include "cli/repeat.h"
#include "support/arena.h"
#include "support/message.h"

#include <inttypes.h>
#include <string.h>

static bool no_children;
static const char *delay, *length, *repeat;

static const struct option_spec options[] = {
    {"--no-children", NULL, "do not profile the processes that it starts", .flag = &no_children},
    {"--delay", "S", "leave out the first S seconds", .value = &delay},
    {"--seconds", "N", "profile for N seconds; the program then runs on", .value = &length},
    {"--repeat", "N",
     "run it N times, as one set: diff takes its noise from how the runs vary, and every command "
     "shows the fastest",
     .value = &repeat},
    {0}};

static bool is_program(const char *path)
{
    uint16_t machine;
    return !launch_inspect(path, &machine);
}

/* Returns NULL where only the launcher can tell: for a Windows path, and for a name that may be
   on the Windows PATH. The host's own programs, such as its sort, must not hide those. */
static const char *find_locally(const char *name)
{
    const char *with_exe = arena_format("%s.exe", name);
    if (is_program(name))
        return name;
    if (host_is_file(with_exe))
        return with_exe;
    if (strchr(name, '\\') || (name[0] && name[1] == ':'))
        return NULL;
    if (host_is_file(name))
        return name;
    if (strchr(name, '/')) /* Windows finds a file in any letter case */
        return host_exists(name) ? name : NULL;
    if (host_find_in(".", with_exe) || (strchr(name, '.') && host_find_in(".", name)))
        return NULL;
    const char *found = host_search_path(with_exe, host_is_file);
    return found ? found : host_search_path(name, is_program);
}

static int run(struct arguments *given)
{
    struct launch launch = launch_begin(given);
    struct operands operands = given->operands;
    if (!operands.count || !operands.items[0][0])
        fail("run needs a program, as in: tickprof run app.exe");
    launch_add(&launch,
               arena_format("DELAY_MS=%" PRIu32, launch_milliseconds("--delay", delay, true)));
    launch_add(&launch,
               arena_format("LENGTH_MS=%" PRIu32, launch_milliseconds("--seconds", length, false)));
    uint32_t run_count = repeat_count(repeat);
    const char *local = find_locally(operands.items[0]);
    const char *problem = local ? launch_inspect(local, &launch.machine) : NULL;
    if (problem)
        fail("%s %s", local, problem);
    if (no_children)
        launch_add(&launch, "CHILDREN=off");
    if (given->doubtful_word)
        launch_add(
            &launch,
            arena_format("IF_NOT_FOUND=%s (nor is '%s' a program in this folder or on the PATH)",
                         options_doubt(given), given->doubtful_word));
    launch_add(&launch, "--");
    /* On Windows the launcher finds it again, and the program sees its name as it was typed. */
    launch_add(&launch, local && !host_is_windows() ? host_windows_path(local) : operands.items[0]);
    for (size_t i = 1; i < operands.count; i++)
        launch_add(&launch, operands.items[i]);
    if (run_count > 1)
        repeat_finish(&launch, run_count);
    launch_finish(&launch);
}

const struct command run_command = {
    .name = "run",
    .summary = "Run a Windows program and profile it, with no rebuild",
    .usage = "[OPTION...] [--] PROGRAM [ARGUMENT...]",
    .about = "The program may be from any compiler. Its standard streams and exit status are "
             "passed on. Where the host is not Windows it runs $WINE, or else wine or wine64.",
    .options = options,
    .groups = TAKES_SETTINGS,
    .options_come_first = true,
    .run = run};
