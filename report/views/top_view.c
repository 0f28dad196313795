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

static const char *percent_cell(uint64_t part, uint64_t whole)
{
    return arena_format("%.1f", percent_of(part, whole));
}

static void print_heading(FILE *out, const struct profile *profile, size_t thread_count)
{
    const struct profile_process *process = profile->processes.items;
    escape_terminal(out, arena_format("%s (process %" PRIu32 ")", process->name, process->id));
    if (!profile->elapsed_ns)
        fputs(": no samples in the last seconds; it is suspended, or its profile is paused\n", out);
    else
        fprintf(out, ", last %.1f s: %.0f%% of a core, %" PRIu64 " samples, %zu thread%s\n",
                seconds_of(profile->elapsed_ns),
                percent_of(profile->cost.cpu_ns, profile->elapsed_ns), profile->cost.samples,
                thread_count, thread_count == 1 ? "" : "s");
}

static void print_functions(FILE *out, const struct profile *profile, struct layout layout,
                            const struct vector *rows)
{
    static const struct column columns[] = {{"self %", NULL, 6},   {"self s", NULL, 7},
                                            {"total %", NULL, 8},  {"module", NULL, 0},
                                            {"function", NULL, 0}, {0}};
    struct text_table table = {.columns = columns, .layout = layout};
    FOR_EACH (const struct row, row, rows) {
        text_table_add_share(&table, row->self.cpu_ns, profile->cost.cpu_ns);
        text_table_add(&table, percent_cell(row->total.cpu_ns, profile->cost.cpu_ns));
        text_table_add_function(&table, profile, row);
    }
    fputc('\n', out);
    text_table_print(out, &table);
}

/* The function with the most of the thread's CPU time; or its longest wait, if it all but idled. */
static const char *activity_of(const struct profile *profile, uint32_t number)
{
    enum { IDLE_PARTS = 20 };
    const struct profile_thread *thread = PROFILE_AT(profile, thread, number);
    if (thread->longest_wait && thread->self.cpu_ns < thread->wait_ns / IDLE_PARTS) {
        const struct profile_wait *wait = PROFILE_AT(profile, wait, thread->longest_wait - 1);
        return arena_format("%s (waits%s%s)", PROFILE_AT(profile, function, wait->function)->name,
                            wait->call ? " in " : "",
                            PROFILE_AT(profile, function, wait->call)->name);
    }
    struct vector list = {0};
    uint64_t *sums_ns = must_extend(&list, profile->functions.count, sizeof *sums_ns);
    uint32_t hottest = 0;
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        uint32_t function = PROFILE_AT(profile, node, tally->node)->function;
        sums_ns[function] += tally->thread == number ? tally->cost.cpu_ns : 0;
        hottest = sums_ns[function] > sums_ns[hottest] ? function : hottest;
    }
    vector_free(&list);
    return hottest ? PROFILE_AT(profile, function, hottest)->name : NULL;
}

static void print_threads(FILE *out, const struct profile *profile, struct layout layout,
                          const struct vector *rows)
{
    static const struct column columns[] = {{"core %", NULL, 6},
                                            {"CPU s", NULL, 7},
                                            {NULL, "id", 1},
                                            {NULL, "name", 0},
                                            {"thread", NULL, 0},
                                            {"mostly in", NULL, 0},
                                            {0}};
    struct text_table table = {.columns = columns, .layout = layout};
    FOR_EACH (const struct row, row, rows) {
        text_table_add_share(&table, row->self.cpu_ns, profile->elapsed_ns);
        text_table_add_thread(&table, profile, row->number);
        text_table_add(&table, activity_of(profile, row->number));
    }
    fputc('\n', out);
    text_table_print(out, &table);
}

static void keep_first(struct vector *rows, uint64_t most)
{
    rows->count = (size_t)min_u64(rows->count, most);
}

void top_view(FILE *out, const struct profile *profile, struct layout layout, size_t screen_rows)
{
    struct vector functions = rows_of(profile, BY_FUNCTION, false);
    struct vector threads = rows_of(profile, BY_THREAD, false);
    const struct row *rows = functions.items;
    print_heading(out, profile, threads.count);
    while (functions.count && !rows[functions.count - 1].self.cpu_ns)
        functions.count--;
    uint64_t most = !profile->elapsed_ns ? 0 : layout.max_rows ? layout.max_rows : SIZE_MAX;
    keep_first(&functions, most);
    keep_first(&threads, most);
    if (screen_rows) {
        uint64_t room = excess_u64(screen_rows, HEADING_LINES + 2 * TABLE_LINES);
        keep_first(&functions, room - min_u64(threads.count, room / THREADS_PART));
        keep_first(&threads, room - functions.count);
    }
    if (functions.count)
        print_functions(out, profile, layout, &functions);
    if (threads.count)
        print_threads(out, profile, layout, &threads);
    vector_free(&functions);
    vector_free(&threads);
}
