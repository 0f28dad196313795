/* report/analysis/comparison_sets.c: the noise that the runs of two sets show.

   Other work on a machine slows a run and never speeds it, and it comes in spells that may take
   most of a set. So a figure is judged by its least value in each set, and by how closely the next
   few runs come to that. The slowest runs have no say. */
#include "report/analysis/comparison_sets.h"

#include "base/bytes.h"
#include "report/load/bundle.h"
#include "support/arena.h"

#include <stdlib.h>

/* The spread is the distance from its set's least within which so many of the other runs lie. The
   noise is a multiple of that: a greater one for rows, since many are judged at once. */
enum { CLOSE_RUNS = 3, WHOLE_SPREADS = 2, ROW_SPREADS = 3 };

enum { WHOLE_COUNT = 3 };

/* One figure, in each run of one side. */
struct series {
    uint64_t amounts[BUNDLE_MAX_RUNS];
    size_t count;
};

static int ascending(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static uint64_t above_least(const struct series *sorted, size_t rank)
{
    return sorted->amounts[min_u64(rank, sorted->count - 1)] - sorted->amounts[0];
}

static uint64_t spread_of(const struct series *sorted)
{
    uint64_t distances[SIDE_COUNT * CLOSE_RUNS];
    size_t count = 0;
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        for (size_t rank = 1; rank < sorted[side].count && rank <= CLOSE_RUNS; rank++)
            distances[count++] = above_least(&sorted[side], rank);
    qsort(distances, count, sizeof *distances, ascending);
    return distances[min_u64(CLOSE_RUNS, count) - 1];
}

static uint64_t noise_of(const struct delta *delta, const struct series *sorted, uint64_t spreads)
{
    enum side high = delta->amounts[NEW] > delta->amounts[OLD] ? NEW : OLD;
    enum side low = high == NEW ? OLD : NEW;
    /* A least value that no other run comes near may itself be of a disturbed run. */
    uint64_t noise = max_u64(spreads * spread_of(sorted), above_least(&sorted[high], 1));
    /* More runs reach lower by chance: the best of 3 is like the fifth best of 15. */
    noise += above_least(&sorted[low], max_u64(sorted[low].count / sorted[high].count, 1) - 1);
    /* The runs that are shown need not have the least of this figure. */
    return noise + excess_u64(delta->amounts[high] - sorted[high].amounts[0],
                              delta->amounts[low] - sorted[low].amounts[0]);
}

/* The wholes, and then each part of each change. */
static struct delta *delta_at(struct comparison *comparison, size_t position)
{
    struct delta *wholes[WHOLE_COUNT] = {&comparison->cpu, &comparison->elapsed,
                                         &comparison->whole};
    if (position < WHOLE_COUNT)
        return wholes[position];
    struct change *changes = comparison->changes.items;
    position -= WHOLE_COUNT;
    return &changes[position / PART_COUNT].parts[position % PART_COUNT];
}

static size_t delta_count(const struct comparison *comparison)
{
    return WHOLE_COUNT + comparison->changes.count * PART_COUNT;
}

static uint32_t *number_of(struct table *index, const struct matched_name *matched)
{
    return pair_value(index, matched_name_hash(*matched), 0);
}

struct comparison comparison_of_other_run(const struct comparison *comparison, enum side side,
                                          size_t run)
{
    struct comparison other = {.profiles = {comparison->profiles[OLD], comparison->profiles[NEW]},
                               .measure = comparison->measure,
                               .key = comparison->key,
                               .renames_children = comparison->renames_children,
                               .keeps_first_apart = comparison->keeps_first_apart};
    other.profiles[side] = &comparison->other_runs[side][run];
    comparison_match(&other);
    return other;
}

/* Notes another run's amounts, in the order of the deltas. */
static void measure_run(struct comparison *comparison, enum side side, size_t run,
                        struct table *index, uint64_t *amounts)
{
    struct comparison other = comparison_of_other_run(comparison, side, run);
    for (size_t i = 0; i < WHOLE_COUNT; i++)
        amounts[i] = delta_at(&other, i)->amounts[side];
    FOR_EACH (const struct change, change, &other.changes) {
        size_t number = *number_of(index, &change->matched);
        for (enum part part = 0; number && part < PART_COUNT; part++)
            amounts[WHOLE_COUNT + (number - 1) * PART_COUNT + part] =
                change->parts[part].amounts[side];
    }
    if (other.cut_short && !comparison->cut_short) {
        comparison->cut_short = arena_format("%s, in another run of the set", other.cut_short);
        *APPEND(&comparison->notes, const char *) = comparison->cut_short;
    }
    comparison_free(&other);
}

/* `others` has its amount in each other run, the old ones first, at steps of `stride`. */
static void raise_noise(struct delta *delta, const struct comparison *comparison,
                        const uint64_t *others, size_t stride, uint64_t spreads)
{
    struct series series[SIDE_COUNT];
    size_t taken = 0;
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        series[side].amounts[0] = delta->amounts[side];
        series[side].count = 1 + comparison->other_run_counts[side];
        for (size_t run = 1; run < series[side].count; run++)
            series[side].amounts[run] = others[stride * taken++];
        qsort(series[side].amounts, series[side].count, sizeof(uint64_t), ascending);
    }
    delta->noise = max_u64(delta->noise, noise_of(delta, series, spreads));
}

void comparison_add_variation(struct comparison *comparison)
{
    struct table index = {0};
    struct vector amounts = {0};
    size_t count = delta_count(comparison);
    uint32_t number = 0;
    FOR_EACH (const struct change, change, &comparison->changes)
        *number_of(&index, &change->matched) = ++number;
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        for (size_t run = 0; run < comparison->other_run_counts[side]; run++)
            measure_run(comparison, side, run, &index,
                        must_extend(&amounts, count, sizeof(uint64_t)));
    for (size_t i = 0; amounts.count && i < count; i++)
        raise_noise(delta_at(comparison, i), comparison, (const uint64_t *)amounts.items + i, count,
                    i < WHOLE_COUNT ? WHOLE_SPREADS : ROW_SPREADS);
    vector_free(&amounts);
    table_free(&index);
}

struct delta comparison_delta(const struct comparison *comparison, const uint64_t *amounts)
{
    struct delta delta = {{amounts[OLD], amounts[NEW]}, comparison_noise(comparison, amounts)};
    if (comparison_has_set(comparison))
        raise_noise(&delta, comparison, amounts + SIDE_COUNT, 1, ROW_SPREADS);
    return delta;
}

const char *comparison_noise_basis(const struct comparison *comparison)
{
    if (comparison_has_set(comparison))
        return arena_format(
            "from how %zu old and %zu new runs vary; the figures are of the fastest",
            comparison->other_run_counts[OLD] + 1, comparison->other_run_counts[NEW] + 1);
    return comparison_knows_noise(comparison, measures[comparison->measure].unit)
               ? NULL
               : "single runs cannot show how the machine's speed varies; use run --repeat 5";
}
