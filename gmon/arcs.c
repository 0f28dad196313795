/* gmon/arcs.c: one thread's call counts. */
#include "gmon/arcs.h"

#include "base/bytes.h"
#include "base/memory.h"

_Static_assert(offsetof(struct arc_table, mask) == ARCS_MASK, "read by assembly");
_Static_assert(offsetof(struct arc_table, muted) == ARCS_MUTED, "read by assembly");
_Static_assert(offsetof(struct arc_table, paused) == ARCS_PAUSED, "read by assembly");
_Static_assert(offsetof(struct arc_table, slots) == ARCS_SLOTS, "read by assembly");
_Static_assert(offsetof(struct arc_table, detour) == ARCS_DETOUR, "read by assembly");
_Static_assert(offsetof(struct record_arc, from_address) == ARC_FROM, "read by assembly");
_Static_assert(offsetof(struct record_arc, to_address) == ARC_TO, "read by assembly");
_Static_assert(offsetof(struct record_arc, count) == ARC_COUNT, "written by assembly");

enum {
    FIRST_SLOTS = 256,
    MAX_SLOTS = 1 << 27,
    SLOTS_PER_ARC = 4, /* at least, so that most arcs get their home slot */
    TAIL_SLOTS = 64    /* probing never wraps; it ends here, at a last slot that stays empty */
};

static struct record_arc empty;
static struct record_arc *const no_slots[] = {&empty};

void arc_table_init(struct arc_table *table)
{
    *table = (struct arc_table){.slots = no_slots,
                                .stream = {RECORD_ARC, sizeof(struct record_arc), NULL}};
}

void arc_table_open(struct arc_table *table)
{
    if (table->slot_count)
        __atomic_store_n(&table->mask, (table->slot_count - 1) * 4, __ATOMIC_SEQ_CST);
}

static uint32_t first_probe(uint32_t slot_count, uint64_t from_address, uint64_t to_address)
{
    uint32_t hash =
        ((uint32_t)to_address * ARCS_MULTIPLIER + (uint32_t)from_address) * ARCS_MULTIPLIER;
    return ((hash ^ hash >> 16) >> 2 & (slot_count - 1)) + 1;
}

/* The arc's slot, or the empty one at which the search for it ends. */
static uint32_t probe(struct record_arc *const *slots, uint32_t slot_count, uint64_t from_address,
                      uint64_t to_address)
{
    uint32_t i = first_probe(slot_count, from_address, to_address);
    while (slots[i] != &empty &&
           (slots[i]->from_address != from_address || slots[i]->to_address != to_address))
        i++;
    return i;
}

struct record_arc *arc_table_find(const struct arc_table *table, uint64_t from_address,
                                  uint64_t to_address)
{
    if (!table->slot_count)
        return NULL;
    struct record_arc *arc =
        arc_table_at_home(table, (uintptr_t)from_address, (uintptr_t)to_address);
    if (!arc)
        arc = table->slots[probe(table->slots, table->slot_count, from_address, to_address)];
    return arc == &empty ? NULL : arc;
}

/* An arc that finds no slot is still counted, through the C code. */
static void place_away(struct record_arc **slots, uint32_t slot_count, struct record_arc *arc)
{
    uint32_t i = probe(slots, slot_count, arc->from_address, arc->to_address);
    if (i < slot_count + TAIL_SLOTS - 1)
        slots[i] = arc;
}

static void place(struct record_arc **slots, uint32_t slot_count, struct record_arc *arc)
{
    uint32_t home = arc_home_slot(slot_count, arc->from_address, arc->to_address);
    if (home && (slots[home] == &empty || slots[home] == arc))
        slots[home] = arc;
    else
        place_away(slots, slot_count, arc);
}

/* The arc keeps its other slot too: emptying that would cut short the search for others. */
void arc_table_review(struct arc_table *table, struct record_arc *arc)
{
    uint32_t home = arc_home_slot(table->slot_count, arc->from_address, arc->to_address);
    struct record_arc *tenant = table->slots[home];
    if (!home || tenant->count >= arc->count)
        return;
    table->own_slots[home] = arc;
    if (tenant != &empty)
        place_away(table->own_slots, table->slot_count, tenant);
}

static void clear(struct record_arc **slots, uint32_t slot_count)
{
    for (uint32_t i = 0; i < slot_count + TAIL_SLOTS; i++)
        slots[i] = &empty;
}

/* The old slots are never freed: a Cygwin signal handler can run, and add arcs, while its thread
   is halfway through the assembly. Together they are smaller than the new ones. */
static void grow(struct arc_table *table)
{
    uint32_t slot_count = table->slot_count ? table->slot_count * 4 : FIRST_SLOTS;
    struct record_arc **slots =
        slot_count <= MAX_SLOTS ? memory_alloc((slot_count + TAIL_SLOTS) * sizeof(void *)) : NULL;
    if (!slots)
        return;
    clear(slots, slot_count);
    for (uint32_t i = 0; table->own_slots && i < table->slot_count + TAIL_SLOTS; i++)
        if (table->own_slots[i] != &empty)
            place(slots, slot_count, table->own_slots[i]);
    table->slots = table->own_slots = slots;
    table->slot_count = slot_count;
}

static bool same_ends(const void *item, const void *key)
{
    const struct record_arc *a = item;
    const struct record_arc *b = key;
    return a->from_address == b->from_address && a->to_address == b->to_address &&
           a->from_module == b->from_module && a->to_module == b->to_module &&
           a->import == b->import;
}

static struct record_arc *record_of(struct arc_table *table, struct record_writer *writer,
                                    const struct record_arc *ends)
{
    uint64_t hash = hash_mix(hash_mix(ends->to_module, ends->from_address), ends->to_address);
    const struct table_slot *known = table_find(&table->all, hash, same_ends, ends);
    if (known)
        return known->item;
    bool needs_chunk = record_stream_is_full(&table->stream);
    if (!table_reserve(&table->all) ||
        (needs_chunk && !vector_extend(&table->chunks, 1, sizeof(void *))))
        return NULL;
    table->chunks.count -= needs_chunk;
    struct record_arc *arc = record_append(writer, &table->stream, ends);
    if (arc && needs_chunk) {
        table->stream.chunk->owner = table->owner;
        vector_push(&table->chunks, &table->stream.chunk, sizeof(void *));
    }
    if (arc)
        table_add(&table->all, hash, arc, 0);
    return arc;
}

void arc_table_set_owner(struct arc_table *table, struct record_owner owner)
{
    table->owner = owner;
    FOR_EACH (struct record_chunk *, chunk, &table->chunks)
        (*chunk)->owner = owner;
}

uint64_t arc_table_bytes(const struct arc_table *table)
{
    uint64_t bytes = 0;
    FOR_EACH (struct record_chunk *, chunk, &table->chunks)
        bytes += (*chunk)->bytes;
    return bytes;
}

static void move_count(struct record_arc *arc, struct arc_table *sum, struct record_writer *writer)
{
    struct record_arc ends = *arc;
    uint64_t count = ends.count;
    ends.count = 0;
    struct record_arc *total = record_of(sum, writer, &ends);
    arc->count = 0;
    record_count(total ? &total->count : &writer->header->lost_calls, count);
}

void arc_table_move_counts(struct arc_table *table, struct arc_table *sum,
                           struct record_writer *writer)
{
    FOR_EACH (struct record_chunk *, chunk, &table->chunks) {
        struct record_arc *arcs = (struct record_arc *)(*chunk + 1);
        for (uint32_t i = 0; (*chunk)->type == RECORD_ARC && i < (*chunk)->count; i++)
            if (arcs[i].count)
                move_count(&arcs[i], sum, writer);
    }
}

struct record_arc *arc_table_add(struct arc_table *table, struct record_writer *writer,
                                 const struct record_arc *ends)
{
    arc_table_close(table);
    struct record_arc *arc = record_of(table, writer, ends);
    if (!arc)
        return NULL;
    if (table->arc_count >= table->slot_count / SLOTS_PER_ARC)
        grow(table);
    if (table->arc_count < table->slot_count / 2) {
        place(table->own_slots, table->slot_count, arc);
        table->arc_count++;
    }
    return arc;
}

void arc_table_forget_addresses(struct arc_table *table)
{
    if (table->arc_count)
        clear(table->own_slots, table->slot_count);
    table->arc_count = 0;
}

void arc_table_forget_records(struct arc_table *table)
{
    arc_table_forget_addresses(table);
    table_clear(&table->all);
    table->stream.chunk = NULL;
    table->chunks.count = 0;
}
