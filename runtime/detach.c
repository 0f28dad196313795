/* runtime/detach.c: ends an attached profile. */
#include "runtime/detach.h"

#include "runtime/api/filter.h"
#include "runtime/calls.h"
#include "runtime/core/process_tree.h"
#include "runtime/core/profiler.h"
#include "runtime/core/reentry_guard.h"
#include "runtime/core/threads.h"
#include "runtime/hooks/loader.h"
#include "runtime/output/gmon_files.h"
#include "win/handles.h"

enum { LOOK_SPACING_NS = 200000000, TIMEOUT_NS = 2000000000 };

static HANDLE launcher;

bool detach_is_due(void)
{
    static uint64_t next_look_ns;
    const struct launch_config *config = process_tree_config();
    if (!config || config->kind != LAUNCH_ATTACH)
        return false;
    if (__atomic_load_n(&config->stop, __ATOMIC_ACQUIRE))
        return true;
    if (nt_now_ns() < next_look_ns)
        return false;
    next_look_ns = nt_now_ns() + LOOK_SPACING_NS;
    if (!launcher)
        launcher = handle_keep(OpenProcess(SYNCHRONIZE, FALSE, config->launcher_id));
    return launcher ? WaitForSingleObject(launcher, 0) == WAIT_OBJECT_0
                    : GetLastError() == ERROR_INVALID_PARAMETER;
}

/* Once the profile has ended, a thread that enters the runtime touches nothing of it. So it can be
   freed when each thread that might have been inside has been seen outside. */
static bool await_quiet(void)
{
    uint64_t deadline_ns = nt_now_ns() + TIMEOUT_NS;
    while (reentry_guard_any_inside())
        if (!nt_pause_until(deadline_ns))
            return false;
    for (struct thread_state *state = threads_newest(); state; state = state->older)
        while (state->thread.info.handle &&
               !windows_thread_is_outside(&profile.system, &state->thread))
            if (!nt_pause_until(deadline_ns))
                return false;
    return true;
}

static void free_profile(void)
{
    sampler_close(&profile.sampler);
    threads_forget_records();
    phases_forget();
    __atomic_store_n(&current_filter, NULL, __ATOMIC_RELAXED);
    module_map_close(&profile.modules);
    output_close(&profile.output, &profile.writer);
    settings_free(&profile.settings);
    stack_copier_free(&profile.system.copier);
}

void detach(void)
{
    ULONG_PTR cookie = 0;
    /* The loader's lock first: a thread that ends the process from DllMain wants the desk. */
    nt.lock_loader(0, NULL, &cookie);
    bool has_desk = desk_take();
    if (has_desk)
        sampler_flush(&profile.sampler, true);
    __atomic_store_n(&profile.state, PROFILE_ENDED, __ATOMIC_SEQ_CST);
    calls_reconsider();
    loader_unpatch_all();
    nt.unlock_loader(0, cookie);
    bool quiet = has_desk && await_quiet();
    save_gmon_files();
    __atomic_fetch_or(&profile.writer.header->flags, RECORD_FINISHED, __ATOMIC_RELAXED);
    handle_close(launcher);
    launcher = NULL;
    if (quiet)
        free_profile();
    if (has_desk)
        desk_leave();
    /* No launcher attaches again before it has been told. */
    if (quiet)
        __atomic_store_n(&profile.state, PROFILE_UNSTARTED, __ATOMIC_SEQ_CST);
    process_tree_close();
}
