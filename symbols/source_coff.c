/* symbols/source_coff.c: names from the COFF symbol table, through libbfd. */
#include "base/bytes.h"
#include "support/arena.h"
#include "support/message.h"
#include "symbols/code_map.h"
#include "symbols/demangle.h"
#include "symbols/libbfd.h"

#include <ctype.h>
#include <string.h>

struct entry {
    struct stretch stretch;
    uint32_t unit; /* which source file, from 1 */
    uint32_t rank; /* of several names for one address, the highest is shown */
    bool is_clone;
};

static struct pe_range find_eh_frame(bfd *object, const struct pe_image *image)
{
    const asection *section = bfd_get_section_by_name(object, ".eh_frame");
    if (!section)
        section = bfd_get_section_by_name(object, ".eh_fram");
    if (!section)
        return (struct pe_range){0};
    return (struct pe_range){(uint32_t)(section->vma - image->image_base), (uint32_t)section->size};
}

static bool is_label(const asymbol *symbol, uint32_t rva, const struct pe_image *image,
                     const struct vector *bounds)
{
    const char *name = symbol->name;
    if (symbol->flags & BSF_FUNCTION)
        return false;
    /* The linker marks each use of imported data with __fuN_NAME. */
    if (name[0] == '.' || (strncmp(name, "__fu", 4) == 0 && isdigit((unsigned char)name[4])))
        return true;
    if (image->machine == PE_MACHINE_I386 && name[0] == 'L' && !(symbol->flags & BSF_GLOBAL))
        return true;
    const struct stretch *bound = code_map_find(bounds, rva);
    return bound && bound->begin_rva != rva;
}

static void read_entries(struct vector *entries, bfd *object, const struct pe_image *image,
                         const struct vector *bounds)
{
    int64_t bytes = bfd_get_symtab_upper_bound(object);
    if (bytes <= 0)
        return;
    struct vector list = {0};
    asymbol **symbols = store_extend(&list, (size_t)bytes, 1);
    int64_t count = bfd_canonicalize_symtab(object, symbols);
    uint32_t unit = 1;
    for (int64_t i = 0; i < count; i++) {
        const asymbol *symbol = symbols[i];
        const asection *section = symbol->section;
        unit += (symbol->flags & BSF_FILE) != 0;
        if (symbol->flags & (BSF_FILE | BSF_DEBUGGING | BSF_SECTION_SYM) || !symbol->name[0] ||
            !(section->flags & SEC_CODE) || symbol->value >= section->size)
            continue;
        uint32_t section_rva = (uint32_t)(section->vma - image->image_base);
        uint32_t rva = section_rva + (uint32_t)symbol->value;
        if (is_label(symbol, rva, image, bounds))
            continue;
        struct parsed_name parsed = name_parse(symbol->name, image->machine == PE_MACHINE_I386);
        bool is_global = (symbol->flags & (BSF_GLOBAL | BSF_WEAK)) != 0;
        *APPEND(entries, struct entry) = (struct entry){
            {rva, section_rva + (uint32_t)section->size, {rva, parsed.is_part, parsed.name}},
            unit,
            (symbol->flags & BSF_FUNCTION ? 2U : 0U) + !is_global,
            parsed.is_clone};
    }
    vector_free(&list);
}

static uint64_t name_hash(const struct entry *entry)
{
    const char *name = entry->stretch.symbol.name;
    return hash_bytes(strlen(name), (const uint8_t *)name, strlen(name));
}

/* A clone belongs to the function of its name in its own file. Where only clones are left, the
   first stands for them all. */
static void fold_clones(struct entry *entries, size_t count)
{
    struct table owners = {0}; /* by name and unit */
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &entries[i];
        if (!entry->is_clone)
            *pair_value(&owners, name_hash(entry), entry->unit) = entry->stretch.begin_rva;
    }
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = &entries[i];
        if (!entry->is_clone)
            continue;
        uint32_t *owner = pair_value(&owners, name_hash(entry), entry->unit);
        if (!*owner)
            *owner = entry->stretch.begin_rva;
        entry->stretch.symbol.rva = *owner;
    }
    table_free(&owners);
}

static bool entry_before(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    if (a->stretch.begin_rva != b->stretch.begin_rva)
        return a->stretch.begin_rva < b->stretch.begin_rva;
    return a->is_clone != b->is_clone ? b->is_clone : a->rank > b->rank;
}

/* A symbol has no size. Unwind data keeps it from covering a neighbour that lost its name. */
static void add_stretches(struct vector *map, const struct vector *list,
                          const struct vector *bounds)
{
    const struct entry *entries = list->items;
    const struct stretch *known = bounds->items;
    for (size_t i = 0; i < list->count; i++) {
        struct stretch stretch = entries[i].stretch;
        if (i && stretch.begin_rva == entries[i - 1].stretch.begin_rva)
            continue;
        size_t next = code_map_after(bounds, stretch.begin_rva);
        if (next && known[next - 1].end_rva > stretch.begin_rva)
            stretch.end_rva = known[next - 1].end_rva;
        else if (next < bounds->count && known[next].begin_rva < stretch.end_rva)
            stretch.end_rva = known[next].begin_rva;
        stretch.symbol.name = name_without_unit(stretch.symbol.name);
        *APPEND(map, struct stretch) = stretch;
    }
}

void coff_read(struct vector *map, struct vector *bounds, const char *path,
               const struct pe_image *image)
{
    bfd *object = libbfd_open(path, image);
    if (object) {
        struct vector entries = {0};
        bounds_read(bounds, image, find_eh_frame(object, image));
        read_entries(&entries, object, image, bounds);
        fold_clones(entries.items, entries.count);
        need_memory(vector_sort(&entries, sizeof(struct entry), entry_before));
        add_stretches(map, &entries, bounds);
        vector_free(&entries);
    } else {
        warn_user("libbfd cannot read the symbols of %s: %s", path, bfd_errmsg(bfd_get_error()));
        bounds_read(bounds, image, (struct pe_range){0});
    }
    if (object)
        bfd_close(object);
}
