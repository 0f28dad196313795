/* dllhook/patch.c: puts counting thunks into import tables. */
#include "dllhook/patch.h"

#include "base/bytes.h"
#include "base/search.h"
#include "base/text.h"
#include "dllhook/choice.h"
#include "dllhook/slots.h"
#include "dllhook/thunks.h"

#include <string.h>

struct job {
    struct module_map *modules;
    struct module *module;
    struct vector spared; /* slot RVAs, sorted */
    const char *spared_name;
    bool may_patch;
    uint32_t missed;
    uint32_t doubtful;
    struct patch_watch *watch;
};

static bool is_wrappable(const struct module_map *modules, uintptr_t target, const char *name)
{
    const struct module *owner = module_map_find(modules, target);
    return owner && choice_is_function(&owner->image, (uint32_t)(target - owner->base), name);
}

static bool may_be_function(const struct module_map *modules, uintptr_t target, const char *name)
{
    const struct module *owner = module_map_find(modules, target);
    return owner && choice_may_be_function(&owner->image, (uint32_t)(target - owner->base), name);
}

static uintptr_t make(struct module_map *modules, uintptr_t target, const char *dll_name,
                      const char *name, uint32_t ordinal)
{
    struct text number = {0};
    if (!name) {
        text_add(&number, "#");
        text_add_number(&number, ordinal);
    }
    uintptr_t thunk =
        number.failed ? 0
                      : thunk_make(modules, target, dll_name, name ? name : text_string(&number));
    text_free(&number);
    return thunk;
}

uintptr_t patch_wrap(struct module_map *modules, uintptr_t target, const char *dll_name,
                     const char *name, uint32_t ordinal)
{
    if (!is_wrappable(modules, target, name))
        return target;
    uintptr_t thunk = make(modules, target, dll_name, name, ordinal);
    if (!thunk)
        record_count(&modules->writer->header->lost_imports, 1);
    return thunk ? thunk : target;
}

static bool rva_before(const void *a, const void *b)
{
    return *(const uint32_t *)a < *(const uint32_t *)b;
}

static bool is_spared(const struct job *job, uint32_t slot_rva)
{
    const uint32_t *rvas = job->spared.items;
    size_t low = COUNT_WHILE(i, job->spared.count, rvas[i] < slot_rva);
    return low < job->spared.count && rvas[low] == slot_rva;
}

static bool spare_linked_thunks(struct job *job)
{
    const struct module *module = job->module;
    for (uintptr_t at = module->thunks_begin; at + LINKED_THUNK_ALIGN <= module->runtime_end && at;
         at += LINKED_THUNK_ALIGN) {
        const uint8_t *jump = thunk_linked_jump(at);
        if (!jump)
            continue;
        uint32_t rva = (uint32_t)((uintptr_t)thunk_read(jump).slot - module->base);
        if (!vector_push(&job->spared, &rva, sizeof rva))
            return false;
    }
    return true;
}

static bool patch_one(void *context, const struct pe_import *import)
{
    struct job *job = context;
    const struct module *module = job->module;
    uintptr_t *slot = (uintptr_t *)(module->base + import->slot_rva);
    uintptr_t target = *slot;
    bool unresolved = target - module->base < module->image.size &&
                      !module_is_profiler_code(job->modules, module, target);
    bool watched = job->watch && job->watch->slot == slot;
    if (watched && module_is_profiler_code(job->modules, NULL, target))
        job->watch->thunk = target;
    bool named = job->spared_name && import->name && strcmp(job->spared_name, import->name) == 0;
    if (unresolved || named || is_spared(job, import->slot_rva) ||
        !may_be_function(job->modules, target, import->name) ||
        choice_is_passed_on(&module->image, import))
        return true;
    if (!is_wrappable(job->modules, target, import->name)) {
        job->doubtful++;
        return true;
    }
    uintptr_t thunk =
        job->may_patch ? make(job->modules, target, import->dll_name, import->name, import->ordinal)
                       : 0;
    if (watched)
        job->watch->thunk = thunk;
    job->missed += !thunk || !slot_write(slot, thunk);
    return true;
}

static void each_delay_import(const struct module *module,
                              bool (*visit)(void *context, const struct pe_import *import),
                              void *context)
{
    const uint32_t *rvas = module->delay_descriptors.items;
    bool going = pe_each_import(&module->image, PE_DELAY_IMPORTS, visit, context);
    for (size_t i = 0; going && i < module->delay_descriptors.count; i++)
        going = pe_each_delay_import_at(&module->image, rvas[i], visit, context);
}

bool patch_prepare(struct module *module)
{
    bool needed = !module->was_searched;
    module->was_searched = true;
    return !needed || choice_add_delay_descriptors(&module->delay_descriptors, &module->image);
}

uint32_t patch_imports(struct module_map *modules, struct module *module, const char *spared_name)
{
    struct job job = {.modules = modules, .module = module, .spared_name = spared_name};
    job.may_patch = spare_linked_thunks(&job) &&
                    choice_add_pseudo_relocated(&job.spared, &module->image) &&
                    vector_sort(&job.spared, sizeof(uint32_t), rva_before);
    pe_each_import(&module->image, PE_IMPORTS, patch_one, &job);
    vector_free(&job.spared);
    if (job.doubtful > module->doubtful_imports) {
        record_count(&modules->writer->header->doubtful_imports,
                     job.doubtful - module->doubtful_imports);
        module->doubtful_imports = job.doubtful;
    }
    return job.missed;
}

uint32_t patch_resolved(struct module_map *modules, struct module *module,
                        struct patch_watch *watch)
{
    struct job job = {.modules = modules, .module = module, .may_patch = true, .watch = watch};
    each_delay_import(module, patch_one, &job);
    return job.missed;
}

static bool undo_one(void *context, const struct pe_import *import)
{
    const struct job *job = context;
    uintptr_t *slot = (uintptr_t *)(job->module->base + import->slot_rva);
    if (module_is_profiler_code(job->modules, NULL, *slot))
        slot_write(slot, thunk_made_target(*slot));
    return true;
}

void patch_undo(struct module_map *modules, struct module *module)
{
    struct job job = {.modules = modules, .module = module};
    pe_each_import(&module->image, PE_IMPORTS, undo_one, &job);
    each_delay_import(module, undo_one, &job);
}

struct search {
    const struct module *module;
    struct pe_import wanted;
    uintptr_t dll_base;
    struct pe_import *found;
    bool done;
};

static bool asks_for(const struct search *search, const struct pe_import *import)
{
    const struct module *module = search->module;
    const uint8_t *handle = pe_at(&module->image, import->handle_rva, sizeof(uintptr_t));
    if (!handle || memcmp(handle, &search->dll_base, sizeof(uintptr_t)) != 0)
        return false;
    if (!search->wanted.name || !import->name)
        return !search->wanted.name && search->wanted.ordinal == import->ordinal;
    return strcmp(search->wanted.name, import->name) == 0;
}

static bool search_one(void *context, const struct pe_import *import)
{
    struct search *search = context;
    search->done = asks_for(search, import);
    *search->found = *import;
    return !search->done;
}

bool patch_find_delayed(const struct module *module, uintptr_t dll_base, const char *name,
                        uint32_t ordinal, struct pe_import *import)
{
    struct search search = {module, {.name = name, .ordinal = ordinal}, dll_base, import, false};
    each_delay_import(module, search_one, &search);
    return search.done;
}
