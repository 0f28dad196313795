/* runtime/hooks/loader.c: follows the process's modules. What on_dll reaches runs inside a DLL
   notification, and so calls only ntdll. */
#include "runtime/hooks/loader.h"

#include "base/memory.h"
#include "dllhook/patch.h"
#include "dllhook/slots.h"
#include "runtime/core/counting.h"
#include "runtime/hooks/imports.h"
#include "runtime/hooks/lock_calls.h"
#include "runtime/hooks/redirects.h"
#include "runtime/output/losses.h"
#include "runtime/output/module_files.h"
#include "win/fault_guard.h"
#include "win/files.h"
#include "win/inject.h"

enum { LOCK_TRY_ONLY = 2, LOCK_ACQUIRED = 1, MODULE_LOCK_TIMEOUT_NS = 1000000000 };

/* Windows 10 maps DLLs, and sends their notices, outside the loader's lock. The wait ends in any
   case, since the holder may have been suspended; then it returns false, and leaves the work that
   was refused to loader_catch_up. */
static bool lock_modules(struct profiler *profiler)
{
    uint64_t deadline_ns = nt_now_ns() + MODULE_LOCK_TIMEOUT_NS;
    while (__atomic_exchange_n(&profiler->loader.module_lock, 1, __ATOMIC_ACQUIRE)) {
        if (!nt_pause_until(deadline_ns)) {
            __atomic_store_n(&profiler->loader.has_pending_work, 1, __ATOMIC_RELAXED);
            return false;
        }
    }
    return true;
}

static void unlock_modules(struct profiler *profiler)
{
    __atomic_store_n(&profiler->loader.module_lock, 0, __ATOMIC_RELEASE);
}

static bool is_inside(const struct module *module, const void *pointer)
{
    return (uintptr_t)pointer - module->base < module->image.size;
}

static void bind_copy(struct profiler *profiler, struct module *module)
{
    const struct copy_descriptor *descriptor = module_find_descriptor(module);
    if (!descriptor || !is_inside(module, (const void *)descriptor->vtable) ||
        !is_inside(module, descriptor->tls_offset))
        return;
    module_note_runtime(module, descriptor, INJECT_DLL);
    if (descriptor->version != RUNTIME_VERSION) {
        /* Or it would start a second profiler. */
        if (is_inside(module, descriptor->has_failed))
            __atomic_store_n(descriptor->has_failed, 1, __ATOMIC_RELAXED);
        if (module->record)
            __atomic_fetch_or(&module->record->flags, RECORD_MODULE_OTHER_RELEASE,
                              __ATOMIC_RELAXED);
        __atomic_store_n(&profiler->losses.has_other_release, 1, __ATOMIC_RELEASE);
        return;
    }
    *descriptor->process_id = nt_process_id();
    __atomic_store_n(descriptor->vtable, profiler->loader.vtable, __ATOMIC_RELEASE);
    __atomic_store_n(descriptor->tls_offset, profiler->loader.tls_offset, __ATOMIC_RELEASE);
}

struct preparation {
    struct profiler *profiler;
    struct module *module;
    bool loader_is_at_rest;
};

/* While the loader is filling in a module's imports it also changes their protection. */
static void bind_and_redirect(void *context)
{
    const struct preparation *preparation = context;
    struct profiler *profiler = preparation->profiler;
    struct module *module = preparation->module;
    bind_copy(profiler, module);
    if (!preparation->loader_is_at_rest && !slots_are_bound(module)) {
        __atomic_store_n(&profiler->loader.has_pending_work, 1, __ATOMIC_RELAXED);
        return;
    }
    if (!redirects_apply_all(&profiler->modules, module))
        losses_note_refusal(&profiler->losses);
    lock_calls_note_module(profiler, module);
    if (module->record) {
        imports_patch(module);
        profiler->loader.note_module(profiler, module);
    }
}

static void prepare(struct profiler *profiler, struct module *module, bool loader_is_at_rest)
{
    if (!fault_guard_run(bind_and_redirect,
                         &(struct preparation){profiler, module, loader_is_at_rest}) &&
        module->record)
        imports_note_unreadable(module);
}

static void read_headers(void *context)
{
    struct module *module = context;
    bool is_image =
        pe_open(&module->image, (const void *)module->base, NT_PAGE_BYTES, PE_LOADED) == PE_OK;
    module->image.size = is_image ? module->image.image_bytes : 0;
    module->is_wine_builtin = module_has_wine_mark((const void *)module->base);
}

/* Makes a module that is in no map, and has no record. */
static bool view_module(struct module *module, const void *base)
{
    *module = (struct module){.base = (uintptr_t)base};
    return fault_guard_run(read_headers, module) && module->image.size;
}

static void note_load(struct profiler *profiler, const void *base, const UNICODE_STRING *name)
{
    struct module unrecorded;
    if (module_map_find(&profiler->modules, (uintptr_t)base) || !view_module(&unrecorded, base))
        return;
    struct text path = {0};
    text_add_utf16(&path, name->Buffer, name->Length / sizeof(WCHAR));
    const void *exe = nt_teb()->ProcessEnvironmentBlock->Reserved3[1];
    uint32_t flags = module_flags(&unrecorded, (uintptr_t)exe, text_string(&path),
                                  text_string(&profiler->loader.windows_folder));
    struct module *module = NULL;
    if (path.failed)
        record_count(&profiler->writer.header->lost_modules, 1);
    else
        module = module_map_load(&profiler->modules, &unrecorded.image, text_string(&path), flags,
                                 profiler_elapsed_ns(profiler));
    text_free(&path);
    if (module)
        module_files_note_build_id(&profiler->modules, module);
    /* Left unbound, the copy in a module that is lost would start a second profiler. */
    if (profiler_is_running(profiler))
        prepare(profiler, module ? module : &unrecorded, false);
}

static void note_unload(struct profiler *profiler, const void *base)
{
    struct module *module = module_map_find(&profiler->modules, (uintptr_t)base);
    /* Wine also reports the modules of a process that is ending, which stay where they are. */
    if (profiler_process_is_ending(profiler))
        return;
    if (!module) {
        counting_invalidate(
            profiler); /* it was lost, and the next one here must not inherit its arcs */
        return;
    }
    /* A capture may be reading it, or have stopped this thread in it. */
    suspend_gate_close(&profiler->gates.modules);
    module_map_unload(&profiler->modules, module, profiler_elapsed_ns(profiler));
    suspend_gate_open(&profiler->gates.modules);
    if (__atomic_load_n(&module->has_arcs, __ATOMIC_RELAXED))
        counting_invalidate(profiler);
}

/* Without the lock the module cannot be recorded yet, but its copy of the runtime must be bound. */
static void note_late_load(struct profiler *profiler, const void *base)
{
    struct module unrecorded;
    record_count(&profiler->writer.header->lost_modules, 1);
    if (view_module(&unrecorded, base))
        prepare(profiler, &unrecorded, false);
}

static void NTAPI on_dll(ULONG reason, const struct nt_dll_notice *notice, void *context)
{
    struct profiler *profiler = context;
    if (!profiler_is_running(profiler))
        return;
    bool has_lock = lock_modules(profiler);
    bool is_running =
        profiler_is_running(profiler); /* an attached profile may have ended meanwhile */
    if (is_running && reason == NT_DLL_LOADED && has_lock)
        note_load(profiler, notice->base, notice->full_name);
    else if (is_running && reason == NT_DLL_LOADED)
        note_late_load(profiler, notice->base);
    else if (is_running && reason == NT_DLL_UNLOADED)
        note_unload(profiler, notice->base);
    if (has_lock)
        unlock_modules(profiler);
}

bool loader_open(struct profiler *profiler)
{
    path_add_windows_folder(&profiler->loader.windows_folder);
    void *cookie = NULL;
    return NT_SUCCESS(nt.watch_dlls(0, on_dll, profiler, &cookie));
}

/* Returns the first entry of the loader's list for NULL, and NULL after the last. */
static const LDR_DATA_TABLE_ENTRY *next_entry(const LDR_DATA_TABLE_ENTRY *entry)
{
    const LIST_ENTRY *head = &nt_teb()->ProcessEnvironmentBlock->Ldr->InMemoryOrderModuleList;
    const LIST_ENTRY *link = entry ? entry->InMemoryOrderLinks.Flink : head->Flink;
    if (link == head)
        return NULL;
    return (const void *)((const uint8_t *)link -
                          offsetof(LDR_DATA_TABLE_ENTRY, InMemoryOrderLinks));
}

struct listing {
    struct profiler *profiler;
    bool is_whole;
};

static void list_modules(void *context)
{
    struct listing *listing = context;
    for (const LDR_DATA_TABLE_ENTRY *entry = next_entry(NULL); entry; entry = next_entry(entry)) {
        if (entry->InMemoryOrderLinks.Flink->Blink != &entry->InMemoryOrderLinks)
            return;
        note_load(listing->profiler, entry->DllBase, &entry->FullDllName);
    }
    listing->is_whole = true;
}

/* A load that fails frees its entries outside the loader's lock. Then the list is read again. */
void loader_list(struct profiler *profiler)
{
    struct listing listing = {profiler, false};
    if (!lock_modules(profiler))
        return;
    fault_guard_run(list_modules, &listing);
    if (!listing.is_whole)
        __atomic_store_n(&profiler->loader.has_pending_work, 1, __ATOMIC_RELAXED);
    unlock_modules(profiler);
}

struct failure_search {
    struct module module;
    bool has_failed;
};

static void read_failure(void *context)
{
    struct failure_search *search = context;
    const struct copy_descriptor *descriptor = module_find_descriptor(&search->module);
    search->has_failed = descriptor && descriptor->version == RUNTIME_VERSION &&
                         is_inside(&search->module, descriptor->has_failed) &&
                         *descriptor->has_failed;
}

bool loader_finds_failed_copy(void)
{
    struct failure_search search = {0};
    for (const LDR_DATA_TABLE_ENTRY *entry = next_entry(NULL); entry && !search.has_failed;
         entry = next_entry(entry))
        if (view_module(&search.module, entry->DllBase))
            fault_guard_run(read_failure, &search);
    return search.has_failed;
}

static void prepare_all(struct profiler *profiler, bool loader_is_at_rest)
{
    if (!lock_modules(profiler))
        return;
    for (uint32_t slot = 0; slot < profiler->modules.slot_count; slot++) {
        struct module *module = __atomic_load_n(&profiler->modules.loaded[slot], __ATOMIC_SEQ_CST);
        if (module)
            prepare(profiler, module, loader_is_at_rest);
    }
    unlock_modules(profiler);
}

void loader_prepare_all(struct profiler *profiler)
{
    prepare_all(profiler, false);
    loader_list(profiler); /* those whose notices came just before the profile ran */
}

void loader_prepare_again(struct profiler *profiler)
{
    ULONG_PTR cookie = 0;
    nt.lock_loader(0, NULL, &cookie);
    prepare_all(profiler, false);
    nt.unlock_loader(0, cookie);
}

static void unpatch(void *context)
{
    const struct preparation *undoing = context;
    patch_undo(&undoing->profiler->modules, undoing->module);
    if (!profiler_is_running(undoing->profiler))
        redirects_undo(undoing->module);
}

bool loader_unpatch_all(struct profiler *profiler)
{
    if (!lock_modules(profiler))
        return false;
    for (uint32_t slot = 0; slot < profiler->modules.slot_count; slot++) {
        struct module *module = __atomic_load_n(&profiler->modules.loaded[slot], __ATOMIC_SEQ_CST);
        if (module)
            fault_guard_run(unpatch, &(struct preparation){profiler, module, false});
    }
    unlock_modules(profiler);
    return true;
}

int32_t loader_change_calls(struct profiler *profiler, struct calls_setting *wanted)
{
    /* The one before is never freed, since a thread that resolves an import may be reading it. */
    struct calls_setting *calls = memory_alloc(sizeof *calls);
    if (!calls)
        return TICKPROF_NO_ROOM;
    ULONG_PTR cookie = 0;
    nt.lock_loader(0, NULL, &cookie);
    bool is_unpatched = loader_unpatch_all(profiler);
    if (is_unpatched) {
        *calls = *wanted;
        wanted->listed_modules = (struct text){0};
        __atomic_store_n(&profiler->calls, calls, __ATOMIC_RELEASE);
        prepare_all(profiler, false);
    } else {
        memory_free(calls, sizeof *calls);
    }
    nt.unlock_loader(0, cookie);
    return is_unpatched ? TICKPROF_OK : TICKPROF_BUSY;
}

void loader_catch_up(struct profiler *profiler)
{
    ULONG outcome = 0;
    ULONG_PTR cookie = 0;
    losses_catch_up(profiler);
    if (!__atomic_load_n(&profiler->loader.has_pending_work, __ATOMIC_RELAXED) ||
        !NT_SUCCESS(nt.lock_loader(LOCK_TRY_ONLY, &outcome, &cookie)) || outcome != LOCK_ACQUIRED)
        return;
    __atomic_store_n(&profiler->loader.has_pending_work, 0, __ATOMIC_RELAXED);
    loader_list(profiler);
    prepare_all(profiler, true);
    nt.unlock_loader(0, cookie);
}
