/* runtime/output/finish.c: the last reading of the clocks, and who then writes the files. */
#include "runtime/output/finish.h"

#include "runtime/core/commits.h"
#include "runtime/core/counters.h"
#include "runtime/core/counting.h"
#include "runtime/core/heap.h"
#include "runtime/core/heap_ending.h"
#include "runtime/core/heap_lock.h"
#include "runtime/core/sampler_lock.h"
#include "runtime/core/sampler_thread.h"
#include "runtime/output/gmon_files.h"
#include "runtime/output/losses.h"
#include "sampler/lifetime.h"
#include "win/log.h"

enum { SAMPLER_END_TIMEOUT_MS = 1000, DEAD_SAMPLER_GAP_NS = 100000000 };

/* For the holder of the sampler lock. A thread that has written the files is on its way to kill the
   others, and would leave a second writer's file cut short. */
static bool is_my_turn_to_save(struct profiler *profiler)
{
    if (!profiler->output.saver_id)
        profiler->output.saver_id = nt_thread_id();
    return profiler->output.saver_id == nt_thread_id() || sampler_thread_ends_within(profiler, 0);
}

static void flush_for_good(struct profiler *profiler, uint64_t end_ns)
{
    struct sampler *sampler = &profiler->sampler;
    uint64_t gap_ns = excess_u64(end_ns, sampler->attended_ns);
    uint64_t due_ns = sampler->attended_ns + 1000000000U / sampler->header->rate_hz;
    bool is_dead = sampler_thread_ends_within(profiler, 0);
    bool was_suspended = sampler_thread_was_suspended(&profiler->sampler_thread, due_ns);
    if (was_suspended)
        sampler_skip_gap(sampler);
    if (sampler_check_for_gap(sampler, is_dead ? DEAD_SAMPLER_GAP_NS : SAMPLER_GAP_NS) ||
        (was_suspended && is_dead && gap_ns >= DEAD_SAMPLER_GAP_NS))
        losses_note_stopped_sampler(&profiler->losses, gap_ns);
    counters_record(profiler);
    heap_record_level(profiler);
    commits_read_process(profiler, true);
    sampler_flush(sampler, true);
    heap_ending_note(profiler);
}

/* The lock's holder has died or is stuck, so the threads' clocks cannot be read. What they have
   used since shows as the process's unexplained time. */
static void end_without_lock(struct profiler *profiler, uint64_t end_ns)
{
    uint64_t gap_ns = excess_u64(end_ns, profiler->sampler.attended_ns);
    if (gap_ns < DEAD_SAMPLER_GAP_NS)
        return;
    losses_note_stopped_sampler(&profiler->losses, gap_ns);
    sampler_end_in_gap(&profiler->sampler);
}

void finish_profile(struct profiler *profiler)
{
    if (!profiler_is_running(profiler))
        return;
    bool is_stuck =
        __atomic_load_n(&profiler->sampler_thread.end_request, __ATOMIC_SEQ_CST) == END_GIVEN_UP;
    struct own_work work = own_work_begin(threads_adopt(profiler));
    uint64_t end_ns = nt_now_ns();
    suspend_gates_close_forever(&profiler->gates);
    bool has_lock = !is_stuck && sampler_lock_take(profiler);
    if (!profiler_is_finished(profiler) && has_lock)
        flush_for_good(profiler, end_ns);
    else if (!profiler_is_finished(profiler))
        end_without_lock(profiler, end_ns);
    else if (has_lock)
        lifetime_bill_shut_down(&profiler->sampler, nt_thread_id());
    __atomic_fetch_or(&profiler->writer.header->flags, RECORD_FINISHED, __ATOMIC_RELAXED);
    /* The recording is sound at any moment, so even without the lock there is a profile. */
    if (has_lock ? is_my_turn_to_save(profiler) : !is_stuck)
        gmon_files_save(profiler);
    if (has_lock) {
        lifetime_bill_own_work(&profiler->sampler);
        sampler_lock_release(profiler);
    }
    own_work_end(work);
}

/* From here on only the launcher, if there is one, can take samples. */
static void hand_over(struct profiler *profiler)
{
    const struct thread_state *state = threads_current();
    if (profiler_is_running(profiler) &&
        !sampler_is_paused(&profiler->sampler,
                           state ? &state->thread.info : &(struct thread_info){0}))
        process_tree_note_ending(&profiler->tree, nt_thread_id());
}

void finish_with_process(struct profiler *profiler)
{
    __atomic_store_n(&profiler->process_is_ending, 1, __ATOMIC_RELAXED);
    suspend_gates_close_forever(&profiler->gates); /* detaching suspends threads too */
    suspend_gates_end_waiting(&profiler->gates);
    finish_profile(profiler);
    hand_over(profiler);
    if (heap_is_on(profiler))
        heap_lock_keep(&profiler->heap.lock);
}

void finish_on_sampler_thread(struct profiler *profiler)
{
    struct sampler_thread *sampler = &profiler->sampler_thread;
    sampler_thread_force_resume(profiler);
    if (nt_thread_id() == sampler->id || sampler_thread_ends_within(profiler, 0) ||
        __sync_val_compare_and_swap(&sampler->end_request, END_AWAITED, END_REQUESTED) ==
            END_NOT_HEARD) {
        finish_profile(profiler);
        return;
    }
    suspend_gates_close_forever(&profiler->gates);
    if (sampler_thread_await_finish(profiler))
        return;
    finish_profile(profiler);
    log_string("the files for gprof were not written, as a stopped thread holds a lock that "
               "they need; 'tickprof export --format gmon' makes them from the recording");
}

void finish_after_crash(struct profiler *profiler, uint32_t exception_code)
{
    __atomic_store_n(&profiler->sampler_thread.crash_code, exception_code, __ATOMIC_RELAXED);
    finish_on_sampler_thread(profiler);
    hand_over(profiler);
}

void finish_for_cleanup(struct profiler *profiler, bool for_good)
{
    if (for_good || profiler_process_is_ending(profiler))
        finish_profile(profiler);
    if (!for_good)
        return;
    __atomic_store_n(&profiler->state, PROFILER_ENDED, __ATOMIC_RELEASE);
    counting_invalidate(profiler);
    /* The last thread to end gives the process its exit code. Inside DllMain this times out. */
    sampler_thread_ends_within(profiler, SAMPLER_END_TIMEOUT_MS);
}
