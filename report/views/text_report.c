/* report/views/text_report.c: the report's tables, as text under a heading or as CSV. */
#include "base/bytes.h"
#include "report/model/callers.h"
#include "report/model/phase_sums.h"
#include "report/views/heading.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/message.h"

#include <inttypes.h>

enum { MAX_WAITS = 3 };

struct page {
    FILE *out;
    const struct profile *profile;
    const struct view *view;
};

static void add_names(struct grid *grid, const struct profile *profile, const struct row *row)
{
    grid_add(grid, rows_module_name(profile, row->number));
    grid_add(grid, row->name);
}

/* Three cells: the id and the name for CSV, and both in one for text. */
static void add_thread(struct grid *grid, const struct profile *profile, uint32_t number)
{
    const struct profile_thread *thread = PROFILE_AT(profile, thread, number);
    grid_add_count(grid, thread->system_id);
    grid_add(grid, thread->name);
    grid_add(grid, store_format("%" PRIu32 "%s%s", thread->system_id, *thread->name ? " " : "",
                                thread->name));
}

static void print_functions(const struct page *page, const struct vector *list)
{
    static const struct column columns[] = {
        {"self %", "self_percent", 6},   {"self s", "self_seconds", 9},
        {"total s", "total_seconds", 9}, {NULL, "samples", 9},
        {"calls", "calls", 8},           {"module", "module", 0},
        {"function", "name", 0},         {0}};
    struct grid grid = {.columns = columns, .layout = page->view->layout};
    const struct row *rows = list->items;
    for (size_t i = 0; i < list->count; i++) {
        grid_add_share(&grid, rows[i].self.cpu_ns, page->profile->cost.cpu_ns);
        grid_add_seconds(&grid, rows[i].total.cpu_ns);
        grid_add_count(&grid, rows[i].self.samples);
        grid_add_calls(&grid, rows[i].calls);
        add_names(&grid, page->profile, &rows[i]);
    }
    grid_print(page->out, &grid);
}

static void print_lines(const struct page *page, const struct vector *list)
{
    static const struct column columns[] = {{"self %", "self_percent", 6},
                                            {"self s", "self_seconds", 9},
                                            {"samples", "samples", 9},
                                            {NULL, "file", 0},
                                            {NULL, "line", 1},
                                            {"line", NULL, 0},
                                            {"module", "module", 0},
                                            {"function", "name", 0},
                                            {0}};
    struct grid grid = {.columns = columns, .layout = page->view->layout};
    const struct row *rows = list->items;
    for (size_t i = 0; i < list->count; i++) {
        const char *file = rows[i].file;
        const char *line = file ? store_format("%" PRIu32, rows[i].line) : NULL;
        grid_add_share(&grid, rows[i].self.cpu_ns, page->profile->cost.cpu_ns);
        grid_add_count(&grid, rows[i].self.samples);
        grid_add(&grid, file);
        grid_add(&grid, line);
        grid_add(&grid, file ? store_format("%s:%s", text_file_name(file), line) : NULL);
        add_names(&grid, page->profile, &rows[i]);
    }
    grid_print(page->out, &grid);
}

static void print_groups(const struct page *page, const struct vector *list)
{
    static const struct column of_threads[] = {{"CPU %", "cpu_percent", 6},
                                               {"CPU s", "cpu_seconds", 9},
                                               {"samples", "samples", 9},
                                               {NULL, "id", 1},
                                               {NULL, "name", 0},
                                               {"thread", NULL, 0},
                                               {0}};
    static const struct column of_modules[] = {{"CPU %", "cpu_percent", 6},
                                               {"CPU s", "cpu_seconds", 9},
                                               {"samples", "samples", 9},
                                               {"module", "name", 0},
                                               {0}};
    bool by_thread = page->view->grouping == BY_THREAD;
    struct grid grid = {.columns = by_thread ? of_threads : of_modules,
                        .layout = page->view->layout};
    const struct row *rows = list->items;
    for (size_t i = 0; i < list->count; i++) {
        grid_add_share(&grid, rows[i].self.cpu_ns, page->profile->cost.cpu_ns);
        grid_add_count(&grid, rows[i].self.samples);
        if (by_thread)
            add_thread(&grid, page->profile, rows[i].number);
        else
            grid_add(&grid, rows[i].name);
    }
    grid_print(page->out, &grid);
}

static void print_phase_table(const struct page *page, const struct vector *list, bool by_thread)
{
    const struct column columns[] = {{"CPU %", "cpu_percent", 6},
                                     {"total s", "cpu_seconds", 9},
                                     {"self s", "self_seconds", 9},
                                     {"wall s", "wall_seconds", 9},
                                     {NULL, "thread_id", 1},
                                     {NULL, "thread", 0},
                                     {by_thread ? "thread" : NULL, by_thread ? NULL : "", 0},
                                     {"phase", "phase", 0},
                                     {0}};
    struct grid grid = {.columns = columns, .layout = page->view->layout};
    const struct phase_sum *sums = list->items;
    for (size_t i = 0; i < list->count; i++) {
        grid_add_share(&grid, sums[i].total.cpu_ns, page->profile->cost.cpu_ns);
        grid_add_seconds(&grid, sums[i].self.cpu_ns);
        grid_add_seconds(&grid, sums[i].total.wall_ns);
        add_thread(&grid, page->profile, sums[i].thread);
        grid_add(&grid, phase_path(page->profile, sums[i].phase));
    }
    grid_print(page->out, &grid);
}

/* CSV has room for one table, and the other can be summed from that by thread. */
static void print_phases(const struct page *page)
{
    bool csv = page->view->layout.csv;
    struct vector whole = phases_sum(page->profile, 0);
    struct vector parts = phases_sum(page->profile, PHASES_BY_THREAD);
    const struct phase_sum *sums = parts.items;
    bool several_threads = false;
    for (size_t i = 0; i < parts.count; i++)
        several_threads |= sums[i].thread != sums[0].thread;
    print_phase_table(page, csv ? &parts : &whole, csv);
    if (!csv && page->profile->phases.count == 1) {
        fputs("\nNo phase was recorded; mark them with tickprof_phase_begin.\n", page->out);
    } else if (!csv && several_threads) {
        fputc('\n', page->out);
        print_phase_table(page, &parts, true);
    }
    vector_free(&whole);
    vector_free(&parts);
}

static void add_wall_cost(struct grid *grid, uint64_t whole_ns, struct cost cost, uint64_t wait_ns)
{
    grid_add_share(grid, cost.wall_ns, whole_ns);
    grid_add_seconds(grid, wait_ns);
    grid_add_seconds(grid, cost.cpu_ns);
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
        text = store_format("%s%s%s", text, count ? ", " : "",
                            PROFILE_AT(profile, function, wait->call)->name);
        shown[count++] = wait->call;
    }
    return text;
}

static void print_wall_functions(const struct page *page, const struct vector *list)
{
    static const struct column columns[] = {{"wall %", "wall_percent", 6},
                                            {"wall s", "wall_seconds", 9},
                                            {"waited s", "wait_seconds", 9},
                                            {"CPU s", "cpu_seconds", 9},
                                            {"module", "module", 0},
                                            {NULL, "name", 0},
                                            {NULL, "waits_in", 0},
                                            {"function", NULL, 0},
                                            {0}};
    const struct profile *profile = page->profile;
    struct grid grid = {.columns = columns, .layout = page->view->layout};
    const struct row *rows = list->items;
    uint64_t whole_ns = 0;
    for (size_t i = 0; i < list->count; i++)
        whole_ns += rows[i].rank_ns;
    for (size_t i = 0; i < list->count && rows[i].rank_ns; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, rows[i].number);
        const char *calls = function->wait_ns ? waiting_calls(profile, rows[i].number) : "";
        add_wall_cost(&grid, whole_ns, function->own, function->wait_ns);
        add_names(&grid, profile, &rows[i]);
        grid_add(&grid, calls);
        grid_add(&grid,
                 *calls ? store_format("%s  (waits in %s)", rows[i].name, calls) : rows[i].name);
    }
    grid_print(page->out, &grid);
}

static void add_thread_waits(struct grid *grid, const struct profile *profile, uint32_t thread)
{
    uint32_t at = PROFILE_AT(profile, thread, thread)->longest_wait;
    for (size_t count = 0; at && count < MAX_WAITS; count++) {
        const struct profile_wait *wait = PROFILE_AT(profile, wait, at - 1);
        at = wait->next_of_thread;
        const char *place =
            store_format("  %s%s%s", PROFILE_AT(profile, function, wait->function)->name,
                         wait->call ? " in " : "", PROFILE_AT(profile, function, wait->call)->name);
        const char *cells[] = {"", "",   store_format("%.3f", seconds_of(wait->wait_ns)), "", "",
                               "", place};
        for (size_t j = 0; j < COUNT_OF(cells); j++)
            grid_add(grid, cells[j]);
    }
}

static void print_wall_threads(const struct page *page, const struct vector *list)
{
    static const struct column columns[] = {{"wall %", "wall_percent", 6},
                                            {"wall s", "wall_seconds", 9},
                                            {"waited s", "wait_seconds", 9},
                                            {"CPU s", "cpu_seconds", 9},
                                            {NULL, "id", 1},
                                            {NULL, "name", 0},
                                            {"thread, and its longest waits", NULL, 0},
                                            {0}};
    const struct profile *profile = page->profile;
    struct grid grid = {.columns = columns, .layout = page->view->layout};
    const struct row *rows = list->items;
    /* The limit is on threads, not on the lines under them. */
    size_t most = grid.layout.max_rows ? grid.layout.max_rows : SIZE_MAX;
    grid.layout.max_rows = 0;
    for (size_t i = 0; i < list->count && i < most; i++) {
        add_wall_cost(&grid, profile->cost.wall_ns, rows[i].self,
                      PROFILE_AT(profile, thread, rows[i].number)->wait_ns);
        add_thread(&grid, profile, rows[i].number);
        if (!grid.layout.csv)
            add_thread_waits(&grid, profile, rows[i].number);
    }
    grid_print(page->out, &grid);
}

static void print_relatives(const struct page *page, const struct row *focus,
                            enum relation relation)
{
    bool wall = page->view->wall;
    const char *title = relation == CALLERS ? "caller" : "callee";
    const struct column columns[] = {{"%", NULL, 6},     {wall ? "wall s" : "CPU s", NULL, 9},
                                     {"calls", NULL, 8}, {"module", NULL, 0},
                                     {title, NULL, 0},   {0}};
    struct grid grid = {.columns = columns, .layout = page->view->layout};
    struct vector list = relatives_of(page->profile, focus->number, relation, wall);
    struct row *rows = list.items;
    for (size_t i = 0; i < list.count; i++) {
        if (rows[i].number == focus->number)
            rows[i].name = store_format("%s  (recursion)", rows[i].name);
        grid_add_share(&grid, rows[i].rank_ns, cost_ns(focus->total, wall));
        grid_add_calls(&grid, rows[i].calls);
        add_names(&grid, page->profile, &rows[i]);
    }
    fputc('\n', page->out);
    if (list.count)
        grid_print(page->out, &grid);
    else
        fprintf(page->out, "No %s was recorded.\n", title);
    vector_free(&list);
}

static void print_focus(const struct page *page)
{
    const struct view *view = page->view;
    FILE *out = page->out;
    for (size_t i = 0; i < view->focus.count; i++) {
        const struct row *row = (const struct row *)view->focus.items + i;
        const char *module = rows_module_name(page->profile, row->number);
        fputs(i ? "\n" : "", out);
        escape_terminal(out, row->name);
        fputs(*module ? " in " : "", out);
        escape_terminal(out, module);
        fprintf(out, ": %.3f s in total, %.3f s in itself",
                seconds_of(cost_ns(row->total, view->wall)),
                seconds_of(cost_ns(row->self, view->wall)));
        if (row->calls)
            fprintf(out, "; calls: %" PRIu64, row->calls);
        fputc('\n', out);
        print_relatives(page, row, CALLERS);
        print_relatives(page, row, CALLEES);
    }
}

static void print_rows(const struct page *page)
{
    const struct view *view = page->view;
    struct vector rows = rows_of(page->profile, view->grouping, view->wall);
    if (!rows.count && !view->layout.csv)
        fputs("No time was sampled, so there is no table.\n", page->out);
    else if (view->wall && view->grouping == BY_THREAD)
        print_wall_threads(page, &rows);
    else if (view->wall)
        print_wall_functions(page, &rows);
    else if (view->grouping == BY_FUNCTION)
        print_functions(page, &rows);
    else if (view->grouping == BY_LINE)
        print_lines(page, &rows);
    else
        print_groups(page, &rows);
    vector_free(&rows);
}

void text_report(FILE *out, const struct profile *profile, const struct view *view)
{
    const struct page page = {out, profile, view};
    if (!view->layout.csv) {
        fputs(heading_of(profile), out);
        if (view->wall)
            fprintf(out, "Wall:     %.3f s summed over all threads, %.3f s of it waiting\n",
                    seconds_of(profile->cost.wall_ns), seconds_of(profile->wait_ns));
        fputc('\n', out);
    } else if (!view->wall && heading_sample_advice(profile)) {
        warn_user("%s", heading_sample_advice(profile));
    }
    if (view->focus.count)
        print_focus(&page);
    else if (view->grouping == BY_PHASE)
        print_phases(&page);
    else
        print_rows(&page);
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
        print_functions(&(struct page){out, profile, &view}, &list);
    }
    vector_free(&list);
}
