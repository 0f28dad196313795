/* record/tallies.c: stores each stack and each tally once. */
#include "record/tallies.h"

#include "base/bytes.h"

#include <string.h>

/* Both kinds of record start with their key. */
enum { KEY_BYTES = 16 };
_Static_assert(sizeof(struct record_frame) == KEY_BYTES, "a frame is all key");
_Static_assert(offsetof(struct record_tally, samples) == KEY_BYTES, "the figures follow the key");

void tallies_open(struct tallies *tallies, struct record_writer *writer)
{
    *tallies = (struct tallies){.writer = writer,
                                .frame_stream = {RECORD_FRAME, sizeof(struct record_frame), NULL},
                                .tally_stream = {RECORD_TALLY, sizeof(struct record_tally), NULL}};
}

void tallies_close(struct tallies *tallies)
{
    table_free(&tallies->frames);
    table_free(&tallies->rows);
    vector_free(&tallies->frame_list);
}

static bool same_key(const void *item, const void *key)
{
    return memcmp(item, key, KEY_BYTES) == 0;
}

static struct table_slot intern(struct record_writer *writer, struct record_stream *stream,
                                struct table *table, const void *record)
{
    uint64_t hash = hash_bytes(0, record, KEY_BYTES);
    const struct table_slot *found = table_find(table, hash, same_key, record);
    if (found)
        return *found;
    void *added = table_reserve(table) ? record_append(writer, stream, record) : NULL;
    if (!added)
        return (struct table_slot){0};
    uint32_t number = (uint32_t)table->count + 1;
    table_add(table, hash, added, number);
    return (struct table_slot){added, 0, number};
}

uint32_t tallies_frame(struct tallies *tallies, struct record_frame frame)
{
    struct vector *list = &tallies->frame_list;
    if (list->count == tallies->frames.count && !vector_extend(list, 1, sizeof(void *)))
        return 0;
    struct table_slot slot =
        intern(tallies->writer, &tallies->frame_stream, &tallies->frames, &frame);
    if (slot.value)
        ((void **)list->items)[slot.value - 1] = slot.item;
    return slot.value;
}

const struct record_frame *tallies_frame_at(const struct tallies *tallies, uint32_t number)
{
    return number ? recording_item(&tallies->frame_list, number - 1) : NULL;
}

struct record_tally *tallies_row(struct tallies *tallies, struct record_tally key, uint32_t *number)
{
    struct table_slot slot = intern(tallies->writer, &tallies->tally_stream, &tallies->rows, &key);
    *number = slot.value;
    return slot.item;
}

void tallies_zero(struct tallies *tallies)
{
    for (size_t i = 0; i < tallies->rows.capacity; i++) {
        struct record_tally *tally = tallies->rows.slots[i].item;
        if (tally)
            tally->samples = tally->cpu_ns = tally->wall_ns = 0;
    }
}
