/* symbols/symbols.c: asks each source of names in turn. */
#include "symbols/symbols.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/debug_file.h"
#include "symbols/source.h"

extern const struct symbol_source pdb_source, dwarf_source, coff_source, exports_source,
    flow_source, unwind_source;

/* The first to answer wins. They are opened from the last, so each can build on those after it. */
static const struct symbol_source *const sources[] = {
    &pdb_source, &dwarf_source, &coff_source, &exports_source, &flow_source, &unwind_source};

struct symbols {
    struct module_info module;
    void *states[COUNT_OF(sources)]; /* NULL for a source that the module lacks */
    struct vector frames, chain;     /* scratch */
};

struct symbols *symbols_open(const struct module_file *file)
{
    struct symbols *symbols = arena_alloc(sizeof *symbols);
    struct symbols_status *status = &symbols->module.status;
    if (!file->path) {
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

bool symbols_need_prefetch(const struct symbols *symbols)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (symbols->states[i] && sources[i]->prefetch)
            return true;
    return false;
}

void symbols_prefetch(struct symbols *symbols, const uint32_t *rvas, size_t count)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (symbols->states[i] && sources[i]->prefetch)
            sources[i]->prefetch(symbols->states[i], rvas, count);
}

struct symbols_status symbols_status(const struct symbols *symbols)
{
    struct symbols_status status = symbols->module.status;
    if (symbols->module.problem || (status.has_symbols && status.has_lines))
        status.advice = symbols->module.problem;
    return status;
}

struct symbol symbols_find(struct symbols *symbols, uint32_t rva)
{
    struct symbol symbol;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (symbols->states[i] && sources[i]->find &&
            sources[i]->find(symbols->states[i], rva, &symbol))
            return symbol;
    return (struct symbol){.rva = rva};
}

/* Fills in `frames`. Unless that stays empty, returns the position of their source. */
static size_t read_frames(struct symbols *symbols, uint32_t rva)
{
    size_t i = 0;
    for (symbols->frames.count = 0; i < COUNT_OF(sources) && !symbols->frames.count; i++)
        if (symbols->states[i] && sources[i]->frames)
            sources[i]->frames(symbols->states[i], rva, &symbols->frames);
    return i - 1;
}

const struct vector *symbols_inlined(struct symbols *symbols, uint32_t rva)
{
    size_t source = read_frames(symbols, rva);
    symbols->chain.count = 0;
    if (symbols->frames.count < 2)
        return &symbols->chain;
    uint32_t outer = symbols_find(symbols, rva).rva;
    for (size_t i = symbols->frames.count - 1; i--;) {
        struct source_frame frame = ((const struct source_frame *)symbols->frames.items)[i];
        if (!frame.name)
            continue;
        struct symbol symbol = sources[source]->identify(symbols->states[source], frame);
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
    if (symbol.rva >= SYMBOL_FIRST_SYNTHETIC)
        return (struct source_frame){.file = function_ids_file(&symbols->module.ids, symbol)};
    return symbols_source(symbols, symbol.rva, false);
}

void symbols_close(struct symbols *symbols)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (symbols->states[i] && sources[i]->close)
            sources[i]->close(symbols->states[i]);
    vector_free(&symbols->module.bounds);
    vector_free(&symbols->module.coff);
    vector_free(&symbols->module.traced);
    function_ids_free(&symbols->module.ids);
    vector_free(&symbols->frames);
    vector_free(&symbols->chain);
}
