/* tests/unit/gmon_output.c: what each module's gmon file is called and holds, and its size. */
#include "base/bytes.h"
#include "gmon/module_view.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

#include <string.h>

#define LINK_BASE UINT64_C(0x140000000)
#define LOAD_BASE(id) (UINT64_C(0x7ff600000000) - (uint64_t)(id)*0x100000)

enum { ANCHOR_RVA = 0x800, TICK_NS = 10000000 };
enum { BLOCK_BYTES = 4096, HISTOGRAM_BYTES = 41 + BLOCK_BYTES, EMPTY_FILE_BYTES = 41 };
enum { EXE = 1, SYSTEM_DLL, DLL, DLL_MOVED, NAMESAKE };

static struct record_writer *writer;
static uint32_t frame_count;

static void add_module(uint32_t id, const char *path, uint32_t flags, uint32_t time_stamp)
{
    struct record_module module = {.id = id,
                                   .flags = flags,
                                   .load_base = LOAD_BASE(id),
                                   .image_bytes = 0x10000,
                                   .time_stamp = time_stamp,
                                   .anchor_rva = id == EXE ? ANCHOR_RVA : 0};
    uint8_t named[sizeof module + 32] = {0};
    memcpy(named, &module, sizeof module);
    memcpy(named + sizeof module, path, strlen(path) + 1);
    REQUIRE(record_append_alone(writer, RECORD_MODULE, named, sizeof named));
}

static void add_time(uint32_t module, uint32_t rva, uint32_t flags, uint64_t cpu_ns)
{
    struct record_frame frame = {0, module, LOAD_BASE(module) + rva};
    struct record_tally tally = {
        .thread = 1, .frame = rva ? ++frame_count : 0, .flags = flags, .cpu_ns = cpu_ns};
    REQUIRE(!rva || record_append_alone(writer, RECORD_FRAME, &frame, sizeof frame));
    REQUIRE(record_append_alone(writer, RECORD_TALLY, &tally, sizeof tally));
}

/* Each time is a bit of its own, so a sum says which went into it. */
static const struct recording *record_process(void)
{
    writer = scratch_open(100);
    frame_count = 0;
    add_module(EXE, "C:\\app.exe", RECORD_MODULE_MAIN, 1);
    add_module(SYSTEM_DLL, "C:\\Windows\\z.dll", RECORD_MODULE_SYSTEM, 2);
    add_module(DLL, "C:\\a\\z.dll", 0, 3);
    add_module(DLL_MOVED, "C:\\a\\z.dll", 0, 3);
    add_module(NAMESAKE, "C:\\b\\Z.dll", 0, 4);
    REQUIRE(record_append_alone(writer, RECORD_THREAD, &(struct record_thread){.id = 1},
                                sizeof(struct record_thread)));
    add_time(EXE, 0x1234, 0, 1);
    add_time(SYSTEM_DLL, 0x1234, 0, 2);
    add_time(DLL, 0x1234, 0, 4);
    add_time(DLL_MOVED, 0x1234, 0, 8);
    add_time(0, 0x1234, 0, 16);
    add_time(EXE, 0x1234, RECORD_TALLY_OVERHEAD, 32);
    add_time(0, 0, 0, 64);
    return scratch_read();
}

/* A view's time at an address, or everywhere for 0. */
static uint64_t viewed_ns(const struct recording *recording, size_t module, uint32_t rva)
{
    struct gmon_profile profile = {0};
    gmon_add_module(&profile, recording, recording_module(recording, module), LINK_BASE);
    const struct gmon_time *times = profile.times.items;
    uint64_t cpu_ns = 0;
    for (size_t i = 0; i < profile.times.count; i++)
        if (!rva || times[i].address == LINK_BASE + rva)
            cpu_ns += times[i].cpu_ns;
    gmon_free(&profile);
    return cpu_ns;
}

TEST(a_relocated_exe_gets_its_own_time_and_all_the_rest_at_its_placeholders)
{
    const struct recording *recording = record_process();
    CHECK_EQUAL(viewed_ns(recording, EXE, 0x1234), 1);
    CHECK_EQUAL(viewed_ns(recording, EXE, ANCHOR_RVA), 2 + 4 + 8 + 16);
    CHECK_EQUAL(viewed_ns(recording, EXE, ANCHOR_RVA + RECORD_ANCHOR_BYTES), 32);
    CHECK_EQUAL(viewed_ns(recording, EXE, ANCHOR_RVA + 2 * RECORD_ANCHOR_BYTES), 64);
    CHECK_EQUAL(viewed_ns(recording, EXE, 0), 127);
}

TEST(a_dll_gets_only_its_own_time_from_every_load)
{
    const struct recording *recording = record_process();
    CHECK_EQUAL(viewed_ns(recording, DLL, 0x1234), 4 + 8);
    CHECK_EQUAL(viewed_ns(recording, DLL, 0), 4 + 8);
    CHECK_EQUAL(viewed_ns(recording, NAMESAKE, 0), 0);
}

TEST(each_module_that_gets_a_file_gets_its_own_name)
{
    static const char *const expected[] = {"none", "",         "none", ".z.dll",
                                           "none", ".Z.dll.2", "none"};
    const struct recording *recording = record_process();
    for (size_t id = 0; id < COUNT_OF(expected); id++) {
        struct text suffix = {0};
        CHECK_STRING(gmon_file_suffix(&suffix, recording, id) ? text_string(&suffix) : "none",
                     expected[id]);
        text_free(&suffix);
    }
}

/* Encodes `count` places of `ticks` each, checks the blocks and their sum, and returns the size. */
static size_t encoded_bytes(uint64_t count, uint64_t spacing, uint64_t ticks)
{
    enum { HEADER_BYTES = 20, ARC_BYTES = 21, BIN_COUNT_AT = 17, BINS_AT = 41 };
    struct gmon_profile profile = {.address_bytes = 8, .rate_hz = 100};
    struct vector file = {0};
    for (uint64_t i = 0; i < count; i++)
        gmon_add_time(&profile, LINK_BASE + i * spacing, ticks * TICK_NS);
    REQUIRE(gmon_encode(&profile, &file));
    uint64_t sum = 0;
    const uint8_t *start = file.items;
    for (const uint8_t *at = start + HEADER_BYTES + ARC_BYTES; at < start + file.count;) {
        uint64_t low = load_u64(at + 1);
        CHECK(*at == 0 && low % BLOCK_BYTES == 0 && load_u64(at + 9) == low + BLOCK_BYTES);
        uint32_t bins = load_u32(at + BIN_COUNT_AT);
        for (at += BINS_AT; bins--; at += 2)
            sum += load_u16(at);
    }
    CHECK_EQUAL(sum, count * ticks);
    size_t bytes = file.count;
    vector_free(&file);
    gmon_free(&profile);
    return bytes;
}

TEST(size_follows_what_ran_and_not_the_span_of_the_code)
{
    CHECK_EQUAL(encoded_bytes(0, 0, 0), EMPTY_FILE_BYTES + HISTOGRAM_BYTES);
    CHECK_EQUAL(encoded_bytes(2, 200000000, 5), EMPTY_FILE_BYTES + 2 * HISTOGRAM_BYTES);
    CHECK_EQUAL(encoded_bytes(1000, 200000, 5), EMPTY_FILE_BYTES + 1000 * HISTOGRAM_BYTES);
    CHECK_EQUAL(encoded_bytes(1000, 2, 5), EMPTY_FILE_BYTES + HISTOGRAM_BYTES);
}

TEST(a_bin_past_16_bits_is_written_whole)
{
    CHECK_EQUAL(encoded_bytes(3, 2, 1000000), EMPTY_FILE_BYTES + 16 * HISTOGRAM_BYTES);
}
