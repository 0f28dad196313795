/* report/views/callers_view.c: the callers and the callees of chosen functions. */
#include "base/bytes.h"
#include "report/analysis/callers.h"
#include "report/analysis/matching.h"
#include "report/views/row_cells.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"

#include <inttypes.h>

/* A row for each line, under that of a function which has several. */
static void add_lines(struct text_table *table, const struct vector *lines, uint64_t whole_ns)
{
    FOR_EACH (const struct row, line, lines) {
        text_table_add_share(table, line->rank_ns, whole_ns);
        text_table_add_calls(table, line->calls);
        text_table_add(table, arena_format("  %s", line->file ? row_cells_place(line) : "-"));
        text_table_add(table, "");
        text_table_add(table, "");
    }
}

static bool has_any_file(const struct vector *lines)
{
    FOR_EACH (const struct row, line, lines)
        if (line->file)
            return true;
    return false;
}

static void print_calls(FILE *out, const struct profile *profile, const struct view *view,
                        const struct row *focus, enum relation relation)
{
    bool wall = view->wall;
    const char *title = relation == CALLERS ? "caller" : "callee";
    struct vector list = callers_rows(profile, focus->number, relation, wall);
    struct vector lines = callers_lines(profile, focus->number, relation, wall);
    const struct column columns[] = {{"%", NULL, 6},
                                     {wall ? "wall s" : "CPU s", NULL, 9},
                                     {"calls", NULL, 8},
                                     {has_any_file(&lines) ? "called at" : NULL, "line", 0},
                                     {"module", NULL, 0},
                                     {title, NULL, 0},
                                     {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    /* The limit is on functions, not on the lines under them. */
    size_t count =
        (size_t)min_u64(list.count, view->layout.max_rows ? view->layout.max_rows : SIZE_MAX);
    table.layout.max_rows = 0;
    for (size_t i = 0; i < count; i++) {
        struct row *row = (struct row *)list.items + i;
        struct vector own = callers_lines_of(&lines, row->number);
        if (row->number == focus->number)
            row->name = arena_format("%s  (recursion)", row->name);
        text_table_add_share(&table, row->rank_ns, cost_ns(focus->total, wall));
        text_table_add_calls(&table, row->calls);
        text_table_add(&table, own.count > 1 ? arena_format("%zu lines:", own.count)
                               : own.count   ? row_cells_place(own.items)
                                             : NULL);
        text_table_add_function(&table, profile, row);
        if (own.count > 1)
            add_lines(&table, &own, cost_ns(focus->total, wall));
    }
    fputc('\n', out);
    if (list.count)
        text_table_print(out, &table);
    else
        fprintf(out, "No %s was recorded.\n", title);
    if (count < list.count)
        fprintf(out, "(%zu more)\n", list.count - count);
    vector_free(&list);
    vector_free(&lines);
}

void callers_view(FILE *out, const struct profile *profile, const struct view *view)
{
    for (size_t i = 0; i < view->focus.count; i++) {
        const struct row *row = (const struct row *)view->focus.items + i;
        const char *module = rows_module_name(profile, row->number);
        fputs(i ? "\n" : "", out);
        escape_terminal(out, row->name);
        fputs(*module ? " in " : "", out);
        escape_terminal(out, module);
        fprintf(out, ": %.3f s in total, %.3f s in itself",
                seconds_of(cost_ns(row->total, view->wall)),
                seconds_of(cost_ns(row->self, view->wall)));
        if (row->calls)
            fprintf(out, "; calls: %" PRIu64 "%s", row->calls,
                    matching_calls_are_partial(profile, &view->matches, row)
                        ? "+ (some were not counted)"
                        : "");
        fputc('\n', out);
        print_calls(out, profile, view, row, CALLERS);
        print_calls(out, profile, view, row, CALLEES);
    }
}
