/* report/analysis/comparison_sets.h: comparing the sets of runs that run --repeat makes. */
#ifndef REPORT_ANALYSIS_COMPARISON_SETS_H
#define REPORT_ANALYSIS_COMPARISON_SETS_H

#include "report/analysis/comparison.h"

static inline bool comparison_has_set(const struct comparison *comparison)
{
    return comparison->other_run_counts[OLD] || comparison->other_run_counts[NEW];
}

/* Needs a set on some side. Raises the noise of each delta to what the other runs of its sets show.
   If one of those is not whole, neither is the comparison. */
void comparison_add_variation(struct comparison *comparison);

/* Another run of one side's set in that side's place, after comparison_match. To be freed. */
struct comparison comparison_of_other_run(const struct comparison *comparison, enum side side,
                                          size_t run);

/* Any part of the runs, with the noise that a row would have. `amounts` has its amount in each: in
   the two that are shown, then in the other old runs, then in the other new ones. */
struct delta comparison_delta(const struct comparison *comparison, const uint64_t *amounts);

/* False where a change of time may be no more than one in the machine's speed, as there is only
   one run of each side. Bytes and counts do not depend on that. */
static inline bool comparison_knows_noise(const struct comparison *comparison, enum unit unit)
{
    return unit != UNIT_NS || comparison_has_set(comparison);
}

/* A sentence on what the noise rests on; NULL for bytes of single runs. */
const char *comparison_noise_basis(const struct comparison *comparison);

#endif
