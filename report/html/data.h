/* report/html/data.h: writes the members of the page's JSON, which script/types.d.ts describes.
   Each member ends in a comma. */
#ifndef REPORT_HTML_DATA_H
#define REPORT_HTML_DATA_H

#include "base/text.h"
#include "report/analysis/comparison.h"

void data_add_profile(struct text *out, const struct profile *profile);
void data_add_timeline(struct text *out, const struct profile *profile);
void data_add_sources(struct text *out, struct profile *profile); /* last: it adds samples */
void data_add_comparison(struct text *out, const struct comparison *comparison);

/* The parts of JSON. Each value is followed by a comma, which data_close takes back. */
void data_key(struct text *out, const char *key);
void data_open(struct text *out, const char *key, const char *bracket); /* the key may be NULL */
void data_close(struct text *out, const char *bracket);
void data_string(struct text *out, const char *key, const char *string); /* likewise */
void data_number(struct text *out, uint64_t number);
void data_row(struct text *out, const uint64_t *numbers, size_t count);

#define DATA_ROW(out, ...)                         \
    data_row(out, (const uint64_t[]){__VA_ARGS__}, \
             sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

/* Opens a measure and its `costs`, one to a tally. The caller closes both. */
void data_open_measure(struct text *out, const char *id, const char *label, const char *noun,
                       const char *unit);

#endif
