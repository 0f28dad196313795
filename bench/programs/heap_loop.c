/* Loops of malloc and free, for Windows and for Linux. For each line of input it prints the
   nanoseconds of one pair. With the argument "live" it keeps blocks, and prints its own memory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include "timing.h"

void moncontrol(int on);
#else
#include <time.h>

#define KEEP __attribute__((noipa))

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}
#endif

enum { ROUNDS = 2000, PAIRS = 100, LIVE_BLOCKS = 1000000, REQUESTS = 2000 };

static void *volatile block;

/* All share one call, so only the sampled stacks tell the callers' bytes apart. */
KEEP void allocate(size_t bytes, int count)
{
    while (count--) {
        block = malloc(bytes);
        free(block);
    }
}

#define CALLER(name, bytes, count)         \
    KEEP void name(void)                   \
    {                                      \
        allocate(bytes, count);            \
        __asm__ volatile("" ::: "memory"); \
    }

CALLER(small, 16, 60)
CALLER(middling, 200, 36)
CALLER(large, 1900, 4)

#ifdef _WIN32
static double private_bytes(void)
{
    double bytes = 0;
    MEMORY_BASIC_INFORMATION region;
    for (const char *at = NULL; VirtualQuery(at, &region, sizeof region); at += region.RegionSize)
        if (region.State == MEM_COMMIT && region.Type == MEM_PRIVATE)
            bytes += (double)region.RegionSize;
    return bytes;
}

/* Prints what each live block took, and then each one that was freed. */
static void measure_memory(void)
{
    small();
    double before = private_bytes();
    for (int i = 0; i < LIVE_BLOCKS; i++)
        block = malloc(16);
    double live = private_bytes();
    allocate(16, LIVE_BLOCKS);
    printf("%f %f\n", (live - before) / LIVE_BLOCKS, (private_bytes() - live) / LIVE_BLOCKS);
}

/* The median time of a heap that serves one request. */
static double request_ns(void)
{
    static double ns[REQUESTS];
    for (int i = 0; i < REQUESTS; i++) {
        double start_ns = now_ns();
        HANDLE heap = HeapCreate(0, 0, 0);
        block = HeapAlloc(heap, 0, 100);
        HeapDestroy(heap);
        ns[i] = now_ns() - start_ns;
    }
    qsort(ns, REQUESTS, sizeof *ns, ascending);
    return ns[REQUESTS / 2];
}

/* Prints how many times slower that is once many other blocks are live. */
static void measure_destruction(void)
{
    double alone_ns = request_ns();
    for (int i = 0; i < LIVE_BLOCKS; i++)
        block = malloc(16);
    printf("%f\n", request_ns() / alone_ns);
}
#endif

int main(int argc, char **argv)
{
#ifdef PROFILED
    moncontrol(1);
#endif
#ifdef _WIN32
    if (argc > 1 && strcmp(argv[1], "live") == 0)
        return measure_memory(), 0;
    if (argc > 1 && strcmp(argv[1], "destroy") == 0)
        return measure_destruction(), 0;
#endif
    for (char line[8]; fgets(line, sizeof line, stdin);) {
        double start_ns = now_ns();
        for (int i = 0; i < ROUNDS; i++) {
            small();
            middling();
            large();
        }
        printf("%f\n", (now_ns() - start_ns) / (ROUNDS * PAIRS));
        fflush(stdout);
    }
    return 0;
}
