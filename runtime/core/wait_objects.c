/* runtime/core/wait_objects.c: asks the system about each handle once, and keeps the answer. */
#include "runtime/core/wait_objects.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <string.h>

enum { KNOWN_HANDLES = 1 << 16, OBJECT_NAME = 1, OBJECT_TYPE = 2 };

#define NOT_AN_ADDRESS (UINT64_C(1) << 63)

/* Threads that meet a handle at once write the same into its entry. */
struct known_handle {
    uint32_t closings;
    uint32_t stamp; /* closings + 1 while `object` holds */
    struct wait_object object;
};

typedef NTSTATUS NTAPI query_function(HANDLE, ULONG, void *, ULONG, ULONG *);

/* Never freed, since a thread may close a handle at any time. */
static struct known_handle *known;
static query_function *query_event, *query_semaphore;

bool wait_objects_open(void)
{
    query_event = (query_function *)nt_find(L"ntdll.dll", "NtQueryEvent");
    query_semaphore = (query_function *)nt_find(L"ntdll.dll", "NtQuerySemaphore");
    if (known)
        memset(known, 0, KNOWN_HANDLES * sizeof *known);
    else
        known = memory_alloc(KNOWN_HANDLES * sizeof *known);
    return known != NULL;
}

static struct known_handle *entry_of(HANDLE handle)
{
    uintptr_t index = (uintptr_t)handle >> 2;
    return known && index < KNOWN_HANDLES ? &known[index] : NULL;
}

uint8_t wait_objects_kind_of(HANDLE handle)
{
    static const WCHAR *const names[RECORD_WAIT_KINDS] = {
        [RECORD_WAIT_FOR_EVENT] = L"Event",   [RECORD_WAIT_FOR_SEMAPHORE] = L"Semaphore",
        [RECORD_WAIT_FOR_MUTEX] = L"Mutant",  [RECORD_WAIT_FOR_PORT] = L"IoCompletion",
        [RECORD_WAIT_FOR_THREAD] = L"Thread", [RECORD_WAIT_FOR_PROCESS] = L"Process",
        [RECORD_WAIT_FOR_TIMER] = L"Timer",   [RECORD_WAIT_FOR_TIME] = L"IRTimer"};
    union {
        UNICODE_STRING name;
        uint8_t room[192];
    } type;
    if (!NT_SUCCESS(nt.query_object(handle, OBJECT_TYPE, &type, sizeof type, NULL)))
        return RECORD_WAIT_FOR_OTHER;
    size_t length = type.name.Length / sizeof(WCHAR);
    for (size_t kind = 0; kind < RECORD_WAIT_KINDS; kind++) {
        size_t same = 0;
        while (names[kind] && same < length && names[kind][same] == type.name.Buffer[same])
            same++;
        if (names[kind] && same == length && !names[kind][same])
            return kind == RECORD_WAIT_FOR_TIME ? RECORD_WAIT_FOR_TIMER : (uint8_t)kind;
    }
    return RECORD_WAIT_FOR_OTHER;
}

/* A handle for waiting need not allow a query, though a copy with more rights may. */
static bool ask(HANDLE handle, DWORD access, bool (*question)(HANDLE handle, void *answer),
                void *answer)
{
    HANDLE copy = NULL;
    if (question(handle, answer))
        return true;
    if (!DuplicateHandle(NT_THIS_PROCESS, handle, NT_THIS_PROCESS, &copy, access, FALSE, 0))
        return false;
    bool is_answered = question(copy, answer);
    nt.close(copy);
    return is_answered;
}

enum { QUERY_STATE = 1 }; /* the same right for events, semaphores and mutexes */

/* An event's type and state; a semaphore's count and limit; a mutex's count and two flags. */
struct object_state {
    LONG first, second;
};

static bool read_event(HANDLE handle, void *state)
{
    return query_event &&
           NT_SUCCESS(query_event(handle, 0, state, sizeof(struct object_state), NULL));
}

static bool read_semaphore(HANDLE handle, void *state)
{
    return query_semaphore &&
           NT_SUCCESS(query_semaphore(handle, 0, state, sizeof(struct object_state), NULL));
}

static bool read_mutex(HANDLE handle, void *state)
{
    return NT_SUCCESS(nt.query_mutex(handle, 0, state, sizeof(struct object_state), NULL));
}

static bool read_thread_key(HANDLE handle, void *key)
{
    struct {
        NTSTATUS status;
        uintptr_t teb, process_id, thread_id, affinity;
        LONG priorities[2];
    } basic;
    if (!NT_SUCCESS(nt.query_thread(handle, 0, &basic, sizeof basic, NULL)))
        return false;
    *(uint64_t *)key = (uint64_t)basic.process_id << 32 | (uint32_t)basic.thread_id;
    return true;
}

static bool read_process_key(HANDLE handle, void *key)
{
    return (*(uint64_t *)key = (uint64_t)GetProcessId(handle) << 32) != 0;
}

static bool read_thread_times(HANDLE handle, void *answer)
{
    FILETIME *times = answer;
    return GetThreadTimes(handle, &times[0], &times[1], &times[2], &times[3]);
}

static bool read_process_times(HANDLE handle, void *answer)
{
    FILETIME *times = answer;
    return GetProcessTimes(handle, &times[0], &times[1], &times[2], &times[3]);
}

/* Only for the kinds that can be signalled: asking a pipe for its name can hang. */
static void read_name(HANDLE handle, struct wait_object *object)
{
    union {
        UNICODE_STRING name;
        uint8_t room[768];
    } answer;
    object->is_named =
        NT_SUCCESS(nt.query_object(handle, OBJECT_NAME, &answer, sizeof answer, NULL)) &&
        answer.name.Length;
    if (object->is_named)
        object->key =
            hash_bytes(0, (const uint8_t *)answer.name.Buffer, answer.name.Length) | NOT_AN_ADDRESS;
}

static __attribute__((noinline)) struct wait_object describe(HANDLE handle, uint32_t closings)
{
    struct wait_object object = {.kind = wait_objects_kind_of(handle)};
    struct object_state state = {0};
    switch (object.kind) {
    case RECORD_WAIT_FOR_THREAD:
        ask(handle, THREAD_QUERY_LIMITED_INFORMATION, read_thread_key, &object.key);
        return object;
    case RECORD_WAIT_FOR_PROCESS:
        ask(handle, PROCESS_QUERY_LIMITED_INFORMATION, read_process_key, &object.key);
        return object;
    case RECORD_WAIT_FOR_OTHER:
    case RECORD_WAIT_FOR_TIMER:
        return object;
    default:
        object.key = NOT_AN_ADDRESS | (uint64_t)closings << 32 | (uint32_t)((uintptr_t)handle >> 2);
        object.stays_set = object.kind == RECORD_WAIT_FOR_EVENT &&
                           ask(handle, QUERY_STATE, read_event, &state) && state.first == 0;
        read_name(handle, &object);
        return object;
    }
}

static void keep(struct known_handle *entry, uint32_t closings, struct wait_object object)
{
    entry->object = object;
    __atomic_store_n(&entry->stamp, closings + 1, __ATOMIC_RELEASE);
}

struct wait_object wait_objects_find(HANDLE handle)
{
    struct known_handle *entry = entry_of(handle);
    uint32_t closings = entry ? __atomic_load_n(&entry->closings, __ATOMIC_ACQUIRE) : 0;
    if (entry && __atomic_load_n(&entry->stamp, __ATOMIC_ACQUIRE) == closings + 1)
        return entry->object;
    struct wait_object object = describe(handle, closings);
    /* A value that is no handle yet may become one without being closed. */
    if (entry && object.kind != RECORD_WAIT_FOR_OTHER)
        keep(entry, closings, object);
    return object;
}

void wait_objects_note_copy(HANDLE copy, struct wait_object original)
{
    struct known_handle *entry = entry_of(copy);
    if (entry && original.kind != RECORD_WAIT_FOR_OTHER)
        keep(entry, __atomic_load_n(&entry->closings, __ATOMIC_ACQUIRE), original);
}

void wait_objects_forget(HANDLE handle)
{
    struct known_handle *entry = entry_of(handle);
    if (entry)
        __atomic_add_fetch(&entry->closings, 1, __ATOMIC_SEQ_CST);
}

bool wait_objects_is_ready(HANDLE handle, const struct wait_object *object)
{
    struct object_state state = {0};
    switch (object->kind) {
    case RECORD_WAIT_FOR_EVENT:
        return ask(handle, QUERY_STATE, read_event, &state) && state.second;
    case RECORD_WAIT_FOR_SEMAPHORE:
        return ask(handle, QUERY_STATE, read_semaphore, &state) && state.first > 0;
    case RECORD_WAIT_FOR_MUTEX: /* it is free, or this thread's */
        return ask(handle, QUERY_STATE, read_mutex, &state) &&
               (state.first > 0 || state.second & 0xff);
    default:
        return wait_object_can_end(object) && WaitForSingleObject(handle, 0) == WAIT_OBJECT_0;
    }
}

uint64_t wait_objects_end_filetime(HANDLE handle, const struct wait_object *object)
{
    FILETIME times[4];
    bool is_read = object->kind == RECORD_WAIT_FOR_THREAD
                       ? ask(handle, THREAD_QUERY_LIMITED_INFORMATION, read_thread_times, times)
                       : ask(handle, PROCESS_QUERY_LIMITED_INFORMATION, read_process_times, times);
    return is_read ? nt_filetime(times[1]) : 0;
}
