/* report/views/row_names.c: a row's name, and what else is known of the thing behind it. */
#include "report/views/row_names.h"

#include "support/arena.h"
#include "support/json.h"
#include "symbols/files/build_id.h"

#include <inttypes.h>

struct named_waits named_waits_of(const struct profile *profile, const struct view *view)
{
    struct named_waits waits = {0};
    bool by_thread = view->key == BY_THREAD;
    if (measures[view->measure].topic != TOPIC_WALL || (!by_thread && view->key != BY_FUNCTION))
        return waits;
    waits.rows = rows_with(groups_by(profile, by_thread ? BY_WAIT : BY_WAITED_CALL), PART_SELF,
                           MEASURE_WAITED);
    waits.of_number = arena_alloc((by_thread ? profile->threads : profile->functions).count *
                                  sizeof *waits.of_number);
    FOR_EACH (const struct row, wait, &waits.rows) {
        const struct row **named = waits.of_number[by_thread ? wait->thread : wait->number];
        size_t count = 0;
        while (count < MAX_NAMED_WAITS && named[count])
            count++;
        if (count < MAX_NAMED_WAITS && (by_thread || wait->call))
            named[count] = wait;
    }
    return waits;
}

static const char *call_name(const struct row *wait)
{
    return PROFILE_AT(wait->groups->profile, function, wait->call)->name;
}

static void add_function(struct sheet *sheet, const struct named_waits *waits,
                         const struct row *row, bool has_calls)
{
    const struct profile *profile = row->groups->profile;
    const struct profile_function *function = PROFILE_AT(profile, function, row->number);
    const char *calls = "";
    for (size_t i = 0; waits->of_number && i < MAX_NAMED_WAITS && waits->of_number[row->number][i];
         i++)
        calls = arena_format("%s%s%s", calls, i ? ", " : "",
                             call_name(waits->of_number[row->number][i]));
    cell_function(sheet, *calls ? NULL : "function", row);
    if (*calls)
        cell_name(sheet, "function", NULL, arena_format("%s  (waits in %s)", row->name, calls));
    cell_name(sheet, NULL, waits->of_number ? "waits_in" : NULL, calls);
    cell_flag(sheet, has_calls ? "calls_partial" : NULL, row_calls_are_partial(row));
    if (sheet->layout.notation != AS_JSON)
        return;
    json_string(sheet->layout.json, "short_name", function->short_name);
    bool has_file = profile->flags & PROFILE_LINES || !function_is_of_system(profile, function);
    json_source(sheet->layout.json, has_file ? function->file : NULL, function->line);
    json_open(sheet->layout.json, "aliases", '[');
    for (size_t i = 0; function->aliases && i < function->aliases->count; i++)
        if (i != function->alias)
            json_string(sheet->layout.json, NULL, function->aliases->names[i]);
    json_close(sheet->layout.json, ']');
}

static void add_module(struct sheet *sheet, const struct row *row)
{
    const struct profile_module *module = PROFILE_AT(row->groups->profile, module, row->number);
    const struct record_build_id *id = module->build_id;
    struct text *json = sheet->layout.json;
    cell_name(sheet, "module", "name", row->name);
    if (sheet->layout.notation != AS_JSON || !row->number)
        return;
    json_flag(json, "has_symbols", module->status.has_symbols);
    json_string(json, "advice", module->status.advice);
    json_string(json, "build_id", build_id_text(id));
    json_string(json, "pdb_name", id && *id->pdb_name ? id->pdb_name : NULL);
}

static void add_thread(struct sheet *sheet, const struct named_waits *waits, const struct row *row)
{
    const struct profile_thread *thread = PROFILE_AT(row->groups->profile, thread, row->number);
    cell_thread(sheet, waits->of_number ? "thread, and where it waited most in all" : "thread",
                "id", "name", thread);
    if (sheet->layout.notation == AS_JSON) {
        json_count(sheet->layout.json, "process_id", thread->process_id);
        json_string(sheet->layout.json, "start_function", thread->start_function);
    }
    for (size_t i = 0; waits->of_number && sheet->layout.notation == AS_TEXT && i < MAX_NAMED_WAITS;
         i++) {
        const struct row *wait = waits->of_number[row->number][i];
        if (!wait)
            break;
        sheet_subrow(sheet);
        sheet_put(sheet, measures[MEASURE_WAITED].title, amount_text(UNIT_NS, wait->rank));
        sheet_put(sheet, NULL,
                  arena_format("  %s%s%s", wait->name, wait->call ? " in " : "", call_name(wait)));
    }
}

/* A Cygwin signal is given as a shell would give it. NULL if it is not known. */
static const char *exit_status(const struct record_process *record)
{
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

/* Beside the figures of a topic that is not sampled, a terminal has room for little more. */
static void add_process(struct sheet *sheet, const struct row *row, bool is_whole)
{
    const struct profile_process *process = process_at(row->groups->profile, row->number);
    bool is_brief = sheet->layout.notation != AS_TEXT || process->state == PROCESS_CRASHED;
    cell_amount(sheet, is_whole ? "start s" : NULL, "start_seconds", UNIT_NS,
                process->record.flags & RECORD_PROCESS_WAS_DELAYED ? process_from_ns(process)
                                                                   : process->start_ns);
    cell_amount(sheet, is_whole ? "elapsed s" : NULL, "elapsed_seconds", UNIT_NS,
                process->elapsed_ns);
    cell_count(sheet, "id", "id", process->id);
    cell_known(sheet, is_whole ? "parent" : NULL, "parent_id", process->record.parent_id);
    cell_number(sheet, NULL, "exit_status", exit_status(&process->record));
    cell_name(sheet, is_whole ? "ending" : NULL, "ending",
              is_brief ? process_state_name(process) : process_ending(process));
    cell_name(sheet, NULL, "name", process->name);
    cell_name(sheet, NULL, "command_line", process->command_line);
    cell_name(sheet, "command", NULL, short_command(process));
    if (sheet->layout.notation == AS_JSON)
        json_string(sheet->layout.json, "recording", process->path);
}

static void add_phase(struct sheet *sheet, enum key key, const struct row *row)
{
    const struct profile *profile = row->groups->profile;
    const struct profile_thread *thread = PROFILE_AT(profile, thread, row->thread);
    bool is_json = sheet->layout.notation == AS_JSON;
    if (key == BY_PHASE_AND_THREAD || key == BY_PHASE_NAME_AND_THREAD) {
        cell_thread(sheet, "thread", is_json ? "id" : "thread_id", is_json ? "name" : "thread",
                    thread);
        cell_name(sheet, "phase", is_json ? NULL : "phase", row->name);
        return;
    }
    if (is_json)
        json_string(sheet->layout.json, "name",
                    row->number ? PROFILE_AT(profile, phase, row->number)->name : NULL);
    cell_name(sheet, "phase", key == BY_PHASE ? "path" : NULL, row->name);
}

void row_names_add(struct sheet *sheet, const struct view *view, const struct named_waits *waits,
                   const struct row *row)
{
    bool is_usual = view->key == BY_FUNCTION || view->key == BY_THREAD;
    bool has_calls =
        view->by_calls ||
        (is_usual && (view->measure == MEASURE_CPU || sheet->layout.notation == AS_JSON));
    if (has_calls)
        cell_calls(sheet, row);
    switch (view->key) {
    case BY_FUNCTION:
        add_function(sheet, waits, row, has_calls);
        break;
    case BY_LINE:
        cell_source(sheet, "line", row->file, row->line);
        /* Beside so many figures, a narrow terminal has room for the file or the module. */
        if (sheet->layout.terminal_columns && sheet->layout.terminal_columns < MIN_WIDE_COLUMNS &&
            !measure_is_sampled(view->measure))
            cell_name(sheet, "function", NULL, row->name);
        else
            cell_function(sheet, "function", row);
        break;
    case BY_MODULE:
        add_module(sheet, row);
        break;
    case BY_THREAD:
        add_thread(sheet, waits, row);
        break;
    case BY_PROCESS:
        add_process(sheet, row, measure_is_sampled(view->measure));
        break;
    case BY_FILE:
        /* Beside so many figures, a narrow terminal has no room for the folder. */
        cell_name(sheet, "file", "path",
                  sheet->layout.terminal_columns &&
                          sheet->layout.terminal_columns < MIN_WIDE_COLUMNS
                      ? text_file_name(row->name)
                      : row->name);
        cell_name(sheet, NULL, "kind", PROFILE_AT(row->groups->profile, file, row->number)->kind);
        break;
    default:
        add_phase(sheet, view->key, row);
    }
}
