/* support/arena.h: memory for the command, which ends with an error when there is none. */
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include "base/printf_like.h"
#include "base/table.h"
#include "base/text.h"

#include <string.h>

/* Fails with "out of memory". */
_Noreturn void out_of_memory(void);

static inline void need_memory(bool allocated)
{
    if (!allocated)
        out_of_memory();
}

/* These return memory that lasts as long as the process. arena_alloc's is zeroed. */
void *arena_alloc(size_t bytes);
char *arena_string(const char *bytes, size_t max_bytes); /* stops at a terminator; adds one */
char *arena_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *arena_take(struct text *text); /* its contents; frees the text */

void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds `count` zeroed items to a vector and returns the first. */
void *must_extend(struct vector *vector, size_t count, size_t item_bytes);

/* Makes room for `count` more items, so that a long vector is not copied as it grows. */
void must_reserve(struct vector *vector, size_t count, size_t item_bytes);

/* Adds one zeroed item, without a call where there is room. */
static inline void *must_append(struct vector *vector, size_t item_bytes)
{
    size_t used = vector->count * item_bytes;
    if (!vector->items || used + item_bytes > vector->capacity_bytes)
        return must_extend(vector, 1, item_bytes);
    vector->count++;
    return memset((char *)vector->items + used, 0, item_bytes);
}
#define APPEND(vector, type) ((type *)must_append(vector, sizeof(type)))

/* The item at a position, after adding zeroed ones to a vector that is too short for that. */
static inline void *must_reach(struct vector *vector, size_t position, size_t item_bytes)
{
    if (position >= vector->count)
        must_extend(vector, position + 1 - vector->count, item_bytes);
    return (char *)vector->items + position * item_bytes;
}
#define ITEM_AT(vector, position, type) ((type *)must_reach(vector, position, sizeof(type)))

/* Uses a table as a map from two numbers to one. A new pair maps to 0. The result is valid until
   the next change. */
uint32_t *pair_value(struct table *table, uint64_t first, uint64_t second);

/* Returns 0 for a pair that is absent, and does not add it. */
uint32_t pair_find(const struct table *table, uint64_t first, uint64_t second);

/* Groups by a pair: the item of `list` that `index` maps it to. A new pair gets a new item, which
   the macro's last arguments initialise. */
void *pair_item(struct table *index, uint64_t first, uint64_t second, struct vector *list,
                const void *fresh, size_t item_bytes);
#define PAIR_ITEM(index, first, second, list, type, ...) \
    ((type *)pair_item(index, first, second, list, &(type){__VA_ARGS__}, sizeof(type)))

uint64_t hash_string(const char *string);

#endif
