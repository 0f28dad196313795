/* report/analysis/comparison_noise.c: how much of a difference may be the error of measurement. */
#include "report/analysis/comparison_sets.h"

#include "base/bytes.h"
#include "record/heap_blocks.h"
#include "report/model/timeline.h"
#include "support/arena.h"

#include <math.h>

/* Windows' CPU clock advances in steps of this size, and Wine's in smaller ones. The noise is
   three standard deviations, since many functions are judged at once. */
enum { CLOCK_STEP_NS = 15625000, DEVIATIONS = 3 };

/* Equal runs on a shared machine often differ by this much. */
#define USUAL_DRIFT 0.15

/* A total is read from each thread's clock, whose two ends are each off by up to a step. */
static double clock_variance(const struct profile *profile)
{
    uint64_t threads = 0;
    FOR_EACH (const struct row, row, &groups_by(profile, BY_THREAD)->rows)
        threads += row_has(row, PART_SELF, TOPIC_CPU);
    return (double)max_u64(threads, 1) * CLOCK_STEP_NS * CLOCK_STEP_NS / 6;
}

/* The start and the end of each process may wait for the scheduler's next step. */
static double elapsed_variance(const struct profile *profile)
{
    return (double)profile->processes.count * CLOCK_STEP_NS * CLOCK_STEP_NS / 6;
}

/* Where the rate varied, a row may have had all its samples at the lowest. */
static double at_lowest_rate(const struct profile *profile, double samples, double whole_ns)
{
    return profile->min_rate_hz < profile->max_rate_hz
               ? fmin(samples, whole_ns / 1e9 * profile->min_rate_hz)
               : samples;
}

/* Each round is a sample of every thread. */
static double wall_samples(const struct profile *profile)
{
    return (double)profile->whole[MEASURE_WALL] * (double)profile->header.rounds /
           fmax((double)record_sampled_ns(&profile->header), 1);
}

/* Each stretch of a thread's selected time has ends that are off by up to a round. A short one is
   caught by chance, which errs as much, and a summary may stand for one to each round. */
static double selected_wall_variance(const struct profile *profile)
{
    double variance = elapsed_variance(profile);
    struct vector entries = timeline_in_order(profile);
    uint64_t end_ns = 0;
    uint32_t last_thread = 0;
    FOR_EACH (const struct timeline_entry, entry, &entries) {
        struct profile_interval part = timeline_part(profile, *entry);
        uint32_t thread = tally_at(profile, entry->tally)->thread;
        double period =
            (double)process_at(profile, PROFILE_AT(profile, thread, thread)->process)->period_ns;
        if (!part.times.wall_ns)
            continue;
        if (part.is_summary)
            variance += period * (double)part.times.wall_ns;
        else if (thread != last_thread || part.start_ns > end_ns + 2 * RECORD_STEP_NS)
            variance += period * period;
        last_thread = thread;
        end_ns = part.start_ns + part.length_ns;
    }
    vector_free(&entries);
    return variance;
}

/* The samples in a row follow a binomial distribution. One hit and one miss are added (Laplace), so
   that a share of 0% or 100% still has some variance. */
static double share_variance(double amount, double whole, double samples, double of_clock)
{
    double share = (fmin(amount / fmax(whole, 1), 1) * samples + 1) / (samples + 2);
    return whole * whole * share * (1 - share) / (samples + 2) + share * share * of_clock;
}

/* A sampled allocation stands for at most twice the widest gap, and a part that is all of the
   allocated bytes is exact. */
static double heap_variance(double bytes, double whole)
{
    double gap = fmin(whole / HEAP_GAP_DIVISOR, 1 << HEAP_MAX_GAP_BITS);
    return 2 * gap * bytes * fmax(1 - bytes / fmax(whole, 1), 0);
}

static double part_variance(const struct comparison *comparison, enum side side, double amount)
{
    const struct profile *profile = comparison->profiles[side];
    double whole = (double)profile->whole[comparison->measure];
    switch (topic_of(comparison->measure)->noise) {
    case NOISE_CPU_SAMPLES:
        return share_variance(amount, whole,
                              at_lowest_rate(profile, (double)profile->whole[MEASURE_SAMPLES],
                                             (double)profile->whole[MEASURE_CPU]),
                              comparison->clock_variances[side]);
    case NOISE_ROUNDS:
        return share_variance(
            amount, whole,
            at_lowest_rate(profile, wall_samples(profile), (double)profile->whole[MEASURE_WALL]),
            comparison->clock_variances[side]);
    case NOISE_HEAP_SAMPLES:
        return profile->topics[TOPIC_HEAP].is_estimated && comparison->measure != MEASURE_COMMITTED
                   ? heap_variance(amount, (double)profile->whole[MEASURE_BYTES])
                   : 0;
    default:
        return measures[comparison->measure].unit == UNIT_NS ? elapsed_variance(profile) : 0;
    }
}

static double whole_variance(const struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    switch (topic_of(comparison->measure)->noise) {
    case NOISE_CPU_SAMPLES:
        return comparison->clock_variances[side];
    case NOISE_ROUNDS:
        return selected_wall_variance(profile);
    default:
        return part_variance(comparison, side, (double)profile->whole[comparison->measure]);
    }
}

static uint64_t noise_of(double old_variance, double new_variance)
{
    return (uint64_t)(DEVIATIONS * sqrt(old_variance + new_variance));
}

/* Only what lies outside a row's known waits is a count of samples. A row that is nothing but such
   waits still ends at a step of the scheduler. */
static double row_variance(const struct comparison *comparison, enum side side, uint64_t amount,
                           struct known_waits waits)
{
    double of_samples = part_variance(comparison, side, (double)amount);
    if (!waits.ns)
        return of_samples;
    double of_rest =
        amount > waits.ns ? part_variance(comparison, side, (double)(amount - waits.ns)) : 0;
    return fmin(of_samples, of_rest + 1e6 * (double)waits.variance_us2 +
                                (double)CLOCK_STEP_NS * CLOCK_STEP_NS / 6);
}

static uint64_t row_noise(const struct comparison *comparison, const uint64_t *amounts,
                          const struct known_waits *waits)
{
    return noise_of(row_variance(comparison, OLD, amounts[OLD], waits[OLD]),
                    row_variance(comparison, NEW, amounts[NEW], waits[NEW])) +
           (uint64_t)(comparison->drift * (double)min_u64(amounts[OLD], amounts[NEW]));
}

/* A part with a row's wall-clock time in both runs, to the nanosecond, is that row seen another
   way, as its frame in a graph is. So the rows' noises are kept by their amounts. */
static void keep_noise(struct comparison *comparison, const struct delta *delta)
{
    uint64_t *noise = PAIR_ITEM(&comparison->wall_noise_index, delta->amounts[OLD],
                                delta->amounts[NEW], &comparison->wall_noises, uint64_t, 0);
    *noise = max_u64(*noise, delta->noise);
}

uint64_t comparison_noise(const struct comparison *comparison, const uint64_t *amounts)
{
    static const struct known_waits none[SIDE_COUNT];
    size_t number = pair_find(&comparison->wall_noise_index, amounts[OLD], amounts[NEW]);
    return number ? ((const uint64_t *)comparison->wall_noises.items)[number - 1]
                  : row_noise(comparison, amounts, none);
}

/* For all that single runs show, a small change of the whole is the machine's, and so is a row's
   that only keeps pace with it. */
static double drift_of_single_runs(const struct comparison *comparison)
{
    const struct delta *whole = &comparison->whole;
    if (comparison_knows_noise(comparison, measures[comparison->measure].unit))
        return 0;
    double lesser = (double)max_u64(min_u64(whole->amounts[OLD], whole->amounts[NEW]), 1);
    double share = (double)delta_size(whole) / lesser;
    return share / (1 + share) <= USUAL_DRIFT ? share : 0;
}

void comparison_add_noise(struct comparison *comparison)
{
    const struct profile *const *profiles = comparison->profiles;
    double *clocks = comparison->clock_variances;
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        clocks[side] = clock_variance(profiles[side]);
    comparison->cpu.noise = noise_of(clocks[OLD], clocks[NEW]);
    comparison->elapsed.noise =
        noise_of(elapsed_variance(profiles[OLD]), elapsed_variance(profiles[NEW]));
    comparison->whole.noise =
        noise_of(whole_variance(comparison, OLD), whole_variance(comparison, NEW));
    comparison->drift = drift_of_single_runs(comparison);
    FOR_EACH (struct change, change, &comparison->changes)
        for (enum part part = 0; part < PART_COUNT; part++) {
            struct delta *delta = &change->parts[part];
            delta->noise = row_noise(comparison, delta->amounts, change->waits[part]);
            if (comparison->measure == MEASURE_WALL)
                keep_noise(comparison, delta);
        }
    if (comparison_has_set(comparison))
        comparison_add_variation(comparison);
}
