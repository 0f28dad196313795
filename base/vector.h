/* base/vector.h: a growing array, and sorting, with no C library behind them. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include <stdbool.h>
#include <stddef.h>

/* All zeros is an empty vector. Every call on one vector passes the same item size. */
struct vector {
    void *items;
    size_t count;
    size_t capacity_bytes;
};

/* Loops with `item` pointing to each item in turn. The vector must not grow meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type and a name cannot have them */
#define FOR_EACH(type, item, vector)   \
    for (type *item = (vector)->items; \
         (vector)->count && item < (type *)(vector)->items + (vector)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes room for `count` more items. Returns false if memory ran out. Items may move. */
bool vector_reserve(struct vector *vector, size_t count, size_t item_bytes);

/* Adds `count` zeroed items and returns the first, or NULL if memory ran out. Items may move. */
void *vector_extend(struct vector *vector, size_t count, size_t item_bytes);

/* Adds a copy of `item`. Returns false if memory ran out. */
bool vector_push(struct vector *vector, const void *item, size_t item_bytes);

/* Leaves the vector empty. */
void vector_free(struct vector *vector);

/* A stable sort. Returns false, with the order unchanged, if memory ran out. */
bool vector_sort(struct vector *vector, size_t item_bytes,
                 bool (*before)(const void *a, const void *b));

#endif
