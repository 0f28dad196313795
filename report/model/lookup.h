/* report/model/lookup.h: what the parts of profile_add share while they read one recording. */
#ifndef REPORT_MODEL_LOOKUP_H
#define REPORT_MODEL_LOOKUP_H

#include "report/model/profile.h"

struct loader {
    struct profile *profile;
    const struct input *input;
    const struct recording *recording;
    /* From the recording's ids to the profile's numbers. Modules are filled in when
       first needed, so that a DLL that did nothing is never opened. */
    uint32_t *modules, *nodes, *threads, *phases, *imports;
    struct table ids_by_name; /* the last module of each name; empty until needed */
    struct vector call_sites;
    struct vector unmatched; /* by site: calls that a thunk counted and the function has yet to */
};

struct place {
    uint32_t function;
    bool is_part;
};

static inline uint32_t rva_of(const struct loader *loader, uint32_t module_id, uint64_t run_address)
{
    const struct record_module *module = recording_module(loader->recording, module_id);
    return module ? (uint32_t)(run_address - module->load_base) : 0;
}

/* The profile's number for a module of the recording, which is opened if it is new. */
uint32_t module_of(struct loader *loader, uint32_t id);

/* The number of a module's function, which is added if it is new. */
uint32_t function_of(struct profile *profile, uint32_t module, struct symbol symbol);

/* The function whose code holds the address, whatever was inlined into it. */
struct place place_of(struct loader *loader, uint32_t module_id, uint64_t run_address);

bool shows_inlining(const struct profile *profile, const struct profile_module *module);

/* The symbols of the functions inlined there, outermost first. */
const struct vector *inlined_at(struct loader *loader, uint32_t module_id, uint64_t run_address);

/* The function that an import of the recording stands for. */
uint32_t import_function(struct loader *loader, uint32_t id);

void loader_add_arcs(struct loader *loader);

#endif
