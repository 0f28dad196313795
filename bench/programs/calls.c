/* calls.exe one|many|two LOOPS: for each line that it reads, prints the nanoseconds of a call,
   from one call site, from 10,000 or on two threads at once. A loop is a million calls. */
#include "bench/programs/timing.h"

enum { MAX_LOOPS = 1000, CALLS = 1000000 };

#ifdef NEXT_IN_DLL
__declspec(dllimport) int next(int value);
#else
KEEP int next(int value)
{
    return value + 1;
}
#endif

#define TEN(what) what what what what what what what what what what

/* Stock's room for arcs grows with the size of the code, and it stops counting when that is full.
 */
__asm__(".section .text$padding, \"x\"\n .skip 2000000, 0xcc\n .text");

KEEP __attribute__((aligned(64))) void one_site(void)
{
    for (int i = 0; i < CALLS;)
        i = next(i);
}

KEEP void many_sites(void)
{
    for (int i = 0; i < CALLS;) {
        TEN(TEN(TEN(TEN(i = next(i);))))
    }
}

static void (*loop)(void);
static unsigned long loops;

static DWORD WINAPI time_loops(void *results)
{
    double *ns = results;
    for (unsigned long i = 0; i < loops; i++) {
        double start_ns = now_ns();
        loop();
        ns[i] = (now_ns() - start_ns) / CALLS;
    }
    qsort(ns, loops, sizeof *ns, ascending);
    return 0;
}

int main(int argc, char **argv)
{
    static double ns[2][MAX_LOOPS];
    loops = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (!loops || loops > MAX_LOOPS)
        return 2;
    loop = strcmp(argv[1], "many") == 0 ? many_sites : one_site;
    while (getchar() == '\n') {
        HANDLE other = strcmp(argv[1], "two") == 0 ? start_thread(time_loops, ns[1]) : NULL;
        time_loops(ns[0]);
        if (other)
            join_thread(other);
        /* The best loop of two threads is one in which the other did not run. */
        printf("%f\n", other ? (ns[0][loops / 2] + ns[1][loops / 2]) / 2 : ns[0][0]);
        if (fflush(stdout))
            return 1;
    }
    return 0;
}
