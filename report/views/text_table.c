/* report/views/text_table.c: lays out a table. */
#include "report/views/text_table.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "support/escape.h"

#include <inttypes.h>
#include <string.h>

enum { MIN_NAME_COLUMNS = 10, MAX_PADDED_COLUMNS = 64, NAME_GAP = 2 };

double percent_of(uint64_t part, uint64_t whole)
{
    return 100 * (double)part / (double)max_u64(whole, 1);
}

void grid_add(struct grid *grid, const char *cell)
{
    *APPEND(&grid->cells, const char *) = cell ? cell : grid->layout.csv ? "" : "-";
}

void grid_add_count(struct grid *grid, uint64_t count)
{
    grid_add(grid, store_format("%" PRIu64, count));
}

void grid_add_calls(struct grid *grid, uint64_t calls)
{
    grid_add(grid, calls ? store_format("%" PRIu64, calls) : NULL);
}

void grid_add_seconds(struct grid *grid, uint64_t ns)
{
    grid_add(grid, store_format("%.*f", grid->layout.csv ? 9 : 3, (double)ns / 1e9));
}

void grid_add_share(struct grid *grid, uint64_t ns, uint64_t whole_ns)
{
    grid_add(grid, store_format("%.*f", grid->layout.csv ? 3 : 1, percent_of(ns, whole_ns)));
    grid_add_seconds(grid, ns);
}

struct shape {
    size_t column_count, row_count;
    size_t widths[GRID_MAX_COLUMNS];
};

static size_t gap_before(const struct grid *grid, size_t column)
{
    return !column ? 0 : grid->columns[column].width ? 1 : NAME_GAP;
}

static void measure(const struct grid *grid, struct shape *shape)
{
    const char *const *cells = grid->cells.items;
    for (size_t i = 0; i < shape->column_count; i++) {
        if (!grid->columns[i].title)
            continue;
        uint64_t width = max_u64(grid->columns[i].width, strlen(grid->columns[i].title));
        for (size_t row = 0; row < shape->row_count; row++)
            width = max_u64(width, escape_columns(cells[row * shape->column_count + i]));
        shape->widths[i] = (size_t)width;
    }
}

/* Takes from the widest column of names; the last, which says most, counts at half its width. */
static void fit(const struct grid *grid, struct shape *shape)
{
    size_t used = 0;
    for (size_t i = 0; i < shape->column_count; i++)
        used += grid->columns[i].title ? gap_before(grid, i) + shape->widths[i] : 0;
    for (; used > grid->layout.terminal_columns; used--) {
        size_t widest = 0;
        size_t most = 0;
        for (size_t i = 0; i < shape->column_count; i++) {
            size_t weight = shape->widths[i] * (i + 1 == shape->column_count ? 1 : 2);
            if (!grid->columns[i].width && shape->widths[i] > MIN_NAME_COLUMNS && weight > most) {
                widest = i;
                most = weight;
            }
        }
        if (!most)
            return;
        shape->widths[widest]--;
    }
}

static void print_text_row(FILE *out, const struct grid *grid, const struct shape *shape,
                           const char *const *cells)
{
    size_t spaces = 0; /* put off, so that no line ends in them */
    for (size_t i = 0; i < shape->column_count; i++) {
        if (!grid->columns[i].title || !cells[i])
            continue;
        size_t width = shape->widths[i];
        size_t used = 0;
        spaces += gap_before(grid, i);
        if (grid->columns[i].width)
            spaces += width - strlen(cells[i]);
        if (*cells[i]) {
            fprintf(out, "%*s", (int)spaces, "");
            spaces = 0;
            used = escape_fitted(out, cells[i], width);
        }
        if (!grid->layout.terminal_columns)
            width = (size_t)min_u64(width, MAX_PADDED_COLUMNS);
        if (!grid->columns[i].width)
            spaces += (size_t)excess_u64(width, used);
    }
    fputc('\n', out);
}

static void print_csv_row(FILE *out, const struct grid *grid, const struct shape *shape,
                          const char *const *cells)
{
    const char *separator = "";
    for (size_t i = 0; i < shape->column_count; i++) {
        if (!grid->columns[i].key)
            continue;
        fputs(separator, out);
        escape_csv(out, cells[i]);
        separator = ",";
    }
    fputs("\r\n", out);
}

void grid_print(FILE *out, struct grid *grid)
{
    const struct layout *layout = &grid->layout;
    const char *titles[GRID_MAX_COLUMNS] = {0};
    struct shape shape = {0};
    for (const struct column *column = grid->columns; column->title || column->key; column++)
        titles[shape.column_count++] = layout->csv ? column->key : column->title;
    size_t all_rows = grid->cells.count / (size_t)max_u64(shape.column_count, 1);
    shape.row_count = layout->max_rows ? (size_t)min_u64(all_rows, layout->max_rows) : all_rows;
    measure(grid, &shape);
    if (layout->terminal_columns)
        fit(grid, &shape);
    void (*print_row)(FILE *, const struct grid *, const struct shape *, const char *const *) =
        layout->csv ? print_csv_row : print_text_row;
    print_row(out, grid, &shape, titles);
    for (size_t i = 0; i < shape.row_count; i++)
        print_row(out, grid, &shape,
                  (const char *const *)grid->cells.items + i * shape.column_count);
    if (shape.row_count < all_rows && !layout->csv)
        fprintf(out, "(%zu more)\n", all_rows - shape.row_count);
    vector_free(&grid->cells);
}
