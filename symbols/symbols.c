/* symbols/symbols.c: asks each source of names in turn. */
#include "symbols/symbols.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/files/debug_file.h"
#include "symbols/packed_answers.h"
#include "symbols/sources/demangle.h"
#include "symbols/sources/source_flow.h"

#include <string.h>

extern const struct symbol_source go_source, pdb_source, dwarf_source, coff_source, exports_source,
    flow_source, unwind_source;

/* The first to answer wins. They are opened from the last, so each can build on those after it. */
static const struct symbol_source *const sources[] = {&go_source,    &pdb_source,     &dwarf_source,
                                                      &coff_source,  &exports_source, &flow_source,
                                                      &unwind_source};

struct symbols {
    struct module_info module;
    void *states[COUNT_OF(sources)]; /* NULL for a source that the module lacks */
    bool is_packed;                  /* then it has no source but `packed` */
    struct packed_answers packed;
    struct vector frames, chain; /* scratch */
    uint32_t frames_rva;
    size_t frames_source;
};

struct symbols *symbols_open(const struct module_file *file)
{
    struct symbols *symbols = arena_alloc(sizeof *symbols);
    struct symbols_status *status = &symbols->module.status;
    if (!file->path) {
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            if (sources[i] == &pdb_source)
                symbols->states[i] = pdb_source.open(&symbols->module, file);
        status->advice = "pass --symbols DIR with the build that was profiled";
        return symbols;
    }
    struct debug_file debug = debug_file_find(file);
    symbols->module.debug_path = debug.path;
    symbols->module.eh_frame = debug_file_eh_frame(debug.path, &file->image);
    status->advice = debug.advice;
    for (size_t i = COUNT_OF(sources); i--;)
        symbols->states[i] = sources[i]->open(&symbols->module, file);
    if (!status->advice)
        status->advice = status->has_symbols
                             ? "build it with -g"
                             : "pass --symbols DIR with an unstripped build, or link it without -s";
    return symbols;
}

struct symbols *symbols_open_packed(void)
{
    struct symbols *symbols = arena_alloc(sizeof *symbols);
    symbols->is_packed = true;
    symbols->module.problem = "pass --symbols DIR with the build that was profiled";
    return symbols;
}

void symbols_add_packed(struct symbols *symbols, const struct packed_names *names)
{
    struct symbols_status *status = &symbols->module.status;
    bool has_symbols = (names->flags & PACKED_HAS_SYMBOLS) != 0;
    bool has_lines = (names->flags & PACKED_HAS_LINES) != 0;
    if (has_symbols >= status->has_symbols && has_lines >= status->has_lines) {
        symbols->module.problem = packed_string(names, names->advice);
        *status = (struct symbols_status){.has_symbols = has_symbols, .has_lines = has_lines};
    }
    packed_answers_add(&symbols->packed, names);
}

void symbols_prefetch(struct symbols *symbols, const uint32_t *rvas, size_t count)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (symbols->states[i] && sources[i]->prefetch)
            sources[i]->prefetch(symbols->states[i], rvas, count);
}

void symbols_expect_lines(struct symbols *symbols, const uint32_t *rvas, size_t count)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (symbols->states[i] && sources[i]->expect_frames)
            sources[i]->expect_frames(symbols->states[i], rvas, count);
}

struct symbols_status symbols_status(const struct symbols *symbols)
{
    struct symbols_status status = symbols->module.status;
    if (symbols->module.problem || (status.has_symbols && status.has_lines))
        status.advice = symbols->module.problem;
    return status;
}

bool symbols_had_problem(const struct symbols *symbols)
{
    return symbols->module.problem != NULL;
}

static const struct vector *packed_chain(struct symbols *symbols, uint32_t rva)
{
    symbols->chain.count = 0;
    packed_answers_chain(&symbols->packed, rva, &symbols->chain);
    return &symbols->chain;
}

/* Returns the position of the source that knows the address, or else their count. */
static size_t find_source(struct symbols *symbols, uint32_t rva, struct symbol *symbol)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (symbols->states[i] && sources[i]->find &&
            sources[i]->find(symbols->states[i], rva, symbol))
            return i;
    *symbol = (struct symbol){.rva = rva};
    return COUNT_OF(sources);
}

struct symbol symbols_find(struct symbols *symbols, uint32_t rva)
{
    if (symbols->packed.parts.count)
        return ((const struct symbol_level *)packed_chain(symbols, rva)->items)->symbol;
    struct symbol symbol;
    find_source(symbols, rva, &symbol);
    return symbol;
}

/* The variants of a constructor, and names such as _open and open, are one function's. */
static bool is_new_alias(struct table *seen, const char *name)
{
    name = name_demangle(name);
    return !(*pair_value(seen, 0, hash_string(name + strspn(name, "_"))))++;
}

void symbols_aliases(struct symbols *symbols, uint32_t rva, struct vector *names)
{
    struct symbol symbol;
    size_t source = find_source(symbols, rva, &symbol);
    if (!symbol.name || symbol.rva != rva || !sources[source]->aliases)
        return;
    struct vector others = {0};
    struct table seen = {0};
    sources[source]->aliases(symbols->states[source], rva, &others);
    if (others.count && is_new_alias(&seen, symbol.name))
        *APPEND(names, const char *) = symbol.name;
    FOR_EACH (const char *const, name, &others)
        if (is_new_alias(&seen, *name))
            *APPEND(names, const char *) = *name;
    names->count = names->count > 1 ? names->count : 0;
    table_free(&seen);
    vector_free(&others);
}

struct folding symbols_folding(const struct symbols *symbols, uint32_t rva)
{
    return packed_answers_folding(&symbols->packed, rva);
}

/* Fills in `frames`. Unless that stays empty, returns the position of their source. */
static size_t read_frames(struct symbols *symbols, uint32_t rva)
{
    if (symbols->frames.count && symbols->frames_rva == rva)
        return symbols->frames_source;
    size_t i = 0;
    for (symbols->frames.count = 0; i < COUNT_OF(sources) && !symbols->frames.count; i++)
        if (symbols->states[i] && sources[i]->frames)
            sources[i]->frames(symbols->states[i], rva, &symbols->frames);
    symbols->frames_rva = rva;
    return symbols->frames_source = i - 1;
}

const struct vector *symbols_chain(struct symbols *symbols, uint32_t rva)
{
    if (symbols->is_packed)
        return packed_chain(symbols, rva);
    size_t source = read_frames(symbols, rva);
    symbols->chain.count = 0;
    struct symbol_level *level = APPEND(&symbols->chain, struct symbol_level);
    *level = (struct symbol_level){.symbol = symbols_find(symbols, rva)};
    for (size_t i = symbols->frames.count; i--;) {
        struct source_frame frame = ((const struct source_frame *)symbols->frames.items)[i];
        struct symbol symbol = frame.name && i + 1 < symbols->frames.count
                                   ? sources[source]->identify(symbols->states[source], frame)
                                   : level->symbol;
        /* GCC describes a clone as its function inlined into itself. */
        if (symbol.rva != level->symbol.rva) {
            level = APPEND(&symbols->chain, struct symbol_level);
            level->symbol = symbol;
        }
        level->file = frame.line ? frame.file : NULL;
        level->line = frame.line;
    }
    return &symbols->chain;
}

struct source_frame symbols_source(struct symbols *symbols, uint32_t rva, bool innermost)
{
    if (symbols->is_packed)
        return packed_answers_source(&symbols->packed, rva, innermost);
    read_frames(symbols, rva);
    const struct source_frame *frames = symbols->frames.items;
    size_t count = symbols->frames.count;
    struct source_frame frame =
        count ? frames[innermost ? 0 : count - 1] : (struct source_frame){0};
    return frame.line ? frame : (struct source_frame){0};
}

void symbols_checks(struct symbols *symbols, uint32_t rva, struct vector *checks)
{
    size_t source = read_frames(symbols, rva);
    if (symbols->frames.count && sources[source]->checks)
        sources[source]->checks(symbols->states[source], rva, &symbols->frames, checks);
}

struct source_frame symbols_start(struct symbols *symbols, struct symbol symbol)
{
    if (symbols->is_packed)
        return packed_answers_start(&symbols->packed, symbol);
    if (symbol.rva >= SYMBOL_FIRST_SYNTHETIC)
        return (struct source_frame){.file = function_ids_file(&symbols->module.ids, symbol)};
    return symbols_source(symbols, symbol.rva, false);
}

struct pe_range symbols_extent_at(const struct symbols *symbols, uint32_t rva)
{
    const struct module_info *module = &symbols->module;
    const struct vector *maps[] = {&module->go, &module->bounds, &module->coff};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        const struct code_range *range = code_map_find(maps[i], rva);
        if (!range)
            continue;
        /* A COFF symbol has no size. */
        uint32_t end_rva = range->end_rva;
        if (code_map_after(maps[i], rva) < maps[i]->count)
            end_rva = (uint32_t)min_u64(end_rva, range[1].begin_rva);
        return (struct pe_range){range->begin_rva, end_rva - range->begin_rva};
    }
    const struct code_range *traced = flow_range_at(module, rva);
    return traced ? (struct pe_range){traced->begin_rva, traced->end_rva - traced->begin_rva}
                  : (struct pe_range){0};
}

void symbols_extents(const struct symbols *symbols, struct symbol symbol, struct vector *ranges)
{
    packed_answers_extents(&symbols->packed, symbol, ranges);
}

void symbols_close(struct symbols *symbols)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (symbols->states[i] && sources[i]->close)
            sources[i]->close(symbols->states[i]);
    vector_free(&symbols->module.bounds);
    vector_free(&symbols->module.coff);
    vector_free(&symbols->module.coff_aliases);
    vector_free(&symbols->module.go);
    vector_free(&symbols->module.variables);
    function_ids_free(&symbols->module.ids);
    vector_free(&symbols->frames);
    vector_free(&symbols->chain);
    packed_answers_free(&symbols->packed);
}
