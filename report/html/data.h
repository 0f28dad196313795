/* report/html/data.h: writes the members of the page's JSON, which script/types.d.ts describes. */
#ifndef REPORT_HTML_DATA_H
#define REPORT_HTML_DATA_H

#include "report/analysis/comparison.h"
#include "report/html/run.h"
#include "support/json.h"

/* The page opens on `first`. */
void data_add_profile(struct text *out, const struct html_run *run, enum measure first);
void data_add_objects(struct text *out, const struct html_run *run);
void data_add_timeline(struct text *out, const struct html_run *run);
void data_add_stalls(struct text *out, const struct html_run *run); /* to the open timeline */
void data_add_comparisons(struct text *out, const struct vector *comparisons);

/* Whether the page has a button for it. */
bool data_has_measure(const struct profile *profile, enum measure measure);

/* Opens the object of a measure, with these names for it, and then its `costs`, one to a tally. */
void data_open_measure(struct text *out, enum measure measure, const char *id, const char *label,
                       const char *noun);

/* Numbers the source files from 1, as they are first met. */
struct data_files {
    struct table index;
    struct vector paths;
};

/* 0 for NULL. */
uint32_t data_file_number(struct data_files *files, const char *path);

/* The lines of stacks and calls; with PROFILE_LISTINGS, also what data_add_sources gives. */
void data_add_lines(struct text *out, struct profile *profile);
void data_add_sources(struct text *out, struct profile *profile, struct data_files *files);

#endif
