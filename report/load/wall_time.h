/* report/load/wall_time.h: corrects sampled wall-clock times by the threads' CPU clocks. */
#ifndef REPORT_LOAD_WALL_TIME_H
#define REPORT_LOAD_WALL_TIME_H

#include "report/model/profile.h"

/* For the tallies from `first` on, which are one recording's. Afterwards none has less wall-clock
   time than CPU time, and each thread's sum is as before unless its CPU time is more.
   `positions` has for each of the recording's tallies its place in the profile + 1, or 0. */
void wall_time_correct(struct profile *profile, size_t first, const struct recording *recording,
                       const uint32_t *positions);

#endif
