/* report/views/diff_report.c: a comparison as text or as JSON. */
#include "report/load/selection.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/json.h"

#include <inttypes.h>

static const char *const side_names[] = {[OLD] = "old", [NEW] = "new"};

/* With its sign: for people, or else exactly and as JSON has a number. */
static const char *change_text(const struct delta *delta, enum unit unit, bool is_exact)
{
    struct text exact = {0};
    const char *sign = delta->amounts[NEW] < delta->amounts[OLD] ? "-" : is_exact ? "" : "+";
    if (is_exact)
        json_amount(&exact, NULL, unit, delta_size(delta));
    return arena_format("%s%s", sign,
                        is_exact ? arena_take(&exact) : amount_text(unit, delta_size(delta)));
}

static void add_change_line(struct text *out, const char *label, const struct delta *delta,
                            enum unit unit)
{
    text_printf(out, "%-10s%s%s", label, delta->amounts[NEW] < delta->amounts[OLD] ? "-" : "+",
                amount_with_unit(unit, delta_size(delta)));
    if (delta->amounts[OLD])
        text_printf(out, " (%+.1f%%)", delta_percent(delta));
    if (delta->noise)
        text_printf(out, ", %s the noise of %s", delta_is_noise(delta) ? "within" : "beyond",
                    amount_with_unit(unit, delta->noise));
    text_add(out, "\n");
}

static void add_run_line(struct text *out, const struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    const struct topic_info *topic = topic_of(comparison->measure);
    text_add(out, side == OLD ? "Old:      " : "New:      ");
    if (measure_is_sampled(comparison->measure))
        text_printf(out, "%.3f s of CPU time; %" PRIu64 " samples; %.3f s elapsed",
                    seconds_of(profile->whole[MEASURE_CPU]), profile->whole[MEASURE_SAMPLES],
                    seconds_of(profile->elapsed_ns));
    else
        text_printf(out, "%s in %s %s",
                    amount_with_unit(measures[topic->lead].unit, profile->whole[topic->lead]),
                    amount_text(UNIT_COUNT, profile->whole[topic->count]),
                    measures[topic->count].noun);
    FOR_EACH_MEASURE (measure)
        if (topic_of(measure) == topic && measures[measure].id && measure != topic->lead &&
            measure != topic->count && profile_offers(profile, measure))
            text_printf(out, "; %s%s %s",
                        amount_text(measures[measure].unit, profile->whole[measure]),
                        measures[measure].unit == UNIT_NS ? " s" : "", measures[measure].noun);
    if (profile->processes.count > 1)
        text_printf(out, "; %zu processes", profile->processes.count);
    text_add(out, "\n");
}

static bool judges_wall_time(const struct comparison *comparison)
{
    return comparison->measure == MEASURE_WALL &&
           comparison_judged(comparison) == &comparison->whole;
}

static const char *verdict(const struct comparison *comparison)
{
    if (comparison->cut_short)
        return "no verdict: a run is not whole";
    return comparison_regressed(comparison) ? "failed: this is a regression" : "passed";
}

static void add_escaped_line(struct text *out, const char *label, const char *text)
{
    text_add(out, label);
    escape_add_text(out, text, "");
    text_add(out, "\n");
}

const char *diff_heading(const struct comparison *comparison)
{
    struct text out = {0};
    bool is_wall = comparison->measure == MEASURE_WALL;
    add_run_line(&out, comparison, OLD);
    add_run_line(&out, comparison, NEW);
    const char *selection = selection_describe(&comparison->profiles[NEW]->selection);
    if (*selection)
        add_escaped_line(&out, "Only:     ", selection);
    add_change_line(&out, "Change:", is_wall ? &comparison->cpu : &comparison->whole,
                    measures[comparison->measure].unit);
    if (measure_is_sampled(comparison->measure))
        add_change_line(&out, "Elapsed:", &comparison->elapsed, UNIT_NS);
    if (judges_wall_time(comparison))
        add_change_line(&out, "Wall:", &comparison->whole, UNIT_NS);
    if (comparison->has_limit)
        text_printf(&out, "Limit:    %g%%%s; %s\n", comparison->limit_percent,
                    judges_wall_time(comparison) ? " of the selection's wall-clock time"
                    : is_wall                    ? " of elapsed time"
                                                 : "",
                    verdict(comparison));
    if (comparison->measure != topic_of(comparison->measure)->lead)
        text_printf(&out, "Rows:     bytes %s, as is the change\n",
                    measures[comparison->measure].noun);
    if (is_wall)
        text_add(&out, "Rows:     wall-clock time, summed over threads\n");
    FOR_EACH (const char *const, note, &comparison->notes)
        add_escaped_line(&out, "Note:     ", *note);
    return arena_take(&out);
}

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
    json_literal(json, arena_format("%schange_%s", prefix, units), change_text(delta, unit, true));
    json_literal(json, arena_format("%schange_percent", prefix),
                 delta->amounts[OLD] ? arena_format("%.3f", delta_percent(delta)) : NULL);
    json_amount(json, arena_format("%snoise_%s", prefix, units), unit, delta->noise);
    json_flag(json, arena_format("%sis_noise", prefix), delta_is_noise(delta));
}

static bool calls_are_partial(const struct change *change, enum side side)
{
    return change->counts[side] && change->has_uncounted_calls[side];
}

/* NULL unless both sides were counted. */
static const char *counts_change(const struct change *change, const char *plus)
{
    const uint64_t *counts = change->counts;
    if (!counts[OLD] || !counts[NEW])
        return NULL;
    if (counts[NEW] < counts[OLD])
        return arena_format("-%" PRIu64, counts[OLD] - counts[NEW]);
    return arena_format("%s%" PRIu64, counts[NEW] > counts[OLD] ? plus : "",
                        counts[NEW] - counts[OLD]);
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
                  calls_are_partial(change, side));
    }
    json_literal(json, "change_calls", counts_change(change, ""));
}

/* The count's change, or the old count where the change is not known. */
static void add_row_text(struct sheet *sheet, const struct comparison *comparison,
                         const struct change *change, bool is_wide)
{
    enum unit unit = measures[comparison->measure].unit;
    bool is_time = unit == UNIT_NS;
    const struct delta *self = &change->parts[PART_SELF];
    const struct delta *total = &change->parts[PART_TOTAL];
    const char *count_title = measures[topic_of(comparison->measure)->count].title;
    if (measure_is_sampled(comparison->measure) || !count_title)
        count_title = "calls";
    bool shows_old =
        change->counts[OLD] &&
        (!change->counts[NEW] || calls_are_partial(change, OLD) || calls_are_partial(change, NEW));
    cell_amount(sheet,
                !is_wide  ? NULL
                : is_time ? "old s"
                          : "old bytes",
                NULL, unit, self->amounts[OLD]);
    cell_amount(sheet, is_time ? "new s" : "new bytes", NULL, unit, self->amounts[NEW]);
    cell_number(sheet, "change", NULL, change_text(self, unit, false));
    cell_amount(sheet, is_time ? "total s" : "total", NULL, unit, total->amounts[NEW]);
    cell_number(sheet, "change", NULL, change_text(total, unit, false));
    cell_name(sheet, "is", NULL, change_direction(comparison, change));
    cell_number(sheet, count_title, NULL,
                calls_text(change->counts[NEW], change->has_uncounted_calls[NEW]));
    cell_number(sheet, "change", NULL,
                shows_old ? arena_format("was %s", calls_text(change->counts[OLD],
                                                              change->has_uncounted_calls[OLD]))
                          : counts_change(change, "+"));
}

/* A narrow terminal loses two columns, so that the names can be read. */
static void print_changes(const struct comparison *comparison, const struct vector *changes,
                          struct layout layout)
{
    static const char *const list_keys[] = {
        [BY_FUNCTION] = "functions", [BY_LINE] = "lines",        [BY_MODULE] = "modules",
        [BY_THREAD] = "threads",     [BY_PHASE] = "phase_paths", [BY_PROCESS] = "processes",
        [BY_LOCK] = "locks",         [BY_FILE] = "files"};
    enum key key = comparison->key;
    bool is_wide = !layout.terminal_columns || layout.terminal_columns >= MIN_WIDE_COLUMNS;
    bool has_partial_calls = false;
    struct sheet sheet = sheet_open(layout, list_keys[key]);
    sheet.is_compact = true;
    FOR_EACH (const struct change, change, changes) {
        if (!sheet_row(&sheet))
            continue;
        if (layout.notation == AS_JSON)
            add_row_json(layout.json, comparison->measure, change);
        else
            add_row_text(&sheet, comparison, change, is_wide);
        if (key == BY_LINE)
            cell_source(&sheet, "line", change->matched.file, change->matched.line);
        if (key == BY_FUNCTION && layout.notation == AS_JSON)
            json_string(layout.json, "file", change->matched.file);
        if (key_is_in_function(key) || key == BY_LOCK)
            cell_name(&sheet, is_wide ? "module" : NULL, "module", change->matched.module);
        cell_name(&sheet, key_names[key == BY_LINE ? BY_FUNCTION : key], "name",
                  change->matched.name);
        cell_name(&sheet, NULL, key == BY_FILE ? "path" : NULL, change->matched.name);
        has_partial_calls |= calls_are_partial(change, OLD) || calls_are_partial(change, NEW);
    }
    sheet_close(&sheet);
    if (has_partial_calls && layout.notation == AS_TEXT)
        fputs(PARTIAL_CALLS_NOTE, layout.out);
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
    if (judges_wall_time(comparison))
        add_change_json(json, "wall_", &comparison->whole, UNIT_NS);
}

void diff_print(const struct comparison *comparison, struct layout layout)
{
    if (layout.notation != AS_JSON) {
        fprintf(layout.out, "%s%s", diff_heading(comparison),
                comparison->changes.count ? "\n" : "");
        print_changes(comparison, &comparison->changes, layout);
        return;
    }
    struct text json = {0};
    struct vector changes = comparison_by_self(comparison);
    const char *selection = selection_describe(&comparison->profiles[NEW]->selection);
    layout.json = &json;
    json_open(&json, NULL, '{');
    json_string(&json, "clock", topic_of(comparison->measure)->name);
    json_string(&json, "selection", *selection ? selection : NULL);
    json_string(&json, "cut_short", comparison->cut_short);
    json_count(&json, "old_processes", comparison->profiles[OLD]->processes.count);
    json_count(&json, "new_processes", comparison->profiles[NEW]->processes.count);
    add_wholes_json(&json, comparison);
    json_flag(&json, "regressed", comparison_regressed(comparison));
    json_strings(&json, "notes", &comparison->notes);
    print_changes(comparison, &changes, layout);
    json_close(&json, '}');
    json_print(layout.out, &json);
    vector_free(&changes);
}
