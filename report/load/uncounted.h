/* report/load/uncounted.h: finds the functions that had calls which nothing counted. */
#ifndef REPORT_LOAD_UNCOUNTED_H
#define REPORT_LOAD_UNCOUNTED_H

#include "report/load/name.h"

/* Sets `has_uncounted_calls` where this recording gives cause. */
void uncounted_mark(struct profile *profile, const struct recording *recording,
                    const struct names *names);

#endif
