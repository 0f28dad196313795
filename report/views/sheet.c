/* report/views/sheet.c: writes each kind of cell in each notation. */
#include "report/views/sheet.h"

#include "report/model/thread_names.h"
#include "support/arena.h"
#include "support/json.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_WIDTH = 0, COMPACT_WIDTH = 6, SHARE_WIDTH = 6, COUNT_WIDTH = 8, SECONDS_WIDTH = 9 };

struct sheet sheet_open(struct layout layout, const char *key)
{
    if (layout.notation == AS_JSON)
        json_open(layout.json, key, '[');
    return (struct sheet){.layout = layout};
}

bool sheet_row(struct sheet *sheet)
{
    if (sheet->layout.max_rows && sheet->row_count == sheet->layout.max_rows) {
        sheet->skipped_count++;
        return false;
    }
    if (sheet->layout.notation == AS_JSON) {
        if (sheet->row_count)
            json_close(sheet->layout.json, '}');
        json_flush(sheet->layout.out, sheet->layout.json);
        json_open(sheet->layout.json, NULL, '{');
    }
    sheet->row_count++;
    return true;
}

bool sheet_blank_row(struct sheet *sheet)
{
    sheet->is_blank = sheet->layout.notation == AS_CSV && !sheet->row_count;
    return sheet->is_blank && sheet_row(sheet);
}

void sheet_subrow(struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->table.column_count; i++)
        *APPEND(&sheet->table.cells, const char *) = "";
}

void sheet_put(struct sheet *sheet, const char *title, const char *text)
{
    const struct text_table *table = &sheet->table;
    const char **cells =
        (const char **)table->cells.items + table->cells.count - table->column_count;
    for (size_t i = 0; i < table->column_count; i++)
        if (title ? strcmp(table->columns[i].title, title) == 0 : i + 1 == table->column_count)
            cells[i] = text ? text : "-";
}

void sheet_close(struct sheet *sheet)
{
    const struct layout *layout = &sheet->layout;
    if (sheet->is_blank)
        sheet->table.cells.count = 0;
    if (layout->notation == AS_JSON && sheet->row_count)
        json_close(layout->json, '}');
    if (layout->notation == AS_JSON)
        json_close(layout->json, ']');
    else if (layout->notation == AS_CSV)
        text_table_print_csv(layout->out, &sheet->table);
    else if (sheet->row_count)
        text_table_print(layout->out, &sheet->table, layout->terminal_columns);
    if (sheet->skipped_count && layout->notation == AS_TEXT)
        fprintf(layout->out, "(%s; --top %zu shows all)\n",
                count_text(sheet->skipped_count, "more row"),
                sheet->row_count + sheet->skipped_count);
    vector_free(&sheet->table.cells);
}

/* What the column is called in this notation, or NULL if it is left out. */
static const char *column_name(const struct sheet *sheet, const char *title, const char *key)
{
    return sheet->layout.notation == AS_TEXT ? title : key;
}

static void add_cell(struct sheet *sheet, const char *heading, uint32_t width, const char *text)
{
    struct text_table *table = &sheet->table;
    if (sheet->row_count == 1) {
        need_memory(table->column_count < MAX_TABLE_COLUMNS);
        table->columns[table->column_count++] =
            (struct column){heading, width && sheet->is_compact ? COMPACT_WIDTH : width};
    }
    *APPEND(&table->cells, const char *) = text                               ? text
                                           : sheet->layout.notation == AS_CSV ? ""
                                                                              : "-";
}

void cell_name(struct sheet *sheet, const char *title, const char *key, const char *name)
{
    if (!column_name(sheet, title, key))
        return;
    if (sheet->layout.notation == AS_JSON)
        json_string(sheet->layout.json, key, name);
    else
        add_cell(sheet, column_name(sheet, title, key), NAME_WIDTH, name);
}

void cell_number(struct sheet *sheet, const char *title, const char *key, const char *number)
{
    if (!column_name(sheet, title, key))
        return;
    if (sheet->layout.notation == AS_JSON)
        json_literal(sheet->layout.json, key, number);
    else
        add_cell(sheet, column_name(sheet, title, key), COUNT_WIDTH, number);
}

void cell_count(struct sheet *sheet, const char *title, const char *key, uint64_t count)
{
    if (column_name(sheet, title, key))
        cell_number(sheet, title, key, arena_format("%" PRIu64, count));
}

void cell_known(struct sheet *sheet, const char *title, const char *key, uint64_t count)
{
    cell_number(sheet, title, key, calls_text(count, false));
}

void cell_flag(struct sheet *sheet, const char *key, bool flag)
{
    cell_number(sheet, NULL, key, flag ? "true" : "false");
}

void json_amount(struct text *json, const char *key, enum unit unit, uint64_t amount)
{
    (unit == UNIT_NS ? json_seconds : json_count)(json, key, amount);
}

void cell_amount(struct sheet *sheet, const char *title, const char *key, enum unit unit,
                 uint64_t amount)
{
    if (!column_name(sheet, title, key))
        return;
    if (sheet->layout.notation == AS_JSON) {
        json_amount(sheet->layout.json, key, unit, amount);
    } else if (sheet->layout.notation == AS_CSV) {
        struct text exact = {0};
        json_amount(&exact, NULL, unit, amount);
        add_cell(sheet, key, COUNT_WIDTH, arena_take(&exact));
    } else {
        add_cell(sheet, title, unit == UNIT_NS ? SECONDS_WIDTH : COUNT_WIDTH,
                 amount_text(unit, amount));
    }
}

void cell_share(struct sheet *sheet, const char *title, const char *key, uint64_t part,
                uint64_t whole)
{
    enum notation notation = sheet->layout.notation;
    if (column_name(sheet, title, key) && notation != AS_JSON)
        add_cell(sheet, column_name(sheet, title, key), SHARE_WIDTH,
                 arena_format("%.*f", notation == AS_CSV ? 3 : 1, percent_of(part, whole)));
}

const char *calls_text(uint64_t calls, bool is_partial)
{
    return calls ? arena_format("%" PRIu64 "%s", calls, is_partial ? "+" : "") : NULL;
}

void cell_calls(struct sheet *sheet, const struct row *row)
{
    cell_number(
        sheet, "calls", "calls",
        calls_text(row->calls, sheet->layout.notation == AS_TEXT && row->has_uncounted_calls));
}

const char *file_and_line(const char *file, uint32_t line)
{
    return file ? arena_format("%s:%" PRIu32, text_file_name(file), line) : NULL;
}

void cell_source(struct sheet *sheet, const char *title, const char *file, uint32_t line)
{
    if (sheet->layout.notation == AS_TEXT) {
        cell_name(sheet, title, NULL, file_and_line(file, line));
        return;
    }
    cell_name(sheet, NULL, "file", file);
    cell_number(sheet, NULL, "line", file ? arena_format("%" PRIu32, line) : NULL);
}

void cell_thread(struct sheet *sheet, const char *title, const char *id_key, const char *name_key,
                 const struct profile_thread *thread)
{
    cell_count(sheet, NULL, id_key, thread->system_id);
    cell_name(sheet, NULL, name_key, thread->name);
    if (sheet->layout.notation == AS_TEXT)
        cell_name(sheet, title, NULL, thread_title(thread));
}

void cell_function(struct sheet *sheet, const char *title, const struct row *row)
{
    cell_name(sheet, "module", "module", module_name_of(row->groups->profile, row->number));
    cell_name(sheet, title, "name", row->name);
}
