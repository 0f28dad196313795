/* tests/unit/sampler_kernel_time.c: kernel time goes to the code that caused it. */
#include "tests/unit/scratch.h"
#include "tests/unit/simulation.h"

enum { FRESH = 1, AGAIN, READ, IDLE };

static double kernel_ms(uint32_t place)
{
    const struct recording *recording = scratch_read();
    uint64_t kernel_ns = 0;
    for (size_t i = 0; i < recording->kernel_tallies.count; i++) {
        const struct record_kernel_tally *kernel = recording_item(&recording->kernel_tallies, i);
        const struct record_tally *tally = recording_tally(recording, kernel->tally - 1);
        const struct record_frame *frame = recording_frame(recording, tally->frame);
        if (place == EVERYWHERE || (frame && frame->address == place))
            kernel_ns += kernel->kernel_ns;
    }
    return (double)kernel_ns / MS;
}

static struct system *run(struct options options, const struct step *script)
{
    struct system *system = simulation_begin(options);
    simulation_spawn(script, 0);
    simulation_run(40 * SECOND);
    return system;
}

/* Checks the kernel's share of a place's CPU time. */
#define CHECK_KERNEL(system, place, points)                                                 \
    CHECK_NEAR(100 * kernel_ms(place) / billed_ms(place),                                   \
               100 * (double)(system)->machine.true_kernel_ns[place] / MS / true_ms(place), \
               points)

static const struct step in_turns[] = {
    {FAULT, FRESH, 40 * MS, 40 * MS}, {WORK, AGAIN, 40 * MS, 40 * MS}, {REPEAT, 2, 0, 0}};

SIMULATE(page_faults_are_the_kernel_time_of_the_code_that_faults)
{
    for (options.rate_hz = 100; options.rate_hz <= 1000; options.rate_hz *= 10) {
        const struct system *system = run(options, in_turns);
        double clock_ms = (double)system->machine.ticked.kernel_ns / MS;
        if (options.platform == WINE)
            clock_ms = (double)system->machine.exact.kernel_ns / MS;
        /* Before the end, as a kill would find it. */
        CHECK_NEAR(kernel_ms(EVERYWHERE), clock_ms,
                   options.platform == WINDOWS_CYCLES ? clock_ms / 50 : 32);
        CHECK_KERNEL(system, FRESH, 4);
        CHECK_KERNEL(system, AGAIN, 4);
        simulation_end();
    }
}

SIMULATE(code_that_faults_now_and_then_gets_its_own_share_of_kernel_time)
{
    static const struct step script[] = {{FAULT, FRESH, 600 * US, 200 * US},
                                         {WORK, FRESH, 200 * US, 200 * US},
                                         {REPEAT, 2, 100, 0},
                                         {FAULT, AGAIN, 100 * US, 200 * US},
                                         {WORK, AGAIN, 700 * US, 200 * US},
                                         {REPEAT, 2, 100, 0},
                                         {REPEAT, 6, 0, 0}};
    const struct system *system = run(options, script);
    simulation_run(120 * SECOND); /* ticks that may fall either way are a noisy sample */
    simulation_end();
    CHECK_KERNEL(system, FRESH, 4);
    CHECK_KERNEL(system, AGAIN, 4);
}

SIMULATE(kernel_time_of_brief_system_calls_stays_out_of_the_code_between_them)
{
    static const struct step script[] = {
        {CALL, READ, 200 * US, 200 * US}, {WORK, AGAIN, 400 * US, 200 * US}, {REPEAT, 2, 0, 0}};
    const struct system *system = run(options, script);
    simulation_end();
    CHECK_KERNEL(system, READ, 10);
    CHECK_KERNEL(system, AGAIN, 6);
}

TEST(user_time_in_wines_system_calls_takes_no_kernel_time_from_the_faults_after_them)
{
    static const struct step script[] = {
        {CALL, READ, 100 * US, 100 * US},   {EMULATE, READ, 100 * US, 100 * US},
        {BLOCK, READ, 100 * US, 100 * US},  {REPEAT, 3, 1200, 0},
        {FAULT, FRESH, 200 * MS, 200 * MS}, {REPEAT, 5, 0, 0}};
    const struct system *system = run((struct options){.platform = WINE, .seed = 1}, script);
    simulation_end();
    CHECK_KERNEL(system, FRESH, 10);
    CHECK_KERNEL(system, READ, 10);
}

SIMULATE(a_thread_that_faults_between_waits_has_its_kernel_time)
{
    static const struct step script[] = {{FAULT, FRESH, 40 * MS, 40 * MS},
                                         {WAIT, IDLE, 20 * MS, 50 * MS},
                                         {WORK, AGAIN, 40 * MS, 40 * MS},
                                         {WAIT, IDLE, 20 * MS, 50 * MS},
                                         {REPEAT, 4, 0, 0}};
    const struct system *system = run(options, script);
    simulation_end();
    CHECK_KERNEL(system, FRESH, 5);
    CHECK_KERNEL(system, AGAIN, 5);
    CHECK_NEAR(kernel_ms(IDLE), 0, 0);
}

SIMULATE(page_faults_are_counted_past_a_wrap_and_a_reset_drops_them)
{
    struct system *system = run(options, in_turns);
    bool counts = options.platform != WINE;
    CHECK_NEAR((double)scratch_read()->kernel->page_faults,
               counts ? system->machine.page_faults : 0, counts ? 60000 : 0);
    sampler_reset(&system->sampler);
    CHECK_EQUAL(scratch_read()->kernel->page_faults, 0);
    CHECK_NEAR(kernel_ms(EVERYWHERE), 0, 0);
    simulation_end();
}
