/* symbols/code_names.c: lists the addresses that a disassembly shows, and names imports. */
#include "symbols/code_names.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/addresses.h"
#include "symbols/disassemble.h"
#include "symbols/sources/code_map.h"
#include "symbols/sources/demangle.h"

#include <inttypes.h>

static void add_name(struct vector *map, uint32_t rva, const char *name)
{
    *APPEND(map, struct code_range) = (struct code_range){rva, rva + 1, {.rva = rva, .name = name}};
}

static bool add_import(void *map, const struct pe_import *import)
{
    add_name(map, import->slot_rva,
             intern_name(import->name
                             ? name_parse_export(import->name)
                             : arena_format("%s#%" PRIu32, import->dll_name, import->ordinal)));
    return true;
}

/* The import that lies at `rva`, or that a linker's stub there jumps to; or NULL. */
static const char *import_at(const struct code_namer *namer, uint32_t rva)
{
    enum { JUMP_THROUGH_MEMORY = 0x25ff, STUB_BYTES = 6 };
    const struct pe_image *image = &namer->origin.file.image;
    const uint8_t *stub = pe_is_code(image, rva) ? pe_at(image, rva, STUB_BYTES) : NULL;
    if (stub && load_u16(stub) == JUMP_THROUGH_MEMORY)
        rva = image->machine == PE_MACHINE_I386 ? load_u32(stub + 2) - (uint32_t)image->image_base
                                                : load_u32(stub + 2) + rva + STUB_BYTES;
    const struct code_range *slot = code_map_find(&namer->imports, rva);
    return slot ? slot->symbol.name : NULL;
}

static void add_addresses(struct code_namer *namer, struct pe_range extent, struct vector *rvas)
{
    const struct pe_image *image = &namer->origin.file.image;
    const uint8_t *bytes = pe_at(image, extent.rva, extent.bytes);
    if (!bytes)
        return;
    struct vector instructions = disassemble(
        (struct machine_code){bytes, extent, image->image_base, image->machine == PE_MACHINE_I386});
    FOR_EACH (const struct instruction, instruction, &instructions) {
        uint32_t target = instruction->target_rva;
        bool is_outside = target && target - extent.rva >= extent.bytes;
        const char *import = is_outside ? import_at(namer, target) : NULL;
        *APPEND(rvas, uint32_t) = instruction->rva;
        if (import)
            add_name(&namer->origin.given_names, target, import);
        if (import || (target && pe_is_code(image, target)))
            *APPEND(rvas, uint32_t) = target;
    }
    vector_free(&instructions);
}

const struct packed_names *code_names_read(struct code_namer *namer, const struct vector *extents,
                                           enum pack_detail detail)
{
    struct pack_origin *origin = &namer->origin;
    if (!origin->symbols) {
        origin->symbols = symbols_open(&origin->file);
        pe_each_import(&origin->file.image, PE_IMPORTS, add_import, &namer->imports);
        pe_each_import(&origin->file.image, PE_DELAY_IMPORTS, add_import, &namer->imports);
        code_map_sort(&namer->imports);
    }
    struct vector rvas = {0};
    FOR_EACH (const struct pe_range, extent, extents)
        add_addresses(namer, *extent, &rvas);
    addresses_sort(&rvas);
    code_map_sort(&origin->given_names);
    const struct packed_names *names = pack_names(origin, &rvas, detail);
    vector_free(&origin->given_names);
    vector_free(&rvas);
    return names;
}

void code_names_close(struct code_namer *namer)
{
    if (namer->origin.symbols)
        symbols_close(namer->origin.symbols);
    host_unmap(&namer->origin.file.file);
    vector_free(&namer->imports);
}
