// Uses other_allocator_dll.c, directly and behind `new`. The exit status is the line of a check
// that failed.
#include <cstdint>
#include <cstdlib>
#include <new>

#define APART extern "C" __attribute__((noinline, noclone))
#define CHECK(condition) ((condition) ? (void)0 : exit(__LINE__))

extern "C" {
void *mi_malloc(size_t size);
void *mi_realloc(void *old, size_t size);
void *mi_new(size_t size);
char *mi_strdup(const char *text);
void mi_free(void *block);
int32_t mi_reserve_os_memory(size_t size);
void *mi_heap_malloc_aligned(void *heap, size_t size, size_t align);
void mi_heap_destroy(void *heap);
void set_handler(void *(*handler)());
void *je_calloc(size_t count, size_t size);
int32_t je_posix_memalign(void **block, size_t align, size_t size);
void *mallocx(size_t size, int32_t flags);
size_t xallocx(void *block, size_t size, size_t extra, int32_t flags);
void sdallocx(void *block, size_t size, int32_t flags);
}

void *operator new(size_t size)
{
    return mi_new(size);
}

void operator delete(void *block) noexcept
{
    mi_free(block);
}

static void *volatile kept;

APART void news()
{
    for (int32_t i = 0; i < 10; i++)
        operator delete(kept = operator new(1000));
    kept = operator new(7);
}

APART void catches()
{
    set_handler([]() -> void * { throw std::bad_alloc(); });
    try {
        kept = operator new(1 << 29);
        CHECK(false);
    } catch (const std::bad_alloc &) {
        CHECK(mi_malloc(3));
    }
}

APART void grows()
{
    void *block = mi_realloc(mi_malloc(100), 200);
    CHECK(block && !mi_realloc(block, 1 << 29));
    CHECK(mi_strdup("four") && !mi_reserve_os_memory(1 << 20));
}

APART void destroys_a_heap()
{
    int32_t heap = 0;
    CHECK(mi_heap_malloc_aligned(&heap, 30, 64) && mi_heap_malloc_aligned(&heap, 40, 256));
    mi_heap_destroy(&heap);
    kept = nullptr;
}

APART void uses_jemalloc()
{
    void *block = nullptr;
    CHECK(je_posix_memalign(&block, 3, 50) && !je_posix_memalign(&block, 64, 50));
    sdallocx(je_calloc(3, 20), 60, 0);
    block = mallocx(500, 0);
    CHECK(xallocx(block, 600, 0, 0) == 4096 && xallocx(block, 5000, 0, 0) == 4096);
}

int main()
{
    news();
    catches();
    grows();
    destroys_a_heap();
    uses_jemalloc();
}
