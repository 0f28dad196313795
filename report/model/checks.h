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

/* Whether sampling reached less than that share of its rate, in a run long enough to tell. */
bool checks_rate_is_under(const struct profile *profile, uint32_t percent);

/* What to do about too few samples, or NULL if there are enough. */
const char *checks_sample_advice(const struct profile *profile);

/* What sets the rate of such a profile: the flag of `run`, or a linked program's variable. */
const char *checks_rate_setting(const struct profile *profile);

/* Only those of checks_warnings that are not about time. */
const char **checks_run_warnings(const struct profile *profile);

/* CPU time of a thread that belongs to no function: not sampled, or outside every module. */
uint64_t checks_unattributed_ns(const struct profile *profile, enum measure clock);

/* Fails unless the profile has the measure. `source` is what the user calls its recording. */
void checks_need(const struct profile *profile, enum measure measure, const char *source);

/* What the figures of a measure's topic lack: phrases, up to a NULL. */
const char *const *checks_losses(const struct profile *profile, enum measure measure);

/* For a view of bytes allocated alone: that the program also committed pages; or NULL. */
const char *checks_commits_left_out(const struct profile *profile, enum measure measure);

/* Says what checks_losses does, and what could not be seen, on standard error. */
void checks_warn_of_topic(const struct profile *profile, enum measure measure);

/* The one of those warnings that tells of children with no recording, or NULL. */
const char *checks_lost_children(const struct profile *profile);

#endif
