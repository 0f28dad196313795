/* report/views/views.h: stage 4 of 4, for people and scripts: the views of a profile. */
#ifndef REPORT_VIEWS_VIEWS_H
#define REPORT_VIEWS_VIEWS_H

#include "report/analysis/comparison.h"
#include "report/analysis/focus.h"
#include "report/analysis/tree.h"
#include "report/views/sheet.h"

struct holders;
struct stalls;

/* What the user asked to see. */
struct view {
    enum key key;
    enum measure measure; /* orders the rows; its topic gives the columns */
    enum part part;       /* likewise */
    bool by_calls;        /* counted calls order them instead */
    bool shows_own;       /* what --own would give a row stands for its self */
    enum tree_direction tree;
    bool hides_idle_rows; /* those with no time and no calls */
    struct layout layout;
    const struct stalls *stalls;   /* NULL unless they are wanted */
    const struct holders *holders; /* likewise */
    const struct focus *focus;     /* likewise: the root of the tree, or else whose calls to list */
};

/* A heading and one view; as CSV, the view alone; as JSON, an object that also has the usual lists.
 */
void report_print(const struct profile *profile, const struct view *view);

/* Each view is a file of its own, which only reads the model and writes any notation. */
typedef void view_print(const struct profile *profile, const struct view *view);
view_print rows_view, callers_view, tree_view, locks_view, stalls_view;

/* All rows of view->key, in the view's order, as a list of JSON under `key`. */
void rows_print(const struct profile *profile, const struct view *view, const char *key);

/* The functions with the most CPU time of their own, and with PROFILE_LINES the user's hottest
   lines. */
void rows_summary(FILE *out, const struct profile *profile, size_t max_rows);

/* The sentence for a view with no rows. `what` is "table" or "tree". */
void print_no_rows(const struct profile *profile, const struct view *view, const char *what);

const char *diff_heading(const struct comparison *comparison); /* lines, escaped */

#endif
