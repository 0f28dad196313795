/* report/views/heading.h: the lines above a report, which say how far to trust it. A routine
   report has two. Any other line tells of a filter, a doubt or a loss that is large enough to
   matter; JSON has every figure, however small. */
#ifndef REPORT_VIEWS_HEADING_H
#define REPORT_VIEWS_HEADING_H

#include "report/model/profile.h"

/* Those for the topic of a measure: whole lines, escaped for a terminal. */
const char *heading_of(const struct profile *profile, enum measure measure);

/* The same, less the line that names the program. */
const char *heading_of_figures(const struct profile *profile, enum measure measure);

/* Only the first of them for a topic that is not sampled: its wholes, and what they lack. */
const char *heading_of_topic(const struct profile *profile, enum topic topic);

#endif
