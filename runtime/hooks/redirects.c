/* runtime/hooks/redirects.c: puts wrappers into import tables, and takes them out again. */
#include "runtime/hooks/redirects.h"

#include "dllhook/intercept.h"
#include "runtime/cygwin/cygwin.h"

#include <string.h>

enum { MAX_REDIRECTS = 128 };

static const struct redirect *redirects[MAX_REDIRECTS];
static uint8_t scopes[MAX_REDIRECTS];
static size_t redirect_count;

void redirects_clear(void)
{
    redirect_count = 0;
}

void redirects_add(const struct redirect *list, size_t count, enum redirect_scope scope)
{
    for (size_t i = 0; i < count && redirect_count < MAX_REDIRECTS; i++) {
        scopes[redirect_count] = (uint8_t)scope;
        redirects[redirect_count++] = &list[i];
    }
}

uintptr_t redirects_real_of(uintptr_t address)
{
    for (size_t i = 0; i < redirect_count; i++)
        if (address == (uintptr_t)redirects[i]->wrapper)
            return (uintptr_t)*redirects[i]->real;
    return address;
}

/* `names` has a terminator after each, and another at its end. */
static bool is_one_of(const struct module *module, const char *names)
{
    for (; module && *names; names += strlen(names) + 1)
        if (text_same_caseless(record_module_name(module->record), names))
            return true;
    return false;
}

bool redirects_cover(const struct module *module, enum redirect_scope scope)
{
    /* One that has no record would not be found again for undoing. */
    if (!module->record || module->is_only_profiler)
        return false;
    const char *name = record_module_name(module->record);
    if (scope == EVERYWHERE || text_starts_caseless(name, "ucrtbase") ||
        text_starts_caseless(name, "msvcr") || text_starts_caseless(name, "msvcp") ||
        text_starts_caseless(name, "vcruntime"))
        return true;
    return !(module->record->flags & RECORD_MODULE_SYSTEM) &&
           !is_one_of(module, REDIRECT_CYGWIN "\0") &&
           !(scope == IN_PROGRAM_ABOVE_PTHREADS && is_one_of(module, "libwinpthread-1.dll\0"));
}

struct job {
    const struct module_map *modules;
    const struct module *module;
    bool was_refused;
};

static bool find_other(const struct redirect *redirect, const struct module *dll)
{
    struct pe_exports exports;
    struct pe_export entry;
    if (!redirect->other_name)
        return true;
    if (!pe_exports_open(&dll->image, &exports) ||
        !pe_export_by_name(&exports, redirect->other_name, &entry) || entry.forwarder)
        return false;
    __atomic_store_n(redirect->other, (any_function *)(dll->base + entry.rva), __ATOMIC_RELEASE);
    return true;
}

/* A wrapper has one real function. That changes only if its DLL has gone, and is loaded anew; so
   the users of a second DLL of the same name are left alone. */
static bool take_as_real(const struct job *job, const struct redirect *redirect, uintptr_t target)
{
    uintptr_t known = (uintptr_t)*redirect->real;
    const struct module *dll = module_map_find(job->modules, target);
    const struct module *known_dll = module_map_find(job->modules, known);
    if (!is_one_of(dll, redirect->dlls))
        return false;
    if (known != target && is_one_of(known_dll, redirect->dlls))
        return is_one_of(dll, REDIRECT_KERNEL "\0");
    if (!find_other(redirect, dll))
        return false;
    __atomic_store_n(redirect->real, (any_function *)target, __ATOMIC_RELEASE);
    return true;
}

static bool apply_one(void *context, const struct pe_import *import)
{
    struct job *job = context;
    uintptr_t *slot = (uintptr_t *)(job->module->base + import->slot_rva);
    if (!import->name || (cygwin_spares_malloc() && strcmp(import->name, "malloc") == 0))
        return true;
    for (size_t i = 0; i < redirect_count; i++) {
        const struct redirect *redirect = redirects[i];
        if (import->name[0] == redirect->name[0] && strcmp(import->name, redirect->name) == 0 &&
            redirects_cover(job->module, scopes[i]) && take_as_real(job, redirect, *slot))
            job->was_refused |= !slot_write(slot, (uintptr_t)redirect->wrapper);
    }
    return true;
}

bool redirects_apply(struct profiler *profiler, const struct module *module)
{
    struct job job = {&profiler->modules, module, false};
    if (redirect_count)
        pe_each_import(&module->image, PE_IMPORTS, apply_one, &job);
    return !job.was_refused;
}

static bool undo_one(void *base, const struct pe_import *import)
{
    uintptr_t *slot = (uintptr_t *)((uintptr_t)base + import->slot_rva);
    uintptr_t real = redirects_real_of(*slot);
    if (real != *slot)
        slot_write(slot, real);
    return true;
}

void redirects_undo(const struct module *module)
{
    if (redirect_count)
        pe_each_import(&module->image, PE_IMPORTS, undo_one, (void *)module->base);
}
