/* tests/unit/record_code.c: named functions, and the map from addresses to them. */
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

#include "base/bytes.h"
#include "record/code_map.h"
#include "record/code_names.h"

#include <string.h>

static struct code_map map;

static bool add(uint64_t address, uint64_t bytes, uint32_t function)
{
    return code_map_add(&map, &(struct code_range){address, bytes, .function = function});
}

static uint32_t function_at(uint64_t address)
{
    return code_frame_function(code_map_find(&map, code_map_now(&map), address));
}

static const struct record_named_function *read_function(uint32_t id)
{
    return recording_frame_function(scratch_read(),
                                    &(struct record_frame){.address = code_frame_address(id, 7)});
}

TEST(a_function_is_recorded_once)
{
    struct code_names names = {.writer = scratch_open(100)};
    struct named_function function = {"f", "a.py", "[Python]", 3, RECORD_FUNCTION_LIBRARY};
    uint32_t id = code_names_add(&names, &function);
    CHECK_EQUAL(code_names_add(&names, &function), id);
    function.file = NULL;
    CHECK_EQUAL(code_names_add(&names, &function), id + 1);
    const struct record_named_function *record = read_function(id);
    REQUIRE(record);
    CHECK_STRING(record->strings, "f");
    CHECK_STRING(record_function_file(record), "a.py");
    CHECK_STRING(record_function_language(record), "[Python]");
    CHECK_EQUAL(record->first_line, 3);
    CHECK_EQUAL(record->flags, RECORD_FUNCTION_LIBRARY);
    CHECK(!read_function(id + 2));
    code_names_close(&names);
}

TEST(a_long_name_is_cut_between_characters)
{
    static char name[2 * RECORD_MAX_CODE_TEXT_BYTES + 1];
    for (size_t i = 0; i + 1 < sizeof name; i++)
        name[i] = "\xc3\xa9"[i % 2];
    struct code_names names = {.writer = scratch_open(100)};
    const struct record_named_function *record =
        read_function(code_names_add(&names, &(struct named_function){name, "file", "[L]", 0, 0}));
    REQUIRE(record);
    CHECK_EQUAL(strlen(record->strings), RECORD_MAX_CODE_TEXT_BYTES - 2);
    CHECK_STRING(record_function_file(record), "file");
    code_names_close(&names);
}

TEST(names_past_the_limit_share_one_function)
{
    struct code_names names = {.writer = scratch_open(100)};
    struct named_function function = {.name = "early", .language = "[L]"};
    uint32_t early = code_names_add(&names, &function);
    names.used_bytes = CODE_NAMES_MAX_BYTES;
    CHECK_EQUAL(code_names_add(&names, &function), early);
    uint32_t late = code_names_add(&names, &(struct named_function){"late", "a", "[L]", 1, 0});
    CHECK_EQUAL(code_names_add(&names, &(struct named_function){"later", "b", "[L]", 2, 0}), late);
    REQUIRE(read_function(late));
    CHECK_STRING(read_function(late)->strings, "[names left out]");
    code_names_close(&names);
}

enum { SPACE = 600 };

/* The plain way: what lies at each address, and where that starts. */
static struct {
    uint32_t function, start, bytes;
} model[2 * SPACE];

static void model_clear(uint32_t start, uint32_t bytes)
{
    for (uint32_t at = start; at < start + bytes; at++)
        if (model[at].function)
            memset(&model[model[at].start], 0, model[at].bytes * sizeof *model);
}

static void model_add(uint32_t start, uint32_t bytes, uint32_t function)
{
    model_clear(start, bytes);
    for (uint32_t at = start; at < start + bytes; at++) {
        model[at].function = function;
        model[at].start = start;
        model[at].bytes = bytes;
    }
}

TEST(the_map_agrees_with_a_plain_array_in_bounded_memory)
{
    for (uint32_t step = 1; step <= 30000; step++) {
        uint64_t dice = hash_mix(hash_mix(1, step), 1);
        uint32_t at = (uint32_t)(dice >> 8) % SPACE;
        uint32_t to = (uint32_t)(dice >> 24) % SPACE;
        uint32_t bytes = 1 + (uint32_t)(dice >> 48) % (step % 50 ? 9 : 200);
        uint32_t function = model[at].start == at ? model[at].function : 0;
        uint32_t old_bytes = model[at].bytes;
        if (dice % 8 < 3) {
            REQUIRE(add(at, bytes, step));
            model_add(at, bytes, step);
        } else if (dice % 8 == 3) {
            REQUIRE(code_map_clear(&map, at, bytes));
            model_clear(at, bytes);
        } else {
            bool moves = dice % 2;
            REQUIRE((moves ? code_map_move(&map, at, to) : code_map_remove(&map, at)) ==
                    !!function);
            model_clear(at, function != 0);
            if (function && moves)
                model_add(to, old_bytes, function);
        }
        for (uint32_t address = 0; step % 100 == 0 && address < COUNT_OF(model); address++)
            REQUIRE(function_at(address) == model[address].function);
    }
    CHECK(map.node_count < 12 * CODE_MAP_HISTORY);
    code_map_close(&map);
}

TEST(an_address_keeps_the_name_that_it_had_at_a_moment)
{
    add(100, 10, 1);
    add(200, 10, 2);
    union code_moment moment = code_map_now(&map);
    add(300, 10, 3);
    while (map.now.changes - moment.changes < CODE_MAP_HISTORY - 1)
        add(100, 10, 4);
    CHECK_EQUAL(code_map_find(&map, moment, 109), code_frame_address(1, 0));
    CHECK_EQUAL(code_map_find(&map, moment, 300), 0);
    for (uint32_t i = 0; i < CODE_MAP_HISTORY; i++)
        add(100, 10, 4);
    CHECK_EQUAL(code_map_find(&map, moment, 109), 0); /* no name, rather than a later one */
    CHECK_EQUAL(code_map_find(&map, moment, 200), code_frame_address(2, 0));
    CHECK_EQUAL(code_map_find(&map, moment, 300), 0);
    code_map_close(&map);
}

TEST(lines_move_with_their_code_and_are_freed_with_it)
{
    const struct code_line lines[] = {{2, 11}, {4, 12}, {6, 13}, {8, 14}, {10, 15}, {12, 16}};
    for (uint32_t i = 0; i < 8 * CODE_MAP_HISTORY; i++) {
        CHECK(code_map_add(&map, &(struct code_range){1000, 14, 5, 10, lines, COUNT_OF(lines)}));
        CHECK(code_map_move(&map, 1000, 1004));
    }
    for (uint32_t offset = 0; offset < 14; offset++)
        CHECK_EQUAL(code_map_find(&map, code_map_now(&map), 1004 + offset),
                    code_frame_address(5, 10 + offset / 2));
    CHECK(map.node_count < 2 * CODE_MAP_HISTORY);
    code_map_close(&map);
}

TEST(many_ranges_in_order_are_all_found)
{
    enum { COUNT = 100000 };
    const uint64_t base = UINT64_C(0x7ff600000010);
    for (uint32_t i = 1; i <= COUNT; i++)
        REQUIRE(add(base + UINT64_C(64) * i, 20, i));
    for (uint32_t i = 1; i <= COUNT; i++)
        REQUIRE(function_at(base + UINT64_C(64) * i + 19) == i);
    CHECK_EQUAL(function_at(base + 64 + 20), 0);
    CHECK(map.node_count < COUNT + COUNT / 4);
    code_map_close(&map);
}

TEST(a_range_that_is_empty_or_wraps_is_refused)
{
    CHECK(!add(16, 0, 1));
    CHECK(!add(UINT64_MAX - 3, 8, 1));
    CHECK(add(16, 8, 1));
    CHECK(!add(16, 8, 0));
    CHECK_EQUAL(function_at(16), 0);
    CHECK_EQUAL(function_at(UINT64_MAX), 0);
    code_map_close(&map);
}
