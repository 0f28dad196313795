/* sampler/windows/thread_queries.c: opens and lists threads, and reads their clocks and names. */
#include "sampler/windows/system_windows.h"

#include "base/bytes.h"
#include "base/text.h"
#include "win/handles.h"

#include <tlhelp32.h>

#define NO_MORE_ENTRIES 0x8000001aU

enum { QUERY_BASIC = 0, QUERY_NAME = 38, MAX_NAME_UNITS = 1024, MIN_ADDRESS = 65536 };
enum { LINUX_NAME_BYTES = 15 };

uint64_t system_now_ns(struct system *system)
{
    (void)system;
    return nt_now_ns();
}

static struct cpu_reading read_clock(HANDLE thread, uint64_t *created_filetime)
{
    FILETIME created;
    FILETIME ended;
    FILETIME kernel;
    FILETIME user;
    ULONG64 cycles = 0;
    if (!GetThreadTimes(thread, &created, &ended, &kernel, &user))
        return (struct cpu_reading){0};
    if (!capabilities.has_cycle_counters || !QueryThreadCycleTime(thread, &cycles))
        cycles = 0;
    if (created_filetime)
        *created_filetime = nt_filetime(created);
    return (struct cpu_reading){nt_filetime(user) * 100, nt_filetime(kernel) * 100, cycles};
}

struct cpu_reading system_read_clock(struct system *system, const struct thread_info *thread)
{
    (void)system;
    return read_clock(thread->handle, NULL);
}

uint64_t system_process_cpu_ns(struct system *system)
{
    (void)system;
    FILETIME times[4];
    if (!GetProcessTimes(NT_THIS_PROCESS, &times[0], &times[1], &times[2], &times[3]))
        return 0;
    return (nt_filetime(times[2]) + nt_filetime(times[3])) * 100;
}

struct cpu_reading system_sampler_clock(struct system *system)
{
    struct cpu_reading own =
        system->sampler_thread ? read_clock(system->sampler_thread, NULL) : (struct cpu_reading){0};
    struct cpu_reading earlier = system->killed_samplers;
    return (struct cpu_reading){own.user_ns + earlier.user_ns, own.kernel_ns + earlier.kernel_ns,
                                own.cycles + earlier.cycles};
}

uint64_t system_thread_age_ns(struct system *system, const struct thread_info *thread)
{
    (void)system;
    uint64_t created_filetime = 0;
    FILETIME now;
    read_clock(thread->handle, &created_filetime);
    GetSystemTimeAsFileTime(&now);
    return created_filetime ? excess_u64(nt_filetime(now), created_filetime) * 100 : UINT64_MAX;
}

bool system_has_ended(struct system *system, const struct thread_info *thread, uint32_t *exit_code)
{
    (void)system;
    DWORD code = 0;
    if (WaitForSingleObject(thread->handle, 0) != WAIT_OBJECT_0)
        return false;
    GetExitCodeThread(thread->handle, &code);
    *exit_code = code;
    return true;
}

/* GetThreadDescription would allocate from a heap that a stopped thread may have locked. */
static void read_description(HANDLE thread, char *name)
{
    struct {
        UNICODE_STRING string;
        WCHAR units[MAX_NAME_UNITS];
    } answer;
    if (!NT_SUCCESS(nt.query_thread(thread, QUERY_NAME, &answer, sizeof answer, NULL)) ||
        !answer.string.Length)
        return;
    struct text text = {0};
    text_add_utf16(&text, answer.string.Buffer, answer.string.Length / sizeof(WCHAR));
    if (!text.failed)
        text_copy_field(name, RECORD_NAME_BYTES, text_string(&text));
    text_free(&text);
}

void system_read_name(struct system *system, const struct thread_info *thread, char *name)
{
    (void)system;
    const char *given = ((const struct windows_thread *)thread)->name;
    if (given[0])
        text_copy_field(name, RECORD_NAME_BYTES, given);
    else
        read_description(thread->handle, name);
}

/* Wine passes a thread's description on to Linux, and then reads only the first line of the file
   that has the name before the times. */
static bool hides_clock(const char *description)
{
    for (size_t i = 0; capabilities.loses_clock_to_name && i < LINUX_NAME_BYTES && description[i];
         i++)
        if (description[i] == '\n')
            return true;
    return false;
}

bool system_hides_clock(struct system *system, const struct thread_info *thread)
{
    (void)system;
    char description[RECORD_NAME_BYTES] = "";
    if (capabilities.loses_clock_to_name)
        read_description(thread->handle, description);
    return hides_clock(description) || ((const struct windows_thread *)thread)->hid_clock;
}

static void save_name(struct windows_thread *thread)
{
    char description[RECORD_NAME_BYTES] = "";
    if (!capabilities.remembers_ended_threads)
        read_description(thread->info.handle, description);
    thread->hid_clock = hides_clock(description);
    if (!thread->name[0])
        text_copy_field(thread->name, sizeof thread->name, description);
}

void system_save_name(struct system *system, struct thread_info *thread)
{
    (void)system;
    save_name((struct windows_thread *)thread);
}

void system_release(struct system *system, struct thread_info *thread)
{
    bool ended = thread->found || WaitForSingleObject(thread->handle, 0) == WAIT_OBJECT_0;
    handle_close(thread->handle);
    system->release(system->owner, (struct windows_thread *)thread, ended);
}

static const NT_TIB *find_tib(HANDLE thread)
{
    struct {
        NTSTATUS exit_status;
        const NT_TIB *tib;
        uintptr_t ids_and_affinity[3];
        int32_t priorities[2];
    } answer;
    /* For a 32-bit thread that has none yet, Wine gives a small offset from 0. */
    return NT_SUCCESS(nt.query_thread(thread, QUERY_BASIC, &answer, sizeof answer, NULL)) &&
                   (uintptr_t)answer.tib >= MIN_ADDRESS
               ? answer.tib
               : NULL;
}

/* Before it was protected, the program may have closed the handle and been given its value. */
static HANDLE keep_thread(HANDLE thread, uint32_t system_id)
{
    thread = handle_keep(thread);
    if (!thread || GetThreadId(thread) == system_id)
        return thread;
    handle_disown(thread);
    return NULL;
}

bool windows_thread_open(struct windows_thread *thread, uint32_t system_id, uint64_t start_filetime)
{
    const DWORD access =
        THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION | SYNCHRONIZE;
    struct thread_info *info = &thread->info;
    info->system_id = system_id;
    info->found = system_id != nt_thread_id();
    if (info->found) {
        info->handle = keep_thread(OpenThread(access, FALSE, system_id), system_id);
        thread->tib = info->handle ? find_tib(info->handle) : NULL;
        /* The id may have passed to another process since it was listed. And Wine lists a thread
           before its maker has started it: reading its registers would wait for that maker. */
        if (info->handle && (GetProcessIdOfThread(info->handle) != GetCurrentProcessId() ||
                             (capabilities.lists_unmade_threads && !thread->tib))) {
            handle_close(info->handle);
            info->handle = NULL;
        }
    } else {
        HANDLE own = NULL;
        if (DuplicateHandle(NT_THIS_PROCESS, NT_THIS_THREAD, NT_THIS_PROCESS, &own, access, FALSE,
                            0))
            info->handle = keep_thread(own, system_id);
        thread->tib = (const void *)nt_teb();
    }
    if (info->handle && start_filetime) {
        uint64_t created_filetime = 0;
        struct cpu_reading reading = read_clock(info->handle, &created_filetime);
        if (created_filetime <= start_filetime)
            info->unprofiled = reading;
    }
    return info->handle != NULL;
}

void windows_thread_leave(struct windows_thread *thread)
{
    if (thread->info.leaving)
        return;
    save_name(thread);
    /* For NT_THIS_THREAD, Wine gives the process's clock if it cannot read the thread's. */
    thread->info.last_reading = read_clock(thread->info.handle, NULL);
    thread->info.left_ns = nt_now_ns();
    __atomic_store_n(&thread->info.leaving, 1, __ATOMIC_RELEASE);
}

/* Lists the threads that have not ended, and that the process may open. */
static bool walk_threads(struct vector *ids)
{
    typedef NTSTATUS NTAPI next_function(HANDLE, HANDLE, ACCESS_MASK, ULONG, ULONG, HANDLE *);
    next_function *get_next = (next_function *)nt_next_thread;
    bool listed = get_next != NULL;
    for (HANDLE thread = NULL; listed;) {
        HANDLE next = NULL;
        NTSTATUS status = get_next(NT_THIS_PROCESS, thread,
                                   THREAD_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, 0, 0, &next);
        if (thread)
            nt.close(thread);
        if (!NT_SUCCESS(status))
            return (uint32_t)status == NO_MORE_ENTRIES;
        thread = next;
        uint32_t id = GetThreadId(thread);
        if (id && WaitForSingleObject(thread, 0) == WAIT_TIMEOUT)
            listed = vector_push(ids, &id, sizeof id);
        if (!listed)
            nt.close(thread);
    }
    return false;
}

/* A snapshot holds all the machine's threads, and can take a quarter of a second on Windows. So it
   is only the fallback, and the second opinion on whether the caller is the last thread. */
bool windows_list_threads(struct vector *ids)
{
    if (walk_threads(ids) && ids->count > 1)
        return true;
    ids->count = 0;
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    if (snapshot == INVALID_HANDLE_VALUE)
        return false;
    DWORD process_id = GetCurrentProcessId();
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    bool listed = true;
    for (BOOL more = Thread32First(snapshot, &entry); more; more = Thread32Next(snapshot, &entry)) {
        uint32_t id = entry.th32ThreadID;
        if (entry.th32OwnerProcessID == process_id)
            listed &= vector_push(ids, &id, sizeof id);
        entry.dwSize = sizeof entry;
    }
    nt.close(snapshot);
    return listed && ids->count > 0;
}
