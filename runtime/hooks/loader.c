/* runtime/hooks/loader.c: follows the process's modules. What on_dll reaches runs inside a DLL
   notification, and so calls only ntdll. */
#include "runtime/hooks/loader.h"

#include "base/memory.h"
#include "dllhook/intercept.h"
#include "dllhook/patch.h"
#include "gmon/arcs_layout.h"
#include "runtime/calls.h"
#include "runtime/core/process_tree.h"
#include "runtime/core/profiler.h"
#include "runtime/hooks/exits.h"
#include "runtime/hooks/faults.h"
#include "runtime/hooks/imports.h"
#include "runtime/hooks/suspensions.h"
#include "runtime/output/losses.h"
#include "win/fault_guard.h"
#include "win/files.h"
#include "win/inject.h"

#include <string.h>

enum { LOCK_TRY_ONLY = 2, LOCK_ACQUIRED = 1, TIMEOUT_NS = 1000000000 };

static const struct runtime_vtable *own_vtable;
static int32_t bound_tls_offset;
static struct text windows_folder;
static uint32_t has_unbound;
static uint32_t is_locked;

/* Windows 10 maps DLLs, and sends their notices, outside the loader's lock. The wait ends in any
   case, since the holder may have been suspended; then it returns false, and leaves the work that
   was refused to loader_catch_up. */
static bool lock_modules(void)
{
    uint64_t deadline_ns = nt_now_ns() + TIMEOUT_NS;
    while (__atomic_exchange_n(&is_locked, 1, __ATOMIC_ACQUIRE)) {
        if (!nt_pause_until(deadline_ns)) {
            __atomic_store_n(&has_unbound, 1, __ATOMIC_RELAXED);
            return false;
        }
    }
    return true;
}

static void unlock_modules(void)
{
    __atomic_store_n(&is_locked, 0, __ATOMIC_RELEASE);
}

static bool is_inside(const struct module *module, const void *pointer)
{
    return (uintptr_t)pointer - module->base < module->image.size;
}

static const struct copy_descriptor *find_descriptor(const struct module *module)
{
    for (uint32_t i = 0; i < module->image.section_count; i++) {
        struct pe_section section = pe_section(&module->image, i);
        if (memcmp(section.name, DESCRIPTOR_SECTION, strlen(DESCRIPTOR_SECTION)) != 0)
            continue;
        const struct copy_descriptor *descriptor =
            (const void *)pe_at(&module->image, section.rva, sizeof descriptor->bytes);
        /* Members after process_id are optional. */
        if (descriptor && pe_at(&module->image, section.rva, descriptor->bytes) &&
            COPY_HAS(descriptor, process_id))
            return descriptor;
    }
    return NULL;
}

static void bind_copy(struct module *module)
{
    const struct copy_descriptor *descriptor = find_descriptor(module);
    if (!descriptor || !is_inside(module, (const void *)descriptor->vtable) ||
        !is_inside(module, descriptor->tls_offset))
        return;
    module->runtime_begin = (uintptr_t)descriptor->code_begin;
    module->thunks_begin = (uintptr_t)descriptor->thunks_begin;
    module->runtime_end = (uintptr_t)descriptor->code_end;
    if (module->record) {
        module->record->anchor_rva = (uint32_t)(module->runtime_begin - module->base);
        module->is_only_profiler =
            text_same_caseless(record_module_name(module->record), INJECT_DLL);
    }
    if (module->is_only_profiler)
        module->runtime_begin = module->base;
    *descriptor->process_id = nt_process_id();
    __atomic_store_n(descriptor->vtable, own_vtable, __ATOMIC_RELEASE);
    if (descriptor->arcs_layout == ARCS_LAYOUT_VERSION)
        __atomic_store_n(descriptor->tls_offset, bound_tls_offset, __ATOMIC_RELEASE);
}

struct preparation {
    struct module *module;
    bool loader_is_at_rest;
};

/* While the loader is filling in a module's imports it also changes their protection. */
static void bind_and_redirect(void *context)
{
    const struct preparation *preparation = context;
    struct module *module = preparation->module;
    bind_copy(module);
    if (!preparation->loader_is_at_rest && !intercept_is_bound(module)) {
        __atomic_store_n(&has_unbound, 1, __ATOMIC_RELAXED);
        return;
    }
    if (!exits_intercept(module) || !suspensions_intercept(module) || !faults_intercept(module) ||
        !process_tree_follow_children(module))
        losses_note_refusal();
    if (module->record)
        imports_patch(module);
}

static void prepare(struct module *module, bool loader_is_at_rest)
{
    if (!fault_guard_run(bind_and_redirect, &(struct preparation){module, loader_is_at_rest}) &&
        module->record)
        imports_note_unreadable(module);
}

static void read_headers(void *context)
{
    struct module *module = context;
    bool is_image =
        pe_open(&module->image, (const void *)module->base, NT_PAGE_BYTES, PE_LOADED) == PE_OK;
    module->image.size = is_image ? module->image.image_bytes : 0;
}

/* Makes a module that is in no map, and has no record. */
static bool view_module(struct module *module, const void *base)
{
    *module = (struct module){.base = (uintptr_t)base};
    return fault_guard_run(read_headers, module) && module->image.size;
}

static void note_load(const void *base, const UNICODE_STRING *name)
{
    struct module unrecorded;
    if (module_map_find(&profile.modules, (uintptr_t)base) || !view_module(&unrecorded, base))
        return;
    struct text path = {0};
    text_add_utf16(&path, name->Buffer, name->Length / sizeof(WCHAR));
    const void *exe = nt_teb()->ProcessEnvironmentBlock->Reserved3[1];
    uint32_t flags = base == exe ? RECORD_MODULE_MAIN : 0;
    if (!flags && text_starts_caseless(text_string(&path), text_string(&windows_folder)))
        flags = RECORD_MODULE_SYSTEM;
    struct module *module = NULL;
    if (path.failed)
        record_count(&profile.writer.header->lost_modules, 1);
    else
        module = module_map_load(&profile.modules, &unrecorded.image, text_string(&path), flags,
                                 profile_elapsed_ns());
    text_free(&path);
    /* Left unbound, the copy in a module that is lost would start a second profiler. */
    if (profile_is_running())
        prepare(module ? module : &unrecorded, false);
}

static void note_unload(const void *base)
{
    struct module *module = module_map_find(&profile.modules, (uintptr_t)base);
    /* Wine also reports the modules of a process that is ending, which stay where they are. */
    if (exits_process_is_ending())
        return;
    if (!module) {
        calls_reconsider(); /* it was lost, and the next one here must not inherit its arcs */
        return;
    }
    /* A capture may be reading it, or have stopped this thread in it. */
    suspend_gate_close(&profile.gate);
    module_map_unload(&profile.modules, module, profile_elapsed_ns());
    suspend_gate_open(&profile.gate);
    if (__atomic_load_n(&module->has_arcs, __ATOMIC_RELAXED))
        calls_reconsider();
}

/* Without the lock the module cannot be recorded yet, but its copy of the runtime must be bound. */
static void note_late_load(const void *base)
{
    struct module unrecorded;
    record_count(&profile.writer.header->lost_modules, 1);
    if (view_module(&unrecorded, base))
        prepare(&unrecorded, false);
}

static void NTAPI on_dll(ULONG reason, const struct nt_dll_notice *notice, void *context)
{
    (void)context;
    if (!profile_is_running())
        return;
    bool has_lock = lock_modules();
    bool is_running = profile_is_running(); /* an attached profile may have ended meanwhile */
    if (is_running && reason == NT_DLL_LOADED && has_lock)
        note_load(notice->base, notice->full_name);
    else if (is_running && reason == NT_DLL_LOADED)
        note_late_load(notice->base);
    else if (is_running && reason == NT_DLL_UNLOADED)
        note_unload(notice->base);
    if (has_lock)
        unlock_modules();
}

bool loader_open(const struct runtime_vtable *vtable, int32_t tls_offset)
{
    WCHAR folder[MAX_PATH];
    UINT length = GetSystemWindowsDirectoryW(folder, MAX_PATH);
    text_add_utf16(&windows_folder, folder, length < MAX_PATH ? length : 0);
    text_add(&windows_folder, "\\");
    own_vtable = vtable;
    bound_tls_offset = tls_offset;
    void *cookie = NULL;
    return NT_SUCCESS(nt.watch_dlls(0, on_dll, NULL, &cookie));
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

void loader_list(void)
{
    if (!lock_modules())
        return;
    for (const LDR_DATA_TABLE_ENTRY *entry = next_entry(NULL); entry; entry = next_entry(entry))
        note_load(entry->DllBase, &entry->FullDllName);
    unlock_modules();
}

struct failure_search {
    struct module module;
    bool has_failed;
};

static void read_failure(void *context)
{
    struct failure_search *search = context;
    const struct copy_descriptor *descriptor = find_descriptor(&search->module);
    search->has_failed = descriptor && COPY_HAS(descriptor, has_failed) &&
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

static void prepare_all(bool loader_is_at_rest)
{
    if (!lock_modules())
        return;
    for (uint32_t slot = 0; slot < profile.modules.slot_count; slot++) {
        struct module *module = __atomic_load_n(&profile.modules.loaded[slot], __ATOMIC_SEQ_CST);
        if (module)
            prepare(module, loader_is_at_rest);
    }
    unlock_modules();
}

void loader_prepare_all(void)
{
    prepare_all(false);
    loader_list(); /* those whose notices came just before the profile ran */
}

void loader_prepare_again(void)
{
    ULONG_PTR cookie = 0;
    nt.lock_loader(0, NULL, &cookie);
    prepare_all(false);
    nt.unlock_loader(0, cookie);
}

static void unpatch(void *module)
{
    patch_undo(&profile.modules, module);
}

bool loader_unpatch_all(void)
{
    if (!lock_modules())
        return false;
    for (uint32_t slot = 0; slot < profile.modules.slot_count; slot++) {
        struct module *module = __atomic_load_n(&profile.modules.loaded[slot], __ATOMIC_SEQ_CST);
        if (module)
            fault_guard_run(unpatch, module);
    }
    unlock_modules();
    return true;
}

int32_t loader_change_calls(struct calls_setting *wanted)
{
    /* The one before is never freed, since a thread that resolves an import may be reading it. */
    struct calls_setting *calls = memory_alloc(sizeof *calls);
    if (!calls)
        return TICKPROF_NO_ROOM;
    ULONG_PTR cookie = 0;
    nt.lock_loader(0, NULL, &cookie);
    bool is_unpatched = loader_unpatch_all();
    if (is_unpatched) {
        *calls = *wanted;
        wanted->listed_modules = (struct text){0};
        __atomic_store_n(&profile.calls, calls, __ATOMIC_RELEASE);
        prepare_all(false);
    } else {
        memory_free(calls, sizeof *calls);
    }
    nt.unlock_loader(0, cookie);
    return is_unpatched ? TICKPROF_OK : TICKPROF_BUSY;
}

void loader_catch_up(void)
{
    ULONG outcome = 0;
    ULONG_PTR cookie = 0;
    losses_catch_up();
    if (!__atomic_load_n(&has_unbound, __ATOMIC_RELAXED) ||
        !NT_SUCCESS(nt.lock_loader(LOCK_TRY_ONLY, &outcome, &cookie)) || outcome != LOCK_ACQUIRED)
        return;
    __atomic_store_n(&has_unbound, 0, __ATOMIC_RELAXED);
    loader_list();
    prepare_all(true);
    nt.unlock_loader(0, cookie);
}

struct module_file {
    struct record_module *record;
    const void *bytes;
    size_t size;
};

static void identify(void *context)
{
    const struct module_file *file = context;
    struct record_module *record = file->record;
    struct pe_image image;
    if (pe_open(&image, file->bytes, file->size, PE_ON_DISK) == PE_OK &&
        image.time_stamp == record->time_stamp && image.checksum == record->checksum &&
        image.image_bytes == record->image_bytes) {
        record->code_hash = pe_code_hash(&image);
        record->file_bytes = file->size;
        record->link_base = image.image_base;
    }
}

/* A mapped file faults if it is cut short, or its drive goes away. */
static void read_file(struct record_module *record)
{
    struct module_file file = {.record = record};
    file.bytes = file_map(record->path, &file.size);
    if (!file.bytes)
        return;
    fault_guard_run(identify, &file);
    UnmapViewOfFile(file.bytes);
}

void loader_read_files(void)
{
    for (struct module *module = __atomic_load_n(&profile.modules.newest, __ATOMIC_ACQUIRE); module;
         module = module->older) {
        uint32_t flags = module->record->flags;
        bool has_data = module->has_samples || __atomic_load_n(&module->has_arcs, __ATOMIC_RELAXED);
        if (!module->file_read && !(flags & RECORD_MODULE_SYSTEM) &&
            (has_data || flags & RECORD_MODULE_MAIN)) {
            module->file_read = true;
            read_file(module->record);
        }
    }
}

void loader_read_missing_files(void)
{
    for (struct module *module = __atomic_load_n(&profile.modules.newest, __ATOMIC_ACQUIRE); module;
         module = module->older)
        module->file_read = module->record->link_base != 0;
    loader_read_files();
}
