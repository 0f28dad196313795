/* report/html/data_comparison.c: comparisons for the page, as one profile in which each side of
   each is a measure. */
#include "report/analysis/comparison_sets.h"
#include "report/html/data.h"
#include "report/html/data_changes.h"
#include "report/views/diff_view.h"
#include "report/views/views.h"
#include "support/arena.h"

#include <string.h>

/* Returns a vector of joined_run, in the order that comparison_delta takes their amounts in. */
static struct vector label_runs(struct joined_names *names, const struct comparison *comparison)
{
    struct vector runs = {0};
    bool with_processes = joined_needs_processes(comparison);
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        *APPEND(&runs, struct joined_run) = joined_run_of(names, comparison, side, with_processes);
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        for (size_t run = 0; run < comparison->other_run_counts[side]; run++) {
            struct comparison other = comparison_of_other_run(comparison, side, run);
            *APPEND(&runs, struct joined_run) = joined_run_of(names, &other, side, with_processes);
            comparison_free(&other);
        }
    return runs;
}

static void add_names(struct text *out, const struct joined_names *names)
{
    json_strings(out, "modules", &names->modules);
    json_open(out, "functions", '[');
    FOR_EACH (const struct joined_label, label, &names->labels) {
        json_open(out, NULL, '[');
        json_string(out, NULL, label->name);
        json_count(out, NULL, label->module);
        json_string(out, NULL, "0");
        json_count(out, NULL, 0);
        if (strcmp(label->full_name, label->name) != 0)
            json_string(out, NULL, label->full_name);
        json_close(out, ']');
    }
    json_close(out, ']');
    json_literal(out, "arcs", "[]");
    json_literal(out, "threads", "[[\"\", 0]]");
    json_literal(out, "phases", "[[\"\", 0]]");
}

static void add_stacks(struct text *out, const struct joined *graph)
{
    json_open(out, "nodes", '[');
    FOR_EACH (const struct place, place, &graph->tree->places)
        JSON_COUNTS(out, NULL, place->parent, place->row, 0);
    json_close(out, ']');
    json_open(out, "tallies", '[');
    FOR_EACH (const struct joined_stack, stack, &graph->stacks)
        JSON_COUNTS(out, NULL, 0, 0, stack->leaf, 0, 0, place_at(graph->tree, stack->owner)->row, 0,
                    0);
    json_close(out, ']');
}

static const char *run_id(const struct comparison *comparison, enum side side)
{
    return arena_format("%s-%s", side_names[side], measures[comparison->measure].id);
}

static void add_costs(struct text *out, const struct joined *graph,
                      const struct comparison *comparison)
{
    enum measure measure = comparison->measure;
    struct vector amounts = joined_by_stack(graph, measure, false);
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        data_open_measure(
            out, measure, run_id(comparison, side), side == OLD ? "Old run" : "New run",
            arena_format("%s in the %s run", measures[measure].noun, side_names[side]));
        for (size_t i = 0; i < graph->stacks.count; i++)
            json_count(out, NULL, joined_amounts(graph, &amounts, i)[side]);
        json_close(out, ']');
        json_close(out, '}');
    }
    vector_free(&amounts);
}

static void add_counts(struct text *out, const struct change *change, bool are_calls)
{
    json_open(out, NULL, '[');
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        const char *text = are_calls
                               ? calls_text(change->counts[side], change->has_uncounted_calls[side])
                               : amount_text(UNIT_COUNT, change->counts[side]);
        json_string(out, NULL, text ? text : "-");
    }
    json_close(out, ']');
}

static void add_rows(struct text *out, struct joined_names *names,
                     const struct comparison *comparison)
{
    bool are_calls = measure_is_sampled(comparison->measure);
    json_string(out, "counted",
                are_calls ? "calls" : measures[topic_of(comparison->measure)->count].noun);
    json_open(out, "changes", '[');
    FOR_EACH (const struct change, change, &comparison->changes) {
        json_open(out, NULL, '[');
        json_count(out, NULL, joined_function(names, change->matched));
        data_add_delta(out, comparison, change->parts[PART_SELF]);
        data_add_delta(out, comparison, change->parts[PART_TOTAL]);
        json_string(out, NULL, change_direction(comparison, change));
        if (change->counts[OLD] || change->counts[NEW])
            add_counts(out, change, are_calls);
        json_close(out, ']');
    }
    json_close(out, ']');
}

static void add_verdict(struct text *out, struct joined_names *names,
                        const struct comparison *comparison)
{
    json_string(out, "title", diff_title(comparison));
    if (comparison->measure == MEASURE_WALL)
        json_string(out, "partsTitle", "Wall-clock time, summed over threads");
    json_string(out, "heading", diff_heading(comparison));
    json_string(out, "verdict", verdict_name(comparison_verdict(comparison)));
    data_add_whole(out, "judged", comparison, *comparison_judged(comparison));
    data_add_whole(out, "whole", comparison, comparison->whole);
    json_open(out, "runs", '[');
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        json_string(out, NULL, run_id(comparison, side));
    json_close(out, ']');
    if (!comparison->growth)
        return;
    json_open(out, "growth", '[');
    json_count(out, NULL, joined_function(names, comparison->growth->function));
    json_string(out, NULL, growth_text(comparison, NULL));
    json_close(out, ']');
}

void data_add_comparisons(struct text *out, const struct vector *comparisons)
{
    const struct comparison *worst = comparison_worst(comparisons);
    const struct profile *latest = worst->profiles[NEW];
    struct joined_names names = {0};
    struct vector runs = label_runs(&names, worst);
    struct joined graph = joined_make(&names, runs.items, runs.count, true);
    struct joined calls = joined_make(&names, runs.items, runs.count, false);
    json_string(out, "heading", "");
    json_string(out, "program", PROFILE_AT(latest, module, latest->main_module)->name);
    json_string(out, "whole", "run");
    json_string(out, "firstMeasure", run_id(worst, NEW));
    json_open(out, "comparison", '{');
    json_string(out, "verdict", verdict_name(comparison_verdict(worst)));
    json_string(out, "cutShort", worst->cut_short);
    json_open(out, "processes", '[');
    for (uint32_t label = 1; label < names.labels.count; label++)
        if (joined_label_at(&names, label)->is_process)
            json_count(out, NULL, label);
    json_close(out, ']');
    json_open(out, "measures", '[');
    FOR_EACH (const struct comparison, comparison, comparisons) {
        json_open(out, NULL, '{');
        add_verdict(out, &names, comparison);
        add_rows(out, &names, comparison);
        data_add_top_down(out, &graph, comparison);
        data_add_bottom_up(out, &graph, comparison);
        data_add_parts(out, &calls, comparison);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    add_names(out, &names);
    add_stacks(out, &graph);
    json_open(out, "measures", '[');
    FOR_EACH (const struct comparison, comparison, comparisons)
        add_costs(out, &graph, comparison);
    json_close(out, ']');
    joined_free(&graph);
    joined_free(&calls);
    joined_names_free(&names);
    vector_free(&runs);
}
