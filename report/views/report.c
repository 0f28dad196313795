/* report/views/report.c: a whole report: its heading or its overall figures, and its views. */
#include "report/model/checks.h"
#include "report/views/heading.h"
#include "report/views/memory_view.h"
#include "report/views/views.h"
#include "report/views/waits_view.h"
#include "support/arena.h"
#include "support/json.h"
#include "support/message.h"

enum { MAX_LISTED_MATCHES = 5 };

static void print_matches(const struct view *view)
{
    enum unit unit = measures[view->measure].unit;
    struct sheet sheet = sheet_open(view->layout, NULL);
    if (!sheet.layout.max_rows)
        sheet.layout.max_rows = MAX_LISTED_MATCHES;
    FOR_EACH (const struct row, row, &view->focus->matches) {
        if (!sheet_row(&sheet))
            continue;
        cell_amount(&sheet, unit == UNIT_NS ? "total s" : "total", NULL, unit,
                    row_amount(row, PART_TOTAL, view->measure));
        cell_calls(&sheet, row);
        cell_function(&sheet, "taken together", row);
    }
    sheet_close(&sheet);
    fputc('\n', view->layout.out);
}

/* NULL for a plain table of rows. */
static view_print *chosen_view(const struct view *view)
{
    if (view->stalls)
        return stalls_view;
    if (view->tree)
        return tree_view;
    return view->focus ? callers_view : view->key == BY_LOCK ? locks_view : NULL;
}

static void add_topics(struct text *json, const struct profile *profile)
{
    FOR_EACH_MEASURE (measure)
        if (profile_has(profile, measure))
            json_amount(json, measures[measure].key, measures[measure].unit,
                        profile->whole[measure]);
    for (enum topic i = 0; i < TOPIC_COUNT; i++) {
        const struct profile_topic *topic = &profile->topics[i];
        if (!topic->recording_count)
            continue;
        FOR_EACH (const struct profile_loss, loss, &topic->losses)
            json_count(json, loss->key, loss->count);
        json_flag(json, arena_format("%s_is_sampled", topics[i].name), topic->is_estimated);
        if (i == TOPIC_HEAP)
            json_count(json, "peak_error_bytes", topic->peak_error_bytes);
        if (profile->flags & PROFILE_MOMENTS)
            json_amount(json, arena_format("%s_edge_error_seconds", topics[i].name), UNIT_NS,
                        topic->edge_ns);
        json_string(json, arena_format("unseen_%s", topics[i].name), topic->unseen);
    }
}

static void add_overall(struct text *json, const struct profile *profile, enum measure measure)
{
    const struct record_header *header = &profile->header;
    json_string(json, "program", process_at(profile, 0)->name);
    json_string(json, "started", process_time_text(process_at(profile, 0)->start_filetime, true));
    json_count(json, "runs", profile->set_size ? profile->set_size : 1);
    json_count(json, "shown_run", profile->set_position + 1);
    add_topics(json, profile);
    if (profile_has(profile, MEASURE_BYTES)) {
        json_count(json, "start_up_bytes", header->earlier_heap_bytes);
        json_count(json, "start_up_blocks", header->earlier_heap_blocks);
    }
    memory_json(json, profile);
    json_seconds(json, "process_cpu_seconds", header->process_cpu_ns);
    json_known(json, "page_faults", profile->lacks_page_faults ? 0 : profile->page_faults);
    json_seconds(json, "sampler_cpu_seconds", header->sampler_cpu_ns);
    json_seconds(json, "counting_cpu_seconds", profile->counting_ns);
    json_seconds(json, "unexplained_cpu_seconds", profile_unexplained_ns(profile));
    json_seconds(json, "unattributed_cpu_seconds", checks_unattributed_ns(profile, MEASURE_CPU));
    json_seconds(json, "left_out_cpu_seconds", profile->left_out[MEASURE_CPU]);
    json_seconds(json, "elapsed_seconds", profile->elapsed_ns);
    json_count(json, "cut_samples", profile->cut[MEASURE_SAMPLES]);
    json_real(json, "cut_percent", percent_of(profile->cut[measure], profile->whole[measure]), 3);
    json_count(json, "lost_samples", header->lost_samples);
    json_count(json, "lost_calls", header->lost_calls);
    json_count(json, "lost_modules", header->lost_modules);
    json_count(json, "lost_threads", header->lost_threads);
    json_count(json, "lost_imports", header->lost_imports);
    json_count(json, "doubtful_imports", header->doubtful_imports);
    waits_overall(json, profile);
    json_seconds(json, "idle_pool_seconds", profile->idle_pool_ns);
    json_real(json, "late_percent", percent_of(header->late_rounds, header->rounds), 1);
    json_flag(json, "short_of_memory", header->flags & RECORD_SHORT_OF_MEMORY);
    json_seconds(json, "sampling_gap_seconds", header->gap_ns);
    json_seconds(json, "estimated_cpu_seconds", header->estimated_ns);
    json_seconds(json, "overbilled_cpu_seconds", profile->overbilled_ns);
    json_open(json, "warnings", '[');
    for (const char *const *warning = checks_warnings(profile); *warning; warning++)
        json_string(json, NULL, *warning);
    json_close(json, ']');
    json_string(json, "advice", checks_sample_advice(profile));
    json_count(json, "rate_hz", header->rate_hz);
    json_real(json, "achieved_rate_hz", profile_achieved_hz(profile), 1);
    json_flag(json, "finished", !profile->unfinished_count);
}

/* --top and --sort apply to the list that was asked for. */
static void add_list(const struct profile *profile, const struct view *view, enum key key,
                     const char *name)
{
    bool is_phases = key == BY_PHASE || key == BY_PHASE_NAME;
    struct view list = *view;
    list.key = key;
    if (view->key != (is_phases ? BY_PHASE : key)) {
        list.part = is_phases ? PART_TOTAL : PART_SELF;
        list.by_calls = false;
    }
    if (view->key != (is_phases ? BY_PHASE : key) || view->stalls)
        list.layout.max_rows = 0;
    rows_print(profile, &list, name);
}

static void add_waits(const struct profile *profile, struct layout layout)
{
    struct vector waits = rows_with(groups_by(profile, BY_WAIT), PART_SELF, MEASURE_WAITED);
    layout.max_rows = 0;
    struct sheet sheet = sheet_open(layout, "waits");
    FOR_EACH (const struct row, wait, &waits) {
        sheet_row(&sheet);
        cell_function(&sheet, NULL, wait);
        cell_name(&sheet, NULL, "call",
                  wait->call ? PROFILE_AT(profile, function, wait->call)->name : NULL);
        cell_amount(&sheet, NULL, "wait_seconds", UNIT_NS, wait->rank);
        cell_count(&sheet, NULL, "thread", PROFILE_AT(profile, thread, wait->thread)->system_id);
    }
    sheet_close(&sheet);
    vector_free(&waits);
}

static void print_json(const struct profile *profile, struct view view)
{
    struct text json = {0};
    view.layout.json = &json;
    json_open(&json, NULL, '{');
    add_overall(&json, profile, view.measure);
    add_list(profile, &view, BY_FUNCTION, "functions");
    add_list(profile, &view, BY_THREAD, "threads");
    add_list(profile, &view, BY_MODULE, "modules");
    if (view.key == BY_LINE)
        add_list(profile, &view, BY_LINE, "lines");
    if (view.key == BY_PROCESS)
        add_list(profile, &view, BY_PROCESS, "processes");
    if (view.key == BY_FILE)
        add_list(profile, &view, BY_FILE, "files");
    add_list(profile, &view, BY_PHASE_NAME, "phases");
    add_list(profile, &view, BY_PHASE, "phase_paths");
    add_waits(profile, view.layout);
    if (chosen_view(&view))
        chosen_view (&view)(profile, &view);
    view.layout.max_rows = 0;
    if (profile_has(profile, MEASURE_LOCK_WAIT) && chosen_view(&view) != locks_view)
        locks_view(profile, &view);
    json_close(&json, '}');
    json_print(view.layout.out, &json);
}

void report_print(const struct profile *profile, const struct view *view)
{
    if (view->layout.notation == AS_JSON) {
        print_json(profile, *view);
        return;
    }
    if (view->layout.notation == AS_TEXT) {
        fprintf(view->layout.out, "%s\n", heading_of(profile, view->measure));
        if (view->focus && view->focus->matches.count > view->focus->rows.count)
            print_matches(view);
    } else if (view->measure == MEASURE_CPU && !view->stalls && checks_sample_advice(profile)) {
        warn_user("%s", checks_sample_advice(profile));
    } else {
        checks_warn_of_topic(profile, view->measure);
    }
    if (view->layout.notation != AS_TEXT && profile->other_runtime)
        warn_user("%s", profile->other_runtime);
    (chosen_view(view) ? chosen_view(view) : rows_view)(profile, view);
}
