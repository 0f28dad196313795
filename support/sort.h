/* support/sort.h: sorts many items by whole numbers, in linear time. */
#ifndef SUPPORT_SORT_H
#define SUPPORT_SORT_H

#include "base/vector.h"

#include <stdint.h>

/* Items go by group, and then by value. */
struct sort_key {
    uint32_t group;
    uint64_t value;
};

typedef struct sort_key sort_key_of(const void *item, const void *context);

/* A stable sort, of no more than UINT32_MAX items. They move. */
void sort_by_key(struct vector *items, size_t item_bytes, sort_key_of *key_of, const void *context);

#endif
