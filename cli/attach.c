/* cli/attach.c: tickprof attach. */
#include "cli/launcher.h"
#include "support/arena.h"
#include "support/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *duration;

static const struct option_spec options[] = {
    {"--seconds", "N", "stop after N seconds, not at Ctrl-C", .value = &duration}, {0}};

struct progress {
    const char *target;
    uint32_t limit_seconds; /* or 0 */
    int columns;            /* of the line on the screen */
};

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

static int run(struct arguments *given)
{
    struct launch launch = launch_begin(given);
    if (given->operands.count != 1)
        fail("attach needs one process id or name, as in: tickprof attach app.exe --seconds 10");
    uint32_t length_ms = launch_milliseconds("--seconds", duration, false);
    struct progress progress = {.target = launch_add_target(&launch, given->operands.items[0]),
                                .limit_seconds = (length_ms + 999) / 1000};
    launch_add(&launch, arena_format("LENGTH_MS=%" PRIu32, length_ms));
    launch_add(&launch, "--");
    if (host_messages_reach_terminal())
        launch.job = (struct host_job){.each_second = show_progress, .context = &progress};
    launch_finish(&launch);
}

const struct command attach_command = {.name = "attach",
                                       .summary = "Profile a running process, and leave it running",
                                       .usage = "PID|NAME [OPTION...]",
                                       .about = ABOUT_PROCESS
                                       "Children that it starts meanwhile are profiled too.",
                                       .options = options,
                                       .groups = TAKES_SETTINGS,
                                       .run = run};
