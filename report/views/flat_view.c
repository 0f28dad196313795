/* report/views/flat_view.c: CPU time by function, line, thread or module. */
#include "base/bytes.h"
#include "report/views/heading.h"
#include "report/views/row_cells.h"
#include "report/views/views.h"
#include "support/arena.h"

static bool shows_partial_calls(const struct profile *profile, const struct vector *list,
                                struct layout layout)
{
    const struct row *rows = list->items;
    for (size_t i = 0; !layout.csv && i < list->count && (!layout.max_rows || i < layout.max_rows);
         i++)
        if (profile_calls_are_partial(profile, rows[i].number))
            return true;
    return false;
}

/* Less than these is rounded to 0.000 s and to 0.0%. */
enum { HALF_MILLISECOND_NS = 500000, HALF_PERMILLE_PARTS = 2000 };

static void print_functions(FILE *out, const struct profile *profile, const struct view *view,
                            const struct vector *list)
{
    static const struct column columns[] = {{"self %", "self_percent", 6},
                                            {"self s", "self_seconds", 9},
                                            {"total s", "total_seconds", 9},
                                            {NULL, "samples", 9},
                                            {"calls", "calls", 8},
                                            {"module", "module", 0},
                                            {"function", "name", 0},
                                            {NULL, "calls_partial", 0},
                                            {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    FOR_EACH (const struct row, row, list) {
        text_table_add_share(&table, row->self.cpu_ns, profile->cost.cpu_ns);
        text_table_add_seconds(&table, row->total.cpu_ns);
        text_table_add_count(&table, row->self.samples);
        row_cells_add_calls(&table, profile, row);
        text_table_add_function(&table, profile, row);
        text_table_add(&table, profile_calls_are_partial(profile, row->number) ? "true" : "false");
    }
    text_table_print(out, &table);
    if (shows_partial_calls(profile, list, view->layout))
        fputs(PARTIAL_CALLS_NOTE, out);
}

static void print_lines(FILE *out, const struct profile *profile, const struct view *view,
                        const struct vector *list)
{
    static const struct column columns[] = {{"self %", "self_percent", 6},
                                            {"self s", "self_seconds", 9},
                                            {"total s", NULL, 9},
                                            {"samples", "samples", 9},
                                            {NULL, "file", 0},
                                            {NULL, "line", 1},
                                            {"line", NULL, 0},
                                            {"module", "module", 0},
                                            {"function", "name", 0},
                                            {NULL, "total_seconds", 9},
                                            {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    FOR_EACH (const struct row, row, list) {
        text_table_add_share(&table, row->self.cpu_ns, profile->cost.cpu_ns);
        text_table_add_seconds(&table, row->total.cpu_ns);
        text_table_add_count(&table, row->self.samples);
        row_cells_add_line(&table, row);
        text_table_add_function(&table, profile, row);
        /* Scripts may count on the order of the other columns, so CSV has the total last. */
        if (view->layout.csv)
            text_table_add_seconds(&table, row->total.cpu_ns);
        else
            text_table_add(&table, NULL);
    }
    text_table_print(out, &table);
}

static void print_groups(FILE *out, const struct profile *profile, const struct view *view,
                         const struct vector *list)
{
    static const struct column of_threads[] = {{"CPU %", "cpu_percent", 6},
                                               {"CPU s", "cpu_seconds", 9},
                                               {"samples", "samples", 9},
                                               {"calls", NULL, 8},
                                               {NULL, "id", 1},
                                               {NULL, "name", 0},
                                               {"thread", NULL, 0},
                                               {NULL, "calls", 8},
                                               {0}};
    static const struct column of_modules[] = {{"CPU %", "cpu_percent", 6},
                                               {"CPU s", "cpu_seconds", 9},
                                               {"samples", "samples", 9},
                                               {"module", "name", 0},
                                               {0}};
    bool by_thread = view->grouping == BY_THREAD;
    struct text_table table = {.columns = by_thread ? of_threads : of_modules,
                               .layout = view->layout};
    FOR_EACH (const struct row, row, list) {
        text_table_add_share(&table, row->self.cpu_ns, profile->cost.cpu_ns);
        text_table_add_count(&table, row->self.samples);
        if (!by_thread) {
            text_table_add(&table, row->name);
            continue;
        }
        /* Scripts may count on the order of the other columns, so CSV has the calls last. */
        text_table_add_calls(&table, PROFILE_AT(profile, thread, row->number)->calls);
        text_table_add_thread(&table, profile, row->number);
        text_table_add_calls(&table, PROFILE_AT(profile, thread, row->number)->calls);
    }
    text_table_print(out, &table);
}

/* Drops the rows that would show no calls and only zeros for time, and returns how many. */
static size_t drop_idle(const struct profile *profile, struct vector *list)
{
    uint64_t min_ns = min_u64(HALF_MILLISECOND_NS, profile->cost.cpu_ns / HALF_PERMILLE_PARTS);
    struct row *rows = list->items;
    size_t count = list->count;
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        if (rows[i].calls || max_u64(rows[i].self.cpu_ns, rows[i].total.cpu_ns) > min_ns)
            rows[list->count++] = rows[i];
    return count - list->count;
}

void flat_view(FILE *out, const struct profile *profile, const struct view *view)
{
    struct vector rows = rows_of(profile, view->grouping, false);
    size_t idle_count = view->hides_idle_rows ? drop_idle(profile, &rows) : 0;
    view_sort(view, &rows);
    if (!rows.count && !view->layout.csv)
        fputs(NO_ROWS, out);
    else if (view->grouping == BY_FUNCTION)
        print_functions(out, profile, view, &rows);
    else if (view->grouping == BY_LINE)
        print_lines(out, profile, view, &rows);
    else
        print_groups(out, profile, view, &rows);
    if (idle_count && rows.count)
        fprintf(out, "(%zu more with no time and no calls; --top %zu shows them)\n", idle_count,
                rows.count + idle_count);
    vector_free(&rows);
}

static void print_own_lines(FILE *out, const struct profile *profile, const struct view *view)
{
    enum { MAX_LINES = 5 };
    static const struct column columns[] = {{"own %", NULL, 6},
                                            {"own s", NULL, 9},
                                            {"total s", NULL, 9},
                                            {"line", NULL, 0},
                                            {"module", NULL, 0},
                                            {"function", NULL, 0},
                                            {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    struct vector list = rows_of_own_lines(profile);
    uint64_t programs_ns =
        profile->cost.cpu_ns - PROFILE_AT(profile, function, FUNCTION_PROFILER)->self.cpu_ns;
    list.count = list.count < MAX_LINES ? list.count : MAX_LINES;
    FOR_EACH (const struct row, row, &list) {
        text_table_add_share(&table, row->own.cpu_ns, programs_ns);
        text_table_add_seconds(&table, row->total.cpu_ns);
        text_table_add(&table, row_cells_place(row));
        text_table_add_function(&table, profile, row);
    }
    if (list.count) {
        fputs("\nYour hottest lines, with the library code that they call:\n", out);
        text_table_print(out, &table);
    }
    vector_free(&list);
}

void text_summary(FILE *out, const struct profile *profile, size_t max_rows)
{
    const struct view view = {0};
    struct vector list = rows_of(profile, BY_FUNCTION, false);
    const struct row *rows = list.items;
    while (list.count && (list.count > max_rows || !rows[list.count - 1].self.cpu_ns))
        list.count--;
    fputs(heading_of(profile), out);
    if (list.count) {
        fputc('\n', out);
        print_functions(out, profile, &view, &list);
        print_own_lines(out, profile, &view);
    }
    vector_free(&list);
}
