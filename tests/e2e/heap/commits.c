/* Commits pages in every way. Each function has its own right answer, in test_unseen.py. The exit
   status is the line of a check that failed. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickprof.h>
#include <windows.h>

#define APART __attribute__((noinline, noclone))
#define CHECK(condition) ((condition) ? (void)0 : exit(__LINE__))

#define PAGE ((size_t)4096)
#define MIB ((size_t)1 << 20)

enum { THREADS = 4, TURNS = 500 };

static char *volatile kept;

static inline __attribute__((always_inline)) char *take(void *address, size_t bytes, DWORD type)
{
    char *pages = VirtualAlloc(address, bytes, type, PAGE_READWRITE);
    CHECK(pages);
    return pages;
}

APART static void hoards(void)
{
    for (int32_t i = 0; i < 20; i++)
        memset(take(NULL, MIB, MEM_COMMIT), 1, MIB);
}

APART static void recommits(void)
{
    char *pages = take(NULL, MIB, MEM_RESERVE);
    for (size_t count = 1; count <= 10; count++)
        take(pages, count * PAGE, MEM_COMMIT);
    take(pages + 21 * PAGE - 1, 2, MEM_COMMIT);
    take(pages, PAGE, MEM_RESET);
    kept = pages;
}

APART static void fills_the_gap(void)
{
    take(kept, 30 * PAGE, MEM_COMMIT);
}

APART static void decommits(void)
{
    char *pages = take(NULL, 16 * PAGE, MEM_RESERVE | MEM_COMMIT);
    CHECK(VirtualFree(pages + 4 * PAGE, 4 * PAGE, MEM_DECOMMIT));
    CHECK(VirtualFree(pages + 6 * PAGE + 1, 3 * PAGE, MEM_DECOMMIT));
    take(pages + 3 * PAGE, 2 * PAGE, MEM_COMMIT);
}

APART static void gives_all_back(void)
{
    char *pages = take(NULL, 16 * PAGE, MEM_RESERVE | MEM_COMMIT);
    CHECK(VirtualFree(pages, 0, MEM_DECOMMIT));
    take(pages + PAGE, PAGE, MEM_COMMIT);
    take(pages + 9 * PAGE, PAGE, MEM_COMMIT);
    CHECK(VirtualFree(pages, 0, MEM_RELEASE));
    CHECK(VirtualFree(take(NULL, 2 * PAGE, MEM_COMMIT), 0, MEM_DECOMMIT));
}

APART static void fails(void)
{
    SetLastError(1234);
    char *pages = take(NULL, PAGE, MEM_COMMIT);
    CHECK(GetLastError() == 1234);
    CHECK(!VirtualFree(pages, PAGE, MEM_RELEASE) && GetLastError() == ERROR_INVALID_PARAMETER);
    CHECK(!VirtualAlloc(pages, PAGE, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) &&
          GetLastError() == ERROR_INVALID_ADDRESS);
    CHECK(!VirtualAlloc(pages, 64 * MIB, MEM_COMMIT, PAGE_READWRITE));
}

static void *find(const char *dll, const char *name)
{
    void *function = (void *)GetProcAddress(LoadLibraryA(dll), name);
    CHECK(function);
    return function;
}

APART static void uses_other_forms(void)
{
    void *(WINAPI * found)(void *, SIZE_T, DWORD, DWORD) = find("kernel32.dll", "VirtualAlloc");
    void *(WINAPI * second)(HANDLE, void *, SIZE_T, ULONG, ULONG, void *, ULONG) =
        find("kernelbase.dll", "VirtualAlloc2");
    DWORD type = MEM_RESERVE | MEM_COMMIT;
    HANDLE self = OpenProcess(PROCESS_VM_OPERATION, FALSE, GetCurrentProcessId());
    CHECK(found(NULL, PAGE, type, PAGE_READWRITE));
    CHECK(second(GetCurrentProcess(), NULL, 2 * PAGE, type, PAGE_READWRITE, NULL, 0));
    CHECK(VirtualAllocExNuma(GetCurrentProcess(), NULL, 4 * PAGE, type, PAGE_READWRITE, 0));
    CHECK(VirtualFreeEx(self, VirtualAllocEx(self, NULL, 8 * PAGE, type, PAGE_READWRITE), 0,
                        MEM_RELEASE));
}

/* Half of these pages are committed in a way that cannot be seen, as if before the profile. */
APART static void meets_older_pages(void)
{
    LONG(NTAPI * allocate)
    (HANDLE, void **, ULONG_PTR, SIZE_T *, ULONG, ULONG) =
        find("ntdll.dll", "NtAllocateVirtualMemory");
    void *pages = NULL;
    CHECK(!allocate(GetCurrentProcess(), &pages, 0, &(SIZE_T){MIB}, MEM_RESERVE, PAGE_READWRITE));
    CHECK(
        !allocate(GetCurrentProcess(), &pages, 0, &(SIZE_T){5 * PAGE}, MEM_COMMIT, PAGE_READWRITE));
    take(pages, 10 * PAGE, MEM_COMMIT);
}

APART static void uses_heaps(void)
{
    free(kept = malloc(4 * MIB));
    HANDLE heap = HeapCreate(0, MIB, 0);
    CHECK(HeapAlloc(heap, 0, 2 * MIB) && HeapDestroy(heap));
}

APART static void reports_its_blocks(void)
{
    char *arena = take(NULL, 64 * MIB, MEM_RESERVE);
    for (size_t i = 0; i < 32; i++) {
        char *pages = take(arena + i * MIB, MIB, MEM_COMMIT);
        tickprof_heap_allocated(pages + 16, 100);
        tickprof_heap_freed(pages + 16);
    }
    CHECK(VirtualFree(arena, 0, MEM_RELEASE));
}

/* The threads get each other's addresses as soon as those are free. */
APART static DWORD WINAPI races(void *unused)
{
    for (int32_t i = 0; i < TURNS; i++)
        CHECK(VirtualFree(take(NULL, PAGE, MEM_COMMIT), 0, MEM_RELEASE));
    take(NULL, PAGE, MEM_COMMIT);
    return unused != NULL;
}

APART static void comes_late(void)
{
    take(NULL, 3 * PAGE, MEM_COMMIT);
    CHECK(VirtualFree(kept, 0, MEM_RELEASE));
}

APART static void comes_early(void)
{
    kept = take(NULL, 7 * PAGE, MEM_COMMIT);
}

static void commit_in_every_way(void)
{
    HANDLE threads[THREADS];
    reports_its_blocks();
    hoards();
    recommits();
    fills_the_gap();
    decommits();
    gives_all_back();
    fails();
    uses_other_forms();
    meets_older_pages();
    uses_heaps();
    for (int32_t i = 0; i < THREADS; i++)
        threads[i] = CreateThread(NULL, 0, races, NULL, 0, NULL);
    WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE);
    comes_early();
    Sleep(400);
    comes_late();
}

/* LocalAlloc is in one of Windows' DLLs, so its blocks are not seen. */
static void hide(void)
{
    hoards();
    tickprof_reset();
    hoards();
    memset(kept = malloc(10 * MIB), 1, 10 * MIB);
    memset(kept = LocalAlloc(LMEM_FIXED, 40 * MIB), 1, 40 * MIB);
    /* The profiler reads the process's figure in a later round. */
    Sleep(300);
    puts("ready");
    fflush(stdout);
    Sleep(60000);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "hide") == 0)
        hide();
    else
        commit_in_every_way();
    return 0;
}
