/* report/model/waits.h: wall-clock time, by the function of the program that spent it. */
#ifndef REPORT_MODEL_WAITS_H
#define REPORT_MODEL_WAITS_H

#include "report/model/profile.h"

/* Fills in profile->waits, and each `own` cost and `wait_ns`. Needs roles_assign first. */
void waits_sum(struct profile *profile);

/* Whose wait a tally would be. A stack with none of the program's functions keeps its innermost. */
struct profile_wait waits_place(const struct profile *profile, const struct profile_tally *tally);

#endif
