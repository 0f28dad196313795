/* runtime/hooks/allocator_dlls.c: wrappers of mimalloc's and jemalloc's functions. Calls inside
   such a DLL pass through no import table, so each block is seen once. */
#include "runtime/hooks/allocator_dlls.h"

#define INLINED static __attribute__((noinline))
#include "runtime/hooks/allocator_wrappers.h"

#include <string.h>

/* Their builds add such endings as -secure, -debug, -override and -2. */
#define MIMALLOC "mimalloc*\0libmimalloc*"
#define JEMALLOC "jemalloc*\0libjemalloc*"
#define EITHER MIMALLOC "\0" JEMALLOC

static struct profiler *owner;
static bool has_taken_over_ucrt;

static size_t text_bytes(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static size_t wide_text_bytes(const WCHAR *text)
{
    size_t count = 0;
    while (text && text[count++]) {
    }
    return count * sizeof *text;
}

/* Each list gives a macro the kind of wrapper and the function's name; then its parameters, its
   arguments and the bytes that it is asked for. */
/* NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters and arguments bring their own */
#define BARE(...) __VA_ARGS__

/* Most of mimalloc's functions have a form that takes a heap first, and many have aligned forms. */
#define IN_ANY_HEAP(X, kind, name, parameters, arguments, bytes) \
    X(kind, mi_##name, parameters, arguments, bytes)             \
    X(kind, mi_heap_##name, (void *heap, BARE parameters), (heap, BARE arguments), bytes)
#define IN_ANY_FORM(X, kind, name, parameters, arguments, bytes)                                   \
    IN_ANY_HEAP(X, kind, name, parameters, arguments, bytes)                                       \
    IN_ANY_HEAP(X, kind, name##_aligned, (BARE parameters, size_t align), (BARE arguments, align), \
                bytes)                                                                             \
    IN_ANY_HEAP(X, kind, name##_aligned_at, (BARE parameters, size_t align, size_t offset),        \
                (BARE arguments, align, offset), bytes)

#define SIZE (size_t size), (size), size
#define COUNT_SIZE (size_t count, size_t size), (count, size), product(count, size)
#define SIZE_ALIGN (size_t size, size_t align), (size, align), size
#define ALIGN_SIZE (size_t align, size_t size), (align, size), size
#define OLD_SIZE (void *old, size_t size), (old, size), size
#define OLD_COUNT_SIZE \
    (void *old, size_t count, size_t size), (old, count, size), product(count, size)
#define TEXT_COPY (const char *text), (text), text_bytes(block)
#define WIDE_TEXT_COPY (const WCHAR *text), (text), wide_text_bytes(block)
#define OLD (void *old), (old), 0
#define OLD_NUMBER (void *old, size_t number), (old, number), 0
#define OLD_NUMBERS (void *old, size_t first, size_t second), (old, first, second), 0

/* Expands one of those into three arguments. */
#define WITH(form, ...) form(__VA_ARGS__)

#define STANDARD_FUNCTIONS(X, prefix)             \
    X(MAKES, prefix##memalign, ALIGN_SIZE)        \
    X(MAKES, prefix##aligned_alloc, ALIGN_SIZE)   \
    X(MAKES, prefix##valloc, SIZE)                \
    X(MAKES, prefix##pvalloc, SIZE)               \
    X(STORES, prefix##posix_memalign, ALIGN_SIZE) \
    X(FREES, prefix##free, OLD)

#define MIMALLOC_FUNCTIONS(X)                                                           \
    STANDARD_FUNCTIONS(X, mi_)                                                          \
    WITH(IN_ANY_FORM, X, MAKES, malloc, SIZE)                                           \
    WITH(IN_ANY_FORM, X, MAKES, zalloc, SIZE)                                           \
    WITH(IN_ANY_FORM, X, MAKES, calloc, COUNT_SIZE)                                     \
    WITH(IN_ANY_FORM, X, MOVES, realloc, OLD_SIZE)                                      \
    WITH(IN_ANY_FORM, X, MOVES, rezalloc, OLD_SIZE)                                     \
    WITH(IN_ANY_FORM, X, MOVES, recalloc, OLD_COUNT_SIZE)                               \
    WITH(IN_ANY_HEAP, X, MAKES, malloc_small, SIZE)                                     \
    WITH(IN_ANY_HEAP, X, MAKES, mallocn, COUNT_SIZE)                                    \
    WITH(IN_ANY_HEAP, X, MOVES, reallocn, OLD_COUNT_SIZE)                               \
    WITH(IN_ANY_HEAP, X, REPLACES, reallocf, OLD_SIZE)                                  \
    WITH(IN_ANY_HEAP, X, MAKES, strdup, TEXT_COPY)                                      \
    IN_ANY_HEAP(X, MAKES, strndup, (const char *text, size_t most), (text, most),       \
                text_bytes(block))                                                      \
    X(MAKES, mi_zalloc_small, SIZE)                                                     \
    X(MAKES, mi_mbsdup, TEXT_COPY)                                                      \
    X(MAKES, mi_wcsdup, WIDE_TEXT_COPY)                                                 \
    X(MAKES, mi_new_nothrow, SIZE)                                                      \
    X(MAKES, mi_new_aligned_nothrow, SIZE_ALIGN)                                        \
    X(MOVES, mi_expand, OLD_SIZE)                                                       \
    X(MOVES, mi__expand, OLD_SIZE)                                                      \
    X(MOVES, mi_reallocarray, OLD_COUNT_SIZE)                                           \
    X(MOVES, mi_aligned_recalloc, (void *old, size_t count, size_t size, size_t align), \
      (old, count, size, align), product(count, size))                                  \
    X(MOVES, mi_aligned_offset_recalloc,                                                \
      (void *old, size_t count, size_t size, size_t align, size_t offset),              \
      (old, count, size, align, offset), product(count, size))                          \
    X(FREES, mi_cfree, OLD)                                                             \
    X(FREES, mi_free_size, OLD_NUMBER)                                                  \
    X(FREES, mi_free_aligned, OLD_NUMBER)                                               \
    X(FREES, mi_free_size_aligned, OLD_NUMBERS)

/* Those that may throw, each with the function that it tries first, and last the block it moves. */
#define THROWING_FUNCTIONS(X)                                                                 \
    X(mi_new, mi_malloc, SIZE, NULL)                                                          \
    X(mi_new_n, mi_mallocn, COUNT_SIZE, NULL)                                                 \
    X(mi_new_aligned, mi_malloc_aligned, SIZE_ALIGN, NULL)                                    \
    X(mi_new_realloc, mi_realloc, OLD_SIZE, old)                                              \
    X(mi_new_reallocn, mi_reallocn, OLD_COUNT_SIZE, old)                                      \
    X(mi_heap_alloc_new, mi_heap_malloc, (void *heap, size_t size), (heap, size), size, NULL) \
    X(mi_heap_alloc_new_n, mi_heap_mallocn, (void *heap, size_t count, size_t size),          \
      (heap, count, size), product(count, size), NULL)

#define JEMALLOC_FUNCTIONS(X, prefix)                                                            \
    STANDARD_FUNCTIONS(X, prefix)                                                                \
    X(MAKES, prefix##malloc, SIZE)                                                               \
    X(MAKES, prefix##calloc, COUNT_SIZE)                                                         \
    X(MOVES, prefix##realloc, OLD_SIZE)                                                          \
    X(MAKES, prefix##mallocx, (size_t size, int32_t flags), (size, flags), size)                 \
    X(MOVES, prefix##rallocx, (void *old, size_t size, int32_t flags), (old, size, flags), size) \
    X(RESIZES, prefix##xallocx, (void *old, size_t size, size_t extra, int32_t flags),           \
      (old, size, extra, flags), size)                                                           \
    X(FREES, prefix##dallocx, (void *old, int32_t flags), (old, flags), 0)                       \
    X(FREES, prefix##sdallocx, (void *old, size_t size, int32_t flags), (old, size, flags), 0)   \
    X(FREES, prefix##free_sized, OLD_NUMBER)                                                     \
    X(FREES, prefix##free_aligned_sized, OLD_NUMBERS)

/* mimalloc-redirect.dll makes the UCRT's functions jump into mimalloc. Then these no longer come to
   HeapAlloc and HeapFree, where they are otherwise seen. */
#define TAKEN_OVER_FUNCTIONS(X)         \
    X(FREES, free, OLD)                 \
    X(FREES, _free_base, OLD)           \
    X(MAKES, _malloc_base, SIZE)        \
    X(MAKES, _calloc_base, COUNT_SIZE)  \
    X(MOVES, _realloc_base, OLD_SIZE)   \
    X(MOVES, _recalloc, OLD_COUNT_SIZE) \
    X(MOVES, _expand, OLD_SIZE)         \
    X(MAKES, _strdup, TEXT_COPY)        \
    X(MAKES, _wcsdup, WIDE_TEXT_COPY)

#define MAKES(name, parameters, arguments, bytes) \
    ALLOCATOR(name, true, parameters, arguments, bytes)
#define MOVES(name, parameters, arguments, bytes) \
    REALLOCATOR(name, true, parameters, arguments, bytes)

#define FREES(name, parameters, arguments, bytes)    \
    static void(*real_##name) parameters;            \
    static void on_##name parameters                 \
    {                                                \
        heap_note_free(owner, (uintptr_t)old, NULL); \
        real_##name arguments;                       \
    }

/* The old block is freed even if there is no new one. */
#define REPLACES(name, parameters, arguments, bytes)                  \
    static void *(*real_##name)parameters;                            \
    static void *on_##name parameters                                 \
    {                                                                 \
        heap_note_free(owner, (uintptr_t)old, NULL);                  \
        begin_call(owner, true);                                      \
        return end_call(owner, real_##name arguments, bytes, CALLER); \
    }

#define STORES(name, parameters, arguments, bytes)                \
    static int32_t (*real_##name)(void **block, BARE parameters); \
    static int32_t on_##name(void **block, BARE parameters)       \
    {                                                             \
        begin_call(owner, true);                                  \
        int32_t error = real_##name(block, BARE arguments);       \
        end_call(owner, error ? NULL : *block, bytes, CALLER);    \
        return error;                                             \
    }

/* The block stays where it is, and the result is the size that it then has. */
#define RESIZES(name, parameters, arguments, bytes)                                   \
    static size_t(*real_##name) parameters;                                           \
    static size_t on_##name parameters                                                \
    {                                                                                 \
        struct freed_block freed = {0};                                               \
        heap_note_free(owner, (uintptr_t)old, &freed);                                \
        begin_call(owner, true);                                                      \
        size_t usable = real_##name arguments;                                        \
        end_reallocation(owner, usable >= bytes ? old : NULL, bytes, &freed, CALLER); \
        return usable;                                                                \
    }

/* No frame of ours may be in the way of an exception. So the wrapper makes the first try itself,
   and only then jumps to the function, which runs the new-handler or throws. */
#define THROWS(name, first, parameters, arguments, bytes, old)                             \
    static void *(*real_##name)parameters;                                                 \
    static __attribute__((noinline)) void *try_##name(const void *caller, BARE parameters) \
    {                                                                                      \
        struct freed_block freed = {0};                                                    \
        heap_note_free(owner, (uintptr_t)(old), &freed);                                   \
        begin_call(owner, true);                                                           \
        return end_reallocation(owner, real_##first arguments, bytes, &freed, caller);     \
    }                                                                                      \
    static void *on_##name parameters                                                      \
    {                                                                                      \
        void *block = try_##name(CALLER, BARE arguments);                                  \
        return block ? block : real_##name arguments;                                      \
    }

#define DEFINE(kind, name, ...) kind(name, __VA_ARGS__)
#define DEFINE_FOR_UCRT(kind, name, ...) kind(ucrt_##name, __VA_ARGS__)
#define DEFINE_THROWING(...) THROWS(__VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

MIMALLOC_FUNCTIONS(DEFINE)
THROWING_FUNCTIONS(DEFINE_THROWING)
JEMALLOC_FUNCTIONS(DEFINE, je_)
JEMALLOC_FUNCTIONS(DEFINE, )
TAKEN_OVER_FUNCTIONS(DEFINE_FOR_UCRT)

typedef bool block_visitor(const void *heap, const void *area, void *block, size_t bytes,
                           void *context);
static bool (*mi_heap_visit_blocks)(const void *heap, bool visits_blocks, block_visitor *visitor,
                                    void *context);

/* The program may know an aligned block by an address inside it. */
static bool free_visited(const void *heap, const void *area, void *block, size_t bytes,
                         void *context)
{
    (void)heap, (void)area, (void)context;
    for (uintptr_t at = (uintptr_t)block; at && at - (uintptr_t)block < bytes; at += at & -at)
        heap_note_free(owner, at, NULL);
    return true;
}

static void (*real_mi_heap_destroy)(void *heap);
static void on_mi_heap_destroy(void *heap)
{
    if (heap && heap_is_on(owner))
        mi_heap_visit_blocks(heap, true, free_visited, NULL);
    real_mi_heap_destroy(heap);
}

#define IN_MIMALLOC(kind, name, ...) REDIRECT(#name, MIMALLOC, on_##name, real_##name),
#define IN_EITHER(kind, name, ...) REDIRECT(#name, EITHER, on_##name, real_##name),
#define IN_UCRT(kind, name, ...) REDIRECT(#name, "ucrtbase.dll", on_ucrt_##name, real_ucrt_##name),
#define WITH_FIRST(name, first, ...) \
    REDIRECT_WITH(#name, MIMALLOC, on_##name, real_##name, #first, real_##first),

static const struct redirect functions[] = {
    REDIRECT_WITH("mi_heap_destroy", MIMALLOC, on_mi_heap_destroy, real_mi_heap_destroy,
                  "mi_heap_visit_blocks", mi_heap_visit_blocks),
    MIMALLOC_FUNCTIONS(IN_MIMALLOC) THROWING_FUNCTIONS(WITH_FIRST)
        JEMALLOC_FUNCTIONS(IN_EITHER, je_) JEMALLOC_FUNCTIONS(IN_EITHER, )};

static bool is_allocator(const struct module *module)
{
    return redirects_is_one_of(module, EITHER "\0") &&
           !(module->record->flags & RECORD_MODULE_MAIN);
}

bool allocator_dlls_in_users(const struct module *module)
{
    return redirects_in_program(module) && !is_allocator(module);
}

bool allocator_dlls_is_seen(const struct module *module)
{
    if (!is_allocator(module))
        return false;
    bool is_seen = has_taken_over_ucrt;
    for (size_t i = 0; !is_seen && i < COUNT_OF(functions); i++)
        is_seen = (uintptr_t)*functions[i].real - module->base < module->image.size;
    return is_seen;
}

void allocator_dlls_redirect(struct profiler *profiler)
{
    static const struct redirect taken_over[] = {TAKEN_OVER_FUNCTIONS(IN_UCRT)};
    owner = profiler;
    has_taken_over_ucrt =
        GetModuleHandleW(L"mimalloc-redirect.dll") || GetModuleHandleW(L"mimalloc-redirect32.dll");
    redirects_add(REDIRECT_SET(functions, allocator_dlls_in_users));
    if (has_taken_over_ucrt)
        redirects_add(REDIRECT_SET(taken_over, allocator_dlls_in_users));
}
