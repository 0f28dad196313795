/* report/model/phase_sums.h: the time in a profile's phases, by path, by name and by thread. */
#ifndef REPORT_MODEL_PHASE_SUMS_H
#define REPORT_MODEL_PHASE_SUMS_H

#include "report/model/profile.h"

/* Such as "eval > gc"; for phase 0, "[no phase]". */
const char *phase_path(const struct profile *profile, uint32_t phase);

struct phase_sum {
    uint32_t phase;        /* by name: the first of that name */
    uint32_t thread;       /* where split by thread */
    struct cost self;      /* outside the phases nested in it */
    struct cost total;     /* with them, each sample counted once */
    struct heap_cost heap; /* likewise */
};

enum phase_split { PHASES_BY_NAME = 1, PHASES_BY_THREAD = 2 };

/* Returns a vector of phase_sum to be freed, the costliest first. `split` holds phase_split flags.
   Time outside every phase is phase 0, which is absent by name. */
struct vector phases_sum(const struct profile *profile, uint32_t split);

#endif
