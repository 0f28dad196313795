/* Resets the profile twice while threads wait for locks and in reads. Some of those end, some never
   do, and some were killed before. Prints the seconds from the last reset until the first have
   ended. */
#include <stdio.h>
#include <tickprof.h>
#include <windows.h>

#define APART __attribute__((noinline))

enum { ENDS, HANGS, KILLED, FATES };

static CRITICAL_SECTION locks[FATES];
static HANDLE readers[FATES], writers[FATES], server;
static LONG volatile arrived;

static APART DWORD WINAPI lock(void *fate)
{
    InterlockedIncrement(&arrived);
    EnterCriticalSection(&locks[(size_t)fate]);
    return InterlockedIncrement(&arrived);
}

static APART DWORD WINAPI read_pipe(void *fate)
{
    char text[9];
    DWORD count = 0;
    InterlockedIncrement(&arrived);
    ReadFile(readers[(size_t)fate], text, sizeof text, &count, NULL);
    return count;
}

static APART DWORD WINAPI read_overlapped(void *unused)
{
    char text[9];
    DWORD count = 0;
    OVERLAPPED overlapped = {.hEvent = CreateEventA(NULL, TRUE, FALSE, NULL)};
    (void)unused;
    ReadFile(server, text, sizeof text, NULL, &overlapped);
    InterlockedIncrement(&arrived);
    GetOverlappedResult(server, &overlapped, &count, TRUE);
    return count;
}

int main(void)
{
    char name[64];
    HANDLE threads[FATES][3];
    DWORD count = 0;
    sprintf(name, "\\\\.\\pipe\\across_reset%lu", GetCurrentProcessId());
    server =
        CreateNamedPipeA(name, PIPE_ACCESS_INBOUND | FILE_FLAG_OVERLAPPED, 0, 1, 0, 0, 0, NULL);
    HANDLE client = CreateFileA(name, GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    for (size_t fate = 0; fate < FATES; fate++) {
        InitializeCriticalSection(&locks[fate]);
        EnterCriticalSection(&locks[fate]);
        CreatePipe(&readers[fate], &writers[fate], NULL, 0);
        threads[fate][0] = CreateThread(NULL, 0, lock, (void *)fate, 0, NULL);
        threads[fate][1] = CreateThread(NULL, 0, read_pipe, (void *)fate, 0, NULL);
    }
    threads[ENDS][2] = CreateThread(NULL, 0, read_overlapped, NULL, 0, NULL);
    while (arrived < 2 * FATES + 1)
        Sleep(1);
    Sleep(300);
    TerminateThread(threads[KILLED][0], 0);
    TerminateThread(threads[KILLED][1], 0);
    WaitForMultipleObjects(2, threads[KILLED], TRUE, INFINITE);
    Sleep(200);
    tickprof_reset();
    Sleep(100);

    LARGE_INTEGER from, to, rate;
    QueryPerformanceCounter(&from);
    tickprof_reset();
    Sleep(200);
    LeaveCriticalSection(&locks[ENDS]);
    WriteFile(writers[ENDS], "hello", 5, &count, NULL);
    WriteFile(client, "abc", 3, &count, NULL);
    WaitForMultipleObjects(3, threads[ENDS], TRUE, INFINITE);
    QueryPerformanceCounter(&to);
    QueryPerformanceFrequency(&rate);
    printf("%f\n", (double)(to.QuadPart - from.QuadPart) / (double)rate.QuadPart);
    return 0;
}
