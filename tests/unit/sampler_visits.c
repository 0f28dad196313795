/* tests/unit/sampler_visits.c: visits that wait for cores, and that cost their threads cycles. */
#include "tests/unit/scratch.h"
#include "tests/unit/simulation.h"

enum { A = 1, B, SLEEP };

static const struct step steady[] = {
    {WORK, A, 15 * MS, 0}, {WORK, B, 5 * MS, 0}, {REPEAT, 2, 0, 0}};
static const struct step idle[] = {{WAIT, SLEEP, 1000 * SECOND, 0}, {END, 0, 0, 0}};

static struct record_tally sum_of_tallies(bool waiting)
{
    const struct recording *recording = scratch_read();
    struct record_tally sum = {0};
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        if (waiting == (tally->flags & RECORD_TALLY_WAITING)) {
            sum.samples += tally->samples;
            sum.wall_ns += tally->wall_ns;
        }
    }
    return sum;
}

static void check_crowd(struct options options, uint32_t thread_count)
{
    options.stops_need_cores = true;
    struct system *system = simulation_begin(options);
    for (uint32_t i = 0; i < thread_count; i++)
        simulation_spawn(steady, 0);
    simulation_run(30 * SECOND);
    double elapsed_ms = (double)(system->sampler.round_ns - system->sampler.started_ns) / MS;
    simulation_end();
    CHECK_SHARE(A, 2);
    CHECK_SHARE(NOT_SAMPLED, 1);
    CHECK_TIME(EVERYWHERE, 1);
    CHECK_NEAR((double)sum_of_tallies(false).samples / billed_ms(EVERYWHERE) * 1000, 115, 35);
    CHECK_NEAR((double)sum_of_tallies(false).wall_ns / MS / thread_count, elapsed_ms, 1000);
}

SIMULATE(samples_follow_cpu_time_however_many_threads_are_busy)
{
    check_crowd(options, 8);
    check_crowd(options, 24);
    check_crowd(options, 64);
}

SIMULATE(threads_that_have_cores_need_no_workers)
{
    options.stops_need_cores = true;
    struct system *system = simulation_begin(options);
    for (uint32_t i = 0; i < 12; i++)
        simulation_spawn(i < CORES ? steady : idle, 0);
    simulation_run(5 * SECOND);
    simulation_end();
    CHECK_EQUAL(system->worker_count, 0);
}

SIMULATE(threads_that_have_come_and_gone_get_no_workers)
{
    enum { BUSY = 6, BATCH = 8, BATCHES = 120 };
    static const struct step brief[] = {{WORK, A, 20 * US, 0}, {END, 0, 0, 0}};
    options.stops_need_cores = true;
    struct system *system = simulation_begin(options);
    for (uint32_t i = 0; i < BUSY; i++)
        simulation_spawn(steady, 0);
    for (uint32_t i = 0; i < BATCH * BATCHES; i++)
        simulation_spawn(brief, SECOND + 4 * MS * (i / BATCH));
    simulation_run(3 * SECOND);
    simulation_end();
    CHECK_NEAR(system->worker_count, BUSY, BATCH);
}

/* The pool's work calls in the workers, which are still in use when the short threads come. */
SIMULATE(ended_threads_take_no_visits_from_short_ones)
{
    enum { POOL = 6, SHORT = 400 };
    static const struct step pooled[] = {
        {WORK, A, 200 * MS, 0}, {WAIT, SLEEP, 1000 * SECOND, 0}, {END, 0, 0, 0}};
    static const struct step brief[] = {{WORK, B, 2 * MS, 0}, {END, 0, 0, 0}};
    options.stops_need_cores = true;
    options.rate_hz = 200;
    struct system *system = simulation_begin(options);
    for (uint32_t i = 0; i < POOL; i++)
        simulation_spawn(pooled, 0);
    for (uint32_t i = 0; i < SHORT; i++)
        simulation_spawn(brief, 200 * MS * POOL / CORES + 2200 * US * i);
    simulation_run(200 * MS * POOL / CORES + 2200 * US * SHORT);
    CHECK(system->sampler.uses_workers);
    simulation_end();
    CHECK(system->visits_to_ended <= SHORT);
    CHECK_TIME(B, 20);
}

SIMULATE(a_reset_drops_the_samples_that_workers_still_hold)
{
    enum { BUSY = 6, BEFORE_RESET = SLEEP + 1 };
    options.stops_need_cores = true;
    struct system *system = simulation_begin(options);
    for (uint32_t i = 0; i < BUSY; i++)
        simulation_spawn(steady, 0);
    simulation_run(SECOND);
    CHECK(system->job_count > 0);
    const struct frame_node *mark = frame_tree_add(&system->sampler.accounting.frames, NULL, 0,
                                                   BEFORE_RESET, FRAME_TREE_NO_LIMIT);
    for (uint32_t i = 0; i < system->job_count; i++)
        system->jobs[i].sample.frame = frame_number(mark);
    sampler_reset(&system->sampler);
    simulation_run(SECOND);
    simulation_end();
    CHECK_NEAR(billed_ms(BEFORE_RESET), 0, 0);
    CHECK_NEAR(billed_ms(EVERYWHERE), 1000 * CORES, 200);
}

static struct system *run_idle_beside_busy(uint32_t rate_hz)
{
    struct system *system = simulation_begin((struct options){.platform = WINDOWS_CYCLES,
                                                              .calibrated = true,
                                                              .rate_hz = rate_hz,
                                                              .visit_cost_ns = 10 * US});
    for (uint32_t i = 0; i <= 12; i++)
        simulation_spawn(i ? idle : steady, 0);
    simulation_run(10 * SECOND);
    simulation_end();
    return system;
}

TEST(a_visits_own_cycles_are_billed_to_the_sampler)
{
    for (uint32_t rate_hz = 100; rate_hz <= 1000; rate_hz *= 10) {
        const struct system *system = run_idle_beside_busy(rate_hz);
        CHECK_TIME(EVERYWHERE, 0.5);
        double cost_ns = (double)(system->sampler_cpu_ns + system->visits * 10 * US);
        CHECK_NEAR((double)system->sampler.header->sampler_cpu_ns, cost_ns, cost_ns / 10);
    }
}

/* Each visit ends with a resumption, which raises the thread's priority. */
TEST(a_thread_that_has_not_run_is_seldom_visited_and_keeps_its_wall_time)
{
    const struct system *system = run_idle_beside_busy(100);
    CHECK_NEAR((double)(system->visits - system->sampler.header->rounds) / 12, 1, 1);
    CHECK_NEAR((double)sum_of_tallies(true).wall_ns / MS / 12, 10000, 30);
}

TEST(the_process_is_timed_by_cycles_like_its_threads)
{
    static const struct step dodger[] = {
        {WAIT_UNTIL, SLEEP, TICK_NS, 0}, {WORK, A, 8 * MS, 0}, {REPEAT, 2, 0, 0}};
    struct system *system =
        simulation_begin((struct options){.platform = WINDOWS_CYCLES, .calibrated = true});
    simulation_spawn(dodger, 0);
    simulation_run(4 * SECOND);
    simulation_end();
    CHECK_NEAR((double)system->sampler.header->process_cpu_ns / MS, true_ms(A), true_ms(A) / 50);
}

TEST(a_disturbed_spin_does_not_set_a_cycles_worth_for_good)
{
    simulation_begin(
        (struct options){.platform = WINDOWS_CYCLES, .calibrated = true, .spin_break_ns = 200});
    simulation_spawn(steady, 0);
    simulation_run(30 * SECOND);
    simulation_end();
    CHECK_TIME(EVERYWHERE, 1.5);
}
