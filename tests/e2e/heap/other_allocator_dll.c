/* Stands in for mimalloc and jemalloc: the same exports, on pages from VirtualAlloc. */
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <windows.h>

#define EXPORT __declspec(dllexport)

enum { MAX_BYTES = 1 << 28, MAX_HEAP_BLOCKS = 8, INSET = 64 };

static char *heap_blocks[MAX_HEAP_BLOCKS];
static size_t heap_block_count;
static void *(*new_handler)(void);

EXPORT void *mi_malloc(size_t size)
{
    return size < MAX_BYTES ? VirtualAlloc(NULL, size, MEM_COMMIT, PAGE_READWRITE) : NULL;
}

EXPORT void mi_free(void *block)
{
    if (block)
        VirtualFree(block, 0, MEM_RELEASE);
}

EXPORT void *mi_realloc(void *old, size_t size)
{
    void *block = mi_malloc(size);
    mi_free(block ? old : NULL);
    return block;
}

EXPORT void set_handler(void *(*handler)(void))
{
    new_handler = handler;
}

/* It jumps to the handler: on i686, a static libgcc cannot unwind through another module. */
EXPORT void *mi_new(size_t size)
{
    void *block = mi_malloc(size);
    return block ? block : new_handler();
}

EXPORT char *mi_strdup(const char *text)
{
    size_t bytes = strlen(text) + 1;
    return memcpy(mi_malloc(bytes), text, bytes);
}

/* Pages that it takes for itself, outside any allocation. */
EXPORT int32_t mi_reserve_os_memory(size_t size)
{
    return !mi_malloc(size);
}

EXPORT void *mi_heap_malloc_aligned(void *heap, size_t size, size_t align)
{
    (void)heap;
    return (heap_blocks[heap_block_count++] = mi_malloc(size + align)) + align;
}

EXPORT bool mi_heap_visit_blocks(const void *heap, bool visits_blocks,
                                 bool (*visit)(const void *, const void *, void *, size_t, void *),
                                 void *context)
{
    visit(heap, NULL, NULL, 0, context);
    for (size_t i = 0; visits_blocks && i < heap_block_count; i++)
        visit(heap, NULL, heap_blocks[i] + INSET, 4096 - INSET, context);
    return true;
}

EXPORT void mi_heap_destroy(void *heap)
{
    (void)heap;
    while (heap_block_count)
        mi_free(heap_blocks[--heap_block_count]);
}

EXPORT void *je_calloc(size_t count, size_t size)
{
    return mi_malloc(count * size);
}

EXPORT int32_t je_posix_memalign(void **block, size_t align, size_t size)
{
    return align % sizeof(void *) || !(*block = mi_malloc(size));
}

EXPORT void *mallocx(size_t size, int32_t flags)
{
    return mi_malloc(size + (size_t)flags);
}

EXPORT size_t xallocx(void *block, size_t size, size_t extra, int32_t flags)
{
    (void)block, (void)size, (void)extra, (void)flags;
    return 4096;
}

EXPORT void sdallocx(void *block, size_t size, int32_t flags)
{
    (void)size, (void)flags;
    mi_free(block);
}
