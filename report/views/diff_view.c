/* report/views/diff_view.c: comparisons as text: a summary of several, then each in turn. */
#include "report/views/diff_view.h"

#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"

static void print_summary(const struct vector *comparisons, struct layout layout)
{
    layout.max_rows = 0;
    struct sheet sheet = sheet_open(layout, NULL);
    FOR_EACH (const struct comparison, comparison, comparisons) {
        const struct delta *judged = comparison_judged(comparison);
        enum unit unit = measures[comparison->measure].unit;
        sheet_row(&sheet);
        cell_name(&sheet, "measure", NULL, diff_title(comparison));
        for (enum side side = OLD; side < SIDE_COUNT; side++)
            cell_amount(&sheet, side_names[side], NULL, unit, judged->amounts[side]);
        cell_number(&sheet, "change", NULL, delta_percent_text(judged));
        cell_amount(&sheet, "noise", NULL, unit, judged->noise);
        cell_name(&sheet, "verdict", NULL, diff_outcome(comparison));
    }
    sheet_close(&sheet);
    FOR_EACH (const struct comparison, comparison, comparisons) {
        if (diff_caveat(comparison))
            fprintf(layout.out, "%s passed, but %s\n", diff_title(comparison),
                    diff_caveat(comparison));
        if (!comparison->growth)
            continue;
        fprintf(layout.out, "%s grew in ", diff_title(comparison));
        escape_terminal(layout.out, growth_text(comparison, NULL));
        fputc('\n', layout.out);
    }
}

static void print_text(const struct vector *comparisons, struct layout layout)
{
    if (comparisons->count > 1)
        print_summary(comparisons, layout);
    FOR_EACH (const struct comparison, comparison, comparisons) {
        if (comparisons->count > 1)
            fprintf(layout.out, "\n== %s ==\n", diff_title(comparison));
        fprintf(layout.out, "%s%s", diff_heading(comparison),
                comparison->changes.count ? "\n" : "");
        diff_table(comparison, layout);
    }
}

void diff_print(const struct vector *comparisons, struct layout layout)
{
    if (layout.notation == AS_JSON)
        diff_json(comparisons, layout);
    else if (layout.notation == AS_CSV)
        diff_csv(comparisons, layout);
    else
        print_text(comparisons, layout);
}
