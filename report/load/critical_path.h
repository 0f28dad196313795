/* report/load/critical_path.h: keeps only the time that the end of a run, or of a range, depended
   on. Needs PROFILE_WAITS and PROFILE_TIMELINE. docs/internals/waits.md has the rules. */
#ifndef REPORT_LOAD_CRITICAL_PATH_H
#define REPORT_LOAD_CRITICAL_PATH_H

#include "report/model/profile.h"

/* Fills in profile->waits->path, with a path through the range for each run. Fails if no waits were
   timed. */
void critical_path_find(struct profile *profile, struct time_range range);

/* In path_times.c. Replaces the tallies' times and intervals with those on the path, whose
   wall-clock times then add up to its length exactly. */
void critical_path_keep(struct profile *profile);

#endif
