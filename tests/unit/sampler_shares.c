/* tests/unit/sampler_shares.c: CPU time goes to the code that used it. */
#include "tests/unit/simulation.h"

enum { A = 1, B, C, SLEEP, READ, WRITE };

#define FOR_EVER(steps)     \
    {                       \
        REPEAT, steps, 0, 0 \
    }

static const struct step steady_c[] = {{WORK, C, SECOND, 0}, FOR_EVER(1)};
static const struct step steady_a_b[] = {
    {WORK, A, 6 * MS, 2 * MS}, {WORK, B, 2 * MS, 2 * MS}, FOR_EVER(2)};
static const struct step bursty_a[] = {
    {WORK, A, 2 * MS, 2 * MS}, {WAIT, SLEEP, 10 * MS, 10 * MS}, FOR_EVER(2)};

static void run(struct options options, const struct step *one, const struct step *other,
                uint64_t duration_ns)
{
    simulation_begin(options);
    simulation_spawn(one, 0);
    if (other)
        simulation_spawn(other, 0);
    simulation_run(duration_ns);
    simulation_end();
    CHECK_NEAR(billed_ms(SLEEP), 0, 0);
}

static void check_steady(struct options options, uint64_t duration_ns, double points)
{
    run(options, steady_a_b, steady_c, duration_ns);
    CHECK_SHARE(A, points);
    CHECK_SHARE(B, points);
    CHECK_TIME(C, 1);
    CHECK_TIME(EVERYWHERE, 1);
}

SIMULATE(steady_threads_get_their_shares)
{
    check_steady(options, 20 * SECOND, 2);
}

SIMULATE(late_wake_ups_keep_the_shares)
{
    options.late_ns = 30 * MS;
    check_steady(options, 60 * SECOND, 2);
}

SIMULATE(wake_ups_on_the_tick_keep_the_shares)
{
    options.wakes_on_tick = true;
    check_steady(options, 30 * SECOND, 2);
}

SIMULATE(one_sample_a_second_keeps_the_shares)
{
    options.rate_hz = 1;
    check_steady(options, 600 * SECOND, 4);
}

SIMULATE(ten_thousand_samples_a_second_keep_the_shares)
{
    options.rate_hz = 10000;
    check_steady(options, 10 * SECOND, 1);
}

SIMULATE(threads_that_queue_for_a_core_get_only_what_they_used)
{
    simulation_begin(options);
    for (uint32_t i = 0; i < 6; i++)
        simulation_spawn(i ? steady_c : steady_a_b, 0);
    simulation_run(30 * SECOND);
    simulation_end();
    CHECK_SHARE(A, 1);
    CHECK_TIME(C, 1);
    CHECK_TIME(EVERYWHERE, 1);
}

SIMULATE(a_burst_gets_its_time_and_the_wait_none)
{
    run(options, bursty_a, steady_c, 40 * SECOND);
    CHECK_TIME(A, options.platform == WINDOWS_TICKS ? 15 : 2);
    CHECK_SHARE(NOT_SAMPLED, 0.5);
}

SIMULATE(bursts_are_found_at_the_highest_rate)
{
    options.rate_hz = 10000;
    run(options, bursty_a, steady_c, 5 * SECOND);
    CHECK_TIME(A, options.platform == WINDOWS_TICKS ? 35 : 5);
}

SIMULATE(rare_bursts_keep_their_time)
{
    static const struct step rare[] = {{WORK, A, 20 * MS, 20 * MS},
                                       {WORK, B, 20 * MS, 20 * MS},
                                       {WAIT, SLEEP, 500 * MS, 500 * MS},
                                       FOR_EVER(3)};
    run(options, rare, NULL, 200 * SECOND);
    CHECK_SHARE(A, 4);
    CHECK_TIME(EVERYWHERE, 4);
}

static const struct step dodger[] = {
    {WAIT_UNTIL, SLEEP, TICK_NS, 0}, {WORK, A, 8 * MS, 0}, FOR_EVER(2)};

SIMULATE(a_thread_that_dodges_every_tick_is_billed_if_any_clock_shows_its_time)
{
    run(options, dodger, steady_c, 20 * SECOND);
    if (options.platform == WINDOWS_TICKS) /* no clock shows its time */
        CHECK_NEAR(billed_ms(A), 0, 0);
    else
        CHECK_TIME(A, 2);
    CHECK_TIME(C, 1);
}

TEST(threads_that_all_dodge_the_ticks_are_billed_by_their_cycles)
{
    run((struct options){.platform = WINDOWS_CYCLES, .calibrated = true}, dodger, NULL,
        20 * SECOND);
    CHECK_TIME(A, 5);
}

TEST(a_thread_that_meets_every_tick_is_billed_by_its_cycles)
{
    static const struct step meeter[] = {
        {WAIT_UNTIL, SLEEP, TICK_NS, 0}, {WAIT, SLEEP, 14 * MS, 0}, {WORK, A, 3 * MS, 0},
        {WAIT, SLEEP, 13 * MS, 0},       {WORK, A, 3 * MS, 0},      FOR_EVER(5)};
    run((struct options){.platform = WINDOWS_CYCLES, .calibrated = true}, meeter, NULL,
        20 * SECOND);
    CHECK_TIME(A, 5);
}

TEST(time_that_no_sample_can_see_is_kept_apart)
{
    run((struct options){.platform = WINDOWS_CYCLES, .wakes_on_tick = true}, dodger, steady_c,
        20 * SECOND);
    CHECK_NEAR(billed_ms(NOT_SAMPLED), true_ms(A), true_ms(A) / 50);
    CHECK_TIME(C, 1);
}

SIMULATE(a_workload_locked_to_the_period_keeps_its_shares)
{
    static const struct step locked[] = {{WORK, A, 3 * MS, 0}, {WORK, B, 7 * MS, 0}, FOR_EVER(2)};
    run(options, locked, NULL, 30 * SECOND);
    CHECK_SHARE(A, 3);
}

SIMULATE(phases_with_different_shares_of_a_core_are_kept_apart)
{
    static const struct step phases[] = {{WORK, A, 3 * SECOND, 0},
                                         {WORK, B, 2 * MS, 2 * MS},
                                         {WAIT, SLEEP, 10 * MS, 10 * MS},
                                         {REPEAT, 2, 1000, 0},
                                         FOR_EVER(4)};
    run(options, phases, NULL, 100 * SECOND);
    CHECK_SHARE(A, 3);
    CHECK_TIME(EVERYWHERE, options.platform == WINDOWS_TICKS ? 5 : 2);
}

SIMULATE(a_phase_that_queues_for_a_core_is_not_overbilled)
{
    static const struct step phases[] = {
        {WORK, A, 5 * SECOND, 0}, {WORK, B, 5 * SECOND, 0}, {END, 0, 0, 0}};
    simulation_begin(options);
    simulation_spawn(phases, 0);
    for (uint32_t i = 0; i < 7; i++)
        simulation_spawn(steady_c, 5 * SECOND);
    simulation_run(30 * SECOND);
    simulation_end();
    CHECK_TIME(A, 3);
    CHECK_TIME(B, 3);
}

SIMULATE(kernel_time_goes_to_the_system_call)
{
    static const struct step writer[] = {
        {WORK, A, 500 * US, 400 * US}, {CALL, WRITE, 200 * US, 200 * US}, FOR_EVER(2)};
    run(options, writer, NULL, 30 * SECOND);
    CHECK_SHARE(WRITE, 3);
    CHECK_TIME(EVERYWHERE, 1);
}

SIMULATE(a_blocked_read_gets_no_user_time)
{
    static const struct step reader[] = {{BLOCK, READ, 10 * MS, 10 * MS},
                                         {CALL, READ, 300 * US, 0},
                                         {WORK, A, 2 * MS, 2 * MS},
                                         FOR_EVER(3)};
    run(options, reader, NULL, 100 * SECOND);
    CHECK_SHARE(READ, 3);
    CHECK_TIME(EVERYWHERE, goes_by_ticks(options) ? 10 : 3);
}

SIMULATE(a_read_that_blocks_briefly_gets_no_user_time)
{
    static const struct step reader[] = {
        {BLOCK, READ, 1 * MS, 1 * MS}, {WORK, A, 8 * MS, 4 * MS}, FOR_EVER(2)};
    run(options, reader, NULL, 30 * SECOND);
    CHECK_SHARE(READ, 2);
}

SIMULATE(a_long_blocked_read_takes_nothing_from_the_writes_after_it)
{
    static const struct step copier[] = {{BLOCK, READ, 2 * SECOND, 100 * MS},
                                         {CALL, WRITE, 800 * US, 200 * US},
                                         {WORK, A, 100 * US, 0},
                                         {REPEAT, 2, 500, 0},
                                         FOR_EVER(4)};
    run(options, copier, NULL, 100 * SECOND);
    CHECK_SHARE(READ, 2);
    CHECK_SHARE(WRITE, 3);
}

SIMULATE(a_paused_thread_keeps_its_earlier_time_and_gains_none)
{
    static const struct step pauser[] = {{WORK, A, 2 * SECOND, 0}, {PAUSE, 0, 0, 0},
                                         {WORK, B, 5 * SECOND, 0}, {RESUME, 0, 0, 0},
                                         {WORK, C, 2 * SECOND, 0}, {END, 0, 0, 0}};
    run(options, pauser, NULL, 10 * SECOND);
    CHECK_TIME(A, 2);
    CHECK_NEAR(billed_ms(B), 0, 0);
    CHECK_TIME(C, 2);
    CHECK_TIME(EVERYWHERE, 2);
}

static void check_toggling(struct options options, uint64_t on_ns, uint64_t off_ns)
{
    const struct step toggler[] = {{RESUME, 0, 0, 0},
                                   {WORK, A, on_ns, on_ns},
                                   {PAUSE, 0, 0, 0},
                                   {WORK, B, off_ns, off_ns},
                                   FOR_EVER(4)};
    run(options, toggler, NULL, 200 * SECOND);
    CHECK_TIME(A, 10);
    CHECK_NEAR(billed_ms(B), 0, 0);
    CHECK_TIME(EVERYWHERE, 10);
}

SIMULATE(quick_pauses_take_out_their_share)
{
    check_toggling(options, 500 * US, 1 * MS);
}

SIMULATE(short_stretches_between_long_pauses_get_their_time)
{
    check_toggling(options, 5 * MS, 50 * MS);
    check_toggling(options, 30 * MS, 300 * MS);
}

SIMULATE(a_kill_at_any_moment_finds_nearly_all_the_time)
{
    simulation_begin(options);
    simulation_spawn(steady_a_b, 0);
    simulation_spawn(steady_c, 0);
    for (uint32_t i = 0; i < 50; i++) {
        simulation_run(37 * MS);
        CHECK_NEAR(billed_ms(EVERYWHERE), true_ms(EVERYWHERE), 70);
    }
    simulation_end();
}
