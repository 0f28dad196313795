/* sampler/clock.h: turns readings of a thread's coarse clock and cycle counter into CPU time. */
#ifndef SAMPLER_CLOCK_H
#define SAMPLER_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#define MS UINT64_C(1000000) /* in nanoseconds */

struct cpu_reading {
    uint64_t user_ns;
    uint64_t kernel_ns;
    uint64_t cycles; /* 0 where the system has no such counter */
};

static inline bool clock_is_zero(struct cpu_reading reading)
{
    return !reading.user_ns && !reading.kernel_ns && !reading.cycles;
}

static inline uint64_t clock_ticked_ns(struct cpu_reading reading)
{
    return reading.user_ns + reading.kernel_ns;
}

static inline struct cpu_reading clock_sum(struct cpu_reading a, struct cpu_reading b)
{
    return (struct cpu_reading){a.user_ns + b.user_ns, a.kernel_ns + b.kernel_ns,
                                a.cycles + b.cycles};
}

/* Each part of `now` less that of `before`, or 0 where it has gone backwards. */
struct cpu_reading clock_since(struct cpu_reading now, struct cpu_reading before);

/* Returns clock_since(now, *last), and adds that to *last. */
struct cpu_reading clock_catch_up(struct cpu_reading *last, struct cpu_reading now);

/* A stretch of time, with what the coarse clock and the cycle counter made of it. */
struct clock_span {
    uint64_t wall_ns;
    uint64_t cpu_ns;
    uint64_t cycles;
};

/* Converts cycles to CPU time. Windows charges a whole tick to whichever thread is running when the
   tick falls, so GetThreadTimes can read zero for a thread that works between ticks. A thread's
   cycle counter is exact, but has no fixed rate. The rate is learnt from threads that have recently
   run without a break; failing that, from a timed spin, or from the ticks of all threads. A model
   of all zeros has learnt nothing yet. */
struct clock_model {
    uint64_t min_step_ns;
    uint64_t top_cycles_per_ms;
    struct clock_span timed;    /* from clock_calibrate */
    struct clock_span unbroken; /* the spans that came near the top rate */
    struct clock_span all;
};

/* Offers the cycles that a thread counted in `wall_ns` of trying to run. The fastest is kept. */
void clock_calibrate(struct clock_model *model, uint64_t cycles, uint64_t wall_ns);

/* Returns the CPU time since *last, which was read `wall_ns` ago, and moves *last on. A reading
   that has gone backwards, as one of an ended thread may, counts as no change. `span` is the
   thread's own, and starts as zeros. */
struct cpu_reading clock_advance(struct clock_model *model, struct cpu_reading *last,
                                 struct clock_span *span, struct cpu_reading now, uint64_t wall_ns);

/* The CPU time of a whole reading: by its cycles where their worth is known. */
uint64_t clock_best_ns(const struct clock_model *model, struct cpu_reading reading);

/* The cycles that `cpu_ns` is worth, or 0 where that is not known. */
uint64_t clock_cycles_of(const struct clock_model *model, uint64_t cpu_ns);

/* The resolution of the coarse clock. */
uint64_t clock_step_ns(const struct clock_model *model);

/* Whether clock_advance goes by cycles, so that even the shortest thread's time is known. */
bool clock_is_fine(const struct clock_model *model);

#endif
