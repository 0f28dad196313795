/* symbols/sources/entry_points.c: finds entry points in the exports, the relocations and the code.
 */
#include "symbols/sources/entry_points.h"

#include "base/bytes.h"
#include "host/threads.h"
#include "pe/x86.h"
#include "support/arena.h"

#include <string.h>

enum { BLOCK_HEADER_BYTES = 8, RELOCATION_32 = 3, RELOCATION_64 = 10, INT3 = 0xcc };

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

/* One thread's part of a section. `rva` moves on to the first instruction at or past the end. */
struct stretch {
    struct search search;
    struct pe_range section;
    const uint8_t *code; /* of the section */
    uint32_t begin_rva, end_rva, rva;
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

static void read_instruction(struct search *search, uint32_t rva, struct x86_instruction next)
{
    if (search->after_int3 && next.flow != X86_INT3)
        add(search, &search->found.certain, rva);
    search->after_int3 = next.flow == X86_INT3;
    if (next.flow == X86_CALL && next.target_rva != rva + next.bytes)
        add(search, &search->found.certain, next.target_rva);
    else if ((next.flow == X86_JUMP || next.flow == X86_BRANCH) &&
             is_bare_code(search, next.target_rva))
        *APPEND(&search->jumps, struct jump) = (struct jump){rva, next.target_rva};
}

static void read_stretch(void *stretches, size_t number)
{
    struct stretch own = ((struct stretch *)stretches)[number]; /* shares no line of the cache */
    while (own.rva < own.end_rva) {
        uint32_t at = own.rva - own.section.rva;
        struct x86_instruction next =
            x86_decode(own.search.image, own.rva, own.code + at, own.section.bytes - at);
        read_instruction(&own.search, own.rva, next);
        own.rva += next.bytes;
    }
    code_map_sort(&own.search.found.certain);
    ((struct stretch *)stretches)[number] = own;
}

static void move_items(struct vector *to, struct vector *from, size_t item_bytes)
{
    if (from->count)
        memcpy(must_extend(to, from->count, item_bytes), from->items, from->count * item_bytes);
    vector_free(from);
}

/* Cuts a large section at the starts of functions that have unwind data. Returns the count. */
static size_t cut_section(const struct search *search, uint32_t index, struct stretch *stretches)
{
    enum { MIN_STRETCH_BYTES = 1 << 17 };
    struct stretch next = {.search = {.image = search->image, .bounds = search->bounds}};
    next.code = x86_section_code(search->image, index, &next.section);
    if (!next.code)
        return 0;
    const struct code_range *bounds = search->bounds->items;
    uint32_t section_end = next.section.rva + next.section.bytes;
    uint32_t step =
        (uint32_t)max_u64(next.section.bytes / host_thread_count() + 1, MIN_STRETCH_BYTES);
    size_t count = 0;
    for (next.end_rva = next.section.rva; next.end_rva < section_end; stretches[count++] = next) {
        next.begin_rva = next.rva = next.end_rva;
        size_t after = code_map_after(search->bounds, next.begin_rva + step);
        next.end_rva = after < search->bounds->count
                           ? (uint32_t)min_u64(bounds[after].begin_rva, section_end)
                           : section_end;
    }
    return count;
}

/* The result is that of decoding the section in order: a stretch is read again if the last
   instruction before it overlaps its start, as data among the code may make it. */
static void read_section(struct search *search, uint32_t index)
{
    struct stretch stretches[HOST_MAX_THREADS];
    size_t count = cut_section(search, index, stretches);
    host_run_together(read_stretch, stretches, count);
    for (size_t i = 0; i < count; i++) {
        struct search *part = &stretches[i].search;
        if (i && stretches[i - 1].rva != stretches[i].begin_rva) {
            stretches[i].rva = stretches[i - 1].rva;
            part->found.certain.count = part->jumps.count = 0;
            part->after_int3 = false;
            read_stretch(stretches, i);
        }
        if (!i && search->after_int3 && stretches->code[0] != INT3)
            add(search, &search->found.certain, stretches->begin_rva);
        search->after_int3 = part->after_int3;
        move_items(&search->found.certain, &part->found.certain, sizeof(struct code_range));
        move_items(&search->jumps, &part->jumps, sizeof(struct jump));
    }
}

struct entry_points entry_points_find(const struct pe_image *image, const struct vector *bounds)
{
    struct search search = {.image = image, .bounds = bounds};
    struct vector *certain = &search.found.certain;
    add(&search, certain, image->entry_rva);
    read_exports(&search);
    read_relocations(&search);
    for (uint32_t i = 0; i < image->section_count; i++)
        read_section(&search, i);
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
