/* symbols/dwarf/source_dwarf.c: lines and inlined functions from DWARF. The reader gives an inlined
   frame only a name and a line, so these are matched with the symbol table to identify it. */
#include "base/bytes.h"
#include "support/arena.h"
#include "symbols/dwarf/dwarf_reader.h"
#include "symbols/sources/demangle.h"
#include "symbols/sources/source.h"

#include <string.h>

enum { MAX_PROBES = 256 };

struct dwarf_names {
    struct dwarf *dwarf;
    const struct vector *coff, *bounds;
    struct function_ids *ids;
    struct vector copies, scratch, answers;
    struct table by_name, answer_index;
};

/* A function in the symbol table, which may be the out-of-line copy of an inlined one. */
struct copy {
    uint32_t next;             /* with the same key: its position + 1, or 0 */
    uint32_t last_line;        /* 0 until needed */
    struct source_frame start; /* likewise */
    bool has_start;
};

static uint32_t *chain_of(struct dwarf_names *names, const char *key, size_t bytes)
{
    return pair_value(&names->by_name, hash_bytes(1, (const uint8_t *)key, bytes), bytes);
}

/* GCC puts no mangled name in DWARF for a C++ function that is private to its unit. */
static bool is_private(const char *symbol)
{
    return strncmp(symbol, "_Z", 2) == 0 &&
           (symbol[2] == 'Z' || strstr(symbol, "_GLOBAL__N") || strchr(symbol, 'L'));
}

/* Returns the chain for "name" of "space::type<T>::name<U>(parameters)". */
static uint32_t *bare_chain_of(struct dwarf_names *names, const char *name)
{
    const char *bare = name;
    int depth = 0;
    for (const char *at = name; *at && strncmp(bare, "operator", strlen("operator")) != 0; at++) {
        depth += (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
        if (!depth && at[0] == ':' && at[1] == ':')
            bare = at + 2;
    }
    return chain_of(names, bare, strcspn(bare, "<(["));
}

/* Indexes the symbol table by full name (even positions in `copies`) and by bare name (odd ones).
 */
static void index_copies(struct dwarf_names *names)
{
    const struct code_range *ranges = names->coff->items;
    struct copy *copies = must_extend(&names->copies, 2 * names->coff->count, sizeof *copies);
    for (uint32_t i = (uint32_t)names->copies.count; i--;) {
        const struct code_range *range = &ranges[i / 2];
        if (range->symbol.rva != range->begin_rva || (i % 2 && !is_private(range->symbol.name)))
            continue;
        const char *name = name_demangle(range->symbol.name);
        uint32_t *first = i % 2 ? bare_chain_of(names, name_demangle_bare(range->symbol.name))
                                : chain_of(names, name, strlen(name));
        copies[i].next = *first;
        *first = i + 1;
    }
}

static struct source_frame outermost_at(struct dwarf_names *names, uint32_t rva)
{
    dwarf_frames(names->dwarf, rva, &names->scratch);
    const struct source_frame *frames = names->scratch.items;
    return names->scratch.count ? frames[names->scratch.count - 1] : (struct source_frame){0};
}

static bool spans_line(struct dwarf_names *names, struct copy *copy, const struct code_range *range,
                       uint32_t line)
{
    if (!copy->last_line) {
        uint32_t end_rva = range->end_rva;
        size_t next = code_map_after(names->coff, range->begin_rva);
        if (next < names->coff->count)
            end_rva = (uint32_t)min_u64(
                end_rva, ((const struct code_range *)names->coff->items)[next].begin_rva);
        uint32_t step = (end_rva - range->begin_rva) / MAX_PROBES + 1;
        for (uint32_t rva = range->begin_rva; rva < end_rva; rva += step) {
            struct source_frame outer = outermost_at(names, rva);
            if (outer.name == copy->start.name && outer.file == copy->start.file)
                copy->last_line = (uint32_t)max_u64(copy->last_line, outer.line);
        }
    }
    return copy->start.line <= line && line <= copy->last_line;
}

/* A unique mangled name is proof. Any other needs the same file too. A bare C++ name may be that of
   an overload or of another class's method, so it also needs a line within the copy's. */
static uint32_t find_copy(struct dwarf_names *names, uint32_t position, struct source_frame frame,
                          bool is_mangled)
{
    while (position) {
        struct copy *copy = (struct copy *)names->copies.items + position - 1;
        const struct code_range *range =
            (const struct code_range *)names->coff->items + (position - 1) / 2;
        bool is_bare = (position - 1) % 2;
        if (is_mangled && !is_bare)
            break;
        if (!copy->has_start)
            copy->start = outermost_at(names, range->begin_rva);
        copy->has_start = true;
        if (copy->start.file == frame.file &&
            (!is_bare ||
             (copy->start.name == frame.name && spans_line(names, copy, range, frame.line))))
            break;
        position = copy->next;
    }
    return position;
}

/* The function's out-of-line copy where it provably has one, and otherwise a synthetic symbol. */
static struct symbol seek_function(struct dwarf_names *names, struct source_frame frame,
                                   bool is_mangled)
{
    if (!names->copies.count)
        index_copies(names);
    /* The variants of a constructor differ only while they are mangled. */
    const char *name = name_demangle(name_parse(frame.name, false).name);
    uint32_t position = find_copy(names, *chain_of(names, name, strlen(name)), frame, is_mangled);
    if (!position && !is_mangled)
        position = find_copy(names, *bare_chain_of(names, name), frame, false);
    return position ? ((const struct code_range *)names->coff->items)[(position - 1) / 2].symbol
                    : function_ids_get(names->ids, frame.name, frame.file);
}

/* Remembers the answer by the name alone if that is unique, and otherwise by the place too. */
static struct symbol identify(void *self, struct source_frame frame)
{
    struct dwarf_names *names = self;
    uintptr_t name = (uintptr_t)frame.name;
    uint64_t place = hash_mix((uintptr_t)frame.file, (uint64_t)frame.line << 40 | 1);
    uint32_t position = pair_find(&names->answer_index, name, 0);
    if (!position)
        position = pair_find(&names->answer_index, name, place);
    if (position)
        return ((const struct symbol *)names->answers.items)[position - 1];
    bool is_mangled = name_is_unique(frame.name);
    struct symbol symbol = seek_function(names, frame, is_mangled);
    pair_item(&names->answer_index, name, is_mangled ? 0 : place, &names->answers, &symbol,
              sizeof symbol);
    return symbol;
}

/* Names the functions that the symbol table lacks. Where no unwind data ends the symbol before
   one, that symbol seems to cover it. */
static bool find(void *self, uint32_t rva, struct symbol *symbol)
{
    struct dwarf_names *names = self;
    const struct code_range *listed = code_map_find(names->coff, rva);
    if (listed && (names->bounds->count || listed->begin_rva == rva))
        return false;
    *symbol = dwarf_function(names->dwarf, rva);
    if (!symbol->name || (listed && (symbol->is_part || listed->begin_rva >= symbol->rva)))
        return false;
    const struct code_range *start = code_map_find(names->coff, symbol->rva);
    if (start && start->begin_rva == symbol->rva)
        *symbol = (struct symbol){start->symbol.rva, symbol->is_part, start->symbol.name};
    else
        function_ids_bind(names->ids, symbol->name, outermost_at(names, symbol->rva).file,
                          symbol->rva);
    return true;
}

/* Binds those functions to their addresses now, so that their inlined copies are the same. */
static void prefetch(void *self, const uint32_t *rvas, size_t count)
{
    struct symbol symbol;
    for (size_t i = 0; i < count; i++)
        find(self, rvas[i], &symbol);
}

static void *open_dwarf(struct module_info *module, const struct module_file *file)
{
    struct dwarf *dwarf = dwarf_open(module->debug_path, &file->image);
    if (!dwarf)
        return NULL;
    struct dwarf_names *names = arena_alloc(sizeof *names);
    *names = (struct dwarf_names){
        .dwarf = dwarf, .coff = &module->coff, .bounds = &module->bounds, .ids = &module->ids};
    module->status.has_lines = true;
    return names;
}

static void expect_frames(void *self, const uint32_t *rvas, size_t count)
{
    dwarf_read_ahead(((struct dwarf_names *)self)->dwarf, rvas, count);
}

static void read_frames(void *self, uint32_t rva, struct vector *frames)
{
    dwarf_frames(((struct dwarf_names *)self)->dwarf, rva, frames);
}

static void add_checks(void *self, uint32_t rva, const struct vector *frames, struct vector *checks)
{
    dwarf_checks(((struct dwarf_names *)self)->dwarf, rva, frames, checks);
}

static void close_dwarf(void *self)
{
    struct dwarf_names *names = self;
    dwarf_close(names->dwarf);
    vector_free(&names->copies);
    vector_free(&names->scratch);
    table_free(&names->by_name);
    vector_free(&names->answers);
    table_free(&names->answer_index);
}

const struct symbol_source dwarf_source = {.open = open_dwarf,
                                           .prefetch = prefetch,
                                           .find = find,
                                           .frames = read_frames,
                                           .identify = identify,
                                           .close = close_dwarf,
                                           .checks = add_checks,
                                           .expect_frames = expect_frames};
