/* tests/unit/sampler_threads.c: threads that end, are many, or are short. */
#include "tests/unit/scratch.h"
#include "tests/unit/simulation.h"

enum { A = 1, B, SLEEP };

static const struct step steady_b[] = {{WORK, B, SECOND, 0}, {REPEAT, 1, 0, 0}};
static const struct step idle[] = {{WAIT, SLEEP, 1000 * SECOND, 0}, {END, 0, 0, 0}};
static const struct step short_a[] = {{WORK, A, 3 * MS, 0}, {END, 0, 0, 0}};

static void spawn_short_threads(struct system *system)
{
    for (uint64_t i = 0, delay_ns = 0; i < 500; i++) {
        simulation_spawn(short_a, delay_ns);
        delay_ns += 3 * MS + dice_roll(&system->machine.dice, 1 * MS);
    }
}

SIMULATE(short_threads_add_up)
{
    struct system *system = simulation_begin(options);
    spawn_short_threads(system);
    simulation_run(3 * SECOND);
    simulation_end();
    CHECK_TIME(A, 25);
    CHECK_TIME(EVERYWHERE, 25);
    CHECK(scratch_read()->threads.count < 80);
}

SIMULATE(short_threads_take_nothing_from_a_steady_one)
{
    struct system *system = simulation_begin(options);
    simulation_spawn(steady_b, 0);
    spawn_short_threads(system);
    simulation_run(3 * SECOND);
    simulation_end();
    CHECK_TIME(A, 25);
    CHECK_TIME(B, 2);
}

SIMULATE(a_thread_that_lasts_among_short_ones_has_all_its_time_to_itself)
{
    static const struct step lasting[] = {{WORK, B, 300 * MS, 0}, {END, 0, 0, 0}};
    struct system *system = simulation_begin(options);
    spawn_short_threads(system);
    const struct machine_thread *own = simulation_spawn(lasting, 1400 * MS);
    simulation_run(3 * SECOND);
    simulation_end();
    const struct recording *recording = scratch_read();
    uint64_t own_ns = 0;
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        if (recording_thread(recording, tally->thread)->system_id == own->info.system_id)
            own_ns += tally->cpu_ns;
    }
    CHECK_NEAR((double)own_ns / MS, billed_ms(B), 0);
    CHECK_TIME(B, 10);
}

TEST(a_short_thread_that_queued_for_a_core_takes_no_time_of_later_ones)
{
    for (uint32_t is_provisional = 0; is_provisional < 2; is_provisional++) {
        struct accounting *accounting =
            &simulation_begin((struct options){.platform = WINE})->sampler.accounting;
        struct account queued = {.is_provisional = is_provisional};
        struct sample sample = {.taken = true,
                                .frame = frame_number(frame_tree_add(&accounting->frames, NULL, 0,
                                                                     A, FRAME_TREE_NO_LIMIT))};
        for (uint32_t i = 0; i < 3; i++)
            accounting_add_sample(accounting, &queued, &sample,
                                  (struct sample_span){.wall_ns = 100 * MS,
                                                       .weight_ns = 100 * MS,
                                                       .reach_ns = 100 * MS});
        accounting_add_reading(accounting, &queued, (struct cpu_reading){.user_ns = 10 * MS}, 0,
                               true);
        accounting_end_thread(accounting, &queued, 0);
        for (uint32_t i = 0; i < 200; i++)
            accounting_end_thread(accounting, &(struct account){0}, 0);
        accounting_settle_short_threads(accounting, 400 * MS, true);
        simulation_end();
        CHECK_NEAR(billed_ms(A), 10 + 2 * 10 + 15, 0.01);
    }
}

SIMULATE(ended_threads_keep_their_time_and_are_released)
{
    static const struct step brief[] = {{WORK, A, 100 * MS, 100 * MS}, {END, 0, 0, 0}};
    struct system *system = simulation_begin(options);
    const struct machine_thread *last = NULL;
    for (uint32_t i = 0; i < 40; i++)
        last = simulation_spawn(brief, 247 * MS * i);
    simulation_run(11 * SECOND);
    CHECK_EQUAL(system->sampler.threads.count, 0);
    CHECK_EQUAL(last->releases, 1);
    CHECK_EQUAL(system->sampler.last_exit_code, last->info.system_id);
    CHECK_TIME(A, 3);
    simulation_end();
    const struct recording *recording = scratch_read();
    REQUIRE(recording->threads.count == 41);
    for (size_t id = 1; id <= 40; id++) {
        const struct record_thread *thread = recording_thread(recording, id);
        CHECK_NEAR(thread->end_ns - thread->start_ns, 140 * MS, 65 * MS);
        CHECK_STRING(thread->name, "worker");
    }
}

SIMULATE(a_thread_that_wakes_among_a_thousand_idle_ones_loses_nothing)
{
    static const struct step sleeper[] = {
        {WAIT, SLEEP, 3 * SECOND, 0}, {WORK, A, 3 * SECOND, 0}, {WAIT, SLEEP, 1000 * SECOND, 0}};
    struct system *system = simulation_begin(options);
    for (uint32_t i = 0; i <= 1000; i++)
        simulation_spawn(i == 900 ? sleeper : idle, 0);
    simulation_run(2 * SECOND);
    uint64_t calls = system->calls;
    simulation_run(5 * SECOND);
    CHECK_NEAR((double)(system->calls - calls) / 5, 0, 800);
    CHECK_TIME(EVERYWHERE, 2);
    simulation_end();
    CHECK_TIME(EVERYWHERE, 2);
    CHECK_TIME(A, 10);
    CHECK_NEAR(billed_ms(SLEEP), 0, 0);
}

static double wall_ms(uint32_t place)
{
    const struct recording *recording = scratch_read();
    double total_ms = 0;
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        if (tally->frame && recording_frame(recording, tally->frame)->address == place)
            total_ms += (double)tally->wall_ns / MS;
    }
    return total_ms;
}

SIMULATE(parked_threads_keep_their_wall_time_and_are_seen_to_end)
{
    static const struct step napper[] = {{WAIT, A, 3 * SECOND, 0}, {END, 0, 0, 0}};
    struct system *system = simulation_begin(options);
    for (uint32_t i = 0; i < 300; i++)
        simulation_spawn(i % 3 ? idle : napper, 0);
    simulation_run(3200 * MS);
    CHECK_EQUAL(system->sampler.threads.count, 200);
    simulation_run(1800 * MS);
    simulation_end();
    CHECK_NEAR(wall_ms(SLEEP) / 200, 5000, 30);
    CHECK_NEAR(wall_ms(A) / 100, 3000, 20);
}

SIMULATE(the_profilers_overhead_takes_only_its_own_time)
{
    static const struct step waker[] = {
        {WAIT, SLEEP, SECOND, 0}, {WORK, A, 20 * MS, 0}, {WAIT, SLEEP, 1000 * SECOND, 0}};
    struct system *system = simulation_begin(options);
    const struct machine_thread *thread = simulation_spawn(waker, 0);
    simulation_run(990 * MS);
    machine_run(&system->machine, system->machine.now_ns + 40 * MS); /* with no sample */
    sampler_bill_overhead(&system->sampler, thread->info.system_id, MS);
    simulation_run(SECOND);
    simulation_end();
    const struct recording *recording = scratch_read();
    uint64_t overhead_ns = 0;
    for (size_t i = 0; i < recording->tallies.count; i++)
        if (recording_tally(recording, i)->flags & RECORD_TALLY_OVERHEAD)
            overhead_ns += recording_tally(recording, i)->cpu_ns;
    CHECK_EQUAL(overhead_ns, MS);
    CHECK_NEAR(wall_ms(SLEEP),
               (double)(system->sampler.round_ns - system->sampler.started_ns) / MS - 1, 0.01);
}

static void check_pool(struct options options, uint32_t thread_count, double points)
{
    static const struct step pooled[] = {{WAIT, SLEEP, 100 * MS, 3 * SECOND},
                                         {WORK, A, 10 * MS, 10 * MS},
                                         {WORK, B, 5 * MS, 0},
                                         {REPEAT, 3, 0, 0}};
    simulation_begin(options);
    for (uint32_t i = 0; i < thread_count; i++)
        simulation_spawn(pooled, 0);
    simulation_run(2000 * SECOND / thread_count);
    simulation_end();
    CHECK_TIME(EVERYWHERE, goes_by_ticks(options) ? 8 : 3);
    CHECK_NEAR(100 * billed_ms(A) / (billed_ms(A) + billed_ms(B)), 75, points);
    CHECK_SHARE(NOT_SAMPLED, 10);
}

SIMULATE(a_pool_that_takes_turns_keeps_its_shares)
{
    check_pool(options, 16, 4);
}

SIMULATE(a_pool_too_large_for_one_round_keeps_its_shares)
{
    check_pool(options, 32, 3);
}

SIMULATE(what_is_billed_is_what_the_process_used)
{
    static const struct step mixed[] = {{WORK, A, MS, 30 * MS}, {CALL, B, 0, 5 * MS},
                                        {BLOCK, B, 0, 20 * MS}, {WAIT, SLEEP, 0, 200 * MS},
                                        {REPEAT, 4, 40, 0},     {END, 0, 0, 0}};
    struct system *system = simulation_begin(options);
    for (uint32_t i = 0; i < 30; i++)
        simulation_spawn(mixed, 500 * MS * i);
    simulation_run(18 * SECOND);
    simulation_end();
    const struct record_header *header = system->sampler.header;
    double process_ms = (double)(header->process_cpu_ns - header->sampler_cpu_ns) / MS;
    CHECK_NEAR(billed_ms(EVERYWHERE), process_ms, process_ms * 0.04);
    CHECK_TIME(EVERYWHERE, goes_by_ticks(options) ? 6 : 3);
}

TEST(the_samplers_own_cost_shows_though_no_tick_falls_on_it)
{
    struct system *system = simulation_begin(
        (struct options){.platform = WINDOWS_CYCLES, .seed = 1, .calibrated = true});
    simulation_spawn(steady_b, 0);
    simulation_run(10 * SECOND);
    simulation_end();
    CHECK_NEAR((double)system->sampler.header->sampler_cpu_ns, (double)system->sampler_cpu_ns,
               (double)system->sampler_cpu_ns / 20);
}

SIMULATE(pausing_all_threads_leaves_out_just_that_stretch)
{
    struct system *system = simulation_begin(options);
    simulation_spawn(steady_b, 0);
    for (uint32_t i = 0; i < 5; i++, system->sampler.pause_epoch++)
        simulation_run(2 * SECOND);
    simulation_end();
    CHECK_NEAR(billed_ms(B), 6000, 150);
    CHECK_NEAR(billed_ms(NOT_SAMPLED), 0, 30);
}
