/* record/heap_blocks.h: the live heap blocks that have a stack, and what they add to the recording:
   live bytes, leaks and the peak. For one thread at a time, but for heap_blocks_may_hold. */
#ifndef RECORD_HEAP_BLOCKS_H
#define RECORD_HEAP_BLOCKS_H

#include "base/dice.h"
#include "record/heap_cells.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    HEAP_FILTER_BITS = 18,
    HEAP_TABLE_BITS = 6,
    HEAP_TAG_BITS = 17,
    HEAP_TAG_PAGE_BITS = 8,
    HEAP_MAX_YOUNG = 64,
    /* A site's gap between sampled bytes is this fraction of its bytes so far, up to the second. */
    HEAP_GAP_DIVISOR = 8192,
    HEAP_MAX_GAP_BITS = 19
};

#define HEAP_MAX_BLOCK_BYTES ((UINT64_C(1) << 40) - 1)

struct heap_block {
    uintptr_t address; /* 0 in an empty slot */
    struct record_heap_tally *tally;
    uint64_t bytes : 40;
    uint64_t weight_bits : 5;     /* it stands for 2^weight_bits blocks of its size */
    uint64_t tag : HEAP_TAG_BITS; /* of its Win32 heap, or 0 */
    uint64_t mark : 1;            /* these two are the table's own */
    uint64_t is_young : 1;
};

/* Linear probing. It grows by a third when it is four fifths full, so a block takes at most 40
   bytes of it, or 27 on i686. */
struct heap_block_table {
    struct heap_block *slots;
    size_t capacity, count;
};

/* Finds the blocks of one Win32 heap, in at most 8 bytes each. It may also have keys of freed ones.
 */
struct heap_tag {
    uint32_t *keys;
    uint32_t count, capacity, live_count;
    bool mark;     /* of each of its blocks */
    bool is_large; /* it has no keys, as so many blocks are its own that all may be looked at */
};

/* A sampled block cannot stand for more blocks than its site has allocated from it on. Counted in
   full at once, one that is freed the next moment would raise the peak by a whole gap. */
struct heap_young {
    struct heap_block block;
    const struct record_heap_site *site;
    uint64_t site_allocations, site_bytes; /* with itself */
    uint32_t count;                        /* that it stands for so far */
};

/* What heap_blocks_restore needs. All zeros if there was no block. */
struct heap_removal {
    struct heap_block block;
    uint32_t count;
    struct record_heap_frees *frees;
};

/* Set `record`, and zero the rest. */
struct heap_blocks {
    struct record_heap *record;
    uint64_t highest_bytes; /* that have been live since its user last lowered this */
    struct heap_block_table tables[1 << HEAP_TABLE_BITS]; /* several, so that each grows quickly */
    uint64_t sampled_bytes;                               /* the live bytes that are estimated */
    uint64_t variance;                                    /* that sampling gives the live bytes */
    uint64_t sure_peak_bytes; /* the peak's lower bound; see note_peak */
    uint64_t most_bytes;      /* the highest estimate ever */
    struct heap_cells cells;
    struct heap_tag *tag_pages[1 << (HEAP_TAG_BITS - HEAP_TAG_PAGE_BITS)];
    uint32_t young_count;
    struct heap_young young[HEAP_MAX_YOUNG]; /* the oldest first */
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

/* Adds so many allocations of a block's size to its tally. */
static inline void heap_block_count(struct heap_block block, uint32_t count)
{
    block.tally->allocations += count;
    block.tally->bytes += count * (uint64_t)block.bytes;
}

/* Makes a block live, in place of any at its address. Returns false if memory ran out. */
bool heap_blocks_add(struct heap_blocks *blocks, struct heap_block block);

/* Likewise for a block that its site has just counted, and counts it in its tally. */
bool heap_blocks_add_new(struct heap_blocks *blocks, struct heap_block block,
                         const struct record_heap_site *site);

/* Brings up to date what young blocks stand for: those of one site, or with NULL all. */
void heap_blocks_age(struct heap_blocks *blocks, const struct record_heap_site *site);

/* The live block at that address, or NULL. Good until the next change. */
const struct heap_block *heap_blocks_find(struct heap_blocks *blocks, uintptr_t address);

/* Frees a block, if there is one. */
struct heap_removal heap_blocks_remove(struct heap_blocks *blocks, uintptr_t address);

/* Undoes that. Returns false if memory ran out. */
bool heap_blocks_restore(struct heap_blocks *blocks, const struct heap_removal *removal);

/* Frees the blocks of one Win32 heap, in a time that goes by their number. */
void heap_blocks_remove_tagged(struct heap_blocks *blocks, uint32_t tag);

/* How far sampling may have moved the peak. */
uint64_t heap_blocks_peak_error(const struct heap_blocks *blocks);

/* Forgets every block, and sets the record's figures to 0. Leaves the tallies as they are. */
void heap_blocks_clear(struct heap_blocks *blocks);

#endif
