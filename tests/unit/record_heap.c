/* tests/unit/record_heap.c: live blocks against a plain model, and sampling without bias. */
#include "record/heap_blocks.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

enum { TALLIES = 7, PLACES = 30000, STEPS = 400000, ROOM_BYTES = 1 << 20 };

static struct record_heap heap;
static struct heap_blocks blocks;
static struct record_heap_tally tallies[TALLIES];
static struct heap_block model[PLACES];

static void begin(void)
{
    blocks.record = &heap;
    heap_blocks_clear(&blocks);
    memset(tallies, 0, sizeof tallies);
    memset(model, 0, sizeof model);
}

TEST(live_bytes_and_the_peak_match_a_model)
{
    struct dice dice = {1};
    uint64_t live[TALLIES] = {0}, at_peak[TALLIES] = {0}, sum = 0, peak = 0;
    begin();
    for (uint32_t step = 0; step < STEPS; step++) {
        uint32_t place = dice_roll(&dice, PLACES);
        struct heap_block *known = &model[place];
        uintptr_t address = 16 * (uintptr_t)(place + 1);
        bool adds = dice_roll(&dice, 100) < (step / 50000 % 2 ? 20 : 80);
        for (uint32_t i = 0; step % 9973 == 0 && i < PLACES; i++) {
            if (model[i].tag != step % 3 + 1)
                continue;
            live[model[i].tally - tallies] -= model[i].bytes;
            sum -= model[i].bytes;
            model[i] = (struct heap_block){0};
        }
        if (step % 9973 == 0)
            heap_blocks_remove_tagged(&blocks, step % 3 + 1);
        CHECK_EQUAL(heap.live_bytes, sum);
        if (known->address) {
            live[known->tally - tallies] -= (uint64_t)known->bytes << known->weight_bits;
            sum -= (uint64_t)known->bytes << known->weight_bits;
            CHECK(heap_blocks_may_hold(&blocks, address));
        }
        if (!adds) {
            CHECK(heap_blocks_remove(&blocks, address).block.tally == known->tally);
            *known = (struct heap_block){0};
            continue;
        }
        *known = (struct heap_block){address, &tallies[dice_roll(&dice, TALLIES)],
                                     dice_roll(&dice, 5000), 0, .tag = dice_roll(&dice, 4) & 3};
        CHECK(heap_blocks_add(&blocks, *known));
        live[known->tally - tallies] += (uint64_t)known->bytes << known->weight_bits;
        sum += (uint64_t)known->bytes << known->weight_bits;
        if (sum > peak)
            memcpy(at_peak, live, sizeof live), peak = sum;
    }
    CHECK_EQUAL(heap.live_bytes, sum);
    CHECK_EQUAL(heap.peak_bytes, peak);
    for (size_t i = 0; i < TALLIES; i++) {
        CHECK_EQUAL(tallies[i].live_bytes, live[i]);
        CHECK_EQUAL(record_heap_tally_peak(&heap, &tallies[i]), at_peak[i]);
    }
    begin();
}

static size_t table_bytes(void)
{
    size_t bytes = 0;
    for (size_t i = 0; i < 1 << HEAP_TABLE_BITS; i++)
        bytes += blocks.tables[i].capacity * sizeof(struct heap_block);
    return bytes;
}

TEST(a_live_block_takes_at_most_48_bytes_and_a_freed_one_none)
{
    begin();
    for (uintptr_t count = 1; count <= 200000; count++) {
        heap_blocks_add(&blocks,
                        (struct heap_block){48 * count, tallies, 1, 0, .tag = count % 2 + 1});
        if (count >= 10000 && count % 1000 == 0)
            CHECK(table_bytes() <= 48 * count);
    }
    size_t bytes = table_bytes();
    heap_blocks_remove_tagged(&blocks, 1);
    CHECK_EQUAL(heap.live_bytes, 100000);
    for (uintptr_t i = 0; i < 500000; i++) {
        heap_blocks_add(&blocks, (struct heap_block){48 * i + 16, tallies, 1, 0, .tag = 0});
        heap_blocks_remove(&blocks, 48 * i + 16);
    }
    CHECK_EQUAL(table_bytes(), bytes);
    begin();
}

/* Allocates a block as the runtime does, and keeps it in a slot in place of the one before. */
static void allocate_in(struct record_heap_site *site, struct dice *dice, uintptr_t slot)
{
    uint32_t bits = heap_weight_bits(site->bytes, 60);
    heap_blocks_remove(&blocks, 64 * (slot + 1));
    site->allocations++;
    site->bytes += 60;
    if (heap_roll(dice, bits))
        heap_blocks_add_new(
            &blocks, (struct heap_block){64 * (slot + 1), tallies, 60, bits & 31, .tag = 0}, site);
}

TEST(a_sampled_peak_is_not_raised_by_luck_and_sees_real_growth)
{
    static const uint64_t pools[] = {1, 20, 200, 3000};
    for (uint32_t seed = 0; seed < 4; seed++) {
        struct record_heap_site site = {0};
        struct dice dice = {seed + 1};
        uint64_t pool = pools[seed];
        begin();
        for (uintptr_t i = 0; i < 1000000; i++)
            allocate_in(&site, &dice, (uintptr_t)(i % pool));
        CHECK(heap.peak_bytes >= 60 * pool && heap.peak_bytes <= 66 * pool);
        for (uintptr_t i = 0; i < 50000; i++)
            allocate_in(&site, &dice, i);
        CHECK(heap.peak_bytes > 2500000 && heap.peak_bytes < 3500000);
        uint64_t error = heap_blocks_peak_error(&blocks);
        CHECK(heap.peak_bytes + error > 3000000 && heap.peak_bytes - error < 3000000);
    }
    begin();
}

TEST(a_site_that_frees_nothing_has_all_of_its_estimate_live)
{
    struct record_heap_site site = {0};
    struct dice dice = {1};
    begin();
    for (uintptr_t i = 0; i < 300000; i++)
        allocate_in(&site, &dice, i);
    CHECK_EQUAL(tallies->live_bytes, tallies->bytes);
    begin();
}

static void *extend(void *context, uint64_t offset, size_t bytes, bool *kept)
{
    (void)kept;
    return offset + bytes <= ROOM_BYTES ? (uint8_t *)context + offset : NULL;
}

/* A thousand stacks are busy in every round, which after a minute come a second apart. */
TEST(the_cells_of_ten_days_take_bounded_room)
{
    static struct record_writer writer;
    const uint64_t second_ns = 1000000000;
    struct heap_cells cells = {0};
    void *room = calloc(ROOM_BYTES, 1);
    CHECK(record_writer_open(&writer, (struct record_storage){extend, room}, 100));
    CHECK(heap_cells_begin(&cells, &writer, 0));
    uint32_t filled = 0;
    for (uint64_t ns = 0; ns < 864000 * second_ns;
         ns += ns < 60 * second_ns ? second_ns / 100 : second_ns) {
        cells.record_count += filled == cells.current ? 0 : 1000;
        filled = cells.current;
        cells.change_count++;
        heap_cells_advance(&cells, ns);
        CHECK(ns - cells.latest->start_ns <= ns / 25 + second_ns);
    }
    CHECK(cells.record_count < 700000);
    free(room);
}

TEST(evenly_spaced_blocks_do_not_crowd_together)
{
    for (uintptr_t spacing = 8; spacing <= 8192; spacing += spacing < 64 ? 8 : spacing) {
        size_t run = 0, longest = 0;
        begin();
        for (uintptr_t i = 1; i <= 200000; i++)
            heap_blocks_add(&blocks, (struct heap_block){spacing * i, tallies, 1, 0, .tag = 0});
        for (size_t i = 0; i < blocks.tables[0].capacity; i++) {
            run = blocks.tables[0].slots[i].address ? run + 1 : 0;
            longest = run > longest ? run : longest;
        }
        CHECK(longest < 500);
    }
    begin();
}

/* Sizes in a fixed cycle, which a fixed gap between samples would fall into step with. */
TEST(sampled_bytes_are_within_a_tenth_and_lean_no_way)
{
    enum { SEEDS = 20, CYCLES = 3000 };
    static const uint32_t sizes[] = {16, 1000, 100000}, counts[] = {320, 20, 1};
    double lean[3] = {0};
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        struct dice dice = {seed * 0x9e3779b1U};
        uint64_t site_bytes = 0, estimates[3] = {0};
        for (uint32_t turn = 0; turn < 3 * CYCLES; turn++) {
            for (uint32_t i = 0; i < counts[turn % 3]; i++) {
                uint32_t bits = heap_weight_bits(site_bytes, sizes[turn % 3]);
                site_bytes += sizes[turn % 3];
                estimates[turn % 3] += heap_roll(&dice, bits) ? sizes[turn % 3] << bits : 0;
            }
        }
        for (size_t i = 0; i < 3; i++) {
            double ratio = (double)estimates[i] / ((double)CYCLES * sizes[i] * counts[i]);
            CHECK(ratio > 0.9 && ratio < 1.1);
            lean[i] += (ratio - 1) / SEEDS;
        }
    }
    for (size_t i = 0; i < 3; i++)
        CHECK(lean[i] > -0.02 && lean[i] < 0.02);
}
