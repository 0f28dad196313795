/* record/heap_blocks.c: a hash table of live blocks, whose changes go to their tallies. */
#include "record/heap_blocks.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 21,
    HOME_BITS = 32 - HEAP_TABLE_BITS,
    TAG_PAGE_BYTES = sizeof(struct heap_tag) << HEAP_TAG_PAGE_BITS,
    FIRST_KEYS = 8,
    /* A heap is large with this many blocks, if they also fill this part of all slots. */
    LARGE_COUNT = 4096,
    LARGE_SHARE = 16
};

/* Its high bits choose the table, and the rest the home slot. Those are mixed twice, since after
   once they would be tied to the others. */
static uint32_t key_of(uintptr_t address)
{
    return heap_hash(address) >> HOME_BITS << HOME_BITS |
           (uint32_t)(hash_mix(hash_mix(0, address), 0) >> (64 - HOME_BITS));
}

static struct heap_block_table *table_of(struct heap_blocks *blocks, uint32_t key)
{
    return &blocks->tables[key >> HOME_BITS];
}

static size_t home_of(const struct heap_block_table *table, uint32_t key)
{
    return (size_t)((uint64_t)(key << HEAP_TABLE_BITS) * table->capacity >> 32);
}

static size_t after(const struct heap_block_table *table, size_t slot)
{
    return slot + 1 < table->capacity ? slot + 1 : 0;
}

/* The slot that holds the address, or else the empty one for it. */
static struct heap_block *slot_for(const struct heap_block_table *table, uintptr_t address)
{
    size_t slot = home_of(table, key_of(address));
    while (table->slots[slot].address && table->slots[slot].address != address)
        slot = after(table, slot);
    return &table->slots[slot];
}

static bool make_room(struct heap_block_table *table)
{
    if (table->count < table->capacity / 5 * 4)
        return true;
    size_t capacity = table->capacity ? table->capacity + table->capacity / 3 : FIRST_CAPACITY;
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

static uint64_t variance_of(uint64_t bytes, uint32_t count)
{
    return count > 1 ? bytes * count * bytes * (count - 1) : 0;
}

static uint64_t square_root(uint64_t square)
{
    uint64_t root = 0;
    for (uint64_t bit = square ? UINT64_C(1) << (63 - __builtin_clzll(square)) / 2 : 0; bit;
         bit /= 2)
        if ((root + bit) * (root + bit) <= square)
            root += bit;
    return root;
}

/* The highest of many estimates is too high, by luck alone. So the peak is the estimate at the
   moment when its lower bound is highest. That is a Poisson count's, at four standard deviations.
 */
static __attribute__((noinline)) void note_peak(struct heap_blocks *blocks)
{
    struct record_heap *heap = blocks->record;
    uint64_t sure_bytes = heap->live_bytes;
    uint64_t deviation = square_root(blocks->variance);
    if (deviation) {
        uint64_t sampled = blocks->sampled_bytes;
        uint64_t rest = excess_u64(sampled, 2 * deviation);
        sure_bytes -= sampled - scale_u64(rest, rest, max_u64(sampled, 1));
    }
    blocks->most_bytes = max_u64(blocks->most_bytes, heap->live_bytes);
    if (sure_bytes <= blocks->sure_peak_bytes)
        return;
    blocks->sure_peak_bytes = sure_bytes;
    heap->peak_bytes = heap->live_bytes;
    heap->peak_count++;
}

uint64_t heap_blocks_peak_error(const struct heap_blocks *blocks)
{
    uint64_t peak_bytes = blocks->record->peak_bytes;
    return max_u64(peak_bytes - blocks->sure_peak_bytes, blocks->most_bytes - peak_bytes);
}

/* The block stood for `before` live ones, and now stands for `now`. */
static inline void account(struct heap_blocks *blocks, struct heap_block block, uint32_t before,
                           uint32_t now)
{
    struct record_heap *heap = blocks->record;
    struct record_heap_tally *tally = block.tally;
    uint64_t count = (uint64_t)now - before;
    uint64_t bytes = count * (uint64_t)block.bytes;
    tally->peak_bytes = record_heap_tally_peak(heap, tally);
    tally->peak_count = heap->peak_count;
    tally->live_blocks += count;
    tally->live_bytes += bytes;
    heap->live_bytes += bytes;
    if (block.weight_bits) {
        blocks->sampled_bytes += bytes;
        blocks->variance += variance_of(block.bytes, now) - variance_of(block.bytes, before);
    }
    if (heap->live_bytes > blocks->sure_peak_bytes)
        note_peak(blocks);
    blocks->highest_bytes = max_u64(blocks->highest_bytes, heap->live_bytes);
}

/* `sign` is 1 as a block becomes live, and -1 as it is freed. */
static void note_change(struct heap_blocks *blocks, uintptr_t address, int32_t sign)
{
    __atomic_store_n(&blocks->cells.change_count, blocks->cells.change_count + 1, __ATOMIC_RELAXED);
    uint8_t *count_of_hash = &blocks->filter[heap_hash(address) >> (32 - HEAP_FILTER_BITS)];
    if (*count_of_hash < UINT8_MAX)
        __atomic_store_n(count_of_hash, (uint8_t)(*count_of_hash + sign), __ATOMIC_RELAXED);
}

/* NULL if no block has had a tag near it, or, with `makes`, if memory ran out. */
static struct heap_tag *tag_at(struct heap_blocks *blocks, uint32_t tag, bool makes)
{
    struct heap_tag **page = &blocks->tag_pages[tag >> HEAP_TAG_PAGE_BITS];
    if (!*page && makes)
        *page = memory_alloc(TAG_PAGE_BYTES);
    return *page ? *page + tag % (1U << HEAP_TAG_PAGE_BITS) : NULL;
}

static void free_keys(struct heap_tag *heap)
{
    memory_free(heap->keys, heap->capacity * sizeof *heap->keys);
    heap->keys = NULL;
    heap->count = heap->capacity = 0;
}

/* A block with this key, tag and mark, or NULL. */
static struct heap_block *find_tagged(struct heap_blocks *blocks, uint32_t key, uint32_t tag,
                                      bool mark)
{
    const struct heap_block_table *table = table_of(blocks, key);
    for (size_t slot = home_of(table, key); table->count && table->slots[slot].address;
         slot = after(table, slot)) {
        struct heap_block *block = &table->slots[slot];
        if (block->tag == tag && block->mark == mark && key_of(block->address) == key)
            return block;
    }
    return NULL;
}

/* Turning a block's mark over keeps it from being found twice. */
static void drop_stale_keys(struct heap_blocks *blocks, struct heap_tag *heap, uint32_t tag)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < heap->count; i++) {
        struct heap_block *block = find_tagged(blocks, heap->keys[i], tag, heap->mark);
        if (!block)
            continue;
        block->mark = !heap->mark;
        heap->keys[kept++] = heap->keys[i];
    }
    heap->count = kept;
    heap->mark = !heap->mark;
}

static void grow_keys(const struct heap_blocks *blocks, struct heap_tag *heap)
{
    uint32_t count = heap->count;
    uint32_t capacity = count ? count + count / 2 : FIRST_KEYS;
    bool is_large = count >= LARGE_COUNT &&
                    count >= (blocks->tables->capacity << HEAP_TABLE_BITS) / LARGE_SHARE;
    uint32_t *keys = is_large ? NULL : memory_alloc(capacity * sizeof *keys);
    if (keys && count)
        memcpy(keys, heap->keys, count * sizeof *keys);
    free_keys(heap);
    if (keys)
        *heap = (struct heap_tag){keys, count, capacity, heap->live_count, .mark = heap->mark};
    heap->is_large = !keys;
}

/* For a block that is about to go into its table. */
static __attribute__((noinline)) bool add_key(struct heap_blocks *blocks, struct heap_block *block)
{
    struct heap_tag *heap = tag_at(blocks, block->tag, true);
    if (!heap)
        return false;
    if (!heap->is_large && heap->count == heap->capacity) {
        if (heap->live_count < heap->capacity / 4 * 3)
            drop_stale_keys(blocks, heap, block->tag);
        else
            grow_keys(blocks, heap);
    }
    if (!heap->is_large)
        heap->keys[heap->count++] = key_of(block->address);
    heap->live_count++;
    block->mark = heap->mark;
    return true;
}

static void remove_key(struct heap_blocks *blocks, struct heap_block block)
{
    struct heap_tag *heap = tag_at(blocks, block.tag, false);
    if (!--heap->live_count) {
        heap->count = 0;
        heap->is_large = false;
    } else if (heap->count && heap->keys[heap->count - 1] == key_of(block.address)) {
        heap->count--;
    }
}

static uint32_t full_count(struct heap_block block)
{
    return UINT32_C(1) << block.weight_bits;
}

static void raise_count(struct heap_blocks *blocks, struct heap_young *young, uint32_t count)
{
    if (count > young->count) {
        heap_block_count(young->block, count - young->count);
        account(blocks, young->block, young->count, count);
        young->count = count;
    }
}

/* The site's thread may be adding to its figures. */
static void age(struct heap_blocks *blocks, struct heap_young *young)
{
    uint64_t later = excess_u64(young->site->allocations, young->site_allocations);
    if (young->block.bytes)
        later =
            min_u64(later, excess_u64(young->site->bytes, young->site_bytes) / young->block.bytes);
    raise_count(blocks, young, (uint32_t)min_u64(later + 1, full_count(young->block)));
}

static void forget_young(struct heap_blocks *blocks, struct heap_young *young)
{
    for (blocks->young_count--; young < blocks->young + blocks->young_count; young++)
        young[0] = young[1];
}

static void come_of_age(struct heap_blocks *blocks, struct heap_young *young)
{
    uintptr_t address = young->block.address;
    raise_count(blocks, young, full_count(young->block));
    slot_for(table_of(blocks, heap_hash(address)), address)->is_young = false;
    forget_young(blocks, young);
}

void heap_blocks_age(struct heap_blocks *blocks, const struct record_heap_site *site)
{
    for (uint32_t i = blocks->young_count; i--;) {
        struct heap_young *young = &blocks->young[i];
        if (site && young->site != site)
            continue;
        age(blocks, young);
        if (young->count == full_count(young->block))
            come_of_age(blocks, young);
    }
}

static inline __attribute__((always_inline)) bool add(struct heap_blocks *blocks,
                                                      struct heap_block block, uint32_t count)
{
    struct heap_block_table *table = table_of(blocks, heap_hash(block.address));
    if (heap_blocks_may_hold(blocks, block.address))
        heap_blocks_remove(blocks, block.address);
    if (!make_room(table) || (block.tag && !add_key(blocks, &block)))
        return false;
    *slot_for(table, block.address) = block;
    table->count++;
    account(blocks, block, 0, count);
    note_change(blocks, block.address, 1);
    return true;
}

bool heap_blocks_add(struct heap_blocks *blocks, struct heap_block block)
{
    block.is_young = false;
    return add(blocks, block, full_count(block));
}

static __attribute__((noinline)) bool add_young(struct heap_blocks *blocks, struct heap_young young)
{
    if (blocks->young_count == HEAP_MAX_YOUNG)
        come_of_age(blocks, blocks->young);
    young.block.is_young = true;
    if (!add(blocks, young.block, young.count))
        return false;
    blocks->young[blocks->young_count++] = young;
    return true;
}

bool heap_blocks_add_new(struct heap_blocks *blocks, struct heap_block block,
                         const struct record_heap_site *site)
{
    heap_block_count(block, 1);
    if (!block.weight_bits)
        return add(blocks, block, 1);
    heap_blocks_age(blocks, site);
    return add_young(blocks, (struct heap_young){block, site, site->allocations, site->bytes, 1});
}

/* Moves later blocks back, so that none has an empty slot between itself and its home. */
static void empty_slot(struct heap_block_table *table, size_t hole)
{
    for (size_t slot = after(table, hole); table->slots[slot].address; slot = after(table, slot)) {
        size_t home = home_of(table, key_of(table->slots[slot].address));
        if (hole < slot ? home > hole && home <= slot : home > hole || home <= slot)
            continue;
        table->slots[hole] = table->slots[slot];
        hole = slot;
    }
    table->slots[hole] = (struct heap_block){0};
    table->count--;
}

/* Returns how many live blocks it has come to stand for. Of those allocated it has its full share.
 */
static __attribute__((noinline)) uint32_t remove_young(struct heap_blocks *blocks,
                                                       uintptr_t address)
{
    struct heap_young *young = blocks->young;
    while (young->block.address != address)
        young++;
    age(blocks, young);
    uint32_t count = young->count;
    heap_block_count(young->block, full_count(young->block) - count);
    forget_young(blocks, young);
    return count;
}

const struct heap_block *heap_blocks_find(struct heap_blocks *blocks, uintptr_t address)
{
    const struct heap_block_table *table = table_of(blocks, heap_hash(address));
    const struct heap_block *slot = table->count && address ? slot_for(table, address) : NULL;
    return slot && slot->address ? slot : NULL;
}

struct heap_removal heap_blocks_remove(struct heap_blocks *blocks, uintptr_t address)
{
    struct heap_block_table *table = table_of(blocks, heap_hash(address));
    struct heap_block *slot =
        table->count && heap_blocks_may_hold(blocks, address) ? slot_for(table, address) : NULL;
    if (!slot || !slot->address)
        return (struct heap_removal){0};
    struct heap_block block = *slot;
    uint32_t count = block.is_young ? remove_young(blocks, address) : full_count(block);
    empty_slot(table, (size_t)(slot - table->slots));
    if (block.tag)
        remove_key(blocks, block);
    account(blocks, block, count, 0);
    note_change(blocks, address, -1);
    struct record_heap_frees *frees = block.tally->cell == heap_cells_current(&blocks->cells)
                                          ? NULL
                                          : heap_cells_frees(&blocks->cells, block.tally);
    if (frees) {
        frees->blocks += count;
        frees->bytes += count * (uint64_t)block.bytes;
    }
    return (struct heap_removal){block, count, frees};
}

bool heap_blocks_restore(struct heap_blocks *blocks, const struct heap_removal *removal)
{
    if (removal->frees) {
        removal->frees->blocks -= removal->count;
        removal->frees->bytes -= removal->count * (uint64_t)removal->block.bytes;
    }
    return heap_blocks_add(blocks, removal->block);
}

void heap_blocks_remove_tagged(struct heap_blocks *blocks, uint32_t tag)
{
    struct heap_tag *heap = tag_at(blocks, tag, false);
    if (!heap)
        return;
    while (heap->count) {
        const struct heap_block *block =
            find_tagged(blocks, heap->keys[heap->count - 1], tag, heap->mark);
        if (block)
            heap_blocks_remove(blocks, block->address); /* which takes its key away */
        else
            heap->count--;
    }
    for (size_t i = 0; i < COUNT_OF(blocks->tables) && heap->live_count; i++) {
        const struct heap_block_table *table = &blocks->tables[i];
        for (size_t slot = 0; slot < table->capacity; slot++)
            while (table->slots[slot].address && table->slots[slot].tag == tag)
                heap_blocks_remove(blocks, table->slots[slot].address);
    }
    free_keys(heap);
}

void heap_blocks_clear(struct heap_blocks *blocks)
{
    struct record_heap *record = blocks->record;
    for (size_t i = 0; i < COUNT_OF(blocks->tables); i++)
        memory_free(blocks->tables[i].slots,
                    blocks->tables[i].capacity * sizeof(struct heap_block));
    for (size_t i = 0; i < COUNT_OF(blocks->tag_pages); i++) {
        for (size_t j = 0; blocks->tag_pages[i] && j < 1 << HEAP_TAG_PAGE_BITS; j++)
            free_keys(&blocks->tag_pages[i][j]);
        memory_free(blocks->tag_pages[i], TAG_PAGE_BYTES);
        blocks->tag_pages[i] = NULL;
    }
    table_free(&blocks->cells.frees.index);
    blocks->cells.frees = (struct tallies){0};
    blocks->highest_bytes = blocks->variance = blocks->sampled_bytes = 0;
    blocks->sure_peak_bytes = blocks->most_bytes = 0;
    blocks->young_count = 0;
    memset(blocks->tables, 0, sizeof blocks->tables);
    memset(blocks->filter, 0, sizeof blocks->filter);
    *record = (struct record_heap){.flags = record->flags};
}
