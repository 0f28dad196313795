/* runtime/languages/dotnet.c: listens to .NET's ETW provider from inside the process, which
   needs no session and no rights. To the provider the profiler is one more session. Every event is
   passed on, and ETW drops those that no real session has asked for. */
#include "runtime/languages/dotnet.h"

#include "base/bytes.h"
#include "pe/exports.h"
#include "runtime/core/threads.h"
#include "runtime/hooks/redirects.h"
#include "runtime/languages/dotnet/events.h"
#include "runtime/languages/dotnet/ready_to_run.h"
#include "win/fault_guard.h"

#include <evntprov.h>
#include <string.h>

enum { CONTROL_DISABLE = 0, CONTROL_ENABLE = 1, LEVEL_VERBOSE = 5, MAX_PAYLOAD_BYTES = 65536 };

#define KEYWORDS UINT64_C(0x2000000010) /* CompilationDiagnostic and Jit */
#define ETW_DLLS "ntdll.dll\0advapi32.dll\0kernelbase.dll"

/* Microsoft-Windows-DotNETRuntime */
static const GUID provider_id = {
    0xe13c0d23, 0xccbc, 0x4e12, {0x93, 0x1b, 0xd9, 0xcc, 0x2e, 0xee, 0x27, 0xe4}};

static struct profiler *owner;
static bool is_listening;
static PENABLECALLBACK provider_callback;
static REGHANDLE provider_handle;

static ULONG(WINAPI *real_register)(const GUID *, PENABLECALLBACK, void *, REGHANDLE *);
static ULONG(WINAPI *real_write)(REGHANDLE, const EVENT_DESCRIPTOR *, ULONG,
                                 EVENT_DATA_DESCRIPTOR *);
static ULONG(WINAPI *real_transfer)(REGHANDLE, const EVENT_DESCRIPTOR *, const GUID *, const GUID *,
                                    ULONG, EVENT_DATA_DESCRIPTOR *);

/* ETW gives the sum of what all sessions want, and disables only when the last one has gone. */
static void NTAPI on_control(const GUID *session, ULONG control, UCHAR level, ULONGLONG any_keyword,
                             ULONGLONG all_keywords, EVENT_FILTER_DESCRIPTOR *filter, void *context)
{
    if (!is_listening || control > CONTROL_ENABLE)
        provider_callback(session, control, level, any_keyword, all_keywords, filter, context);
    else if (control == CONTROL_DISABLE)
        provider_callback(session, CONTROL_ENABLE, LEVEL_VERBOSE, KEYWORDS, 0, NULL, context);
    else
        provider_callback(session, control, level ? (UCHAR)max_u64(level, LEVEL_VERBOSE) : 0,
                          any_keyword | KEYWORDS, 0, filter, context);
}

static ULONG WINAPI on_register(const GUID *id, PENABLECALLBACK callback, void *context,
                                REGHANDLE *handle)
{
    static const GUID no_session;
    PENABLECALLBACK none = NULL;
    if (!id || !callback || !handle || memcmp(id, &provider_id, sizeof *id) != 0 ||
        !__atomic_compare_exchange_n(&provider_callback, &none, callback, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST))
        return real_register(id, callback, context, handle);
    /* First, so that a real session's call always comes later, and is not undone. */
    on_control(&no_session, CONTROL_DISABLE, 0, 0, 0, NULL, context);
    ULONG status = real_register(id, on_control, context, handle);
    __atomic_store_n(&provider_handle, *handle, __ATOMIC_RELAXED);
    return status;
}

struct event {
    enum dotnet_event id;
    const EVENT_DATA_DESCRIPTOR *parts;
    ULONG part_count;
    struct vector payload;
    struct dotnet_method method;
};

static void gather_payload(void *context)
{
    struct event *event = context;
    for (const EVENT_DATA_DESCRIPTOR *part = event->parts; part < event->parts + event->part_count;
         part++) {
        bool is_metadata = (uint8_t)part->Reserved != 0;
        if (is_metadata || !part->Size)
            continue;
        void *to = part->Size <= MAX_PAYLOAD_BYTES - event->payload.count
                       ? vector_extend(&event->payload, part->Size, 1)
                       : NULL;
        if (!to)
            return;
        memcpy(to, (const void *)(uintptr_t)part->Ptr, part->Size);
    }
}

static void measure_precompiled(void *context)
{
    struct dotnet_method *method = context;
    const struct module *module = module_map_find(&owner->modules, method->address);
    if (module)
        method->bytes =
            ready_to_run_method_bytes(&module->image, (uint32_t)(method->address - module->base));
}

static void apply(enum dotnet_event id, struct dotnet_method *method)
{
    if (id == DOTNET_METHOD_UNLOADED) {
        code_map_remove(&owner->mixed.map, method->address);
        return;
    }
    if (id == DOTNET_METHOD_PRECOMPILED)
        fault_guard_run(measure_precompiled, method);
    struct named_function function = {.name = text_string(&method->name),
                                      .language = "[.NET]",
                                      .flags = method->is_library ? RECORD_FUNCTION_LIBRARY : 0};
    code_map_add(&owner->mixed.map,
                 &(struct code_range){.address = method->address,
                                      .bytes = method->bytes,
                                      .function = code_names_add(&owner->mixed.names, &function)});
}

static void listen(REGHANDLE handle, const EVENT_DESCRIPTOR *descriptor, ULONG part_count,
                   const EVENT_DATA_DESCRIPTOR *parts)
{
    struct thread_state *state = NULL;
    if (!is_listening || handle != __atomic_load_n(&provider_handle, __ATOMIC_RELAXED) ||
        !descriptor || !(descriptor->Keyword & KEYWORDS) ||
        (descriptor->Id != DOTNET_METHOD_LOADED && descriptor->Id != DOTNET_METHOD_UNLOADED &&
         descriptor->Id != DOTNET_METHOD_PRECOMPILED) ||
        threads_enter(owner, &state) != TICKPROF_OK)
        return;
    struct own_work work = own_work_begin(state);
    struct event event = {.id = descriptor->Id, .parts = parts, .part_count = part_count};
    if (fault_guard_run(gather_payload, &event) &&
        dotnet_event_read(event.id, event.payload.items, event.payload.count, &event.method))
        apply(event.id, &event.method);
    text_free(&event.method.name);
    vector_free(&event.payload);
    own_work_end(work);
}

static ULONG WINAPI on_write(REGHANDLE handle, const EVENT_DESCRIPTOR *descriptor, ULONG part_count,
                             EVENT_DATA_DESCRIPTOR *parts)
{
    listen(handle, descriptor, part_count, parts);
    return real_write(handle, descriptor, part_count, parts);
}

static ULONG WINAPI on_transfer(REGHANDLE handle, const EVENT_DESCRIPTOR *descriptor,
                                const GUID *activity, const GUID *related, ULONG part_count,
                                EVENT_DATA_DESCRIPTOR *parts)
{
    listen(handle, descriptor, part_count, parts);
    return real_transfer(handle, descriptor, activity, related, part_count, parts);
}

/* A program that is published as a single file has the runtime in its exe. */
static bool is_runtime(const struct module *module)
{
    return redirects_anywhere(module) && (redirects_is_one_of(module, "coreclr.dll\0") ||
                                          pe_export_rva(&module->image, "DotNetRuntimeInfo"));
}

static void open_dotnet(struct profiler *profiler)
{
    static const struct redirect list[] = {
        REDIRECT("EventRegister", ETW_DLLS, on_register, real_register),
        REDIRECT("EventWrite", ETW_DLLS, on_write, real_write),
        REDIRECT("EventWriteTransfer", ETW_DLLS, on_transfer, real_transfer)};
    owner = profiler;
    is_listening = sizeof(void *) == 8;
    if (is_listening)
        redirects_add(REDIRECT_SET(list, is_runtime));
}

static void close_dotnet(struct profiler *profiler)
{
    (void)profiler;
    is_listening = false;
}

const struct language dotnet_language = {.open = open_dotnet, .close = close_dotnet};
