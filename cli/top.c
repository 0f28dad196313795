/* cli/top.c: tickprof top. */
#include "base/bytes.h"
#include "cli/top_target.h"
#include "host/file_state.h"
#include "host/screen.h"
#include "report/load/load.h"
#include "report/load/recent.h"
#include "report/model/labels.h"
#include "report/views/top_view.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/message.h"
#include "support/scratch.h"

#include <stdlib.h>

enum { STEP_MS = 1000, POLL_MS = 100, PLAIN_ROWS = 10, MESSAGE_BYTES = 1 << 16 };

static struct {
    const char *seconds;
    size_t max_rows;
    bool own;
} request;

static const struct option_spec options[] = {
    {"--seconds", "N", "stop after N seconds, not at q or Ctrl-C", .value = &request.seconds},
    {"--top", "N", "at most N rows to a table", .number = &request.max_rows},
    {"--own", NULL, "count library code as your function that called it", .flag = &request.own},
    {0}};

struct watch {
    const char *path;
    struct selection selection;
    struct layout layout;
    uint32_t limit_seconds; /* or 0 */
    bool has_screen;
    uint64_t start_filetime; /* of the recording */
    struct recent recent;
    struct profile profile; /* of the latest picture, in the scratch arena */
    bool has_profile;
    const char *ending; /* why the recording is no longer written, or NULL */
};

static struct top_target target; /* static, for the sake of a failure */

/* Messages have been held back, as they would have gone with the screen. */
static void restore_terminal(void)
{
    host_screen_close();
    fflush(stderr);
}

static void clear_up(void)
{
    restore_terminal();
    top_target_close(&target);
    fflush(stderr);
}

static void start(struct watch *watch)
{
    static char messages[MESSAGE_BYTES];
    struct input input;
    input_open_growing(&input, watch->path);
    if (input.recording.header->flags & RECORD_FINISHED ||
        host_file_writers(watch->path) == HOST_NO_WRITER)
        fail("no program is writing %s any more; tickprof report reads a finished recording",
             watch->path);
    watch->start_filetime = input.recording.header->start_filetime;
    recent_read(&watch->recent, &input.recording);
    input_close(&input);
    watch->has_screen = host_screen_open();
    if (watch->has_screen && host_messages_reach_terminal())
        setvbuf(stderr, messages, _IOFBF, sizeof messages);
    if (!watch->has_screen && !watch->layout.max_rows)
        watch->layout.max_rows = PLAIN_ROWS;
}

static void forget_profile(struct watch *watch)
{
    if (watch->has_profile)
        profile_free(&watch->profile);
    watch->has_profile = false;
    scratch_free();
}

static void refresh(struct watch *watch)
{
    struct input input;
    forget_profile(watch);
    if (!host_exists(watch->path)) {
        watch->ending = "the recording has been moved or deleted";
        return;
    }
    bool has_writer = host_file_writers(watch->path) != HOST_NO_WRITER;
    input_open_growing(&input, watch->path);
    if (input.recording.header->start_filetime != watch->start_filetime) {
        watch->ending = "the program has ended, and another run has replaced its recording";
    } else {
        recent_read(&watch->recent, &input.recording);
        recent_load(&watch->recent, &input, &watch->selection, &watch->profile);
        watch->has_profile = true;
        if (watch->has_screen)
            labels_apply(&watch->profile, 1);
        const struct profile_process *process = watch->profile.processes.items;
        if (process->state == PROCESS_UNFINISHED ? !has_writer : process->state != PROCESS_UNKNOWN)
            watch->ending = arena_format(
                "%s has ended: %s",
                process->state == PROCESS_DETACHED ? "the profile" : process->name,
                process->state == PROCESS_UNFINISHED ? "killed" : process_ending(process));
        else if (input.recording.header->flags & RECORD_FINISHED)
            watch->ending = "the profile has ended";
    }
    input_close(&input);
}

static void draw(struct watch *watch)
{
    struct screen_size size = watch->has_screen ? host_screen_clear() : (struct screen_size){0};
    watch->layout.terminal_columns = size.columns;
    if (watch->has_profile)
        top_view(stdout, &watch->profile, watch->layout, size.rows);
    if (watch->has_screen)
        fputs(watch->has_profile ? "q quits" : "Sampling...", stdout);
    else if (watch->has_profile)
        fputc('\n', stdout);
    fflush(stdout);
}

/* Returns false if the user quits first. */
static bool wait_until(struct watch *watch, uint64_t due_ms)
{
    do {
        enum host_event event =
            host_wait_for_event((uint32_t)min_u64(excess_u64(due_ms, host_now_ms()), POLL_MS));
        if (event == HOST_QUIT)
            return false;
        if (event == HOST_REDRAW)
            draw(watch);
    } while (host_now_ms() < due_ms);
    return true;
}

static void show(struct watch *watch)
{
    uint64_t due_ms = host_now_ms() + STEP_MS;
    uint64_t end_ms =
        watch->limit_seconds ? due_ms + (uint64_t)(watch->limit_seconds - 1) * STEP_MS : UINT64_MAX;
    scratch_use(true);
    draw(watch);
    while (!watch->ending && !ferror(stdout) && due_ms <= end_ms && wait_until(watch, due_ms)) {
        refresh(watch);
        draw(watch);
        do /* Steps that were missed, as after Ctrl-Z, are not made up for. */
            due_ms += STEP_MS;
        while (due_ms < host_now_ms());
    }
    restore_terminal();
    /* Unless the user has asked to leave, the last picture stays. */
    if (watch->has_screen && watch->has_profile && (watch->ending || due_ms > end_ms)) {
        watch->layout.max_rows = watch->layout.max_rows ? watch->layout.max_rows : PLAIN_ROWS;
        top_view(stdout, &watch->profile, watch->layout, 0);
        fflush(stdout);
    }
    if (watch->ending) {
        escape_terminal(stderr, arena_format("tickprof: %s", watch->ending));
        fputc('\n', stderr);
    }
    forget_profile(watch);
    scratch_use(false);
}

static int run(struct arguments *given)
{
    struct launch launch = launch_begin(given);
    struct watch watch = {.selection.own = request.own,
                          .layout.max_rows = request.max_rows,
                          .recent.namer.flags = NAMER_REMEMBERS};
    if (given->operands.count != 1)
        fail("top needs one process id, name or recording, as in: tickprof top app.exe");
    watch.limit_seconds = (launch_milliseconds("--seconds", request.seconds, false) + 999) / 1000;
    bool keeps_files = launch.settings[SETTING_OUT] != NULL;
    host_catch_endings();
    on_failure = clear_up;
    if (top_target_open(&target, &launch, given->operands.items[0])) {
        watch.path = target.path;
        start(&watch);
        show(&watch);
    }
    on_failure = NULL;
    recent_free(&watch.recent);
    host_background_stop(&target.launcher); /* detaches, and waits for the files to be finished */
    if (keeps_files && target.journal)
        host_isolate(summary_print, target.journal);
    clear_up();
    if (host_ending_signal())
        host_end_like(&(struct host_job){.signal = host_ending_signal(), .status = EXIT_ERROR});
    return 0;
}

const struct command top_command = {
    .name = "top",
    .summary = "Show a running program's hottest functions and threads, live",
    .usage = "PID|NAME|FILE [OPTION...]",
    .about = ABOUT_PROCESS "It is left running, and its profile is kept only with -o. FILE is a "
                           "recording that is being written. Each second brings the tables of the "
                           "last 5 seconds, one after another if there is no terminal.",
    .options = options,
    .groups = TAKES_SETTINGS | TAKES_SYMBOLS,
    .run = run};
