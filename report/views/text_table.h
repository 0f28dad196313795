/* report/views/text_table.h: a table of cells, written as aligned text or as CSV. */
#ifndef REPORT_VIEWS_TEXT_TABLE_H
#define REPORT_VIEWS_TEXT_TABLE_H

#include "report/model/rows.h"

#include <stdio.h>

enum { MAX_TABLE_COLUMNS = 12 };

/* A list of columns ends with one that is all zeros. */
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
struct text_table {
    const struct column *columns;
    struct layout layout;
    struct vector cells;
};

/* As 12,800,000. */
const char *grouped_count(uint64_t count);

/* Keeps the pointer. NULL stands for a value that is not known. */
void text_table_add(struct text_table *table, const char *cell);
void text_table_add_count(struct text_table *table, uint64_t count);
void text_table_add_grouped(struct text_table *table, uint64_t count); /* in text, with commas */
void text_table_add_calls(struct text_table *table, uint64_t calls);   /* 0 is not known */
void text_table_add_seconds(struct text_table *table, uint64_t ns);
void text_table_add_share(struct text_table *table, uint64_t ns,
                          uint64_t whole_ns); /* percent, then seconds */

/* Two cells: the module and the name. */
void text_table_add_function(struct text_table *table, const struct profile *profile,
                             const struct row *row);

/* Three cells: the id and the name for CSV, and both in one for text. */
void text_table_add_thread(struct text_table *table, const struct profile *profile,
                           uint32_t number);

/* Writes the table, and frees its cells. */
void text_table_print(FILE *out, struct text_table *table);

#endif
