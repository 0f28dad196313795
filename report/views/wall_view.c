/* report/views/wall_view.c: wall-clock time by function, line or thread, and its waits. */
#include "base/bytes.h"
#include "report/views/row_cells.h"
#include "report/views/views.h"
#include "support/arena.h"

enum { MAX_WAITS = 3 };

static void add_wall_cost(struct text_table *table, uint64_t whole_ns, struct cost cost,
                          uint64_t wait_ns)
{
    text_table_add_share(table, cost.wall_ns, whole_ns);
    text_table_add_seconds(table, wait_ns);
    text_table_add_seconds(table, cost.cpu_ns);
}

/* Names the calls that a function waited in, the longest first. */
static const char *waiting_calls(const struct profile *profile, uint32_t function)
{
    const char *text = "";
    uint32_t shown[MAX_WAITS];
    size_t count = 0;
    for (uint32_t at = PROFILE_AT(profile, function, function)->longest_wait;
         at && count < MAX_WAITS;) {
        const struct profile_wait *wait = PROFILE_AT(profile, wait, at - 1);
        at = wait->next_of_function;
        bool is_new = wait->call != 0;
        for (size_t j = 0; j < count; j++)
            is_new = is_new && shown[j] != wait->call;
        if (!is_new)
            continue;
        text = arena_format("%s%s%s", text, count ? ", " : "",
                            PROFILE_AT(profile, function, wait->call)->name);
        shown[count++] = wait->call;
    }
    return text;
}

static void print_wall_functions(FILE *out, const struct profile *profile, const struct view *view,
                                 const struct vector *list)
{
    static const struct column sort_columns[] = {
        [SORT_SELF] = {NULL, NULL, 1},
        [SORT_TOTAL] = {"total s", "total_wall_seconds", 9},
        [SORT_CALLS] = {"calls", "calls", 8}};
    const struct column columns[] = {{"wall %", "wall_percent", 6},
                                     {"wall s", "wall_seconds", 9},
                                     {"waited s", "wait_seconds", 9},
                                     {"CPU s", "cpu_seconds", 9},
                                     sort_columns[view->sort],
                                     {"module", "module", 0},
                                     {NULL, "name", 0},
                                     {NULL, "waits_in", 0},
                                     {"function", NULL, 0},
                                     {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    const struct row *rows = list->items;
    uint64_t whole_ns = 0;
    for (size_t i = 0; i < list->count; i++)
        whole_ns += rows[i].rank_ns;
    for (size_t i = 0; i < list->count && (rows[i].rank_ns || view->sort != SORT_SELF); i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, rows[i].number);
        const char *calls = function->wait_ns ? waiting_calls(profile, rows[i].number) : "";
        add_wall_cost(&table, whole_ns, function->own, function->wait_ns);
        if (view->sort == SORT_CALLS)
            row_cells_add_calls(&table, profile, &rows[i]);
        else
            text_table_add_seconds(&table, rows[i].total.wall_ns);
        text_table_add_function(&table, profile, &rows[i]);
        text_table_add(&table, calls);
        text_table_add(&table, *calls ? arena_format("%s  (waits in %s)", rows[i].name, calls)
                                      : rows[i].name);
    }
    text_table_print(out, &table);
}

static void print_wall_lines(FILE *out, const struct profile *profile, const struct view *view,
                             const struct vector *list)
{
    static const struct column columns[] = {{"wall %", "wall_percent", 6},
                                            {"wall s", "wall_seconds", 9},
                                            {"waited s", "wait_seconds", 9},
                                            {"CPU s", "cpu_seconds", 9},
                                            {"total s", "total_wall_seconds", 9},
                                            {NULL, "file", 0},
                                            {NULL, "line", 1},
                                            {"line", NULL, 0},
                                            {"module", "module", 0},
                                            {"function", "name", 0},
                                            {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    FOR_EACH (const struct row, row, list) {
        if (!row->rank_ns && !PROFILE_AT(profile, function, row->number)->is_own)
            continue;
        add_wall_cost(&table, profile->cost.wall_ns, row->own, row->wait_ns);
        text_table_add_seconds(&table, row->total.wall_ns);
        row_cells_add_line(&table, row);
        text_table_add_function(&table, profile, row);
    }
    text_table_print(out, &table);
}

static void add_thread_waits(struct text_table *table, const struct profile *profile,
                             uint32_t thread)
{
    uint32_t at = PROFILE_AT(profile, thread, thread)->longest_wait;
    for (size_t count = 0; at && count < MAX_WAITS; count++) {
        const struct profile_wait *wait = PROFILE_AT(profile, wait, at - 1);
        at = wait->next_of_thread;
        const char *line =
            arena_format("  %s%s%s", PROFILE_AT(profile, function, wait->function)->name,
                         wait->call ? " in " : "", PROFILE_AT(profile, function, wait->call)->name);
        const char *cells[] = {"", "",  arena_format("%.3f", seconds_of(wait->wait_ns)), "", "",
                               "", line};
        for (size_t j = 0; j < COUNT_OF(cells); j++)
            text_table_add(table, cells[j]);
    }
}

static void print_wall_threads(FILE *out, const struct profile *profile, const struct view *view,
                               const struct vector *list)
{
    static const struct column columns[] = {{"wall %", "wall_percent", 6},
                                            {"wall s", "wall_seconds", 9},
                                            {"waited s", "wait_seconds", 9},
                                            {"CPU s", "cpu_seconds", 9},
                                            {NULL, "id", 1},
                                            {NULL, "name", 0},
                                            {"thread, and where it waited most in all", NULL, 0},
                                            {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    const struct row *rows = list->items;
    /* The limit is on threads, not on the lines under them. */
    size_t most = table.layout.max_rows ? table.layout.max_rows : SIZE_MAX;
    table.layout.max_rows = 0;
    for (size_t i = 0; i < list->count && i < most; i++) {
        add_wall_cost(&table, profile->cost.wall_ns, rows[i].self,
                      PROFILE_AT(profile, thread, rows[i].number)->wait_ns);
        text_table_add_thread(&table, profile, rows[i].number);
        if (!table.layout.csv)
            add_thread_waits(&table, profile, rows[i].number);
    }
    text_table_print(out, &table);
}

void wall_view(FILE *out, const struct profile *profile, const struct view *view)
{
    struct vector rows = rows_of(profile, view->grouping, true);
    view_sort(view, &rows);
    if (!rows.count && !view->layout.csv)
        fputs(NO_ROWS, out);
    else if (view->grouping == BY_THREAD)
        print_wall_threads(out, profile, view, &rows);
    else if (view->grouping == BY_LINE)
        print_wall_lines(out, profile, view, &rows);
    else
        print_wall_functions(out, profile, view, &rows);
    if (profile->wait_ns && !view->layout.csv)
        fputs("Waits are summed here; --stalls lists the longest single ones.\n", out);
    vector_free(&rows);
}
