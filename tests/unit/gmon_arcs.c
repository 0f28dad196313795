/* tests/unit/gmon_arcs.c: a thread's arc table counts every call once. */
#include "base/dice.h"
#include "gmon/ended_calls.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { SEEDS = 12, SITES = 300, CALLEES = 100, FIRST_SITE = 0x401000, FIRST_CALLEE = 0x500000 };

/* A table never frees its slots, so they are kept where a leak checker finds them. */
static struct vector all_slots;
static struct arc_table tables[8 + SEEDS];
static struct record_writer *writer;
static uint64_t model[SITES][CALLEES];
static uint32_t misses;
static uint32_t review_mask;

static struct arc_table *begin(size_t index)
{
    writer = scratch_open(100);
    memset(model, 0, sizeof model);
    misses = 0;
    review_mask = ARCS_REVIEW_MASK;
    arc_table_init(&tables[index]);
    return &tables[index];
}

static struct record_arc *call(struct arc_table *table, uint32_t site, uint32_t callee,
                               uint16_t module)
{
    struct record_arc ends = {.from_address = FIRST_SITE + 5 * site,
                              .to_address = FIRST_CALLEE + 16 * callee,
                              .to_module = module};
    struct record_arc *arc = arc_table_find(table, ends.from_address, ends.to_address);
    if (!arc) {
        misses++;
        arc = arc_table_add(table, writer, &ends);
        REQUIRE(vector_push(&all_slots, &table->own_slots, sizeof(void *)));
        REQUIRE(arc && table->mask == 0);
        arc_table_open(table);
        REQUIRE(table->mask == (table->slot_count - 1) * 4);
    }
    if (!(arc->count++ & review_mask))
        arc_table_review(table, arc);
    model[site][callee]++;
    return arc;
}

/* Takes the recorded calls off the model, which must leave nothing. Returns the number of arcs. */
static size_t check_against_model(void)
{
    static const uint64_t nothing[SITES][CALLEES];
    const struct recording *recording = scratch_read();
    for (size_t i = 0; i < recording->arcs.count; i++) {
        const struct record_arc *arc = recording_arc(recording, i);
        model[(arc->from_address - FIRST_SITE) / 5][(arc->to_address - FIRST_CALLEE) / 16] -=
            arc->count;
    }
    CHECK(memcmp(model, nothing, sizeof model) == 0);
    return recording->arcs.count;
}

TEST(random_calls_are_exact_and_miss_once_as_the_table_grows)
{
    struct arc_table *table = begin(0);
    struct dice dice = {1};
    for (uint32_t i = 0; i < 200000; i++) {
        uint32_t site = dice_roll(&dice, SITES);
        call(table, site, dice_roll(&dice, CALLEES), 0);
    }
    CHECK_EQUAL(check_against_model(), misses);
    CHECK(misses > 20000 && table->slot_count >= 2 * misses);
}

static bool is_at_home(const struct arc_table *table, const struct record_arc *arc)
{
    return arc_table_at_home(table, (uintptr_t)arc->from_address, (uintptr_t)arc->to_address) ==
           arc;
}

TEST(one_site_with_many_callees_gives_each_a_home_slot)
{
    struct arc_table *table = begin(1);
    for (uint32_t i = 0; i < 7 * CALLEES; i++)
        CHECK(is_at_home(table, call(table, 1, i % CALLEES, 0)));
    CHECK_EQUAL(misses, CALLEES);
    CHECK_EQUAL(check_against_model(), CALLEES);
}

TEST(a_busy_arc_takes_the_home_slot_from_an_earlier_one)
{
    struct arc_table *table = begin(5);
    /* The ends of these two have the same sum. */
    const struct record_arc *early = call(table, 1, 6, 0);
    const struct record_arc *busy = call(table, 17, 1, 0);
    CHECK(is_at_home(table, early) && !is_at_home(table, busy));
    for (uint32_t i = 0; i <= ARCS_REVIEW_MASK; i++)
        call(table, 17, 1, 0);
    CHECK(is_at_home(table, busy));
    CHECK(call(table, 1, 6, 0) == early);
    CHECK_EQUAL(misses, 2);
}

TEST(arcs_that_keep_changing_places_are_never_lost)
{
    struct arc_table *table = begin(6);
    struct dice dice = {2};
    review_mask = 0;
    for (uint32_t i = 0; i < 300000; i++) {
        uint32_t site = dice_roll(&dice, 1 + i / 1001);
        call(table, site, dice_roll(&dice, 5), 0);
    }
    CHECK_EQUAL(check_against_model(), misses);
}

TEST(a_count_goes_on_past_32_bits)
{
    struct arc_table *table = begin(2);
    call(table, 1, 1, 0)->count = UINT32_MAX;
    call(table, 1, 1, 0);
    CHECK_EQUAL(recording_arc(scratch_read(), 0)->count, UINT64_C(1) << 32);
}

TEST(forgotten_addresses_return_to_the_record_of_their_module)
{
    struct arc_table *table = begin(3);
    const struct record_arc *first = call(table, 1, 1, 1);
    arc_table_forget_addresses(table);
    const struct record_arc *second = call(table, 1, 1, 2);
    arc_table_forget_addresses(table);
    CHECK(call(table, 1, 1, 1) == first);
    CHECK_EQUAL(first->count, 2);
    CHECK_EQUAL(second->count, 1);
}

TEST(forgotten_records_keep_their_counts_and_gain_no_more)
{
    struct arc_table *table = begin(4);
    const struct record_arc *first = call(table, 1, 1, 0);
    arc_table_forget_records(table);
    CHECK(call(table, 1, 1, 0) != first);
    CHECK_EQUAL(first->count, 1);
    CHECK_EQUAL(check_against_model(), 2);
}

TEST(ended_threads_keep_their_calls_until_the_room_is_used_up)
{
    static struct ended_calls ended;
    struct arc_table *table = begin(7 + SEEDS);
    ended_calls_init(&ended);
    for (uint32_t thread = 0; thread < 1000; thread++) {
        if (thread == 3)
            ended.kept_bytes = ENDED_CALLS_MAX_BYTES;
        arc_table_set_owner(table, (struct record_owner){0, 100 + thread});
        for (uint32_t site = 0; site < 40; site++)
            call(table, site, 0, 0);
        ended_calls_take(&ended, table, thread % 2 ? thread : 0, writer);
    }
    const struct recording *recording = scratch_read();
    const struct record_owner *owners = recording->arc_owners.items;
    for (size_t i = 0; i < recording->arcs.count; i++) {
        uint64_t count = recording_arc(recording, i)->count;
        if (owners[i].thread)
            CHECK_EQUAL(count, owners[i].thread == 1 ? 1 : 500);
        else
            CHECK_EQUAL(count, owners[i].system_id ? 0 : 499);
    }
    CHECK_EQUAL(check_against_model(), 160);
}

TEST(any_mix_of_calls_and_forgetting_matches_the_model)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct arc_table *table = begin(7 + seed);
        struct dice dice = {seed * 0x9e3779b1U};
        uint32_t sites = 1 + dice_roll(&dice, SITES);
        uint32_t callees = 1 + dice_roll(&dice, CALLEES);
        for (uint32_t i = 0; i < 20000; i++) {
            uint32_t event = dice_roll(&dice, 2000);
            if (event == 0) {
                arc_table_forget_records(table);
            } else if (event < 4) {
                arc_table_forget_addresses(table);
            } else if (event < 40) {
                arc_table_close(table);
            }
            uint32_t site = dice_roll(&dice, 1 + dice_roll(&dice, sites));
            uint32_t callee = dice_roll(&dice, callees);
            const struct record_arc *arc = call(table, site, callee, 0);
            REQUIRE(arc_table_find(table, FIRST_SITE + 5 * site, FIRST_CALLEE + 16 * callee) ==
                    arc);
        }
        CHECK(check_against_model() <= misses);
    }
}
