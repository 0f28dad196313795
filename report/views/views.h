/* report/views/views.h: stage 4 of 4, for people and scripts: the views of a profile. */
#ifndef REPORT_VIEWS_VIEWS_H
#define REPORT_VIEWS_VIEWS_H

#include "report/analysis/comparison.h"
#include "report/analysis/tree.h"
#include "report/model/rows.h"
#include "report/views/text_table.h"

struct stalls;

enum sort_key { SORT_SELF, SORT_TOTAL, SORT_CALLS, SORT_PEAK, SORT_LEAKS };

/* What the user asked to see. */
struct view {
    enum grouping grouping;
    bool wall;
    enum sort_key sort;
    enum tree_direction tree;
    bool hides_idle_rows; /* those with no time and no calls */
    struct layout layout;
    const struct stalls *stalls; /* NULL unless they are wanted */
    enum heap_figure heap;       /* that orders the rows; HEAP_NONE for time */
    const struct vector *locks;  /* of struct contention; NULL unless they are wanted */
    struct vector focus;         /* rows of the functions whose callers and callees are wanted */
    struct vector matches; /* rows of the overloads and instances that `focus` takes together */
};

#define NO_ROWS "No time was sampled, so there is no table.\n"

/* Each view is a file of its own, which only reads the model. text_report.c picks one. */
typedef void view_print(FILE *out, const struct profile *profile, const struct view *view);
view_print flat_view, wall_view, phases_view, callers_view, tree_view;

view_print stalls_view, stalls_json;
view_print heap_view, heap_json, locks_view, locks_json;
const char *heap_heading(const struct profile *profile); /* lines, escaped */
const char *locks_heading(const struct profile *profile, const struct vector *contentions);
void heap_cost_json(FILE *out, const char *prefix, struct heap_cost cost); /* members */
view_print processes_view;
view_print processes_json; /* a member of json_report's object */

view_print text_report; /* a heading and a view; or, as CSV, the view alone */
view_print json_report; /* holds every grouping */
view_print tree_json;   /* the members that it gains for a tree */

/* Puts rows from rows_of in the order that the view asks for. */
void view_sort(const struct view *view, struct vector *rows);

/* The heading, the functions with the most time of their own, and with PROFILE_LINES the user's
   hottest lines. */
void text_summary(FILE *out, const struct profile *profile, size_t max_rows);

const char *diff_heading(const struct comparison *comparison); /* lines, escaped */
void diff_text(FILE *out, const struct comparison *comparison, struct layout layout);
void diff_json(FILE *out, const struct comparison *comparison, size_t max_rows);

#endif
