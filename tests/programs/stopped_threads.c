/* stopped_threads.exe SCENARIO ROUNDS: suspends every other thread, as collectors and hooking
   libraries do, and relies on their standing still. */
#include "ways.h"

#include <tlhelp32.h>

enum { MAX_THREADS = 32, WORKERS = 2 };

#ifdef __x86_64__
#define STACK_POINTER(context) (context).Rsp
#define PROGRAM_COUNTER(context) (context).Rip
#else
#define STACK_POINTER(context) (context).Esp
#define PROGRAM_COUNTER(context) (context).Eip
#endif

static HANDLE others[MAX_THREADS];
static size_t other_count;

static UNCOUNTED void list_others(void)
{
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    for (BOOL more = Thread32First(snapshot, &entry); more && other_count < MAX_THREADS;
         more = Thread32Next(snapshot, &entry))
        if (entry.th32OwnerProcessID == GetCurrentProcessId() &&
            entry.th32ThreadID != GetCurrentThreadId() &&
            (others[other_count] = OpenThread(THREAD_ALL_ACCESS, FALSE, entry.th32ThreadID)))
            other_count++;
    CloseHandle(snapshot);
}

static UNCOUNTED CONTEXT context_of(HANDLE thread)
{
    CONTEXT context = {.ContextFlags = CONTEXT_FULL};
    GetThreadContext(thread, &context);
    return context;
}

static UNCOUNTED void stop_the_world(void)
{
    for (size_t i = 0; i < other_count; i++) {
        DWORD before = SuspendThread(others[i]);
        REQUIRE(before == 0 || before == (DWORD)-1);
        context_of(others[i]);
    }
}

static UNCOUNTED void start_the_world(void)
{
    for (size_t i = 0; i < other_count; i++)
        ResumeThread(others[i]);
}

KEEP void write_back(void)
{
    for (size_t i = 0; i < other_count; i++) {
        if (SuspendThread(others[i]) == (DWORD)-1)
            continue;
        CONTEXT before = context_of(others[i]);
        Sleep(3);
        CONTEXT after = context_of(others[i]);
        REQUIRE(PROGRAM_COUNTER(before) == PROGRAM_COUNTER(after));
        REQUIRE(STACK_POINTER(before) == STACK_POINTER(after));
        SetThreadContext(others[i], &before);
        ResumeThread(others[i]);
    }
    Sleep(3);
}

/* A half-written hook, in a function that the sampler calls in every round. */
KEEP void patch_code(void)
{
    BYTE *code = (BYTE *)GetProcAddress(GetModuleHandleA("ntdll"), "NtSuspendThread");
    DWORD before;
    REQUIRE(VirtualProtect(code, 1, PAGE_EXECUTE_READWRITE, &before));
    stop_the_world();
    BYTE first = *code;
    *(volatile BYTE *)code = 0xcc;
    SPIN(3);
    *(volatile BYTE *)code = first;
    start_the_world();
    REQUIRE(VirtualProtect(code, 1, before, &before));
    SPIN(3);
}

static struct worker {
    HANDLE thread;
    volatile uintptr_t base, limit;
} workers[WORKERS];

KEEP void leaf(void)
{
    __asm__ volatile("");
}

/* Loading a DLL sends each thread's next calls through the profiler's slow path. */
KEEP DWORD WINAPI allocate(void *argument)
{
    struct worker *worker = argument;
    ULONG_PTR base = (ULONG_PTR)((NT_TIB *)NtCurrentTeb())->StackBase;
    worker->limit = base - (1 << 20);
    worker->base = base;
    for (;;) {
#define TEN(calls) calls calls calls calls calls calls calls calls calls calls
        TEN(TEN(leaf(); GetCurrentThreadId();))
        if (worker == workers)
            FreeLibrary(LoadLibraryA("version.dll"));
    }
    return 0;
}

/* A collector scans from each thread's stack pointer to its stack's base. */
KEEP void scan_stacks(void)
{
    stop_the_world();
    for (size_t i = 0; i < WORKERS; i++) {
        uintptr_t sp = STACK_POINTER(context_of(workers[i].thread));
        REQUIRE(sp > workers[i].limit && sp <= workers[i].base);
    }
    start_the_world();
    Sleep(1);
}

KEEP void mutate(void)
{
    SPIN(30);
}

KEEP void collect(void)
{
    SPIN(30);
}

KEEP void long_pauses(void)
{
    mutate();
    stop_the_world();
    collect();
    start_the_world();
}

KEEP void crash_meanwhile(void)
{
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    mutate();
    stop_the_world();
    RaiseException(DONE, EXCEPTION_NONCONTINUABLE, 0, NULL);
}

KEEP void leave_meanwhile(void)
{
    mutate();
    stop_the_world();
    ExitThread(DONE);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*round)(void);
    } scenarios[] = {{"write_back", write_back},           {"patch_code", patch_code},
                     {"scan_stacks", scan_stacks},         {"long_pauses", long_pauses},
                     {"crash_meanwhile", crash_meanwhile}, {"leave_meanwhile", leave_meanwhile}};
    REQUIRE(argc == 3);
    wait_for_attach();
    for (size_t i = 0; strcmp(argv[1], "scan_stacks") == 0 && i < WORKERS; i++) {
        workers[i].thread = CreateThread(NULL, 0, allocate, &workers[i], 0, NULL);
        while (!workers[i].base)
            Sleep(1);
    }
    list_others();
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0)
            continue;
        for (unsigned long rounds = strtoul(argv[2], NULL, 10); rounds; rounds--)
            scenarios[i].round();
        TerminateProcess(GetCurrentProcess(), DONE); /* a worker may be inside the loader */
    }
    return 1;
}
