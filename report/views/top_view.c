/* report/views/top_view.c: shares a screen between the tables of functions and of threads. */
#include "report/views/top_view.h"

#include "base/bytes.h"
#include "support/arena.h"
#include "support/escape.h"

#include <inttypes.h>

enum {
    HEADING_LINES = 2, /* with the one that the cursor ends on */
    TABLE_LINES = 2,   /* besides its rows: a gap and the titles */
    THREADS_PART = 3   /* they get a third of the rows, or more if the functions leave them */
};

static void print_heading(FILE *out, const struct profile *profile, size_t thread_count)
{
    const struct profile_process *process = profile->processes.items;
    escape_terminal(out, arena_format("%s (process %" PRIu32 ")", process->name, process->id));
    if (!profile->elapsed_ns)
        fputs(": no samples in the last seconds; it is suspended, or its profile is paused\n", out);
    else
        fprintf(out, ", last %.1f s: %.0f%% of a core, %s, %s\n", seconds_of(profile->elapsed_ns),
                percent_of(profile->whole[MEASURE_CPU], profile->elapsed_ns),
                count_text(profile->whole[MEASURE_SAMPLES], "sample"),
                count_text(thread_count, "thread"));
}

/* Returns how many of the screen's lines it has taken. */
static uint64_t print_warning(FILE *out, const struct profile *profile, struct layout layout)
{
    int bytes = profile->other_runtime ? fprintf(out, "%s\n", profile->other_runtime) : 0;
    return bytes > 0 && layout.terminal_columns ? (uint64_t)bytes / layout.terminal_columns + 1 : 0;
}

static void print_functions(const struct profile *profile, struct layout layout,
                            const struct vector *rows)
{
    struct sheet sheet = sheet_open(layout, NULL);
    sheet.is_compact = true;
    FOR_EACH (const struct row, row, rows) {
        sheet_row(&sheet);
        cell_share(&sheet, "self %", NULL, row->rank, profile->whole[MEASURE_CPU]);
        cell_amount(&sheet, "self s", NULL, UNIT_NS, row->rank);
        cell_share(&sheet, "total %", NULL, row_amount(row, PART_TOTAL, MEASURE_CPU),
                   profile->whole[MEASURE_CPU]);
        cell_function(&sheet, "function", row);
    }
    fputc('\n', layout.out);
    sheet_close(&sheet);
}

/* The function with the most of the thread's CPU time; or its longest wait, if it all but idled. */
static const char *activity_of(const struct profile *profile, const struct row *thread)
{
    enum { IDLE_PARTS = 20 };
    bool idles = thread->rank < row_amount(thread, PART_SELF, MEASURE_WAITED) / IDLE_PARTS;
    enum measure measure = idles ? MEASURE_WAITED : MEASURE_CPU;
    const struct row *most = NULL;
    FOR_EACH (const struct row, row,
              &groups_by(profile, idles ? BY_WAIT : BY_FUNCTION_AND_THREAD)->rows)
        if (row->position && row->thread == thread->number &&
            row_amount(row, PART_SELF, measure) > (most ? row_amount(most, PART_SELF, measure) : 0))
            most = row;
    if (!most || !idles)
        return most ? most->name : NULL;
    return arena_format("%s (waits%s%s)", most->name, most->call ? " in " : "",
                        PROFILE_AT(profile, function, most->call)->name);
}

static void print_threads(const struct profile *profile, struct layout layout,
                          const struct vector *rows)
{
    struct sheet sheet = sheet_open(layout, NULL);
    sheet.is_compact = true;
    FOR_EACH (const struct row, row, rows) {
        sheet_row(&sheet);
        cell_share(&sheet, "core %", NULL, row->rank, profile->elapsed_ns);
        cell_amount(&sheet, "CPU s", NULL, UNIT_NS, row->rank);
        cell_thread(&sheet, "thread", NULL, NULL, PROFILE_AT(profile, thread, row->number));
        cell_name(&sheet, "mostly in", NULL, activity_of(profile, row));
    }
    fputc('\n', layout.out);
    sheet_close(&sheet);
}

static void keep_first(struct vector *rows, uint64_t most)
{
    rows->count = (size_t)min_u64(rows->count, most);
}

void top_view(FILE *out, const struct profile *profile, struct layout layout, size_t screen_rows)
{
    struct vector functions = rows_with(groups_by(profile, BY_FUNCTION), PART_SELF, MEASURE_CPU);
    struct vector threads = rows_of(groups_by(profile, BY_THREAD), PART_SELF, MEASURE_CPU);
    layout.out = out;
    print_heading(out, profile, threads.count);
    uint64_t warning_lines = print_warning(out, profile, layout);
    uint64_t most = !profile->elapsed_ns ? 0 : layout.max_rows ? layout.max_rows : SIZE_MAX;
    keep_first(&functions, most);
    keep_first(&threads, most);
    if (screen_rows) {
        uint64_t room = excess_u64(screen_rows, warning_lines + (HEADING_LINES + 2 * TABLE_LINES));
        keep_first(&functions, room - min_u64(threads.count, room / THREADS_PART));
        keep_first(&threads, room - functions.count);
    }
    if (functions.count)
        print_functions(profile, layout, &functions);
    if (threads.count)
        print_threads(profile, layout, &threads);
    vector_free(&functions);
    vector_free(&threads);
}
