/* runtime/hooks/signal_calls.c: wrappers of the functions that signal, start a thread or copy a
   handle. A signal is noted before it is given, since the waiter may run at once. */
#include "runtime/hooks/signal_calls.h"

#include "runtime/hooks/redirects.h"
#include "win/handles.h"

static struct profiler *owner;

struct noted_signal signal_calls_note(HANDLE handle, uint32_t wakes, uint32_t detail,
                                      const void *caller)
{
    struct thread_state *state = owner ? waits_thread(owner) : NULL;
    return state ? waits_note_signal(state, waits_object_of(state, handle), wakes, detail, caller)
                 : (struct noted_signal){0};
}

static BOOL settle(const struct noted_signal *signal, BOOL was_given)
{
    if (!was_given)
        waits_withdraw_signal(owner, signal);
    return was_given;
}

#define EVENT_WRAPPER(name)                                                  \
    static BOOL(WINAPI *real_##name)(HANDLE event);                          \
    static BOOL WINAPI on_##name(HANDLE event)                               \
    {                                                                        \
        struct noted_signal signal = signal_calls_note(event, 1, 0, CALLER); \
        return settle(&signal, real_##name(event));                          \
    }

EVENT_WRAPPER(set)
EVENT_WRAPPER(pulse)

static NTSTATUS(NTAPI *real_nt_set)(HANDLE event, LONG *before);
static NTSTATUS NTAPI on_nt_set(HANDLE event, LONG *before)
{
    struct noted_signal signal = signal_calls_note(event, 1, 0, CALLER);
    NTSTATUS status = real_nt_set(event, before);
    settle(&signal, NT_SUCCESS(status));
    return status;
}

static BOOL(WINAPI *real_release)(HANDLE semaphore, LONG count, LONG *before);
static BOOL WINAPI on_release(HANDLE semaphore, LONG count, LONG *before)
{
    struct noted_signal signal = signal_calls_note(semaphore, (uint32_t)count, 0, CALLER);
    return settle(&signal, real_release(semaphore, count, before));
}

uint32_t signal_calls_packet_detail(const OVERLAPPED_ENTRY *packet)
{
    uint64_t hash = hash_mix(packet->dwNumberOfBytesTransferred, packet->lpCompletionKey);
    return (uint32_t)hash_mix(hash_mix(hash, (uintptr_t)packet->lpOverlapped),
                              packet->dwNumberOfBytesTransferred) |
           1;
}

static BOOL(WINAPI *real_post)(HANDLE port, DWORD bytes, ULONG_PTR key, OVERLAPPED *overlapped);
static BOOL WINAPI on_post(HANDLE port, DWORD bytes, ULONG_PTR key, OVERLAPPED *overlapped)
{
    uint32_t detail = signal_calls_packet_detail(&(OVERLAPPED_ENTRY){key, overlapped, 0, bytes});
    struct noted_signal signal = signal_calls_note(port, 1, detail, CALLER);
    return settle(&signal, real_post(port, bytes, key, overlapped));
}

typedef void NTAPI wake_function(void *address);

SLOW_PATH void wake_awaited(wake_function *wake, void *address, uint32_t wakes, const void *caller)
{
    struct wait_object object = {(uintptr_t)address, .kind = RECORD_WAIT_FOR_ADDRESS};
    waits_note_signal(waits_thread(owner), object, wakes, 0, caller);
    wake(address);
}

#define WAKE_WRAPPER(name, wakes)                              \
    static wake_function *real_##name;                         \
    static void NTAPI on_##name(void *address)                 \
    {                                                          \
        if (LIKELY(!locks_may_be_awaited(owner, address)))     \
            real_##name(address);                              \
        else                                                   \
            wake_awaited(real_##name, address, wakes, CALLER); \
    }

WAKE_WRAPPER(wake_one, 1)
WAKE_WRAPPER(wake_all, WAKES_ALL)
WAKE_WRAPPER(wake_one_by_address, 1)
WAKE_WRAPPER(wake_all_by_address, WAKES_ALL)

static HANDLE(WINAPI *real_start)(void *, SIZE_T, LPTHREAD_START_ROUTINE, void *, DWORD, DWORD *);
static HANDLE WINAPI on_start(void *security, SIZE_T stack_bytes, LPTHREAD_START_ROUTINE start,
                              void *argument, DWORD flags, DWORD *id)
{
    uint64_t began_ns = nt_now_ns();
    HANDLE thread = real_start(security, stack_bytes, start, argument, flags, id);
    if (thread)
        waits_note_start(owner, RECORD_STARTED_THREAD, thread, began_ns, CALLER);
    return thread;
}

static BOOL(WINAPI *real_copy)(HANDLE, HANDLE, HANDLE, HANDLE *, DWORD, BOOL, DWORD);
static BOOL WINAPI on_copy(HANDLE from, HANDLE original, HANDLE to, HANDLE *copy, DWORD access,
                           BOOL inherits, DWORD options)
{
    struct thread_state *state = waits_thread(owner);
    struct wait_object object = {0};
    if (state && threads_is_own_process(owner, from)) {
        if (copy && threads_is_own_process(owner, to))
            object = waits_object_of(state, original);
        if (options & DUPLICATE_CLOSE_SOURCE)
            wait_objects_forget(original);
    }
    BOOL is_made = real_copy(from, original, to, copy, access, inherits, options);
    if (is_made && copy)
        wait_objects_note_copy(*copy, object);
    return is_made;
}

/* Cygwin closes its handles by ntdll. They go the way of CloseHandle's, past all who watch. */
static NTSTATUS(NTAPI *real_close)(HANDLE handle);
static NTSTATUS NTAPI on_close(HANDLE handle)
{
    return handles_on_close(handle);
}

void signal_calls_redirect(struct profiler *profiler)
{
    static const struct redirect list[] = {
        REDIRECT("SetEvent", REDIRECT_KERNEL, on_set, real_set),
        REDIRECT("PulseEvent", REDIRECT_KERNEL, on_pulse, real_pulse),
        REDIRECT("NtSetEvent", "ntdll.dll", on_nt_set, real_nt_set),
        REDIRECT("ReleaseSemaphore", REDIRECT_KERNEL, on_release, real_release),
        REDIRECT("PostQueuedCompletionStatus", REDIRECT_KERNEL, on_post, real_post),
        REDIRECT("WakeConditionVariable", "ntdll.dll", on_wake_one, real_wake_one),
        REDIRECT("WakeAllConditionVariable", "ntdll.dll", on_wake_all, real_wake_all),
        REDIRECT("WakeByAddressSingle", "ntdll.dll", on_wake_one_by_address,
                 real_wake_one_by_address),
        REDIRECT("WakeByAddressAll", "ntdll.dll", on_wake_all_by_address, real_wake_all_by_address),
        REDIRECT("CreateThread", REDIRECT_KERNEL, on_start, real_start),
        REDIRECT("DuplicateHandle", REDIRECT_KERNEL, on_copy, real_copy),
        REDIRECT("NtClose", "ntdll.dll", on_close, real_close)};
    owner = profiler;
    handles_watch_closing(wait_objects_forget);
    redirects_add(REDIRECT_SET(list, redirects_in_libraries_too));
}
