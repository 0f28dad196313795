/* Two processes, each with a main thread that waits for a worker. They allocate all the while,
   contend for two locks and write two files. The child ends well before its parent. */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static CRITICAL_SECTION queue_lock, cache_lock;
static HANDLE held, ready;
static void *volatile kept, *volatile leaked;

static void churn(DWORD ms)
{
    for (ULONGLONG end = GetTickCount64() + ms; GetTickCount64() < end;) {
        free(kept);
        kept = malloc(5000);
        for (volatile int i = 0; i < 200000; i++)
            continue;
    }
}

static void hold(CRITICAL_SECTION *lock, DWORD ms)
{
    EnterCriticalSection(lock);
    ReleaseSemaphore(held, 1, NULL);
    churn(ms);
    LeaveCriticalSection(lock);
}

static DWORD WINAPI worker(void *unused)
{
    (void)unused;
    hold(&queue_lock, 150);
    hold(&cache_lock, 80);
    Sleep(150);
    SetEvent(ready);
    return 0;
}

static void take(CRITICAL_SECTION *lock)
{
    WaitForSingleObject(held, 1000);
    EnterCriticalSection(lock);
    leaked = malloc(70000);
    LeaveCriticalSection(lock);
}

static void save(const char *name, int bytes)
{
    FILE *file = fopen(name, "wb");
    fprintf(file, "%*s", bytes, "");
    fclose(file);
}

int main(int count, char **arguments)
{
    InitializeCriticalSection(&queue_lock);
    InitializeCriticalSection(&cache_lock);
    held = CreateSemaphoreA(NULL, 0, 2, NULL);
    ready = CreateEventA(NULL, FALSE, FALSE, NULL);
    CreateThread(NULL, 0, worker, NULL, 0, NULL);
    take(&queue_lock);
    take(&cache_lock);
    WaitForSingleObject(ready, INFINITE);
    save(count > 1 ? "private_child.txt" : "private_parent.txt", count > 1 ? 300 : 7000);
    if (count > 1)
        return 0;
    char command[] = "html_scenes.exe private_argument";
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    if (!CreateProcessA(arguments[0], command, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &child))
        return 1;
    WaitForSingleObject(child.hProcess, INFINITE);
    churn(300);
    return 0;
}
