/* report/views/text_table.c: lays out a table. */
#include "report/views/text_table.h"

#include "base/bytes.h"
#include "host/host.h"
#include "support/arena.h"
#include "support/escape.h"

#include <inttypes.h>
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

void text_table_add(struct text_table *table, const char *cell)
{
    *APPEND(&table->cells, const char *) = cell ? cell : table->layout.csv ? "" : "-";
}

void text_table_add_count(struct text_table *table, uint64_t count)
{
    text_table_add(table, arena_format("%" PRIu64, count));
}

void text_table_add_calls(struct text_table *table, uint64_t calls)
{
    text_table_add(table, calls ? arena_format("%" PRIu64, calls) : NULL);
}

void text_table_add_seconds(struct text_table *table, uint64_t ns)
{
    text_table_add(table, arena_format("%.*f", table->layout.csv ? 9 : 3, (double)ns / 1e9));
}

void text_table_add_share(struct text_table *table, uint64_t ns, uint64_t whole_ns)
{
    text_table_add(table,
                   arena_format("%.*f", table->layout.csv ? 3 : 1, percent_of(ns, whole_ns)));
    text_table_add_seconds(table, ns);
}

const char *grouped_count(uint64_t count)
{
    const char *rest = "";
    for (; count >= 1000; count /= 1000)
        rest = arena_format(",%03" PRIu64 "%s", count % 1000, rest);
    return arena_format("%" PRIu64 "%s", count, rest);
}

void text_table_add_grouped(struct text_table *table, uint64_t count)
{
    if (table->layout.csv)
        text_table_add_count(table, count);
    else
        text_table_add(table, grouped_count(count));
}

void text_table_add_function(struct text_table *table, const struct profile *profile,
                             const struct row *row)
{
    text_table_add(table, rows_module_name(profile, row->number));
    text_table_add(table, row->name);
}

void text_table_add_thread(struct text_table *table, const struct profile *profile, uint32_t number)
{
    const struct profile_thread *thread = PROFILE_AT(profile, thread, number);
    text_table_add_count(table, thread->system_id);
    text_table_add(table, thread->name);
    text_table_add(table, arena_format("%" PRIu32 "%s%s", thread->system_id,
                                       *thread->name ? " " : "", thread->name));
}

struct shape {
    size_t column_count, row_count;
    size_t last; /* of the columns that text shows */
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
        if (!table->columns[i].title)
            continue;
        uint64_t width = max_u64(table->columns[i].width, strlen(table->columns[i].title));
        for (size_t row = 0; row < shape->row_count; row++)
            width = max_u64(width, width_of(cells[row * shape->column_count + i]));
        shape->widths[i] = (size_t)width;
        shape->last = i;
    }
}

/* Narrows the widest column of names until the table fits. The last column matters most, so it
   may stay twice as wide as the others. */
static void fit(const struct text_table *table, struct shape *shape)
{
    size_t used = 0;
    for (size_t i = 0; i < shape->column_count; i++)
        used += table->columns[i].title ? gap_before(table, i) + shape->widths[i] : 0;
    for (; used > table->layout.terminal_columns; used--) {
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
        if (!table->columns[i].title || !cells[i])
            continue;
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
        if (!table->layout.terminal_columns)
            width = (size_t)min_u64(width, MAX_PADDED_COLUMNS);
        if (!table->columns[i].width)
            spaces += (size_t)excess_u64(width, used);
    }
    fputc('\n', out);
}

static void print_csv_row(FILE *out, const struct text_table *table, const struct shape *shape,
                          const char *const *cells)
{
    const char *separator = "";
    for (size_t i = 0; i < shape->column_count; i++) {
        if (!table->columns[i].key)
            continue;
        fputs(separator, out);
        escape_csv(out, cells[i]);
        separator = ",";
    }
    fputs("\r\n", out);
}

void text_table_print(FILE *out, struct text_table *table)
{
    const struct layout *layout = &table->layout;
    const char *titles[MAX_TABLE_COLUMNS] = {0};
    struct shape shape = {0};
    for (const struct column *column = table->columns;
         column->title || column->key || column->width; column++)
        titles[shape.column_count++] = layout->csv ? column->key : column->title;
    size_t all_rows = table->cells.count / (size_t)max_u64(shape.column_count, 1);
    shape.row_count = layout->max_rows ? (size_t)min_u64(all_rows, layout->max_rows) : all_rows;
    measure(table, &shape);
    bool is_fitted = layout->terminal_columns && !layout->csv;
    if (is_fitted)
        fit(table, &shape);
    void (*print_row)(FILE *, const struct text_table *, const struct shape *,
                      const char *const *) = layout->csv ? print_csv_row : print_text_row;
    print_row(out, table, &shape, titles);
    const bool *stays_whole = is_fitted && shape.row_count ? find_lookalikes(table, &shape) : NULL;
    for (size_t i = 0; i < shape.row_count; i++) {
        struct shape own = shape;
        if (stays_whole && stays_whole[i])
            own.widths[shape.last] = SIZE_MAX;
        print_row(out, table, &own,
                  (const char *const *)table->cells.items + i * shape.column_count);
    }
    if (shape.row_count < all_rows && !layout->csv)
        fprintf(out, "(%zu more)\n", all_rows - shape.row_count);
    vector_free(&table->cells);
}
