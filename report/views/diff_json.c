/* report/views/diff_json.c: comparisons as JSON. */
#include "report/load/selection.h"
#include "report/views/diff_view.h"
#include "support/arena.h"
#include "support/json.h"

static void add_pair_json(struct text *json, const char *key, enum unit unit,
                          const uint64_t *amounts)
{
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        json_amount(json, arena_format("%s_%s", side_names[side], key), unit, amounts[side]);
}

static void add_change_json(struct text *json, const char *prefix, const struct delta *delta,
                            enum unit unit)
{
    const char *units = unit == UNIT_NS ? "seconds" : "bytes";
    json_literal(json, arena_format("%schange_%s", prefix, units), delta_text(delta, unit, true));
    json_literal(json, arena_format("%schange_percent", prefix), delta_percent_exact(delta));
    json_amount(json, arena_format("%snoise_%s", prefix, units), unit, delta->noise);
    json_flag(json, arena_format("%sis_noise", prefix), delta_is_noise(delta));
}

static void add_row_json(struct text *json, enum measure measure, const struct change *change)
{
    enum unit unit = measures[measure].unit;
    bool is_sampled = measure_is_sampled(measure);
    add_pair_json(json, is_sampled ? "self_seconds" : measures[measure].key, unit,
                  change->parts[PART_SELF].amounts);
    add_pair_json(json, arena_format("total_%s", measure_key_ending(measure)), unit,
                  change->parts[PART_TOTAL].amounts);
    add_change_json(json, "", &change->parts[PART_SELF], unit);
    add_change_json(json, "total_", &change->parts[PART_TOTAL], unit);
    if (!is_sampled) {
        add_pair_json(json, measures[topic_of(measure)->count].key, UNIT_COUNT, change->counts);
        return;
    }
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        json_known(json, arena_format("%s_calls", side_names[side]), change->counts[side]);
        json_flag(json, arena_format("%s_calls_partial", side_names[side]),
                  change_calls_are_partial(change, side));
    }
    const struct delta calls = {.amounts = {change->counts[OLD], change->counts[NEW]}};
    json_literal(json, "change_calls",
                 calls.amounts[OLD] && calls.amounts[NEW] ? delta_text(&calls, UNIT_COUNT, true)
                                                          : NULL);
}

static void add_rows(const struct comparison *comparison, struct layout layout)
{
    static const char *const list_keys[] = {
        [BY_FUNCTION] = "functions", [BY_LINE] = "lines",        [BY_MODULE] = "modules",
        [BY_THREAD] = "threads",     [BY_PHASE] = "phase_paths", [BY_PROCESS] = "processes",
        [BY_LOCK] = "locks",         [BY_FILE] = "files"};
    enum key key = comparison->key;
    struct vector changes = comparison_by_self(comparison);
    struct sheet sheet = sheet_open(layout, list_keys[key]);
    FOR_EACH (const struct change, change, &changes) {
        if (!sheet_row(&sheet))
            continue;
        add_row_json(layout.json, comparison->measure, change);
        if (key == BY_LINE)
            json_source(layout.json, change->matched.file, change->matched.line);
        if (key == BY_FUNCTION)
            json_string(layout.json, "file", change->matched.file);
        if (key_is_in_function(key) || key == BY_LOCK)
            json_string(layout.json, "module", change->matched.module);
        json_string(layout.json, "name", change->matched.name);
        if (key == BY_FILE)
            json_string(layout.json, "path", change->matched.name);
    }
    sheet_close(&sheet);
    vector_free(&changes);
}

static void add_wholes_json(struct text *json, const struct comparison *comparison)
{
    const struct profile *const *profiles = comparison->profiles;
    bool is_sampled = measure_is_sampled(comparison->measure);
    FOR_EACH_MEASURE (measure)
        if ((topic_of(measure) == topic_of(comparison->measure) &&
             profile_has(profiles[OLD], measure) && profile_has(profiles[NEW], measure)) ||
            (is_sampled && measure == MEASURE_CPU))
            add_pair_json(
                json, measures[measure].key, measures[measure].unit,
                (const uint64_t[]){profiles[OLD]->whole[measure], profiles[NEW]->whole[measure]});
    add_change_json(json, "", is_sampled ? &comparison->cpu : &comparison->whole,
                    measures[comparison->measure].unit);
    if (is_sampled) {
        add_pair_json(json, "elapsed_seconds", UNIT_NS, comparison->elapsed.amounts);
        add_change_json(json, "elapsed_", &comparison->elapsed, UNIT_NS);
    }
    if (comparison_judges_wall_time(comparison))
        add_change_json(json, "wall_", &comparison->whole, UNIT_NS);
}

static void add_details(const struct comparison *comparison, struct layout layout)
{
    json_string(layout.json, "clock", topic_of(comparison->measure)->name);
    add_wholes_json(layout.json, comparison);
    json_strings(layout.json, "notes", &comparison->notes);
    add_rows(comparison, layout);
}

static void add_verdict(struct text *json, const struct comparison *comparison)
{
    json_string(json, "verdict", verdict_name(comparison_verdict(comparison)));
    json_flag(json, "regressed", comparison_regressed(comparison));
    json_string(json, "cut_short", comparison->cut_short);
}

static void add_amounts(struct text *json, const struct delta *delta, enum unit unit)
{
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        json_amount(json, side_names[side], unit, delta->amounts[side]);
}

static void add_growth(struct text *json, const struct growth *growth, enum unit unit)
{
    if (!growth) {
        json_literal(json, "grew", NULL);
        return;
    }
    json_open(json, "grew", '{');
    json_string(json, "process", growth->process);
    json_string(json, "module", growth->function.module);
    json_string(json, "function", growth->function.name);
    json_source(json, growth->file, growth->line);
    add_amounts(json, &growth->delta, unit);
    json_close(json, '}');
}

static void add_summary(struct text *json, const struct comparison *comparison)
{
    enum unit unit = measures[comparison->measure].unit;
    const struct delta *judged = comparison_judged(comparison);
    json_string(json, "measure", measures[comparison->measure].id);
    add_verdict(json, comparison);
    add_amounts(json, judged, unit);
    json_literal(json, "percent", delta_percent_exact(judged));
    json_amount(json, "noise", unit, judged->noise);
    json_flag(json, "too_noisy", comparison_is_too_noisy(comparison));
    json_string(json, "warning", diff_caveat(comparison));
    add_growth(json, comparison->growth, unit);
}

void diff_json(const struct vector *comparisons, struct layout layout)
{
    struct text json = {0};
    const struct comparison *worst = comparison_worst(comparisons);
    const char *selection = selection_describe(&worst->profiles[NEW]->selection);
    layout.json = &json;
    json_open(&json, NULL, '{');
    add_verdict(&json, worst);
    bool is_too_noisy = false;
    FOR_EACH (const struct comparison, comparison, comparisons)
        is_too_noisy |= comparison_is_too_noisy(comparison);
    json_flag(&json, "too_noisy", is_too_noisy);
    json_string(&json, "selection", *selection ? selection : NULL);
    json_count(&json, "old_processes", worst->profiles[OLD]->processes.count);
    json_count(&json, "new_processes", worst->profiles[NEW]->processes.count);
    json_count(&json, "old_runs", worst->other_run_counts[OLD] + 1);
    json_count(&json, "new_runs", worst->other_run_counts[NEW] + 1);
    json_open(&json, "measures", '[');
    FOR_EACH (const struct comparison, comparison, comparisons) {
        json_open(&json, NULL, '{');
        add_summary(&json, comparison);
        if (comparisons->count > 1)
            add_details(comparison, layout);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    if (comparisons->count == 1)
        add_details(worst, layout);
    json_close(&json, '}');
    json_print(layout.out, &json);
}
