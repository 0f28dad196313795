/* runtime/hooks/allocators.c: wrappers of the C runtimes' allocators and of HeapAlloc.

   operator new needs none, since it calls malloc; so none of our frames is in the way of its
   exceptions. What a C runtime of Windows allocates for itself, as in strdup or fopen, is seen at
   HeapAlloc; and its free needs no wrapper, since it passes the same address to HeapFree. */
#include "runtime/hooks/allocators.h"

#include "runtime/core/heap_ending.h"
#include "runtime/cygwin/cygwin.h"
#include "runtime/hooks/allocator_dlls.h"
#include "runtime/hooks/allocator_wrappers.h"
#include "runtime/hooks/loader.h"
#include "runtime/hooks/memory_calls.h"

#include <string.h>

static struct profiler *owner;

#define DEALLOCATOR(name)                              \
    static void (*real_##name)(void *block);           \
    static void on_##name(void *block)                 \
    {                                                  \
        heap_note_free(owner, (uintptr_t)block, NULL); \
        real_##name(block);                            \
    }

#define STANDARD_WRAPPERS(crt, leads_to_heap)                                          \
    ALLOCATOR(crt##_malloc, leads_to_heap, (size_t size), (size), size)                \
    ALLOCATOR(crt##_calloc, leads_to_heap, (size_t count, size_t size), (count, size), \
              count *size)                                                             \
    REALLOCATOR(crt##_realloc, leads_to_heap, (void *old, size_t size), (old, size), size)

#define WINDOWS_WRAPPERS(crt)                                                                      \
    STANDARD_WRAPPERS(crt, true)                                                                   \
    ALLOCATOR(crt##__aligned_malloc, true, (size_t size, size_t align), (size, align), size)       \
    ALLOCATOR(crt##__aligned_offset_malloc, true, (size_t size, size_t align, size_t offset),      \
              (size, align, offset), size)                                                         \
    REALLOCATOR(crt##__aligned_realloc, true, (void *old, size_t size, size_t align),              \
                (old, size, align), size)                                                          \
    REALLOCATOR(crt##__aligned_offset_realloc, true,                                               \
                (void *old, size_t size, size_t align, size_t offset), (old, size, align, offset), \
                size)                                                                              \
    DEALLOCATOR(crt##__aligned_free)

#define UCRT_WRAPPERS(crt)                                                                       \
    WINDOWS_WRAPPERS(crt)                                                                        \
    REALLOCATOR(crt##__aligned_recalloc, true,                                                   \
                (void *old, size_t count, size_t size, size_t align), (old, count, size, align), \
                product(count, size))                                                            \
    REALLOCATOR(crt##__aligned_offset_recalloc, true,                                            \
                (void *old, size_t count, size_t size, size_t align, size_t offset),             \
                (old, count, size, align, offset), product(count, size))

WINDOWS_WRAPPERS(msvcrt)
UCRT_WRAPPERS(ucrt)

/* The debug UCRT puts a header before each block, so HeapFree never sees the program's address.
   Its _dbg forms also take the place of the call, and some the kind of block. */
#define PLACE const char *file, int32_t line
UCRT_WRAPPERS(debug)
DEALLOCATOR(debug_free)
DEALLOCATOR(debug__aligned_free_dbg)
REALLOCATOR(debug__recalloc, true, (void *old, size_t count, size_t size), (old, count, size),
            product(count, size))
ALLOCATOR(debug__malloc_dbg, true, (size_t size, int32_t kind, PLACE), (size, kind, file, line),
          size)
ALLOCATOR(debug__calloc_dbg, true, (size_t count, size_t size, int32_t kind, PLACE),
          (count, size, kind, file, line), product(count, size))
REALLOCATOR(debug__realloc_dbg, true, (void *old, size_t size, int32_t kind, PLACE),
            (old, size, kind, file, line), size)
REALLOCATOR(debug__recalloc_dbg, true, (void *old, size_t count, size_t size, int32_t kind, PLACE),
            (old, count, size, kind, file, line), product(count, size))
ALLOCATOR(debug__aligned_malloc_dbg, true, (size_t size, size_t align, PLACE),
          (size, align, file, line), size)
ALLOCATOR(debug__aligned_offset_malloc_dbg, true, (size_t size, size_t align, size_t offset, PLACE),
          (size, align, offset, file, line), size)
REALLOCATOR(debug__aligned_realloc_dbg, true, (void *old, size_t size, size_t align, PLACE),
            (old, size, align, file, line), size)
REALLOCATOR(debug__aligned_offset_realloc_dbg, true,
            (void *old, size_t size, size_t align, size_t offset, PLACE),
            (old, size, align, offset, file, line), size)
REALLOCATOR(debug__aligned_recalloc_dbg, true,
            (void *old, size_t count, size_t size, size_t align, PLACE),
            (old, count, size, align, file, line), product(count, size))
REALLOCATOR(debug__aligned_offset_recalloc_dbg, true,
            (void *old, size_t count, size_t size, size_t align, size_t offset, PLACE),
            (old, count, size, align, offset, file, line), product(count, size))

static void (*real_debug__free_dbg)(void *block, int32_t kind);
static void on_debug__free_dbg(void *block, int32_t kind)
{
    heap_note_free(owner, (uintptr_t)block, NULL);
    real_debug__free_dbg(block, kind);
}

STANDARD_WRAPPERS(cygwin, false)
DEALLOCATOR(cygwin_free)
ALLOCATOR(cygwin_memalign, false, (size_t align, size_t size), (align, size), size)
ALLOCATOR(cygwin_aligned_alloc, false, (size_t align, size_t size), (align, size), size)
ALLOCATOR(cygwin_valloc, false, (size_t size), (size), size)
ALLOCATOR(cygwin_strdup, false, (const char *text), (text), block ? strlen(block) + 1 : 0)
ALLOCATOR(cygwin_strndup, false, (const char *text, size_t most), (text, most),
          block ? strlen(block) + 1 : 0)
REALLOCATOR(cygwin_reallocarray, false, (void *old, size_t count, size_t size), (old, count, size),
            product(count, size))

static int32_t (*real_cygwin_posix_memalign)(void **block, size_t align, size_t size);
static int32_t on_cygwin_posix_memalign(void **block, size_t align, size_t size)
{
    int32_t error = real_cygwin_posix_memalign(block, align, size);
    if (!error)
        heap_note_allocation(owner, (uintptr_t)*block, size, 0, CALLER);
    return error;
}

#define CLOSER(name)                           \
    static int32_t (*real_##name)(void *file); \
    static int32_t on_##name(void *file)       \
    {                                          \
        heap_ending_note_close(file);          \
        return real_##name(file);              \
    }

CLOSER(msvcrt_fclose)
CLOSER(ucrt_fclose)

/* See cygwin_spares_malloc. */
static void (*real_cygwin___main)(void);
static void on_cygwin___main(void)
{
    if (cygwin_spares_malloc() && profiler_is_running(owner)) {
        struct own_work work = own_work_begin(threads_adopt(owner));
        cygwin_note_main();
        loader_prepare_again(owner);
        own_work_end(work);
    }
    real_cygwin___main();
}

static void *(NTAPI *real_heap_alloc)(HANDLE heap, ULONG flags, SIZE_T size);
static void *(NTAPI *real_heap_realloc)(HANDLE heap, ULONG flags, void *old, SIZE_T size);
static BOOL(NTAPI *real_heap_free)(HANDLE heap, ULONG flags, void *block);
static HANDLE(NTAPI *real_heap_destroy)(HANDLE heap);

/* Heaps start at multiples of 64 KiB. Never 0. */
static uint32_t tag_of(HANDLE heap)
{
    return (uint32_t)((uintptr_t)heap >> 16) % ((1U << HEAP_TAG_BITS) - 1) + 1;
}

INLINED bool is_counted_further_out(void)
{
    struct thread_state *state = threads_slot();
    if (!state || !state->is_in_allocator)
        return false;
    state->is_in_allocator = false;
    return true;
}

static void *NTAPI on_heap_alloc(HANDLE heap, ULONG flags, SIZE_T size)
{
    if (is_counted_further_out())
        return real_heap_alloc(heap, flags, size);
    void *block = real_heap_alloc(heap, flags, size);
    heap_note_allocation(owner, (uintptr_t)block, size, tag_of(heap), CALLER);
    return block;
}

static void *NTAPI on_heap_realloc(HANDLE heap, ULONG flags, void *old, SIZE_T size)
{
    bool is_counted = is_counted_further_out();
    /* Even then the block may be known by this address, as one from the debug UCRT's strdup is. */
    struct freed_block freed = {0};
    heap_note_free(owner, (uintptr_t)old, &freed);
    void *block = real_heap_realloc(heap, flags, old, size);
    if (!block)
        heap_restore(owner, &freed);
    if (is_counted) /* the UCRT's aligned forms try in place first, and go on to HeapAlloc */
        threads_slot()->is_in_allocator = !block && flags & HEAP_REALLOC_IN_PLACE_ONLY;
    else
        heap_note_allocation(owner, (uintptr_t)block, size, tag_of(heap), CALLER);
    return block;
}

static BOOL NTAPI on_heap_free(HANDLE heap, ULONG flags, void *block)
{
    heap_note_free(owner, (uintptr_t)block, NULL);
    return real_heap_free(heap, flags, block);
}

static HANDLE NTAPI on_heap_destroy(HANDLE heap)
{
    heap_note_destruction(owner, tag_of(heap));
    return real_heap_destroy(heap);
}

#define IN_CRT(crt, dll, name) REDIRECT(#name, dll, on_##crt##_##name, real_##crt##_##name)
#define IN_CYGWIN(name) IN_CRT(cygwin, REDIRECT_CYGWIN, name)
#define IN_DEBUG_UCRT(name) IN_CRT(debug, "ucrtbased.dll", name)
#define IN_WINDOWS_CRT(crt, dll)                                                       \
    IN_CRT(crt, dll, malloc), IN_CRT(crt, dll, calloc), IN_CRT(crt, dll, realloc),     \
        IN_CRT(crt, dll, _aligned_malloc), IN_CRT(crt, dll, _aligned_offset_malloc),   \
        IN_CRT(crt, dll, _aligned_realloc), IN_CRT(crt, dll, _aligned_offset_realloc), \
        IN_CRT(crt, dll, _aligned_free)

void allocators_redirect(struct profiler *profiler)
{
    static const struct redirect allocating[] = {
        IN_WINDOWS_CRT(msvcrt, "msvcrt.dll"),
        IN_WINDOWS_CRT(ucrt, "ucrtbase.dll"),
        IN_CRT(ucrt, "ucrtbase.dll", _aligned_recalloc),
        IN_CRT(ucrt, "ucrtbase.dll", _aligned_offset_recalloc),
        IN_WINDOWS_CRT(debug, "ucrtbased.dll"),
        IN_DEBUG_UCRT(_aligned_recalloc),
        IN_DEBUG_UCRT(_aligned_offset_recalloc),
        IN_DEBUG_UCRT(free),
        IN_DEBUG_UCRT(_recalloc),
        IN_DEBUG_UCRT(_malloc_dbg),
        IN_DEBUG_UCRT(_calloc_dbg),
        IN_DEBUG_UCRT(_realloc_dbg),
        IN_DEBUG_UCRT(_recalloc_dbg),
        IN_DEBUG_UCRT(_free_dbg),
        IN_DEBUG_UCRT(_aligned_malloc_dbg),
        IN_DEBUG_UCRT(_aligned_offset_malloc_dbg),
        IN_DEBUG_UCRT(_aligned_realloc_dbg),
        IN_DEBUG_UCRT(_aligned_offset_realloc_dbg),
        IN_DEBUG_UCRT(_aligned_recalloc_dbg),
        IN_DEBUG_UCRT(_aligned_offset_recalloc_dbg),
        IN_DEBUG_UCRT(_aligned_free_dbg),
        IN_CRT(msvcrt, "msvcrt.dll", fclose),
        IN_CRT(ucrt, "ucrtbase.dll", fclose),
        IN_CYGWIN(malloc),
        IN_CYGWIN(calloc),
        IN_CYGWIN(realloc),
        IN_CYGWIN(free),
        IN_CYGWIN(memalign),
        IN_CYGWIN(aligned_alloc),
        IN_CYGWIN(valloc),
        IN_CYGWIN(strdup),
        IN_CYGWIN(strndup),
        IN_CYGWIN(reallocarray),
        IN_CYGWIN(posix_memalign),
        IN_CYGWIN(__main),
        REDIRECT("HeapAlloc", "ntdll.dll", on_heap_alloc, real_heap_alloc),
        REDIRECT("RtlAllocateHeap", "ntdll.dll", on_heap_alloc, real_heap_alloc),
        REDIRECT("HeapReAlloc", "ntdll.dll", on_heap_realloc, real_heap_realloc),
        REDIRECT("RtlReAllocateHeap", "ntdll.dll", on_heap_realloc, real_heap_realloc)};
    /* kernel32's own functions of these names go on through imports. */
    static const struct redirect freeing[] = {
        REDIRECT("HeapFree", "ntdll.dll", on_heap_free, real_heap_free),
        REDIRECT("RtlFreeHeap", "ntdll.dll", on_heap_free, real_heap_free),
        REDIRECT("RtlDestroyHeap", "ntdll.dll", on_heap_destroy, real_heap_destroy)};
    owner = profiler;
    redirects_add(REDIRECT_SET(allocating, allocator_dlls_in_users));
    redirects_add(REDIRECT_SET(freeing, redirects_anywhere));
    allocator_dlls_redirect(profiler);
    memory_calls_redirect(profiler);
}
