/* busy_threads.exe SCENARIO THREADS JOBS: more busy threads than cores. In each job, `heavy` has
   75% of the CPU time and `light` 25%. */
#include "ways.h"

#include <tlhelp32.h>

enum { MAX_THREADS = 64 };

static int job_count;
static DWORD own_ids[MAX_THREADS + 1];
static HANDLE threads[MAX_THREADS];
static volatile LONG finished;

KEEP void heavy(void)
{
    SPIN(15);
}

KEEP void light(void)
{
    SPIN(5);
}

KEEP DWORD WINAPI work_steadily(void *unused)
{
    for (int i = 0; i < job_count; i++) {
        heavy();
        light();
    }
    InterlockedIncrement(&finished);
    return DONE;
}

KEEP DWORD WINAPI work_in_jobs(void *seed)
{
    uint32_t dice = (uint32_t)(uintptr_t)seed * 2654435761U + 1;
    for (int i = 0; i < job_count; i++) {
        dice = dice * 1664525 + 1013904223;
        Sleep(100 + (dice >> 16) % 1500);
        heavy();
        light();
    }
    return DONE;
}

/* Opens the threads that this program did not make. */
static int open_strangers(HANDLE *strangers, int most)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    int count = 0;
    for (BOOL more = Thread32First(snapshot, &entry); more && count < most;
         more = Thread32Next(snapshot, &entry)) {
        BOOL is_own = entry.th32OwnerProcessID != GetCurrentProcessId();
        for (int i = 0; i <= MAX_THREADS; i++)
            is_own |= entry.th32ThreadID == own_ids[i];
        if (!is_own &&
            (strangers[count] = OpenThread(THREAD_ALL_ACCESS, FALSE, entry.th32ThreadID)))
            count++;
    }
    CloseHandle(snapshot);
    return count;
}

/* Nobody else may have one of ours suspended, and they must all run while the others stand still.
 */
static void freeze_strangers(int count)
{
    HANDLE strangers[2 * MAX_THREADS];
    int stranger_count = open_strangers(strangers, 2 * MAX_THREADS);
    for (int i = 0; i < stranger_count; i++)
        SuspendThread(strangers[i]);
    for (int i = 0; i < count; i++) {
        DWORD before = SuspendThread(threads[i]);
        REQUIRE(before == (DWORD)-1 || (before == 0 && ResumeThread(threads[i]) <= 1));
    }
    for (int i = 0; i < stranger_count; i++) {
        ResumeThread(strangers[i]);
        CloseHandle(strangers[i]);
    }
}

static void kill_strangers(void)
{
    HANDLE strangers[2 * MAX_THREADS];
    for (int i = open_strangers(strangers, 2 * MAX_THREADS); i-- > 0;)
        TerminateThread(strangers[i], 1);
}

static void check_suspend_counts(int count)
{
    for (int i = 0; i < count; i++) {
        DWORD before = SuspendThread(threads[i]);
        DWORD after = before == (DWORD)-1 ? 1 : ResumeThread(threads[i]);
        REQUIRE(finished || (before == 0 && after == 1));
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    const char *scenario = argv[1];
    int count = (int)strtol(argv[2], NULL, 10);
    job_count = (int)strtol(argv[3], NULL, 10);
    own_ids[MAX_THREADS] = GetCurrentThreadId();
    wait_for_attach();
    for (int i = 0; i < count; i++)
        threads[i] = CreateThread(NULL, 0, strcmp(scenario, "jobs") ? work_steadily : work_in_jobs,
                                  (void *)(uintptr_t)i, 0, &own_ids[i]);
    if (strcmp(scenario, "last_thread") == 0)
        ExitThread(DONE);
    if (strcmp(scenario, "exit") == 0 || strcmp(scenario, "kill") == 0) {
        Sleep(1000);
        if (strcmp(scenario, "exit") == 0)
            exit(DONE);
        kill_strangers();
    }
    while (WaitForMultipleObjects(count, threads, TRUE, 300) == WAIT_TIMEOUT) {
        if (strcmp(scenario, "freeze") == 0)
            freeze_strangers(count);
        if (strcmp(scenario, "suspend") == 0)
            check_suspend_counts(count);
    }
    return DONE;
}
