/* tests/unit/sampler_rate.c: the rate that the sampler chooses from the cost of its samples. */
#include "tests/unit/scratch.h"
#include "tests/unit/simulation.h"

enum { A = 1, B, SLEEP };
enum { WINDOWS_VISIT_NS = 20000, WINE_VISIT_NS = 300000 };

static const struct step steady[] = {
    {WORK, A, 15 * MS, MS}, {WORK, B, 5 * MS, MS}, {REPEAT, 2, 0, 0}};
static const struct step idle[] = {{WAIT, SLEEP, 1000 * SECOND, 0}, {END, 0, 0, 0}};

static struct options on_windows(uint32_t visit_ns)
{
    return (struct options){.platform = WINDOWS_CYCLES,
                            .seed = 1,
                            .late_ns = 500 * US, /* the grid of its timers */
                            .visit_cost_ns = 5 * US,
                            .visit_delay_ns = visit_ns,
                            .chooses_rate = true,
                            .calibrated = true};
}

static struct system *begin_busy(struct options options, uint32_t thread_count)
{
    struct system *system = simulation_begin(options);
    for (uint32_t i = 0; i < thread_count; i++)
        simulation_spawn(steady, 0);
    return system;
}

/* Runs for two seconds, and returns the rounds in each. */
static double achieved_hz(const struct system *system)
{
    uint64_t before = system->sampler.header->rounds;
    simulation_run(2 * SECOND);
    return (double)(system->sampler.header->rounds - before) / 2;
}

TEST(a_short_run_gets_a_thousand_samples_a_second_at_the_costs_of_windows)
{
    struct system *system = begin_busy(on_windows(WINDOWS_VISIT_NS), 1);
    simulation_run(300 * MS);
    const struct record_header header = *system->sampler.header;
    simulation_end();
    CHECK_EQUAL(header.rate_hz, 1000);
    CHECK_EQUAL(header.top_rate_hz, 1000);
    CHECK_EQUAL(record_gmon_rate_hz(&header), 100);
    CHECK_NEAR((double)header.rounds, 280, 20);
    CHECK_SHARE(A, 3);
    CHECK_TIME(EVERYWHERE, 1);
}

TEST(the_chosen_rate_is_the_highest_that_holds_threads_up_for_three_percent)
{
    /* The simulation adds 2 us to each visit. */
    static const uint32_t cases[][2] = {{28, 1000}, {29, 900}, {55, 500}, {140, 200}, {150, 100}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct system *system = begin_busy(on_windows(cases[i][0] * (uint32_t)US), 1);
        simulation_run(SECOND);
        CHECK_NEAR(achieved_hz(system), cases[i][1], cases[i][1] / 20.0);
        CHECK_EQUAL(system->sampler.header->rate_hz, cases[i][1]);
        simulation_end();
    }
}

TEST(the_rate_stays_at_100_at_the_costs_of_wine)
{
    struct options options = {
        .platform = WINE, .seed = 1, .visit_delay_ns = WINE_VISIT_NS, .chooses_rate = true};
    struct system *system = begin_busy(options, 1);
    CHECK_NEAR(achieved_hz(system), 100, 5);
    CHECK_EQUAL(system->sampler.header->top_rate_hz, 100);
    simulation_end();
}

TEST(a_rate_that_was_given_is_kept)
{
    struct options options = on_windows(WINDOWS_VISIT_NS);
    options.chooses_rate = false;
    options.rate_hz = 250;
    struct system *system = begin_busy(options, 1);
    CHECK_NEAR(achieved_hz(system), 250, 12);
    CHECK_EQUAL(record_gmon_rate_hz(system->sampler.header), 250);
    simulation_end();
}

TEST(the_rate_falls_when_samples_grow_costly_and_the_times_stay_right)
{
    static const struct step phases[] = {
        {WORK, A, 2 * SECOND, 0}, {WORK, B, 100 * SECOND, 0}, {END, 0, 0, 0}};
    struct system *system = simulation_begin(on_windows(WINDOWS_VISIT_NS));
    simulation_spawn(phases, 0);
    simulation_run(2 * SECOND);
    system->options.visit_delay_ns = 130 * US;
    simulation_run(SECOND / 2);
    CHECK_EQUAL(system->sampler.header->rate_hz, 200);
    system->options.visit_delay_ns = WINDOWS_VISIT_NS;
    CHECK_NEAR(achieved_hz(system), 200, 10);
    CHECK_EQUAL(system->sampler.header->top_rate_hz, 1000);
    simulation_end();
    CHECK_TIME(A, 1);
    CHECK_TIME(B, 1);
    /* Each tally says at which rate it was sampled. */
    const struct recording *recording = scratch_read();
    uint32_t checked = 0;
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        double rate_hz = record_chosen_rate_hz(tally->flags);
        if (tally->samples < 200)
            continue;
        CHECK_NEAR((double)tally->samples * 1e9 / (double)tally->wall_ns, rate_hz, rate_hz / 10);
        checked++;
    }
    CHECK_EQUAL(checked, 2);
}

TEST(a_few_slow_visits_and_a_long_wait_cost_no_samples)
{
    struct system *system = simulation_begin(on_windows(5 * MS));
    simulation_spawn(idle, 0);
    simulation_run(2 * SECOND);
    simulation_spawn(steady, 0);
    for (uint32_t i = 0; i < 10; i++) {
        system->options.visit_delay_ns = WINDOWS_VISIT_NS;
        simulation_run(200 * MS);
        system->options.visit_delay_ns = 5 * MS;
        simulation_run(2 * MS);
    }
    CHECK_EQUAL(system->sampler.header->rate_hz, 1000);
    simulation_end();
}

TEST(the_rate_falls_to_100_where_the_timer_is_coarse)
{
    struct options options = on_windows(WINDOWS_VISIT_NS);
    options.wakes_on_tick = true;
    struct system *system = begin_busy(options, 1);
    simulation_run(SECOND);
    CHECK_EQUAL(system->sampler.header->rate_hz, 100);
    simulation_end();
    CHECK_TIME(EVERYWHERE, 1);
}

TEST(the_rate_falls_to_100_when_threads_queue_for_cores)
{
    struct options options = on_windows(WINDOWS_VISIT_NS);
    options.stops_need_cores = true;
    struct system *system = begin_busy(options, 1);
    simulation_run(SECOND);
    for (uint32_t i = 0; i < 8; i++)
        simulation_spawn(steady, 0);
    simulation_run(5 * SECOND);
    CHECK_EQUAL(system->sampler.header->top_rate_hz, 1000);
    CHECK_EQUAL(system->sampler.header->rate_hz, 100);
    simulation_end();
}

TEST(a_raised_rate_fills_only_an_eighth_of_the_time_axis)
{
    static const struct step restless[] = {
        {WORK, A, 100 * US, 100 * US}, {WORK, B, 100 * US, 100 * US}, {REPEAT, 2, 0, 0}};
    struct system *system = simulation_begin(on_windows(WINDOWS_VISIT_NS));
    system->sampler.accounting.timeline.fine_count = 4000;
    simulation_spawn(restless, 0);
    simulation_run(20 * SECOND);
    CHECK_EQUAL(system->sampler.header->top_rate_hz, 1000);
    CHECK_EQUAL(system->sampler.header->rate_hz, 100);
    CHECK_EQUAL(system->sampler.header->group_samples, 0);
    simulation_end();
}
