/* runtime/sampler_loop.c: the thread that drives the sampler, and the desk that it shares. */
#include "base/bytes.h"
#include "runtime/core/process_tree.h"
#include "runtime/core/profiler.h"
#include "runtime/core/threads.h"
#include "runtime/cygwin/cygwin.h"
#include "runtime/detach.h"
#include "runtime/hooks/exits.h"
#include "runtime/hooks/loader.h"
#include "runtime/hooks/suspensions.h"
#include "win/handles.h"

#define MS UINT64_C(1000000)
#define MAX_SLEEP_NS (50 * MS) /* at low rates, ended threads must still be seen soon */
#define DEAD_HOLDER UINT32_MAX
#define LATE_NS (1 * MS)
#define DESK_TIMEOUT_NS (5000 * MS)
#define HOLDER_TIMEOUT_NS (2000 * MS)
#define MIN_SEARCH_SPACING_NS (100 * MS)

enum {
    STACK_BYTES = 256 * 1024,
    HIGH_RESOLUTION_TIMER = 2, /* CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, from Windows 10 1803 */
    SEARCH_SHARE = 100,        /* listing threads takes a hundredth of the time at most */
    MAX_PERIODS_BEHIND = 4,
    MAX_REPLACEMENTS = 16
};

enum request { NOT_LISTENING, LISTENING, END_REQUESTED, END_DONE };

static uint32_t desk_holder; /* a thread's id */
static uint32_t desk_wanted; /* a waiter keeps setting it, so one that is killed leaves no claim */
static uint32_t request;
static uint32_t crash_code;
static struct suspend_gate
    awake; /* the sampler's thread has it, as for a capture, except in its sleep */
static uint32_t replacements;
static HANDLE timer; /* a replacement takes it over */

static bool try_desk(uint32_t *holder)
{
    return __atomic_compare_exchange_n(&desk_holder, holder, nt_thread_id(), false,
                                       __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

bool desk_take(void)
{
    uint64_t deadline_ns = nt_now_ns() + DESK_TIMEOUT_NS;
    uint32_t holder = 0;
    bool taken = false;
    /* Once the sampler's thread has been killed, so have all the others. */
    while (!(taken = try_desk(&holder)) && holder != nt_thread_id() && holder != DEAD_HOLDER &&
           WaitForSingleObject(profile.system.sampler_thread, 0) == WAIT_TIMEOUT &&
           nt_pause_until(deadline_ns)) {
        __atomic_store_n(&desk_wanted, 1, __ATOMIC_RELAXED);
        holder = 0;
    }
    __atomic_store_n(&desk_wanted, 0, __ATOMIC_RELAXED);
    return taken;
}

void desk_leave(void)
{
    __atomic_store_n(&desk_holder, 0, __ATOMIC_RELEASE);
}

bool desk_note_death(uint32_t thread_id)
{
    return __sync_bool_compare_and_swap(&desk_holder, thread_id, DEAD_HOLDER);
}

int32_t desk_do(int32_t (*job)(void *context), void *context)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(&state);
    if (status != TICKPROF_OK)
        return status;
    struct own_work work = own_work_begin(state);
    status = TICKPROF_BUSY;
    if (desk_take()) {
        uint64_t start_ns = nt_now_ns();
        status =
            profile_is_running() && !profile_is_finished() ? job(context) : TICKPROF_NOT_RUNNING;
        if (status == TICKPROF_OK)
            sampler_bill_overhead(&profile.sampler, nt_thread_id(), nt_now_ns() - start_ns);
        desk_leave();
    }
    own_work_end(work);
    return status;
}

/* The sampler gives way to the program's threads, and never waits. */
static bool sit_down(void)
{
    uint32_t holder = 0;
    return !__atomic_exchange_n(&desk_wanted, 0, __ATOMIC_RELAXED) && try_desk(&holder);
}

static bool is_last_thread(void)
{
    enum { QUERY_IS_LAST = 12 };
    ULONG is_last = 0;
    nt.query_thread(NT_THIS_THREAD, QUERY_IS_LAST, &is_last, sizeof is_last, NULL);
    return is_last != 0;
}

/* Adds the threads that sent no notice. Returns false if the sampler's is the only one. */
static bool search_for_threads(void)
{
    struct vector ids = {0};
    bool others = windows_list_threads(&ids) ? ids.count > 1 : !is_last_thread();
    if (ids.count > 1 && sit_down()) {
        for (size_t i = 0; i < ids.count && !profile_is_finished(); i++) {
            uint32_t id = ((const uint32_t *)ids.items)[i];
            if (id != profile.sampler_id && !sampler_knows(&profile.sampler, id))
                threads_add_found(id);
        }
        profile.sampler.wants_search = false;
        desk_leave();
    }
    vector_free(&ids);
    return others;
}

/* A plain sleep lasts until the next 15.6 ms tick on Windows, and raising the timer resolution
   would change the program's own sleeps. Under Wine it is the finer and cheaper way. */
static HANDLE make_timer(void)
{
    return nt_is_wine ? NULL
                      : handle_keep(CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER,
                                                           TIMER_ALL_ACCESS));
}

/* Only while it sleeps may the program suspend or kill the sampler's thread. */
static void sleep_for(uint64_t duration_ns)
{
    LARGE_INTEGER relative = {.QuadPart = -(int64_t)(duration_ns / 100)};
    suspend_gate_leave(&awake);
    if (timer && SetWaitableTimer(timer, &relative, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, (DWORD)(duration_ns / MS) + 100);
    else
        nt_sleep_ns(duration_ns);
    suspend_gate_enter(&awake, HOLDER_TIMEOUT_NS);
}

void sampler_thread_hold(void)
{
    if (WaitForSingleObject(profile.system.sampler_thread, 0) != WAIT_TIMEOUT)
        suspend_gate_leave(&awake); /* it died in a round */
    suspend_gate_close(&awake);
}

void sampler_thread_release(void)
{
    suspend_gate_open(&awake);
}

struct schedule {
    uint64_t sample_ns;
    uint64_t wake_ns; /* when the last sleep was to end */
    uint64_t search_ns;
    bool wants_search;
    bool alone;
};

static void take_turn(struct schedule *schedule)
{
    struct sampler *sampler = &profile.sampler;
    uint64_t now_ns = nt_now_ns();
    /* The second case is a rate that has been raised. */
    bool due = now_ns >= schedule->sample_ns ||
               schedule->sample_ns - now_ns > UINT64_C(2000000000) / profile.settings.rate_hz;
    if (!sit_down()) {
        /* With no list of threads to go by, it must keep asking whether it is the last. */
        schedule->alone |= __atomic_load_n(&desk_holder, __ATOMIC_RELAXED) == DEAD_HOLDER;
        return;
    }
    if (!profile_is_finished()) {
        profile.system.stopped_ns = 0;
        /* A sample that fell due while the program had this thread suspended would show the moment
           of its resumption, and be given the time before. */
        bool was_missed = suspensions_held_sampler(schedule->wake_ns);
        if (was_missed)
            sampler_skip_gap(sampler);
        sampler_round(sampler, due && !was_missed);
        /* Wine gives the sampler no priority, so it may wait for the very thread that it is after.
         */
        if (nt_is_wine && profile.system.stopped_ns > schedule->wake_ns + LATE_NS)
            sampler->header->late_rounds++;
        loader_read_files();
    }
    if (due) {
        uint64_t period_ns = sampler_next_period_ns(sampler);
        schedule->sample_ns = max_u64(min_u64(schedule->sample_ns, now_ns),
                                      excess_u64(now_ns, MAX_PERIODS_BEHIND * period_ns)) +
                              period_ns;
    }
    schedule->alone = sampler->threads.count == 0;
    schedule->wants_search |= sampler->wants_search;
    desk_leave();
}

static DWORD WINAPI run(void *unused)
{
    (void)unused;
    suspend_gate_enter(&awake, HOLDER_TIMEOUT_NS);
    threads_adopt(true);
    cygwin_refuse_signals();
    uint32_t expected = NOT_LISTENING;
    __atomic_compare_exchange_n(&request, &expected, LISTENING, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
    if (desk_take()) {
        sampler_calibrate(&profile.sampler, &(struct thread_info){.handle = NT_THIS_THREAD});
        desk_leave();
    }
    if (!timer)
        timer = make_timer();
    uint64_t period_ns = 1000000000U / profile.settings.rate_hz;
    struct schedule schedule = {.sample_ns = nt_now_ns() + period_ns / 2,
                                .search_ns = nt_now_ns() + MIN_SEARCH_SPACING_NS,
                                .wants_search = true};
    if (process_tree_config() && process_tree_config()->kind == LAUNCH_ATTACH)
        search_for_threads();
    while (!profile_is_finished() && !detach_is_due()) {
        period_ns = 1000000000U / __atomic_load_n(&profile.settings.rate_hz, __ATOMIC_RELAXED);
        /* Some rest in any case, so that the threads just resumed get to run. */
        uint64_t rest_ns = max_u64(excess_u64(schedule.sample_ns, nt_now_ns()), period_ns / 4);
        rest_ns = min_u64(rest_ns, MAX_SLEEP_NS);
        schedule.wake_ns = nt_now_ns() + rest_ns;
        sleep_for(rest_ns);
        if (__atomic_load_n(&request, __ATOMIC_SEQ_CST) == END_REQUESTED)
            profile_end();
        take_turn(&schedule);
        output_warn_of_recording(&profile.output);
        loader_catch_up();
        uint64_t now_ns = nt_now_ns();
        if (!schedule.alone && (!schedule.wants_search || now_ns < schedule.search_ns))
            continue;
        /* Without this thread the process would have ended, with its last thread's exit code. */
        if (!search_for_threads() && schedule.alone) {
            profile_end(); /* takes in threads that have come and gone since the last round */
            ExitProcess(exits_last_exit_code());
        }
        schedule.wants_search = false;
        schedule.search_ns =
            now_ns + max_u64(MIN_SEARCH_SPACING_NS, SEARCH_SHARE * (nt_now_ns() - now_ns));
    }
    __atomic_store_n(&request, END_DONE, __ATOMIC_SEQ_CST);
    handle_close(timer);
    timer = NULL;
    if (!profile_is_finished()) {
        DWORD last_exit_code = profile.sampler.last_exit_code;
        detach();
        suspend_gate_leave(&awake);
        return last_exit_code;
    }
    /* Ending here would send the program's DLLs a notice while the process is ending. */
    while (profile_is_running()) {
        sleep_for(MAX_SLEEP_NS);
        /* A crashed thread can die alone, of a second fault. We must not outlive the program. */
        uint32_t code = __atomic_load_n(&crash_code, __ATOMIC_RELAXED);
        if (code && !exits_process_is_ending() && !search_for_threads())
            nt.terminate_process(NT_THIS_PROCESS, (NTSTATUS)code);
    }
    suspend_gate_leave(&awake);
    return 0;
}

bool sampler_thread_make(void)
{
    DWORD id = 0;
    HANDLE thread = handle_keep(CreateThread(
        NULL, STACK_BYTES, run, NULL, CREATE_SUSPENDED | STACK_SIZE_PARAM_IS_A_RESERVATION, &id));
    if (!thread)
        return false;
    request = NOT_LISTENING;
    profile.sampler_id = id;
    profile.system.sampler_thread = thread;
    SetThreadPriority(thread, THREAD_PRIORITY_TIME_CRITICAL);
    return true;
}

/* The old handle stays open, since other threads may be asking it whether the sampler lives. */
void sampler_thread_replace(struct cpu_reading used)
{
    request = NOT_LISTENING;
    if (profile_is_finished() || replacements == MAX_REPLACEMENTS || !sampler_thread_make())
        return;
    replacements++;
    profile.system.killed_samplers = used;
    nt.resume_thread(profile.system.sampler_thread, NULL);
}

void sampler_thread_end_profile(uint32_t exception_code)
{
    __atomic_store_n(&crash_code, exception_code, __ATOMIC_RELAXED);
    uint32_t expected = LISTENING;
    if (nt_thread_id() == profile.sampler_id ||
        (!__atomic_compare_exchange_n(&request, &expected, END_REQUESTED, false, __ATOMIC_SEQ_CST,
                                      __ATOMIC_SEQ_CST) &&
         expected == NOT_LISTENING)) {
        profile_end();
        return;
    }
    suspend_gate_close_forever(&profile.gate);
    suspensions_release_sampler();
    uint64_t deadline_ns = nt_now_ns() + DESK_TIMEOUT_NS;
    while (__atomic_load_n(&request, __ATOMIC_SEQ_CST) != END_DONE && nt_pause_until(deadline_ns))
        continue;
}
