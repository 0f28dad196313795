/* report/views/memory_view.h: what a report says of committed pages, and of memory that the heap
   profile did not see. */
#ifndef REPORT_VIEWS_MEMORY_VIEW_H
#define REPORT_VIEWS_MEMORY_VIEW_H

#include "base/text.h"
#include "report/model/profile.h"

/* Lines of the heap's heading. */
void memory_heading(struct text *out, const struct profile *profile);

/* Members of a report's JSON. */
void memory_json(struct text *json, const struct profile *profile);

#endif
