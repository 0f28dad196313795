/* report/views/rows_view.c: the table of any topic by any key. */
#include "base/bytes.h"
#include "report/views/figures.h"
#include "report/views/row_names.h"
#include "support/arena.h"

/* Less than these is rounded to 0.000 s and to 0.0%. */
enum { HALF_MILLISECOND_NS = 500000, HALF_PERMILLE_PARTS = 2000 };
enum { MAX_OWN_LINES = 10, MIN_SUMMARY_ROWS = 3 };

static bool is_by_phase(enum key key)
{
    return key == BY_PHASE || (key >= BY_PHASE_NAME && key <= BY_PHASE_NAME_AND_THREAD);
}

/* Or the row that holds most of the memory might come last, for having allocated none. */
static void rank_with_commits(struct vector *rows, enum part part)
{
    FOR_EACH (struct row, row, rows)
        row->rank += row_amount(row, part, MEASURE_COMMITTED);
    rows_sort(rows);
}

static struct vector rows_in_order(const struct profile *profile, const struct view *view)
{
    struct vector rows = rows_of(groups_by(profile, view->key), view->part, view->measure);
    bool by_elapsed = view->key == BY_PROCESS && view->measure == MEASURE_WALL;
    size_t count = 0;
    FOR_EACH (const struct row, row, &rows)
        if (view->key != BY_LINE || view->by_calls || row_has(row, PART_TOTAL, TOPIC_CPU) ||
            row_has(row, PART_TOTAL,
                    measures[view->measure].topic)) /* not one that only made calls */
            ((struct row *)rows.items)[count++] = *row;
    rows.count = count;
    if (view->measure == MEASURE_BYTES && profile->has_commits)
        rank_with_commits(&rows, view->part);
    if (!view->by_calls && !by_elapsed)
        return rows;
    FOR_EACH (struct row, row, &rows) {
        row->second_rank = row->rank;
        row->rank = view->by_calls ? row->calls : process_at(profile, row->number)->elapsed_ns;
    }
    rows_sort(&rows);
    return rows;
}

static bool has_lower_number(const void *a, const void *b)
{
    return ((const struct row *)a)->number < ((const struct row *)b)->number;
}

static void add_row(struct sheet *sheet, const struct view *view, const struct vector *figures,
                    const struct named_waits *waits, const struct row *row)
{
    figures_add_cells(sheet, figures, row);
    row_names_add(sheet, view, waits, row);
}

/* In JSON each phase lists its threads. */
struct phase_threads {
    struct view view;
    struct vector rows; /* by phase, and then in order */
    size_t *ends;       /* of each phase's rows */
};

static struct phase_threads phase_threads_of(const struct profile *profile, const struct view *view)
{
    struct phase_threads threads = {.view = *view};
    if (view->layout.notation != AS_JSON || !is_by_phase(view->key))
        return threads;
    threads.view.key = view->key == BY_PHASE ? BY_PHASE_AND_THREAD : BY_PHASE_NAME_AND_THREAD;
    threads.view.layout.max_rows = 0;
    threads.rows = rows_in_order(profile, &threads.view);
    need_memory(vector_sort(&threads.rows, sizeof(struct row), has_lower_number));
    threads.ends = arena_alloc((profile->phases.count + 1) * sizeof *threads.ends);
    FOR_EACH (const struct row, row, &threads.rows)
        threads.ends[row->number + 1]++;
    for (size_t i = 0; i < profile->phases.count; i++)
        threads.ends[i + 1] += threads.ends[i];
    return threads;
}

static void print_rows(const struct profile *profile, const struct view *view,
                       const struct vector *rows, const char *key)
{
    struct vector figures = figures_of(profile, view);
    struct named_waits waits = named_waits_of(profile, view);
    struct phase_threads threads = phase_threads_of(profile, view);
    struct sheet sheet = sheet_open(view->layout, key);
    bool has_partial_calls = false;
    sheet.is_compact = view->key == BY_PROCESS ||
                       (view->layout.terminal_columns && measures[view->measure].topic == TOPIC_IO);
    FOR_EACH (const struct row, row, rows) {
        if (!sheet_row(&sheet))
            continue;
        add_row(&sheet, view, &figures, &waits, row);
        has_partial_calls |= row_calls_are_partial(row);
        if (!threads.ends)
            continue;
        struct sheet inner = sheet_open(threads.view.layout, "threads");
        for (size_t i = threads.ends[row->number];
             i < threads.ends[row->number + 1] && sheet_row(&inner); i++)
            add_row(&inner, &threads.view, &figures, &waits,
                    (const struct row *)threads.rows.items + i);
        sheet_close(&inner);
    }
    if (sheet_blank_row(&sheet))
        add_row(&sheet, view, &figures, &waits, row_at(groups_by(profile, view->key), 0));
    sheet_close(&sheet);
    if (has_partial_calls && view->layout.notation == AS_TEXT &&
        (view->measure == MEASURE_CPU || view->by_calls))
        fputs(PARTIAL_CALLS_NOTE, view->layout.out);
    vector_free(&figures);
    vector_free(&waits.rows);
    vector_free(&threads.rows);
}

void rows_print(const struct profile *profile, const struct view *view, const char *key)
{
    struct vector rows = rows_in_order(profile, view);
    print_rows(profile, view, &rows, key);
    vector_free(&rows);
}

void print_no_rows(const struct profile *profile, const struct view *view, const char *what)
{
    enum measure lead = topic_of(view->measure)->lead;
    if (profile->left_out[lead] && !profile->whole[lead])
        fprintf(view->layout.out, "All %s (%s) is outside this selection, so there is no %s.\n",
                amount_with_unit(measures[lead].unit, profile->left_out[lead]), measures[lead].noun,
                what);
    else if (profile->whole[lead])
        fprintf(view->layout.out, "This has %s (%s), so there is no %s.\n",
                amount_with_unit(measures[view->measure].unit, 0), measures[view->measure].noun,
                what);
    else
        fprintf(view->layout.out, "%s, so there is no %s.\n", topic_of(lead)->when_empty, what);
}

/* Whether a table of text or CSV has the row. Outside CPU time, callers with no self are left out
   unless they are what is asked for. */
static bool is_listed(const struct profile *profile, const struct view *view, const struct row *row)
{
    enum topic topic = measures[view->measure].topic;
    /* With none of what the table is sorted by, a row would pass for a culprit. */
    if (view->layout.notation == AS_TEXT && view->measure != topics[topic].lead &&
        !view->by_calls && !row_amount(row, view->part, view->measure))
        return false;
    bool is_own_line = view->key == BY_LINE && PROFILE_AT(profile, function, row->number)->is_own;
    bool lists_callers = view->part == PART_TOTAL || view->by_calls ||
                         (topic == TOPIC_WALL ? is_own_line : view->layout.notation == AS_CSV);
    return row_has(row, lists_callers ? PART_TOTAL : PART_SELF, topic) ||
           (view->by_calls && row->calls) || topic == TOPIC_CPU ||
           (topic == TOPIC_WALL && row->is_always_shown && view->key != BY_MODULE);
}

/* Whether it would show no calls and only zeros for time. */
static bool is_idle(const struct profile *profile, const struct view *view, const struct row *row)
{
    bool by_module = view->key == BY_MODULE;
    return (!row->calls || (by_module && !view->by_calls)) &&
           row_amount(row, by_module ? view->part : PART_TOTAL, MEASURE_CPU) <=
               min_u64(HALF_MILLISECOND_NS, profile->whole[MEASURE_CPU] / HALF_PERMILLE_PARTS);
}

static void print_table(const struct profile *profile, const struct view *view)
{
    struct vector rows = rows_in_order(profile, view);
    size_t idle_count = 0;
    size_t count = 0;
    FOR_EACH (const struct row, row, &rows) {
        if (!is_listed(profile, view, row))
            continue;
        if (view->hides_idle_rows && is_idle(profile, view, row))
            idle_count++;
        else
            ((struct row *)rows.items)[count++] = *row;
    }
    rows.count = count;
    if (count || view->layout.notation == AS_CSV)
        print_rows(profile, view, &rows, NULL);
    else
        print_no_rows(profile, view, "table");
    if (count && idle_count)
        fprintf(view->layout.out, "(%zu more with no time and no calls; --top %zu shows them)\n",
                idle_count, count + idle_count);
    vector_free(&rows);
}

static bool has_several_threads(const struct profile *profile, enum topic topic)
{
    size_t count = 0;
    FOR_EACH (const struct row, row, &groups_by(profile, BY_THREAD)->rows)
        count += row_has(row, PART_SELF, topic == TOPIC_CPU ? TOPIC_WALL : topic);
    return count > 1;
}

/* CSV holds one table, so of time it gets the one by thread, from which the other can be summed. */
static void print_phases(const struct profile *profile, const struct view *view)
{
    struct view by_thread = *view;
    by_thread.key = BY_PHASE_AND_THREAD;
    if (view->layout.notation == AS_CSV) {
        print_table(profile, measure_is_sampled(view->measure) ? &by_thread : view);
        return;
    }
    print_table(profile, view);
    if (profile->phases.count == 1) {
        fputs("\nNo phase was recorded; mark them with tickprof_phase_begin.\n", view->layout.out);
    } else if (has_several_threads(profile, measures[view->measure].topic)) {
        fputc('\n', view->layout.out);
        print_table(profile, &by_thread);
    }
}

static struct vector own_lines_in_order(const struct profile *profile, enum measure measure)
{
    struct vector rows = rows_of_own_lines(profile, measure);
    if (measure != MEASURE_BYTES || !profile->has_commits)
        return rows;
    struct vector committers = rows_of_own_lines(profile, MEASURE_COMMITTED);
    FOR_EACH (struct row, row, &committers) {
        row->rank = 0;
        if (!row_amount(row, PART_OWN, MEASURE_BYTES))
            *APPEND(&rows, struct row) = *row;
    }
    vector_free(&committers);
    rank_with_commits(&rows, PART_OWN);
    return rows;
}

/* Where most of a measure is the self of library code, this says which lines to change. */
static void print_own_lines(const struct profile *profile, const struct view *view)
{
    struct view of_lines = *view;
    struct vector rows = own_lines_in_order(profile, view->measure);
    of_lines.key = BY_LINE;
    of_lines.shows_own = true;
    rows.count = (size_t)min_u64(rows.count, view->layout.max_rows
                                                 ? min_u64(view->layout.max_rows, MAX_OWN_LINES)
                                                 : MAX_OWN_LINES);
    if (rows.count) {
        fputs("Your lines, with what library code allocated for them:\n", view->layout.out);
        print_rows(profile, &of_lines, &rows, NULL);
        fputs("\nBy function:\n", view->layout.out);
    }
    vector_free(&rows);
}

void rows_view(const struct profile *profile, const struct view *view)
{
    if (measures[view->measure].topic == TOPIC_HEAP && view->key == BY_FUNCTION &&
        view->layout.notation == AS_TEXT)
        print_own_lines(profile, view);
    if (view->key == BY_PHASE)
        print_phases(profile, view);
    else
        print_table(profile, view);
    if (view->layout.notation != AS_TEXT)
        return;
    if (measures[view->measure].topic == TOPIC_IO && view->key == BY_FUNCTION &&
        profile->whole[MEASURE_IO_CALLS])
        fputs("--by file shows the files, and --by line the lines.\n", view->layout.out);
    if (view->measure == MEASURE_WALL && profile->whole[MEASURE_WAITED])
        fputs("Waits are summed here; --stalls lists the longest single ones.\n", view->layout.out);
}

/* Keeps the first rows, but none that is only a sliver of the whole. */
static void keep_largest(struct vector *rows, size_t max_rows, uint64_t whole)
{
    enum { MIN_PERCENT = 1 };
    const struct row *row = rows->items;
    size_t count = 0;
    while (count < min_u64(rows->count, max_rows) && row[count].rank >= HALF_MILLISECOND_NS &&
           (count < MIN_SUMMARY_ROWS || percent_of(row[count].rank, whole) >= MIN_PERCENT))
        count++;
    rows->count = count;
}

void rows_summary(FILE *out, const struct profile *profile, size_t max_rows)
{
    enum { MAX_LINES = 5 };
    const struct view view = {.layout.out = out};
    struct vector rows = rows_with(groups_by(profile, BY_FUNCTION), PART_SELF, MEASURE_CPU);
    struct vector lines = rows_of_own_lines(profile, MEASURE_CPU);
    uint64_t programs_ns =
        profile->whole[MEASURE_CPU] -
        row_amount(function_row(profile, FUNCTION_PROFILER), PART_SELF, MEASURE_CPU);
    keep_largest(&rows, max_rows, profile->whole[MEASURE_CPU]);
    keep_largest(&lines, MAX_LINES, programs_ns);
    fputs(rows.count ? "\n" : "", out);
    print_rows(profile, &view, &rows, NULL);
    fputs(lines.count ? "\nYour hottest lines, with the library code that they call:\n" : "", out);
    struct sheet sheet = sheet_open(view.layout, NULL);
    FOR_EACH (const struct row, line, &lines) {
        sheet_row(&sheet);
        cell_share(&sheet, "own %", NULL, line->rank, programs_ns);
        cell_amount(&sheet, "own s", NULL, UNIT_NS, line->rank);
        cell_amount(&sheet, "total s", NULL, UNIT_NS, row_amount(line, PART_TOTAL, MEASURE_CPU));
        cell_source(&sheet, "line", line->file, line->line);
        cell_function(&sheet, "function", line);
    }
    sheet_close(&sheet);
    vector_free(&rows);
    vector_free(&lines);
}
