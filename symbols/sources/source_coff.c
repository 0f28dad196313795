/* symbols/sources/source_coff.c: names from the COFF symbol table, through libbfd. */
#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/files/libbfd.h"
#include "symbols/files/name_warnings.h"
#include "symbols/sources/demangle.h"
#include "symbols/sources/source.h"

#include <ctype.h>
#include <string.h>

struct entry {
    struct code_range range;
    uint32_t unit; /* which source file, from 1 */
    uint32_t rank; /* of several names for one address, the highest is shown */
    bool is_clone, is_section;
};

enum { RANK_OF_FUNCTION = 2 };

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
    const struct code_range *bound = code_map_find(bounds, rva);
    return bound && bound->begin_rva != rva;
}

/* The start of each object file's data, and the linker's own marks, only end the variable before.
 */
static void add_variable(struct vector *variables, const asymbol *symbol,
                         const struct pe_image *image)
{
    const asection *section = symbol->section;
    uint32_t section_rva = (uint32_t)(section->vma - image->image_base);
    uint32_t rva = section_rva + (uint32_t)symbol->value;
    const char *name = symbol->name;
    if (!(section->flags & SEC_ALLOC) || section->flags & (SEC_CODE | SEC_READONLY) ||
        symbol->flags & BSF_FILE || symbol->value >= section->size)
        return;
    /* The compiler's variable for an OpenMP `critical` starts with a dot too. */
    bool is_mark =
        (name[0] == '.' && strncmp(name, ".gomp_critical_", strlen(".gomp_critical_")) != 0) ||
        strstr(name, "_start__") || strstr(name, "_end__");
    *APPEND(variables, struct code_range) = (struct code_range){
        rva,
        section_rva + (uint32_t)section->size,
        {.rva = rva,
         .name = is_mark ? NULL : name_parse(name, image->machine == PE_MACHINE_I386).name}};
}

/* Of several at one address, the last is found. */
static bool variable_before(const void *first, const void *second)
{
    const struct code_range *a = first;
    const struct code_range *b = second;
    return a->begin_rva != b->begin_rva ? a->begin_rva < b->begin_rva
                                        : !a->symbol.name && b->symbol.name;
}

/* A function that was compiled into a section of its own is named by that section's symbol, which
   outlasts its own when local symbols are dropped. The name is NULL for any other symbol. */
static struct parsed_name parse_section(const char *symbol)
{
    /* Microsoft's tools group code as .text$mn, .text$lp00 or .text$mn$00. */
    enum { MAX_GROUP_BYTES = 4 };
    static const char *const kinds[] = {"unlikely", "startup", "hot", "exit"};
    if (strncmp(symbol, ".text$", strlen(".text$")) != 0 &&
        strncmp(symbol, ".text.", strlen(".text.")) != 0)
        return (struct parsed_name){0};
    const char *name = symbol + strlen(".text$");
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && (strcspn(name, ".$") != strlen(kinds[kind]) ||
                                      strncmp(name, kinds[kind], strlen(kinds[kind])) != 0))
        kind++;
    if (kind < COUNT_OF(kinds))
        name += strlen(kinds[kind]) + (name[strlen(kinds[kind])] != '\0');
    else if (strlen(name) <= MAX_GROUP_BYTES || symbol[strlen(".text")] != '$')
        return (struct parsed_name){0};
    if (!*name || strchr(name, '$'))
        return (struct parsed_name){0};
    struct parsed_name parsed = name_parse(name, false);
    parsed.is_clone |= kind == 0;
    return parsed;
}

/* A section names code only where no symbol does. One that another follows at once is empty. */
static void drop_needless_sections(struct vector *list, struct table *last_sections)
{
    struct entry *entries = list->items;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!entries[i].is_section)
            *pair_value(last_sections, entries[i].range.begin_rva, 0) = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!entries[i].is_section ||
            pair_find(last_sections, entries[i].range.begin_rva, 0) == i + 1)
            entries[kept++] = entries[i];
    list->count = kept;
}

static void read_entries(struct vector *entries, bfd *object, const struct pe_image *image,
                         struct module_info *module)
{
    int64_t bytes = bfd_get_symtab_upper_bound(object);
    if (bytes <= 0)
        return;
    struct vector list = {0};
    asymbol **symbols = must_extend(&list, (size_t)bytes, 1);
    int64_t count = bfd_canonicalize_symtab(object, symbols);
    uint32_t unit = 1;
    struct table last_sections = {0}; /* by address: a position in `entries` + 1, or 0 */
    for (int64_t i = 0; i < count; i++) {
        const asymbol *symbol = symbols[i];
        const asection *section = symbol->section;
        unit += (symbol->flags & BSF_FILE) != 0;
        add_variable(&module->variables, symbol, image);
        if (symbol->flags & (BSF_FILE | BSF_DEBUGGING) || !symbol->name[0] ||
            !(section->flags & SEC_CODE) || symbol->value >= section->size)
            continue;
        uint32_t section_rva = (uint32_t)(section->vma - image->image_base);
        uint32_t rva = section_rva + (uint32_t)symbol->value;
        bool is_section = symbol->flags & BSF_SECTION_SYM ||
                          (symbol->name[0] == '.' && !(symbol->flags & BSF_FUNCTION));
        if (!is_section && is_label(symbol, rva, image, &module->bounds))
            continue;
        struct parsed_name parsed =
            is_section ? parse_section(symbol->name)
                       : name_parse(symbol->name, image->machine == PE_MACHINE_I386);
        if (is_section)
            *pair_value(&last_sections, rva, 0) = parsed.name ? (uint32_t)entries->count + 1 : 0;
        if (!parsed.name)
            continue;
        module->status.has_symbols |= !is_section;
        bool is_global = (symbol->flags & (BSF_GLOBAL | BSF_WEAK)) != 0;
        *APPEND(entries, struct entry) = (struct entry){
            {rva, section_rva + (uint32_t)section->size, {rva, parsed.is_part, parsed.name}},
            unit,
            (symbol->flags & BSF_FUNCTION ? RANK_OF_FUNCTION : 0U) + !is_global,
            parsed.is_clone,
            is_section};
    }
    drop_needless_sections(entries, &last_sections);
    table_free(&last_sections);
    vector_free(&list);
}

/* A clone belongs to the function of its name in its own file. Where only clones are left, the
   first stands for them all. */
static void fold_clones(struct entry *entries, size_t count)
{
    struct table owners = {0}; /* by name and unit */
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &entries[i];
        if (!entry->is_clone)
            *pair_value(&owners, hash_string(entry->range.symbol.name), entry->unit) =
                entry->range.begin_rva;
    }
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = &entries[i];
        if (!entry->is_clone)
            continue;
        uint32_t *owner = pair_value(&owners, hash_string(entry->range.symbol.name), entry->unit);
        if (!*owner)
            *owner = entry->range.begin_rva;
        entry->range.symbol.rva = *owner;
        entry->range.symbol.is_part |= entry->is_section && *owner != entry->range.begin_rva;
    }
    table_free(&owners);
}

static bool entry_before(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    if (a->range.begin_rva != b->range.begin_rva)
        return a->range.begin_rva < b->range.begin_rva;
    return a->is_clone != b->is_clone ? b->is_clone : a->rank > b->rank;
}

/* A COFF symbol has no size. Unwind data limits it, so that it does not cover a following function
   whose symbol was stripped. */
static void add_ranges(struct module_info *module, const struct vector *list)
{
    const struct vector *bounds = &module->bounds;
    const struct entry *entries = list->items;
    const struct code_range *known = bounds->items;
    for (size_t i = 0; i < list->count; i++) {
        struct code_range range = entries[i].range;
        range.symbol.name = name_without_unit(range.symbol.name);
        if (i && range.begin_rva == entries[i - 1].range.begin_rva) {
            if (entries[i].rank >= RANK_OF_FUNCTION && !entries[i].is_clone)
                *APPEND(&module->coff_aliases, struct code_range) = range;
            continue;
        }
        size_t next = code_map_after(bounds, range.begin_rva);
        if (next && known[next - 1].end_rva > range.begin_rva)
            range.end_rva = known[next - 1].end_rva;
        else if (next < bounds->count && known[next].begin_rva < range.end_rva)
            range.end_rva = known[next].begin_rva;
        *APPEND(&module->coff, struct code_range) = range;
    }
}

static void *open_coff(struct module_info *module, const struct module_file *file)
{
    bfd *object = libbfd_open(module->debug_path, &file->image);
    if (!object) {
        warn_of_names("libbfd cannot read the symbols of %s: %s", module->debug_path,
                      bfd_errmsg(bfd_get_error()));
        return NULL;
    }
    struct vector entries = {0};
    read_entries(&entries, object, &file->image, module);
    need_memory(vector_sort(&module->variables, sizeof(struct code_range), variable_before));
    fold_clones(entries.items, entries.count);
    need_memory(vector_sort(&entries, sizeof(struct entry), entry_before));
    add_ranges(module, &entries);
    vector_free(&entries);
    bfd_close(object);
    return module;
}

/* A chained part of a function, which has no symbol of its own, goes by the function's start. */
static bool find(void *self, uint32_t rva, struct symbol *symbol)
{
    const struct module_info *module = self;
    const struct code_range *found = code_map_find(&module->coff, rva);
    if (!found)
        found = code_map_find(&module->variables, rva);
    if (found && found->symbol.name) {
        *symbol = found->symbol;
        return true;
    }
    uint32_t start = code_map_function_start(&module->bounds, rva);
    found = code_map_find(&module->coff, start);
    *symbol = found && found->begin_rva == start ? found->symbol : (struct symbol){.rva = start};
    return found != NULL;
}

static void add_aliases(void *self, uint32_t rva, struct vector *names)
{
    const struct module_info *module = self;
    const struct code_range *ranges = module->coff_aliases.items;
    size_t end = code_map_after(&module->coff_aliases, rva);
    for (size_t i = code_map_after(&module->coff_aliases, rva - 1); i < end; i++)
        *APPEND(names, const char *) = ranges[i].symbol.name;
}

const struct symbol_source coff_source = {.open = open_coff, .find = find, .aliases = add_aliases};
