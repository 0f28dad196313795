/* record/call_sites.c: tells which counted DLL call a stack passes through. */
#include "record/call_sites.h"

#include "base/search.h"

static bool site_before(const struct record_arc *arc, uint32_t module, uint64_t address)
{
    return arc->from_module != module ? arc->from_module < module : arc->from_address < address;
}

static bool arc_before(const void *a, const void *b)
{
    const struct record_arc *second = *(const struct record_arc *const *)b;
    return site_before(*(const struct record_arc *const *)a, second->from_module,
                       second->from_address);
}

bool call_sites_open(struct vector *sites, const struct recording *recording)
{
    for (size_t i = 0; i < recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(recording, i);
        if (arc->import && !vector_push(sites, &arc, sizeof(void *)))
            return false;
    }
    return vector_sort(sites, sizeof(void *), arc_before);
}

static size_t first_at(const struct vector *sites, uint32_t module, uint64_t address)
{
    return COUNT_WHILE(i, sites->count, site_before(recording_item(sites, i), module, address));
}

const struct record_arc *call_sites_find(const struct vector *sites,
                                         const struct recording *recording,
                                         const struct record_frame *frame)
{
    enum { MAX_CANDIDATES = 4096 };
    const struct record_frame *site = recording_frame(recording, frame->caller);
    if (!site || site->module == frame->module)
        return NULL;
    const struct record_arc *only = NULL;
    const struct record_arc *nearest = NULL;
    uint64_t nearest_address = 0;
    bool several = false;
    size_t first = first_at(sites, site->module, site->address + 1);
    for (size_t i = first; i < sites->count && i < first + MAX_CANDIDATES; i++) {
        const struct record_arc *arc = recording_item(sites, i);
        if (arc->from_module != site->module || arc->from_address != site->address + 1)
            break;
        const struct record_import *import = recording_import(recording, arc->import);
        several |= only && only->to_address != arc->to_address;
        only = arc;
        if (import->target_module == frame->module && import->target_address <= frame->address &&
            import->target_address >= nearest_address) {
            nearest = arc;
            nearest_address = import->target_address;
        }
    }
    if (!only || several)
        return nearest;
    /* The arc may instead be a tail call, made by an uncounted function that is on this stack. */
    const struct record_module *module = recording_module(recording, frame->module);
    bool fits = only->to_module == site->module ||
                recording_import(recording, only->import)->target_module == frame->module ||
                (module && module->flags & RECORD_MODULE_SYSTEM);
    return fits ? only : NULL;
}
