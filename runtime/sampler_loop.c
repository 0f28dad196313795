/* runtime/sampler_loop.c: times the sampler's rounds, and does the runtime's chores between them.
 */
#include "runtime/sampler_loop.h"

#include "base/bytes.h"
#include "runtime/api/control.h"
#include "runtime/call_cost.h"
#include "runtime/core/commits.h"
#include "runtime/core/counters.h"
#include "runtime/core/heap.h"
#include "runtime/core/sampler_lock.h"
#include "runtime/core/sampler_thread.h"
#include "runtime/cygwin/cygwin.h"
#include "runtime/detach.h"
#include "runtime/hooks/loader.h"
#include "runtime/hooks/notices.h"
#include "runtime/output/finish.h"
#include "runtime/output/module_files.h"
#include "runtime/output/process_record.h"
#include "runtime/output/recording_file.h"
#include "sampler/windows/thread_list.h"

#define MAX_SLEEP_NS (50 * MS) /* at low rates, ended threads must still be seen soon */
#define FIRST_RECALIBRATION_NS (500 * MS)
#define WORKERS_START_NS (3000 * MS)
#define LATE_NS (1 * MS)
#define MIN_SEARCH_SPACING_NS (100 * MS)

enum {
    SEARCH_SHARE = 100, /* listing threads takes a hundredth of the time at most */
    MAX_PERIODS_BEHIND = 4
};

struct loop {
    uint64_t sample_ns;      /* when the next round is due */
    uint64_t wake_ns;        /* when the last sleep was to end */
    uint64_t chores_ns;      /* how long they have taken since the last round */
    uint64_t search_ns;      /* the earliest time for another search for threads */
    uint64_t calibration_ns; /* when the next is due, from the start */
    struct call_costs call_costs;
    bool wants_search;
    bool may_be_alone;
    bool has_put_off_search;
};

static bool is_last_thread(void)
{
    enum { QUERY_IS_LAST = 12 };
    ULONG is_last = 0;
    nt.query_thread(NT_THIS_THREAD, QUERY_IS_LAST, &is_last, sizeof is_last, NULL);
    return is_last != 0;
}

/* Adds the threads that sent no notice. Returns false if only the profiler's own are left. */
static bool search_for_threads(struct profiler *profiler)
{
    struct vector ids = {0};
    bool is_listed = thread_list_read(&ids, NT_THIS_PROCESS);
    if (workers_are_being_made(&profiler->workers)) {
        vector_free(&ids);
        return true;
    }
    size_t count = 0;
    for (size_t i = 0; i < ids.count; i++) {
        uint32_t *items = ids.items;
        if (!profiler_owns_thread(profiler, items[i]))
            items[count++] = items[i];
    }
    if (count && sampler_lock_try(profiler)) {
        for (size_t i = 0; i < count && !profiler_is_finished(profiler); i++) {
            uint32_t id = ((const uint32_t *)ids.items)[i];
            if (!sampler_knows(&profiler->sampler, id))
                threads_add_found(profiler, id);
        }
        profiler->sampler.wants_search = false;
        sampler_lock_release(profiler);
    }
    vector_free(&ids);
    return is_listed ? count > 0 : !is_last_thread();
}

static uint64_t period_ns(const struct profiler *profiler)
{
    return 1000000000U / __atomic_load_n(&profiler->sampler.header->rate_hz, __ATOMIC_RELAXED);
}

static void calibrate(struct profiler *profiler)
{
    sampler_calibrate(&profiler->sampler, &(struct thread_info){.handle = NT_THIS_THREAD});
}

static void run_round(struct profiler *profiler, struct loop *loop)
{
    struct sampler *sampler = &profiler->sampler;
    uint64_t now_ns = nt_now_ns();
    /* The second case is a rate that has been raised. */
    bool due = now_ns >= loop->sample_ns || loop->sample_ns - now_ns > 2 * period_ns(profiler);
    if (!sampler_lock_try(profiler)) {
        /* With no list of threads to go by, it must keep asking whether it is the last. */
        loop->may_be_alone |= sampler_lock_is_abandoned(profiler);
        return;
    }
    if (!profiler_is_finished(profiler)) {
        /* Among many busy threads chores are slow, as rounds are. That is no gap in sampling. */
        sampler->attended_ns = min_u64(sampler->attended_ns + loop->chores_ns, nt_now_ns());
        loop->chores_ns = 0;
        /* A sample that fell due while the program had this thread suspended would show the moment
           of its resumption, and be given the time before. */
        bool was_missed = sampler_thread_was_suspended(&profiler->sampler_thread, loop->wake_ns);
        if (was_missed)
            sampler_skip_gap(sampler);
        profiler->system.stopped_ns = 0;
        sampler_round(sampler, due && !was_missed);
        /* Without priority, the sampler may wait for a core behind the thread that it is after. */
        if (!capabilities.has_thread_priorities &&
            profiler->system.stopped_ns > loop->wake_ns + LATE_NS)
            sampler->header->late_rounds++;
        control_end_delay(profiler);
        if (sampler->reads_clocks)
            counters_record(profiler);
        heap_record_level(profiler);
        commits_read_process(profiler, false);
        call_costs_measure(&loop->call_costs, profiler);
        process_tree_report_work(&profiler->tree, sampler->header);
        module_files_read_new(&profiler->modules);
        /* The first spin may have been disturbed, and the program may never run without a break. */
        if (profiler_elapsed_ns(profiler) >= loop->calibration_ns) {
            calibrate(profiler);
            loop->calibration_ns *= 2;
        }
    }
    if (due) {
        uint64_t next_ns = sampler_next_period_ns(sampler);
        loop->sample_ns = max_u64(min_u64(loop->sample_ns, now_ns),
                                  excess_u64(now_ns, MAX_PERIODS_BEHIND * next_ns)) +
                          next_ns;
    }
    loop->may_be_alone = sampler->threads.count == 0;
    loop->wants_search |= sampler->wants_search;
    /* A search would hold up the making of workers, and find threads that are about to register. */
    if (sampler->slow_visits_ns && sampler->running_count > 1 && !loop->has_put_off_search) {
        loop->search_ns = max_u64(loop->search_ns, now_ns + WORKERS_START_NS);
        loop->has_put_off_search = true;
    }
    sampler_lock_release(profiler);
}

static void search_if_due(struct profiler *profiler, struct loop *loop)
{
    uint64_t now_ns = nt_now_ns();
    if (!loop->may_be_alone && (!loop->wants_search || now_ns < loop->search_ns))
        return;
    /* Without this thread the process would have ended, with its last thread's exit code. */
    if (!search_for_threads(profiler) && loop->may_be_alone) {
        finish_profile(
            profiler); /* takes in threads that have come and gone since the last round */
        uint32_t status = notices_last_exit_code(profiler);
        process_record_ending(profiler, RECORD_EXITED, status);
        ExitProcess(status);
    }
    loop->wants_search = false;
    loop->search_ns =
        now_ns + max_u64(MIN_SEARCH_SPACING_NS, SEARCH_SHARE * (nt_now_ns() - now_ns));
}

static void sample_until_the_end(struct profiler *profiler)
{
    struct sampler_thread *self = &profiler->sampler_thread;
    struct loop loop = {.sample_ns = nt_now_ns() + period_ns(profiler) / 2,
                        .search_ns = nt_now_ns() + MIN_SEARCH_SPACING_NS,
                        .calibration_ns = FIRST_RECALIBRATION_NS,
                        .wants_search = true};
    while (!profiler_is_finished(profiler) && !process_tree_wants_detach(&profiler->tree)) {
        /* Some rest in any case, so that the threads just resumed get to run. */
        uint64_t rest_ns =
            max_u64(excess_u64(loop.sample_ns, nt_now_ns()), period_ns(profiler) / 4);
        rest_ns = min_u64(rest_ns, MAX_SLEEP_NS);
        loop.wake_ns = nt_now_ns() + rest_ns;
        sampler_thread_sleep(self, rest_ns);
        if (__atomic_load_n(&self->end_request, __ATOMIC_SEQ_CST) == END_REQUESTED)
            finish_profile(profiler);
        run_round(profiler, &loop);
        uint64_t chores_start_ns = nt_now_ns();
        output_warn_of_recording(&profiler->output);
        workers_start(&profiler->workers);
        loader_catch_up(profiler);
        search_if_due(profiler, &loop);
        loop.chores_ns += nt_now_ns() - chores_start_ns;
    }
}

void sampler_loop_mark_thread(void *context)
{
    threads_adopt_new(context);
    cygwin_refuse_signals();
}

DWORD WINAPI sampler_loop(void *context)
{
    struct profiler *profiler = context;
    struct sampler_thread *self = &profiler->sampler_thread;
    sampler_loop_mark_thread(profiler);
    sampler_thread_begin(self);
    process_tree_note_sampler(&profiler->tree);
    if (profiler->sampler.is_starting_up || process_tree_is_attached(&profiler->tree))
        search_for_threads(profiler);
    if (sampler_lock_take(profiler)) {
        calibrate(profiler);
        if (self->replacements && !profiler_is_finished(profiler))
            sampler_check_for_gap(&profiler->sampler, SAMPLER_GAP_NS);
        if (!profiler_is_finished(profiler))
            sampler_begin(&profiler->sampler);
        sampler_lock_release(profiler);
    }
    __sync_bool_compare_and_swap(&self->end_request, END_NOT_HEARD, END_AWAITED);
    sample_until_the_end(profiler);
    __atomic_store_n(&self->end_request, END_DONE, __ATOMIC_SEQ_CST);
    if (!profiler_is_finished(profiler)) {
        DWORD exit_code = profiler->sampler.last_exit_code;
        detach(profiler);
        return exit_code;
    }
    /* Ending here would send the program's DLLs a notice while the process is ending. */
    while (profiler_is_running(profiler)) {
        sampler_thread_sleep(self, MAX_SLEEP_NS);
        /* A crashed thread can die alone, of a second fault. We must not outlive the program. */
        uint32_t code = __atomic_load_n(&self->crash_code, __ATOMIC_RELAXED);
        if (code && !profiler_process_is_ending(profiler) && !search_for_threads(profiler))
            nt.terminate_process(NT_THIS_PROCESS, (NTSTATUS)code);
    }
    workers_end(&profiler->workers);
    sampler_thread_end(self);
    return 0;
}
