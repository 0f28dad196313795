/* Makes a recording with every type of chunk, and a child's beside it. tests/recordings/keep runs
 * it. */
#include <stdio.h>
#include <stdlib.h>
#include <tickprof.h>
#include <windows.h>

#define KEEP __attribute__((noipa))

static CRITICAL_SECTION lock;
static HANDLE lock_is_held;
static void *volatile block;
static volatile unsigned sink;

static inline __attribute__((always_inline)) void spin(unsigned millions)
{
    for (unsigned i = 0; i < millions * 1000000; i++)
        sink = sink * 3 + i;
}

KEEP void parse(void)
{
    spin(60);
}

KEEP void solve(void)
{
    spin(120);
}

/* Passes for generated code. */
KEEP void formula(void)
{
    spin(60);
}

KEEP void churn(void)
{
    for (int i = 0; i < 20000; i++)
        free(block = malloc(64));
}

KEEP void leak(void)
{
    for (int i = 0; i < 10; i++)
        block = malloc(1000);
}

KEEP void commit_pages(void)
{
    char *pages = VirtualAlloc(NULL, 1 << 20, MEM_COMMIT, PAGE_READWRITE);
    for (int i = 0; i < 1 << 20; i += 4096)
        pages[i] = 1;
    VirtualFree(pages, 1 << 19, MEM_DECOMMIT);
}

KEEP void use_files(void)
{
    for (int i = 0; i < 500; i++) {
        FILE *file = fopen("notes.txt", "w+");
        fputs("some text", file);
        rewind(file);
        sink += (unsigned)fgetc(file);
        fclose(file);
    }
}

KEEP DWORD WINAPI hold(void *unused)
{
    tickprof_name_thread("holder");
    EnterCriticalSection(&lock);
    SetEvent(lock_is_held);
    Sleep(300);
    LeaveCriticalSection(&lock);
    return 0;
}

KEEP void contend(void)
{
    InitializeCriticalSection(&lock);
    lock_is_held = CreateEventA(NULL, TRUE, FALSE, NULL);
    HANDLE holder = CreateThread(NULL, 0, hold, NULL, 0, NULL);
    WaitForSingleObject(lock_is_held, INFINITE);
    EnterCriticalSection(&lock);
    LeaveCriticalSection(&lock);
    WaitForSingleObject(holder, INFINITE);
}

KEEP void run_child(void)
{
    char line[] = "everything.exe child";
    PROCESS_INFORMATION child;
    if (!CreateProcessA(NULL, line, NULL, NULL, FALSE, 0, NULL, NULL,
                        &(STARTUPINFOA){sizeof(STARTUPINFOA)}, &child))
        exit(1);
    WaitForSingleObject(child.hProcess, INFINITE);
}

int main(int argc, char **argv)
{
    leak();
    if (argc > 1) {
        tickprof_reset(); /* leaves retired chunks */
        leak();
        parse();
        return 3;
    }
    tickprof_phase_begin("outer");
    parse();
    tickprof_code_added((const void *)formula, 96, "named formula");
    formula();
    tickprof_code_removed((const void *)formula);
    churn();
    commit_pages();
    use_files();
    tickprof_counter_add("items", 5);
    tickprof_phase_begin("inner");
    solve();
    leak();
    contend();
    tickprof_counter_add("items", 7);
    tickprof_phase_end();
    tickprof_phase_end();
    run_child();
    return 0;
}
