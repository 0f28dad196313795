/* runtime/output/finish.c: the last reading of the clocks, and who then writes the files. */
#include "runtime/output/finish.h"

#include "runtime/core/counters.h"
#include "runtime/core/counting.h"
#include "runtime/core/heap.h"
#include "runtime/core/heap_lock.h"
#include "runtime/core/sampler_lock.h"
#include "runtime/core/sampler_thread.h"
#include "runtime/output/gmon_files.h"
#include "runtime/output/losses.h"

enum { SAMPLER_END_TIMEOUT_MS = 1000, DEAD_SAMPLER_GAP_NS = 100000000 };

/* For the holder of the sampler lock. A thread that has written the files is on its way to kill the
   others, and would leave a second writer's file cut short. */
static bool is_my_turn_to_save(struct profiler *profiler)
{
    if (!profiler->output.saver_id)
        profiler->output.saver_id = nt_thread_id();
    return profiler->output.saver_id == nt_thread_id() || sampler_thread_ends_within(profiler, 0);
}

/* Without the lock the clocks cannot be read, so all that is known is how long ago they were. */
static void flush_for_good(struct profiler *profiler, bool has_lock, uint64_t end_ns)
{
    struct sampler *sampler = &profiler->sampler;
    uint64_t gap_ns = excess_u64(end_ns, sampler->attended_ns);
    uint64_t due_ns = sampler->attended_ns + 1000000000U / profiler->settings.rate_hz;
    uint64_t min_ns =
        !has_lock || sampler_thread_ends_within(profiler, 0) ? DEAD_SAMPLER_GAP_NS : SAMPLER_GAP_NS;
    if (has_lock && sampler_thread_was_suspended(&profiler->sampler_thread, due_ns))
        sampler_skip_gap(sampler);
    if (has_lock ? sampler_check_for_gap(sampler, min_ns) : gap_ns >= min_ns)
        losses_note_stopped_sampler(&profiler->losses, gap_ns);
    if (has_lock) {
        counters_record(profiler);
        heap_record_level(profiler);
        sampler_flush(sampler, true);
    } else if (gap_ns >= min_ns) {
        sampler->header->gap_ns += gap_ns;
    }
}

void finish_profile(struct profiler *profiler)
{
    if (!profiler_is_running(profiler))
        return;
    struct own_work work = own_work_begin(threads_adopt(profiler));
    uint64_t end_ns = nt_now_ns();
    suspend_gates_close_forever(&profiler->gates);
    bool has_lock = sampler_lock_take(profiler);
    if (!profiler_is_finished(profiler))
        flush_for_good(profiler, has_lock, end_ns);
    __atomic_fetch_or(&profiler->writer.header->flags, RECORD_FINISHED, __ATOMIC_RELAXED);
    /* The recording is sound at any moment, so even without the lock there is a profile. */
    if (!has_lock || is_my_turn_to_save(profiler))
        gmon_files_save(profiler);
    if (has_lock)
        sampler_lock_release(profiler);
    own_work_end(work);
}

void finish_with_process(struct profiler *profiler)
{
    __atomic_store_n(&profiler->process_is_ending, 1, __ATOMIC_RELAXED);
    suspend_gates_close_forever(&profiler->gates); /* detaching suspends threads too */
    suspend_gates_end_waiting(&profiler->gates);
    finish_profile(profiler);
    if (heap_is_on(profiler))
        heap_lock_keep(&profiler->heap.lock);
}

void finish_after_crash(struct profiler *profiler, uint32_t exception_code)
{
    struct sampler_thread *sampler = &profiler->sampler_thread;
    __atomic_store_n(&sampler->crash_code, exception_code, __ATOMIC_RELAXED);
    if (nt_thread_id() == sampler->id ||
        __sync_val_compare_and_swap(&sampler->end_request, END_AWAITED, END_REQUESTED) ==
            END_NOT_HEARD) {
        finish_profile(profiler);
        return;
    }
    suspend_gates_close_forever(&profiler->gates);
    sampler_thread_force_resume(profiler);
    uint64_t deadline_ns = nt_now_ns() + SAMPLER_LOCK_TIMEOUT_NS;
    while (__atomic_load_n(&sampler->end_request, __ATOMIC_SEQ_CST) != END_DONE &&
           nt_pause_until(deadline_ns))
        continue;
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
