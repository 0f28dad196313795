/* base/vector.c: a growing array, and sorting. */
#include "base/vector.h"

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

enum { FIRST_CAPACITY_BYTES = 256 };

bool vector_reserve(struct vector *vector, size_t count, size_t item_bytes)
{
    size_t used = vector->count * item_bytes;
    size_t added = 0;
    if (__builtin_mul_overflow(count, item_bytes, &added) || added > SIZE_MAX / 2 - used)
        return false;
    size_t needed = used + added;
    if (needed > vector->capacity_bytes || !vector->items) {
        size_t capacity = FIRST_CAPACITY_BYTES;
        while (capacity < needed)
            capacity *= 2;
        void *items = memory_alloc(capacity);
        if (!items)
            return false;
        if (vector->items)
            memcpy(items, vector->items, used);
        memory_free(vector->items, vector->capacity_bytes);
        vector->items = items;
        vector->capacity_bytes = capacity;
    }
    return true;
}

void *vector_extend(struct vector *vector, size_t count, size_t item_bytes)
{
    if (!vector_reserve(vector, count, item_bytes))
        return NULL;
    uint8_t *added = (uint8_t *)vector->items + vector->count * item_bytes;
    vector->count += count;
    return memset(added, 0, count * item_bytes);
}

bool vector_push(struct vector *vector, const void *item, size_t item_bytes)
{
    void *place = vector_extend(vector, 1, item_bytes);
    if (place)
        memcpy(place, item, item_bytes);
    return place != NULL;
}

void vector_free(struct vector *vector)
{
    memory_free(vector->items, vector->capacity_bytes);
    *vector = (struct vector){0};
}

static void merge_sort(uint8_t *items, uint8_t *scratch, size_t count, size_t item_bytes,
                       bool (*before)(const void *, const void *))
{
    if (count < 2)
        return;
    size_t left_bytes = count / 2 * item_bytes;
    uint8_t *right = items + left_bytes;
    uint8_t *end = items + count * item_bytes;
    merge_sort(items, scratch, count / 2, item_bytes, before);
    merge_sort(right, scratch, count - count / 2, item_bytes, before);
    if (!before(right, right - item_bytes))
        return;
    memcpy(scratch, items, left_bytes);
    for (uint8_t *left = scratch; left < scratch + left_bytes; items += item_bytes) {
        uint8_t **source = right < end && before(right, left) ? &right : &left;
        memcpy(items, *source, item_bytes);
        *source += item_bytes;
    }
}

bool vector_sort(struct vector *vector, size_t item_bytes,
                 bool (*before)(const void *a, const void *b))
{
    if (vector->count < 2)
        return true;
    size_t scratch_bytes = vector->count / 2 * item_bytes;
    uint8_t *scratch = memory_alloc(scratch_bytes);
    if (!scratch)
        return false;
    merge_sort(vector->items, scratch, vector->count, item_bytes, before);
    memory_free(scratch, scratch_bytes);
    return true;
}
