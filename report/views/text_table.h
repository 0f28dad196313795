/* report/views/text_table.h: a table of cells, written as aligned text or as CSV. */
#ifndef REPORT_VIEWS_TEXT_TABLE_H
#define REPORT_VIEWS_TEXT_TABLE_H

#include "base/vector.h"

#include <stdint.h>
#include <stdio.h>

enum { GRID_MAX_COLUMNS = 12 };

/* A list of columns ends with one that has neither a title nor a key. */
struct column {
    const char *title; /* NULL leaves it out of text */
    const char *key;   /* NULL leaves it out of CSV */
    uint32_t width;    /* the least, for numbers; 0 marks a column of names */
};

struct layout {
    bool csv;
    size_t terminal_columns; /* names are shortened to fit; 0 leaves them whole */
    size_t max_rows;         /* 0 for all */
};

/* Set `columns` and `layout`, zero the rest, and add the cells row by row. */
struct grid {
    const struct column *columns;
    struct layout layout;
    struct vector cells;
};

/* Keeps the pointer. NULL stands for a value that is not known. */
void grid_add(struct grid *grid, const char *cell);
void grid_add_count(struct grid *grid, uint64_t count);
void grid_add_calls(struct grid *grid, uint64_t calls); /* 0 is not known */
void grid_add_seconds(struct grid *grid, uint64_t ns);
void grid_add_share(struct grid *grid, uint64_t ns, uint64_t whole_ns); /* percent, then seconds */

/* Writes the table, and frees its cells. */
void grid_print(FILE *out, struct grid *grid);

double percent_of(uint64_t part, uint64_t whole);

#endif
