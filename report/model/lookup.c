/* report/model/lookup.c: turns a recording's addresses and imports into functions. */
#include "report/model/lookup.h"
#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "symbols/demangle.h"

#include <inttypes.h>
#include <string.h>

static void announce_addresses(const struct loader *loader, uint32_t id, struct symbols *symbols)
{
    const struct recording *recording = loader->recording;
    struct vector rvas = {0};
    for (uint32_t i = 1; i <= recording->frames.count; i++) {
        const struct record_frame *frame = recording_frame(recording, i);
        if (frame && frame->module == id)
            *APPEND(&rvas, uint32_t) = rva_of(loader, id, frame->address);
    }
    for (size_t i = 0; i < recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(recording, i);
        if (arc->from_module == id)
            *APPEND(&rvas, uint32_t) = rva_of(loader, id, arc->from_address - 1);
        if (arc->to_module == id)
            *APPEND(&rvas, uint32_t) = rva_of(loader, id, arc->to_address);
    }
    for (uint32_t i = 1; i < recording->imports.count; i++) {
        const struct record_import *import = recording_import(recording, i);
        if (import && import->target_module == id)
            *APPEND(&rvas, uint32_t) = rva_of(loader, id, import->target_address);
    }
    symbols_announce(symbols, rvas.items, rvas.count);
    vector_free(&rvas);
}

uint32_t module_of(struct loader *loader, uint32_t id)
{
    if (loader->modules[id])
        return loader->modules[id];
    struct profile *profile = loader->profile;
    const struct record_module *record =
        ((const struct record_module *const *)loader->recording->modules.items)[id];
    size_t bytes = sizeof *record + strlen(record->path) + 1;
    const struct record_module *copy = memcpy(store_alloc(bytes), record, bytes);
    uint32_t number =
        record_module_intern(&profile->module_index, copy, (uint32_t)profile->modules.count);
    need_memory(number != 0);
    if (number == profile->modules.count) {
        struct module_file file = module_file_open(copy, loader->input->path);
        *APPEND(&profile->modules, struct profile_module) =
            (struct profile_module){.name = record_module_name(copy),
                                    .record = copy,
                                    .path = file.path,
                                    .symbols = symbols_open(&file)};
        host_unmap(&file.file);
    }
    struct profile_module *module = PROFILE_AT(profile, module, number);
    if (symbols_need_notice(module->symbols))
        announce_addresses(loader, id, module->symbols);
    struct symbols_state state = symbols_state(module->symbols);
    module->has_symbols = state.has_symbols;
    module->has_lines = state.has_lines;
    module->advice = state.advice;
    return loader->modules[id] = number;
}

static void set_symbol(struct profile_function *function, const char *symbol)
{
    function->symbol = symbol;
    function->name = name_demangle(symbol);
}

uint32_t function_of(struct profile *profile, uint32_t module, struct symbol symbol)
{
    uint32_t *number = pair_value(&profile->function_index, module, symbol.rva);
    if (!*number) {
        *number = (uint32_t)profile->functions.count;
        struct profile_function *function = APPEND(&profile->functions, struct profile_function);
        function->module = module;
        function->rva = symbol.rva < SYMBOL_FIRST_UNPLACED ? symbol.rva : 0;
        if (profile->flags & PROFILE_LINES) {
            struct source_frame start =
                symbols_start(PROFILE_AT(profile, module, module)->symbols, symbol);
            function->file = start.file;
            function->line = start.line;
        }
        if (symbol.name)
            set_symbol(function, symbol.name);
        else
            function->name = store_format("%s+0x%" PRIx32,
                                          PROFILE_AT(profile, module, module)->name, symbol.rva);
    }
    return *number;
}

struct place place_of(struct loader *loader, uint32_t module_id, uint64_t run_address)
{
    if (!module_id)
        return (struct place){FUNCTION_UNKNOWN, false};
    uint32_t module = module_of(loader, module_id);
    struct symbol symbol = symbols_find(PROFILE_AT(loader->profile, module, module)->symbols,
                                        rva_of(loader, module_id, run_address));
    return (struct place){function_of(loader->profile, module, symbol), symbol.is_part};
}

/* Of the system's libraries only Wine's tell of inlining, and reading that takes time. */
bool shows_inlining(const struct profile *profile, const struct profile_module *module)
{
    uint32_t kind = module->record->flags & (RECORD_MODULE_SYSTEM | RECORD_MODULE_MAIN);
    return !(profile->flags & PROFILE_NO_INLINES) && kind != RECORD_MODULE_SYSTEM;
}

const struct vector *inlined_at(struct loader *loader, uint32_t module_id, uint64_t run_address)
{
    static const struct vector none;
    uint32_t number = module_id ? module_of(loader, module_id) : 0;
    const struct profile_module *module = PROFILE_AT(loader->profile, module, number);
    if (!number || !shows_inlining(loader->profile, module))
        return &none;
    return symbols_inlined(module->symbols, rva_of(loader, module_id, run_address));
}

static void index_names(struct loader *loader)
{
    for (uint32_t id = 1; id < loader->recording->modules.count; id++) {
        const struct record_module *module = recording_module(loader->recording, id);
        if (module)
            *pair_value(&loader->ids_by_name, 0, record_name_hash(record_module_name(module))) = id;
    }
}

/* An API set is no module, and stands for the one that its functions are in. */
static uint32_t module_named(struct loader *loader, const struct record_import *import)
{
    const struct record_module *target = recording_module(loader->recording, import->target_module);
    uint32_t id = import->target_module;
    if (target && text_same_caseless(record_module_name(target), import->names))
        return module_of(loader, id);
    if (!loader->ids_by_name.count)
        index_names(loader);
    uint32_t named = pair_find(&loader->ids_by_name, 0, record_name_hash(import->names));
    id = named ? named : id;
    return id ? module_of(loader, id) : 0;
}

/* A DLL function goes by the name that the program called. Where the code behind it has another,
   as with a forwarder or an alias, the import is a function of its own, above that code. */
uint32_t import_function(struct loader *loader, uint32_t id)
{
    if (loader->imports[id])
        return loader->imports[id];
    struct profile *profile = loader->profile;
    const struct record_import *import = recording_import(loader->recording, id);
    const char *name = record_import_function(import);
    uint32_t module = module_named(loader, import);
    uint32_t number = place_of(loader, import->target_module, import->target_address).function;
    struct profile_function *target = PROFILE_AT(profile, function, number);
    bool starts_there =
        module && target->module == module &&
        target->rva == rva_of(loader, import->target_module, import->target_address);
    if (name[0] == '#' && starts_there)
        return loader->imports[id] = number;
    name = name[0] == '#' ? store_format("%s%s", import->names, name) : name_parse_export(name);
    if (starts_there && !target->symbol)
        set_symbol(target, name);
    /* A PDB gives a C++ function's plain name, and the import its mangled one. */
    bool is_plain_twin = name[0] == '?' && target->symbol && target->symbol[0] != '?';
    if (module && target->module == module &&
        (is_plain_twin || strcmp(target->name, name_demangle(name)) == 0))
        return loader->imports[id] = number;
    uint64_t key = hash_bytes(1, (const uint8_t *)name, strlen(name)) | UINT64_C(1) << 63;
    uint32_t *alias = pair_value(&profile->function_index, module, key);
    if (!*alias) {
        *alias = (uint32_t)profile->functions.count;
        struct profile_function *function = APPEND(&profile->functions, struct profile_function);
        function->module = module;
        set_symbol(function, name);
    }
    return loader->imports[id] = *alias;
}
