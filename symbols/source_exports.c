/* symbols/source_exports.c: names from the export table, only for code that is provably theirs. */
#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/demangle.h"
#include "symbols/source.h"

#include <string.h>

enum { MAX_LEAF_BYTES = 128, STUB_BYTES_X86_64 = 32, STUB_BYTES_I686 = 15 };

struct export_names {
    struct vector map;
    const struct vector *bounds;
};

static uint32_t system_call_stub_bytes(const struct pe_image *image, uint32_t rva)
{
    const uint8_t *code = pe_at(image, rva, STUB_BYTES_I686);
    if (!code)
        return 0;
    if (image->machine == PE_MACHINE_AMD64) /* mov r10, rcx; mov eax, N */
        return memcmp(code, "\x4c\x8b\xd1\xb8", 4) == 0 ? STUB_BYTES_X86_64 : 0;
    /* mov eax, N; mov edx, dispatcher; call edx; ret */
    return code[0] == 0xb8 && code[5] == 0xba && load_u16(code + 10) == 0xd2ff ? STUB_BYTES_I686
                                                                               : 0;
}

/* A function cannot end before the first byte that could be a return, a jump, a call or a trap. */
static uint32_t straight_bytes(const struct pe_image *image, uint32_t rva)
{
    static const uint8_t endings[] = {0xc2, 0xc3, 0xcc, 0xcd, 0xe8, 0xe9, 0xeb};
    uint32_t length = 0;
    for (const uint8_t *at; length < MAX_LEAF_BYTES && (at = pe_at(image, rva + length, 2));) {
        length++;
        uint32_t operation = at[1] >> 3 & 7;
        bool indirect = at[0] == 0xff && operation >= 2 && operation <= 5;
        if (indirect || load_u16(at) == 0x0b0f || memchr(endings, at[0], sizeof endings))
            break;
    }
    return length;
}

static void *open_exports(struct module_info *module, const struct module_file *file)
{
    const struct pe_image *image = &file->image;
    struct export_names *names = arena_alloc(sizeof *names);
    names->bounds = &module->bounds;
    struct pe_exports exports;
    pe_exports_open(image, &exports);
    /* Backwards, so that of several names for one address the first in the alphabet is found. */
    for (uint32_t position = exports.name_count; position--;) {
        struct pe_export entry;
        if (!pe_export_by_position(&exports, position, &entry) || entry.forwarder ||
            !pe_is_code(image, entry.rva))
            continue;
        const struct code_range *bound = code_map_find(names->bounds, entry.rva);
        if (bound && bound->symbol.rva != entry.rva)
            continue;
        uint32_t end_rva = entry.rva + (uint32_t)max_u64(system_call_stub_bytes(image, entry.rva),
                                                         straight_bytes(image, entry.rva));

        *APPEND(&names->map, struct code_range) =
            (struct code_range){entry.rva,
                                bound ? bound->end_rva : end_rva,
                                {.rva = entry.rva, .name = name_parse_export(entry.name)}};
    }
    code_map_sort(&names->map);
    return names;
}

static bool find(void *self, uint32_t rva, struct symbol *symbol)
{
    const struct export_names *names = self;
    const struct code_range *bound = code_map_find(names->bounds, rva);
    const struct code_range *found = code_map_find(&names->map, bound ? bound->symbol.rva : rva);
    if (!found || (bound && found->begin_rva != bound->symbol.rva))
        return false;
    *symbol = found->symbol;
    return true;
}

static void close_exports(void *self)
{
    vector_free(&((struct export_names *)self)->map);
}

const struct symbol_source exports_source = {
    .open = open_exports, .find = find, .close = close_exports};
