/* runtime/primary.c: owns the profiler's state, and hands it to each entry of the vtable. */
#include "runtime/primary.h"

#include "base/memory.h"
#include "gmon/mcount.h"
#include "runtime/api/control.h"
#include "runtime/api/filter.h"
#include "runtime/api/own_allocator.h"
#include "runtime/api/own_code.h"
#include "runtime/api/phase_switch.h"
#include "runtime/api/phases.h"
#include "runtime/api/profil.h"
#include "runtime/api/snapshot.h"
#include "runtime/calls.h"
#include "runtime/core/counting.h"
#include "runtime/core/reentry_guard.h"
#include "runtime/core/sampler_thread.h"
#include "runtime/core/start_up.h"
#include "runtime/cygwin/cygwin.h"
#include "runtime/hooks/faults.h"
#include "runtime/hooks/loader.h"
#include "runtime/hooks/notices.h"
#include "runtime/output/finish.h"
#include "runtime/start.h"
#include "win/handles.h"
#include "win/log.h"

static struct profiler profiler;

int32_t mcount_tls_offset;
const struct runtime_vtable *bound_vtable;
static uint32_t bound_process_id; /* in which that was set */
static uint32_t has_failed;

extern const uint8_t tickprof_other_modules[];
extern const uint8_t runtime_thunks_begin[];
extern const uint8_t runtime_code_end[];

__attribute__((section(DESCRIPTOR_SECTION),
               used)) static const struct copy_descriptor descriptor = {
    sizeof descriptor,  RUNTIME_VERSION,        &bound_vtable,
    &mcount_tls_offset, tickprof_other_modules, runtime_thunks_begin,
    runtime_code_end,   &bound_process_id,      &has_failed};

/* Defines the vtable's entry `name`, which passes the profiler and its arguments to a function. */
#define ENTRY(name, parameters, call)      \
    static int32_t entry_##name parameters \
    {                                      \
        return call;                       \
    }
#define VOID_ENTRY(name, parameters, call) \
    static void entry_##name parameters    \
    {                                      \
        call;                              \
    }

VOID_ENTRY(control, (bool on), counting_control_thread(&profiler, on))
VOID_ENTRY(clean_up, (bool for_good), finish_for_cleanup(&profiler, for_good))
VOID_ENTRY(notice, (uint32_t reason), notices_receive(&profiler, reason))
ENTRY(set_histogram, (char *buffer, size_t bytes, size_t offset, uint32_t scale),
      profil_set(&profiler, buffer, bytes, offset, scale))
ENTRY(phase_begin, (const char *name), phase_begin(&profiler, name))
ENTRY(phase_end, (void), phase_end(&profiler))
ENTRY(counter_add, (const char *name, uint64_t amount), counter_add(&profiler, name, amount))
ENTRY(snapshot_take, (struct tickprof_snapshot * snapshot), snapshot_take(&profiler, snapshot))
ENTRY(snapshot_print, (const char *label, const struct tickprof_snapshot *snapshot),
      snapshot_print(&profiler, label, snapshot))
ENTRY(set, (const char *name, const char *value), control_setting(&profiler, name, value))
ENTRY(pause, (bool paused), control_pause(&profiler, paused))
ENTRY(reset, (void), control_reset(&profiler))
ENTRY(dump, (const char *path), control_dump(&profiler, path))
ENTRY(name_thread, (const char *name), name_thread(&profiler, name))
ENTRY(set_filter, (tickprof_filter * filter, void *state), filter_set(&profiler, filter, state))
ENTRY(heap_allocated, (const void *block, size_t bytes, const void *caller),
      own_allocator_note_block(&profiler, block, bytes, caller))
ENTRY(heap_freed, (const void *block), own_allocator_note_free(&profiler, block))
ENTRY(code_added, (const void *address, size_t bytes, const char *name),
      own_code_add(&profiler, address, bytes, name))
ENTRY(code_removed, (const void *address), own_code_remove(&profiler, address))

static void entry_on_fork(void (*handler)(void))
{
    struct own_work work = own_work_begin(threads_adopt(&profiler));
    cygwin_on_fork(handler);
    own_work_end(work);
}

static void warn_of_no_start(void)
{
    log_string("cannot start: the process is out of memory, threads or TLS slots");
}

static void NTAPI start_again(const void *module, void *context, BOOLEAN *stop)
{
    (void)module;
    (void)context;
    *stop = TRUE;
    if (__atomic_load_n(&profiler.state, __ATOMIC_SEQ_CST) == PROFILER_UNSTARTED) {
        handle_close(profiler.system.sampler_thread);
        profiler.system.sampler_thread = NULL;
        memory_forget_failures();
        if (!start_profile(&profiler, true)) {
            warn_of_no_start();
            process_tree_close(&profiler.tree);
        }
    } else if (profiler_is_running(&profiler)) {
        loader_prepare_all(&profiler);
    }
}

/* Windows 10 maps DLLs, and unmaps those of a load that fails, outside the loader's lock. To list
   the modules, ntdll waits for all loads to end as well as taking that lock. */
static void entry_start_again(void)
{
    struct reentry_guard guard;
    if (!reentry_guard_enter(&guard))
        return;
    nt.each_module(0, start_again, NULL);
    reentry_guard_leave(&guard);
}

static const struct runtime_vtable vtable = {
    RUNTIME_VERSION,     calls_count,       entry_control,       entry_clean_up,
    entry_set_histogram, entry_notice,      entry_start_again,   entry_phase_begin,
    entry_phase_end,     entry_counter_add, entry_snapshot_take, entry_snapshot_print,
    entry_set,           entry_pause,       entry_reset,         entry_dump,
    entry_name_thread,   entry_set_filter,  entry_on_fork,       entry_heap_allocated,
    entry_heap_freed,    entry_code_added,  entry_code_removed};

/* The caller holds the loader's lock. After one copy has failed, another's profile would lack the
   calls until then, and nothing would show it. */
static bool become_primary(bool all_threads)
{
    /* The exception handler, the sampler's thread and the redirected imports lead into this module
       for good. */
    HMODULE self = NULL;
    start_up_mark(&profiler);
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const void *)&descriptor, &self);
    bool catches_faults = faults_open(&profiler);
    bool another_failed = loader_finds_failed_copy();
    if (!another_failed && catches_faults && start_hooks(&profiler, &vtable) &&
        start_profile(&profiler, all_threads)) {
        __atomic_store_n(&bound_vtable, &vtable, __ATOMIC_RELEASE);
        return true;
    }
    __atomic_store_n(&has_failed, 1, __ATOMIC_RELAXED);
    if (!another_failed)
        warn_of_no_start();
    return false;
}

void runtime_warn_if_left_out(void)
{
    if (!__atomic_load_n(&bound_vtable, __ATOMIC_ACQUIRE) || runtime_running() ||
        __atomic_exchange_n(&has_failed, 1, __ATOMIC_RELAXED))
        return;
    uint32_t last_error = *nt_last_error();
    HMODULE self = NULL;
    WCHAR wide[MAX_PATH];
    struct text path = {0};
    if (nt_open() && GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                            GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                                        (const void *)&descriptor, &self)) {
        text_add_utf16(&path, wide, GetModuleFileNameW(self, wide, MAX_PATH));
        copies_warn_of_other_release(text_string(&path));
        text_free(&path);
    }
    *nt_last_error() = last_error;
}

const struct runtime_vtable *runtime_start(bool all_threads)
{
    struct reentry_guard guard;
    runtime_warn_if_left_out();
    if (runtime_running() || __atomic_load_n(&has_failed, __ATOMIC_RELAXED) ||
        !reentry_guard_enter(&guard))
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
        started = !bound_vtable && !has_failed && become_primary(all_threads);
        nt.unlock_loader(0, cookie);
    }
    reentry_guard_leave(&guard);
    if (started) {
        threads_adopt(&profiler);
        sampler_thread_await_start(&profiler.sampler_thread);
    }
    *nt_last_error() = last_error;
    return runtime_running();
}

void runtime_await_sampler(void)
{
    if (profiler_is_running(&profiler))
        sampler_thread_await_start(&profiler.sampler_thread);
}

bool runtime_is_bound_here(void)
{
    return !profiler.process_id && bound_process_id == nt_process_id();
}
