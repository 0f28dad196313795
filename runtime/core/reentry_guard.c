/* runtime/core/reentry_guard.c: a table of guards, in which those of killed threads do no harm.

   Windows gives a killed thread's id to later ones. So a slot holds the id and, above it, the low
   half of the guard's address: it counts only while that guard is on the thread's own stack. */
#include "runtime/core/reentry_guard.h"

#include "base/bytes.h"
#include "win/fault_guard.h"

enum { SLOT_COUNT = 256, MAX_NESTING_BYTES = 65536 };

static union {
    _Alignas(8) uint64_t value;
    uint32_t thread_id;
} slots[SLOT_COUNT];

static uint32_t holder_of(size_t slot)
{
    return __atomic_load_n(&slots[slot].thread_id, __ATOMIC_SEQ_CST);
}

static uint64_t value_of(size_t slot)
{
    return __sync_fetch_and_add(&slots[slot].value, 0);
}

static __attribute__((noinline)) bool encloses(uint64_t value, const void *inner)
{
    const NT_TIB *tib = (const void *)nt_teb();
    uintptr_t here = (uintptr_t)inner;
    uintptr_t base = (uintptr_t)tib->StackBase;
    uint32_t distance = (uint32_t)(value >> 32) - (uint32_t)here;
    if (distance == 0 || distance > MAX_NESTING_BYTES)
        return false;
    /* A coroutine's stack has no known end, so there it is not safe to look. */
    if (here < (uintptr_t)tib->StackLimit || here >= base)
        return true;
    uint64_t found = 0;
    return distance + sizeof(struct reentry_guard) <= base - here &&
           fault_guard_copy(&found, (const void *)(here + distance), sizeof found) &&
           found == value;
}

static bool take(struct reentry_guard *guard, size_t slot, uint64_t before)
{
    guard->slot = &slots[slot].value;
    return __sync_bool_compare_and_swap(guard->slot, before, guard->value);
}

/* Also frees the slots that dead threads with this one's id have left. */
static bool has_outer(const void *inner)
{
    uint32_t id = nt_thread_id();
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        uint64_t value = holder_of(i) == id ? value_of(i) : 0;
        if ((uint32_t)value != id)
            continue;
        if (encloses(value, inner))
            return true;
        __sync_bool_compare_and_swap(&slots[i].value, value, 0);
    }
    return false;
}

bool reentry_guard_is_inside(void)
{
    return has_outer(__builtin_frame_address(0));
}

bool reentry_guard_enter(struct reentry_guard *guard)
{
    uint32_t id = nt_thread_id();
    guard->value = 0;
    if (has_outer(guard))
        return false;
    guard->value = (uint64_t)(uint32_t)(uintptr_t)guard << 32 | id;
    for (size_t i = 0; i < SLOT_COUNT; i++)
        if (!holder_of(i) && take(guard, i, 0))
            return true;
    /* So many can only be those of killed threads. */
    size_t slot = (size_t)(hash_mix(0, id) % SLOT_COUNT);
    while (!take(guard, slot, value_of(slot)))
        continue;
    return true;
}

void reentry_guard_leave(struct reentry_guard *guard)
{
    __sync_bool_compare_and_swap(guard->slot, guard->value, 0);
}

static bool is_alive(uint32_t thread_id)
{
    HANDLE thread = OpenThread(SYNCHRONIZE | THREAD_QUERY_LIMITED_INFORMATION, FALSE, thread_id);
    if (!thread)
        return GetLastError() != ERROR_INVALID_PARAMETER;
    bool alive = GetProcessIdOfThread(thread) == nt_process_id() &&
                 WaitForSingleObject(thread, 0) != WAIT_OBJECT_0;
    nt.close(thread);
    return alive;
}

bool reentry_guard_any_inside(void)
{
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        uint32_t id = holder_of(i);
        if (id && is_alive(id))
            return true;
    }
    return false;
}
