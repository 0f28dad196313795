/* sampler/windows/stack_copier.c: copies the stacks of stopped threads.

   The TEB's bounds are only a hint. A thread that is stopped inside SwitchToFiber has the base of
   one stack and the limit of another, and a coroutine library may set them to anything, or not at
   all. So the pages decide how far a copy goes. */
#include "sampler/windows/stack_copier.h"

#include "base/bytes.h"
#include "win/fault_guard.h"

enum {
    RESERVED_BYTES = 16 << 20,
    COMMIT_BYTES = 65536,
    SMALL_BATCHES_TO_SHRINK = 16,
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

/* Returns how many of the wanted bytes there is room for. */
static size_t make_room(struct stack_copier *copier, size_t wanted)
{
    if (!copier->bytes)
        copier->bytes = VirtualAlloc(NULL, RESERVED_BYTES, MEM_RESERVE, PAGE_READWRITE);
    size_t end = (size_t)min_u64((copier->used_bytes + wanted + COMMIT_BYTES - 1) / COMMIT_BYTES *
                                     COMMIT_BYTES,
                                 RESERVED_BYTES);
    if (copier->bytes && end > copier->committed_bytes &&
        VirtualAlloc(copier->bytes, end, MEM_COMMIT, PAGE_READWRITE))
        copier->committed_bytes = end;
    return (size_t)min_u64(wanted, copier->committed_bytes - copier->used_bytes);
}

struct stack_copy stack_copier_take(struct stack_copier *copier, const NT_TIB *tib, uintptr_t sp,
                                    size_t max_bytes)
{
    struct extent extent = measure(tib, sp, max_bytes);
    size_t bytes = make_room(copier, extent.bytes);
    if (!bytes)
        return (struct stack_copy){0};
    uint8_t *place = copier->bytes + copier->used_bytes;
    bytes = read_memory(place, sp, bytes, extent.is_shared);
    copier->used_bytes += bytes;
    return (struct stack_copy){place, bytes, sp};
}

/* Gives back what a few deep stacks took, once they no longer come. */
void stack_copier_end_batch(struct stack_copier *copier)
{
    copier->small_batches = copier->used_bytes <= COMMIT_BYTES ? copier->small_batches + 1 : 0;
    copier->used_bytes = 0;
    if (copier->small_batches == SMALL_BATCHES_TO_SHRINK &&
        copier->committed_bytes > COMMIT_BYTES &&
        VirtualFree(copier->bytes + COMMIT_BYTES, copier->committed_bytes - COMMIT_BYTES,
                    MEM_DECOMMIT))
        copier->committed_bytes = COMMIT_BYTES;
}

void stack_copier_free(struct stack_copier *copier)
{
    if (copier->bytes)
        VirtualFree(copier->bytes, 0, MEM_RELEASE);
    *copier = (struct stack_copier){0};
}
