/* report/load/exact_times.h: puts timed waits in place of their samples, for every view. */
#ifndef REPORT_LOAD_EXACT_TIMES_H
#define REPORT_LOAD_EXACT_TIMES_H

#include "report/model/profile.h"

/* Gives each timed wait a tally and an interval of its exact length, and fits the rest of its
   thread's wall-clock time around those. Samples and CPU times stay. A second call does nothing. */
void exact_times_apply(struct profile *profile);

/* A tally for a thread's time that no sample accounts for. It is not yet in the profile. */
struct profile_tally exact_times_unsampled(struct profile *profile, uint32_t thread);

#endif
