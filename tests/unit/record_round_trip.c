/* tests/unit/record_round_trip.c: recordings read back, whole or damaged, and viewed for gprof. */
#include "gmon/module_view.h"
#include "record/writer.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { LOAD_BASE = 0x7000000, LINK_BASE = 0x400000, ANCHOR_RVA = 0x800 };

static _Alignas(8) uint8_t file[64 * RECORD_BLOCK_BYTES];
static struct record_writer writer;
static struct record_stream arcs;
static struct recording recording;

static void *extend(void *context, uint64_t offset, size_t bytes, bool *kept)
{
    *kept = true;
    return offset + bytes <= sizeof file ? (uint8_t *)context + offset : NULL;
}

/* A relocated exe, and arcs whose counts run upwards from 2^40. */
static void write_arcs(uint32_t count)
{
    memset(file, 0, sizeof file);
    REQUIRE(record_writer_open(&writer, (struct record_storage){extend, file}, 100));
    struct record_module module = {.id = 1,
                                   .flags = RECORD_MODULE_MAIN,
                                   .load_base = LOAD_BASE,
                                   .image_bytes = 0x1000,
                                   .anchor_rva = ANCHOR_RVA};
    uint8_t named[sizeof module + 8] = {[sizeof module] = 'a'};
    memcpy(named, &module, sizeof module);
    REQUIRE(record_append_alone(&writer, RECORD_MODULE, named, sizeof named));
    arcs = (struct record_stream){RECORD_ARC, sizeof(struct record_arc), NULL};
    for (uint32_t i = 0; i < count; i++) {
        struct record_arc arc = {
            LOAD_BASE + 0x11, LOAD_BASE + 0x20, (UINT64_C(1) << 40) + i, 1, 1, 0};
        REQUIRE(record_append(&writer, &arcs, &arc));
    }
}

static void check_arcs(uint32_t count)
{
    REQUIRE(recording_open(&recording, file, sizeof file) == RECORDING_OK);
    CHECK_EQUAL(recording.arcs.count, count);
    for (size_t i = 0; i < recording.arcs.count; i++)
        CHECK_EQUAL(recording_arc(&recording, i)->count, (UINT64_C(1) << 40) + i);
    recording_close(&recording);
}

TEST(records_come_back_across_many_blocks)
{
    write_arcs(50000);
    check_arcs(50000);
}

TEST(a_torn_record_is_not_read)
{
    write_arcs(3);
    memset((struct record_arc *)(arcs.chunk + 1) + 3, 0xff, sizeof(struct record_arc) / 2);
    check_arcs(3);
}

TEST(an_unknown_type_is_skipped)
{
    write_arcs(0);
    REQUIRE(record_append_alone(&writer, 999, "unknown", 8));
    REQUIRE(record_append(&writer, &arcs, &(struct record_arc){.count = UINT64_C(1) << 40}));
    check_arcs(1);
}

static enum recording_status open_with_build_id(uint32_t module, size_t name_bytes)
{
    uint8_t record[sizeof(struct record_build_id) + RECORD_MAX_PDB_NAME_BYTES + 2] = {0};
    memcpy(record, &(struct record_build_id){.module = module, .age = 7},
           sizeof(struct record_build_id));
    memset(record + sizeof(struct record_build_id), 'n', name_bytes);
    REQUIRE(record_append_alone(&writer, RECORD_BUILD_ID, record, sizeof record));
    return recording_open(&recording, file, sizeof file);
}

TEST(a_build_id_has_one_module_and_a_short_name)
{
    write_arcs(0);
    REQUIRE(open_with_build_id(1, RECORD_MAX_PDB_NAME_BYTES) == RECORDING_OK);
    CHECK_EQUAL(recording_build_id(&recording, 1)->age, 7);
    recording_close(&recording);
    CHECK_EQUAL(open_with_build_id(1, 0), RECORDING_DAMAGED);
    write_arcs(0);
    CHECK_EQUAL(open_with_build_id(1, RECORD_MAX_PDB_NAME_BYTES + 1), RECORDING_DAMAGED);
    write_arcs(0);
    CHECK_EQUAL(open_with_build_id(2, 0), RECORDING_DAMAGED);
    write_arcs(0);
    CHECK_EQUAL(open_with_build_id(0, 0), RECORDING_DAMAGED);
}

TEST(each_kind_of_bad_file_has_its_own_status)
{
    write_arcs(5000);
    CHECK_EQUAL(recording_open(&recording, file, 0), RECORDING_EMPTY);
    CHECK_EQUAL(recording_open(&recording, file, 100), RECORDING_CUT);
    CHECK_EQUAL(recording_open(&recording, file, RECORD_BLOCK_BYTES), RECORDING_CUT);
    arcs.chunk->count = UINT32_MAX;
    CHECK_EQUAL(recording_open(&recording, file, sizeof file), RECORDING_DAMAGED);
    writer.header->version++;
    CHECK_EQUAL(recording_open(&recording, file, sizeof file), RECORDING_NEWER);
    file[0] = 'g';
    CHECK_EQUAL(recording_open(&recording, file, sizeof file), RECORDING_FOREIGN);
}

TEST(a_relocated_exe_is_viewed_at_link_time_addresses)
{
    write_arcs(1);
    REQUIRE(
        record_append(&writer, &arcs, &(struct record_arc){0x99, LOAD_BASE + 0x20, 5, 0, 1, 0}));
    REQUIRE(recording_open(&recording, file, sizeof file) == RECORDING_OK);
    struct gmon_profile profile = {0};
    gmon_add_module(&profile, &recording, recording_main_module(&recording), LINK_BASE);
    REQUIRE(profile.arcs.count == 2);
    const struct gmon_arc *viewed = profile.arcs.items;
    CHECK_EQUAL(viewed[0].from_address, LINK_BASE + 0x10);
    CHECK_EQUAL(viewed[0].to_address, LINK_BASE + 0x20);
    CHECK_EQUAL(viewed[1].from_address, LINK_BASE + ANCHOR_RVA);
    gmon_free(&profile);
    recording_close(&recording);
}
