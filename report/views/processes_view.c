/* report/views/processes_view.c: a row to each process, as text, CSV or JSON. */
#include "report/views/views.h"
#include "support/arena.h"
#include "support/json.h"

#include <inttypes.h>

struct process_row {
    const struct profile_process *process;
    struct cost cost;
    struct heap_cost heap;
    uint64_t rank_ns;
};

static bool ranks_higher(const void *first, const void *second)
{
    const struct process_row *a = first;
    const struct process_row *b = second;
    return a->rank_ns != b->rank_ns ? a->rank_ns > b->rank_ns : a->process < b->process;
}

/* The costliest first. The caller frees the list. */
static struct vector list_rows(const struct profile *profile, bool wall)
{
    struct vector rows = {0};
    FOR_EACH (const struct profile_process, process, &profile->processes) {
        if (process->is_left_out)
            continue;
        struct process_row *row = APPEND(&rows, struct process_row);
        row->process = process;
        for (uint32_t i = 0; i < process->thread_count; i++) {
            const struct profile_thread *thread =
                PROFILE_AT(profile, thread, process->first_thread + i);
            cost_add(&row->cost, thread->self);
            heap_cost_add(&row->heap, thread->heap);
        }
        row->rank_ns = wall ? process->elapsed_ns : row->cost.cpu_ns;
    }
    need_memory(vector_sort(&rows, sizeof(struct process_row), ranks_higher));
    return rows;
}

/* These two return NULL for what is not known. */
static const char *parent_id(const struct profile_process *process)
{
    return process->record.parent_id ? arena_format("%" PRIu32, process->record.parent_id) : NULL;
}

/* A Cygwin signal is given as a shell would give it. */
static const char *exit_status(const struct profile_process *process)
{
    const struct record_process *record = &process->record;
    if (record->ending == RECORD_SIGNALLED)
        return arena_format("%" PRIu32, 128 + record->status);
    bool has_status = record->ending == RECORD_EXITED || record->ending == RECORD_CRASHED;
    return has_status ? arena_format("%" PRIu32, record->status) : NULL;
}

/* The exe's folder would push the arguments out of sight. */
static const char *short_command(const struct profile_process *process)
{
    const char *at = process->command_line ? process->command_line : "";
    for (bool is_quoted = false; *at && (is_quoted || (*at != ' ' && *at != '\t')); at++)
        is_quoted ^= *at == '"';
    return arena_format("%s%s", process->name, at);
}

void processes_view(FILE *out, const struct profile *profile, const struct view *view)
{
    static const struct column columns[] = {{"CPU %", "cpu_percent", 6},
                                            {"CPU s", "cpu_seconds", 8},
                                            {"start s", "start_seconds", 8},
                                            {"elapsed s", "elapsed_seconds", 10},
                                            {"id", "id", 6},
                                            {"parent", "parent_id", 7},
                                            {NULL, "exit_status", 1},
                                            {"ending", "ending", 0},
                                            {NULL, "name", 0},
                                            {NULL, "command_line", 0},
                                            {"command", NULL, 0},
                                            {0}};
    struct text_table table = {.columns = columns, .layout = view->layout};
    struct vector rows = list_rows(profile, view->wall);
    bool has_old = false;
    FOR_EACH (const struct process_row, row, &rows) {
        const struct profile_process *process = row->process;
        bool is_brief = view->layout.csv || process->state == PROCESS_CRASHED;
        text_table_add_share(&table, row->cost.cpu_ns, profile->cost.cpu_ns);
        text_table_add_seconds(&table, process->start_ns);
        text_table_add_seconds(&table, process->elapsed_ns);
        text_table_add_count(&table, process->id);
        text_table_add(&table, parent_id(process));
        text_table_add(&table, exit_status(process));
        text_table_add(&table, is_brief ? process_state_name(process) : process_ending(process));
        text_table_add(&table, process->name);
        text_table_add(&table, process->command_line);
        text_table_add(&table, short_command(process));
        has_old |= !process->has_record;
    }
    text_table_print(out, &table);
    if (has_old && !view->layout.csv)
        fputs("\nA recording from an older tickprof holds no command line, parent or ending.\n",
              out);
    vector_free(&rows);
}

void processes_json(FILE *out, const struct profile *profile, const struct view *view)
{
    struct vector rows = list_rows(profile, view->wall);
    size_t most = view->layout.max_rows;
    fputs(",\n \"processes\": [", out);
    for (size_t i = 0; i < rows.count && (!most || i < most); i++) {
        const struct process_row *row = (const struct process_row *)rows.items + i;
        const struct profile_process *process = row->process;
        const char *parent = parent_id(process);
        const char *status = exit_status(process);
        fputs(i ? ",\n  {" : "\n  {", out);
        json_string(out, "name", process->name);
        json_count(out, "id", process->id);
        fprintf(out, "\"parent_id\": %s, ", parent ? parent : "null");
        json_string(out, "command_line", process->command_line);
        json_seconds(out, "start_seconds", process->start_ns);
        json_seconds(out, "elapsed_seconds", process->elapsed_ns);
        if (view->heap)
            heap_cost_json(out, "", row->heap);
        json_seconds(out, "cpu_seconds", row->cost.cpu_ns);
        json_string(out, "ending", process_state_name(process));
        fprintf(out, "\"exit_status\": %s, ", status ? status : "null");
        json_string(out, "recording", process->path);
        fprintf(out, "\"samples\": %" PRIu64 "}", row->cost.samples);
    }
    fputc(']', out);
    vector_free(&rows);
}
