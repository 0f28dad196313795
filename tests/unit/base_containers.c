/* tests/unit/base_containers.c: vectors, tables and text. */
#include "base/search.h"
#include "base/table.h"
#include "base/text.h"
#include "tests/unit/unit.h"

#include <string.h>

static bool last_digit_before(const void *a, const void *b)
{
    return *(const uint32_t *)a % 10 < *(const uint32_t *)b % 10;
}

TEST(vector_grows_and_sorts_stably)
{
    struct vector vector = {0};
    for (uint32_t i = 0; i < 1000; i++)
        REQUIRE(vector_push(&vector, &i, sizeof i));
    REQUIRE(vector_sort(&vector, sizeof(uint32_t), last_digit_before));
    for (uint32_t i = 0; i < 1000; i++)
        CHECK_EQUAL(((uint32_t *)vector.items)[i], i % 100 * 10 + i / 100);
    CHECK(!vector_extend(&vector, SIZE_MAX / 2, sizeof(uint32_t)));
    vector_free(&vector);
}

static bool same_item(const void *item, const void *key)
{
    return item == key;
}

TEST(table_keeps_colliding_items_when_others_are_removed)
{
    static char items[300];
    struct table table = {0};
    for (uint32_t i = 0; i < sizeof items; i++)
        REQUIRE(table_add(&table, i % 7, &items[i], i));
    for (uint32_t i = 0; i < sizeof items; i += 2)
        table_remove(&table, table_find(&table, i % 7, same_item, &items[i]));
    for (uint32_t i = 0; i < sizeof items; i++) {
        struct table_slot *slot = table_find(&table, i % 7, same_item, &items[i]);
        CHECK(i % 2 ? slot && slot->value == i : !slot);
    }
    table_free(&table);
}

TEST(utf16_survives_a_round_trip_even_with_a_lone_surrogate)
{
    static const uint16_t name[] = {'a', 0xe9, 0x65e5, 0xd83d, 0xde00, 0xd800, 0};
    struct text text = {0};
    struct vector units = {0};
    text_add_utf16(&text, name, 6);
    CHECK_STRING(text_string(&text), "a\xc3\xa9\xe6\x97\xa5\xf0\x9f\x98\x80\xed\xa0\x80");
    REQUIRE(text_to_utf16(&units, text_string(&text)) && units.count == 7);
    CHECK(memcmp(units.items, name, sizeof name) == 0);
    vector_free(&units);
    text_free(&text);
}

TEST(a_field_never_ends_inside_a_character)
{
    char field[4];
    text_copy_field(field, sizeof field, "a\xe6\x97\xa5");
    CHECK_STRING(field, "a");
}

TEST(a_binary_search_counts_the_leading_items_and_stays_in_bounds)
{
    for (size_t count = 0; count < 40; count++) {
        for (size_t leading = 0; leading <= count; leading++) {
            bool is_in_bounds = true;
            CHECK(COUNT_WHILE(i, count, (is_in_bounds &= i < count, i < leading)) == leading);
            CHECK(is_in_bounds);
        }
    }
}
