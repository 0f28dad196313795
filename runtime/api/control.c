/* runtime/api/control.c: what a program can change while it runs. */
#include "runtime/api/control.h"

#include "runtime/core/commits.h"
#include "runtime/core/counters.h"
#include "runtime/core/counting.h"
#include "runtime/core/heap.h"
#include "runtime/core/io.h"
#include "runtime/core/io_files.h"
#include "runtime/core/locks.h"
#include "runtime/core/sampler_lock.h"
#include "runtime/core/under_way.h"
#include "runtime/core/waits.h"
#include "runtime/cygwin/cygwin.h"
#include "runtime/hooks/loader.h"
#include "runtime/output/module_files.h"
#include "runtime/output/process_record.h"
#include "runtime/output/recording_file.h"
#include "win/files.h"

#include <string.h>

/* Makes a pause epoch odd or even. */
static void set_paused(struct profiler *profiler, uint32_t *pause_epoch, bool paused)
{
    uint32_t seen = __atomic_load_n(pause_epoch, __ATOMIC_RELAXED);
    while ((seen & 1) != paused && !__atomic_compare_exchange_n(pause_epoch, &seen, seen + 1, false,
                                                                __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
    counting_invalidate(profiler);
}

int32_t control_pause(struct profiler *profiler, bool paused)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    if (status == TICKPROF_OK)
        set_paused(profiler, &profiler->sampler.pause_epoch, paused);
    return status;
}

struct change {
    enum setting setting;
    struct settings settings;
};

static int32_t apply(struct profiler *profiler, void *context)
{
    const struct change *change = context;
    const struct settings *wanted = &change->settings;
    struct record_header *header = profiler->writer.header;
    if (change->setting == SETTING_RATE) {
        header->rate_hz = profiler->settings.rate_hz = wanted->rate_hz;
        header->top_rate_hz = 0;
    } else if (change->setting == SETTING_THREADS) {
        set_paused(profiler, &profiler->sampler.default_pause_epoch, !wanted->all_threads);
        __atomic_fetch_or(&header->flags, wanted->all_threads ? RECORD_ALL_THREADS : 0U,
                          __ATOMIC_RELAXED);
    } else if (change->setting == SETTING_STACKS) {
        profiler->system.stacks = wanted->stacks;
        __atomic_fetch_or(&header->flags, wanted->stacks ? RECORD_HAS_STACKS : 0U,
                          __ATOMIC_RELAXED);
    } else if (change->setting == SETTING_COMMAND_LINES) {
        if (wanted->command_lines)
            return profiler->settings.command_lines ? TICKPROF_OK : TICKPROF_BAD_ARGUMENT;
        process_record_erase_command_line(profiler);
        io_files_erase_paths(&profiler->io);
    } else if (change->setting != SETTING_OUT) {
        return TICKPROF_BAD_ARGUMENT; /* the others hold from the start */
    } else if (profiler->tree.view.config ||
               !output_move(&profiler->output, text_string(&wanted->out))) {
        return TICKPROF_CANNOT_WRITE;
    }
    return TICKPROF_OK;
}

static bool find_setting(const char *name, enum setting *setting)
{
    struct text bare = {0};
    settings_trim(&bare, name);
    for (*setting = 0; *setting < SETTING_COUNT; ++*setting) {
        const char *variable = setting_variable(*setting);
        if (text_same_caseless(text_string(&bare), variable) ||
            text_same_caseless(text_string(&bare), variable + strlen("TICKPROF_")))
            break;
    }
    text_free(&bare);
    return *setting < SETTING_COUNT;
}

int32_t control_setting(struct profiler *profiler, const char *name, const char *value)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    if (status != TICKPROF_OK || !name || !value)
        return status != TICKPROF_OK ? status : TICKPROF_BAD_ARGUMENT;
    struct own_work work = own_work_begin(state);
    struct change change = {0};
    struct text bare = {0};
    struct text complaint = {0};
    settings_trim(&bare, value);
    if (!bare.bytes.count || !find_setting(name, &change.setting) ||
        !settings_set(&change.settings, change.setting, value, name, &complaint))
        status = TICKPROF_BAD_ARGUMENT;
    else if (change.setting == SETTING_CALLS)
        status = loader_change_calls(profiler, &change.settings.calls);
    else
        status = sampler_lock_run(profiler, apply, &change);
    settings_free(&change.settings);
    text_free(&bare);
    text_free(&complaint);
    own_work_end(work);
    return status;
}

static int32_t reset(struct profiler *profiler, void *unused)
{
    (void)unused;
    sampler_reset(&profiler->sampler);
    if (profiler->process)
        profiler->process->reset_ns = profiler->sampler.reset_ns - profiler->sampler.started_ns;
    counting_reset(profiler);
    locks_reset(profiler);
    waits_reset(profiler);
    io_reset(profiler);
    under_way_carry(profiler);
    heap_reset(profiler); /* which invalidates the tallies of all kinds */
    io_carry_overlapped(profiler);
    commits_reset(profiler);
    return TICKPROF_OK;
}

int32_t control_reset(struct profiler *profiler)
{
    return sampler_lock_run(profiler, reset, NULL);
}

void control_end_delay(struct profiler *profiler)
{
    const struct record_process *process = profiler->process;
    if (!process || !(process->flags & RECORD_PROCESS_IN_DELAY) ||
        process_tree_is_in_delay(&profiler->tree))
        return;
    reset(profiler, NULL);
    __atomic_fetch_xor(&profiler->process->flags,
                       RECORD_PROCESS_IN_DELAY | RECORD_PROCESS_WAS_DELAYED, __ATOMIC_RELEASE);
}

static int32_t dump(struct profiler *profiler, void *absolute)
{
    struct vector copy = {0};
    if (output_is_recording(&profiler->output, text_string(absolute)))
        return TICKPROF_BAD_ARGUMENT;
    counters_record(profiler);
    sampler_flush(&profiler->sampler, false);
    module_files_read_new(&profiler->modules);
    int32_t status = TICKPROF_NO_ROOM;
    if (record_writer_copy(&profiler->writer, &copy)) {
        path_make_folders(text_string(absolute));
        status = !file_has_writer(text_string(absolute)) &&
                         file_write_whole(text_string(absolute), copy.items, copy.count)
                     ? TICKPROF_OK
                     : TICKPROF_CANNOT_WRITE;
    }
    vector_free(&copy);
    return status;
}

int32_t control_dump(struct profiler *profiler, const char *path)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    if (status != TICKPROF_OK || !path || !*path)
        return status != TICKPROF_OK ? status : TICKPROF_BAD_ARGUMENT;
    struct own_work work = own_work_begin(state);
    struct text absolute = {0};
    status = cygwin_make_absolute(&absolute, path) ? sampler_lock_run(profiler, dump, &absolute)
                                                   : TICKPROF_CANNOT_WRITE;
    text_free(&absolute);
    own_work_end(work);
    return status;
}
