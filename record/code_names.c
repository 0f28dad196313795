/* record/code_names.c: keeps each named function once, with no lock. */
#include "record/code_names.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "base/text.h"

#include <string.h>

/* The nodes form a search tree by the bits of a hash, and are only ever added. */
struct name_node {
    struct name_node *children[2];
    struct name_node *older;
    const struct record_named_function *record;
    uint64_t hash;
};

/* Builds the record that would stand for the function, less its id. */
static void encode(struct text *record, const struct named_function *function)
{
    const struct record_named_function head = {.flags = function->flags,
                                               .first_line = function->first_line};
    const char *strings[] = {function->name, function->file, function->language};
    text_add_bytes(record, (const char *)&head, sizeof head);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        const char *string = strings[i] ? strings[i] : "";
        size_t bytes = (size_t)min_u64(strlen(string) + 1, RECORD_MAX_CODE_TEXT_BYTES);
        char *field = vector_extend(&record->bytes, bytes, 1);
        record->failed |= !field;
        if (!field)
            return;
        text_copy_field(field, bytes, string);
        record->bytes.count -= bytes - (strlen(field) + 1);
    }
}

static struct name_node *make_node(struct code_names *names, struct vector *record, uint64_t hash)
{
    struct name_node *node = memory_alloc(sizeof *node);
    struct record_named_function *head = record->items;
    head->id = __atomic_add_fetch(&names->last_id, 1, __ATOMIC_RELAXED);
    if (node)
        node->record =
            record_append_alone(names->writer, RECORD_NAMED_FUNCTION, head, record->count);
    if (!node || !node->record) {
        __sync_bool_compare_and_swap(&names->last_id, head->id, head->id - 1);
        memory_free(node, sizeof *node);
        return NULL;
    }
    __atomic_add_fetch(&names->used_bytes, (uint32_t)(record->count + sizeof(struct record_chunk)),
                       __ATOMIC_RELAXED);
    node->hash = hash;
    node->older = __atomic_load_n(&names->newest, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&names->newest, &node->older, node, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    return node;
}

/* Compares all but the ids. It stops at a difference, and so inside the shorter record. */
static bool is_same(const struct record_named_function *known, const struct vector *record)
{
    size_t at = sizeof known->id;
    while (at < record->count && ((const char *)known)[at] == ((const char *)record->items)[at])
        at++;
    return at == record->count;
}

static uint32_t find_or_add(struct code_names *names, struct vector *record, bool may_add)
{
    uint64_t hash = hash_bytes(0, record->items, record->count);
    struct name_node **link = &names->root;
    struct name_node *made = NULL;
    for (uint64_t path = hash;; path <<= 1) {
        struct name_node *node = __atomic_load_n(link, __ATOMIC_ACQUIRE);
        if (!node && !made && (!may_add || !(made = make_node(names, record, hash))))
            return 0;
        if (!node && __atomic_compare_exchange_n(link, &node, made, false, __ATOMIC_ACQ_REL,
                                                 __ATOMIC_ACQUIRE))
            return made->record->id;
        if (node->hash == hash && is_same(node->record, record))
            return node->record->id;
        link = &node->children[path >> 63];
    }
}

static uint32_t id_of(struct code_names *names, const struct named_function *function, bool may_add)
{
    struct text record = {0};
    encode(&record, function);
    uint32_t id = record.failed ? 0 : find_or_add(names, &record.bytes, may_add);
    text_free(&record);
    return id;
}

/* A JIT may invent names without end, and a recording that is full cannot be read. */
uint32_t code_names_add(struct code_names *names, const struct named_function *function)
{
    const struct named_function rest = {.name = "[names left out]", .language = function->language};
    bool has_room = __atomic_load_n(&names->used_bytes, __ATOMIC_RELAXED) < CODE_NAMES_MAX_BYTES;
    uint32_t id = id_of(names, function, has_room);
    return id || has_room ? id : id_of(names, &rest, true);
}

void code_names_close(struct code_names *names)
{
    for (struct name_node *node = names->newest, *older = NULL; node; node = older) {
        older = node->older;
        memory_free(node, sizeof *node);
    }
    *names = (struct code_names){0};
}
