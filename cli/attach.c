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
    uint32_t process_id;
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
    progress->columns =
        fprintf(stderr, "tickprof: profiling process %" PRIu32 ": %" PRIu32 "%s s; Ctrl-C stops",
                progress->process_id, seconds, limit);
}

static int run(char **words)
{
    struct launch launch = {.command = &attach_command};
    const char *seconds = NULL;
    struct operands operands =
        launch_parse(&launch, words, (struct option_spec){.name = "--seconds", .value = &seconds});
    if (operands.count != 1)
        fail("attach needs one process id, as in: tickprof attach 1234 --seconds 10");
    struct progress progress = {.process_id = number_of(operands.items[0], UINT32_MAX),
                                .limit_seconds = seconds ? number_of(seconds, MAX_SECONDS) : 0};
    if (!progress.process_id)
        fail("'%s' is not a process id; give the decimal Windows id, as tasklist shows it",
             operands.items[0]);
    if (seconds && !progress.limit_seconds)
        fail("--seconds is '%s', but must be a whole number from 1 to %d", seconds, MAX_SECONDS);
    launch_add(&launch, arena_format("PID=%" PRIu32, progress.process_id));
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
    .usage = "PID [--seconds N] [OPTION...]",
    .help = "  PID               the Windows id of one of your own processes\n"
            "  --seconds N       stop after N seconds, not at Ctrl-C\n" LAUNCH_SETTINGS_HELP,
    .run = run};
