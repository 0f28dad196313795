/* pe/pe_links.c: a PE image's exports and imports. */
#include "pe/pe.h"

#include "base/bytes.h"

#include <string.h>

enum {
    EXPORT_DIRECTORY_BYTES = 40,
    IMPORT_DESCRIPTOR_BYTES = 20,
    DELAY_DESCRIPTOR_BYTES = 32,
    DELAY_USES_RVAS = 1,
    /* Bounds the work on a file whose descriptors all share one long list. */
    MAX_IMPORTS = 1 << 20
};

bool pe_exports_open(const struct pe_image *image, struct pe_exports *exports)
{
    *exports = (struct pe_exports){.image = image, .range = pe_directory(image, PE_EXPORTS)};
    if (!exports->range.rva)
        return true;
    const uint8_t *directory = pe_at(image, exports->range.rva, EXPORT_DIRECTORY_BYTES);
    if (!directory)
        return false;
    uint32_t function_count = load_u32(directory + 20);
    uint32_t name_count = load_u32(directory + 24);
    exports->dll_name = pe_string(image, load_u32(directory + 12));
    exports->ordinal_base = load_u32(directory + 16);
    exports->functions = pe_at(image, load_u32(directory + 28), (uint64_t)function_count * 4);
    exports->names = pe_at(image, load_u32(directory + 32), (uint64_t)name_count * 4);
    exports->name_indexes = pe_at(image, load_u32(directory + 36), (uint64_t)name_count * 2);
    if ((function_count && !exports->functions) ||
        (name_count && (!exports->names || !exports->name_indexes)))
        return false;
    exports->function_count = function_count;
    exports->name_count = name_count;
    return true;
}

bool pe_export_by_index(const struct pe_exports *exports, uint32_t index, struct pe_export *entry)
{
    if (index >= exports->function_count)
        return false;
    uint32_t rva = load_u32(exports->functions + (size_t)index * 4);
    *entry = (struct pe_export){.index = index, .rva = rva};
    if (rva < exports->range.rva || rva - exports->range.rva >= exports->range.bytes)
        return true;
    entry->forwarder = pe_string(exports->image, rva);
    return entry->forwarder != NULL;
}

bool pe_export_by_position(const struct pe_exports *exports, uint32_t position,
                           struct pe_export *entry)
{
    if (!pe_export_by_index(exports, load_u16(exports->name_indexes + (size_t)position * 2), entry))
        return false;
    entry->name = pe_string(exports->image, load_u32(exports->names + (size_t)position * 4));
    return entry->name != NULL;
}

bool pe_export_by_name(const struct pe_exports *exports, const char *name, struct pe_export *entry)
{
    for (uint32_t low = 0, high = exports->name_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (!pe_export_by_position(exports, middle, entry))
            return false;
        int32_t order = strcmp(name, entry->name);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

struct import_walk {
    const struct pe_image *image;
    bool (*visit)(void *context, const struct pe_import *import);
    void *context;
    uint32_t visited;
};

/* `names_rva` is 0 where only the slots are left, already overwritten by the loader. */
static bool walk_dll(struct import_walk *walk, struct pe_import import, uint32_t names_rva)
{
    const struct pe_image *image = walk->image;
    uint32_t width = image->pointer_bytes;
    for (; walk->visited++ < MAX_IMPORTS; import.slot_rva += width) {
        const uint8_t *at = pe_at(image, names_rva ? names_rva : import.slot_rva, width);
        if (!at || (image->layout == PE_LOADED && !pe_at(image, import.slot_rva, width)))
            return false;
        uint64_t entry = width == 8 ? load_u64(at) : load_u32(at);
        if (!entry)
            return true;
        if (names_rva) {
            bool by_ordinal = entry >> (width * 8 - 1) != 0;
            import.unbound = entry;
            import.ordinal = by_ordinal ? (uint16_t)entry : 0;
            import.name = by_ordinal ? NULL : pe_string(image, (uint32_t)entry + 2);
            if (!by_ordinal && !import.name)
                return false;
            names_rva += width;
        }
        if (!walk->visit(walk->context, &import))
            return false;
    }
    return false;
}

static bool walk_descriptor(struct import_walk *walk, const uint8_t *descriptor, bool delayed)
{
    if (delayed && !(load_u32(descriptor) & DELAY_USES_RVAS))
        return true;
    struct pe_import import = {
        .dll_name = pe_string(walk->image, load_u32(descriptor + (delayed ? 4 : 12))),
        .slot_rva = load_u32(descriptor + (delayed ? 12 : 16)),
        .handle_rva = delayed ? load_u32(descriptor + 8) : 0};
    uint32_t names_rva = load_u32(descriptor + (delayed ? 16 : 0));
    if (!names_rva && !delayed && walk->image->layout == PE_ON_DISK)
        names_rva = import.slot_rva;
    return import.dll_name && walk_dll(walk, import, names_rva);
}

bool pe_each_import(const struct pe_image *image, enum pe_directory which,
                    bool (*visit)(void *context, const struct pe_import *import), void *context)
{
    struct import_walk walk = {image, visit, context, 0};
    bool delayed = which == PE_DELAY_IMPORTS;
    uint32_t step = delayed ? DELAY_DESCRIPTOR_BYTES : IMPORT_DESCRIPTOR_BYTES;
    for (uint32_t rva = pe_directory(image, which).rva; rva; rva += step) {
        const uint8_t *descriptor = pe_at(image, rva, step);
        if (descriptor && !load_u32(descriptor + (delayed ? 4 : 12)))
            break;
        if (!descriptor || !walk_descriptor(&walk, descriptor, delayed))
            return false;
    }
    return true;
}

bool pe_each_delay_import_at(const struct pe_image *image, uint32_t rva,
                             bool (*visit)(void *context, const struct pe_import *import),
                             void *context)
{
    struct import_walk walk = {image, visit, context, 0};
    const uint8_t *descriptor = pe_at(image, rva, DELAY_DESCRIPTOR_BYTES);
    return descriptor && walk_descriptor(&walk, descriptor, true);
}
