/* symbols/pack_names.c: asks the sources of names about each address, and encodes the answers. */
#include "symbols/pack_names.h"

#include "base/bytes.h"
#include "base/text.h"
#include "support/arena.h"
#include "symbols/addresses.h"
#include "symbols/folded_calls.h"
#include "symbols/sources/code_map.h"

#include <string.h>

static const uint32_t item_bytes[] = {[PACKED_STRINGS] = sizeof(uint32_t),
                                      [PACKED_FUNCTIONS] = sizeof(struct packed_function),
                                      [PACKED_LEVELS] = sizeof(struct packed_level),
                                      [PACKED_ADDRESSES] = sizeof(struct packed_address),
                                      [PACKED_EXTENTS] = sizeof(struct packed_extent),
                                      [PACKED_GPROF_SYMBOLS] = sizeof(struct packed_gprof_symbol),
                                      [PACKED_TEXT] = 1,
                                      [PACKED_CHECKS] = sizeof(struct packed_check)};

struct numbered_level {
    struct symbol_level level;
    uint32_t number;
};

struct writer {
    const struct pack_origin *origin;
    enum pack_detail detail;
    struct vector tables[PACKED_TABLE_COUNT];
    struct table strings, functions, levels, checks; /* to their numbers */
    struct vector extents;         /* packed_extent, in any order and with repeats */
    struct vector gprof_positions; /* uint32_t, likewise: in the origin's list */
    /* The next address shares most of its outer levels and its checks with the last one. */
    struct numbered_level last_levels[PACKED_MAX_LEVELS];
    size_t last_level_count;
    struct vector last_checks, new_checks; /* source_check */
};

static uint32_t add_item(struct writer *writer, enum packed_table table, const void *item)
{
    need_memory(vector_push(&writer->tables[table], item, item_bytes[table]));
    return (uint32_t)writer->tables[table].count;
}

/* Strings are told apart by their addresses: the sources keep one copy of nearly each. */
static uint32_t string_number(struct writer *writer, const char *string)
{
    if (!string)
        return 0;
    uint32_t *number = pair_value(&writer->strings, (uintptr_t)string, 0);
    if (!*number) {
        struct vector *text = &writer->tables[PACKED_TEXT];
        size_t bytes = strlen(string) + 1;
        memcpy(must_extend(text, bytes, 1), string, bytes);
        *number = add_item(writer, PACKED_STRINGS, &(uint32_t){(uint32_t)text->count});
    }
    return *number;
}

static uint32_t short_string_number(struct writer *writer, const char *string)
{
    if (string && strlen(string) >= PACKED_MAX_PATH_BYTES)
        string = intern_name(arena_string(string, PACKED_MAX_PATH_BYTES - 1));
    return string_number(writer, string);
}

static void add_extent(struct writer *writer, uint32_t function, uint32_t rva)
{
    struct pe_range range = symbols_extent_at(writer->origin->symbols, rva);
    const struct packed_extent *extents = writer->extents.items;
    size_t count = writer->extents.count;
    if (range.bytes && !(count && extents[count - 1].rva == range.rva))
        *APPEND(&writer->extents, struct packed_extent) =
            (struct packed_extent){range.rva, range.bytes, function};
}

static uint32_t aliases_number(struct writer *writer, struct symbol symbol)
{
    struct vector names = {0};
    struct text lines = {0};
    if (writer->detail == PACK_CHAINS && symbol.rva < SYMBOL_FIRST_SYNTHETIC)
        symbols_aliases(writer->origin->symbols, symbol.rva, &names);
    for (size_t i = 1; i < names.count; i++)
        text_add_all(&lines, ((const char *const *)names.items)[i], "\n", NULL);
    need_memory(!lines.failed);
    uint32_t number = names.count ? string_number(writer, intern_name(text_string(&lines))) : 0;
    text_free(&lines);
    vector_free(&names);
    return number;
}

static uint32_t function_number(struct writer *writer, struct symbol symbol)
{
    uint32_t *number = pair_value(&writer->functions, symbol.rva, 0);
    if (*number)
        return *number;
    struct source_frame start = {0};
    if (writer->detail != PACK_FUNCTIONS)
        start = symbols_start(writer->origin->symbols, symbol);
    struct packed_function function = {.rva = symbol.rva, .line = start.line};
    function.name = string_number(writer, symbol.name);
    function.file = short_string_number(writer, start.file);
    function.aliases = aliases_number(writer, symbol);
    *number = add_item(writer, PACKED_FUNCTIONS, &function);
    if (symbol.rva < SYMBOL_FIRST_SYNTHETIC)
        add_extent(writer, *number, symbol.rva);
    return *number;
}

static uint32_t level_number(struct writer *writer, uint32_t outer, struct symbol_level level)
{
    struct packed_level item = {.outer = outer, .line = level.line};
    item.function = function_number(writer, level.symbol);
    item.file = short_string_number(writer, level.file);
    uint32_t *number = pair_value(&writer->levels, (uint64_t)outer << 32 | item.function,
                                  (uint64_t)item.file << 32 | item.line);
    if (!*number)
        *number = add_item(writer, PACKED_LEVELS, &item);
    return *number;
}

static bool same_level(struct symbol_level a, struct symbol_level b)
{
    return a.symbol.rva == b.symbol.rva && a.file == b.file && a.line == b.line;
}

/* Returns the number of the innermost. */
static uint32_t add_levels(struct writer *writer, const struct symbol_level *levels, size_t count)
{
    uint32_t number = 0;
    for (size_t i = 0; i < count; i++) {
        struct numbered_level *last = &writer->last_levels[i];
        if (i >= writer->last_level_count || !same_level(last->level, levels[i])) {
            *last = (struct numbered_level){levels[i], level_number(writer, number, levels[i])};
            writer->last_level_count = i + 1;
        }
        number = last->number;
    }
    return number;
}

/* Keeps the symbols that gmon/static_functions.c looks up for the address. */
static const struct gprof_symbol *keep_gprof_symbols(struct writer *writer, uint32_t rva)
{
    const struct gprof_symbols *all = &writer->origin->gprof;
    const struct gprof_symbol *first = all->list.items;
    const struct gprof_symbol *found[] = {gprof_symbols_find(all, rva),
                                          gprof_symbols_find(all, rva + 1)};
    for (size_t i = 0; i < COUNT_OF(found); i++)
        if (found[i] && !(i && found[i] == found[0]))
            *APPEND(&writer->gprof_positions, uint32_t) = (uint32_t)(found[i] - first);
    return found[0];
}

static bool has_check(const struct vector *checks, const struct source_check *wanted)
{
    FOR_EACH (const struct source_check, check, checks)
        if (check->name == wanted->name && check->line == wanted->line &&
            check->file == wanted->file && check->kind == wanted->kind &&
            memcmp(check->digest, wanted->digest, sizeof check->digest) == 0)
            return true;
    return false;
}

static void add_checks(struct writer *writer, uint32_t rva)
{
    struct vector checks = writer->new_checks;
    checks.count = 0;
    symbols_checks(writer->origin->symbols, rva, &checks);
    FOR_EACH (const struct source_check, check, &checks) {
        if (has_check(&writer->last_checks, check))
            continue;
        struct packed_check item = {.kind = check->kind, .line = check->line};
        item.file = short_string_number(writer, check->file);
        item.name = short_string_number(writer, check->name);
        memcpy(item.digest, check->digest, sizeof item.digest);
        uint64_t hash =
            hash_bytes((uint64_t)item.kind << 32 | item.line, check->digest, sizeof check->digest);
        uint32_t *number = pair_value(&writer->checks, hash, (uint64_t)item.file << 32 | item.name);
        if (!*number)
            *number = add_item(writer, PACKED_CHECKS, &item);
    }
    writer->new_checks = writer->last_checks;
    writer->last_checks = checks;
}

static void add_address(struct writer *writer, uint32_t rva)
{
    struct symbols *symbols = writer->origin->symbols;
    struct source_frame outermost = {0};
    const struct code_range *given = code_map_find(&writer->origin->given_names, rva);
    enum pack_detail detail = given ? PACK_FUNCTIONS : writer->detail;
    struct symbol_level alone;
    const struct symbol_level *levels = &alone;
    size_t count = 1;
    if (detail == PACK_CHAINS) {
        const struct vector *chain = symbols_chain(symbols, rva);
        levels = chain->items;
        count = (size_t)min_u64(chain->count, PACKED_MAX_LEVELS);
    }
    if (detail != PACK_FUNCTIONS)
        outermost = symbols_source(symbols, rva, false);
    if (detail != PACK_CHAINS)
        alone = (struct symbol_level){given ? given->symbol : symbols_find(symbols, rva),
                                      outermost.file, outermost.line};
    struct packed_address address = {.rva = rva,
                                     .flags = levels[0].symbol.is_part ? PACKED_IN_PART : 0,
                                     .file = short_string_number(writer, outermost.file),
                                     .line = outermost.line};
    address.level = add_levels(writer, levels, count);
    add_extent(writer, function_number(writer, levels[0].symbol), rva);
    const struct gprof_symbol *symbol = keep_gprof_symbols(writer, rva);
    if (symbol && symbol->original_rva)
        keep_gprof_symbols(writer, symbol->original_rva);
    if (symbol && gprof_symbol_ends_before(symbol, &writer->origin->file.image, rva))
        address.flags |= PACKED_UNNAMED_IN_GPROF;
    if (detail == PACK_CHAINS)
        address.callee =
            string_number(writer, folded_call_callee(symbols, &writer->origin->file, rva));
    add_item(writer, PACKED_ADDRESSES, &address);
    if (detail == PACK_CHAINS)
        add_checks(writer, rva);
}

static bool extent_before(const void *a, const void *b)
{
    return ((const struct packed_extent *)a)->rva < ((const struct packed_extent *)b)->rva;
}

static void add_extents(struct writer *writer)
{
    need_memory(vector_sort(&writer->extents, sizeof(struct packed_extent), extent_before));
    const struct packed_extent *extents = writer->extents.items;
    for (size_t i = 0; i < writer->extents.count; i++)
        if (!i || extents[i].rva != extents[i - 1].rva)
            add_item(writer, PACKED_EXTENTS, &extents[i]);
}

/* The first is always kept, since an empty list stands for a stripped file. */
static void add_gprof_symbols(struct writer *writer)
{
    const struct vector *all = &writer->origin->gprof.list;
    if (all->count)
        *APPEND(&writer->gprof_positions, uint32_t) = 0;
    addresses_sort(&writer->gprof_positions);
    FOR_EACH (const uint32_t, position, &writer->gprof_positions) {
        const struct gprof_symbol *symbol = (const struct gprof_symbol *)all->items + *position;
        struct packed_gprof_symbol item = {
            symbol->rva, symbol->original_rva, (uint16_t)symbol->kind,
            (uint16_t)((symbol->is_part ? PACKED_GPROF_IS_PART : 0) |
                       (symbol->has_parts ? PACKED_GPROF_HAS_PARTS : 0))};
        add_item(writer, PACKED_GPROF_SYMBOLS, &item);
    }
}

void pack_read_gprof(const struct packed_names *names, struct gprof_module *module)
{
    struct gprof_symbols *symbols = &module->symbols;
    for (uint32_t i = 1; i <= packed_count(names, PACKED_GPROF_SYMBOLS); i++) {
        const struct packed_gprof_symbol *item = packed_item(names, PACKED_GPROF_SYMBOLS, i);
        *APPEND(&symbols->list, struct gprof_symbol) =
            (struct gprof_symbol){.rva = item->rva,
                                  .kind = (enum gprof_kind)item->kind,
                                  .original_rva = item->original_rva,
                                  .is_part = (item->flags & PACKED_GPROF_IS_PART) != 0,
                                  .has_parts = (item->flags & PACKED_GPROF_HAS_PARTS) != 0};
    }
    for (uint32_t i = 1; i <= packed_count(names, PACKED_ADDRESSES); i++) {
        const struct packed_address *address = packed_item(names, PACKED_ADDRESSES, i);
        if (address->flags & PACKED_UNNAMED_IN_GPROF)
            APPEND(&module->past_ends.list, struct gprof_symbol)->rva = address->rva;
    }
    module->link_base = names->link_base;
    symbols->static_calls_rva = names->static_calls_rva;
    symbols->unnamed_rva = names->unnamed_rva;
}

static const struct packed_names *join_tables(struct writer *writer, struct packed_names head)
{
    uint64_t bytes = sizeof head;
    for (enum packed_table i = 0; i < PACKED_TABLE_COUNT; i++) {
        head.tables[i].offset = (uint32_t)bytes;
        head.tables[i].count = (uint32_t)writer->tables[i].count;
        head.tables[i].item_bytes = item_bytes[i];
        bytes += ((uint64_t)writer->tables[i].count * item_bytes[i] + 7) / 8 * 8;
    }
    need_memory(bytes <= UINT32_MAX);
    head.bytes = (uint32_t)bytes;
    struct packed_names *names = arena_alloc(head.bytes);
    *names = head;
    for (enum packed_table i = 0; i < PACKED_TABLE_COUNT; i++) {
        if (writer->tables[i].count)
            memcpy((uint8_t *)names + head.tables[i].offset, writer->tables[i].items,
                   writer->tables[i].count * item_bytes[i]);
        vector_free(&writer->tables[i]);
    }
    return names;
}

const struct packed_names *pack_names(const struct pack_origin *origin, const struct vector *rvas,
                                      enum pack_detail detail)
{
    struct writer writer = {.origin = origin, .detail = detail};
    if (detail != PACK_FUNCTIONS)
        symbols_expect_lines(origin->symbols, rvas->items, rvas->count);
    symbols_prefetch(origin->symbols, rvas->items, rvas->count);
    FOR_EACH (const uint32_t, rva, rvas)
        add_address(&writer, *rva);
    add_extents(&writer);
    add_gprof_symbols(&writer);
    struct symbols_status status = symbols_status(origin->symbols);
    struct packed_names head = {
        .flags = (status.has_symbols ? PACKED_HAS_SYMBOLS : 0U) |
                 (status.has_lines ? PACKED_HAS_LINES : 0U) |
                 (symbols_had_problem(origin->symbols) ? PACKED_HAD_PROBLEM : 0U),
        .static_calls_rva = origin->gprof.static_calls_rva,
        .unnamed_rva = origin->gprof.unnamed_rva,
        .link_base = origin->file.image.image_base};
    const struct module_file *file = &origin->file;
    head.path = short_string_number(&writer, file->path ? file->path : file->build_id->pdb_name);
    head.advice = short_string_number(&writer, status.advice);
    head.warnings = short_string_number(&writer, origin->warnings);
    table_free(&writer.strings);
    table_free(&writer.functions);
    table_free(&writer.levels);
    table_free(&writer.checks);
    vector_free(&writer.last_checks);
    vector_free(&writer.new_checks);
    vector_free(&writer.extents);
    vector_free(&writer.gprof_positions);
    return join_tables(&writer, head);
}
