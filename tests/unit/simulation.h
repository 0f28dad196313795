/* tests/unit/simulation.h: runs the sampler on a simulated machine, seen through a system's
   clocks. One simulation exists at a time, and the same options always give the same run. */
#ifndef TESTS_UNIT_SIMULATION_H
#define TESTS_UNIT_SIMULATION_H

#include "sampler/sampler.h"
#include "tests/unit/machine.h"
#include "tests/unit/unit.h"

enum platform {
    WINDOWS_CYCLES, /* 15.6 ms ticks, cycle counters and the scheduler's state */
    WINDOWS_TICKS,  /* the ticks alone */
    WINE            /* exact time cut down to 10 ms, which reads zero once a thread has ended */
};

struct options {
    enum platform platform;
    uint32_t seed;
    uint32_t rate_hz;        /* 0 for 100 */
    uint32_t late_ns;        /* the sampler wakes up to this much late */
    uint32_t visit_cost_ns;  /* what a visit adds to its thread's cycles */
    uint32_t visit_delay_ns; /* how long a visit takes, beside any wait for a core */
    uint32_t spin_break_ns;  /* the sampler loses its core so long at each turn of its timed spin */
    bool stops_need_cores;   /* a visit waits until its thread has a core */
    bool chooses_rate;       /* as under run and attach */
    bool calibrated;
    bool has_faults;    /* else no clock may be taken to have failed, and no gap be found */
    bool wakes_on_tick; /* as it does without a high-resolution timer */
};

/* A visit that a worker is making. */
struct job {
    struct machine_thread *thread;
    struct sample sample;
    uint64_t given_ns;
    uint64_t queued_at_cycles; /* the thread's, if it was queueing for a core */
};

enum { MAX_JOBS = 64 };

struct system {
    struct options options;
    struct machine machine;
    struct sampler sampler;
    uint64_t sample_ns;
    uint64_t sampler_cpu_ns;
    uint64_t calls; /* those that would enter the kernel, but for the next */
    uint64_t status_calls;
    uint64_t visits;
    uint64_t visits_to_ended; /* which `visits` leaves out */
    struct job jobs[MAX_JOBS];
    uint32_t job_count;
    uint32_t worker_count;
};

struct system *simulation_begin(struct options options);
struct machine_thread *simulation_spawn(const struct step *script, uint64_t delay_ns);
void simulation_run(uint64_t duration_ns);

/* Ends the profile, and checks that each thread was released once and no sample lost. */
void simulation_end(void);

/* CPU time at a place, as recorded so far and in truth. */
enum { NOT_SAMPLED = 0, EVERYWHERE = MAX_PLACES };
double billed_ms(uint32_t place);
double true_ms(uint32_t place);

/* Whether all that says how much time was used is a count of ticks, which is itself a sample. */
static inline bool goes_by_ticks(struct options options)
{
    return options.platform == WINDOWS_TICKS ||
           (options.platform == WINDOWS_CYCLES && !options.calibrated);
}

/* Checks a place's share of all CPU time, or its own time, against the truth. */
#define CHECK_SHARE(place, points)                             \
    CHECK_NEAR(100 * billed_ms(place) / billed_ms(EVERYWHERE), \
               100 * true_ms(place) / true_ms(EVERYWHERE), points)
#define CHECK_TIME(place, percent) \
    CHECK_NEAR(billed_ms(place), true_ms(place), true_ms(place) * (percent) / 100)

/* SIMULATE(name) { body } is a test for each platform. The body runs once for each of several
   seeds, and is given `options`. */
#define SIMULATE(name)                        \
    static void name(struct options options); \
    TEST(name##_with_cycles)                  \
    {                                         \
        simulate(name, WINDOWS_CYCLES);       \
    }                                         \
    TEST(name##_with_ticks)                   \
    {                                         \
        simulate(name, WINDOWS_TICKS);        \
    }                                         \
    TEST(name##_under_wine)                   \
    {                                         \
        simulate(name, WINE);                 \
    }                                         \
    static void name(struct options options)

void simulate(void (*body)(struct options options), enum platform platform);

#endif
