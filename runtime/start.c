/* runtime/start.c: starts the process's one profiler. */
#include "base/bytes.h"
#include "base/memory.h"
#include "gmon/mcount.h"
#include "runtime/api/control.h"
#include "runtime/api/filter.h"
#include "runtime/api/profil.h"
#include "runtime/api/snapshot.h"
#include "runtime/calls.h"
#include "runtime/core/copies.h"
#include "runtime/core/process_tree.h"
#include "runtime/core/profiler.h"
#include "runtime/core/reentry_guard.h"
#include "runtime/core/threads.h"
#include "runtime/cygwin/cygwin.h"
#include "runtime/hooks/exits.h"
#include "runtime/hooks/faults.h"
#include "runtime/hooks/imports.h"
#include "runtime/hooks/loader.h"
#include "runtime/output/losses.h"
#include "win/files.h"
#include "win/handles.h"
#include "win/log.h"

struct profile profile;
int32_t mcount_tls_offset;
const struct runtime_vtable *bound_vtable;
uint32_t bound_process_id;
static uint32_t has_failed;

extern const uint8_t tickprof_other_modules[];
extern const uint8_t runtime_thunks_begin[];
extern const uint8_t runtime_code_end[];

__attribute__((section(DESCRIPTOR_SECTION))) const struct copy_descriptor own_descriptor = {
    sizeof own_descriptor, ARCS_LAYOUT_VERSION,    &bound_vtable,
    &mcount_tls_offset,    tickprof_other_modules, runtime_thunks_begin,
    runtime_code_end,      &bound_process_id,      &has_failed};

static void start_again(void);

static const struct runtime_vtable own_vtable = {
    sizeof own_vtable, calls_count,    calls_control,   exits_clean_up, profil_set,
    exits_notice,      start_again,    phase_begin,     phase_end,      counter_add,
    snapshot_take,     snapshot_print, control_setting, control_pause,  control_reset,
    control_dump,      name_thread,    filter_set,      cygwin_on_fork};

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

static void read_settings(struct settings *settings)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *variable = setting_variable(setting);
        struct text value = {0};
        struct text bare = {0};
        process_tree_read_setting(&value, variable);
        settings_trim(&bare, text_string(&value));
        if (!bare.bytes.count || !apply(settings, setting, text_string(&bare), variable))
            apply(settings, setting, setting_built_in(setting), setting_built_in_name(setting));
        text_free(&value);
        text_free(&bare);
    }
}

static bool open_recording(void)
{
    output_open(&profile.output, text_string(&profile.settings.out));
    if (!record_writer_open(&profile.writer, output_storage(&profile.output),
                            profile.settings.rate_hz))
        return false;
    FILETIME now;
    GetSystemTimeAsFileTime(&now);
    struct record_header *header = profile.writer.header;
    header->machine = sizeof(void *) == 8 ? PE_MACHINE_AMD64 : PE_MACHINE_I386;
    header->process_id = profile.process_id = GetCurrentProcessId();
    header->start_filetime = nt_filetime(now);
    header->dice_seed = (uint32_t)hash_mix(header->process_id, nt_now_ns());
    header->flags = (profile.settings.all_threads ? RECORD_ALL_THREADS : 0U) |
                    (profile.settings.stacks ? RECORD_HAS_STACKS : 0U);
    profile.modules.writer = &profile.writer;
    profile.import_count = 0;
    return true;
}

/* What is done once, however many profiles the process has. */
static bool settle_in(void)
{
    int32_t tls_offset = threads_open();
    if (!tls_offset)
        return false;
    exits_open();
    imports_open();
    return loader_open(&own_vtable, tls_offset);
}

/* A shortage of memory this early could have changed a setting or a file's name. */
static bool prepare(bool all_threads)
{
    profile.settings = settings_default(all_threads || process_tree_config());
    read_settings(&profile.settings);
    profile.calls = &profile.settings.calls;
    if (!open_recording())
        return false;
    profile.system = (struct system){.modules = &profile.modules,
                                     .gate = &profile.gate,
                                     .stacks = profile.settings.stacks,
                                     .release = threads_release};
    sampler_open(&profile.sampler, &profile.system, &profile.writer);
    profile.sampler.default_pause_epoch = !profile.settings.all_threads;
    loader_list();
    return !memory_has_run_out() && sampler_thread_make();
}

static bool start(bool all_threads)
{
    process_tree_open();
    losses_forget();
    if (!prepare(all_threads)) {
        module_map_close(&profile.modules);
        output_discard(&profile.output, &profile.writer);
        return false;
    }
    output_warn_of_recording(&profile.output);
    __atomic_store_n(&profile.state, PROFILE_RUNNING, __ATOMIC_RELEASE);
    loader_prepare_all();
    __atomic_store_n(&bound_vtable, &own_vtable, __ATOMIC_RELEASE);
    process_tree_announce(profile.output.file ? text_string(&profile.output.stem) : NULL);
    nt.resume_thread(profile.system.sampler_thread, NULL);
    return true;
}

static void warn_of_no_start(void)
{
    log_string("cannot start: the process is out of memory, threads or TLS slots");
}

static void start_again(void)
{
    ULONG_PTR cookie = 0;
    struct reentry_guard mark;
    if (!reentry_guard_enter(&mark))
        return;
    if (NT_SUCCESS(nt.lock_loader(0, NULL, &cookie))) {
        if (__atomic_load_n(&profile.state, __ATOMIC_SEQ_CST) == PROFILE_UNSTARTED) {
            handle_close(profile.system.sampler_thread);
            profile.system.sampler_thread = NULL;
            memory_forget_failures();
            if (!start(true)) {
                warn_of_no_start();
                process_tree_close();
            }
        } else if (profile_is_running()) {
            loader_prepare_all();
        }
        nt.unlock_loader(0, cookie);
    }
    reentry_guard_leave(&mark);
}

/* The caller holds the loader's lock. After one copy has failed, another's profile would lack the
   calls until then, and nothing would show it. */
static bool start_first(bool all_threads)
{
    /* The exception handler, the sampler's thread and the redirected imports lead into this module
       for good. */
    HMODULE self = NULL;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const void *)&own_descriptor, &self);
    bool catches_faults = faults_open();
    if (loader_finds_failed_copy()) {
        __atomic_store_n(&has_failed, 1, __ATOMIC_RELAXED);
        return false;
    }
    if (catches_faults && settle_in() && start(all_threads))
        return true;
    __atomic_store_n(&has_failed, 1, __ATOMIC_RELAXED);
    warn_of_no_start();
    return false;
}

const struct runtime_vtable *runtime_start(bool all_threads)
{
    struct reentry_guard mark;
    if (runtime_running() || __atomic_load_n(&has_failed, __ATOMIC_RELAXED) ||
        !reentry_guard_enter(&mark))
        return runtime_running();
    uint32_t last_error = *nt_last_error();
    ULONG_PTR cookie = 0;
    bool started = false;
    /* The loader's lock orders all the threads and all the copies that try to start at once. Any
       lock of our own could deadlock with it, since a first call may come from DllMain. */
    if (!nt_open() || !NT_SUCCESS(nt.lock_loader(0, NULL, &cookie))) {
        if (!__atomic_exchange_n(&has_failed, 1, __ATOMIC_RELAXED))
            log_string("cannot start: ntdll.dll lacks a function that the profiler needs");
    } else {
        started = !runtime_running() && !has_failed && start_first(all_threads);
        nt.unlock_loader(0, cookie);
    }
    reentry_guard_leave(&mark);
    if (started)
        threads_adopt(false);
    *nt_last_error() = last_error;
    return runtime_running();
}
