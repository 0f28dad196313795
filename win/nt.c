/* win/nt.c: finds ntdll's functions, and keeps time with them. */
#include "win/nt.h"

#include "base/bytes.h"

enum { USUAL_COUNTS_PER_SECOND = 10000000 };

struct nt_functions nt;
struct capabilities capabilities;
struct nt_optional_functions nt_optional;
static uint64_t counts_per_second;
static any_function *get_precise_time; /* from Windows 8 on */

any_function *nt_find(const WCHAR *loaded_dll, const char *name)
{
    HMODULE module = GetModuleHandleW(loaded_dll);
    return module ? (any_function *)GetProcAddress(module, name) : NULL;
}

any_function *nt_find_behind_kernel32(const char *name)
{
    any_function *found = nt_find(L"kernelbase.dll", name);
    return found ? found : nt_find(L"kernel32.dll", name);
}

/* Another thread may have filled the table already, and changed an entry as it patched ntdll. */
static void fill_once(void *table, any_function *const *found, size_t count)
{
    for (size_t i = 0; i < count; i++)
        __sync_bool_compare_and_swap((any_function **)table + i, NULL, found[i]);
}

bool nt_open(void)
{
    /* In the order of struct nt_functions. */
    static const char *const names[] = {"NtAllocateVirtualMemory",
                                        "NtFreeVirtualMemory",
                                        "NtProtectVirtualMemory",
                                        "NtQueryVirtualMemory",
                                        "NtFlushInstructionCache",
                                        "NtWriteFile",
                                        "NtCreateSection",
                                        "NtMapViewOfSection",
                                        "NtClose",
                                        "NtSetInformationObject",
                                        "NtQueryObject",
                                        "NtQueryMutant",
                                        "NtDelayExecution",
                                        "NtQueryInformationThread",
                                        "NtQueryInformationProcess",
                                        "NtQuerySystemInformation",
                                        "NtSuspendThread",
                                        "NtResumeThread",
                                        "NtTerminateProcess",
                                        "NtTerminateThread",
                                        "RtlExitUserProcess",
                                        "RtlNtStatusToDosError",
                                        "RtlQueryPerformanceCounter",
                                        "RtlInterlockedPopEntrySList",
                                        "RtlInterlockedPushEntrySList",
                                        "LdrLockLoaderLock",
                                        "LdrUnlockLoaderLock",
                                        "LdrEnumerateLoadedModules",
                                        "LdrRegisterDllNotification",
                                        "RtlAddVectoredExceptionHandler",
                                        "RtlRemoveVectoredExceptionHandler"};
    any_function *found[COUNT_OF(names)];
    _Static_assert(sizeof found == sizeof nt, "a name for each function");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        found[i] = nt_find(L"ntdll.dll", names[i]);
        if (!found[i])
            return false;
    }
    fill_once(&nt, found, COUNT_OF(found));
    capabilities = capabilities_of(nt_find_wine() != NULL);
    any_function *optional[] = {nt_find(L"ntdll.dll", "NtGetNextThread"),
                                nt_find(L"ntdll.dll", "NtAlertThreadByThreadId"),
                                nt_find(L"ntdll.dll", "NtWaitForAlertByThreadId"),
                                nt_find(L"ntdll.dll", "NtSuspendProcess")};
    _Static_assert(sizeof optional == sizeof nt_optional, "a name for each function");
    fill_once(&nt_optional, optional, COUNT_OF(optional));
    get_precise_time = nt_find(L"kernel32.dll", "GetSystemTimePreciseAsFileTime");
    LARGE_INTEGER frequency;
    QueryPerformanceFrequency(&frequency);
    counts_per_second = (uint64_t)frequency.QuadPart;
    return true;
}

uint64_t nt_now_ns(void)
{
    LARGE_INTEGER counter;
    nt.performance_counter(&counter);
    uint64_t counts = (uint64_t)counter.QuadPart;
    if (counts_per_second == USUAL_COUNTS_PER_SECOND) /* i686 divides slowly */
        return counts * (1000000000U / USUAL_COUNTS_PER_SECOND);
    return counts / counts_per_second * 1000000000U +
           counts % counts_per_second * 1000000000U / counts_per_second;
}

uint64_t nt_now_filetime(void)
{
    typedef void WINAPI get_function(FILETIME *);
    FILETIME now;
    (get_precise_time ? (get_function *)get_precise_time : GetSystemTimeAsFileTime)(&now);
    return nt_filetime(now);
}

uint32_t nt_mitigation_policy(HANDLE process, enum nt_policy policy)
{
    typedef BOOL WINAPI get_function(HANDLE, int32_t, void *, SIZE_T);
    get_function *get = (get_function *)nt_find(L"kernel32.dll", "GetProcessMitigationPolicy");
    DWORD flags = 0;
    return capabilities.has_mitigation_policies && get &&
                   get(process, (int32_t)policy, &flags, sizeof flags)
               ? flags
               : 0;
}

bool nt_machine_is_arm(void)
{
    enum { MACHINE_ARM64 = 0xaa64 };
    typedef BOOL WINAPI get_function(HANDLE, USHORT *, USHORT *);
    get_function *get = (get_function *)nt_find(L"kernel32.dll", "IsWow64Process2");
    USHORT emulated = 0;
    USHORT native = 0;
    return get && get(NT_THIS_PROCESS, &emulated, &native) && native == MACHINE_ARM64;
}

void nt_sleep_ns(uint64_t duration_ns)
{
    LARGE_INTEGER relative = {.QuadPart = -(int64_t)(duration_ns / 100)};
    nt.delay(FALSE, &relative);
}

HANDLE nt_fine_timer_make(void)
{
    enum { HIGH_RESOLUTION = 2 }; /* CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, from Windows 10 1803 */
    return capabilities.has_fine_sleep
               ? NULL
               : CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
}

void nt_fine_sleep_ns(HANDLE timer, uint64_t duration_ns)
{
    LARGE_INTEGER relative = {.QuadPart = -(int64_t)(duration_ns / 100)};
    bool avoids_yield = capabilities.yields_before_sleep && nt_optional.await_wake;
    if (timer && SetWaitableTimer(timer, &relative, 0, NULL, NULL, FALSE))
        WaitForSingleObject(timer, (DWORD)(duration_ns / 1000000) + 100);
    else if (avoids_yield)
        nt_optional.await_wake(NULL, &relative); /* nothing wakes the thread, so it times out */
    else
        nt_sleep_ns(duration_ns);
}

bool nt_pause_until(uint64_t deadline_ns)
{
    if (nt_now_ns() >= deadline_ns)
        return false;
    /* Windows rounds any sleep up to a 15.6 ms tick, so most turns only yield there. */
    static uint32_t turns;
    bool sleep =
        capabilities.has_fine_sleep || __atomic_add_fetch(&turns, 1, __ATOMIC_RELAXED) % 4096 == 0;
    nt_sleep_ns(sleep ? 20000 : 0);
    return true;
}

bool nt_holds_loader_lock(void)
{
    enum { PEB_LOADER_LOCK = sizeof(void *) == 8 ? 0x110 : 0xa0 };
    const uint8_t *peb = (const void *)nt_teb()->ProcessEnvironmentBlock;
    const RTL_CRITICAL_SECTION *lock = *(void *const *)(const void *)(peb + PEB_LOADER_LOCK);
    return !lock || (uintptr_t)lock->OwningThread == nt_thread_id();
}
