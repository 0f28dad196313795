/* Usage: stall_crowd THREADS STALLS
   Three threads in four poll every 20 ms, and the others are parked. Every 60 ms one of them is
   held up for 150 ms: by one wait in `fetch`, or by work and short waits in `reload`. Prints each
   call that took 40 ms or more: its function, thread id and seconds. A call is timed from the end
   of the one before, so that all of a thread's time is measured. */
#include "spin.h"
#include "stopwatch.h"

#include <stdlib.h>

enum { MAX_THREADS = 64, MAX_CALLS = 1000, STALL_MS = 150 };
enum order { NONE, FETCH, RELOAD };

static struct worker {
    HANDLE thread, bell;
    DWORD id;
    volatile LONG order;
    double noted; /* when its last call ended */
    int call_count;
    struct {
        const char *function;
        double seconds;
    } calls[MAX_CALLS];
} workers[MAX_THREADS];

static volatile int done;
static volatile unsigned total;

static void note(struct worker *worker, const char *function)
{
    double seconds = now() - worker->noted;
    worker->noted += seconds;
    if (seconds >= 0.04 && worker->call_count < MAX_CALLS) {
        worker->calls[worker->call_count].function = function;
        worker->calls[worker->call_count++].seconds = seconds;
    }
}

#define NOTED(function, ...)     \
    do {                         \
        function(__VA_ARGS__);   \
        note(worker, #function); \
    } while (0)

KEEP void rest(HANDLE bell)
{
    if (bell)
        WaitForSingleObject(bell, INFINITE);
    else
        Sleep(20);
    total++;
}

KEEP void fetch(DWORD ms)
{
    Sleep(ms);
    total++;
}

KEEP void reload(DWORD ms)
{
    for (double end = now() + ms / 1e3; now() < end; Sleep(5))
        SPIN(2);
}

KEEP DWORD WINAPI serve(void *context)
{
    struct worker *worker = context;
    worker->noted = now();
    while (!done) {
        NOTED(rest, worker->bell);
        LONG order = InterlockedExchange(&worker->order, NONE);
        if (order == FETCH)
            NOTED(fetch, STALL_MS);
        else if (order == RELOAD)
            NOTED(reload, STALL_MS);
    }
    return 0;
}

KEEP void pace(int turns)
{
    while (turns--)
        Sleep(10);
}

int main(int argc, char **argv)
{
    int count = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (count < 1 || count > MAX_THREADS)
        return 2;
    for (int i = 0; i < count; i++) {
        workers[i].bell = i % 4 == 3 ? CreateEventA(NULL, FALSE, FALSE, NULL) : NULL;
        workers[i].thread = CreateThread(NULL, 0, serve, &workers[i], 0, &workers[i].id);
    }
    for (int turn = -10, stalls = (int)strtol(argv[2], NULL, 10); turn < stalls + 10; turn++) {
        struct worker *worker = &workers[abs(turn) * 37 % count];
        if (turn >= 0 && turn < stalls) {
            worker->order = turn % 3 == 0 && !worker->bell ? RELOAD : FETCH;
            if (worker->bell)
                SetEvent(worker->bell);
        }
        pace(6);
    }
    done = 1;
    for (struct worker *worker = workers; worker < workers + count; worker++)
        if (worker->bell)
            SetEvent(worker->bell);
    for (struct worker *worker = workers; worker < workers + count; worker++) {
        WaitForSingleObject(worker->thread, INFINITE);
        for (int i = 0; i < worker->call_count; i++)
            printf("%s %lu %f\n", worker->calls[i].function, worker->id, worker->calls[i].seconds);
    }
    return 0;
}
