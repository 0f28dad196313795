/* tests/unit/record_growth.c: writers that run out of room together waste none of it. */
#include "tests/unit/unit.h"

#include "record/writer.h"

#include <string.h>

enum { WRITERS = 6, BLOCKS = 256, CHUNK_BYTES = 64 };

static _Alignas(8) uint8_t file[BLOCKS * RECORD_BLOCK_BYTES];
static struct record_writer writer;
static uint32_t arcs_written;

/* What other writers do while one is held inside `extend`. Returns whether that one succeeds. */
static bool (*meanwhile)(void);

static void *extend(void *context, uint64_t offset, size_t bytes, bool *kept)
{
    *kept = true;
    bool succeeds = !meanwhile || meanwhile();
    return succeeds && offset + bytes <= sizeof file ? (uint8_t *)context + offset : NULL;
}

static void write_arc(void)
{
    struct record_arc arc = {.from_address = 1, .count = 1};
    REQUIRE(record_append_alone(&writer, RECORD_ARC, &arc, sizeof arc));
    arcs_written++;
}

/* Returns the size in blocks of a file that has no room left. */
static uint32_t fill_to(uint32_t min_blocks)
{
    while (writer.header->block_count < min_blocks ||
           sizeof *writer.header + (size_t)arcs_written * CHUNK_BYTES <
               (size_t)writer.header->block_count * RECORD_BLOCK_BYTES)
        write_arc();
    return writer.header->block_count;
}

static uint32_t open_full(uint32_t min_blocks)
{
    memset(file, 0, sizeof file);
    meanwhile = NULL;
    arcs_written = 0;
    REQUIRE(record_writer_open(&writer, (struct record_storage){extend, file}, 100));
    return fill_to(min_blocks);
}

static void read_back(struct recording *recording)
{
    size_t bytes = (size_t)writer.header->block_count * RECORD_BLOCK_BYTES;
    REQUIRE(recording_open(recording, file, bytes) == RECORDING_OK);
    CHECK_EQUAL(recording->arcs.count, arcs_written);
}

static uint32_t held;

static bool another_runs_out(void)
{
    if (++held < WRITERS)
        write_arc();
    return true;
}

TEST(writers_held_together_add_a_block_each_and_all_of_it_is_filled)
{
    uint32_t before = open_full(20);
    held = 0;
    meanwhile = another_runs_out;
    write_arc();
    CHECK_EQUAL(held, WRITERS);
    uint32_t after = before + before / 4 + (WRITERS - 1);
    CHECK_EQUAL(writer.header->block_count, after);
    CHECK_EQUAL(fill_to(0), after);
    struct recording recording;
    read_back(&recording);
    recording_close(&recording);
}

static bool another_grows_and_this_fails(void)
{
    meanwhile = NULL;
    write_arc();
    return false;
}

TEST(a_writer_that_cannot_grow_uses_the_room_that_another_has_added)
{
    open_full(1);
    meanwhile = another_grows_and_this_fails;
    write_arc();
    struct recording recording;
    read_back(&recording);
    recording_close(&recording);
}

static struct record_stream frames;
static uint32_t frames_written;

static void write_frames(uint32_t count)
{
    while (count--) {
        struct record_frame frame = {.caller = frames_written++};
        REQUIRE(record_append(&writer, &frames, &frame));
    }
}

static bool frames_overtake(void)
{
    meanwhile = NULL;
    write_frames(100);
    return true;
}

TEST(frames_stay_in_order_when_an_earlier_segment_is_ready_late)
{
    open_full(1);
    frames = (struct record_stream){RECORD_FRAME, sizeof(struct record_frame), NULL};
    frames_written = 0;
    meanwhile = frames_overtake;
    write_arc();
    write_frames(10000);
    struct recording recording;
    read_back(&recording);
    REQUIRE(recording.frames.count == frames_written + 1);
    for (uint32_t id = 1; id <= frames_written; id++)
        REQUIRE(recording_frame(&recording, id)->caller == id - 1);
    recording_close(&recording);
}
