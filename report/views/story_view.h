/* report/views/story_view.h: who ended a stall, and what that thread had been doing. */
#ifndef REPORT_VIEWS_STORY_VIEW_H
#define REPORT_VIEWS_STORY_VIEW_H

#include "report/analysis/timed_stalls.h"
#include "report/views/sheet.h"

/* "wait", "idle", "stay" or "run". */
const char *stall_kind_name(const struct stall *stall);

/* Such as "request  (waits in Sleep)". */
const char *stall_title(const struct profile *profile, const struct stall *stall);

/* Adds the stall's outcome and waker to its row: to CSV as columns, and to JSON as `woken_by`. */
void story_cells(struct sheet *sheet, const struct busy_index *index, const struct stall *stall);

/* Adds a paragraph that tells it, unless it is a sleep or no wait. */
void story_tell(struct text *out, const struct busy_index *index, const struct stall *stall);

/* Prints and frees the paragraphs. Where waits were not timed, it offers --waits instead. */
void story_print(FILE *out, const struct profile *profile, struct text *paragraphs);

#endif
