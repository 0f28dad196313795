/* record/heap_blocks.h: the live heap blocks that have a stack, and what they add to the recording:
   live bytes, leaks and the peak. For one thread at a time, but for heap_blocks_may_hold. */
#ifndef RECORD_HEAP_BLOCKS_H
#define RECORD_HEAP_BLOCKS_H

#include "base/dice.h"
#include "record/format.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    HEAP_FILTER_BITS = 18,
    HEAP_TABLE_BITS = 6,
    HEAP_TAG_BITS = 17,
    HEAP_TAG_COUNTS = 1024,
    /* A site's gap between sampled bytes is this fraction of its bytes so far, up to the second. */
    HEAP_GAP_DIVISOR = 8192,
    HEAP_MAX_GAP_BITS = 19
};

#define HEAP_MAX_BLOCK_BYTES ((UINT64_C(1) << 42) - 1)

struct heap_block {
    uintptr_t address; /* 0 in an empty slot */
    struct record_heap_tally *tally;
    uint64_t bytes : 42;
    uint64_t weight_bits : 5;     /* it stands for 2^weight_bits blocks of its size */
    uint64_t tag : HEAP_TAG_BITS; /* of its Win32 heap, or 0 */
};

/* Linear probing. It grows by half when it is four fifths full, so a block takes at most 45 bytes
   of it, or 30 on i686. */
struct heap_block_table {
    struct heap_block *slots;
    size_t capacity, count;
};

/* Set `record`, and zero the rest. */
struct heap_blocks {
    struct record_heap *record;
    uint64_t highest_bytes; /* that have been live since its user last lowered this */
    struct heap_block_table tables[1 << HEAP_TABLE_BITS]; /* several, so that each grows quickly */
    uint32_t tag_counts[HEAP_TAG_COUNTS];
    /* How many blocks have each hash. A count that reaches the top stays there. */
    uint8_t filter[1 << HEAP_FILTER_BITS];
};

/* An allocation is sampled with the probability 2^-bits, about its share of the gap. Since that is
   fixed before the roll, weighing a sampled one by 2^bits leaves no bias. */
static inline uint32_t heap_weight_bits(uint64_t site_bytes, size_t bytes)
{
    const uint64_t most = (uint64_t)HEAP_GAP_DIVISOR << HEAP_MAX_GAP_BITS;
    uint32_t gap = (uint32_t)((site_bytes < most ? site_bytes : most) / HEAP_GAP_DIVISOR);
    return bytes < gap ? (uint32_t)(__builtin_clz((uint32_t)bytes | 1) - __builtin_clz(gap)) : 0;
}

static inline bool heap_roll(struct dice *dice, uint32_t weight_bits)
{
    return dice_roll(dice, UINT32_C(1) << weight_bits) == 0;
}

static inline uint32_t heap_hash(uintptr_t address)
{
    uint64_t wide = address;
    return (uint32_t)(wide >> 3 ^ wide >> 35) * 0x9e3779b1U;
}

/* Any thread that owns the block. False only if it is surely not there. */
static inline bool heap_blocks_may_hold(const struct heap_blocks *blocks, uintptr_t address)
{
    return __atomic_load_n(&blocks->filter[heap_hash(address) >> (32 - HEAP_FILTER_BITS)],
                           __ATOMIC_RELAXED) != 0;
}

/* Makes a block live, in place of any at its address. Returns false if memory ran out. */
bool heap_blocks_add(struct heap_blocks *blocks, struct heap_block block);

/* Frees a block and returns it, or zeros if there is none. */
struct heap_block heap_blocks_remove(struct heap_blocks *blocks, uintptr_t address);

void heap_blocks_remove_tagged(struct heap_blocks *blocks, uint32_t tag);

/* Forgets every block, and sets the record's figures to 0. Leaves the tallies as they are. */
void heap_blocks_clear(struct heap_blocks *blocks);

#endif
