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

void out_of_memory(void)
{
    fail("out of memory; close other programs, or read fewer recordings at once");
}

char *arena_string(const char *bytes, size_t max_bytes)
{
    size_t length = strnlen(bytes, max_bytes);
    return memcpy(arena_alloc(length + 1), bytes, length);
}

PRINTF_LIKE(1, 0) static char *format_list(const char *format, va_list arguments)
{
    char short_string[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(short_string, sizeof short_string, format, arguments);
    need_memory(length >= 0);
    char *string = arena_alloc((size_t)length + 1);
    if ((size_t)length < sizeof short_string)
        memcpy(string, short_string, (size_t)length);
    else
        vsnprintf(string, (size_t)length + 1, format, again);
    va_end(again);
    return string;
}

char *arena_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = format_list(format, arguments);
    va_end(arguments);
    return string;
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add(text, format_list(format, arguments));
    va_end(arguments);
}

char *arena_take(struct text *text)
{
    need_memory(!text->failed);
    char *copy = arena_string(text_string(text), text->bytes.count);
    text_free(text);
    return copy;
}

void *must_extend(struct vector *vector, size_t count, size_t item_bytes)
{
    void *items = vector_extend(vector, count, item_bytes);
    need_memory(items || !count);
    return items;
}

void must_reserve(struct vector *vector, size_t count, size_t item_bytes)
{
    need_memory(vector_reserve(vector, count, item_bytes));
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
        void *item = memcpy(arena_alloc(sizeof key), &key, sizeof key);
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

void *pair_item(struct table *index, uint64_t first, uint64_t second, struct vector *list,
                const void *fresh, size_t item_bytes)
{
    uint32_t *position = pair_value(index, first, second);
    if (!*position) {
        need_memory(vector_push(list, fresh, item_bytes));
        *position = (uint32_t)list->count;
    }
    return (char *)list->items + (*position - 1) * item_bytes;
}

uint64_t hash_string(const char *string)
{
    size_t length = strlen(string);
    return hash_bytes(length, (const uint8_t *)string, length);
}
