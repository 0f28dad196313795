/* cli/attach.c: tickprof attach. */
#include "cli/launcher.h"
#include "support/arena.h"
#include "support/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SECONDS = 1000000 };

struct progress {
    const char *target;
    uint32_t limit_seconds; /* or 0 */
    int columns;            /* of the line on the screen */
};

/* Returns 0 unless `word` is a whole number from 1 to `most`. */
static uint32_t number_of(const char *word, uint32_t most)
{
    unsigned long long number = strtoull(word, NULL, 10);
    return word[strspn(word, "0123456789")] || number > most ? 0 : (uint32_t)number;
}

static void show_progress(void *context, uint32_t seconds)
{
    struct progress *progress = context;
    if (progress->columns)
        fprintf(stderr, "\r%*s\r", progress->columns + (int)strlen("^C"), "");
    if (!seconds)
        return;
    const char *limit =
        progress->limit_seconds ? arena_format(" of %" PRIu32, progress->limit_seconds) : "";
    if (progress->limit_seconds && seconds > progress->limit_seconds)
        seconds = progress->limit_seconds;
    progress->columns = fprintf(stderr, "tickprof: profiling %s: %" PRIu32 "%s s; Ctrl-C stops",
                                progress->target, seconds, limit);
}

/* Tells the launcher which process is meant, and returns that in words. */
static const char *add_target(struct launch *launch, const char *word)
{
    struct text trimmed = {0};
    settings_trim(&trimmed, word);
    const char *bare = arena_take(&trimmed);
    const char *name = text_file_name(bare);
    if (name[strspn(name, "0123456789")] || (*name && name != bare)) {
        launch_add(launch, arena_format("PROGRAM=%s", name));
        return name;
    }
    uint32_t id = number_of(name, UINT32_MAX);
    if (!id)
        fail("'%s' is not a process id or a program's name; tasklist shows both", word);
    launch_add(launch, arena_format("PID=%" PRIu32, id));
    return arena_format("process %" PRIu32, id);
}

static int run(char **words)
{
    struct launch launch = {.command = &attach_command};
    const char *seconds = NULL;
    struct operands operands =
        launch_parse(&launch, words, (struct option_spec){.name = "--seconds", .value = &seconds});
    if (operands.count != 1)
        fail("attach needs one process id or name, as in: tickprof attach app.exe --seconds 10");
    struct progress progress = {.target = add_target(&launch, operands.items[0]),
                                .limit_seconds = seconds ? number_of(seconds, MAX_SECONDS) : 0};
    if (seconds && !progress.limit_seconds)
        fail("--seconds is '%s', but must be a whole number from 1 to %d", seconds, MAX_SECONDS);
    if (seconds)
        launch_add(&launch, arena_format("SECONDS=%" PRIu32, progress.limit_seconds));
    launch_add(&launch, "--");
    if (host_messages_reach_terminal())
        launch.job = (struct host_job){.each_second = show_progress, .context = &progress};
    launch_finish(&launch);
}

const struct command attach_command = {
    .name = "attach",
    .summary = "Profile a running process, and leave it running",
    .usage = "PID|NAME [--seconds N] [OPTION...]",
    .help = "  PID|NAME          one of your own processes, by its Windows id or its exe's name\n"
            "  --seconds N       stop after N seconds, not at Ctrl-C\n" LAUNCH_SETTINGS_HELP,
    .run = run};
