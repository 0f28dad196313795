/* A small x86_64 JIT that registers its unwind data in each of Windows' ways. Its code leaves by a
   computed jump, so only that data leads to its caller. Exits with 1 if its callback was called.
   With an argument, it makes and frees code that many times on each of three threads. */
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "spin.h"

typedef void generated(void (*callee)(void), unsigned long long turns);
typedef DWORD WINAPI add_growable(void **, RUNTIME_FUNCTION *, DWORD, DWORD, ULONG_PTR, ULONG_PTR);
typedef void WINAPI grow(void *, DWORD);

enum { PAGE = 4096, INFO = 1024, TABLE = 2048, FUNCTIONS = 20, CODE_BYTES = 48 };

static CRITICAL_SECTION lock;
static volatile LONG spin_lock, callback_calls;
static BYTE *early;
static void *volatile kept;

static RUNTIME_FUNCTION *table_of(BYTE *page)
{
    return (RUNTIME_FUNCTION *)(page + TABLE);
}

static void emit(BYTE *page, BYTE frame)
{
    const BYTE code[] = {0x53,                                /* push rbx */
                         0x48, 0x83, 0xec, frame,             /* sub rsp, frame */
                         0x48, 0xff, 0xca, 0x75,  0xfb,       /* 1: dec rdx; jnz 1b */
                         0xff, 0xd1,                          /* call rcx */
                         0x48, 0x8d, 0x05, 2,     0,    0, 0, /* lea rax, 2f */
                         0xff, 0xe0,                          /* jmp rax */
                         0x48, 0x83, 0xc4, frame,             /* 2: add rsp, frame */
                         0x5b, 0xc3};                         /* pop rbx; ret */
    const BYTE info[] = {1, 5, 2, 0, 5, (BYTE)((frame / 8 - 1) << 4 | 2), 1, 0x30};
    memcpy(page + INFO, info, sizeof info);
    for (DWORD i = 0; i < FUNCTIONS; i++) {
        memcpy(page + (size_t)i * CODE_BYTES, code, sizeof code);
        table_of(page)[i] =
            (RUNTIME_FUNCTION){i * CODE_BYTES, i * CODE_BYTES + (DWORD)sizeof code, INFO};
    }
}

static BYTE *compile(BYTE frame)
{
    BYTE *page = VirtualAlloc(NULL, PAGE, MEM_COMMIT | MEM_RESERVE, PAGE_EXECUTE_READWRITE);
    emit(page, frame);
    return page;
}

KEEP static void work(void)
{
    kept = malloc(1000);
    SPIN(30);
    free(kept);
}

/* Leaves old return addresses where the generated frame will be. */
KEEP static void litter(int depth)
{
    if (depth)
        litter(depth - 1);
    __asm__ volatile("");
}

#define CALLER(name)                                                      \
    KEEP static void name(BYTE *page)                                     \
    {                                                                     \
        litter(8);                                                        \
        ((generated *)(page + (size_t)13 * CODE_BYTES))(work, 100000000); \
        __asm__ volatile("");                                             \
    }

CALLER(by_early_table)
CALLER(by_replaced_code)
CALLER(by_empty_table)
CALLER(by_grown_table)
CALLER(by_callback)
CALLER(by_deleted_table)
CALLER(by_dummy_table)

static RUNTIME_FUNCTION *find_function(DWORD64 pc, void *page)
{
    static RUNTIME_FUNCTION answer;
    InterlockedIncrement(&callback_calls);
    EnterCriticalSection(&lock);
    while (InterlockedExchange(&spin_lock, 1))
        ;
    DWORD rva = (DWORD)(pc - (DWORD64)page);
    for (RUNTIME_FUNCTION *function = table_of(page); function->EndAddress; function++)
        if (function->BeginAddress / CODE_BYTES == rva / CODE_BYTES)
            answer = *function;
    spin_lock = 0;
    LeaveCriticalSection(&lock);
    return &answer;
}

static BYTE *compile_for_callback(BYTE frame)
{
    BYTE *page = compile(frame);
    RtlInstallFunctionTableCallback((DWORD64)page | 3, (DWORD64)page, PAGE, find_function, page,
                                    NULL);
    return page;
}

/* It runs before the profiler starts. */
static void NTAPI on_start(void *module, DWORD reason, void *unused)
{
    if (reason == DLL_PROCESS_ATTACH) {
        early = compile(48);
        RtlAddFunctionTable(table_of(early), FUNCTIONS, (DWORD64)early);
    }
}

__attribute__((used, section(".CRT$XLB"))) static PIMAGE_TLS_CALLBACK start_callback = on_start;

KEEP static void allocate(void)
{
    void *volatile block = malloc(100);
    free(block);
}

KEEP static DWORD WINAPI churn(void *times)
{
    for (size_t i = 0; i < (size_t)times; i++) {
        BYTE frame = (BYTE)(32 + i % 6 * 16);
        BYTE *page = i % 2 ? compile_for_callback(frame) : compile(frame);
        if (i % 2 == 0)
            RtlAddFunctionTable(table_of(page), FUNCTIONS, (DWORD64)page);
        ((generated *)page)(allocate, 100000);
        RtlDeleteFunctionTable(i % 2 ? (RUNTIME_FUNCTION *)(page + 3) : table_of(page));
        VirtualFree(page, 0, MEM_RELEASE);
    }
    return 0;
}

int main(int count, char **arguments)
{
    InitializeCriticalSection(&lock);
    EnterCriticalSection(&lock);
    spin_lock = 1;
    if (count > 1) {
        HANDLE threads[3];
        for (int i = 0; i < 3; i++)
            threads[i] = CreateThread(NULL, 0, churn,
                                      (void *)(size_t)strtoul(arguments[1], NULL, 10), 0, NULL);
        WaitForMultipleObjects(3, threads, TRUE, INFINITE);
        return callback_calls != 0;
    }
    by_early_table(early);
    emit(early, 112);
    by_replaced_code(early);
    RtlDeleteFunctionTable(table_of(early));
    by_deleted_table(early);

    HMODULE ntdll = GetModuleHandleA("ntdll.dll");
    void *handle = NULL;
    BYTE *page = compile(64);
    ((add_growable *)GetProcAddress(ntdll, "RtlAddGrowableFunctionTable"))(
        &handle, table_of(page), 0, FUNCTIONS, (ULONG_PTR)page, (ULONG_PTR)page + PAGE);
    by_empty_table(page);
    ((grow *)GetProcAddress(ntdll, "RtlGrowFunctionTable"))(handle, FUNCTIONS);
    by_grown_table(page);

    by_callback(compile_for_callback(80));

    page = compile(96); /* a handler and no codes, as HotSpot's table has */
    memcpy(page + INFO, (BYTE[]){9, 0, 0, 0, 0, 0, 0, 0}, 8);
    table_of(page)->EndAddress = INFO;
    RtlAddFunctionTable(table_of(page), 1, (DWORD64)page);
    by_dummy_table(page);
    return callback_calls != 0;
}
