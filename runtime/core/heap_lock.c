/* runtime/core/heap_lock.c: a spin lock that gives up on a holder that has stopped. */
#include "runtime/core/heap_lock.h"

enum { SPINS = 200, TIMEOUT_NS = 1000000000 };

static bool take_turn(struct heap_lock *lock, uint32_t turn, uint32_t self)
{
    if (!__sync_bool_compare_and_swap(&lock->turn, turn, turn + 1))
        return false;
    __atomic_store_n(&lock->holder_id, self, __ATOMIC_RELAXED);
    return true;
}

bool heap_lock_try(struct heap_lock *lock)
{
    uint32_t self = nt_thread_id();
    uint32_t keeper = __atomic_load_n(&lock->keeper_id, __ATOMIC_RELAXED);
    uint32_t turn = __atomic_load_n(&lock->turn, __ATOMIC_RELAXED);
    return (!keeper || keeper == self) && turn % 2 == 0 && take_turn(lock, turn, self);
}

bool heap_lock_take(struct heap_lock *lock)
{
    uint32_t self = nt_thread_id();
    uint32_t awaited = 0;
    uint64_t deadline_ns = 0;
    for (uint32_t spins = 0;; spins++) {
        uint32_t keeper = __atomic_load_n(&lock->keeper_id, __ATOMIC_RELAXED);
        uint32_t turn = __atomic_load_n(&lock->turn, __ATOMIC_RELAXED);
        if (keeper && keeper != self)
            return false;
        if (turn % 2 == 0) {
            if (take_turn(lock, turn, self))
                return true;
            continue;
        }
        if (turn == __atomic_load_n(&lock->stopped_turn, __ATOMIC_RELAXED) ||
            self == __atomic_load_n(&lock->holder_id, __ATOMIC_RELAXED))
            return false;
        if (spins < SPINS) {
            __asm__ volatile("pause");
            continue;
        }
        if (turn != awaited)
            deadline_ns = nt_now_ns() + TIMEOUT_NS;
        awaited = turn;
        if (!nt_pause_until(deadline_ns))
            __atomic_store_n(&lock->stopped_turn, turn, __ATOMIC_RELAXED);
    }
}

void heap_lock_release(struct heap_lock *lock)
{
    __atomic_store_n(&lock->holder_id, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&lock->turn, lock->turn + 1, __ATOMIC_RELEASE);
}

void heap_lock_keep(struct heap_lock *lock)
{
    if (__sync_bool_compare_and_swap(&lock->keeper_id, 0, nt_thread_id()) && heap_lock_take(lock))
        heap_lock_release(lock);
}
