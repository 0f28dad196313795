/* support/arena_blocks.c: memory that lasts as long as the process. */
#include "base/bytes.h"
#include "support/arena.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 1 << 18 };

struct block {
    struct block *previous;
    size_t free_words;
    uint64_t words[];
};

static struct block *newest;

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
