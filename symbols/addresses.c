/* symbols/addresses.c: lists every address that a recording holds. Reports name, and packing keeps,
   only these: a new kind of record with addresses of its own adds them in `add_all`. One that
   refers to frames, or to those of backtraces, needs nothing here. */
#include "symbols/addresses.h"

#include "base/memory.h"
#include "support/arena.h"

#include <string.h>

struct lister {
    const struct recording *recording;
    struct module_addresses *modules;
    struct table called_names; /* of the DLLs that imports name */
};

static struct module_addresses *use(const struct lister *lister, uint32_t module_id)
{
    struct module_addresses *module = &lister->modules[lister->modules[module_id].first_id];
    module->is_used = true;
    return module;
}

static void add(const struct lister *lister, uint32_t module_id, uint64_t address, bool is_sampled)
{
    if (!module_id)
        return;
    struct module_addresses *module = use(lister, module_id);
    *APPEND(is_sampled ? &module->sampled : &module->rvas, uint32_t) =
        rva_of(lister->recording, module_id, address);
}

static void add_all(struct lister *lister)
{
    const struct recording *recording = lister->recording;
    for (size_t id = 1; id < recording->frames.count; id++) {
        const struct record_frame *frame = recording_frame(recording, id);
        add(lister, frame->module, frame->address, true);
    }
    for (size_t i = 0; i < recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(recording, i);
        const struct record_import *import = recording_import(recording, arc->import);
        add(lister, arc->from_module, arc->from_address - 1, false);
        add(lister, arc->to_module, arc->to_address, false);
        if (import) {
            add(lister, import->target_module, import->target_address, false);
            *pair_value(&lister->called_names, 0, record_name_hash(import->names)) = 1;
        }
    }
    for (size_t i = 0; i < recording->contended_locks.count; i++)
        add(lister, recording_lock(recording, i)->module, recording_lock(recording, i)->address,
            false);
    for (uint32_t id = 1; id < recording->modules.count; id++) {
        const struct record_module *module = recording_module(recording, id);
        if (!module)
            continue;
        if (module->flags & RECORD_MODULE_MAIN ||
            pair_find(&lister->called_names, 0, record_name_hash(record_module_name(module))))
            use(lister, id);
        for (uint64_t i = 0; module->anchor_rva && i <= RECORD_ANCHOR_NOT_SAMPLED; i++)
            *APPEND(&lister->modules[lister->modules[id].first_id].rvas, uint32_t) =
                (uint32_t)(module->anchor_rva + i * RECORD_ANCHOR_BYTES);
    }
}

static bool rva_before(const void *a, const void *b)
{
    return *(const uint32_t *)a < *(const uint32_t *)b;
}

void addresses_sort(struct vector *rvas)
{
    need_memory(vector_sort(rvas, sizeof(uint32_t), rva_before));
    uint32_t *items = rvas->items;
    size_t kept = 0;
    for (size_t i = 0; i < rvas->count; i++)
        if (!kept || items[kept - 1] != items[i])
            items[kept++] = items[i];
    rvas->count = kept;
}

/* A recording may have very many modules with few addresses each, so no spare room is kept. */
static void trim(struct vector *rvas)
{
    size_t count = rvas->count;
    size_t bytes = count * sizeof(uint32_t);
    void *items = count ? memory_alloc(bytes) : NULL;
    if (!items)
        return;
    memcpy(items, rvas->items, bytes);
    vector_free(rvas);
    *rvas = (struct vector){items, count, bytes};
}

struct vector addresses_list(const struct recording *recording)
{
    struct vector list = {0};
    struct table builds = {0};
    struct lister lister = {.recording = recording};
    lister.modules = must_extend(&list, recording->modules.count + 1, sizeof *lister.modules);
    for (uint32_t id = 1; id < recording->modules.count; id++) {
        if (!recording_module(recording, id))
            continue;
        lister.modules[id].first_id =
            record_module_intern(&builds, recording_module(recording, id), id);
        need_memory(lister.modules[id].first_id != 0);
    }
    add_all(&lister);
    FOR_EACH (struct module_addresses, module, &list) {
        addresses_sort(&module->sampled);
        FOR_EACH (const uint32_t, rva, &module->sampled)
            *APPEND(&module->rvas, uint32_t) = *rva;
        addresses_sort(&module->rvas);
        trim(&module->rvas);
        trim(&module->sampled);
    }
    table_free(&builds);
    table_free(&lister.called_names);
    return list;
}

void addresses_free(struct vector *list)
{
    FOR_EACH (struct module_addresses, module, list) {
        vector_free(&module->rvas);
        vector_free(&module->sampled);
    }
    vector_free(list);
}
