/* runtime/hooks/io_calls.c: wrappers of ntdll's functions for files.

   Win32, Winsock, the C runtimes and Cygwin all come down to one of these, through an import of
   ntdll, and none of these calls another. So each call is seen once, whichever way it came. */
#include "runtime/hooks/io_calls.h"

#include "runtime/core/io_handles.h"
#include "runtime/core/io_opens.h"
#include "runtime/hooks/io_completions.h"
#include "runtime/hooks/redirects.h"
#include "win/fault_guard.h"
#include "win/handles.h"

#define INLINED static inline __attribute__((always_inline))

static struct profiler *owner;

/* NOLINTBEGIN(bugprone-macro-parentheses): lists of parameters and arguments bring their own */

/* Each of these macros defines on_NAME, and real_NAME for it to call. */
#define WRAPPER(name, parameters)                   \
    static NTSTATUS(NTAPI *real_##name) parameters; \
    static NTSTATUS NTAPI on_##name parameters

/* Opens and queries. */

static enum record_io_operation operation_for(ACCESS_MASK access, ULONG disposition)
{
    const ACCESS_MASK of_queries = FILE_READ_ATTRIBUTES | FILE_READ_EA | READ_CONTROL | SYNCHRONIZE;
    return access & ~of_queries || disposition != FILE_OPEN ? RECORD_IO_OPEN : RECORD_IO_QUERY;
}

#define OPEN(call, parameters, arguments, disposition)                                         \
    WRAPPER(call, parameters)                                                                  \
    {                                                                                          \
        struct io_open open = {operation_for(access, disposition), nt_now_ns(), .name = name}; \
        open.access = access;                                                                  \
        open.status = real_##call arguments;                                                   \
        open.handle = NT_SUCCESS(open.status) ? *handle : NULL;                                \
        open.is_overlapped =                                                                   \
            !(options & (FILE_SYNCHRONOUS_IO_ALERT | FILE_SYNCHRONOUS_IO_NONALERT));           \
        io_record_open(owner, &open, CALLER);                                                  \
        return open.status;                                                                    \
    }

#define OF_OPEN HANDLE *handle, ACCESS_MASK access, OBJECT_ATTRIBUTES *name, IO_STATUS_BLOCK *block

OPEN(create,
     (OF_OPEN, void *size, ULONG attributes, ULONG sharing, ULONG disposition, ULONG options,
      void *extended, ULONG extended_bytes),
     (handle, access, name, block, size, attributes, sharing, disposition, options, extended,
      extended_bytes),
     disposition)
OPEN(open, (OF_OPEN, ULONG sharing, ULONG options), (handle, access, name, block, sharing, options),
     FILE_OPEN)
OPEN(create_pipe,
     (OF_OPEN, ULONG sharing, ULONG disposition, ULONG options, ULONG type, ULONG read_mode,
      ULONG wait_mode, ULONG instances, ULONG in_bytes, ULONG out_bytes, void *timeout),
     (handle, access, name, block, sharing, disposition, options, type, read_mode, wait_mode,
      instances, in_bytes, out_bytes, timeout),
     disposition)

#define QUERY(call, parameters, arguments)                                  \
    WRAPPER(call, parameters)                                               \
    {                                                                       \
        struct io_open open = {RECORD_IO_QUERY, nt_now_ns(), .name = name}; \
        open.status = real_##call arguments;                                \
        io_record_open(owner, &open, CALLER);                               \
        return open.status;                                                 \
    }

QUERY(query, (OBJECT_ATTRIBUTES * name, void *answer), (name, answer))
QUERY(query_fully, (OBJECT_ATTRIBUTES * name, void *answer), (name, answer))
QUERY(query_by_name,
      (OBJECT_ATTRIBUTES * name, IO_STATUS_BLOCK *block, void *answer, ULONG bytes, ULONG kind),
      (name, block, answer, bytes, kind))

/* Calls on a handle. */

struct status_read {
    const IO_STATUS_BLOCK *block;
    uint64_t bytes;
};

static void read_bytes(void *context)
{
    struct status_read *read = context;
    read->bytes = read->block->Information;
}

/* Once an overlapped call has ended, another thread may free its block at any moment. */
INLINED NTSTATUS end_call(struct io_call *call, NTSTATUS status)
{
    struct status_read read = {call->block, 0};
    bool has_bytes =
        call->tally && call->block && !io_is_error(status) && status != (NTSTATUS)STATUS_PENDING;
    if (has_bytes && call->is_overlapped)
        fault_guard_run(read_bytes, &read);
    else if (has_bytes)
        read_bytes(&read);
    io_end(owner, call, status, read.bytes);
    return status;
}

#define OF_CALL \
    HANDLE handle, HANDLE event, any_function *routine, void *context, IO_STATUS_BLOCK *block
#define TO_CALL \
    handle, event, call.is_overlapped ? io_completions_wrap_apc(routine) : routine, context, block

#define TRANSFER(name, what)                                                              \
    WRAPPER(name, (OF_CALL, void *buffer, ULONG bytes, void *offset, void *key))          \
    {                                                                                     \
        struct io_call call = {what, handle, .block = block, event, .most_bytes = bytes}; \
        io_begin(owner, &call, CALLER);                                                   \
        return end_call(&call, real_##name(TO_CALL, buffer, bytes, offset, key));         \
    }

TRANSFER(read, RECORD_IO_READ)
TRANSFER(write, RECORD_IO_WRITE)
TRANSFER(scatter, RECORD_IO_READ)
TRANSFER(gather, RECORD_IO_WRITE)

#define OTHER(name, parameters, arguments)                         \
    WRAPPER(name, parameters)                                      \
    {                                                              \
        struct io_call call = {RECORD_IO_OTHER, .handle = handle}; \
        io_begin(owner, &call, CALLER);                            \
        return end_call(&call, real_##name arguments);             \
    }

OTHER(flush, (HANDLE handle, IO_STATUS_BLOCK *block), (handle, block))
OTHER(flush_with, (HANDLE handle, ULONG flags, void *more, ULONG bytes, IO_STATUS_BLOCK *block),
      (handle, flags, more, bytes, block))

struct pattern {
    const UNICODE_STRING *units;
    bool is_one_name;
};

static void read_pattern(void *context)
{
    struct pattern *pattern = context;
    size_t count = pattern->units->Length / sizeof(WCHAR);
    for (size_t i = 0; i < count; i++) {
        WCHAR unit = pattern->units->Buffer[i];
        if (unit == '*' || unit == '?' || unit == '<' || unit == '>' || unit == '"')
            return;
    }
    pattern->is_one_name = count > 0;
}

static bool is_one_name(const UNICODE_STRING *units)
{
    struct pattern pattern = {units, false};
    return units && io_thread(owner) && fault_guard_run(read_pattern, &pattern) &&
           pattern.is_one_name;
}

/* A search for one name is a query of that file. Any other is time spent on the folder. */
#define LIST(call_name, parameters, arguments)                                                  \
    WRAPPER(call_name, parameters)                                                              \
    {                                                                                           \
        struct io_call call = {RECORD_IO_OTHER, .handle = handle};                              \
        OBJECT_ATTRIBUTES name = {.RootDirectory = handle, .ObjectName = pattern};              \
        if (!is_one_name(pattern)) {                                                            \
            io_begin(owner, &call, CALLER);                                                     \
            return end_call(&call, real_##call_name arguments);                                 \
        }                                                                                       \
        struct io_open open = {RECORD_IO_QUERY, nt_now_ns(), .name = &name, .is_search = true}; \
        open.status = real_##call_name arguments;                                               \
        io_record_open(owner, &open, CALLER);                                                   \
        return open.status;                                                                     \
    }

LIST(list,
     (OF_CALL, void *answer, ULONG bytes, ULONG kind, BOOLEAN only_one, UNICODE_STRING *pattern,
      BOOLEAN anew),
     (TO_CALL, answer, bytes, kind, only_one, pattern, anew))
LIST(list_with,
     (OF_CALL, void *answer, ULONG bytes, ULONG kind, ULONG flags, UNICODE_STRING *pattern),
     (TO_CALL, answer, bytes, kind, flags, pattern))

/* What Winsock asks of its driver, on Windows and under Wine. */
enum {
    SOCKET_RECEIVE = 0x12017,
    SOCKET_RECEIVE_FROM = 0x1201b,
    SOCKET_SEND = 0x1201f,
    SOCKET_SEND_TO = 0x12023,
    SOCKET_SEND_FILE = 0x1207f,
    WINE_SOCKET_RECEIVE = 0x120334,
    WINE_SOCKET_SEND = 0x120338,
    WINE_SOCKET_SEND_FILE = 0x12033c
};

/* The bytes of a peek are read again. */
static bool is_peek(ULONG code, const uint8_t *request)
{
    enum { PEEK = 0x80, FLAGS_AT = sizeof(void *) + 8, WINE_PEEK = 2, WINE_FLAGS_POINTER_AT = 24 };
    uint32_t flags = 0;
    const void *place = NULL;
    if (code != WINE_SOCKET_RECEIVE)
        return fault_guard_copy(&flags, request + FLAGS_AT, sizeof flags) && flags & PEEK;
    return fault_guard_copy((void *)&place, request + WINE_FLAGS_POINTER_AT, sizeof place) &&
           place && fault_guard_copy(&flags, place, sizeof flags) && flags & WINE_PEEK;
}

WRAPPER(control, (OF_CALL, ULONG code, void *in, ULONG in_bytes, void *out, ULONG out_bytes))
{
    struct io_call call = {RECORD_IO_WRITE, handle, RECORD_SOCKET,
                           block,           event,  .most_bytes = UINT32_MAX};
    if (code == SOCKET_RECEIVE || code == SOCKET_RECEIVE_FROM || code == WINE_SOCKET_RECEIVE) {
        call.operation = io_thread(owner) && is_peek(code, in) ? RECORD_IO_OTHER : RECORD_IO_READ;
        io_begin(owner, &call, CALLER);
    } else if (code == SOCKET_SEND || code == SOCKET_SEND_TO || code == SOCKET_SEND_FILE ||
               code == WINE_SOCKET_SEND || code == WINE_SOCKET_SEND_FILE) {
        io_begin(owner, &call, CALLER);
    }
    return end_call(&call, real_control(TO_CALL, code, in, in_bytes, out, out_bytes));
}

/* These reach the console by requests that are not documented, so they are wrapped by name. */
#define CONSOLE(name, what, unit)                                                                 \
    static BOOL(WINAPI *real_##name)(HANDLE, void *, DWORD, DWORD *, void *);                     \
    static BOOL WINAPI on_##name(HANDLE handle, void *text, DWORD count, DWORD *done, void *more) \
    {                                                                                             \
        struct io_call call = {what, handle, .kind = RECORD_CONSOLE};                             \
        io_begin(owner, &call, CALLER);                                                           \
        BOOL is_done = real_##name(handle, text, count, done, more);                              \
        io_end(owner, &call, is_done ? 0 : (NTSTATUS)STATUS_INVALID_HANDLE,                       \
               (uint64_t)(is_done && done ? *done : count) * sizeof(unit));                       \
        return is_done;                                                                           \
    }

CONSOLE(read_console, RECORD_IO_READ, char)
CONSOLE(read_wide_console, RECORD_IO_READ, WCHAR)
CONSOLE(write_console, RECORD_IO_WRITE, char)
CONSOLE(write_wide_console, RECORD_IO_WRITE, WCHAR)

/* NOLINTEND(bugprone-macro-parentheses) */

/* The handle is forgotten first: once it is closed, another thread may be given its value. */
static NTSTATUS NTAPI close_and_forget(HANDLE handle)
{
    const struct io_handle *known = io_handles_find(&owner->io, handle);
    struct io_call call = {RECORD_IO_OTHER, .handle = handle};
    if (!known)
        return nt.close(handle);
    io_check_handle(owner, handle, 0);
    if (known->file && !known->is_for_search)
        io_begin(owner, &call, CALLER);
    if (known->file)
        io_handles_set(&owner->io, handle, NULL, false);
    return end_call(&call, nt.close(handle));
}

/* Other modules' calls go the way of CloseHandle's, which leads to the function above. */
WRAPPER(close, (HANDLE handle))
{
    return handles_on_close(handle);
}

WRAPPER(duplicate, (HANDLE from, HANDLE handle, HANDLE to, HANDLE *copy, ACCESS_MASK access,
                    ULONG attributes, ULONG options))
{
    const struct io_handle *known =
        from == NT_THIS_PROCESS && to == from ? io_handles_find(&owner->io, handle) : NULL;
    struct io_handle original = known ? *known : (struct io_handle){0};
    uint32_t profile = owner->io.profile;
    /* If it is another process's, forgetting this one's of the same value does no harm. */
    if (options & DUPLICATE_CLOSE_SOURCE)
        io_handles_set(&owner->io, handle, NULL, false);
    NTSTATUS status = real_duplicate(from, handle, to, copy, access, attributes, options);
    if (NT_SUCCESS(status) && copy)
        io_handles_set(&owner->io, *copy, profile == owner->io.profile ? original.file : NULL,
                       original.is_overlapped);
    return status;
}

#define IN_NTDLL(function, name) REDIRECT(function, "ntdll.dll", on_##name, real_##name)
#define IN_KERNEL(function, name) REDIRECT(function, REDIRECT_KERNEL, on_##name, real_##name)

void io_calls_redirect(struct profiler *profiler)
{
    static const struct redirect of_ntdll[] = {IN_NTDLL("NtCreateFile", create),
                                               IN_NTDLL("NtOpenFile", open),
                                               IN_NTDLL("NtCreateNamedPipeFile", create_pipe),
                                               IN_NTDLL("NtQueryAttributesFile", query),
                                               IN_NTDLL("NtQueryFullAttributesFile", query_fully),
                                               IN_NTDLL("NtQueryInformationByName", query_by_name),
                                               IN_NTDLL("NtQueryDirectoryFile", list),
                                               IN_NTDLL("NtQueryDirectoryFileEx", list_with),
                                               IN_NTDLL("NtReadFile", read),
                                               IN_NTDLL("NtWriteFile", write),
                                               IN_NTDLL("NtReadFileScatter", scatter),
                                               IN_NTDLL("NtWriteFileGather", gather),
                                               IN_NTDLL("NtFlushBuffersFile", flush),
                                               IN_NTDLL("NtFlushBuffersFileEx", flush_with),
                                               IN_NTDLL("NtDeviceIoControlFile", control),
                                               IN_NTDLL("NtDuplicateObject", duplicate),
                                               IN_NTDLL("NtClose", close)};
    static const struct redirect of_consoles[] = {
        IN_KERNEL("ReadConsoleA", read_console), IN_KERNEL("ReadConsoleW", read_wide_console),
        IN_KERNEL("WriteConsoleA", write_console), IN_KERNEL("WriteConsoleW", write_wide_console)};
    owner = profiler;
    handles_close_through(profiler->settings.io ? close_and_forget : NULL);
    if (!profiler->settings.io)
        return;
    redirects_add(REDIRECT_SET(of_ntdll, redirects_anywhere));
    redirects_add(REDIRECT_SET(of_consoles, io_completions_is_above_kernel));
    io_completions_redirect(profiler);
}
