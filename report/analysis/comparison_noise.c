/* report/analysis/comparison_noise.c: how much of a difference may be the error of measurement. */
#include "report/analysis/comparison.h"

#include "base/bytes.h"
#include "record/heap_blocks.h"
#include "report/load/selection.h"

#include <math.h>

/* Windows' CPU clock advances in steps of this size, and Wine's in smaller ones. The noise is
   three standard deviations, since many functions are judged at once. */
enum { CLOCK_STEP_NS = 15625000, DEVIATIONS = 3 };

/* A total is read from each thread's clock, whose two ends are each off by up to a step. */
static double clock_variance(const struct profile *profile)
{
    uint64_t threads = 0;
    for (size_t i = 0; i < profile->threads.count; i++) {
        struct cost cost = PROFILE_AT(profile, thread, i)->self;
        threads += cost.cpu_ns || cost.samples;
    }
    return (double)max_u64(threads, 1) * CLOCK_STEP_NS * CLOCK_STEP_NS / 6;
}

/* The start and the end of each process may wait for the scheduler's next step. */
static double elapsed_variance(const struct profile *profile)
{
    return (double)profile->processes.count * CLOCK_STEP_NS * CLOCK_STEP_NS / 6;
}

/* How often the sampler came round in the selected time. */
static double rounds_of(const struct profile *profile)
{
    double rounds = (double)profile->header.rounds;
    return selection_has_range(&profile->selection)
               ? fmin(rounds, seconds_of(profile->elapsed_ns) * profile_achieved_hz(profile))
               : rounds;
}

/* The samples in a function follow a binomial distribution. One hit and one miss are added
   (Laplace), so that a share of 0% or 100% still has some variance. */
static double share_variance(const struct profile *profile, bool wall, uint64_t ns, double of_clock)
{
    uint64_t whole_ns = cost_ns(profile->cost, wall);
    double whole = (double)whole_ns;
    double samples = wall ? rounds_of(profile) : (double)profile->cost.samples;
    double share = (fmin(percent_of(ns, whole_ns) / 100, 1) * samples + 1) / (samples + 2);
    return whole * whole * share * (1 - share) / (samples + 2) + share * share * of_clock;
}

/* A sampled allocation stands for at most twice the widest gap, and a part that is all is exact. */
static double heap_variance(const struct profile *profile, uint64_t bytes)
{
    double whole = (double)profile->cost.cpu_ns;
    double gap = fmin(whole / HEAP_GAP_DIVISOR, 1 << HEAP_MAX_GAP_BITS);
    return profile->heap.is_sampled
               ? 2 * gap * (double)bytes * fmax(1 - (double)bytes / fmax(whole, 1), 0)
               : 0;
}

static uint64_t noise_of(double variance)
{
    return (uint64_t)(DEVIATIONS * sqrt(variance));
}

uint64_t comparison_noise_ns(const struct comparison *comparison, const uint64_t *ns)
{
    double variance = 0;
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        variance += comparison->heap ? heap_variance(comparison->profiles[side], ns[side])
                                     : share_variance(comparison->profiles[side], comparison->wall,
                                                      ns[side], comparison->clock_variances[side]);
    return noise_of(variance);
}

void comparison_add_noise(struct comparison *comparison)
{
    const struct profile *const *profiles = comparison->profiles;
    double *clocks = comparison->clock_variances;
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        clocks[side] = clock_variance(profiles[side]);
    comparison->cpu.noise_ns = comparison->heap ? 0 : noise_of(clocks[OLD] + clocks[NEW]);
    comparison->elapsed.noise_ns =
        noise_of(elapsed_variance(profiles[OLD]) + elapsed_variance(profiles[NEW]));
    FOR_EACH (struct change, change, &comparison->changes) {
        struct measure *measures[] = {&change->self, &change->total, &change->own};
        for (size_t i = 0; i < COUNT_OF(measures); i++)
            measures[i]->noise_ns = comparison_noise_ns(comparison, measures[i]->ns);
    }
}
