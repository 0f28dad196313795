/* symbols/pdb/pdb_labels.c: reads llvm-pdbutil's listings, in which a symbol looks like this:
     156 | S_LABEL32 [size = 36] `name` (addr = 0001:1396672)
   A public symbol has its address on the next line. */
#include "symbols/pdb/pdb_labels.h"

#include "support/arena.h"
#include "symbols/pdb/llvm_tools.h"
#include "symbols/sources/code_map.h"

#include <stdlib.h>
#include <string.h>

struct listing {
    const char *tool, *path;
    const struct pdb_query *query;
    struct vector sections; /* their RVAs */
    struct table unnamed;   /* from an RVA to its position in the query + 1, or 0 once named */
    struct vector objects;  /* a code map; `symbol.rva` is the number of the object file */
};

static bool dump(const struct listing *listing, const char *first, const char *second,
                 struct text *output)
{
    const char *arguments[] = {listing->tool, "dump", first, second, listing->path, NULL};
    bool succeeded = false;
    llvm_run(arguments, &(struct text){0}, output, &succeeded);
    return succeeded;
}

/* Original headers mean that the code was rearranged after linking, so no address holds. */
static void read_sections(struct listing *listing, char *rest)
{
    bool are_original = false;
    for (char *line; (line = llvm_next_line(&rest));) {
        are_original |= strstr(line, "Original Section Headers") != NULL;
        if (!strstr(line, " virtual address"))
            continue;
        *APPEND(&listing->sections, uint32_t) = (uint32_t)strtoul(line, NULL, 16);
        if (are_original)
            listing->sections.count = 0;
    }
}

/* From SECTION:OFFSET, both decimal. 0 if there is no such section. */
static uint32_t parse_address(const struct listing *listing, const char *text)
{
    char *end = NULL;
    size_t index = strtoul(text, &end, 10) - 1;
    if (*end != ':' || index >= listing->sections.count)
        return 0;
    return ((const uint32_t *)listing->sections.items)[index] +
           (uint32_t)strtoul(end + 1, NULL, 10);
}

static void read_symbols(struct listing *listing, char *rest)
{
    static const char key[] = "addr = ";
    for (char *line; (line = llvm_next_line(&rest));) {
        bool is_public = strstr(line, "| S_PUB32 ") != NULL;
        char *name = is_public || strstr(line, "| S_LABEL32 ") ? strchr(line, '`') : NULL;
        char *end = name ? strrchr(++name, '`') : NULL;
        if (!end)
            continue;
        *end = '\0';
        const char *details = is_public ? llvm_next_line(&rest) : end + 1;
        const char *address = details ? strstr(details, key) : NULL;
        uint32_t rva = address ? parse_address(listing, address + strlen(key)) : 0;
        uint32_t position = rva ? pair_find(&listing->unnamed, rva, 0) : 0;
        if (position && (is_public || !pdb_is_local_label(name))) {
            *pair_value(&listing->unnamed, rva, 0) = 0;
            listing->query->visit(listing->query->context, position - 1,
                                  (struct source_frame){.name = intern_name(name)});
        }
    }
}

/* SC[.text]   | mod = 164, 0001:307840, size = 13009, ... */
static void read_objects(struct listing *listing, char *rest)
{
    static const char object_key[] = "| mod = ";
    static const char size_key[] = ", size = ";
    for (char *line; (line = llvm_next_line(&rest));) {
        char *at = strstr(line, object_key);
        const char *size = at ? strstr(at, size_key) : NULL;
        if (!size)
            continue;
        uint32_t object = (uint32_t)strtoul(at + strlen(object_key), &at, 10);
        uint32_t rva = parse_address(listing, at + 1);
        uint32_t bytes = (uint32_t)strtoul(size + strlen(size_key), NULL, 10);
        if (rva && bytes)
            *APPEND(&listing->objects, struct code_range) =
                (struct code_range){rva, rva + bytes, {.rva = object}};
    }
    code_map_sort(&listing->objects);
}

/* Listing every object file takes long, so only those with an unnamed address are. */
static void read_labels(struct listing *listing)
{
    struct table seen = {0};
    for (size_t i = 0; i < listing->query->count; i++) {
        uint32_t rva = listing->query->rvas[i];
        const struct code_range *object = code_map_find(&listing->objects, rva);
        if (!object || !pair_find(&listing->unnamed, rva, 0) ||
            (*pair_value(&seen, object->symbol.rva, 0))++)
            continue;
        struct text output = {0};
        if (dump(listing, "-symbols", arena_format("-modi=%u", (unsigned)object->symbol.rva),
                 &output))
            read_symbols(listing, output.bytes.items);
        text_free(&output);
    }
    table_free(&seen);
}

static bool read_part(struct listing *listing, const char *option,
                      void (*read)(struct listing *listing, char *rest))
{
    struct text output = {0};
    bool succeeded = dump(listing, "-summary", option, &output);
    if (succeeded)
        read(listing, output.bytes.items);
    text_free(&output);
    return succeeded;
}

bool pdb_labels_read(const char *tool, const char *path, const struct pdb_query *query)
{
    struct listing listing = {.tool = tool, .path = path, .query = query};
    for (size_t i = 0; i < query->count; i++)
        *pair_value(&listing.unnamed, query->rvas[i], 0) = (uint32_t)i + 1;
    bool succeeded =
        read_part(&listing, "-section-headers", read_sections) &&
        read_part(&listing, "-publics", read_symbols) &&
        (query->kind == PDB_PUBLICS || read_part(&listing, "-section-contribs", read_objects));
    read_labels(&listing);
    vector_free(&listing.sections);
    vector_free(&listing.objects);
    table_free(&listing.unnamed);
    return succeeded;
}
