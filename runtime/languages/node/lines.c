/* runtime/languages/node/lines.c: the positions of optimised code include those of the functions
   that were inlined, and nothing says which script they are of. So a position counts only if the
   function's own bytecode has it too; the rest go to the function's first line. */
#include "runtime/languages/node/lines.h"

#include "base/bytes.h"
#include "base/memory.h"

enum { WAITING_SLOTS = 4096, FILTER_BITS = 1 << 23 };

struct node_positions {
    uint64_t address;
    bool is_whole;
    struct vector items; /* of struct code_line, with a position for each line */
};

/* It lasts as long as the process, as V8's calls do. */
static struct tables {
    struct node_positions *waiting[WAITING_SLOTS];
    uint8_t own_positions[FILTER_BITS / 8]; /* a Bloom filter, by function and position */
} * made_tables;

static struct tables *get_tables(void)
{
    struct tables *tables = __atomic_load_n(&made_tables, __ATOMIC_ACQUIRE);
    struct tables *fresh = tables ? NULL : memory_alloc(sizeof *fresh);
    if (fresh && __atomic_compare_exchange_n(&made_tables, &tables, fresh, false, __ATOMIC_ACQ_REL,
                                             __ATOMIC_ACQUIRE))
        return fresh;
    memory_free(fresh, sizeof *fresh);
    return tables;
}

static void free_positions(struct node_positions *positions)
{
    if (positions)
        vector_free(&positions->items);
    memory_free(positions, sizeof *positions);
}

static struct node_positions *swap_waiting(uint64_t address, struct node_positions *positions)
{
    struct tables *tables = get_tables();
    return tables ? __atomic_exchange_n(&tables->waiting[hash_mix(0, address) % WAITING_SLOTS],
                                        positions, __ATOMIC_ACQ_REL)
                  : positions;
}

struct node_positions *node_positions_begin(void)
{
    struct node_positions *positions = memory_alloc(sizeof *positions);
    if (positions)
        positions->is_whole = true;
    return positions;
}

void node_positions_add(struct node_positions *positions, uint32_t offset, uint32_t position)
{
    if (positions)
        positions->is_whole &= vector_push(&positions->items, &(struct code_line){offset, position},
                                           sizeof(struct code_line));
}

void node_positions_end(struct node_positions *positions, uint64_t address)
{
    if (positions)
        positions->address = address;
    free_positions(swap_waiting(address, positions));
}

/* Bytecode adds to the filter. */
static bool is_own(uint32_t function, uint32_t position, bool is_bytecode)
{
    uint64_t hash = function;
    for (uint32_t round = 0; round < 3; round++) {
        hash = hash_mix(hash, position);
        uint8_t *byte = &made_tables->own_positions[hash % FILTER_BITS / 8];
        uint8_t bit = (uint8_t)(1U << hash % 8);
        if (is_bytecode)
            __atomic_fetch_or(byte, bit, __ATOMIC_RELAXED);
        else if (!(__atomic_load_n(byte, __ATOMIC_RELAXED) & bit))
            return false;
    }
    return true;
}

struct vector node_lines_take(const struct code_range *range, bool is_bytecode,
                              node_line_finder *find_line, void *script)
{
    struct node_positions *positions = swap_waiting(range->address, NULL);
    struct vector lines = {0};
    if (positions && positions->address == range->address && positions->is_whole && script) {
        lines = positions->items;
        positions->items = (struct vector){0};
    }
    free_positions(positions);
    struct code_line *kept = lines.items;
    size_t count = 0;
    FOR_EACH (const struct code_line, item, &lines) {
        uint32_t line = is_own(range->function, item->line, is_bytecode)
                            ? find_line(script, item->line)
                            : range->line;
        if (item->offset >= range->bytes || (count && item->offset < kept[count - 1].offset))
            continue;
        count -= count && item->offset == kept[count - 1].offset;
        if (!count || line != kept[count - 1].line)
            kept[count++] = (struct code_line){item->offset, line};
    }
    lines.count = count;
    return lines;
}
