/* support/sort.c: a radix sort, from the most significant digit. */
#include "support/sort.h"

#include "base/bytes.h"
#include "support/arena.h"

#include <string.h>

enum { BUCKETS = 512, FEW = 24 };

struct keyed {
    uint64_t value;
    uint32_t group;
    uint32_t position; /* of its item */
};

static bool is_before(const struct keyed *a, const struct keyed *b)
{
    return a->group != b->group ? a->group < b->group : a->value < b->value;
}

static void sort_few(struct keyed *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct keyed moved = keys[i];
        size_t at = i;
        for (; at && is_before(&moved, &keys[at - 1]); at--)
            keys[at] = keys[at - 1];
        keys[at] = moved;
    }
}

static uint64_t value_of(const struct keyed *key, bool by_group)
{
    return by_group ? key->group : key->value;
}

/* Each level of recursion narrows the range of values to a bucket's, so there are at most 13. */
static void sort_part(struct keyed *keys, struct keyed *scratch, size_t count, bool by_group)
{
    if (count <= FEW) {
        sort_few(keys, count);
        return;
    }
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++) {
        least = min_u64(least, value_of(&keys[i], by_group));
        most = max_u64(most, value_of(&keys[i], by_group));
    }
    if (least == most) {
        if (by_group)
            sort_part(keys, scratch, count, false);
        return;
    }
    uint32_t shift = 0;
    while ((most - least) >> shift >= BUCKETS)
        shift++;
    size_t ends[BUCKETS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        ends[((value_of(&keys[i], by_group) - least) >> shift) + 1]++;
    for (size_t i = 1; i < BUCKETS; i++)
        ends[i] += ends[i - 1];
    for (size_t i = 0; i < count; i++)
        scratch[ends[(value_of(&keys[i], by_group) - least) >> shift]++] = keys[i];
    memcpy(keys, scratch, count * sizeof *keys);
    for (size_t i = 0, first = 0; first < count; first = ends[i++])
        if (ends[i] - first > 1)
            sort_part(keys + first, scratch, ends[i] - first, by_group);
}

void sort_by_key(struct vector *items, size_t item_bytes, sort_key_of *key_of, const void *context)
{
    struct vector list = {0};
    struct vector sorted = {0};
    size_t count = items->count;
    need_memory(count <= UINT32_MAX);
    must_reserve(&list, count, sizeof(struct keyed));
    must_reserve(&sorted, count, (size_t)max_u64(item_bytes, sizeof(struct keyed)));
    struct keyed *keys = list.items;
    for (uint32_t i = 0; i < count; i++) {
        struct sort_key key = key_of((const char *)items->items + i * item_bytes, context);
        keys[i] = (struct keyed){key.value, key.group, i};
    }
    sort_part(keys, sorted.items, count, true);
    for (; sorted.count < count; sorted.count++)
        memcpy((char *)sorted.items + sorted.count * item_bytes,
               (const char *)items->items + keys[sorted.count].position * item_bytes, item_bytes);
    vector_free(&list);
    vector_free(items);
    *items = sorted;
}
