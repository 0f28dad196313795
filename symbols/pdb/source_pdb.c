/* symbols/pdb/source_pdb.c: names and lines from a PDB. A procedure is identified by its name and
   file, as its inlined copies must be. Other code, such as assembly, is named by the public symbol
   or label at the very start of its function. */
#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/files/name_warnings.h"
#include "symbols/pdb/pdb.h"
#include "symbols/pdb/pdb_reader.h"
#include "symbols/sources/demangle.h"
#include "symbols/sources/source_flow.h"

#include <string.h>

struct pdb_names {
    struct module_info *module;
    const char *path;
    struct host_file file;
    struct pdb *pdb;
    bool has_warned;
};

static void read_frames(void *self, uint32_t rva, struct vector *frames)
{
    pdb_frames(((struct pdb_names *)self)->pdb, rva, frames, NULL);
}

/* Its name is NULL if that is unknown. */
static struct symbol function_at(struct pdb_names *names, uint32_t rva)
{
    struct module_info *module = names->module;
    const struct code_range *bound = code_map_find(&module->bounds, rva);
    struct symbol procedure = pdb_procedure_at(names->pdb, rva);
    /* Unwind data may tie a part that was moved out of a procedure to it. */
    if (!procedure.name && bound)
        procedure = pdb_procedure_at(names->pdb, bound->symbol.rva);
    if (procedure.name) {
        const char *file = pdb_line_at(names->pdb, procedure.rva).file;
        function_ids_bind(&module->ids, procedure.name, file, procedure.rva);
        return function_ids_get(&module->ids, procedure.name, file);
    }
    const struct code_range *extent = module_range_at(module, rva);
    uint32_t start_rva = extent ? extent->symbol.rva : rva; /* a lock has no extent */
    return (struct symbol){.rva = start_rva, .name = pdb_label_at(names->pdb, start_rva)};
}

/* A symbol table knows more than a PDB that has only public names. */
static bool find(void *self, uint32_t rva, struct symbol *symbol)
{
    struct pdb_names *names = self;
    if (code_map_find(&names->module->coff, rva) && !pdb_line_at(names->pdb, rva).file)
        return false;
    *symbol = function_at(names, rva);
    return symbol->name != NULL;
}

static struct symbol identify(void *self, struct source_frame frame)
{
    return function_ids_get(&((struct pdb_names *)self)->module->ids, frame.name, frame.file);
}

/* Binds functions to their addresses now, so that their inlined copies get the same identity. */
static void prefetch(void *self, const uint32_t *rvas, size_t count)
{
    struct pdb_names *names = self;
    struct symbols_status *status = &names->module->status;
    for (size_t i = 0; i < count; i++) {
        status->has_lines = status->has_lines || pdb_line_at(names->pdb, rvas[i]).file;
        status->has_symbols |= function_at(names, rvas[i]).name || status->has_lines;
    }
    if (pdb_is_damaged(names->pdb) && !names->has_warned) {
        warn_of_names("%s is damaged, so names and lines may be missing", names->path);
        names->module->problem = arena_format("replace %s, which is damaged", names->path);
        names->has_warned = true;
    }
}

/* For a module with no symbols that names no PDB. NULL unless its linker is one that makes PDBs by
   /DEBUG. Microsoft's signs the DOS stub with "Rich". lld does not, and calls itself version 14.0
   whether it was run as lld-link or for MinGW. */
static const char *advice_for_linker(const struct pe_image *image)
{
    enum { PE_OFFSET = 60, STUB = 64, LINKER_VERSION = 26, LLD_VERSION = 14 };
    uint32_t pe_offset = load_u32(image->bytes + PE_OFFSET);
    for (uint32_t at = STUB; at + 4 <= pe_offset; at += 4)
        if (memcmp(image->bytes + at, "Rich", 4) == 0)
            return "build it with /Zi and link it with /DEBUG, which makes a PDB";
    return load_u16(image->bytes + pe_offset + LINKER_VERSION) == LLD_VERSION
               ? "build it with -g, and link it with /DEBUG (lld-link) or without -s (MinGW)"
               : NULL;
}

static void *open_pdb(struct module_info *module, const struct module_file *file)
{
    struct pdb_file pdb = pdb_file_find(file);
    struct symbols_status *status = &module->status;
    /* MinGW's start-up code brings DWARF even to a program whose own code is in a PDB. */
    if (pdb.path)
        status->advice =
            arena_format("pass --symbols DIR with a full %s: this one gave no lines", pdb.name);
    else if (pdb.name)
        status->advice = arena_format(
            "pass --symbols DIR with its %s, or a symbol server as srv*CACHE*URL", pdb.name);
    else if (file->path && !status->advice && !status->has_symbols)
        status->advice = advice_for_linker(&file->image);
    if (!pdb.path)
        return NULL;
    struct pdb_names *names = arena_alloc(sizeof *names);
    *names = (struct pdb_names){.module = module, .path = pdb.path};
    int error = host_map(&names->file, pdb.path);
    if (error) {
        module->problem = arena_format("check %s: %s", pdb.path, strerror(error));
        return NULL;
    }
    names->pdb = pdb_open(names->file);
    return names;
}

static void add_checks(void *self, uint32_t rva, const struct vector *frames, struct vector *checks)
{
    struct vector again = {0};
    (void)frames;
    pdb_frames(((struct pdb_names *)self)->pdb, rva, &again, checks);
    vector_free(&again);
}

/* A function may be both a procedure and a public symbol, whose names share their word. That of a
   constructor or an operator cannot be read from the public one. */
static void add_aliases(void *self, uint32_t rva, struct vector *names)
{
    struct vector all = {0};
    struct table unpaired = {0}; /* procedures, by word */
    size_t unpaired_count = 0;
    pdb_aliases_at(((struct pdb_names *)self)->pdb, rva, &all);
    FOR_EACH (struct pdb_alias, alias, &all) {
        if (!alias->name)
            continue;
        uint32_t *count = pair_value(&unpaired, 0, hash_string(name_word(alias->name)));
        if (!alias->is_public) {
            ++*count;
            unpaired_count++;
        } else if (*count) {
            --*count;
            unpaired_count--;
            alias->name = NULL;
        }
    }
    FOR_EACH (const struct pdb_alias, alias, &all) {
        if (alias->name && alias->is_public && unpaired_count && !*name_word(alias->name))
            unpaired_count--;
        else if (alias->name)
            *APPEND(names, const char *) = alias->name;
    }
    table_free(&unpaired);
    vector_free(&all);
}

static void close_pdb(void *self)
{
    struct pdb_names *names = self;
    pdb_close(names->pdb);
    host_unmap(&names->file);
}

const struct symbol_source pdb_source = {.open = open_pdb,
                                         .prefetch = prefetch,
                                         .find = find,
                                         .frames = read_frames,
                                         .identify = identify,
                                         .close = close_pdb,
                                         .checks = add_checks,
                                         .aliases = add_aliases};
