/* report/views/text_report.c: prints the heading, and picks the view. */
#include "report/analysis/heap.h"
#include "report/model/checks.h"
#include "report/views/heading.h"
#include "report/views/row_cells.h"
#include "report/views/views.h"
#include "support/message.h"

enum { MAX_LISTED_MATCHES = 5 };

static void print_matches(FILE *out, const struct profile *profile, const struct view *view)
{
    static const struct column columns[] = {{"total s", NULL, 16},
                                            {"calls", NULL, 8},
                                            {"module", NULL, 0},
                                            {"taken together", NULL, 0},
                                            {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    if (!table.layout.max_rows)
        table.layout.max_rows = MAX_LISTED_MATCHES;
    FOR_EACH (const struct row, row, &view->matches) {
        text_table_add_seconds(&table, cost_ns(row->total, view->wall));
        row_cells_add_calls(&table, profile, row);
        text_table_add_function(&table, profile, row);
    }
    text_table_print(out, &table);
    fputc('\n', out);
}

void text_report(FILE *out, const struct profile *profile, const struct view *view)
{
    if (!view->layout.csv && (view->heap || view->locks)) {
        fputs(view->heap ? heap_heading(profile) : locks_heading(profile, view->locks), out);
        fprintf(out, "%s\n", heading_without_time(profile));
    } else if (!view->layout.csv) {
        fputs(heading_of(profile), out);
        if (view->wall)
            fprintf(out, "Wall:     %.3f s summed over all threads, %.3f s of it waiting\n",
                    seconds_of(profile->cost.wall_ns), seconds_of(profile->wait_ns));
        fputc('\n', out);
    } else if (view->heap) {
        for (const char *const *loss = heap_losses(profile); *loss; loss++)
            warn_user("the heap profile lacks %s", *loss);
    } else if (view->locks) {
        fputs(locks_heading(profile, view->locks), stderr);
    } else if (!view->wall && !view->stalls && checks_sample_advice(profile)) {
        warn_user("%s", checks_sample_advice(profile));
    }
    if (view->matches.count > view->focus.count)
        print_matches(out, profile, view);
    if (view->stalls)
        stalls_view(out, profile, view);
    else if (view->focus.count)
        callers_view(out, profile, view);
    else if (view->tree)
        tree_view(out, profile, view);
    else if (view->heap)
        heap_view(out, profile, view);
    else if (view->locks)
        locks_view(out, profile, view);
    else if (view->grouping == BY_PROCESS)
        processes_view(out, profile, view);
    else if (view->grouping == BY_PHASE)
        phases_view(out, profile, view);
    else if (view->wall)
        wall_view(out, profile, view);
    else
        flat_view(out, profile, view);
}
