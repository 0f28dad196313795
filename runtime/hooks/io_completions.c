/* runtime/hooks/io_completions.c: looks at overlapped calls after a wait or a completion packet,
   and before a callback. The waits are wrapped at ntdll, below any wrappers of Win32's. */
#include "runtime/hooks/io_completions.h"

#include "runtime/core/io.h"
#include "runtime/hooks/redirects.h"

static struct profiler *owner;

static uint64_t start_of_wait(void)
{
    return io_has_pending(owner) ? nt_now_ns() : 0;
}

static NTSTATUS(NTAPI *real_wait)(HANDLE, BOOLEAN, void *);
static NTSTATUS NTAPI on_wait(HANDLE object, BOOLEAN alertable, void *timeout)
{
    uint64_t since_ns = start_of_wait();
    NTSTATUS status = real_wait(object, alertable, timeout);
    if (status == 0)
        io_check_handle(owner, object, since_ns);
    return status;
}

static NTSTATUS(NTAPI *real_wait_for_several)(ULONG, const HANDLE *, ULONG, BOOLEAN, void *);
static NTSTATUS NTAPI on_wait_for_several(ULONG count, const HANDLE *objects, ULONG for_any,
                                          BOOLEAN alertable, void *timeout)
{
    uint64_t since_ns = start_of_wait();
    NTSTATUS status = real_wait_for_several(count, objects, for_any, alertable, timeout);
    for (ULONG i = 0; (ULONG)status < count && i < count && io_has_pending(owner); i++)
        io_check_handle(owner, objects[i], i == (ULONG)status ? since_ns : 0);
    return status;
}

/* A packet's value is the OVERLAPPED, which starts with the status block. */
static NTSTATUS(NTAPI *real_take_packet)(HANDLE, void *, void **, void *, void *);
static NTSTATUS NTAPI on_take_packet(HANDLE port, void *key, void **value, void *block,
                                     void *timeout)
{
    NTSTATUS status = real_take_packet(port, key, value, block, timeout);
    if (status == 0)
        io_check_block(owner, *value);
    return status;
}

static NTSTATUS(NTAPI *real_take_packets)(HANDLE, OVERLAPPED_ENTRY *, ULONG, ULONG *, void *,
                                          BOOLEAN);
static NTSTATUS NTAPI on_take_packets(HANDLE port, OVERLAPPED_ENTRY *packets, ULONG most,
                                      ULONG *count, void *timeout, BOOLEAN alertable)
{
    NTSTATUS status = real_take_packets(port, packets, most, count, timeout, alertable);
    for (ULONG i = 0; status == 0 && i < *count; i++)
        io_check_block(owner, packets[i].lpOverlapped);
    return status;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters and arguments bring their own */

/* These make no call to ntdll if the overlapped one has ended already. */
#define RESULT(name, parameters, arguments)      \
    static BOOL(WINAPI *real_##name) parameters; \
    static BOOL WINAPI on_##name parameters      \
    {                                            \
        BOOL outcome = real_##name arguments;    \
        io_check_block(owner, overlapped);       \
        return outcome;                          \
    }

RESULT(result, (HANDLE file, void *overlapped, void *bytes, BOOL waits),
       (file, overlapped, bytes, waits))
RESULT(timed_result, (HANDLE file, void *overlapped, void *bytes, DWORD ms, BOOL alertable),
       (file, overlapped, bytes, ms, alertable))
RESULT(socket_result, (HANDLE file, void *overlapped, void *bytes, BOOL waits, void *flags),
       (file, overlapped, bytes, waits, flags))

/* A callback's arguments stay as they are, so each of the program's functions gets a wrapper of its
   own, for good. Few programs have more than one. */
enum { CALLBACKS_OF_KIND = 8 };

#define CALLBACK_AT(number, kind, parameters, arguments)                \
    static void NTAPI on_##kind##number parameters                      \
    {                                                                   \
        io_check_block(owner, overlapped);                              \
        ((void(NTAPI *) parameters)kind##_functions[number]) arguments; \
    }
#define CALLBACK_NAME(number, kind, ...) (any_function *)on_##kind##number,
#define EIGHT(macro, ...)                                                                   \
    macro(0, __VA_ARGS__) macro(1, __VA_ARGS__) macro(2, __VA_ARGS__) macro(3, __VA_ARGS__) \
        macro(4, __VA_ARGS__) macro(5, __VA_ARGS__) macro(6, __VA_ARGS__) macro(7, __VA_ARGS__)
#define CALLBACKS(kind, parameters, arguments)                \
    static any_function *kind##_functions[CALLBACKS_OF_KIND]; \
    EIGHT(CALLBACK_AT, kind, parameters, arguments)           \
    static any_function *const kind##_wrappers[] = {EIGHT(CALLBACK_NAME, kind, 0)};

CALLBACKS(apc, (void *context, void *overlapped, ULONG reserved), (context, overlapped, reserved))
CALLBACKS(bound, (DWORD error, DWORD bytes, void *overlapped), (error, bytes, overlapped))
CALLBACKS(pooled,
          (void *instance, void *context, void *overlapped, ULONG error, ULONG_PTR bytes, void *io),
          (instance, context, overlapped, error, bytes, io))

/* NOLINTEND(bugprone-macro-parentheses) */

static any_function *wrap(any_function *function, any_function **functions,
                          any_function *const *wrappers)
{
    for (size_t i = 0; function && i < CALLBACKS_OF_KIND; i++) {
        any_function *known = __sync_val_compare_and_swap(&functions[i], NULL, function);
        if (!known || known == function)
            return wrappers[i];
    }
    return function;
}

any_function *io_completions_wrap_apc(any_function *routine)
{
    return wrap(routine, apc_functions, apc_wrappers);
}

/* The thread pool takes its packets inside ntdll. */
static BOOL(WINAPI *real_bind)(HANDLE, any_function *, ULONG);
static BOOL WINAPI on_bind(HANDLE file, any_function *callback, ULONG flags)
{
    return real_bind(file, wrap(callback, bound_functions, bound_wrappers), flags);
}

static void *(WINAPI *real_pool)(HANDLE, any_function *, void *, void *);
static void *WINAPI on_pool(HANDLE file, any_function *callback, void *context, void *environment)
{
    return real_pool(file, wrap(callback, pooled_functions, pooled_wrappers), context, environment);
}

bool io_completions_is_above_kernel(const struct module *module)
{
    return redirects_anywhere(module) &&
           !text_same_caseless(record_module_name(module->record), "kernel32.dll") &&
           !text_same_caseless(record_module_name(module->record), "kernelbase.dll");
}

void io_completions_redirect(struct profiler *profiler)
{
    static const struct redirect of_ntdll[] = {
        REDIRECT("NtWaitForSingleObject", "ntdll.dll", on_wait, real_wait),
        REDIRECT("NtWaitForMultipleObjects", "ntdll.dll", on_wait_for_several,
                 real_wait_for_several),
        REDIRECT("NtRemoveIoCompletion", "ntdll.dll", on_take_packet, real_take_packet),
        REDIRECT("NtRemoveIoCompletionEx", "ntdll.dll", on_take_packets, real_take_packets)};
    static const struct redirect of_win32[] = {
        REDIRECT("GetOverlappedResult", REDIRECT_KERNEL, on_result, real_result),
        REDIRECT("GetOverlappedResultEx", REDIRECT_KERNEL, on_timed_result, real_timed_result),
        REDIRECT("WSAGetOverlappedResult", "ws2_32.dll", on_socket_result, real_socket_result),
        REDIRECT("BindIoCompletionCallback", REDIRECT_KERNEL, on_bind, real_bind),
        REDIRECT("CreateThreadpoolIo", REDIRECT_KERNEL, on_pool, real_pool)};
    owner = profiler;
    redirects_add(REDIRECT_SET(of_ntdll, redirects_anywhere));
    redirects_add(REDIRECT_SET(of_win32, io_completions_is_above_kernel));
}
