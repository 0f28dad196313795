/* sampler/unwind/function_tables.c: reads the system's own list of tables, as a debugger does.

   So nothing is hooked, no copy can go stale, and it does not matter when a table was added. */
#include "sampler/unwind/function_tables.h"

#include "base/bytes.h"

enum { FUNCTION_BYTES = 12, MAX_UNSORTED_FUNCTIONS = 4096 };
enum { MAX_LIST_STEPS = 1 << 17, MAX_CALLBACK_STEPS = 1 << 15 }; /* in one walk */

/* Where an entry keeps its fields. Each starts with a LIST_ENTRY. */
struct layout {
    uint8_t functions, begin, end, base, callback, context, type, count, bytes;
};

enum { TYPE_UNSORTED = 1, TYPE_CALLBACK = 2, MAX_ENTRY_BYTES = 88 };

/* Microsoft's is DYNAMIC_FUNCTION_TABLE. Wine's has no type. */
static const struct layout layouts[] = {
    [TABLES_OF_WINDOWS] = {16, 32, 40, 48, 56, 64, 80, 84, MAX_ENTRY_BYTES},
    [TABLES_OF_WINE] = {32, 16, 24, 16, 48, 56, 0, 40, 64}};

static uint64_t word_at(memory_reader *read, uint64_t address)
{
    uint8_t word[8];
    return read(word, address, sizeof word) ? load_u64(word) : 0;
}

/* An entry that has been taken out may keep its links, but its neighbours do not. */
static bool is_linked(memory_reader *read, uint64_t entry)
{
    uint64_t next = word_at(read, entry);
    uint64_t previous = word_at(read, entry + 8);
    return next && previous && word_at(read, next + 8) == entry && word_at(read, previous) == entry;
}

/* Returns the next entry, or 0. */
static uint64_t read_entry(const struct function_tables *tables, uint64_t entry,
                           struct function_table *table)
{
    const struct layout *layout = &layouts[tables->list.layout];
    uint8_t bytes[MAX_ENTRY_BYTES];
    if (!tables->read(bytes, entry, layout->bytes))
        return 0;
    uint32_t type = layout->type ? load_u32(bytes + layout->type) : 0;
    *table = (struct function_table){
        .read = tables->read,
        .begin = load_u64(bytes + layout->begin),
        .end = load_u64(bytes + layout->end),
        .base = load_u64(bytes + layout->base),
        .functions = load_u64(bytes + layout->functions),
        .count = load_u32(bytes + layout->count),
        .is_sorted = type != TYPE_UNSORTED,
        .callback = !layout->type || type == TYPE_CALLBACK ? load_u64(bytes + layout->callback) : 0,
        .context = load_u64(bytes + layout->context)};
    return load_u64(bytes);
}

static struct pe_function function_of(const uint8_t *bytes)
{
    return (struct pe_function){load_u32(bytes), load_u32(bytes + 4), load_u32(bytes + 8)};
}

static bool read_function(const struct function_table *table, uint32_t index,
                          struct pe_function *function)
{
    uint8_t bytes[FUNCTION_BYTES];
    if (!table->read(bytes, table->functions + (uint64_t)index * sizeof bytes, sizeof bytes))
        return false;
    *function = function_of(bytes);
    return true;
}

bool function_table_at(const struct function_table *table, uint32_t rva,
                       struct pe_function *function)
{
    uint32_t high =
        table->is_sorted ? table->count : (uint32_t)min_u64(table->count, MAX_UNSORTED_FUNCTIONS);
    for (uint32_t low = 0; !table->callback && low < high;) {
        uint32_t middle = table->is_sorted ? low + (high - low) / 2 : low;
        if (!read_function(table, middle, function))
            return false;
        if (rva >= function->begin_rva && rva < function->end_rva)
            return true;
        if (table->is_sorted && rva < function->begin_rva)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

static bool covers(const struct function_table *table, uint64_t address)
{
    return address >= table->begin && address < table->end && address - table->base <= UINT32_MAX;
}

static bool has_function(const struct function_table *table, uint64_t address,
                         struct pe_function *function)
{
    return covers(table, address) &&
           function_table_at(table, (uint32_t)(address - table->base), function);
}

static bool ask_callback(struct function_tables *tables, const struct function_table *table,
                         uint64_t address, struct pe_function *function)
{
    uint8_t bytes[FUNCTION_BYTES];
    uint64_t answer = dry_run_call(&tables->callback, table->callback, address, table->context);
    if (!answer || !dry_run_read(&tables->callback, bytes, answer, sizeof bytes))
        return false;
    *function = function_of(bytes);
    return address - table->base >= function->begin_rva &&
           address - table->base < function->end_rva;
}

/* A runtime may have a callback and a table for the same code, as .NET does. The table is quicker.
 */
static bool search(struct function_tables *tables, uint64_t address, struct function_table *table,
                   struct pe_function *function)
{
    struct table_hint *hint = &tables->hints[hash_mix(0, address >> 6) % TABLE_HINTS];
    /* A heap may link a freed entry into a list of its own, so the neighbours must be the same. */
    if (hint->entry && read_entry(tables, hint->entry, table) == hint->next &&
        word_at(tables->read, hint->entry + 8) == hint->previous &&
        has_function(table, address, function) && is_linked(tables->read, hint->entry))
        return true;
    hint->entry = 0;
    uint64_t with_callback = 0;
    uint64_t entry = word_at(tables->read, tables->list.head);
    for (; entry && entry != tables->list.head && tables->steps_left; tables->steps_left--) {
        uint64_t next = read_entry(tables, entry, table);
        if (next && has_function(table, address, function) && is_linked(tables->read, entry)) {
            *hint = (struct table_hint){entry, next, word_at(tables->read, entry + 8)};
            return true;
        }
        if (next && table->callback && covers(table, address))
            with_callback = entry;
        entry = next;
    }
    return with_callback && read_entry(tables, with_callback, table) &&
           ask_callback(tables, table, address, function) && is_linked(tables->read, with_callback);
}

void function_tables_begin_walk(struct function_tables *tables, const struct module_map *modules)
{
    tables->steps_left = MAX_LIST_STEPS;
    tables->last.address = 0;
    tables->callback.read = tables->read;
    tables->callback.modules = modules;
    tables->callback.steps_left = MAX_CALLBACK_STEPS;
}

bool function_tables_find(struct function_tables *tables, uint64_t address,
                          struct function_table *table, struct pe_function *function)
{
    if (!tables->list.head && tables->find_list)
        tables->list = tables->find_list();
    if (!tables->list.head || !address)
        return false;
    if (tables->last.address != address)
        tables->last.is_found =
            search(tables, address, &tables->last.table, &tables->last.function);
    tables->last.address = address;
    *table = tables->last.table;
    *function = tables->last.function;
    return tables->last.is_found;
}

uint64_t function_tables_head_used_by(memory_reader *read, uint64_t code)
{
    enum { LEA = 0x8d, LEA_BYTES = 7 };
    uint8_t bytes[192];
    if (!read(bytes, code, sizeof bytes))
        return 0;
    for (size_t at = 0; at + LEA_BYTES <= sizeof bytes; at++) {
        uint64_t target = code + at + LEA_BYTES + (uint64_t)(int32_t)load_u32(bytes + at + 3);
        if ((bytes[at] & 0xfb) == 0x48 && bytes[at + 1] == LEA && (bytes[at + 2] & 0xc7) == 5 &&
            is_linked(read, target))
            return target;
    }
    return 0;
}
