/* tests/unit/record_modules.c: the map from addresses to modules, as they come and go. */
#include "base/memory.h"
#include "record/modules.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { IMAGE_BYTES = 256 };

static struct module_map map;
static uint8_t space[2 * IMAGE_BYTES];

static void begin(void)
{
    for (struct module *older = NULL; map.newest; map.newest = older) {
        older = map.newest->older;
        memory_free(map.newest, sizeof *map.newest);
    }
    memset(&map, 0, sizeof map);
    map.writer = scratch_open(100);
}

static struct module *load(const char *path, size_t offset, uint32_t time_stamp, uint64_t now_ns)
{
    struct pe_image image = {
        .bytes = space + offset, .size = IMAGE_BYTES, .time_stamp = time_stamp};
    struct module *module = module_map_load(&map, &image, path, 0, now_ns);
    REQUIRE(module);
    return module;
}

static struct module *find(size_t offset)
{
    return module_map_find(&map, (uintptr_t)space + offset);
}

TEST(a_module_holds_just_its_own_addresses)
{
    begin();
    const struct module *high = load("high.dll", IMAGE_BYTES, 1, 1);
    CHECK(!find(IMAGE_BYTES - 1) && !find(sizeof space));
    const struct module *low = load("low.dll", 0, 1, 1);
    CHECK(find(IMAGE_BYTES - 1) == low && find(IMAGE_BYTES) == high);
    CHECK(find(sizeof space - 1) == high);
}

TEST(a_module_that_is_reloaded_keeps_one_record)
{
    begin();
    for (uint64_t i = 1; i <= (uint64_t)2 * MAX_LOADED_MODULES; i++) {
        struct module *module = load("a.dll", 0, 1, 10 * i);
        REQUIRE(module->id == 1 && find(0) == module && module->record->unload_ns == 0);
        module_map_unload(&map, module, 10 * i + 5);
        REQUIRE(!find(0) && module->record->unload_ns == 10 * i + 5);
    }
    CHECK_EQUAL(recording_module(scratch_read(), 1)->load_ns, 10);
    CHECK_EQUAL(scratch_read()->modules.count, 2);
}

TEST(another_file_build_or_address_is_another_module)
{
    begin();
    module_map_unload(&map, load("a.dll", 0, 1, 1), 2);
    module_map_unload(&map, load("b.dll", 0, 1, 3), 4);
    CHECK_EQUAL(load("a.dll", 0, 2, 5)->id, 3);
    CHECK_EQUAL(load("a.dll", IMAGE_BYTES, 1, 6)->id, 4);
    CHECK_EQUAL(module_id(find(0)), 3);
    CHECK_STRING(recording_module(scratch_read(), 2)->path, "b.dll");
}

static void check_next_is_lost(void)
{
    struct pe_image image = {.bytes = space, .size = IMAGE_BYTES};
    CHECK_EQUAL(scratch_read()->header->lost_modules, 0);
    CHECK(!module_map_load(&map, &image, "last.dll", 0, 1));
    CHECK_EQUAL(scratch_read()->header->lost_modules, 1);
}

TEST(a_module_past_the_limit_of_loaded_modules_is_counted_as_lost)
{
    begin();
    struct module *module = NULL;
    for (uint32_t i = 0; i < MAX_LOADED_MODULES; i++)
        module = load("a.dll", 0, i, 1);
    check_next_is_lost();
    module_map_unload(&map, module, 2);
    CHECK_EQUAL(load("last.dll", 0, 0, 3)->id, MAX_LOADED_MODULES + 1);
}

TEST(a_module_past_the_last_id_is_counted_as_lost)
{
    begin();
    map.last_id = RECORD_MAX_MODULES - 1;
    CHECK_EQUAL(load("a.dll", 0, 1, 1)->id, RECORD_MAX_MODULES);
    check_next_is_lost();
}
