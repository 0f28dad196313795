/* symbols/sources/source_unwind.c: where functions begin and end, from unwind data. It has no
   names, but survives stripping. */
#include "base/bytes.h"
#include "pe/pe_chains.h"
#include "support/arena.h"
#include "symbols/sources/source.h"

#include <string.h>

enum { PDATA_ENTRY_BYTES = 12 };

static void add(struct vector *bounds, const struct pe_image *image, struct code_range range)
{
    if (range.begin_rva < range.end_rva && range.end_rva <= image->image_bytes &&
        pe_is_code(image, range.begin_rva))
        *APPEND(bounds, struct code_range) = range;
}

/* Assembly from OpenSSL's generator, which many libraries share, leaves its first instructions out
   of its entry: mov [rsp + 8], rdi; mov [rsp + 16], rsi; and a copy of rsp. */
static uint32_t unlisted_bytes(const struct pe_image *image, uint32_t begin_rva)
{
    static const uint8_t saves[] = {0x48, 0x89, 0x7c, 0x24, 8, 0x48, 0x89, 0x74, 0x24, 16};
    enum { BYTES = sizeof saves + 3, MOVE = 0x89, FROM_RSP = 0xe0 };
    struct pe_function other;
    const uint8_t *code = pe_at(image, begin_rva - BYTES, BYTES);
    return code && memcmp(code, saves, sizeof saves) == 0 && code[BYTES - 2] == MOVE &&
                   (code[BYTES - 1] & 0xf8) == FROM_RSP &&
                   !pe_function_at(image, begin_rva - 1, &other)
               ? BYTES
               : 0;
}

static void read_pdata(struct vector *bounds, const struct pe_image *image)
{
    struct pe_range range = pe_directory(image, PE_FUNCTIONS);
    const uint8_t *entry = pe_at(image, range.rva, range.bytes);
    for (size_t left = range.bytes / PDATA_ENTRY_BYTES; entry && left; left--) {
        struct pe_function part = {load_u32(entry), load_u32(entry + 4), load_u32(entry + 8)};
        uint32_t first_rva = pe_function_first_part(image, part).begin_rva;
        uint32_t start_rva = first_rva - unlisted_bytes(image, first_rva);
        uint32_t begin_rva = first_rva == part.begin_rva ? start_rva : part.begin_rva;
        add(bounds, image, (struct code_range){begin_rva, part.end_rva, {.rva = start_rva}});
        entry += PDATA_ENTRY_BYTES;
    }
}

/* GCC leaves a hot-patchable function's first instructions out of its FDE. */
static uint32_t entry_of(const struct pe_image *image, uint32_t described_rva)
{
    static const uint8_t hook[] = {0x8b, 0xff, 0x55, 0x8b, 0xec};
    uint32_t rva = described_rva - (uint32_t)sizeof hook;
    const uint8_t *code = pe_at(image, rva, sizeof hook);
    return code && memcmp(code, hook, sizeof hook) == 0 ? rva : described_rva;
}

/* On i686 an FDE's start is relative to itself if its CIE's augmentation has an R. */
static void read_eh_frame(struct vector *bounds, const struct pe_image *image,
                          struct pe_range range)
{
    enum { AUGMENTATION_OFFSET = 9 };
    const uint8_t *bytes = pe_at(image, range.rva, range.bytes);
    for (uint32_t at = 0; bytes && range.bytes - at >= 16;) {
        uint32_t length = load_u32(bytes + at);
        uint32_t cie_distance = load_u32(bytes + at + 4);
        if (length > range.bytes - at - 4)
            break;
        if (length >= 12 && cie_distance > 4 && cie_distance <= at + 4) {
            uint32_t cie_rva = range.rva + at + 4 - cie_distance;
            const char *augmentation = pe_string(image, cie_rva + AUGMENTATION_OFFSET);
            uint32_t rva = load_u32(bytes + at + 8);
            if (augmentation && strchr(augmentation, 'R'))
                rva += range.rva + at + 8;
            else
                rva -= (uint32_t)image->image_base;
            uint32_t entry = entry_of(image, rva);
            add(bounds, image,
                (struct code_range){entry, rva + load_u32(bytes + at + 12), {.rva = entry}});
        }
        at += 4 + length;
    }
}

static void *open_unwind(struct module_info *module, const struct module_file *file)
{
    const struct pe_image *image = &file->image;
    if (image->machine == PE_MACHINE_AMD64)
        read_pdata(&module->bounds, image);
    else if (image->machine == PE_MACHINE_I386)
        read_eh_frame(&module->bounds, image, module->eh_frame);
    code_map_sort(&module->bounds);
    return &module->bounds;
}

static bool find(void *bounds, uint32_t rva, struct symbol *symbol)
{
    *symbol = (struct symbol){.rva = code_map_function_start(bounds, rva)};
    return symbol->rva != rva;
}

const struct symbol_source unwind_source = {.open = open_unwind, .find = find};
