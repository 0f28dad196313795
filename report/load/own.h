/* report/load/own.h: gives the time in library code to the user's own code that called it. */
#ifndef REPORT_LOAD_OWN_H
#define REPORT_LOAD_OWN_H

#include "report/model/profile.h"

/* Takes every function that lacks `is_own` out of the stacks, drops the calls to them, and sums
   the profile again. A stack with nothing else on it stays whole, so no time is lost. */
void own_apply(struct profile *profile);

/* After that: the CPU time that stayed in library code. */
uint64_t own_remainder_ns(const struct profile *profile);

/* By function, in the arena: the time of the stacks on which it is the innermost of the user's own.
   Item 0 has the rest. */
const uint64_t *own_times(const struct profile *profile, bool wall);

#endif
