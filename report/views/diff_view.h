/* report/views/diff_view.h: comparisons as text, CSV, JSON or Markdown, and what those share. */
#ifndef REPORT_VIEWS_DIFF_VIEW_H
#define REPORT_VIEWS_DIFF_VIEW_H

#include "report/analysis/growth.h"
#include "report/views/sheet.h"

/* Each takes a vector of comparisons of the same runs, one to a measure. */
void diff_print(const struct vector *comparisons, struct layout layout); /* in any notation */
void diff_csv(const struct vector *comparisons, struct layout layout);
void diff_json(const struct vector *comparisons, struct layout layout);
void diff_markdown(const struct vector *comparisons, struct layout layout);

void diff_table(const struct comparison *comparison, struct layout layout); /* as text */

/* What the limit is on, as "CPU time" or "Bytes leaked". */
const char *diff_title(const struct comparison *comparison);

/* "passed", "failed" or "no verdict"; NULL if there is no limit. */
const char *verdict_name(enum verdict verdict);

/* That; or with no limit, the direction of the whole. */
const char *diff_outcome(const struct comparison *comparison);

/* A clause on what a pass is worth where the noise is above the limit, and what to do; or NULL. */
const char *diff_caveat(const struct comparison *comparison);

/* The difference, with its sign: for people, or else exactly and as JSON has a number. */
const char *delta_text(const struct delta *delta, enum unit unit, bool is_exact);

/* For people, as "+12%"; or "new" where there was none. */
const char *delta_percent_text(const struct delta *delta);

/* As JSON has a number; or NULL where there was none. */
const char *delta_percent_exact(const struct delta *delta);

/* Its process, function and line, each passed through `quote` unless that is NULL; then its
 * amounts. */
const char *growth_text(const struct comparison *comparison, const char *(*quote)(const char *));

static inline bool change_calls_are_partial(const struct change *change, enum side side)
{
    return change->counts[side] && change->has_uncounted_calls[side];
}

static inline bool comparison_judges_wall_time(const struct comparison *comparison)
{
    return comparison->measure == MEASURE_WALL &&
           comparison_judged(comparison) == &comparison->whole;
}

#endif
