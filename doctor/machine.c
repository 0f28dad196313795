/* doctor/machine.c: measures the clocks, timers and calls that the sampler depends on. */
#include "base/bytes.h"
#include "doctor/findings.h"
#include "win/nt.h"

#include <stdlib.h>

enum { TRIALS = 11, HIGH_RESOLUTION_TIMER = 2, HALF_MS_IN_100_NS = 5000 };

/* Returns what it measured, in nanoseconds, or 0 on failure. */
typedef uint64_t trial(HANDLE subject);

static int compare(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static uint64_t median_ns(trial *attempt, HANDLE subject)
{
    uint64_t results[TRIALS];
    for (size_t i = 0; i < TRIALS; i++)
        results[i] = attempt(subject);
    qsort(results, TRIALS, sizeof *results, compare);
    return results[TRIALS / 2];
}

uint64_t machine_thread_cpu_ns(void)
{
    FILETIME unused;
    FILETIME kernel = {0};
    FILETIME user = {0};
    GetThreadTimes(GetCurrentThread(), &unused, &unused, &kernel, &user);
    return (nt_filetime(kernel) + nt_filetime(user)) * 100;
}

static uint64_t await_clock_step(HANDLE unused)
{
    (void)unused;
    uint64_t deadline_ns = nt_now_ns() + 500000000;
    uint64_t before_ns = machine_thread_cpu_ns();
    uint64_t step_ns = 0;
    while (!step_ns && nt_now_ns() < deadline_ns) {
        for (volatile uint32_t i = 0; i < 100000; i++) /* under Wine the reading itself waits */
            continue;
        step_ns = excess_u64(machine_thread_cpu_ns(), before_ns);
    }
    return step_ns;
}

static uint64_t time_sleep(HANDLE unused)
{
    (void)unused;
    uint64_t start_ns = nt_now_ns();
    Sleep(1);
    return nt_now_ns() - start_ns;
}

static uint64_t time_timer(HANDLE timer)
{
    LARGE_INTEGER relative = {.QuadPart = -HALF_MS_IN_100_NS};
    uint64_t start_ns = nt_now_ns();
    bool rang = SetWaitableTimer(timer, &relative, 0, NULL, NULL, FALSE) &&
                WaitForSingleObject(timer, 100) == WAIT_OBJECT_0;
    return rang ? nt_now_ns() - start_ns : 0;
}

static uint64_t time_stop(HANDLE thread)
{
    CONTEXT context = {.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER};
    Sleep(1); /* so that it is running again */
    uint64_t start_ns = nt_now_ns();
    if (SuspendThread(thread) == (DWORD)-1)
        return 0;
    bool was_read = GetThreadContext(thread, &context);
    ResumeThread(thread);
    return was_read ? nt_now_ns() - start_ns : 0;
}

static DWORD WINAPI spin_until(void *flag)
{
    while (!__atomic_load_n((bool *)flag, __ATOMIC_RELAXED))
        continue;
    return 0;
}

static void describe_system(struct findings *findings)
{
    const char *(*get_wine_version)(void) = (const char *(*)(void))nt_find_wine();
    findings->is_wine = get_wine_version != NULL;
    if (get_wine_version)
        lstrcpynA(findings->wine_version, get_wine_version(), sizeof findings->wine_version);
    /* GetVersionEx tells a program with no manifest that it runs on Windows 8. */
    typedef LONG WINAPI version_getter(OSVERSIONINFOW *);
    version_getter *get_version = (version_getter *)nt_find(L"ntdll.dll", "RtlGetVersion");
    OSVERSIONINFOW version = {.dwOSVersionInfoSize = sizeof version};
    if (get_version)
        get_version(&version);
    findings->windows_version[0] = version.dwMajorVersion;
    findings->windows_version[1] = version.dwMinorVersion;
    findings->windows_version[2] = version.dwBuildNumber;
    SYSTEM_INFO system;
    GetNativeSystemInfo(&system);
    findings->processors = system.dwNumberOfProcessors;
}

uint32_t machine_measure(struct findings *findings)
{
    describe_system(findings);
    findings->clock_step_ns = median_ns(await_clock_step, NULL);
    findings->sleep_ns = median_ns(time_sleep, NULL);
    HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    if (timer) {
        findings->timer_ns = median_ns(time_timer, timer);
        CloseHandle(timer);
    }
    bool done = false;
    HANDLE thread = CreateThread(NULL, 0, spin_until, &done, 0, NULL);
    if (!thread)
        return GetLastError();
    findings->stop_ns = median_ns(time_stop, thread);
    __atomic_store_n(&done, true, __ATOMIC_RELAXED);
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
    return 0;
}
