/* report/analysis/annotation.h: a function's source lines and instructions, each with its cost.
   Needs PROFILE_LINES and PROFILE_LISTINGS. Strings are in the arena, and not escaped. */
#ifndef REPORT_ANALYSIS_ANNOTATION_H
#define REPORT_ANALYSIS_ANNOTATION_H

#include "report/model/keys.h"

/* The sum of some rows by line or address: what is inlined at a place counts in its total only. */
struct annotated_cost {
    uint64_t self[MEASURE_COUNT], total[MEASURE_COUNT];
    uint64_t calls;
};

struct annotated_line {
    uint32_t number;
    const char *text; /* NULL where the file is missing or ends before it */
    struct annotated_cost cost;
};

struct annotated_file {
    const char *file;           /* as it was compiled */
    const char *found_path;     /* NULL unless another path was read in its place */
    const char *encoding_error; /* NULL, or why its lines have no text */
    bool is_missing;
    bool is_changed;   /* since the build, so its lines have no text */
    bool is_newer;     /* than the build */
    bool is_too_short; /* for a line of the function, so it is not what was compiled */
    /* In order: from the function's start to its last line with a cost, and a few around those. */
    struct vector lines;
};

struct annotated_instruction {
    uint32_t rva, bytes;
    const char *text;
    const char *target;     /* the function or import that it refers to, or NULL */
    uint32_t target_offset; /* from the start of that */
    bool is_jumped_to;      /* from the same stretch of code */
    const char *inlined;    /* the innermost function inlined there, or NULL */
    const char *file;       /* its place in the annotated function; NULL and 0 if unknown */
    uint32_t line;
    const char *source; /* that line's text, or NULL */
    struct annotated_cost cost;
};

struct annotation {
    uint32_t function;
    struct vector files;            /* annotated_file: the one that it starts in comes first */
    struct annotated_cost lineless; /* of its code that has no line */
    /* By address: those of its own code, and of its inlined copies, if these were on a stack. */
    struct vector instructions;
    bool lacks_code; /* some of that is not to be had */
};

/* What the annotations of one profile share. The profile's sums must not change meanwhile. */
struct annotator {
    struct profile *profile;
    uint32_t *first_lines, *next_lines; /* by function, and by row: chains of the rows by line */
    struct table text_index;
    struct vector texts; /* source_lines, of each source file */
};

struct annotator annotator_open(struct profile *profile);
void annotator_close(struct annotator *annotator);

/* The text of a line of one of a function's files, or NULL. */
const char *annotator_text(struct annotator *annotator, uint32_t function, const char *file,
                           uint32_t line);

/* Whether one of them is to be had, in whatever encoding. */
bool annotator_has_file(struct annotator *annotator, uint32_t function, const char *file);

/* With no instructions: see report/analysis/annotated_code.h. */
struct annotation annotation_of(struct annotator *annotator, uint32_t function);
void annotation_free(struct annotation *annotation);

/* For code with no source: the row of the user's line under which it has the most, or NULL. */
const struct row *annotation_calling_line(const struct profile *profile, uint32_t function,
                                          enum measure measure);

void annotated_cost_add(struct annotated_cost *sum, const struct row *row);
bool annotated_cost_is_zero(const struct annotated_cost *cost);

#endif
