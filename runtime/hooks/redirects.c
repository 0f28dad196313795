/* runtime/hooks/redirects.c: puts wrappers into import tables, and takes them out again. */
#include "runtime/hooks/redirects.h"

#include "dllhook/intercept.h"
#include "runtime/cygwin/cygwin.h"

#include <string.h>

enum { MAX_REDIRECTS = 256 };

static const struct redirect *redirects[MAX_REDIRECTS];
static size_t redirect_count;

void redirects_clear(void)
{
    redirect_count = 0;
}

void redirects_add(const struct redirect *list, size_t count)
{
    for (size_t i = 0; i < count && redirect_count < MAX_REDIRECTS; i++)
        redirects[redirect_count++] = &list[i];
}

uintptr_t redirects_real_of(uintptr_t address)
{
    for (size_t i = 0; i < redirect_count; i++)
        if (address == (uintptr_t)redirects[i]->wrapper)
            return (uintptr_t)*redirects[i]->real;
    return address;
}

struct job {
    const struct module_map *modules;
    const struct module *module;
    bool was_refused;
};

static bool is_in(const struct job *job, uintptr_t address, const char *dll)
{
    const struct module *module = module_map_find(job->modules, address);
    return module && text_same_caseless(record_module_name(module->record), dll);
}

/* A wrapper has one real function. That changes only if its DLL has gone, and is loaded anew. */
static bool take_as_real(const struct job *job, const struct redirect *redirect, uintptr_t target)
{
    uintptr_t known = (uintptr_t)*redirect->real;
    if (!is_in(job, target, redirect->dll) || (known != target && is_in(job, known, redirect->dll)))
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
            take_as_real(job, redirect, *slot))
            job->was_refused |= !slot_write(slot, (uintptr_t)redirect->wrapper);
    }
    return true;
}

bool redirects_apply(struct profiler *profiler, const struct module *module)
{
    struct job job = {&profiler->modules, module, false};
    /* One that has no record would not be found again for undoing. */
    if (redirect_count && module->record && !module->is_only_profiler)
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
