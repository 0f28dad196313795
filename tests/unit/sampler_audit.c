/* tests/unit/sampler_audit.c: clocks that fail, and a sampler that is held up. */
#include "tests/unit/scratch.h"
#include "tests/unit/simulation.h"

enum { A = 1, B, C, READ };

static const struct step steady_a[] = {{WORK, A, SECOND, 0}, {REPEAT, 1, 0, 0}};
static const struct step steady_b[] = {{WORK, B, SECOND, 0}, {REPEAT, 1, 0, 0}};
static const struct step steady_c[] = {{WORK, C, SECOND, 0}, {REPEAT, 1, 0, 0}};

static struct system *begin_with_faults(struct options options)
{
    options.has_faults = true;
    return simulation_begin(options);
}

static void end_within_the_process(const struct system *system)
{
    simulation_end();
    CHECK(billed_ms(EVERYWHERE) <= (double)system->sampler.header->process_cpu_ns / MS + 50);
}

static void follow_a_long_thread(struct options options, enum clock_fault fault)
{
    static const struct step big[] = {{WORK, A, 3 * SECOND, 0}, {END, 0, 0, 0}};
    static const struct step tenth[] = {{WORK, B, 300 * MS, 0}, {END, 0, 0, 0}};
    struct system *system = begin_with_faults(options);
    simulation_spawn(big, 0);
    simulation_spawn(tenth, 3 * SECOND)->fault = fault;
    simulation_run(4 * SECOND);
    end_within_the_process(system);
    CHECK_SHARE(B, 1.5);
    CHECK_NEAR((double)system->sampler.header->estimated_ns / MS, 300, 50);
}

SIMULATE(a_thread_that_reads_the_processs_clock_gets_only_its_own_time)
{
    follow_a_long_thread(options, READS_PROCESS);
}

SIMULATE(a_thread_whose_clock_reads_zero_gets_its_time)
{
    follow_a_long_thread(options, READS_ZERO);
}

SIMULATE(an_old_thread_cannot_take_more_than_the_process_used)
{
    static const struct step late[] = {
        {WAIT, READ, 5 * SECOND, 0}, {WORK, B, 300 * MS, 0}, {END, 0, 0, 0}};
    static const struct step big[] = {{WORK, A, 3 * SECOND, 0}, {END, 0, 0, 0}};
    struct system *system = begin_with_faults(options);
    simulation_spawn(big, 0);
    struct machine_thread *thread = simulation_spawn(late, 0);
    simulation_run(4 * SECOND);
    thread->fault = READS_PROCESS;
    simulation_run(2 * SECOND);
    end_within_the_process(system);
    CHECK_SHARE(B, 2);
}

SIMULATE(a_clock_that_fails_for_a_while_bills_nothing_twice)
{
    struct system *system = begin_with_faults(options);
    struct machine_thread *thread = simulation_spawn(steady_a, 0);
    simulation_spawn(steady_b, 0);
    simulation_run(SECOND);
    thread->fault = READS_ZERO;
    simulation_run(2 * SECOND);
    CHECK_TIME(A, 4);
    thread->fault = SOUND;
    simulation_run(SECOND);
    end_within_the_process(system);
    CHECK_TIME(A, 2);
    CHECK_TIME(B, 2);
}

SIMULATE(threads_without_clocks_share_the_cores_and_a_blocked_one_gets_next_to_nothing)
{
    static const struct step blocked[] = {{BLOCK, READ, 100 * SECOND, 0}, {END, 0, 0, 0}};
    struct system *system = begin_with_faults(options);
    simulation_spawn(blocked, 0)->fault = READS_ZERO;
    simulation_spawn(steady_a, 0)->fault = READS_ZERO;
    simulation_spawn(steady_b, 0)->fault = READS_ZERO;
    simulation_spawn(steady_c, 0);
    simulation_run(5 * SECOND);
    end_within_the_process(system);
    CHECK_SHARE(A, 3);
    CHECK_SHARE(B, 3);
    CHECK_SHARE(READ, 1);
    CHECK_TIME(EVERYWHERE, 3);
}

SIMULATE(time_used_while_the_sampler_is_held_up_goes_to_no_function)
{
    static const struct step script[] = {
        {WORK, A, SECOND, 0}, {WORK, B, SECOND, 0}, {WORK, C, SECOND, 0}, {END, 0, 0, 0}};
    struct system *system = begin_with_faults(options);
    simulation_spawn(script, 0);
    simulation_run(SECOND);
    machine_run(&system->machine, system->machine.now_ns + SECOND);
    simulation_run(2 * SECOND);
    simulation_end();
    CHECK_TIME(A, 6);
    CHECK_TIME(C, 6);
    CHECK_NEAR(billed_ms(NOT_SAMPLED), 1000, 60);
    CHECK_NEAR((double)system->sampler.header->gap_ns / MS, 1000, 30);
}

SIMULATE(a_process_that_is_idle_while_the_sampler_is_held_up_has_no_gap)
{
    static const struct step script[] = {
        {WORK, A, SECOND, 0}, {WAIT, READ, 3 * SECOND, 0}, {WORK, A, SECOND, 0}, {END, 0, 0, 0}};
    struct system *system = simulation_begin(options);
    simulation_spawn(script, 0);
    simulation_run(1100 * MS);
    machine_run(&system->machine, system->machine.now_ns + 2 * SECOND);
    simulation_run(3 * SECOND);
    simulation_end();
    CHECK_TIME(A, 3);
}
