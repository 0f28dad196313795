/* runtime/start.c: the steps by which a profile starts. */
#include "runtime/start.h"

#include "base/memory.h"
#include "dllhook/thunks.h"
#include "runtime/call_cost.h"
#include "runtime/calls.h"
#include "runtime/core/commits.h"
#include "runtime/core/heap.h"
#include "runtime/core/io.h"
#include "runtime/core/locks.h"
#include "runtime/core/sampler_thread.h"
#include "runtime/core/start_up.h"
#include "runtime/core/threads.h"
#include "runtime/core/waits.h"
#include "runtime/hooks/allocators.h"
#include "runtime/hooks/children.h"
#include "runtime/hooks/exits.h"
#include "runtime/hooks/faults.h"
#include "runtime/hooks/imports.h"
#include "runtime/hooks/io_calls.h"
#include "runtime/hooks/loader.h"
#include "runtime/hooks/lock_calls.h"
#include "runtime/hooks/openmp_locks.h"
#include "runtime/hooks/redirects.h"
#include "runtime/hooks/rwlock_calls.h"
#include "runtime/hooks/signal_calls.h"
#include "runtime/hooks/thread_calls.h"
#include "runtime/hooks/wait_calls.h"
#include "runtime/languages/languages.h"
#include "runtime/output/process_record.h"
#include "runtime/output/recording_file.h"
#include "runtime/sampler_loop.h"
#include "sampler/rate.h"
#include "win/fault_guard.h"
#include "win/log.h"

static bool apply(struct settings *settings, enum setting setting, const char *value,
                  const char *given_as)
{
    struct text complaint = {0};
    bool good = settings_set(settings, setting, value, given_as, &complaint);
    if (!good && !memory_has_run_out()) {
        text_add(&complaint, "; using the default");
        log_line(&complaint);
    }
    text_free(&complaint);
    return good;
}

static void read_settings(const struct process_tree *tree, struct settings *settings)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *variable = setting_variable(setting);
        struct text value = {0};
        struct text bare = {0};
        process_tree_read_setting(tree, &value, variable);
        settings_trim(&bare, text_string(&value));
        if (!bare.bytes.count || !apply(settings, setting, text_string(&bare), variable))
            apply(settings, setting, setting_built_in(setting), setting_built_in_name(setting));
        text_free(&value);
        text_free(&bare);
    }
}

static bool open_recording(struct profiler *profiler)
{
    output_open(&profiler->output, &profiler->tree, text_string(&profiler->settings.out));
    if (!record_writer_open(&profiler->writer, output_storage(&profiler->output),
                            profiler->settings.rate_hz))
        return false;
    struct record_header *header = profiler->writer.header;
    header->machine = sizeof(void *) == 8 ? PE_MACHINE_AMD64 : PE_MACHINE_I386;
    header->process_id = profiler->process_id = GetCurrentProcessId();
    header->start_filetime = nt_now_filetime();
    header->name_hash = profiler->output.name_hash;
    header->dice_seed = (uint32_t)hash_mix(header->process_id, nt_now_ns());
    header->flags = RECORD_SHARES_FRAMES |
                    (profiler->settings.all_threads ? RECORD_ALL_THREADS : 0U) |
                    (profiler->settings.stacks ? RECORD_HAS_STACKS : 0U) |
                    (nt_machine_is_arm() ? RECORD_ON_ARM : 0U);
    if (profiler->tree.view.config && !profiler->settings.is_rate_given)
        rate_leave_open(header);
    profiler->modules.writer = &profiler->writer;
    profiler->import_count = 0;
    for (size_t kind = 0; kind < RECORD_COUNTER_KINDS; kind++)
        profiler->uses_counter[kind] = false;
    return true;
}

bool start_hooks(struct profiler *profiler, const struct runtime_vtable *vtable)
{
    profiler->loader.vtable = vtable;
    profiler->loader.tls_offset = threads_open(profiler);
    profiler->sampler_thread.main = sampler_loop;
    profiler->workers.gates = &profiler->gates;
    profiler->workers.mixed = &profiler->mixed;
    profiler->workers.on_start = sampler_loop_mark_thread;
    profiler->workers.context = profiler;
    if (!profiler->loader.tls_offset)
        return false;
    fault_guard_open();
    thunks_open(profiler->loader.tls_offset);
    calls_open(profiler);
    exits_open(profiler);
    thread_calls_open(profiler);
    faults_stay_first();
    imports_open(profiler);
    children_open(profiler);
    return loader_open(profiler);
}

static bool open_heap_and_locks(struct profiler *profiler)
{
    thread_tallies_invalidate(profiler);
    redirects_clear();
    if (profiler->settings.heap != HEAP_OFF)
        allocators_redirect(profiler);
    if (profiler->settings.locks || profiler->settings.waits)
        lock_calls_redirect(profiler);
    if (profiler->settings.locks) {
        rwlock_calls_redirect(profiler);
        openmp_locks_redirect(profiler);
    }
    /* Before any other wrapper of NtClose, which then sees the calls through this one. */
    if (profiler->settings.waits) {
        wait_calls_redirect(profiler);
        signal_calls_redirect(profiler);
    }
    io_calls_redirect(profiler);
    return heap_open(profiler) && commits_open(profiler) && io_open(profiler) &&
           waits_open(profiler) && locks_open(profiler);
}

/* A shortage of memory this early could have changed a setting or a file's name. */
static bool prepare(struct profiler *profiler, bool all_threads)
{
    profiler->settings = settings_default(all_threads || profiler->tree.view.config);
    read_settings(&profiler->tree, &profiler->settings);
    profiler->calls = &profiler->settings.calls;
    if (!open_recording(profiler))
        return false;
    profiler->system = (struct system){.modules = &profiler->modules,
                                       .gates = &profiler->gates,
                                       .workers = &profiler->workers,
                                       .mixed = &profiler->mixed,
                                       .stacks = profiler->settings.stacks,
                                       .owner = profiler,
                                       .thunk_target = call_costs_thunk_target,
                                       .release = threads_release};
    sampler_open(&profiler->sampler, &profiler->system, &profiler->writer);
    profiler->sampler.default_pause_epoch = !profiler->settings.all_threads;
    process_record_open(profiler);
    if (!open_heap_and_locks(profiler))
        return false;
    languages_open(profiler);
    loader_list(profiler);
    return !memory_has_run_out() && sampler_thread_make(profiler);
}

bool start_profile(struct profiler *profiler, bool all_threads)
{
    process_tree_open(&profiler->tree);
    profiler->losses = (struct losses){0};
    if (!prepare(profiler, all_threads)) {
        profiler->process = NULL;
        languages_close(profiler);
        run_link_close(&profiler->run_link);
        module_map_close(&profiler->modules);
        output_discard(&profiler->output, &profiler->writer);
        return false;
    }
    output_warn_of_recording(&profiler->output);
    __atomic_store_n(&profiler->state, PROFILER_RUNNING, __ATOMIC_RELEASE);
    loader_prepare_all(profiler);
    /* Attaching, and a late moncontrol(1), ask for a part of the process's life only. */
    bool covers_life =
        all_threads && profiler->settings.all_threads && !process_tree_is_attached(&profiler->tree);
    if (covers_life)
        start_up_measure_heaps(profiler);
    commits_start(profiler);
    heap_start(profiler);
    process_tree_announce(&profiler->tree,
                          profiler->output.file ? text_string(&profiler->output.stem) : NULL);
    if (covers_life)
        start_up_cover(profiler);
    io_start(profiler);
    nt.resume_thread(profiler->system.sampler_thread, NULL);
    return true;
}
