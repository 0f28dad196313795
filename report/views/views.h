/* report/views/views.h: the outputs, each written by a file of its own. */
#ifndef REPORT_VIEWS_VIEWS_H
#define REPORT_VIEWS_VIEWS_H

#include "base/text.h"
#include "report/model/rows.h"
#include "report/views/text_table.h"

#include <stdio.h>

struct view {
    enum grouping grouping;
    bool wall;
    struct layout layout;
    struct vector focus; /* rows of the functions whose callers and callees are wanted */
};

/* A heading and a table; or, as CSV, the table alone. */
void text_report(FILE *out, const struct profile *profile, const struct view *view);

/* The heading, and the functions with the most time of their own. */
void text_summary(FILE *out, const struct profile *profile, size_t max_rows);

/* Holds every grouping. */
void json_report(FILE *out, const struct profile *profile, const struct view *view);

/* One page that needs no other file. Fails in a build without the page's libraries. */
void html_export(struct text *page, const struct profile *profile);

/* These append a whole file to `out`; see docs/exports.md. The caller checks `failed`. */
void pprof_export(struct text *out, const struct profile *profile);
void callgrind_export(struct text *out, const struct profile *profile);
void speedscope_export(struct text *out, const struct profile *profile);
void speedscope_export_wall(struct text *out, const struct profile *profile);
void folded_export(struct text *out, const struct profile *profile);
void folded_export_wall(struct text *out, const struct profile *profile);

/* Fills a gmon.out and a symbol file for gprof -S, over all modules at invented addresses. */
void gprof_input(const struct profile *profile, struct vector *gmon, struct text *symbols);

/* Writes the exe's gmon.out as `out`, and out.NAME.dll for each DLL with data that is not the
   system's. Writes all of them or fails. */
void gmon_export(const char *out, const char *const *paths, size_t count);

#endif
