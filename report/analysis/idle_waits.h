/* report/analysis/idle_waits.h: tells a thread that has nothing to do from one that is held up. */
#ifndef REPORT_ANALYSIS_IDLE_WAITS_H
#define REPORT_ANALYSIS_IDLE_WAITS_H

#include "report/model/profile.h"

/* Sets `is_idle` in a list of struct stall that holds all of the profile's waits. Reorders it. */
void idle_waits_mark(const struct profile *profile, struct vector *waits);

#endif
