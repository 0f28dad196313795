/* runtime/core/sampler_lock.c: a lock that names its holder, and whose waits all end. */
#include "runtime/core/sampler_lock.h"

#include "runtime/core/threads.h"

#define ABANDONED UINT32_MAX

/* Returns the holder that was in the way, or 0. */
static uint32_t claim(struct sampler_lock *lock)
{
    return __sync_val_compare_and_swap(&lock->holder_id, 0, nt_thread_id());
}

bool sampler_lock_take(struct profiler *profiler)
{
    struct sampler_lock *lock = &profiler->sampler_lock;
    uint64_t deadline_ns = nt_now_ns() + SAMPLER_LOCK_TIMEOUT_NS;
    uint32_t holder = 0;
    /* If the sampler's thread has been killed, the holder most likely has too. */
    while ((holder = claim(lock)) && holder != nt_thread_id() && holder != ABANDONED &&
           WaitForSingleObject(profiler->system.sampler_thread, 0) == WAIT_TIMEOUT &&
           nt_pause_until(deadline_ns))
        __atomic_store_n(&lock->is_wanted, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&lock->is_wanted, 0, __ATOMIC_RELAXED);
    return !holder;
}

bool sampler_lock_try(struct profiler *profiler)
{
    struct sampler_lock *lock = &profiler->sampler_lock;
    return !__atomic_exchange_n(&lock->is_wanted, 0, __ATOMIC_RELAXED) && !claim(lock);
}

void sampler_lock_release(struct profiler *profiler)
{
    __atomic_store_n(&profiler->sampler_lock.holder_id, 0, __ATOMIC_RELEASE);
}

bool sampler_lock_abandon(struct profiler *profiler, uint32_t thread_id)
{
    return __sync_bool_compare_and_swap(&profiler->sampler_lock.holder_id, thread_id, ABANDONED);
}

bool sampler_lock_is_abandoned(const struct profiler *profiler)
{
    return __atomic_load_n(&profiler->sampler_lock.holder_id, __ATOMIC_RELAXED) == ABANDONED;
}

int32_t sampler_lock_run(struct profiler *profiler, locked_job *job, void *context)
{
    struct thread_state *state = NULL;
    int32_t status = threads_enter(profiler, &state);
    if (status != TICKPROF_OK)
        return status;
    struct own_work work = own_work_begin(state);
    status = TICKPROF_BUSY;
    if (sampler_lock_take(profiler)) {
        uint64_t start_ns = nt_now_ns();
        status = profiler_is_sampling(profiler) ? job(profiler, context) : TICKPROF_NOT_RUNNING;
        if (status == TICKPROF_OK)
            sampler_bill_overhead(&profiler->sampler, nt_thread_id(), nt_now_ns() - start_ns);
        sampler_lock_release(profiler);
    }
    own_work_end(work);
    return status;
}
