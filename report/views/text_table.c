/* report/views/text_table.c: lays out a table. */
#include "report/views/text_table.h"

#include "base/bytes.h"
#include "host/host.h"
#include "support/arena.h"
#include "support/escape.h"

#include <string.h>

enum { MIN_NAME_COLUMNS = 10, MAX_PADDED_COLUMNS = 64, NAME_GAP = 2 };

#define DOTS "..."

/* Moves *at past one character, or one byte that is shown as \xNN, and returns its width. */
static size_t next_width(const char **at)
{
    uint32_t code;
    size_t length = escape_printable_bytes(*at, &code);
    *at += length ? length : 1;
    return !length ? strlen("\\x00") : code < 0x80 ? 1 : host_character_columns(code);
}

/* How many printable ASCII characters a string starts with. Most strings hold nothing else. */
static size_t plain_bytes(const char *string)
{
    size_t count = 0;
    while (string[count] >= ' ' && string[count] <= '~')
        count++;
    return count;
}

static size_t width_of(const char *string)
{
    size_t columns = plain_bytes(string);
    for (string += columns; *string;)
        columns += next_width(&string);
    return columns;
}

/* What is shown of a string: up to `head_end`, and from `tail` after dots, if that is not NULL. */
struct cut {
    const char *head_end, *tail;
    size_t columns;
};

static struct cut cut_to_fit(const char *string, size_t max_columns)
{
    size_t left = width_of(string);
    if (left <= max_columns)
        return (struct cut){.columns = left};
    /* A qualified name says most at its end, unless parameters or a remark are there. */
    size_t thirds = strstr(string, "::") && !strchr(")]", string[strlen(string) - 1]) ? 0 : 2;
    size_t indent = (size_t)min_u64(strspn(string, " >"), max_columns - MIN_NAME_COLUMNS);
    size_t head = indent + (max_columns - indent - strlen(DOTS)) * thirds / 3;
    struct cut cut = {string, string, strlen(DOTS)};
    while (cut.columns + left > max_columns) {
        bool is_head = cut.head_end == cut.tail;
        size_t width = next_width(&cut.tail);
        left -= width;
        if (is_head && cut.columns + width <= head + strlen(DOTS)) {
            cut.head_end = cut.tail;
            cut.columns += width;
        }
    }
    cut.columns += left;
    return cut;
}

/* Escapes a string, with dots for its middle if it is too wide. Returns the columns filled. */
static size_t print_fitted(FILE *out, const char *string, size_t max_columns)
{
    size_t plain = plain_bytes(string);
    if (!string[plain] && plain <= max_columns) {
        fputs(string, out);
        return plain;
    }
    struct cut cut = cut_to_fit(string, max_columns);
    while (*string) {
        if (string == cut.head_end) {
            fputs(DOTS, out);
            string = cut.tail;
        } else {
            string += escape_character(out, string);
        }
    }
    return cut.columns;
}

struct shape {
    size_t column_count, row_count;
    size_t last;
    size_t terminal_columns;
    size_t widths[MAX_TABLE_COLUMNS];
};

static size_t gap_before(const struct text_table *table, size_t column)
{
    return !column ? 0 : table->columns[column].width ? 1 : NAME_GAP;
}

static void measure(const struct text_table *table, struct shape *shape)
{
    const char *const *cells = table->cells.items;
    for (size_t i = 0; i < shape->column_count; i++) {
        uint64_t width = max_u64(table->columns[i].width, strlen(table->columns[i].title));
        for (size_t row = 0; row < shape->row_count; row++)
            width = max_u64(width, width_of(cells[row * shape->column_count + i]));
        shape->widths[i] = (size_t)width;
    }
}

/* Narrows the widest column of names until the table fits. The last column matters most, so it
   may stay twice as wide as the others. */
static void fit(const struct text_table *table, struct shape *shape)
{
    size_t used = 0;
    for (size_t i = 0; i < shape->column_count; i++)
        used += gap_before(table, i) + shape->widths[i];
    for (; used > shape->terminal_columns; used--) {
        size_t widest = 0;
        size_t most = 0;
        for (size_t i = 0; i < shape->column_count; i++) {
            size_t weight = shape->widths[i] * (i == shape->last ? 1 : 2);
            if (!table->columns[i].width && shape->widths[i] > MIN_NAME_COLUMNS && weight > most) {
                widest = i;
                most = weight;
            }
        }
        if (!most)
            return;
        shape->widths[widest]--;
    }
}

/* Finds the rows whose last cells differ, but would look the same once cut. */
static const bool *find_lookalikes(const struct text_table *table, const struct shape *shape)
{
    const char *const *cells = (const char *const *)table->cells.items + shape->last;
    struct table first_rows = {0};
    uint32_t *firsts = arena_alloc(shape->row_count * sizeof *firsts);
    bool *stays_whole = arena_alloc(shape->row_count);
    for (uint32_t row = 0; row < shape->row_count; row++) {
        const char *cell = cells[row * shape->column_count];
        struct cut cut = cut_to_fit(cell, shape->widths[shape->last]);
        firsts[row] = row;
        if (!cut.tail)
            continue;
        const char *head = arena_string(cell, (size_t)(cut.head_end - cell));
        uint32_t *first = pair_value(&first_rows, hash_string(head), hash_string(cut.tail));
        *first = *first ? *first : row + 1;
        firsts[row] = *first - 1;
        if (strcmp(cell, cells[firsts[row] * shape->column_count]) != 0)
            stays_whole[firsts[row]] = true;
    }
    for (size_t row = 0; row < shape->row_count; row++)
        stays_whole[row] = stays_whole[firsts[row]];
    table_free(&first_rows);
    return stays_whole;
}

static void print_text_row(FILE *out, const struct text_table *table, const struct shape *shape,
                           const char *const *cells)
{
    size_t spaces = 0; /* held back, so that no line ends in them */
    for (size_t i = 0; i < shape->column_count; i++) {
        size_t width = shape->widths[i];
        size_t used = 0;
        spaces += gap_before(table, i);
        if (table->columns[i].width)
            spaces += width - strlen(cells[i]);
        if (*cells[i]) {
            fprintf(out, "%*s", (int)spaces, "");
            spaces = 0;
            used = print_fitted(out, cells[i], width);
        }
        if (!shape->terminal_columns)
            width = (size_t)min_u64(width, MAX_PADDED_COLUMNS);
        if (!table->columns[i].width)
            spaces += (size_t)excess_u64(width, used);
    }
    fputc('\n', out);
}

void text_table_print(FILE *out, const struct text_table *table, size_t terminal_columns)
{
    const char *titles[MAX_TABLE_COLUMNS] = {0};
    struct shape shape = {table->column_count,
                          table->cells.count / table->column_count,
                          table->column_count - 1,
                          terminal_columns,
                          {0}};
    for (size_t i = 0; i < table->column_count; i++)
        titles[i] = table->columns[i].title;
    measure(table, &shape);
    if (terminal_columns)
        fit(table, &shape);
    print_text_row(out, table, &shape, titles);
    const bool *stays_whole = terminal_columns ? find_lookalikes(table, &shape) : NULL;
    size_t last_width = shape.widths[shape.last];
    for (size_t i = 0; i < shape.row_count; i++) {
        shape.widths[shape.last] = stays_whole && stays_whole[i] ? SIZE_MAX : last_width;
        print_text_row(out, table, &shape,
                       (const char *const *)table->cells.items + i * shape.column_count);
    }
}

void text_table_print_csv(FILE *out, const struct text_table *table)
{
    const char *const *cells = table->cells.items;
    size_t columns = table->column_count;
    for (size_t i = 0; columns && i < columns + table->cells.count; i++) {
        if (i >= columns && table->columns[i % columns].width)
            fputs(cells[i - columns], out); /* a negative number is no formula */
        else
            escape_csv(out, i < columns ? table->columns[i].title : cells[i - columns]);
        fputs((i + 1) % columns ? "," : "\r\n", out);
    }
}
