/* support/arena_blocks.c: memory that lasts as long as the process, and the scratch arena. */
#include "base/bytes.h"
#include "support/arena.h"
#include "support/scratch.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 18 };

struct block {
    struct block *previous;
    size_t free_words;
    uint64_t words[];
};

static struct block *newest; /* of the arena in use */
static struct block *newest_of_other;
static bool uses_scratch;

bool scratch_use(bool is_wanted)
{
    bool was_used = uses_scratch;
    if (is_wanted != was_used) {
        struct block *other = newest_of_other;
        newest_of_other = newest;
        newest = other;
    }
    uses_scratch = is_wanted;
    return was_used;
}

void scratch_free(void)
{
    bool was_used = scratch_use(true);
    for (struct block *block; (block = newest) != NULL; free(block))
        newest = block->previous;
    scratch_use(was_used);
}

void *arena_alloc(size_t bytes)
{
    size_t words = bytes / sizeof(uint64_t) + (bytes % sizeof(uint64_t) != 0);
    if (!newest || newest->free_words < words) {
        size_t capacity = (size_t)max_u64(words, BLOCK_BYTES / sizeof(uint64_t));
        struct block *block = calloc(1, sizeof *block + capacity * sizeof(uint64_t));
        need_memory(block != NULL);
        block->previous = newest;
        block->free_words = capacity;
        newest = block;
    }
    newest->free_words -= words;
    return newest->words + newest->free_words;
}
