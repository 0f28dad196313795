/* report/views/callers_view.c: the callers and the callees of chosen functions. */
#include "report/model/callers.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"

#include <inttypes.h>

static void print_calls(FILE *out, const struct profile *profile, const struct view *view,
                        const struct row *focus, enum relation relation)
{
    bool wall = view->wall;
    const char *title = relation == CALLERS ? "caller" : "callee";
    const struct column columns[] = {{"%", NULL, 6},     {wall ? "wall s" : "CPU s", NULL, 9},
                                     {"calls", NULL, 8}, {"module", NULL, 0},
                                     {title, NULL, 0},   {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    struct vector list = callers_rows(profile, focus->number, relation, wall);
    FOR_EACH (struct row, row, &list) {
        if (row->number == focus->number)
            row->name = arena_format("%s  (recursion)", row->name);
        text_table_add_share(&table, row->rank_ns, cost_ns(focus->total, wall));
        text_table_add_calls(&table, row->calls);
        text_table_add_function(&table, profile, row);
    }
    fputc('\n', out);
    if (list.count)
        text_table_print(out, &table);
    else
        fprintf(out, "No %s was recorded.\n", title);
    vector_free(&list);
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
            fprintf(out, "; calls: %" PRIu64, row->calls);
        fputc('\n', out);
        print_calls(out, profile, view, row, CALLERS);
        print_calls(out, profile, view, row, CALLEES);
    }
}
