/* sampler/windows/stack_copier.c: copies the stacks of stopped threads.

   The TEB's bounds are only a hint. A thread that is stopped inside SwitchToFiber has the base of
   one stack and the limit of another, and a coroutine library may set them to anything, or not at
   all. So the pages decide how far a copy goes. */
#include "sampler/windows/stack_copier.h"

#include "base/bytes.h"
#include "win/fault_guard.h"

enum {
    MIN_ROOM_BYTES = 65536,
    SMALL_COPIES_TO_SHRINK = 64,
    /* A coroutine's stack has no known top, and may be the start of a large pool. */
    MAX_UNBOUNDED_BYTES = 256 << 10,
    TEB_DEALLOCATION_STACK = sizeof(void *) == 8 ? 0x1478 : 0xe0c
};

/* Running threads may free or protect the pages at any instant, and a terminated thread loses its
   stack and its TEB even while it is suspended. ReadProcessMemory raises no exception then, whose
   dispatch could need a lock of the stopped thread's. Under Wine it is a debugger's request to the
   server, slow and at times refused, so there it is kept for memory that `is_shared`. */
static size_t read_memory(void *to, uintptr_t from, size_t bytes, bool is_shared)
{
    SIZE_T copied = 0;
    bool is_cheap = capabilities.has_cheap_safe_read;
    if ((is_shared || is_cheap) &&
        (ReadProcessMemory(NT_THIS_PROCESS, (const void *)from, to, bytes, &copied) || is_cheap ||
         GetLastError() != ERROR_ACCESS_DENIED))
        return copied;
    return fault_guard_copy(to, (const void *)from, bytes) ? bytes : 0;
}

size_t stack_copier_read_elsewhere(void *to, uintptr_t from, size_t bytes)
{
    uintptr_t allocation = 0;
    bool is_there = memory_readable_bytes(from, bytes, &allocation) == bytes;
    return is_there && read_memory(to, from, bytes, false) == bytes ? bytes : 0;
}

struct extent {
    size_t bytes;
    bool is_shared; /* its allocation may hold more than this one stack */
};

static struct extent measure(const NT_TIB *tib, uintptr_t sp, size_t max_bytes)
{
    NT_TIB bounds = {0};
    uintptr_t stack_allocation = 0;
    uintptr_t allocation = 0;
    bool is_described = tib && read_memory(&bounds, (uintptr_t)tib, sizeof bounds, false) &&
                        sp >= (uintptr_t)bounds.StackLimit && sp < (uintptr_t)bounds.StackBase;
    if (is_described && !capabilities.has_cheap_safe_read)
        read_memory(&stack_allocation, (uintptr_t)tib + TEB_DEALLOCATION_STACK,
                    sizeof stack_allocation, false);
    size_t wanted = (size_t)min_u64(max_bytes, is_described ? (uintptr_t)bounds.StackBase - sp
                                                            : MAX_UNBOUNDED_BYTES);
    size_t bytes = memory_readable_bytes(sp, wanted, &allocation);
    return (struct extent){bytes, bytes < wanted || allocation != stack_allocation};
}

/* Returns how many of the wanted bytes there is room for. The buffer grows for deep stacks, and
   shrinks again when they stop coming. */
static size_t make_room(struct stack_copier *copier, size_t wanted)
{
    size_t room = MIN_ROOM_BYTES;
    while (room < wanted)
        room *= 2;
    copier->small_copies = room < copier->room_bytes ? copier->small_copies + 1 : 0;
    uint8_t *bytes = room > copier->room_bytes || copier->small_copies >= SMALL_COPIES_TO_SHRINK
                         ? VirtualAlloc(NULL, room, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
                         : NULL;
    if (bytes) {
        stack_copier_free(copier);
        *copier = (struct stack_copier){bytes, room, 0};
    }
    return (size_t)min_u64(wanted, copier->room_bytes);
}

static size_t read_extent(void *extent, uint8_t *to, uintptr_t from, size_t bytes)
{
    return read_memory(to, from, bytes, ((const struct extent *)extent)->is_shared);
}

static struct stack_copy take(struct stack_copier *copier, uintptr_t sp, struct extent extent)
{
    size_t room = make_room(copier, (size_t)min_u64(extent.bytes, STACK_COPY_MAX_BYTES));
    if (!room)
        return (struct stack_copy){0};
    return stack_copy_ends(copier->bytes, sp, room == STACK_COPY_MAX_BYTES ? extent.bytes : room,
                           read_extent, &extent);
}

struct stack_copy stack_copier_take(struct stack_copier *copier, const NT_TIB *tib, uintptr_t sp,
                                    size_t max_bytes)
{
    return take(copier, sp, measure(tib, sp, max_bytes));
}

struct stack_copy stack_copier_take_range(struct stack_copier *copier, uintptr_t sp, size_t bytes)
{
    return take(copier, sp, (struct extent){bytes, false});
}

void stack_copier_free(struct stack_copier *copier)
{
    if (copier->bytes)
        VirtualFree(copier->bytes, 0, MEM_RELEASE);
    *copier = (struct stack_copier){0};
}
