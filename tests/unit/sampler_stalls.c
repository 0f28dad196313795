/* tests/unit/sampler_stalls.c: long waits among many threads, and what watching for them costs. */
#include "report/analysis/stall.h"
#include "tests/unit/scratch.h"
#include "tests/unit/simulation.h"

enum { POLL = 1, STALL, STEP };
enum { THREADS = 64, STALL_MS = 150, SEEDS = 3 };

static const enum platform platforms[] = {WINDOWS_CYCLES, WINE};

struct findings {
    uint32_t stalls;       /* waits that are sure to be long, and were */
    uint32_t false_stalls; /* those that were not */
    uint32_t mistimed;     /* stalls that are off by more than their error */
    uint64_t longest_ns;   /* that a wait at POLL is said to have lasted for certain */
};

/* Every wait that takes a stall's time here is one interval. */
static struct findings find(uint32_t place)
{
    const struct recording *recording = scratch_read();
    struct findings found = {0};
    FOR_EACH (const struct record_array, array, &recording->intervals) {
        for (size_t i = 0; i < array->count; i++) {
            const struct record_interval *interval = record_array_item(array, i);
            const struct record_tally *tally = recording_tally(recording, interval->tally - 1U);
            struct stall wait = {.length_ns = interval->length * RECORD_STEP_NS,
                                 .error_ns = interval->error_us * US};
            if (interval->kind < RECORD_WAIT || !stall_is_sure(&wait))
                continue;
            uint64_t address = recording_frame(recording, tally->frame)->address;
            if (address == POLL)
                found.longest_ns = max_u64(found.longest_ns, stall_least_ns(&wait));
            if (stall_least_ns(&wait) > STALL_MS * MS * 3)
                continue;
            bool is_stall = address == place && wait.length_ns >= STALL_MS * MS / 2;
            found.stalls += is_stall;
            found.false_stalls += !is_stall && wait.length_ns >= STALL_MS * MS / 2;
            found.mistimed += is_stall && (stall_least_ns(&wait) > (STALL_MS + 1) * MS ||
                                           wait.length_ns + wait.error_ns < (STALL_MS - 1) * MS);
        }
    }
    return found;
}

static struct system *begin(enum platform platform, uint32_t seed, const struct step *script)
{
    struct system *system = simulation_begin((struct options){
        .platform = platform, .seed = seed, .calibrated = true, .visit_cost_ns = 5 * US});
    for (uint32_t i = 0; i < THREADS; i++)
        simulation_spawn(script, 13 * MS * i);
    return system;
}

/* Each thread stalls once. `visits_a_second` has a limit for each of `platforms`. */
static void check_stalls(const struct step *script, uint32_t place, const uint64_t *visits_a_second)
{
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        uint32_t stalls = 0;
        for (uint32_t seed = 1; seed <= SEEDS; seed++) {
            const struct system *system = begin(platforms[i], seed, script);
            simulation_run(2 * SECOND);
            uint64_t early_visits = system->visits;
            simulation_run(3 * SECOND);
            simulation_end();
            struct findings found = find(place);
            stalls += found.stalls;
            CHECK_EQUAL(found.false_stalls, 0);
            CHECK(found.mistimed <= THREADS / 20);
            CHECK(system->visits - early_visits <= 3 * visits_a_second[i]);
        }
        CHECK_NEAR(stalls, SEEDS * THREADS, SEEDS * THREADS * 0.05);
    }
}

TEST(a_stall_is_found_in_any_of_many_polling_threads)
{
    static const struct step script[] = {{WAIT, POLL, 20 * MS, MS}, {WORK, STEP, 5 * US, 0},
                                         {REPEAT, 2, 120, 0},       {WAIT, STALL, STALL_MS * MS, 0},
                                         {WORK, STEP, 5 * US, 0},   {WAIT, POLL, 20 * MS, MS},
                                         {REPEAT, 2, 0, 0}};
    check_stalls(script, STALL, (const uint64_t[]){2200, 1300});
}

TEST(a_stall_is_found_at_the_line_where_threads_poll)
{
    static const struct step script[] = {{WAIT, POLL, 2 * MS, MS}, {WORK, STEP, 5 * US, 0},
                                         {REPEAT, 2, 1000, 0},     {WAIT, POLL, STALL_MS * MS, 0},
                                         {WORK, STEP, 5 * US, 0},  {WAIT, POLL, 2 * MS, MS},
                                         {REPEAT, 2, 0, 0}};
    check_stalls(script, POLL, (const uint64_t[]){4500, 2000});
}

TEST(a_stall_is_found_in_a_pool_that_is_otherwise_parked)
{
    static const struct step script[] = {{WAIT, POLL, 2 * SECOND, SECOND},
                                         {WORK, STEP, 50 * US, 0},
                                         {WAIT, STALL, STALL_MS * MS, 0},
                                         {WORK, STEP, 50 * US, 0},
                                         {WAIT, POLL, 1000 * SECOND, 0}};
    check_stalls(script, STALL, (const uint64_t[]){250, 550});
}

/* The script's first wait is at POLL, and the step after it takes fewer cycles than a visit. */
static void check_no_wait_grows(const struct step *script)
{
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        struct system *system = begin(WINDOWS_CYCLES, seed, script);
        system->options.visit_cost_ns = 20 * US;
        system->options.late_ns = 15 * MS * (seed - 1);
        simulation_run(5 * SECOND);
        simulation_end();
        uint64_t longest_ns = find(STALL).longest_ns;
        CHECK(longest_ns > 0);
        CHECK(longest_ns <= script->ns + script->spread_ns + MS);
    }
}

TEST(a_visit_hides_no_step_to_a_wait_elsewhere)
{
    static const struct step script[] = {{WAIT, POLL, 40 * MS, 80 * MS},
                                         {WORK, STEP, 5 * US, 0},
                                         {WAIT, STALL, STALL_MS * MS, 0},
                                         {WORK, STEP, MS, 0},
                                         {REPEAT, 4, 0, 0}};
    check_no_wait_grows(script);
}

TEST(a_visit_joins_no_two_waits_at_one_line)
{
    static const struct step script[] = {
        {WAIT, POLL, 500 * MS, 150 * MS}, {WORK, STEP, 5 * US, 0}, {REPEAT, 2, 0, 0}};
    check_no_wait_grows(script);
}

TEST(parked_threads_are_watched_without_more_visits)
{
    static const struct step script[] = {{WAIT, POLL, 1000 * SECOND, 0}};
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        const struct system *system = begin(platforms[i], 1, script);
        simulation_run(2 * SECOND);
        uint64_t early_visits = system->visits;
        simulation_run(10 * SECOND);
        simulation_end();
        CHECK(system->visits - early_visits <= 1300);
    }
}

/* Each visit takes 1 ms, as it does when other programs keep every core busy. */
TEST(slow_visits_to_pollers_leave_a_running_thread_its_samples)
{
    static const struct step script[] = {
        {WAIT, POLL, 20 * MS, MS}, {WORK, STEP, 5 * US, 0}, {REPEAT, 2, 0, 0}};
    static const struct step busy[] = {{WORK, STALL, 1000 * SECOND, 0}};
    struct system *system = begin(WINE, 1, script);
    system->options.visit_delay_ns = MS;
    simulation_spawn(busy, 0);
    simulation_run(10 * SECOND);
    simulation_end();
    CHECK(system->sampler.header->rounds >= 500);
}

/* The sampler alone stands still, or the whole machine does. */
TEST(a_sampler_that_is_held_up_makes_no_stall)
{
    static const struct step script[] = {
        {WAIT, POLL, 30 * MS, MS}, {WORK, STEP, 5 * US, 0}, {REPEAT, 2, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(platforms); i++) {
        struct system *system = begin(platforms[i], 1, script);
        for (uint32_t turn = 0; turn < 20; turn++) {
            simulation_run(300 * MS);
            if (turn % 2)
                machine_run(&system->machine, system->machine.now_ns + 200 * MS);
            else
                system->machine.now_ns += 200 * MS;
        }
        simulation_end();
        CHECK_EQUAL(find(STALL).false_stalls, 0);
    }
}
