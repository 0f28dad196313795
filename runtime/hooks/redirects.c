/* runtime/hooks/redirects.c: puts wrappers into import tables, and takes them out again. */
#include "runtime/hooks/redirects.h"

#include "dllhook/slots.h"
#include "runtime/cygwin/cygwin.h"

#include <string.h>

static struct redirect_set sets[32];
static size_t set_count, lasting_count;

void redirects_add(struct redirect_set set)
{
    if (set_count < COUNT_OF(sets))
        sets[set_count++] = set;
    if (!set.list->dlls)
        lasting_count = set_count;
}

void redirects_clear(void)
{
    set_count = lasting_count;
}

uintptr_t redirects_real_of(uintptr_t address)
{
    for (size_t s = lasting_count; s < set_count; s++)
        for (size_t i = 0; i < sets[s].count; i++)
            if (address == (uintptr_t)sets[s].list[i].wrapper)
                return (uintptr_t)*sets[s].list[i].real;
    return address;
}

static bool matches(const char *name, const char *pattern)
{
    char start[32] = {0};
    size_t length = strlen(pattern) - 1;
    if (pattern[length] != '*' || length >= sizeof start)
        return text_same_caseless(name, pattern);
    for (size_t i = 0; i < length; i++)
        start[i] = pattern[i];
    return text_starts_caseless(name, start);
}

bool redirects_is_one_of(const struct module *module, const char *names)
{
    for (; module && module->record && *names; names += strlen(names) + 1)
        if (matches(record_module_name(module->record), names))
            return true;
    return false;
}

/* One that has no record would not be found again for undoing. */
bool redirects_anywhere(const struct module *module)
{
    return module->record && !module->is_only_profiler;
}

bool redirects_in_system(const struct module *module)
{
    return module->record && module->record->flags & RECORD_MODULE_SYSTEM;
}

bool redirects_in_program(const struct module *module)
{
    if (!redirects_anywhere(module))
        return false;
    const char *name = record_module_name(module->record);
    return text_starts_caseless(name, "ucrtbase") || text_starts_caseless(name, "msvcr") ||
           text_starts_caseless(name, "msvcp") || text_starts_caseless(name, "vcruntime") ||
           text_starts_caseless(name, "vcomp") || text_starts_caseless(name, "concrt") ||
           (!redirects_in_system(module) && !redirects_is_one_of(module, REDIRECT_CYGWIN "\0"));
}

bool redirects_in_libraries_too(const struct module *module)
{
    return redirects_in_program(module) ||
           (redirects_anywhere(module) && redirects_is_one_of(module, REDIRECT_CYGWIN "\0"));
}

struct job {
    const struct module_map *modules;
    const struct module *module;
    struct redirect_set set;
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
    if (!redirects_is_one_of(dll, redirect->dlls))
        return false;
    if (known != target && redirects_is_one_of(known_dll, redirect->dlls))
        return redirects_is_one_of(dll, REDIRECT_KERNEL "\0");
    if (!find_other(redirect, dll))
        return false;
    __atomic_store_n(redirect->real, (any_function *)target, __ATOMIC_RELEASE);
    return true;
}

static bool apply_one(void *context, const struct pe_import *import)
{
    struct job *job = context;
    uintptr_t *slot = (uintptr_t *)(job->module->base + import->slot_rva);
    const char *name = import->name;
    if (name && cygwin_spares_malloc() && strcmp(name, "malloc") == 0)
        return true;
    for (size_t i = 0; i < job->set.count; i++) {
        const struct redirect *redirect = &job->set.list[i];
        bool is_named = name ? name[0] == redirect->name[0] && strcmp(name, redirect->name) == 0
                             : !redirect->dlls; /* an ordinal is known by its slot alone */
        if (is_named && (redirect->dlls ? take_as_real(job, redirect, *slot)
                                        : *slot && *slot == (uintptr_t)*redirect->real))
            job->was_refused |= !slot_write(slot, (uintptr_t)redirect->wrapper);
    }
    return true;
}

bool redirects_apply(const struct module_map *modules, const struct module *module,
                     struct redirect_set set)
{
    struct job job = {modules, module, set, false};
    if (!set.covers || set.covers(module))
        pe_each_import(&module->image, PE_IMPORTS, apply_one, &job);
    return !job.was_refused;
}

bool redirects_apply_all(const struct module_map *modules, const struct module *module)
{
    bool done = true;
    for (size_t s = 0; s < set_count; s++)
        done &= redirects_apply(modules, module, sets[s]);
    return done;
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
    if (set_count > lasting_count)
        pe_each_import(&module->image, PE_IMPORTS, undo_one, (void *)module->base);
}
