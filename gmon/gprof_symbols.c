/* gmon/gprof_symbols.c: classes a PE file's symbols as gprof 2.40 and 2.45 do. */
#include "gmon/gprof_symbols.h"

#include "base/bytes.h"
#include "base/search.h"
#include "base/table.h"
#include "pe/pe_symbols.h"

#include <string.h>

/* Symbols may share a name, but a table whose names add up to more than its strings and this much
   for each symbol is taken as damaged. */
enum { MAX_SHARED_NAME_BYTES = 256 };

struct reader {
    struct pe_symbols table;
    bool has_underscores; /* before C names */
    uint64_t name_bytes_left;
};

/* Returns what follows `prefix`, or NULL if `string` does not start with it. */
static const char *after(const char *string, const char *prefix)
{
    for (; *prefix; string++, prefix++)
        if (*string != *prefix)
            return NULL;
    return string;
}

static size_t measure(struct reader *reader, const char *name)
{
    size_t bytes = strlen(name);
    reader->name_bytes_left = excess_u64(reader->name_bytes_left, bytes + 1);
    return bytes;
}

/* Whether all that follows a dot is suffixes of the forms .N, .clone.N and .constprop.N. */
static bool are_numbered_suffixes(const char *at)
{
    while (*at == '.') {
        const char *clone = after(at, ".clone.");
        const char *constprop = after(at, ".constprop.");
        const char *digits = clone ? clone : constprop ? constprop : at + 1;
        for (at = digits; *at >= '0' && *at <= '9';)
            at++;
        if (at == digits)
            return false;
    }
    return !*at;
}

/* After a name with a numbered suffix gprof overruns the terminator, and so judges the next name of
   the string table as part of this one. */
static bool is_static_name_kept(struct reader *reader, const struct pe_symbol *symbol)
{
    const char *name = symbol->name;
    if (!*name || (reader->has_underscores && *name != '_') || after(name, "__gnu_compiled") ||
        after(name, "___gnu_compiled"))
        return false;
    while (reader->name_bytes_left) {
        const char *next_name = name + measure(reader, name) + 1;
        while (*name && *name != '.' && *name != '$')
            name++;
        if (!*name)
            return true;
        if (!are_numbered_suffixes(name))
            return false;
        if (!symbol->has_long_name ||
            next_name == reader->table.strings + reader->table.string_bytes)
            return true;
        name = next_name;
    }
    return false;
}

static bool is_suffix(const char *at, const char *suffix)
{
    const char *rest = after(at, suffix);
    return rest && (!*rest || *rest == '.');
}

/* Returns the length of the name of the function that GCC made this one from. */
static size_t parse_clone(struct gprof_symbol *clone, const char *name, size_t name_bytes)
{
    size_t original_bytes = name_bytes;
    for (size_t i = name_bytes; i-- > 1;) {
        bool is_part = is_suffix(name + i, ".cold") || is_suffix(name + i, ".part");
        if (is_part || is_suffix(name + i, ".isra") || is_suffix(name + i, ".constprop")) {
            original_bytes = i;
            clone->is_clone = true;
            clone->is_part |= is_part;
        }
    }
    return original_bytes;
}

static bool add_symbol(struct gprof_symbols *symbols, struct reader *reader,
                       const struct pe_symbol *symbol)
{
    struct gprof_symbol entry = {.rva = symbol->rva, .kind = GPROF_TIME_ONLY};
    if (symbol->is_global && symbol->is_function)
        entry.kind = GPROF_GLOBAL_FUNCTION;
    else if (!symbol->is_global && !is_static_name_kept(reader, symbol))
        entry.kind = GPROF_IGNORED;
    if (entry.kind == GPROF_IGNORED && !symbol->is_function)
        return true; /* a label, or the start of an object file's section */
    size_t bytes = measure(reader, symbol->name);
    if (entry.kind == GPROF_IGNORED)
        bytes = parse_clone(&entry, symbol->name, bytes);
    entry.name_key =
        hash_bytes(hash_mix(bytes, symbol->unit), (const uint8_t *)symbol->name, bytes);
    const char *rest = after(symbol->name, reader->has_underscores ? "_tickprof_" : "tickprof_");
    if (rest && strcmp(rest, "calls_to_static_functions") == 0)
        symbols->static_calls_rva = symbol->rva;
    if (rest && strcmp(rest, "unnamed_functions") == 0)
        symbols->unnamed_rva = symbol->rva;
    return vector_push(&symbols->list, &entry, sizeof entry);
}

static bool has_name_key(const void *symbol, const void *key)
{
    return ((const struct gprof_symbol *)symbol)->name_key == *(const uint64_t *)key;
}

/* Sets each clone's original_rva, where just one function of its source file has its name. */
static bool find_originals(struct gprof_symbol *list, size_t count)
{
    enum { AMBIGUOUS = 1 };       /* no function starts inside the headers */
    struct table originals = {0}; /* the value is the address */
    bool added = true;
    for (size_t i = 0; added && i < count; i++)
        if (list[i].is_clone &&
            !table_find(&originals, list[i].name_key, has_name_key, &list[i].name_key))
            added = table_add(&originals, list[i].name_key, &list[i], 0);
    for (size_t i = 0; i < count; i++) {
        struct table_slot *slot =
            table_find(&originals, list[i].name_key, has_name_key, &list[i].name_key);
        if (slot && list[i].kind != GPROF_IGNORED)
            slot->value = slot->value && slot->value != list[i].rva ? AMBIGUOUS : list[i].rva;
    }
    for (size_t i = 0; added && i < count; i++) {
        if (!list[i].is_clone)
            continue;
        uint32_t rva =
            table_find(&originals, list[i].name_key, has_name_key, &list[i].name_key)->value;
        list[i].original_rva = rva == AMBIGUOUS ? 0 : rva;
    }
    table_free(&originals);
    return added;
}

static bool symbol_before(const void *first, const void *second)
{
    const struct gprof_symbol *a = first;
    const struct gprof_symbol *b = second;
    return a->rva != b->rva ? a->rva < b->rva : a->kind > b->kind;
}

bool gprof_symbols_sort(struct gprof_symbols *symbols)
{
    struct vector *list = &symbols->list;
    if (!vector_sort(list, sizeof(struct gprof_symbol), symbol_before))
        return false;
    struct gprof_symbol *items = list->items;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!kept || items[kept - 1].rva != items[i].rva)
            items[kept++] = items[i];
    list->count = kept;
    return true;
}

static void mark_functions_with_parts(const struct gprof_symbols *symbols)
{
    const struct gprof_symbol *list = symbols->list.items;
    for (size_t i = 0; i < symbols->list.count; i++)
        if (list[i].is_part && list[i].original_rva)
            gprof_symbols_find(symbols, list[i].original_rva)->has_parts = true;
}

bool gprof_symbols_read(struct gprof_symbols *symbols, const struct pe_image *image)
{
    *symbols = (struct gprof_symbols){0};
    struct reader reader = {.has_underscores = image->machine == PE_MACHINE_I386};
    pe_symbols_open(image, &reader.table);
    /* A static function's name is read twice. */
    reader.name_bytes_left =
        2 * (reader.table.string_bytes + (uint64_t)reader.table.count * MAX_SHARED_NAME_BYTES);
    for (struct pe_symbol symbol; pe_symbols_next_in_code(&reader.table, &symbol);) {
        if (!add_symbol(symbols, &reader, &symbol))
            return false;
        if (!reader.name_bytes_left) {
            symbols->list.count = 0;
            return true;
        }
    }
    if (!find_originals(symbols->list.items, symbols->list.count) || !gprof_symbols_sort(symbols))
        return false;
    mark_functions_with_parts(symbols);
    return true;
}

bool gprof_symbol_ends_before(const struct gprof_symbol *symbol, const struct pe_image *image,
                              uint32_t rva)
{
    enum { UNWIND_IS_CHAINED = 0x20 };
    struct pe_function function;
    if (!pe_function_at(image, rva, &function) || function.begin_rva <= symbol->rva)
        return false;
    const uint8_t *unwind = pe_at(image, function.unwind_rva, 1);
    return unwind && !(*unwind & UNWIND_IS_CHAINED);
}

struct gprof_symbol *gprof_symbols_find(const struct gprof_symbols *symbols, uint32_t rva)
{
    struct gprof_symbol *list = symbols->list.items;
    size_t low = COUNT_WHILE(i, symbols->list.count, list[i].rva <= rva);
    return low ? &list[low - 1] : NULL;
}
