/* report/model/waits.h: wall-clock time, by the function of the program that spent it. */
#ifndef REPORT_MODEL_WAITS_H
#define REPORT_MODEL_WAITS_H

#include "report/model/profile.h"

/* Fills in profile->waits, and each `own` cost and `wait_ns`. Needs classify_functions first. */
void waits_sum(struct profile *profile);

/* The thread, the program's function and the library call that a tally's waiting belongs to. A
   stack with none of the program's functions goes to its innermost one. */
struct profile_wait waits_attribute(const struct profile *profile,
                                    const struct profile_tally *tally);

/* Whether the tally's time off a core counts as waiting. */
bool waits_include(const struct profile *profile, const struct profile_tally *tally);

/* Keeps in a tally what the two above learn from library functions, before those leave its stack.
 */
void waits_remember(const struct profile *profile, struct profile_tally *tally);

#endif
