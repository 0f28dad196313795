/* report/model/checks.h: checks a recording's times against what must hold, and words the warnings.
 */
#ifndef REPORT_MODEL_CHECKS_H
#define REPORT_MODEL_CHECKS_H

#include "report/model/profile.h"

/* Adds to the profile's figures behind the warnings. Each recording's bounds are checked alone, so
   that a sum cannot hide a fault. */
void checks_add(struct profile *profile, const struct recording *recording);

/* Why the times are not to be taken at face value: sentences, up to a NULL. */
const char *const *checks_warnings(const struct profile *profile);

/* Says on standard error what the profile lacks, for output that has no heading to say it in. */
void checks_warn_user(const struct profile *profile);

/* What to do about too few samples, or NULL if there are enough. */
const char *checks_sample_advice(const struct profile *profile);

/* Only those of checks_warnings that are not about time. */
const char **checks_run_warnings(const struct profile *profile);

#endif
