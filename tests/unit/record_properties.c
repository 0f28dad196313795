/* tests/unit/record_properties.c: whatever is written, in any order, is what is read. */
#include "base/bytes.h"
#include "base/dice.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

enum { SEEDS = 25, MAX_STEPS = 6000, ARC_STREAMS = 4, IMAGE_BYTES = 0x10000, LONGEST = 70000 };

/* The model: each type's records, in the order of their writing. */
static struct written {
    uint8_t *bytes;
    size_t size;
} model[RECORD_PHASE + 1][MAX_STEPS];
static uint32_t counts[RECORD_PHASE + 1];

static struct record_writer *writer;
static struct record_stream frames, tallies, arcs[ARC_STREAMS];
static struct dice dice;

static void put(uint32_t type, struct record_stream *stream, const void *record, size_t size)
{
    REQUIRE(stream ? record_append(writer, stream, record)
                   : record_append_alone(writer, type, record, size));
    uint8_t *copy = malloc(size);
    REQUIRE(copy);
    model[type][counts[type]++] = (struct written){memcpy(copy, record, size), size};
}

static uint32_t any_id(uint32_t type)
{
    return dice_roll(&dice, counts[type] + 1);
}

static uint64_t address_in(uint32_t module)
{
    return ((uint64_t)module << 32) + dice_roll(&dice, IMAGE_BYTES);
}

static uint64_t any_figure(void)
{
    uint64_t figure = dice_roll(&dice, 1 << 20);
    return figure << dice_roll(&dice, 26);
}

/* Now and then the strings are longer than a block. */
static void put_with_strings(uint32_t type, const void *head, size_t head_bytes, uint32_t strings)
{
    static uint8_t record[sizeof(struct record_module) + 2 * (size_t)LONGEST];
    size_t size = head_bytes;
    memcpy(record, head, head_bytes);
    while (strings--) {
        size_t length = dice_roll(&dice, dice_roll(&dice, 100) ? 60 : LONGEST);
        memset(record + size, 1 + (int)dice_roll(&dice, 255), length);
        size += length;
        record[size++] = 0;
    }
    put(type, NULL, record, size);
}

static void put_any(uint32_t type)
{
    uint32_t id = counts[type] + 1;
    uint32_t module = any_id(RECORD_MODULE);
    if (type == RECORD_MODULE) {
        struct record_module head = {
            .id = id, .load_base = (uint64_t)id << 32, .image_bytes = IMAGE_BYTES};
        put_with_strings(type, &head, sizeof head, 1);
    } else if (type == RECORD_IMPORT) {
        struct record_import head = {id, module, address_in(module)};
        put_with_strings(type, &head, sizeof head, 2);
    } else if (type == RECORD_THREAD) {
        struct record_thread thread = {.id = id, .start_ns = any_figure(), .name = "worker"};
        put(type, NULL, &thread, sizeof thread);
    } else if (type == RECORD_PHASE) {
        struct record_phase phase = {id, any_id(type), "gc"};
        put(type, NULL, &phase, sizeof phase);
    } else if (type == RECORD_FRAME) {
        struct record_frame frame = {any_id(type), module, address_in(module)};
        put(type, &frames, &frame, sizeof frame);
    } else if (type == RECORD_ARC) {
        /* Each thread has a stream, so the file's order is another; to_address tells which is
         * which. */
        struct record_arc arc = {address_in(module) + 1, id - 1, any_figure(),
                                 (uint16_t)module,       0,      any_id(RECORD_IMPORT)};
        put(type, &arcs[dice_roll(&dice, ARC_STREAMS)], &arc, sizeof arc);
    } else if (counts[RECORD_THREAD]) {
        struct record_tally tally = {.thread = 1 + dice_roll(&dice, counts[RECORD_THREAD])};
        tally.frame = any_id(RECORD_FRAME);
        tally.phase = any_id(RECORD_PHASE);
        tally.cpu_ns = any_figure();
        put(type, &tallies, &tally, sizeof tally);
    }
}

static void check_list(const struct vector *list, uint32_t type, size_t first)
{
    REQUIRE(excess_u64(list->count, first) == counts[type]);
    uint64_t position_sum = 0;
    for (size_t i = 0; i < counts[type]; i++) {
        const void *record = recording_item(list, first + i);
        REQUIRE(record);
        uint64_t position =
            type == RECORD_ARC ? ((const struct record_arc *)record)->to_address : i;
        REQUIRE(position < counts[type]);
        REQUIRE(memcmp(record, model[type][position].bytes, model[type][position].size) == 0);
        position_sum += hash_mix(1, position) - hash_mix(1, i);
    }
    CHECK_EQUAL(position_sum, 0);
}

static void check_all(const struct recording *recording)
{
    check_list(&recording->modules, RECORD_MODULE, 1);
    check_list(&recording->threads, RECORD_THREAD, 1);
    check_list(&recording->frames, RECORD_FRAME, 1);
    check_list(&recording->imports, RECORD_IMPORT, 1);
    check_list(&recording->phases, RECORD_PHASE, 1);
    check_list(&recording->tallies, RECORD_TALLY, 0);
    check_list(&recording->arcs, RECORD_ARC, 0);
}

/* As the command reads it after a kill, as the runtime does at exit, and from a saved copy. */
static void check_each_way(void)
{
    struct recording recording;
    struct vector copy = {0};
    check_all(scratch_read());
    REQUIRE(record_writer_read(writer, &recording) == RECORDING_OK);
    check_all(&recording);
    recording_close(&recording);
    REQUIRE(record_writer_copy(writer, &copy));
    REQUIRE(recording_open(&recording, copy.items, copy.count) == RECORDING_OK);
    check_all(&recording);
    recording_close(&recording);
    CHECK_EQUAL(recording_open(&recording, copy.items, copy.count - 1), RECORDING_CUT);
    vector_free(&copy);
}

TEST(any_series_of_records_reads_back_at_any_moment)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        dice = (struct dice){seed * 0x9e3779b1U};
        writer = scratch_open(100);
        frames = (struct record_stream){RECORD_FRAME, sizeof(struct record_frame), NULL};
        tallies = (struct record_stream){RECORD_TALLY, sizeof(struct record_tally), NULL};
        for (size_t i = 0; i < ARC_STREAMS; i++)
            arcs[i] = (struct record_stream){RECORD_ARC, sizeof(struct record_arc), NULL};
        for (uint32_t steps = dice_roll(&dice, MAX_STEPS); steps; steps--) {
            put_any(1 + dice_roll(&dice, RECORD_PHASE));
            if (!dice_roll(&dice, 1500))
                check_each_way();
        }
        check_each_way();
        for (size_t type = 0; type < COUNT_OF(counts); type++)
            while (counts[type])
                free(model[type][--counts[type]].bytes);
    }
}
