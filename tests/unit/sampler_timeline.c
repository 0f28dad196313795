/* tests/unit/sampler_timeline.c: the intervals that simulated runs leave, fine and coarse. */
#include "tests/unit/scratch.h"
#include "tests/unit/simulation.h"

enum { A = 1, B, C };

struct sums {
    double cpu_ms, wall_ms, longest_wait_ms, its_error_ms;
    uint64_t count;
};

/* Of the intervals at a place that start in a range of seconds. */
static struct sums sum_up(uint32_t place, uint64_t from, uint64_t to)
{
    const struct recording *recording = scratch_read();
    struct sums sums = {0};
    FOR_EACH (const struct record_array, array, &recording->intervals) {
        for (size_t i = 0; i < array->count; i++) {
            const struct record_interval *interval = record_array_item(array, i);
            const struct record_tally *tally = recording_tally(recording, interval->tally - 1U);
            REQUIRE(tally);
            const struct record_frame *frame = recording_frame(recording, tally->frame);
            uint64_t start_ns = record_interval_start_ns(interval);
            if ((place != EVERYWHERE && place != (frame ? frame->address : NOT_SAMPLED)) ||
                start_ns < from * SECOND || start_ns >= to * SECOND)
                continue;
            double length_ms = (double)(interval->length * RECORD_STEP_NS) / MS;
            sums.count++;
            sums.wall_ms += frame ? length_ms : 0;
            if (interval->kind < RECORD_WAIT) {
                sums.cpu_ms += interval->cpu_us / 1e3;
            } else if (length_ms > sums.longest_wait_ms) {
                sums.longest_wait_ms = length_ms;
                sums.its_error_ms = interval->error_us / 1e3;
            }
        }
    }
    return sums;
}

static struct sums whole(uint32_t place)
{
    return sum_up(place, 0, 1000000);
}

static uint64_t sample_count(void)
{
    const struct recording *recording = scratch_read();
    uint64_t samples = 0;
    for (size_t i = 0; i < recording->tallies.count; i++)
        samples += recording_tally(recording, i)->samples;
    return samples;
}

SIMULATE(intervals_hold_the_tallies_time_where_it_was_spent)
{
    static const struct step script[] = {{WORK, A, 3 * SECOND, 0},
                                         {WAIT, C, 2 * SECOND, 0},
                                         {WORK, B, 3 * SECOND, 0},
                                         {END, 0, 0, 0}};
    simulation_begin(options);
    simulation_spawn(script, 0);
    simulation_run(9 * SECOND);
    simulation_end();
    CHECK_NEAR(whole(EVERYWHERE).cpu_ms, billed_ms(EVERYWHERE), 1);
    CHECK_NEAR(sum_up(A, 0, 3).cpu_ms, billed_ms(A), 1);
    CHECK_NEAR(sum_up(A, 1, 2).cpu_ms, 1000, 150);
    CHECK_NEAR(sum_up(B, 4, 8).cpu_ms, billed_ms(B), 1);
    CHECK_NEAR(sum_up(C, 2, 5).wall_ms, 2000, 100);
    CHECK(whole(EVERYWHERE).count <= sample_count());
}

TEST(a_thread_in_one_wait_takes_one_interval_however_long)
{
    static const struct step script[] = {{WAIT, A, 1000 * SECOND, 0}, {END, 0, 0, 0}};
    simulation_begin(
        (struct options){.platform = WINDOWS_CYCLES, .calibrated = true, .visit_cost_ns = 5000});
    simulation_spawn(script, 0);
    simulation_run(600 * SECOND);
    simulation_end();
    CHECK_EQUAL(whole(A).count, 1);
    CHECK(whole(EVERYWHERE).count <= 2);
    CHECK_NEAR(whole(A).longest_wait_ms, 600000, 30);
}

TEST(a_long_wait_is_within_its_stated_error_and_short_ones_stay_apart)
{
    static const struct step script[] = {
        {WAIT, A, 2 * MS, 0}, {WORK, C, 5 * US, 0}, {REPEAT, 2, 500, 0}, {WAIT, B, 200 * MS, 0},
        {WORK, C, 5 * US, 0}, {WAIT, A, 2 * MS, 0}, {REPEAT, 2, 500, 0}, {END, 0, 0, 0}};
    for (uint32_t seed = 1; seed <= 50; seed++) {
        simulation_begin((struct options){
            .platform = WINDOWS_CYCLES, .seed = seed, .calibrated = true, .visit_cost_ns = 5000});
        simulation_spawn(script, 0);
        simulation_run(3 * SECOND);
        simulation_end();
        struct sums stall = whole(B);
        CHECK_NEAR(stall.longest_wait_ms, 200, stall.its_error_ms + 0.2);
        CHECK(stall.its_error_ms <= 100);
        CHECK(whole(A).longest_wait_ms < 120);
    }
}

TEST(past_its_size_the_timeline_coarsens_and_keeps_totals_and_long_waits)
{
    static const struct step script[] = {{WORK, A, 5 * MS, 5 * MS}, {WAIT, C, 5 * MS, 5 * MS},
                                         {REPEAT, 2, 120000, 0},    {WORK, A, 50 * MS, 0},
                                         {WAIT, C, 300 * MS, 0},    {WORK, B, 5 * MS, 5 * MS},
                                         {WAIT, C, 5 * MS, 5 * MS}, {REPEAT, 2, 0, 0}};
    struct system *system =
        simulation_begin((struct options){.platform = WINDOWS_CYCLES, .calibrated = true});
    system->sampler.accounting.timeline.fine_count = 4000;
    simulation_spawn(script, 0);
    simulation_run(3600 * SECOND);
    simulation_end();
    const struct record_header *header = scratch_read()->header;
    CHECK_NEAR((double)header->coarse_ns / SECOND, 45, 10);
    CHECK(header->group_samples >= 128);
    CHECK(whole(EVERYWHERE).count < 13000); /* of 360,000 samples */
    CHECK_NEAR(whole(A).cpu_ms, billed_ms(A), billed_ms(A) / 1e4);
    CHECK_NEAR(whole(B).cpu_ms, billed_ms(B), billed_ms(B) / 1e4);
    CHECK_NEAR(whole(EVERYWHERE).wall_ms, 3600000, 3600);
    CHECK_NEAR(sum_up(A, 1200, 1300).cpu_ms, 50000, 5000);
    CHECK_NEAR(sum_up(B, 3000, 3100).cpu_ms, 50000, 5000);
    CHECK_EQUAL(sum_up(A, 1810, 3600).count + sum_up(B, 0, 1790).count, 0);
    CHECK_NEAR(sum_up(C, 1790, 1810).longest_wait_ms, 300, 30);
}

TEST(a_reset_empties_the_timeline_and_its_room_is_used_again)
{
    static const struct step script[] = {
        {WORK, A, 5 * MS, 0}, {WORK, B, 5 * MS, 0}, {REPEAT, 2, 0, 0}};
    struct system *system = simulation_begin((struct options){.platform = WINE});
    simulation_spawn(script, 0);
    for (uint32_t i = 0; i < 20; i++) {
        simulation_run(20 * SECOND);
        sampler_reset(&system->sampler);
    }
    simulation_run(SECOND);
    simulation_end();
    CHECK_EQUAL(sum_up(EVERYWHERE, 0, 399).count, 0);
    CHECK_NEAR(whole(EVERYWHERE).cpu_ms, billed_ms(EVERYWHERE), 1);
    CHECK_EQUAL(scratch_read()->header->block_count, 1);
}
