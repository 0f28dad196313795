/* record/heap_blocks.c: a hash table of live blocks, whose changes go to their tallies. */
#include "record/heap_blocks.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <string.h>

enum { FIRST_CAPACITY = 21 };

static struct heap_block_table *table_of(struct heap_blocks *blocks, uintptr_t address)
{
    return &blocks->tables[heap_hash(address) >> (32 - HEAP_TABLE_BITS)];
}

/* Mixed twice, since after once it would be tied to the hash that has chosen the table. */
static size_t home_of(const struct heap_block_table *table, uintptr_t address)
{
    return (size_t)((hash_mix(hash_mix(0, address), 0) >> 32) * table->capacity >> 32);
}

static size_t after(const struct heap_block_table *table, size_t slot)
{
    return slot + 1 < table->capacity ? slot + 1 : 0;
}

/* The slot that holds the address, or else the empty one for it. */
static struct heap_block *slot_for(const struct heap_block_table *table, uintptr_t address)
{
    size_t slot = home_of(table, address);
    while (table->slots[slot].address && table->slots[slot].address != address)
        slot = after(table, slot);
    return &table->slots[slot];
}

static bool make_room(struct heap_block_table *table)
{
    if (table->count < table->capacity / 5 * 4)
        return true;
    size_t capacity = table->capacity ? table->capacity + table->capacity / 2 : FIRST_CAPACITY;
    struct heap_block_table grown = {memory_alloc(capacity * sizeof *grown.slots), capacity,
                                     table->count};
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].address)
            *slot_for(&grown, table->slots[i].address) = table->slots[i];
    memory_free(table->slots, table->capacity * sizeof *table->slots);
    *table = grown;
    return true;
}

/* `sign` is 1 as the block becomes live, and -1 as it is freed. */
static void account(struct heap_blocks *blocks, struct heap_block block, int32_t sign)
{
    struct record_heap *heap = blocks->record;
    struct record_heap_tally *tally = block.tally;
    uint64_t count = (uint64_t)(int64_t)sign << block.weight_bits;
    uint64_t bytes = count * (uint64_t)block.bytes;
    tally->peak_bytes = record_heap_tally_peak(heap, tally);
    tally->peak_count = heap->peak_count;
    tally->live_blocks += count;
    tally->live_bytes += bytes;
    heap->live_bytes += bytes;
    if (heap->live_bytes > heap->peak_bytes) {
        heap->peak_bytes = heap->live_bytes;
        heap->peak_count++;
    }
    blocks->highest_bytes = max_u64(blocks->highest_bytes, heap->live_bytes);
    blocks->tag_counts[(uint32_t)block.tag % HEAP_TAG_COUNTS] += (uint32_t)sign;
    uint8_t *count_of_hash = &blocks->filter[heap_hash(block.address) >> (32 - HEAP_FILTER_BITS)];
    if (*count_of_hash < UINT8_MAX)
        __atomic_store_n(count_of_hash, (uint8_t)(*count_of_hash + sign), __ATOMIC_RELAXED);
}

bool heap_blocks_add(struct heap_blocks *blocks, struct heap_block block)
{
    struct heap_block_table *table = table_of(blocks, block.address);
    heap_blocks_remove(blocks, block.address);
    if (!make_room(table))
        return false;
    *slot_for(table, block.address) = block;
    table->count++;
    account(blocks, block, 1);
    return true;
}

/* Moves later blocks back, so that none has an empty slot between itself and its home. */
static void empty_slot(struct heap_block_table *table, size_t hole)
{
    for (size_t slot = after(table, hole); table->slots[slot].address; slot = after(table, slot)) {
        size_t home = home_of(table, table->slots[slot].address);
        if (hole < slot ? home > hole && home <= slot : home > hole || home <= slot)
            continue;
        table->slots[hole] = table->slots[slot];
        hole = slot;
    }
    table->slots[hole] = (struct heap_block){0};
    table->count--;
}

struct heap_block heap_blocks_remove(struct heap_blocks *blocks, uintptr_t address)
{
    struct heap_block_table *table = table_of(blocks, address);
    if (!table->count || !heap_blocks_may_hold(blocks, address))
        return (struct heap_block){0};
    struct heap_block *slot = slot_for(table, address);
    struct heap_block block = *slot;
    if (block.address) {
        empty_slot(table, (size_t)(slot - table->slots));
        account(blocks, block, -1);
    }
    return block;
}

void heap_blocks_remove_tagged(struct heap_blocks *blocks, uint32_t tag)
{
    for (size_t i = 0; i < COUNT_OF(blocks->tables); i++) {
        const struct heap_block_table *table = &blocks->tables[i];
        for (size_t slot = 0; slot < table->capacity && blocks->tag_counts[tag % HEAP_TAG_COUNTS];
             slot++)
            while (table->slots[slot].address && table->slots[slot].tag == tag)
                heap_blocks_remove(blocks, table->slots[slot].address);
    }
}

void heap_blocks_clear(struct heap_blocks *blocks)
{
    struct record_heap *record = blocks->record;
    for (size_t i = 0; i < COUNT_OF(blocks->tables); i++)
        memory_free(blocks->tables[i].slots,
                    blocks->tables[i].capacity * sizeof(struct heap_block));
    blocks->highest_bytes = 0;
    memset(blocks->tables, 0, sizeof blocks->tables);
    memset(blocks->tag_counts, 0, sizeof blocks->tag_counts);
    memset(blocks->filter, 0, sizeof blocks->filter);
    *record = (struct record_heap){.flags = record->flags};
}
