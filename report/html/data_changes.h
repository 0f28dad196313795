/* report/html/data_changes.h: how one measure changed in each part of the joined stacks. */
#ifndef REPORT_HTML_DATA_CHANGES_H
#define REPORT_HTML_DATA_CHANGES_H

#include "report/html/joined.h"
#include "support/json.h"

void data_add_delta(struct text *out, const struct comparison *comparison, struct delta delta);

/* Likewise for a whole. Of single runs it claims no noise that the change is beyond. */
void data_add_whole(struct text *out, const char *key, const struct comparison *comparison,
                    struct delta delta);

/* The frames of the graph, from either end. */
void data_add_top_down(struct text *out, const struct joined *joined,
                       const struct comparison *comparison);
void data_add_bottom_up(struct text *out, const struct joined *joined,
                        const struct comparison *comparison);

/* Each process; and each function: in all, under each of its callers, and in each process. */
void data_add_parts(struct text *out, const struct joined *joined,
                    const struct comparison *comparison);

#endif
