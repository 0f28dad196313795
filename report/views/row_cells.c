/* report/views/row_cells.c: formats the cells that several views share. */
#include "report/views/row_cells.h"

#include "support/arena.h"

#include <inttypes.h>

const char *row_cells_place(const struct row *row)
{
    return row->file ? arena_format("%s:%" PRIu32, text_file_name(row->file), row->line) : NULL;
}

void row_cells_add_line(struct text_table *table, const struct row *row)
{
    bool csv = table->layout.csv;
    text_table_add(table, row->file);
    text_table_add(table, csv && row->file ? arena_format("%" PRIu32, row->line) : NULL);
    text_table_add(table, csv ? NULL : row_cells_place(row));
}

const char *row_cells_calls(uint64_t calls, bool is_partial)
{
    return calls ? arena_format("%" PRIu64 "%s", calls, is_partial ? "+" : "") : NULL;
}

void row_cells_add_calls(struct text_table *table, const struct profile *profile,
                         const struct row *row)
{
    bool is_marked = !table->layout.csv && profile_calls_are_partial(profile, row->number);
    text_table_add(table, row_cells_calls(row->calls, is_marked));
}
