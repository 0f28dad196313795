/* report/views/heading.h: the lines above a report, which say how far to trust it. */
#ifndef REPORT_VIEWS_HEADING_H
#define REPORT_VIEWS_HEADING_H

#include "report/model/profile.h"

/* Whole lines, escaped for a terminal. */
const char *heading_of(const struct profile *profile);

#endif
