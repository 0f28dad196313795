/* Tests of record/amend.c. */
#include "record/amend.h"
#include "sampler/clock.h"
#include "tests/unit/unit.h"

enum { SYSTEM_ID = 44 };

static void add(struct record_writer *writer, uint32_t type, const void *record, size_t bytes)
{
    REQUIRE(record_append_alone(writer, type, record, bytes) != NULL);
}

/* One thread with one frame, and a tally. */
static struct record_samples make(uint64_t address, struct record_tally tally)
{
    struct record_samples made = {0};
    REQUIRE(record_samples_open(&made, 100));
    add(made.writer, RECORD_THREAD, &(struct record_thread){.id = 1, .system_id = SYSTEM_ID},
        sizeof(struct record_thread));
    add(made.writer, RECORD_FRAME, &(struct record_frame){.address = address},
        sizeof(struct record_frame));
    add(made.writer, RECORD_TALLY, &tally, sizeof tally);
    made.writer->header->rounds = 1;
    return made;
}

/* The process was made at 1,000 ms. By 2,000 it had used 500 ms, all in start-up. */
static void amend(struct vector *bytes, struct recording *recording,
                  struct record_amendment amendment)
{
    struct record_samples own =
        make(1, (struct record_tally){1, 0, 0, RECORD_TALLY_START_UP, 0, 500 * MS, 1000 * MS});
    struct record_header *header = own.writer->header;
    header->elapsed_ns = 1000 * MS;
    header->last_read_ns = 2000 * MS;
    header->process_cpu_ns = header->last_clock_ns = 500 * MS;
    amendment.created_ns = 1000 * MS;
    amendment.last_thread_id = SYSTEM_ID;
    REQUIRE(record_writer_copy(own.writer, bytes));
    CHECK(record_amendment_matters(&amendment, header));
    REQUIRE(record_amend(bytes, &amendment));
    REQUIRE(recording_open(recording, bytes->items, bytes->count) == RECORDING_OK);
    record_samples_free(&own);
    record_samples_free(&amendment.start_up);
    record_samples_free(&amendment.shut_down);
}

TEST(samples_take_their_time_out_of_the_row)
{
    struct vector bytes = {0};
    struct recording recording;
    amend(&bytes, &recording,
          (struct record_amendment){
              .ended_ns = 2000 * MS,
              .start_up = make(2, (struct record_tally){1, 1, 0, 0, 40, 400 * MS, 900 * MS})});
    REQUIRE(recording.tallies.count == 2);
    CHECK_EQUAL(recording_tally(&recording, 0)->cpu_ns, 100 * MS);
    CHECK_EQUAL(recording_tally(&recording, 0)->wall_ns, 100 * MS);
    CHECK_EQUAL(recording_tally(&recording, 1)->cpu_ns, 400 * MS);
    CHECK_EQUAL(recording_frame(&recording, recording_tally(&recording, 1)->frame)->address, 2);
    CHECK_EQUAL(recording.header->process_cpu_ns, 500 * MS);
    CHECK_EQUAL(recording.header->elapsed_ns, 1000 * MS);
    recording_close(&recording);
    vector_free(&bytes);
}

TEST(samples_of_the_profilers_own_start_are_no_reason_to_rewrite_a_recording)
{
    const struct record_header header = {.last_read_ns = 2000 * MS};
    struct record_amendment amendment = {
        .ended_ns = 2000 * MS,
        .start_up = make(2, (struct record_tally){1, 1, 0, RECORD_TALLY_OVERHEAD, 1, MS, MS})};
    CHECK(!record_amendment_matters(&amendment, &header));
    record_samples_free(&amendment.start_up);
}

TEST(the_final_clock_gives_shut_down_what_no_sample_has)
{
    struct vector bytes = {0};
    struct recording recording;
    amend(&bytes, &recording,
          (struct record_amendment){
              .ended_ns = 2400 * MS,
              .clock_ns = 800 * MS,
              .last_flag = RECORD_TALLY_SHUT_DOWN,
              .shut_down = make(2, (struct record_tally){1, 1, 0, 0, 25, 250 * MS, 350 * MS})});
    REQUIRE(recording.tallies.count == 3);
    CHECK_EQUAL(recording_tally(&recording, 1)->flags, RECORD_TALLY_SHUT_DOWN);
    CHECK_EQUAL(recording_tally(&recording, 1)->cpu_ns, 50 * MS);
    CHECK_EQUAL(recording_tally(&recording, 2)->cpu_ns, 250 * MS);
    CHECK_EQUAL(recording.threads.count, 2);
    CHECK_EQUAL(recording.header->process_cpu_ns, 800 * MS);
    CHECK_EQUAL(recording.header->elapsed_ns, 1400 * MS);
    recording_close(&recording);
    vector_free(&bytes);
}

TEST(time_between_the_last_round_and_a_kill_is_unexplained)
{
    struct vector bytes = {0};
    struct recording recording;
    amend(&bytes, &recording,
          (struct record_amendment){.ended_ns = 2030 * MS, .clock_ns = 530 * MS});
    CHECK_EQUAL(recording.tallies.count, 1);
    CHECK_EQUAL(recording.header->process_cpu_ns, 530 * MS);
    recording_close(&recording);
    vector_free(&bytes);
}
