/* report/views/diff_csv.c: comparisons as one CSV table, whose column `kind` tells rows apart. */
#include "report/views/diff_view.h"
#include "support/arena.h"

/* What a row does not have is NULL. */
struct line {
    const char *kind, *verdict, *process;
    const struct delta *self, *total;
    const uint64_t *counts;
    struct matched_name matched;
};

static void add_delta(struct sheet *sheet, const char *prefix, const struct delta *delta,
                      enum unit unit)
{
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        const char *key = arena_format("%s%s", prefix, side_names[side]);
        if (delta)
            cell_amount(sheet, NULL, key, unit, delta->amounts[side]);
        else
            cell_number(sheet, NULL, key, NULL);
    }
    cell_number(sheet, NULL, arena_format("%spercent", prefix),
                delta ? delta_percent_exact(delta) : NULL);
}

static void add_cells(struct sheet *sheet, enum measure measure, struct line line)
{
    cell_name(sheet, NULL, "measure", measures[measure].id);
    cell_name(sheet, NULL, "kind", line.kind);
    cell_name(sheet, NULL, "verdict", line.verdict);
    add_delta(sheet, "", line.self, measures[measure].unit);
    add_delta(sheet, "total_", line.total, measures[measure].unit);
    cell_known(sheet, NULL, "count_old", line.counts ? line.counts[OLD] : 0);
    cell_known(sheet, NULL, "count_new", line.counts ? line.counts[NEW] : 0);
    cell_name(sheet, NULL, "process", line.process);
    cell_name(sheet, NULL, "file", line.matched.file);
    cell_known(sheet, NULL, "line", line.matched.line);
    cell_name(sheet, NULL, "module", line.matched.module);
    cell_name(sheet, NULL, "name", line.matched.name);
}

static void add_line(struct sheet *sheet, enum measure measure, struct line line)
{
    sheet_row(sheet);
    add_cells(sheet, measure, line);
}

static void add_comparison(struct sheet *sheet, const struct comparison *comparison,
                           size_t max_rows)
{
    const struct growth *growth = comparison->growth;
    const struct change *changes = comparison->changes.items;
    if (comparison->has_limit)
        add_line(sheet, comparison->measure,
                 (struct line){"whole", diff_outcome(comparison),
                               .self = comparison_judged(comparison)});
    if (growth)
        add_line(sheet, comparison->measure,
                 (struct line){"grew", .process = growth->process, .self = &growth->delta,
                               .matched = {growth->function.name, growth->function.module,
                                           growth->file, .line = growth->line}});
    for (size_t i = 0; i < comparison->changes.count && (!max_rows || i < max_rows); i++)
        add_line(sheet, comparison->measure,
                 (struct line){
                     key_names[comparison->key], change_direction(comparison, &changes[i]),
                     .self = &changes[i].parts[PART_SELF], .total = &changes[i].parts[PART_TOTAL],
                     changes[i].counts, changes[i].matched});
}

void diff_csv(const struct vector *comparisons, struct layout layout)
{
    struct sheet sheet = sheet_open((struct layout){AS_CSV, .out = layout.out}, NULL);
    FOR_EACH (const struct comparison, comparison, comparisons)
        add_comparison(&sheet, comparison, layout.max_rows);
    if (sheet_blank_row(&sheet))
        add_cells(&sheet, MEASURE_CPU, (struct line){0});
    sheet_close(&sheet);
}
