/* report/analysis/comparison_waits.c: finds the waits in each row whose lengths are known.

   Samples inside one long wait are no matter of chance: only its two ends are in doubt, and those
   of a timed wait are not. */
#include "report/analysis/comparison.h"

#include "report/model/timeline.h"
#include "support/arena.h"

/* A wait that is shorter than so many times its error may as well have been missed. */
enum { MIN_ERRORS_IN_WAIT = 2 };

static struct known_waits waits_of(const struct profile *profile, const struct profile_tally *tally)
{
    struct known_waits waits = {0};
    for (uint32_t i = 0; i < tally->interval_count; i++) {
        const struct profile_interval *interval =
            PROFILE_AT(profile, interval, tally->first_interval + i);
        uint64_t error_us = interval->error_us;
        bool is_exact = interval->is_timed && !error_us;
        bool is_long = error_us && interval->length_ns / 1000 >= MIN_ERRORS_IN_WAIT * error_us;
        uint64_t ns =
            is_exact || is_long ? timeline_clip(interval, profile->range).times.wall_ns : 0;
        waits.ns += ns;
        if (!ns || is_exact)
            continue;
        /* Its error is taken as even within its bounds. Fitting the thread's waits to its clocks
           may have moved it further. */
        uint64_t moved_us = (max_u64(interval->times.wall_ns, interval->length_ns) -
                             min_u64(interval->times.wall_ns, interval->length_ns)) /
                            1000;
        waits.variance_us2 += error_us * error_us / 3 + moved_us * moved_us;
    }
    return waits;
}

void comparison_add_waits(struct comparison *comparison, enum side side, struct groups *rows)
{
    const struct profile *profile = comparison->profiles[side];
    size_t count = profile->tallies.count;
    if (!count || !(profile->flags & PROFILE_TIMELINE))
        return;
    struct vector figures = {0};
    uint64_t *lengths = must_extend(&figures, 2 * count, sizeof *lengths);
    uint64_t *variances = lengths + count;
    for (size_t i = 0; i < count; i++) {
        struct known_waits waits = waits_of(profile, tally_at(profile, i));
        lengths[i] = waits.ns;
        variances[i] = waits.variance_us2;
    }
    struct vector row_lengths = groups_sum_like(rows, MEASURE_WALL, lengths);
    struct vector row_variances = groups_sum_like(rows, MEASURE_WALL, variances);
    for (size_t i = 1; i < rows->rows.count; i++) {
        struct change *change =
            (struct change *)comparison->changes.items + row_at(rows, i)->number;
        for (enum part part = 0; part < PART_COUNT; part++)
            change->waits[part][side] = (struct known_waits){
                ((const uint64_t *)row_lengths.items)[i * PART_COUNT + part],
                ((const uint64_t *)row_variances.items)[i * PART_COUNT + part]};
    }
    vector_free(&row_variances);
    vector_free(&row_lengths);
    vector_free(&figures);
}
