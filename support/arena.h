/* support/arena.h: memory for the command, which ends with an error when there is none. */
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include "base/printf_like.h"
#include "base/table.h"
#include "base/vector.h"

/* Fails with "out of memory". */
_Noreturn void store_exhausted(void);

static inline void need_memory(bool allocated)
{
    if (!allocated)
        store_exhausted();
}

/* These three return memory that lasts as long as the process. store_alloc's is zeroed. */
void *store_alloc(size_t bytes);
char *store_string(const char *bytes, size_t max_bytes); /* stops at a terminator; adds one */
char *store_format(const char *format, ...) PRINTF_LIKE(1, 2);

/* Adds `count` zeroed items to a vector and returns the first. */
void *store_extend(struct vector *vector, size_t count, size_t item_bytes);
#define APPEND(vector, type) ((type *)store_extend(vector, 1, sizeof(type)))

/* Uses a table as a map from two numbers to one. A new pair maps to 0. The result is valid until
   the next change. */
uint32_t *pair_value(struct table *table, uint64_t first, uint64_t second);

/* Returns 0 for a pair that is absent, and does not add it. */
uint32_t pair_find(const struct table *table, uint64_t first, uint64_t second);

#endif
