/* runtime/api/control.c: what a program can change while it runs. */
#include "runtime/api/control.h"

#include "runtime/calls.h"
#include "runtime/core/process_tree.h"
#include "runtime/core/profiler.h"
#include "runtime/core/threads.h"
#include "runtime/hooks/loader.h"
#include "win/files.h"

#include <string.h>

/* Makes a count of switches odd or even. */
static void switch_to(uint32_t *switches, bool paused)
{
    uint32_t seen = __atomic_load_n(switches, __ATOMIC_RELAXED);
    while ((seen & 1) != paused && !__atomic_compare_exchange_n(switches, &seen, seen + 1, false,
                                                                __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
    calls_reconsider();
}

int32_t control_pause(bool paused)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(&state);
    if (status == TICKPROF_OK)
        switch_to(&profile.sampler.pause_epoch, paused);
    return status;
}

struct change {
    enum setting setting;
    struct settings settings;
};

static int32_t apply(void *context)
{
    const struct change *change = context;
    const struct settings *wanted = &change->settings;
    struct record_header *header = profile.writer.header;
    if (change->setting == SETTING_RATE) {
        header->rate_hz = profile.settings.rate_hz = wanted->rate_hz;
    } else if (change->setting == SETTING_THREADS) {
        switch_to(&profile.sampler.default_pause_epoch, !wanted->all_threads);
        __atomic_fetch_or(&header->flags, wanted->all_threads ? RECORD_ALL_THREADS : 0U,
                          __ATOMIC_RELAXED);
    } else if (change->setting == SETTING_STACKS) {
        profile.system.stacks = wanted->stacks;
        __atomic_fetch_or(&header->flags, wanted->stacks ? RECORD_HAS_STACKS : 0U,
                          __ATOMIC_RELAXED);
    } else if (process_tree_config() || !output_move(&profile.output, text_string(&wanted->out))) {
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

int32_t control_setting(const char *name, const char *value)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(&state);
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
        status = loader_change_calls(&change.settings.calls);
    else
        status = desk_do(apply, &change);
    settings_free(&change.settings);
    text_free(&bare);
    text_free(&complaint);
    own_work_end(work);
    return status;
}

static int32_t reset(void *unused)
{
    (void)unused;
    sampler_reset(&profile.sampler);
    profile.system.large_stacks = 0;
    calls_reset();
    return TICKPROF_OK;
}

int32_t control_reset(void)
{
    return desk_do(reset, NULL);
}

static int32_t dump(void *absolute)
{
    struct vector copy = {0};
    if (output_is_recording(&profile.output, text_string(absolute)))
        return TICKPROF_BAD_ARGUMENT;
    sampler_flush(&profile.sampler, false);
    loader_read_files();
    int32_t status = TICKPROF_NO_ROOM;
    if (record_writer_copy(&profile.writer, &copy)) {
        path_make_folders(text_string(absolute));
        status = file_write_whole(text_string(absolute), copy.items, copy.count)
                     ? TICKPROF_OK
                     : TICKPROF_CANNOT_WRITE;
    }
    vector_free(&copy);
    return status;
}

int32_t control_dump(const char *path)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(&state);
    if (status != TICKPROF_OK || !path || !*path)
        return status != TICKPROF_OK ? status : TICKPROF_BAD_ARGUMENT;
    struct own_work work = own_work_begin(state);
    struct text absolute = {0};
    status = process_tree_make_absolute(&absolute, path) ? desk_do(dump, &absolute)
                                                         : TICKPROF_CANNOT_WRITE;
    text_free(&absolute);
    own_work_end(work);
    return status;
}
