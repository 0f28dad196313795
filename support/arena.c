/* support/arena.c: strings and containers that cannot fail. */
#include "support/arena.h"

#include "base/bytes.h"
#include "support/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct pair {
    uint64_t first, second;
};

void store_exhausted(void)
{
    fail("out of memory; close other programs, or read fewer recordings at once");
}

char *store_string(const char *bytes, size_t max_bytes)
{
    size_t length = strnlen(bytes, max_bytes);
    return memcpy(store_alloc(length + 1), bytes, length);
}

char *store_format(const char *format, ...)
{
    char short_string[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(short_string, sizeof short_string, format, arguments);
    va_end(arguments);
    need_memory(length >= 0);
    char *string = store_alloc((size_t)length + 1);
    if ((size_t)length < sizeof short_string)
        return memcpy(string, short_string, (size_t)length);
    va_start(arguments, format);
    vsnprintf(string, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return string;
}

void *store_extend(struct vector *vector, size_t count, size_t item_bytes)
{
    void *items = vector_extend(vector, count, item_bytes);
    need_memory(items || !count);
    return items;
}

static bool same_pair(const void *item, const void *key)
{
    return memcmp(item, key, sizeof(struct pair)) == 0;
}

static uint64_t pair_hash(struct pair pair)
{
    return hash_mix(hash_mix(1, pair.first), pair.second);
}

uint32_t *pair_value(struct table *table, uint64_t first, uint64_t second)
{
    struct pair key = {first, second};
    struct table_slot *slot = table_find(table, pair_hash(key), same_pair, &key);
    if (!slot) {
        void *item = memcpy(store_alloc(sizeof key), &key, sizeof key);
        need_memory(table_add(table, pair_hash(key), item, 0));
        slot = table_find(table, pair_hash(key), same_pair, &key);
    }
    return &slot->value;
}

uint32_t pair_find(const struct table *table, uint64_t first, uint64_t second)
{
    struct pair key = {first, second};
    const struct table_slot *slot = table_find(table, pair_hash(key), same_pair, &key);
    return slot ? slot->value : 0;
}
