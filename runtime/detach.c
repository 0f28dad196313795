/* runtime/detach.c: ends the profile of a process that goes on. */
#include "runtime/detach.h"

#include "runtime/api/phases.h"
#include "runtime/core/backtrace.h"
#include "runtime/core/commits.h"
#include "runtime/core/counting.h"
#include "runtime/core/heap.h"
#include "runtime/core/heap_ending.h"
#include "runtime/core/io.h"
#include "runtime/core/locks.h"
#include "runtime/core/reentry_guard.h"
#include "runtime/core/sampler_lock.h"
#include "runtime/core/sampler_thread.h"
#include "runtime/core/waits.h"
#include "runtime/hooks/loader.h"
#include "runtime/languages/languages.h"
#include "runtime/output/gmon_files.h"
#include "runtime/output/process_record.h"
#include "runtime/output/recording_file.h"

enum { PAUSE_NS = 1000000, MAX_PAUSES = 2000 };

/* A thread that wants to suspend this one waits inside the runtime until this one sleeps. */
static bool pause_once(struct profiler *profiler, uint32_t *pauses)
{
    sampler_thread_sleep(&profiler->sampler_thread, PAUSE_NS);
    return ++*pauses < MAX_PAUSES;
}

/* Once the profile has ended, a thread that enters the runtime touches nothing of it. So it can be
   freed when each thread that might have been inside has been seen outside. */
static bool await_quiet(struct profiler *profiler)
{
    uint32_t pauses = 0;
    while (reentry_guard_any_inside())
        if (!pause_once(profiler, &pauses))
            return false;
    for (struct thread_state *state = threads_newest(profiler); state; state = state->older)
        while (state->thread.info.handle &&
               !system_thread_is_outside(&profiler->system, &state->thread))
            if (!pause_once(profiler, &pauses))
                return false;
    return true;
}

static void free_profile(struct profiler *profiler)
{
    sampler_close(&profiler->sampler);
    threads_forget_records(profiler);
    phases_forget(profiler);
    backtraces_forget(profiler);
    thread_tallies_forget(profiler);
    commits_close(profiler);
    heap_close(profiler);
    io_close(profiler);
    locks_close(profiler);
    waits_close(profiler);
    languages_close(profiler);
    profiler->counter_history = (struct counter_history){0};
    __atomic_store_n(&profiler->api.filter, NULL, __ATOMIC_RELAXED);
    run_link_close(&profiler->run_link);
    module_map_close(&profiler->modules);
    output_close(&profiler->output, &profiler->writer);
    settings_free(&profiler->settings);
    capture_free(&profiler->system.capture);
}

void detach(struct profiler *profiler)
{
    ULONG_PTR cookie = 0;
    workers_end(&profiler->workers); /* they need the loader's lock to end */
    /* The loader's lock first: a thread that ends the process from DllMain wants the other. */
    nt.lock_loader(0, NULL, &cookie);
    bool has_lock = sampler_lock_take(profiler);
    if (has_lock) {
        heap_record_level(profiler);
        commits_read_process(profiler, true);
        sampler_flush(&profiler->sampler, true);
        heap_ending_note(profiler);
    }
    uint32_t stop = profiler->tree.view.config->stop;
    if (stop == LAUNCH_STOP_TIME_IS_UP && profiler->process)
        profiler->process->flags |= RECORD_PROCESS_TIME_WAS_UP;
    process_record_ending(profiler, RECORD_DETACHED,
                          stop == LAUNCH_STOP_INTERRUPTED ? RECORD_STATUS_CONTROL_C : 0);
    __atomic_store_n(&profiler->process, NULL, __ATOMIC_SEQ_CST);
    __atomic_store_n(&profiler->state, PROFILER_ENDED, __ATOMIC_SEQ_CST);
    counting_invalidate(profiler);
    loader_unpatch_all(profiler);
    nt.unlock_loader(0, cookie);
    bool quiet = has_lock && system_end_workers(&profiler->system) && await_quiet(profiler);
    gmon_files_save(profiler);
    __atomic_fetch_or(&profiler->writer.header->flags, RECORD_FINISHED, __ATOMIC_RELAXED);
    if (quiet)
        free_profile(profiler);
    if (has_lock)
        sampler_lock_release(profiler);
    sampler_thread_end(&profiler->sampler_thread);
    /* No launcher attaches again before it has been told. */
    if (quiet)
        __atomic_store_n(&profiler->state, PROFILER_UNSTARTED, __ATOMIC_SEQ_CST);
    process_tree_close(&profiler->tree);
}
