/* report/views/row_cells.h: the cells for a source line and for a count of calls. */
#ifndef REPORT_VIEWS_ROW_CELLS_H
#define REPORT_VIEWS_ROW_CELLS_H

#include "report/views/text_table.h"

/* As main.c:12, or NULL if the row has no file. */
const char *row_cells_place(const struct row *row);

/* Three cells: the file and the line for CSV, and both in one for text. */
void row_cells_add_line(struct text_table *table, const struct row *row);

/* A count of calls, with a + if it is only a part of them. NULL for 0, which is not known. */
const char *row_cells_calls(uint64_t calls, bool is_partial);

/* A function's calls. In text, a + follows a count that is only a part of them. */
void row_cells_add_calls(struct text_table *table, const struct profile *profile,
                         const struct row *row);

#define PARTIAL_CALLS_NOTE \
    "+ marks a count that lacks some calls, such as those inlined or made inside a DLL.\n"

#endif
