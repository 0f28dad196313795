/* report/load/sampled_waits.h: fills the gaps in the timed waits from what the samples saw. */
#ifndef REPORT_LOAD_SAMPLED_WAITS_H
#define REPORT_LOAD_SAMPLED_WAITS_H

#include "report/model/profile.h"

/* Marks the intervals that are samples of timed waits, and gives those waits the library frames of
   the samples. Where a wait with no known waker ends as a child process does, as a read from its
   pipe would, that child becomes its waker. */
void sampled_waits_match(struct profile *profile);

#endif
