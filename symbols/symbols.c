/* symbols/symbols.c: asks each source of names in turn. */
#include "symbols/symbols.h"

#include "support/arena.h"
#include "symbols/debug_file.h"
#include "symbols/source_dwarf.h"
#include "symbols/source_pdb.h"

struct symbols {
    struct vector coff, exports, bounds;
    struct dwarf *dwarf;  /* or NULL */
    struct pdb_names pdb; /* used if it has a path */
    struct inlined inlined;
    struct unplaced unplaced;
    const char *advice;
    struct vector frames, chain; /* scratch */
};

static const char *find_pdb(struct symbols *symbols, const struct module_file *file)
{
    struct pdb_file pdb = pdb_file_find(file);
    symbols->pdb = (struct pdb_names){.file = pdb,
                                      .bounds = &symbols->bounds,
                                      .unplaced = &symbols->unplaced,
                                      .is_i686 = file->image.machine == PE_MACHINE_I386};
    if (pdb.path)
        return store_format("pass --symbols DIR with a full %s: this one gave no lines", pdb.name);
    return pdb.name ? store_format("pass --symbols DIR with its %s", pdb.name) : NULL;
}

struct symbols *symbols_open(const struct module_file *file)
{
    struct symbols *symbols = store_alloc(sizeof *symbols);
    if (!file->path) {
        symbols->advice = "pass --symbols DIR with the build that was profiled";
        return symbols;
    }
    struct debug_file debug = debug_file_find(file);
    coff_read(&symbols->coff, &symbols->bounds, debug.path, &file->image);
    exports_read(&symbols->exports, &file->image, &symbols->bounds);
    symbols->dwarf = dwarf_open(debug.path, &file->image);
    symbols->inlined = (struct inlined){
        .dwarf = symbols->dwarf, .coff = &symbols->coff, .unplaced = &symbols->unplaced};
    /* MinGW's start-up code brings DWARF even to a program whose own code is in a PDB. */
    symbols->advice = find_pdb(symbols, file);
    if (!symbols->advice)
        symbols->advice = debug.advice;
    if (!symbols->advice)
        symbols->advice =
            symbols->coff.count
                ? "build it with -g"
                : "pass --symbols DIR with an unstripped build, or link it without -s";
    return symbols;
}

bool symbols_need_notice(const struct symbols *symbols)
{
    return symbols->pdb.file.path != NULL;
}

void symbols_announce(struct symbols *symbols, const uint32_t *rvas, size_t count)
{
    pdb_names_read(&symbols->pdb, rvas, count);
}

struct symbols_state symbols_state(const struct symbols *symbols)
{
    const struct pdb_names *pdb = &symbols->pdb;
    struct symbols_state state = {.has_symbols = symbols->coff.count || pdb->has_lines ||
                                                 (pdb->has_names && symbols->bounds.count),
                                  .has_lines = symbols->dwarf || pdb->has_lines,
                                  .advice = pdb->problem};
    if (!state.advice && !(state.has_symbols && state.has_lines))
        state.advice = symbols->advice;
    return state;
}

struct symbol symbols_find(struct symbols *symbols, uint32_t rva)
{
    const struct stretch *found = code_map_find(&symbols->coff, rva);
    struct symbol from_pdb = {0};
    if (symbols->pdb.file.path && (!found || symbols->pdb.has_lines))
        from_pdb = pdb_names_find(&symbols->pdb, rva);
    if (from_pdb.name)
        return from_pdb;
    if (found)
        return found->symbol;
    const struct stretch *bound = code_map_find(&symbols->bounds, rva);
    if (bound) {
        rva = bound->symbol.rva;
        found = code_map_find(&symbols->coff, rva);
    }
    if (!found)
        found = code_map_find(&symbols->exports, rva);
    if (found && (!bound || found->begin_rva == rva))
        return found->symbol;
    return (struct symbol){.rva = rva};
}

/* Fills in `frames`, and returns whether they came from the PDB. */
static bool read_frames(struct symbols *symbols, uint32_t rva)
{
    pdb_names_frames(&symbols->pdb, rva, &symbols->frames);
    const struct source_frame *frames = symbols->frames.items;
    if (symbols->frames.count && frames[symbols->frames.count - 1].file)
        return true;
    symbols->frames.count = 0;
    if (symbols->dwarf)
        dwarf_frames(symbols->dwarf, rva, &symbols->frames);
    return false;
}

const struct vector *symbols_inlined(struct symbols *symbols, uint32_t rva)
{
    bool from_pdb = read_frames(symbols, rva);
    symbols->chain.count = 0;
    if (symbols->frames.count < 2)
        return &symbols->chain;
    uint32_t outer = symbols_find(symbols, rva).rva;
    for (size_t i = symbols->frames.count - 1; i--;) {
        struct source_frame frame = ((const struct source_frame *)symbols->frames.items)[i];
        if (!frame.name)
            continue;
        struct symbol symbol = from_pdb
                                   ? unplaced_symbol(&symbols->unplaced, frame.name, frame.file)
                                   : inlined_identify(&symbols->inlined, frame);
        /* GCC describes a clone as its function inlined into itself. */
        if (symbol.rva != outer)
            *APPEND(&symbols->chain, struct symbol) = symbol;
        outer = symbol.rva;
    }
    return &symbols->chain;
}

struct source_frame symbols_source(struct symbols *symbols, uint32_t rva, bool innermost)
{
    read_frames(symbols, rva);
    const struct source_frame *frames = symbols->frames.items;
    size_t count = symbols->frames.count;
    struct source_frame frame =
        count ? frames[innermost ? 0 : count - 1] : (struct source_frame){0};
    return frame.line ? frame : (struct source_frame){0};
}

struct source_frame symbols_start(struct symbols *symbols, struct symbol symbol)
{
    if (symbol.rva >= SYMBOL_FIRST_UNPLACED)
        return (struct source_frame){.file = unplaced_file(&symbols->unplaced, symbol)};
    return symbols_source(symbols, symbol.rva, false);
}

void symbols_close(struct symbols *symbols)
{
    vector_free(&symbols->coff);
    vector_free(&symbols->exports);
    vector_free(&symbols->bounds);
    vector_free(&symbols->frames);
    vector_free(&symbols->chain);
    inlined_free(&symbols->inlined);
    unplaced_free(&symbols->unplaced);
    pdb_names_free(&symbols->pdb);
    dwarf_close(symbols->dwarf);
}
