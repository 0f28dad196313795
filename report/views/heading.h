/* report/views/heading.h: the lines above a report, which say how far to trust it. */
#ifndef REPORT_VIEWS_HEADING_H
#define REPORT_VIEWS_HEADING_H

#include "report/model/profile.h"

/* Whole lines, escaped for a terminal. */
const char *heading_of(const struct profile *profile);

/* Only the lines that matter to the heap and to locks too. */
const char *heading_without_time(const struct profile *profile);

#endif
