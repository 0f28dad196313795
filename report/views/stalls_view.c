/* report/views/stalls_view.c: the longest single waits and unbroken runs, as text, CSV or JSON. */
#include "report/analysis/stalls.h"
#include "report/views/row_cells.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/json.h"

#include <inttypes.h>

enum { MAX_ROWS = 10, MAX_ROWS_OF_PLACE = 5 }; /* of each text table, without --top */

static const char *name_of(const struct profile *profile, uint32_t function)
{
    return function ? PROFILE_AT(profile, function, function)->name : NULL;
}

static const char *kind_of(const struct stall *stall)
{
    return !stall->waits_in ? "run" : stall->is_idle ? "idle" : "wait";
}

static struct vector top_of(const struct view *view)
{
    struct vector top = view->stalls->list;
    if (view->layout.max_rows && view->layout.max_rows < top.count)
        top.count = view->layout.max_rows;
    return top;
}

static const char *describe(const struct profile *profile, const struct stall *stall)
{
    const char *name = name_of(profile, stall->function);
    if (stall->waits_in)
        return arena_format("%s  (%s in %s%s)", name, stall->is_idle ? "idles" : "waits",
                            name_of(profile, stall->waits_in),
                            stall->is_unfinished ? " to the end" : "");
    if (!stall->call.function)
        return name;
    return arena_format("%s  (called by %s)", name, name_of(profile, stall->call.function));
}

static struct text_table new_table(struct layout layout)
{
    static const struct column columns[] = {{"length s", "seconds", 9},
                                            {"+/- s", "error_seconds", 6},
                                            {"start s", "start_seconds", 9},
                                            {NULL, "thread", 1},
                                            {NULL, "thread_name", 0},
                                            {"thread", NULL, 0},
                                            {NULL, "file", 0},
                                            {NULL, "line", 1},
                                            {"line", NULL, 0},
                                            {"function", "function", 0},
                                            {NULL, "waits_in", 0},
                                            {NULL, "kind", 0},
                                            {0}};
    return (struct text_table){.columns = columns, .layout = layout};
}

static void add_row(struct text_table *table, const struct profile *profile,
                    const struct stall *stall)
{
    enum { MS = 1000000 };
    bool csv = table->layout.csv;
    text_table_add_seconds(table, stall->length_ns);
    text_table_add_seconds(table, csv ? stall->error_ns : (stall->error_ns + MS - 1) / MS * MS);
    text_table_add_seconds(table, stall->start_ns);
    text_table_add_thread(table, profile, stall->thread);
    row_cells_add_line(table, &(struct row){.file = stall->call.file, .line = stall->call.line});
    text_table_add(table, csv ? name_of(profile, stall->function) : describe(profile, stall));
    text_table_add(table, name_of(profile, stall->waits_in));
    text_table_add(table, kind_of(stall));
}

/* Returns the number of rows. */
static size_t print_kind(FILE *out, const struct profile *profile, const struct view *view,
                         bool of_waits)
{
    struct text_table table = new_table(view->layout);
    struct table rows_by_place = {0};
    struct vector top = top_of(view);
    size_t count = 0;
    FOR_EACH (const struct stall, stall, &top) {
        if (of_waits != (stall->waits_in != 0) ||
            (!view->layout.max_rows &&
             (count == MAX_ROWS ||
              ++*pair_value(&rows_by_place, 0, stall_place(stall)) > MAX_ROWS_OF_PLACE)))
            continue;
        add_row(&table, profile, stall);
        count++;
    }
    table_free(&rows_by_place);
    if (count) {
        fputs(of_waits ? "Longest single waits:\n" : "Longest unbroken runs in one function:\n",
              out);
        text_table_print(out, &table);
        fputc('\n', out);
    }
    return count;
}

/* Where the time axis has coarsened, shorter waits than this are missing; else 0. */
static uint64_t shortest_wait_ns(const struct profile *profile)
{
    uint64_t ns = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (!process->is_left_out && process->group_samples &&
            process->start_ns + process->coarse_ns < profile->range.to_ns)
            ns = max_u64(ns, process->shortest_wait_ns);
    return ns;
}

static void print_notes(FILE *out, const struct profile *profile, const struct view *view,
                        size_t row_count)
{
    const struct stalls *stalls = view->stalls;
    if (row_count)
        fputs("A length may be off by its +/-, which a higher --rate narrows.\n", out);
    else
        fprintf(out,
                "No stalls. One must last at least %d times the error of its length, which takes\n"
                "6 samples or more; a higher --rate shows shorter ones.\n",
                STALL_MIN_ERRORS);
    if (row_count < stalls->list.count)
        fprintf(out, "Not shown: %zu more; --top %zu shows them.\n", stalls->list.count - row_count,
                stalls->list.count);
    if (stalls->idle_count)
        fprintf(out,
                "Left out: %zu wait%s of idle threads; --thread shows a thread's, as in "
                "--thread %" PRIu32 ".\n",
                stalls->idle_count, stalls->idle_count == 1 ? "" : "s",
                PROFILE_AT(profile, thread, stalls->idlest_thread)->system_id);
    if (shortest_wait_ns(profile))
        fprintf(out, "Where the time axis is coarse, runs and waits under %.3f s are missing.\n",
                seconds_of(shortest_wait_ns(profile)));
}

void stalls_view(FILE *out, const struct profile *profile, const struct view *view)
{
    if (!view->layout.csv) {
        size_t wait_count = print_kind(out, profile, view, true);
        print_notes(out, profile, view, wait_count + print_kind(out, profile, view, false));
        return;
    }
    struct text_table table = new_table(view->layout);
    struct vector top = top_of(view);
    FOR_EACH (const struct stall, stall, &top)
        add_row(&table, profile, stall);
    text_table_print(out, &table);
}

void stalls_json(FILE *out, const struct profile *profile, const struct view *view)
{
    struct vector top = top_of(view);
    fputs(",\n ", out);
    json_count(out, "idle_waits_left_out", view->stalls->idle_count);
    json_seconds(out, "coarse_wait_seconds", shortest_wait_ns(profile));
    fputs("\"stalls\": [", out);
    FOR_EACH (const struct stall, stall, &top) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, stall->thread);
        fputs(stall == top.items ? "\n  {" : ",\n  {", out);
        json_string(out, "kind", kind_of(stall));
        json_count(out, "thread", thread->system_id);
        json_string(out, "thread_name", thread->name);
        json_count(out, "process_id", thread->process_id);
        json_string(out, "function", name_of(profile, stall->function));
        json_string(out, "module", rows_module_name(profile, stall->function));
        json_string(out, "waits_in", name_of(profile, stall->waits_in));
        json_string(out, "caller", name_of(profile, stall->waits_in ? 0 : stall->call.function));
        json_string(out, "file", stall->call.file);
        json_calls(out, "line", stall->call.file ? stall->call.line : 0);
        json_seconds(out, "start_seconds", stall->start_ns);
        json_seconds(out, "seconds", stall->length_ns);
        json_seconds(out, "error_seconds", stall->error_ns);
        fprintf(out, "\"unfinished\": %s}", stall->is_unfinished ? "true" : "false");
    }
    fputc(']', out);
}
