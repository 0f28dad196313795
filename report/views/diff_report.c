/* report/views/diff_report.c: a comparison as text or as JSON. */
#include "report/load/selection.h"
#include "report/views/row_cells.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/json.h"

#include <inttypes.h>

enum { MIN_WIDE_COLUMNS = 100 };

/* NULL unless both sides were counted. */
static const char *calls_change(const struct change *change, const char *plus)
{
    const uint64_t *calls = change->calls;
    if (!calls[OLD] || !calls[NEW])
        return NULL;
    if (calls[NEW] < calls[OLD])
        return arena_format("-%" PRIu64, calls[OLD] - calls[NEW]);
    return arena_format("%s%" PRIu64, calls[NEW] > calls[OLD] ? plus : "", calls[NEW] - calls[OLD]);
}

static bool calls_are_partial(const struct change *change, enum side side)
{
    return change->calls[side] && change->has_uncounted_calls[side];
}

static bool has_partial_calls(const struct change *change)
{
    return calls_are_partial(change, OLD) || calls_are_partial(change, NEW);
}

static const char *marked_calls(const struct change *change, enum side side)
{
    return row_cells_calls(change->calls[side], change->has_uncounted_calls[side]);
}

/* Two cells: the new count, and its change, or the old count where the change is not known. */
static void add_calls(struct text_table *table, const struct change *change)
{
    text_table_add(table, marked_calls(change, NEW));
    if (change->calls[OLD] && (!change->calls[NEW] || has_partial_calls(change)))
        text_table_add(table, arena_format("was %s", marked_calls(change, OLD)));
    else
        text_table_add(table, calls_change(change, "+"));
}

static bool shows_partial_calls(const struct comparison *comparison, size_t max_rows)
{
    const struct change *changes = comparison->changes.items;
    for (size_t i = 0; i < comparison->changes.count && (!max_rows || i < max_rows); i++)
        if (has_partial_calls(&changes[i]))
            return true;
    return false;
}

static const char *bytes_change(const struct measure *bytes)
{
    const uint64_t *pair = bytes->ns;
    return pair[NEW] < pair[OLD] ? arena_format("-%s", grouped_count(pair[OLD] - pair[NEW]))
                                 : arena_format("+%s", grouped_count(pair[NEW] - pair[OLD]));
}

/* Two cells: the new amount, and its change. */
static void add_cells(struct text_table *table, bool heap, const struct measure *measure)
{
    (heap ? text_table_add_grouped : text_table_add_seconds)(table, measure->ns[NEW]);
    text_table_add(table,
                   heap ? bytes_change(measure) : arena_format("%+.3f", measure_seconds(measure)));
}

static void add_change(struct text *out, const char *label, const struct measure *time)
{
    text_add(out, arena_format("%-10s%+.3f s", label, measure_seconds(time)));
    if (time->ns[OLD])
        text_add(out, arena_format(" (%+.1f%%)", measure_percent(time)));
    text_add(out, arena_format(", %s the noise of %.3f s\n",
                               measure_is_noise(time) ? "within" : "beyond",
                               seconds_of(time->noise_ns)));
}

static const char *verdict(const struct comparison *comparison)
{
    if (comparison->cut_short)
        return "no verdict: a run is not whole";
    return comparison_regressed(comparison) ? "failed: this is a regression" : "passed";
}

const char *diff_heading(const struct comparison *comparison)
{
    struct text heading = {0};
    struct text *out = &heading;
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        const struct profile *profile = comparison->profiles[side];
        text_add(out, side == OLD ? "Old:      " : "New:      ");
        if (comparison->heap)
            text_printf(out, "%s bytes in %s allocations; %s at the peak; %s leaked",
                        grouped_count(profile->heap.cost.bytes),
                        grouped_count(profile->heap.cost.allocations),
                        grouped_count(profile->heap.cost.peak_bytes),
                        grouped_count(profile->heap.cost.leaked_bytes));
        else
            text_printf(out, "%.3f s of CPU time; %" PRIu64 " samples; %.3f s elapsed",
                        seconds_of(comparison->cpu.ns[side]), profile->cost.samples,
                        seconds_of(comparison->elapsed.ns[side]));
        if (profile->processes.count > 1)
            text_add(out, arena_format("; %zu processes", profile->processes.count));
        text_add(out, "\n");
    }
    const char *selection = selection_describe(&comparison->profiles[NEW]->selection);
    if (*selection) {
        text_add(out, "Only:     ");
        escape_add_text(out, selection, "");
        text_add(out, "\n");
    }
    if (comparison->heap) {
        text_printf(out, "Change:   %s bytes", bytes_change(&comparison->cpu));
        text_add(out, comparison->cpu.ns[OLD]
                          ? arena_format(" (%+.1f%%)\n", measure_percent(&comparison->cpu))
                          : "\n");
    } else {
        add_change(out, "Change:", &comparison->cpu);
        add_change(out, "Elapsed:", &comparison->elapsed);
    }
    if (comparison->has_limit)
        text_add(out,
                 arena_format("Limit:    %g%%%s; %s\n", comparison->limit_percent,
                              comparison->wall ? " of elapsed time" : "", verdict(comparison)));
    if (comparison->wall)
        text_add(out, "Rows:     wall-clock time, summed over threads\n");
    for (size_t i = 0; i < comparison->notes.count; i++) {
        text_add(out, "Note:     ");
        escape_add_text(out, ((const char *const *)comparison->notes.items)[i], "");
        text_add(out, "\n");
    }
    return arena_take(out);
}

void diff_text(FILE *out, const struct comparison *comparison, struct layout layout)
{
    /* A narrow terminal loses two columns, so that the functions' names can be read. */
    bool is_wide = !layout.terminal_columns || layout.terminal_columns >= MIN_WIDE_COLUMNS;
    bool heap = comparison->heap;
    const struct column columns[] = {{!is_wide ? NULL
                                      : heap   ? "old bytes"
                                               : "old s",
                                      "old_self_seconds", 6},
                                     {heap ? "new bytes" : "new s", NULL, 6},
                                     {"change", NULL, 7},
                                     {heap ? "total" : "total s", NULL, 7},
                                     {"change", NULL, 7},
                                     {"is", NULL, 0},
                                     {heap ? "allocs" : "calls", NULL, 6},
                                     {"change", NULL, 6},
                                     {is_wide ? "module" : NULL, "module", 0},
                                     {"function", NULL, 0},
                                     {0}};
    struct text_table table = {.columns = columns, .layout = layout};
    fputs(diff_heading(comparison), out);
    FOR_EACH (const struct change, change, &comparison->changes) {
        (heap ? text_table_add_grouped : text_table_add_seconds)(&table, change->self.ns[OLD]);
        add_cells(&table, heap, &change->self);
        add_cells(&table, heap, &change->total);
        text_table_add(&table, change_direction(comparison, change));
        add_calls(&table, change);
        text_table_add(&table, change->module);
        text_table_add(&table, change->name);
    }
    if (comparison->changes.count) {
        fputc('\n', out);
        text_table_print(out, &table);
    }
    if (shows_partial_calls(comparison, layout.max_rows))
        fputs(PARTIAL_CALLS_NOTE, out);
}

static void print_json_change(FILE *out, const char *prefix, const struct measure *time)
{
    fprintf(out, "\"%schange_seconds\": %.9f, ", prefix, measure_seconds(time));
    if (time->ns[OLD])
        fprintf(out, "\"%schange_percent\": %.3f, ", prefix, measure_percent(time));
    else
        fprintf(out, "\"%schange_percent\": null, ", prefix);
    fprintf(out, "\"%snoise_seconds\": %.9f, \"%sis_noise\": %s", prefix,
            seconds_of(time->noise_ns), prefix, measure_is_noise(time) ? "true" : "false");
}

static void print_json_bytes(FILE *out, const char *name, const struct measure *bytes)
{
    json_count(out, arena_format("old_%s_bytes", name), bytes->ns[OLD]);
    json_count(out, arena_format("new_%s_bytes", name), bytes->ns[NEW]);
}

/* The last members of an object. */
static void print_json_bytes_change(FILE *out, const struct measure *bytes)
{
    fprintf(out, "\"change_bytes\": %" PRId64 ", \"change_percent\": %s, \"is_noise\": %s",
            (int64_t)(bytes->ns[NEW] - bytes->ns[OLD]),
            bytes->ns[OLD] ? arena_format("%.3f", measure_percent(bytes)) : "null",
            measure_is_noise(bytes) ? "true" : "false");
}

static void print_json_totals(FILE *out, const struct comparison *comparison)
{
    if (comparison->heap) {
        heap_cost_json(out, "old_", comparison->profiles[OLD]->heap.cost);
        heap_cost_json(out, "new_", comparison->profiles[NEW]->heap.cost);
        print_json_bytes_change(out, &comparison->cpu);
        return;
    }
    json_seconds(out, "old_cpu_seconds", comparison->cpu.ns[OLD]);
    json_seconds(out, "new_cpu_seconds", comparison->cpu.ns[NEW]);
    json_seconds(out, "old_elapsed_seconds", comparison->elapsed.ns[OLD]);
    json_seconds(out, "new_elapsed_seconds", comparison->elapsed.ns[NEW]);
    print_json_change(out, "", &comparison->cpu);
    fputs(", ", out);
    print_json_change(out, "elapsed_", &comparison->elapsed);
}

static void print_json_heap_row(FILE *out, const struct change *change)
{
    print_json_bytes(out, "allocated", &change->self);
    print_json_bytes(out, "total_allocated", &change->total);
    json_count(out, "old_allocations", change->calls[OLD]);
    json_count(out, "new_allocations", change->calls[NEW]);
    print_json_bytes_change(out, &change->self);
}

static void print_json_time_row(FILE *out, const struct change *change)
{
    const char *calls = calls_change(change, "");
    json_seconds(out, "old_self_seconds", change->self.ns[OLD]);
    json_seconds(out, "new_self_seconds", change->self.ns[NEW]);
    json_seconds(out, "old_total_seconds", change->total.ns[OLD]);
    json_seconds(out, "new_total_seconds", change->total.ns[NEW]);
    json_calls(out, "old_calls", change->calls[OLD]);
    json_calls(out, "new_calls", change->calls[NEW]);
    fprintf(out, "\"old_calls_partial\": %s, \"new_calls_partial\": %s, ",
            calls_are_partial(change, OLD) ? "true" : "false",
            calls_are_partial(change, NEW) ? "true" : "false");
    fprintf(out, "\"change_calls\": %s, ", calls ? calls : "null");
    print_json_change(out, "", &change->self);
    fputs(", ", out);
    print_json_change(out, "total_", &change->total);
}

void diff_json(FILE *out, const struct comparison *comparison, size_t max_rows)
{
    fputc('{', out);
    json_string(out, "clock", comparison->heap ? "heap" : comparison->wall ? "wall" : "cpu");
    const char *selection = selection_describe(&comparison->profiles[NEW]->selection);
    json_string(out, "selection", *selection ? selection : NULL);
    json_string(out, "cut_short", comparison->cut_short);
    fprintf(out, "\"old_processes\": %zu, \"new_processes\": %zu, ",
            comparison->profiles[OLD]->processes.count, comparison->profiles[NEW]->processes.count);
    print_json_totals(out, comparison);
    fprintf(out, ", \"regressed\": %s,\n \"notes\": [",
            comparison_regressed(comparison) ? "true" : "false");
    for (size_t i = 0; i < comparison->notes.count; i++) {
        fputs(i ? ", " : "", out);
        json_quote(out, ((const char *const *)comparison->notes.items)[i]);
    }
    fputs("],\n \"functions\": [", out);
    struct vector changes = comparison_by_self_time(comparison);
    for (size_t i = 0; i < changes.count && (!max_rows || i < max_rows); i++) {
        const struct change *change = (const struct change *)changes.items + i;
        fputs(i ? ",\n  {" : "\n  {", out);
        json_string(out, "name", change->name);
        json_string(out, "module", change->module);
        (comparison->heap ? print_json_heap_row : print_json_time_row)(out, change);
        fputc('}', out);
    }
    fputs("]}\n", out);
    vector_free(&changes);
}
