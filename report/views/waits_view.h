/* report/views/waits_view.h: what a report says of timed waits as a whole. */
#ifndef REPORT_VIEWS_WAITS_VIEW_H
#define REPORT_VIEWS_WAITS_VIEW_H

#include "base/text.h"
#include "report/model/profile.h"

/* The critical path's length and doubts, and the waits that were lost: as lines of a heading, and
   as members of a JSON object. */
void waits_heading(struct text *out, const struct profile *profile);
void waits_overall(struct text *json, const struct profile *profile);

#endif
