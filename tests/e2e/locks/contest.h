/* One thread holds a lock while another waits for it once. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#define KEEP static __attribute__((noinline, used))

enum { HOLD_MS = 200 };

static volatile LONG has_begun;
static HANDLE waiter_thread;

/* Prints what taking the lock has made of errno and the last error. */
#define SHOWING_ERRORS(take)                       \
    do {                                           \
        errno = EDOM;                              \
        SetLastError(77);                          \
        take;                                      \
        DWORD last_error = GetLastError();         \
        printf("%d %d\n", errno, (int)last_error); \
    } while (0)

static DWORD WINAPI run_waiter(void *waiter)
{
    has_begun = 1;
    ((void (*)(void))waiter)();
    return 0;
}

KEEP void keep_waiting(void (*waiter)(void))
{
    has_begun = 0;
    waiter_thread = CreateThread(NULL, 0, run_waiter, (void *)waiter, 0, NULL);
    while (!has_begun)
        SwitchToThread();
    Sleep(HOLD_MS);
    has_begun = 0;
}

static void join_waiter(void)
{
    WaitForSingleObject(waiter_thread, INFINITE);
    CloseHandle(waiter_thread);
}
