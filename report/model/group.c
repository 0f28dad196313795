/* report/model/group.c: sums a measure over a tree of places. */
#include "report/model/group.h"

#include "base/bytes.h"
#include "support/arena.h"

#include <string.h>

static struct groups *empty_groups(const struct profile *profile)
{
    struct groups *groups = arena_alloc(sizeof *groups);
    groups->profile = profile;
    groups->older = profile->groups->newest;
    profile->groups->newest = groups;
    groups_add_row(groups, (struct row){.name = "", .is_left_out = true});
    return groups;
}

struct groups *groups_new(const struct profile *profile)
{
    struct groups *groups = empty_groups(profile);
    APPEND(&groups->places, struct place);
    must_extend(&groups->leaves, profile->tallies.count, sizeof(uint32_t));
    return groups;
}

struct groups *groups_derive(const struct groups *source)
{
    struct groups *groups = empty_groups(source->profile);
    struct place *place = must_extend(&groups->places, source->places.count, sizeof *place);
    FOR_EACH (const struct place, original, &source->places)
        *place++ = (struct place){.parent = original->parent, .owner = original->owner};
    groups->source = source->source ? source->source : source;
    groups->is_of_code = source->is_of_code;
    return groups;
}

uint32_t groups_add_row(struct groups *groups, struct row row)
{
    row.groups = groups;
    row.position = (uint32_t)groups->rows.count;
    *APPEND(&groups->rows, struct row) = row;
    return row.position;
}

uint32_t groups_row(struct groups *groups, struct row row)
{
    uint64_t rest = hash_mix(hash_mix(0, (uintptr_t)row.file), (uint64_t)row.rva << 32 | row.lock);
    uint32_t *position = pair_value(&groups->row_index, (uint64_t)row.number << 32 | row.line,
                                    hash_mix(rest, (uint64_t)row.thread << 32 | row.call));
    if (!*position)
        *position = groups_add_row(groups, row);
    return *position;
}

uint32_t groups_place(struct groups *groups, uint32_t parent, uint32_t row)
{
    uint32_t *position = pair_value(&groups->place_index, parent, row);
    if (!*position) {
        *position = (uint32_t)groups->places.count;
        *APPEND(&groups->places, struct place) = (struct place){.parent = parent, .row = row};
    }
    return *position;
}

void groups_link(struct groups *groups)
{
    if (groups->is_linked)
        return;
    groups->is_linked = true;
    struct place *places = groups->places.items;
    for (uint32_t at = (uint32_t)groups->places.count - 1; at; at--) {
        places[at].next_sibling = places[places[at].parent].first_child;
        places[places[at].parent].first_child = at;
    }
    struct vector list = {0};
    uint32_t *times_on_path = must_extend(&list, groups->rows.count, sizeof *times_on_path);
    for (uint32_t at = places[0].first_child; at;) {
        places[at].is_outermost = times_on_path[places[at].row]++ == 0;
        uint32_t next = places[at].first_child;
        for (; at && !next; at = places[at].parent) {
            times_on_path[places[at].row]--;
            next = places[at].next_sibling;
        }
        at = next;
    }
    vector_free(&list);
}

static void add_to(uint64_t *sum, enum measure measure, uint64_t amount)
{
    *sum = measure_combine(measure, *sum, amount);
}

static uint32_t owner_of(const struct groups *groups, uint32_t place)
{
    return place_at(groups, place)->owner ? place_at(groups, place)->owner : place;
}

static void add_to_parents(const struct groups *groups, enum measure measure, uint64_t *amounts)
{
    for (size_t at = groups->places.count - 1; at; at--)
        add_to(&amounts[place_at(groups, at)->parent], measure, amounts[at]);
}

struct vector groups_by_place(const struct groups *groups, enum part part, enum measure measure,
                              bool in_any_module)
{
    const struct profile *profile = groups->profile;
    const uint32_t *leaf = (groups->source ? groups->source : groups)->leaves.items;
    struct vector list = {0};
    uint64_t *amounts = must_extend(&list, groups->places.count, sizeof *amounts);
    for (size_t i = 0; profile->columns[measure].count && i < profile->tallies.count; i++)
        if (in_any_module || tally_counts(tally_at(profile, i), measure))
            add_to(&amounts[part == PART_OWN ? owner_of(groups, leaf[i]) : leaf[i]], measure,
                   tally_amount_in_any_module(profile, tally_at(profile, i), measure));
    if (part == PART_TOTAL)
        add_to_parents(groups, measure, amounts);
    return list;
}

/* Takes over `list`, which has the amount at each place. */
static struct vector sum_rows(struct groups *groups, enum measure measure, struct vector list)
{
    struct vector by_row = {0};
    uint64_t(*sums)[PART_COUNT] = must_extend(&by_row, groups->rows.count, sizeof *sums);
    uint64_t *amounts = list.items;
    const struct place *places = groups->places.items;
    for (uint32_t at = 0; at < list.count; at++) {
        uint32_t owner = owner_of(groups, at);
        add_to(&sums[places[owner].row][PART_OWN], measure, amounts[at]);
        add_to(&sums[places[measures[measure].goes_to_own_code ? owner : at].row][PART_SELF],
               measure, amounts[at]);
    }
    add_to_parents(groups, measure, amounts);
    groups_link(groups);
    for (size_t at = 1; at < list.count; at++)
        if (places[at].is_outermost)
            add_to(&sums[places[at].row][PART_TOTAL], measure, amounts[at]);
    vector_free(&list);
    return by_row;
}

struct vector groups_sum_like(struct groups *groups, enum measure measure, const uint64_t *figures)
{
    const uint32_t *leaf = (groups->source ? groups->source : groups)->leaves.items;
    struct vector list = {0};
    uint64_t *amounts = must_extend(&list, groups->places.count, sizeof *amounts);
    for (size_t i = 0; i < groups->profile->tallies.count; i++)
        if (groups->is_of_code || tally_counts(tally_at(groups->profile, i), measure))
            add_to(&amounts[leaf[i]], measure, figures[i]);
    return sum_rows(groups, measure, list);
}

uint64_t row_amount(const struct row *row, enum part part, enum measure measure)
{
    struct groups *groups = row->groups;
    if (!groups || !groups->profile->columns[measure].count)
        return 0;
    if (!groups->sums[measure].count)
        groups->sums[measure] = sum_rows(
            groups, measure, groups_by_place(groups, PART_SELF, measure, groups->is_of_code));
    return (
        (const uint64_t *)groups->sums[measure].items)[(size_t)row->position * PART_COUNT + part];
}

bool row_has(const struct row *row, enum part part, enum topic topic)
{
    FOR_EACH_MEASURE (measure)
        if (measures[measure].topic == topic && row_amount(row, part, measure))
            return true;
    return false;
}

static bool row_before(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    if (a->comes_last != b->comes_last)
        return b->comes_last;
    if (a->rank != b->rank)
        return a->rank > b->rank;
    if (a->second_rank != b->second_rank)
        return a->second_rank > b->second_rank;
    return a->calls != b->calls ? a->calls > b->calls : strcmp(a->name, b->name) < 0;
}

void rows_sort(struct vector *rows)
{
    need_memory(vector_sort(rows, sizeof(struct row), row_before));
}

void profile_sum(struct profile *profile)
{
    groups_free_all(profile->groups);
    FOR_EACH_MEASURE (measure) {
        profile->whole[measure] = profile->cut[measure] = 0;
        for (size_t i = 0; profile->columns[measure].count && i < profile->tallies.count; i++) {
            uint64_t amount = tally_amount(profile, tally_at(profile, i), measure);
            add_to(&profile->whole[measure], measure, amount);
            if (tally_at(profile, i)->flags & RECORD_TALLY_CUT)
                add_to(&profile->cut[measure], measure, amount);
        }
    }
}

void groups_free_all(struct group_store *store)
{
    for (struct groups *groups = store->newest; groups; groups = groups->older) {
        vector_free(&groups->rows);
        vector_free(&groups->places);
        vector_free(&groups->leaves);
        FOR_EACH_MEASURE (measure)
            vector_free(&groups->sums[measure]);
        table_free(&groups->row_index);
        table_free(&groups->place_index);
    }
    *store = (struct group_store){0};
}
