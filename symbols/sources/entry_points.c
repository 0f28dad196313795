/* symbols/sources/entry_points.c: finds entry points in the exports, the relocations and the code.
 */
#include "symbols/sources/entry_points.h"

#include "base/bytes.h"
#include "pe/x86.h"
#include "support/arena.h"

enum { BLOCK_HEADER_BYTES = 8, RELOCATION_32 = 3, RELOCATION_64 = 10 };

struct jump {
    uint32_t from_rva, to_rva;
};

struct search {
    const struct pe_image *image;
    const struct vector *bounds;
    struct entry_points found;
    struct vector jumps;
    bool after_int3;
};

static bool is_bare_code(const struct search *search, uint32_t rva)
{
    return !code_map_find(search->bounds, rva) && pe_is_code(search->image, rva);
}

static void add(const struct search *search, struct vector *points, uint32_t rva)
{
    if (is_bare_code(search, rva))
        APPEND(points, struct code_range)->begin_rva = rva;
}

static void read_exports(struct search *search)
{
    struct pe_exports exports;
    struct pe_export entry;
    pe_exports_open(search->image, &exports);
    for (uint32_t i = 0; i < exports.function_count; i++)
        if (pe_export_by_index(&exports, i, &entry) && !entry.forwarder)
            add(search, &search->found.certain, entry.rva);
}

static void read_relocations(struct search *search)
{
    const struct pe_image *image = search->image;
    struct pe_range range = pe_directory(image, PE_RELOCATIONS);
    const uint8_t *block = pe_at(image, range.rva, range.bytes);
    for (uint32_t left = range.bytes; block && left >= BLOCK_HEADER_BYTES;) {
        uint32_t bytes = load_u32(block + 4);
        if (bytes < BLOCK_HEADER_BYTES || bytes > left)
            return;
        for (uint32_t at = BLOCK_HEADER_BYTES; at + 2 <= bytes; at += 2) {
            uint32_t entry = load_u16(block + at);
            const uint8_t *pointer = pe_at(image, load_u32(block) + (entry & 0xfff), 4);
            if (pointer && (entry >> 12 == RELOCATION_32 || entry >> 12 == RELOCATION_64))
                add(search, &search->found.likely, load_u32(pointer) - (uint32_t)image->image_base);
        }
        block += bytes;
        left -= bytes;
    }
}

static void read_instruction(void *context, uint32_t rva, struct x86_instruction next)
{
    struct search *search = context;
    if (search->after_int3 && next.flow != X86_INT3)
        add(search, &search->found.certain, rva);
    search->after_int3 = next.flow == X86_INT3;
    if (next.flow == X86_CALL && next.target_rva != rva + next.bytes)
        add(search, &search->found.certain, next.target_rva);
    else if ((next.flow == X86_JUMP || next.flow == X86_BRANCH) &&
             is_bare_code(search, next.target_rva))
        *APPEND(&search->jumps, struct jump) = (struct jump){rva, next.target_rva};
}

struct entry_points entry_points_find(const struct pe_image *image, const struct vector *bounds)
{
    struct search search = {.image = image, .bounds = bounds};
    struct vector *certain = &search.found.certain;
    add(&search, certain, image->entry_rva);
    read_exports(&search);
    read_relocations(&search);
    x86_each_instruction(image, read_instruction, &search);
    code_map_sort(certain);
    FOR_EACH (const struct jump, jump, &search.jumps)
        if (code_map_after(certain, jump->from_rva) != code_map_after(certain, jump->to_rva) ||
            code_map_after(bounds, jump->from_rva) != code_map_after(bounds, jump->to_rva) ||
            code_map_find(bounds, jump->from_rva))
            add(&search, &search.found.likely, jump->to_rva);
    code_map_sort(&search.found.likely);
    vector_free(&search.jumps);
    return search.found;
}

bool entry_points_has(const struct vector *points, uint32_t rva)
{
    size_t after = code_map_after(points, rva);
    return after && ((const struct code_range *)points->items)[after - 1].begin_rva == rva;
}

void entry_points_free(struct entry_points *points)
{
    vector_free(&points->certain);
    vector_free(&points->likely);
}
