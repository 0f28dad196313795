/* win/memory.c: the runtime's memory, with no lock and no use of the program's heap. */
#include "base/memory.h"

#include "win/nt.h"
#include "win/own_memory.h"

#include <string.h>

/* Small blocks come in powers of two, cut from slabs and never given back to the system. */
enum { MIN_BYTES = 32, CLASS_COUNT = 10, SLAB_BYTES = 65536 };

static SLIST_HEADER free_blocks[CLASS_COUNT];

/* The slab being cut, plus the bytes taken from it. Windows aligns a slab to its size, so a value
   that is aligned means that none is left. */
static uintptr_t next_cut;

static uint32_t has_run_out;

bool memory_has_run_out(void)
{
    return __atomic_load_n(&has_run_out, __ATOMIC_RELAXED) != 0;
}

void memory_forget_failures(void)
{
    __atomic_store_n(&has_run_out, 0, __ATOMIC_RELAXED);
}

static uint32_t class_of(size_t bytes)
{
    uint32_t size_class = 0;
    while (size_class < CLASS_COUNT && (size_t)MIN_BYTES << size_class < bytes)
        size_class++;
    return size_class;
}

static void *from_system(SIZE_T bytes)
{
    void *block = NULL;
    NTSTATUS status =
        nt.allocate(NT_THIS_PROCESS, &block, 0, &bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (NT_SUCCESS(status) && block) {
        own_memory_add((intptr_t)bytes);
        return block;
    }
    __atomic_store_n(&has_run_out, 1, __ATOMIC_RELAXED);
    return NULL;
}

static void *cut(size_t bytes)
{
    uintptr_t at = __atomic_load_n(&next_cut, __ATOMIC_ACQUIRE);
    while (at % SLAB_BYTES != 0 && at % SLAB_BYTES + bytes <= SLAB_BYTES)
        if (__atomic_compare_exchange_n(&next_cut, &at, at + bytes, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return (void *)at;
    void *slab = from_system(SLAB_BYTES);
    if (slab)
        __atomic_store_n(&next_cut, (uintptr_t)slab + bytes, __ATOMIC_RELEASE);
    return slab;
}

void *memory_alloc(size_t bytes)
{
    uint32_t size_class = class_of(bytes);
    if (size_class == CLASS_COUNT)
        return from_system(bytes);
    void *block = nt.pop(&free_blocks[size_class]);
    return block ? memset(block, 0, bytes) : cut((size_t)MIN_BYTES << size_class);
}

void memory_free(void *block, size_t bytes)
{
    uint32_t size_class = class_of(bytes);
    SIZE_T whole = 0;
    if (block && size_class != CLASS_COUNT)
        nt.push(&free_blocks[size_class], block);
    else if (block && NT_SUCCESS(nt.free(NT_THIS_PROCESS, &block, &whole, MEM_RELEASE)))
        own_memory_add(-(intptr_t)whole);
}
