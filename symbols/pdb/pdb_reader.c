/* symbols/pdb/pdb_reader.c: finds the object file of an address, and joins its symbols and lines.
   Inside this file a `linked` address is the PDB's own; see dbi.h. */
#include "symbols/pdb/pdb_reader.h"

#include "pe/pe.h"
#include "support/arena.h"
#include "symbols/pdb/pdb_lines.h"
#include "symbols/pdb/pdb_types.h"
#include "symbols/sources/demangle.h"

struct object {
    struct vector bytes;
    struct pdb_symbols symbols;
    struct cursor unread_lines; /* most objects are read only for the names of folded code */
    struct pdb_lines lines;
};

struct pdb {
    struct msf msf;
    struct dbi dbi;
    struct pdb_types types;
    struct vector paths;   /* bytes: the stream "/names" */
    struct vector objects; /* a pointer to each of dbi.objects, NULL until it is read */
    uint64_t budget_bytes; /* for those: a damaged list may name one stream over and over */
    struct object *globals;
    bool has_all_procedures;
    struct vector all_procedures; /* a code map of their first bytes */
};

struct pdb *pdb_open(struct host_file file)
{
    struct pdb *pdb = arena_alloc(sizeof *pdb);
    msf_open(&pdb->msf, file);
    dbi_read(&pdb->dbi, &pdb->msf);
    msf_read(&pdb->msf, msf_named_stream(&pdb->msf, "/names"), &pdb->paths);
    if (pdb->dbi.objects.count)
        must_extend(&pdb->objects, pdb->dbi.objects.count, sizeof(struct object *));
    pdb->budget_bytes = file.size;
    return pdb;
}

static void free_object(struct object *object)
{
    if (!object)
        return;
    vector_free(&object->bytes);
    pdb_symbols_free(&object->symbols);
    pdb_lines_free(&object->lines);
}

void pdb_close(struct pdb *pdb)
{
    FOR_EACH (struct object *, object, &pdb->objects)
        free_object(*object);
    free_object(pdb->globals);
    vector_free(&pdb->objects);
    vector_free(&pdb->paths);
    vector_free(&pdb->all_procedures);
    pdb_types_free(&pdb->types);
    dbi_free(&pdb->dbi);
    msf_close(&pdb->msf);
}

bool pdb_is_damaged(const struct pdb *pdb)
{
    return pdb->msf.is_damaged;
}

static struct object *read_object(struct pdb *pdb, size_t position)
{
    enum { SIGNATURE_BYTES = 4 };
    struct object **slot = (struct object **)pdb->objects.items + position;
    if (*slot)
        return *slot;
    struct object *object = *slot = arena_alloc(sizeof *object);
    const struct dbi_object *parts = (const struct dbi_object *)pdb->dbi.objects.items + position;
    uint64_t bytes = (uint64_t)parts->symbol_bytes + parts->old_line_bytes + parts->line_bytes;
    if (parts->stream == MSF_NO_STREAM)
        return object;
    struct cursor rest =
        msf_view_start(&pdb->msf, parts->stream, min_u64(bytes, pdb->budget_bytes), &object->bytes);
    pdb->budget_bytes =
        excess_u64(pdb->budget_bytes, rest.left || object->bytes.capacity_bytes ? bytes : 0);
    pdb->msf.is_damaged |= rest.left < bytes;
    pdb_symbols_read_object(&object->symbols, &pdb->dbi,
                            cursor_after(take_bytes(&rest, parts->symbol_bytes), SIGNATURE_BYTES));
    object->unread_lines = cursor_after(rest, parts->old_line_bytes);
    return object;
}

static const struct object *read_with_lines(struct pdb *pdb, size_t position)
{
    struct object *object = read_object(pdb, position);
    if (object->unread_lines.left)
        pdb_lines_read(&object->lines, &pdb->dbi, object->unread_lines);
    object->unread_lines.left = 0;
    return object;
}

static const struct pdb_symbols *read_globals(struct pdb *pdb)
{
    if (!pdb->globals) {
        pdb->globals = arena_alloc(sizeof *pdb->globals);
        pdb_symbols_read_globals(&pdb->globals->symbols, &pdb->dbi, &pdb->msf,
                                 &pdb->globals->bytes);
    }
    return &pdb->globals->symbols;
}

struct location {
    uint32_t linked;
    const struct object *object;           /* an empty one if there is none */
    const struct pdb_procedure *procedure; /* or NULL */
};

static struct location locate(struct pdb *pdb, uint32_t rva)
{
    static const struct object none;
    struct location at = {dbi_translate(&pdb->dbi.to_linked, rva), &none, NULL};
    const struct code_range *range = code_map_find_first(&pdb->dbi.contributions, at.linked);
    if (range)
        at.object = read_with_lines(pdb, range->symbol.rva);
    range = code_map_find_first(&at.object->symbols.code, at.linked);
    if (range)
        at.procedure =
            (const struct pdb_procedure *)at.object->symbols.procedures.items + range->symbol.rva;
    return at;
}

struct symbol pdb_procedure_at(struct pdb *pdb, uint32_t rva)
{
    const struct pdb_procedure *procedure = locate(pdb, rva).procedure;
    if (!procedure)
        return (struct symbol){.rva = rva};
    uint32_t start_rva = dbi_translate(&pdb->dbi.from_linked, procedure->rva);
    return (struct symbol){.rva = start_rva ? start_rva : rva,
                           .name = intern_name(procedure->name)};
}

static struct source_frame frame_of(const struct pdb *pdb, struct location at,
                                    struct pdb_place place, struct vector *checks)
{
    enum { PATHS_HEADER_BYTES = 12 };
    const char *file = pdb_lines_file(&at.object->lines, place.file,
                                      cursor_at(&pdb->paths, PATHS_HEADER_BYTES), checks);
    return (struct source_frame){.file = file, .line = file ? place.line : 0};
}

struct source_frame pdb_line_at(struct pdb *pdb, uint32_t rva)
{
    struct location at = locate(pdb, rva);
    return frame_of(pdb, at, pdb_lines_find(&at.object->lines, at.linked), NULL);
}

/* Outermost first. */
static void add_inlined(struct pdb *pdb, struct location at, struct vector *frames,
                        struct vector *checks)
{
    const struct pdb_site *sites = at.object->symbols.sites.items;
    uint32_t offset = at.linked - at.procedure->rva;
    uint32_t end = offset < at.procedure->bytes ? at.procedure->end_site : 0;
    for (uint32_t i = at.procedure->first_site; i < end && frames->count < PACKED_MAX_LEVELS;) {
        struct pdb_place place;
        if (!pdb_lines_find_inlined(&at.object->lines, &sites[i], offset, &place)) {
            i = sites[i].end_site;
            continue;
        }
        struct source_frame frame = frame_of(pdb, at, place, checks);
        frame.name = pdb_types_inlinee_name(&pdb->types, &pdb->msf, sites[i].inlinee);
        *APPEND(frames, struct source_frame) = frame;
        end = sites[i++].end_site;
    }
}

void pdb_frames(struct pdb *pdb, uint32_t rva, struct vector *frames, struct vector *checks)
{
    struct location at = locate(pdb, rva);
    struct source_frame outer =
        frame_of(pdb, at, pdb_lines_find(&at.object->lines, at.linked), checks);
    if (!outer.file)
        return;
    outer.name = at.procedure ? intern_name(at.procedure->name) : NULL;
    *APPEND(frames, struct source_frame) = outer;
    if (at.procedure)
        add_inlined(pdb, at, frames, checks);
    struct source_frame *all = frames->items;
    for (size_t low = 0, high = frames->count - 1; low < high; low++, high--) {
        struct source_frame frame = all[low];
        all[low] = all[high];
        all[high] = frame;
    }
}

static const char *undecorated(const struct pdb *pdb, const char *name)
{
    return intern_name(name_parse(name, pdb->dbi.machine == PE_MACHINE_I386).name);
}

const char *pdb_label_at(struct pdb *pdb, uint32_t rva)
{
    struct location at = locate(pdb, rva);
    const struct pdb_symbols *globals = read_globals(pdb);
    const struct code_range *found = code_map_find_first(&globals->publics, at.linked);
    if (!found)
        found = code_map_find_first(&at.object->symbols.labels, at.linked);
    if (found)
        return undecorated(pdb, found->symbol.name);
    found = code_map_find_first(&globals->variables, at.linked);
    if (!found)
        found = code_map_find_first(&at.object->symbols.variables, at.linked);
    return found ? intern_name(found->symbol.name) : NULL;
}

/* A folded procedure stays in its own object file, though the code is another's. */
static const struct vector *read_all_procedures(struct pdb *pdb)
{
    if (pdb->has_all_procedures)
        return &pdb->all_procedures;
    for (size_t i = 0; i < pdb->objects.count; i++) {
        const struct vector *procedures = &read_object(pdb, i)->symbols.procedures;
        FOR_EACH (const struct pdb_procedure, procedure, procedures)
            dbi_add_range(&pdb->all_procedures, procedure->rva, *procedure->name != '\0',
                          (struct symbol){.rva = procedure->rva, .name = procedure->name});
    }
    code_map_sort(&pdb->all_procedures);
    pdb->has_all_procedures = true;
    return &pdb->all_procedures;
}

void pdb_aliases_at(struct pdb *pdb, uint32_t rva, struct vector *aliases)
{
    const struct vector *procedures = read_all_procedures(pdb);
    const struct vector *maps[] = {procedures, &read_globals(pdb)->publics};
    uint32_t linked = dbi_translate(&pdb->dbi.to_linked, rva);
    for (size_t i = 0; linked && i < COUNT_OF(maps); i++) {
        bool is_public = maps[i] != procedures;
        size_t end = code_map_after(maps[i], linked);
        for (size_t k = code_map_after(maps[i], linked - 1); k < end; k++) {
            const char *name = ((const struct code_range *)maps[i]->items)[k].symbol.name;
            *APPEND(aliases, struct pdb_alias) = (struct pdb_alias){
                is_public ? undecorated(pdb, name) : intern_name(name), is_public};
        }
    }
}
