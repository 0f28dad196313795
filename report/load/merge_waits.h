/* report/load/merge_waits.h: brings timed waits into the profile, and links them across processes.
 */
#ifndef REPORT_LOAD_MERGE_WAITS_H
#define REPORT_LOAD_MERGE_WAITS_H

#include "report/load/merge.h"

/* Adds a recording's losses and, with PROFILE_WAITS, its waits and starts. A waker may be in a
   later recording, so profile->waits->loading keeps what is needed to find it. */
void waits_merge(struct merge *merge);

/* Finishes that, once the processes are on one time axis and the functions are classified. */
void waits_link(struct profile *profile);

#endif
