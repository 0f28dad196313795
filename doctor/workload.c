/* doctor/workload.c: a steady and a bursty thread, each with a known split of its work. */
#include "base/dice.h"
#include "doctor/findings.h"
#include "win/nt.h"

/* A turn takes a few milliseconds. Turns so short cancel any drift in the core's speed. */
enum { MIN_TURN_HUNDREDS = 10000, MORE_TURN_HUNDREDS = 20000, REST_MS = 6 };

/* A chain of multiplications runs at one speed wherever it lies. The functions are exported, so
   that they keep their names in a stripped install; the seed keeps the compiler from merging them.
 */
#define DEFINE_WORK(name, seed)                                                      \
    __declspec(dllexport) void name(uint32_t steps);                                 \
    __attribute__((noinline, aligned(64), optimize("O2"))) void name(uint32_t steps) \
    {                                                                                \
        for (uint32_t value = (seed); steps; steps--) {                              \
            value = value * value + 1;                                               \
            __asm__ volatile("" : "+r"(value));                                      \
        }                                                                            \
    }

/* NOLINTBEGIN(clang-diagnostic-unknown-attributes) */
DEFINE_WORK(steady_major, 1)
DEFINE_WORK(steady_minor, 2)
DEFINE_WORK(bursty_major, 3)
DEFINE_WORK(bursty_minor, 4)
/* NOLINTEND(clang-diagnostic-unknown-attributes) */

struct worker {
    void (*major)(uint32_t steps);
    void (*minor)(uint32_t steps);
    bool rests;
    struct worker_findings *findings;
};

static bool time_is_up;

static DWORD WINAPI work(void *context)
{
    const struct worker *worker = context;
    struct dice dice = {GetCurrentThreadId()};
    while (!__atomic_load_n(&time_is_up, __ATOMIC_RELAXED)) {
        uint32_t hundreds = MIN_TURN_HUNDREDS + dice_roll(&dice, MORE_TURN_HUNDREDS);
        worker->major(hundreds * MAJOR_PERCENT);
        worker->minor(hundreds * (100 - MAJOR_PERCENT));
        if (worker->rests)
            Sleep(REST_MS);
    }
    ULONG64 cycles = 0;
    if (!QueryThreadCycleTime(GetCurrentThread(), &cycles))
        cycles = 0;
    *worker->findings =
        (struct worker_findings){GetCurrentThreadId(), machine_thread_cpu_ns(), cycles};
    return 0;
}

uint32_t workload_run(struct findings *findings, uint32_t duration_ms)
{
    struct worker workers[WORKER_COUNT] = {
        [WORKER_STEADY] = {steady_major, steady_minor, false, NULL},
        [WORKER_BURSTY] = {bursty_major, bursty_minor, true, NULL}};
    HANDLE threads[WORKER_COUNT];
    uint32_t error = 0;
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        workers[i].findings = &findings->workers[i];
        threads[i] = CreateThread(NULL, 0, work, &workers[i], 0, NULL);
        if (!threads[i])
            error = GetLastError();
    }
    Sleep(error ? 0 : duration_ms);
    __atomic_store_n(&time_is_up, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < WORKER_COUNT; i++)
        if (threads[i]) {
            WaitForSingleObject(threads[i], INFINITE);
            CloseHandle(threads[i]);
        }
    return error;
}
