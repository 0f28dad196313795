/* runtime/hooks/exits.c: the ways in which a process ends.

   ExitProcess and TerminateProcess reach ntdll through kernel32's own import table. Catching them
   there covers every caller, the C runtimes and the default Ctrl-C handler too, and changes no
   pointer that the program can see. DLL_PROCESS_DETACH would be too late: see
   sampler/windows/suspend_gate.h. */
#include "runtime/hooks/exits.h"

#include "base/bytes.h"
#include "dllhook/intercept.h"
#include "runtime/calls.h"
#include "runtime/core/profiler.h"
#include "runtime/core/threads.h"
#include "runtime/hooks/suspensions.h"
#include "runtime/output/gmon_files.h"
#include "runtime/output/losses.h"
#include "win/handles.h"
#include "win/log.h"

typedef LPTOP_LEVEL_EXCEPTION_FILTER WINAPI set_filter_function(LPTOP_LEVEL_EXCEPTION_FILTER);

enum { SAMPLER_END_TIMEOUT_MS = 1000, VICTIM_TIMEOUT_MS = 100, DEAD_SAMPLER_GAP_NS = 100000000 };

static set_filter_function *real_set_filter;
static any_function *kernel32_set_filter;
static LPTOP_LEVEL_EXCEPTION_FILTER program_filter;
static uint32_t process_is_ending;

/* The thread that sent the last notice of its end: its state, or if it has none, a handle. */
static const struct thread_state *last_state;
static HANDLE last_stateless;

bool exits_process_is_ending(void)
{
    return __atomic_load_n(&process_is_ending, __ATOMIC_RELAXED) != 0;
}

static bool sampler_ends_within(DWORD timeout_ms)
{
    struct own_work work = own_work_begin(threads_adopt(false));
    bool ended = WaitForSingleObject(profile.system.sampler_thread, timeout_ms) == WAIT_OBJECT_0;
    own_work_end(work);
    return ended;
}

/* For the holder of the desk. A thread that has written the files is on its way to kill the others,
   and would leave a second writer's file cut short. */
static bool is_my_turn_to_save(void)
{
    static uint32_t saver_id;
    if (!saver_id)
        saver_id = nt_thread_id();
    return saver_id == nt_thread_id() || sampler_ends_within(0);
}

/* Without the desk the clocks cannot be read, so all that is known is how long ago they were. */
static void flush_for_good(bool has_desk, uint64_t end_ns)
{
    struct sampler *sampler = &profile.sampler;
    uint64_t gap_ns = excess_u64(end_ns, sampler->attended_ns);
    uint64_t min_ns = !has_desk || sampler_ends_within(0) ? DEAD_SAMPLER_GAP_NS : SAMPLER_GAP_NS;
    if (has_desk &&
        suspensions_held_sampler(sampler->attended_ns + 1000000000U / profile.settings.rate_hz))
        sampler_skip_gap(sampler);
    if (has_desk ? sampler_check_for_gap(sampler, min_ns) : gap_ns >= min_ns)
        losses_note_stopped_sampler(gap_ns);
    if (has_desk)
        sampler_flush(sampler, true);
    else if (gap_ns >= min_ns)
        sampler->header->gap_ns += gap_ns;
}

void profile_end(void)
{
    if (!profile_is_running())
        return;
    struct own_work work = own_work_begin(threads_adopt(false));
    uint64_t end_ns = nt_now_ns();
    suspend_gate_close_forever(&profile.gate);
    bool has_desk = desk_take();
    uint32_t *flags = &profile.writer.header->flags;
    if (!profile_is_finished())
        flush_for_good(has_desk, end_ns);
    __atomic_fetch_or(flags, RECORD_FINISHED, __ATOMIC_RELAXED);
    /* The recording is sound at any moment, so even without the desk there is a profile. */
    if (!has_desk || is_my_turn_to_save())
        save_gmon_files();
    if (has_desk)
        desk_leave();
    own_work_end(work);
}

static void end_with_process(void)
{
    __atomic_store_n(&process_is_ending, 1, __ATOMIC_RELAXED);
    suspend_gate_close_forever(
        &profile.gate); /* a profile that is being detached stops threads too */
    profile_end();
}

void exits_clean_up(bool for_good)
{
    if (for_good) {
        profile_end();
        __atomic_store_n(&profile.state, PROFILE_ENDED, __ATOMIC_RELEASE);
        calls_reconsider();
        /* The last thread to end gives the process its exit code. Inside DllMain this times out. */
        sampler_ends_within(SAMPLER_END_TIMEOUT_MS);
    } else if (exits_process_is_ending()) {
        profile_end();
    }
}

/* The loader's lock orders the notices. */
static void note_leaving(struct thread_state *state)
{
    handle_close(last_stateless);
    last_stateless =
        state ? NULL
              : handle_keep(OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, nt_thread_id()));
    last_state = state;
    if (state)
        windows_thread_leave(&state->thread);
}

uint32_t exits_last_exit_code(void)
{
    /* By now the sampler has released the state of every thread that it had room for. */
    HANDLE lost = last_state && last_state->thread.info.leaving ? last_state->thread.info.handle
                                                                : last_stateless;
    DWORD code = 0;
    return lost && GetExitCodeThread(lost, &code) ? code : profile.sampler.last_exit_code;
}

void exits_notice(uint32_t reason)
{
    if (!profile_is_running())
        return;
    if (reason == DLL_THREAD_ATTACH) {
        threads_adopt(true);
    } else if (reason == DLL_THREAD_DETACH) {
        struct own_work work = own_work_begin(threads_adopt(false));
        note_leaving(work.state);
        suspensions_note_thread_end();
        own_work_end(work);
    } else if (reason == DLL_PROCESS_DETACH &&
               (exits_process_is_ending() || sampler_ends_within(0))) {
        /* A dead sampler means that the process is ending, by a way that was not caught. */
        end_with_process();
    }
}

static void NTAPI on_exit_process(NTSTATUS status)
{
    end_with_process();
    nt.exit_process(status);
}

static bool is_this_process(HANDLE process)
{
    return process == NT_THIS_PROCESS ||
           threads_id_of(process, GetProcessId, PROCESS_QUERY_LIMITED_INFORMATION) ==
               nt_process_id();
}

/* A thread that was killed at the desk would keep it, and sampling would stop for good. The
   sampler's own is really killed, since the program may wait for that, and is then replaced. */
static NTSTATUS NTAPI on_terminate_thread(HANDLE thread, NTSTATUS status)
{
    uint32_t id = profile_is_running() && !profile_is_finished()
                      ? threads_id_of(thread, GetThreadId, THREAD_QUERY_LIMITED_INFORMATION)
                      : 0;
    if (!id || id == nt_thread_id())
        return nt.terminate_thread(thread, status);
    struct own_work work = own_work_begin(threads_current());
    HANDLE victim = handle_keep(OpenThread(SYNCHRONIZE, FALSE, id));
    bool is_sampler = id == profile.sampler_id;
    if (is_sampler)
        sampler_thread_hold();
    bool has_desk = desk_take();
    bool kills_sampler = has_desk && profile_is_running() && id == profile.sampler_id;
    struct cpu_reading used = {0};
    if (kills_sampler)
        used = system_sampler_clock(&profile.system);
    else if (has_desk && profile_is_running())
        sampler_save_name(&profile.sampler, id);
    NTSTATUS outcome = nt.terminate_thread(thread, status);
    /* Until it has ended, the thread may still run. */
    if (victim && NT_SUCCESS(outcome))
        WaitForSingleObject(victim, VICTIM_TIMEOUT_MS);
    handle_close(victim);
    if (kills_sampler && NT_SUCCESS(outcome))
        sampler_thread_replace(used);
    if (is_sampler)
        sampler_thread_release();
    if (has_desk)
        desk_leave();
    else if (NT_SUCCESS(outcome) && desk_note_death(id))
        log_string("a thread was killed inside the profiler, so time is no longer sampled");
    own_work_end(work);
    return outcome;
}

static NTSTATUS NTAPI on_terminate_process(HANDLE process, NTSTATUS status)
{
    if (is_this_process(process))
        end_with_process();
    return nt.terminate_process(process, status);
}

/* The program's own filter goes first, since it may mend the fault and go on. */
static LONG WINAPI on_crash(EXCEPTION_POINTERS *exception)
{
    LPTOP_LEVEL_EXCEPTION_FILTER filter = __atomic_load_n(&program_filter, __ATOMIC_ACQUIRE);
    LONG verdict = filter ? filter(exception) : EXCEPTION_CONTINUE_SEARCH;
    if (verdict != EXCEPTION_CONTINUE_EXECUTION && profile_is_running())
        sampler_thread_end_profile(exception->ExceptionRecord->ExceptionCode);
    return verdict;
}

static LPTOP_LEVEL_EXCEPTION_FILTER WINAPI on_set_filter(LPTOP_LEVEL_EXCEPTION_FILTER filter)
{
    struct own_work work = own_work_begin(threads_adopt(false));
    LPTOP_LEVEL_EXCEPTION_FILTER on_top = real_set_filter(on_crash);
    own_work_end(work);
    LPTOP_LEVEL_EXCEPTION_FILTER before = __atomic_load_n(&program_filter, __ATOMIC_ACQUIRE);
    if (on_top != on_crash) {
        /* A filter was set behind our back and may pass on to ours, so ours must not go above it.
         */
        real_set_filter(filter);
        return on_top;
    }
    if (filter != on_crash)
        __atomic_store_n(&program_filter, filter, __ATOMIC_RELEASE);
    return before;
}

void exits_open(void)
{
    real_set_filter = (set_filter_function *)nt_find_behind_kernel32("SetUnhandledExceptionFilter");
    kernel32_set_filter = nt_find(L"kernel32.dll", "SetUnhandledExceptionFilter");
    program_filter = real_set_filter(on_crash);
}

bool exits_intercept(struct module *module)
{
    const struct intercept intercepts[] = {
        {"RtlExitUserProcess", (any_function *)nt.exit_process, (any_function *)on_exit_process},
        {"ExitProcess", (any_function *)nt.exit_process, (any_function *)on_exit_process},
        {"NtTerminateProcess", (any_function *)nt.terminate_process,
         (any_function *)on_terminate_process},
        {"NtTerminateThread", (any_function *)nt.terminate_thread,
         (any_function *)on_terminate_thread},
        {"SetUnhandledExceptionFilter", kernel32_set_filter, (any_function *)on_set_filter},
        {"SetUnhandledExceptionFilter", (any_function *)real_set_filter,
         (any_function *)on_set_filter}};
    /* CloseHandle and SetHandleInformation. Other callers meet the system's own protection. */
    const struct intercept of_handles[] = {
        {"NtClose", (any_function *)nt.close, (any_function *)handles_on_close},
        {"NtSetInformationObject", (any_function *)nt.set_object,
         (any_function *)handles_on_set_information}};
    if (module->record && text_starts_caseless(record_module_name(module->record), "kernel") &&
        module->record->flags & RECORD_MODULE_SYSTEM)
        intercept_imports(module, of_handles, COUNT_OF(of_handles));
    return intercept_imports(module, intercepts, COUNT_OF(intercepts));
}
