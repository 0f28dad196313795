/* runtime/core/counting.c: closes threads' arc tables when something has changed. */
#include "runtime/core/counting.h"

/* A thread's own pause epoch starts far above the default one that it has followed until then. */
enum { FIRST_OWN_PAUSE_EPOCH = 1 << 24 };

void counting_control_thread(struct profiler *profiler, bool on)
{
    struct thread_state *state = profiler_is_running(profiler) ? threads_adopt(profiler) : NULL;
    if (!state)
        return;
    uint32_t epoch = state->thread.info.pause_epoch;
    if (!epoch || (epoch & 1) == on)
        epoch = epoch && epoch + 1 ? epoch + 1 : FIRST_OWN_PAUSE_EPOCH + (on ? 0U : 1U);
    __atomic_store_n(&state->thread.info.pause_epoch, epoch, __ATOMIC_RELAXED);
    __atomic_store_n(&state->calls.mask, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&state->calls.detour, NULL, __ATOMIC_RELAXED);
    __atomic_store_n(&state->calls.paused, 0, __ATOMIC_RELAXED);
}

void counting_invalidate(struct profiler *profiler)
{
    __atomic_add_fetch(&profiler->counting_epoch, 1, __ATOMIC_SEQ_CST);
    for (struct thread_state *state = threads_newest(profiler); state; state = state->older) {
        arc_table_close(&state->calls);
        __atomic_store_n(&state->calls.paused, 0, __ATOMIC_SEQ_CST);
    }
}

/* Zeroing a count could be undone by its thread's next addition, so the records are left behind. */
void counting_reset(struct profiler *profiler)
{
    record_writer_retire(&profiler->writer, RECORD_ARC);
    ended_calls_forget_records(&profiler->threads.ended_calls);
    __atomic_add_fetch(&profiler->counting_resets, 1, __ATOMIC_SEQ_CST);
    counting_invalidate(profiler);
}
