/* report/html/data_profile.c: a profile's names, stacks and costs, for the page. */
#include "report/html/data.h"
#include "report/load/selection.h"
#include "report/views/heading.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

static void add_functions(struct text *out, const struct profile *profile)
{
    json_open(out, "modules", '[');
    FOR_EACH (const struct profile_module, module, &profile->modules)
        json_string(out, NULL, module->name);
    json_close(out, ']');
    json_open(out, "functions", '[');
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        json_open(out, NULL, '[');
        json_string(out, NULL, function->name);
        json_count(out, NULL, function->module);
        const struct row *row = function_row(profile, i);
        json_string(
            out, NULL,
            arena_format("%" PRIu64 "%s", row->calls, row_calls_are_partial(row) ? "+" : ""));
        json_count(out, NULL, function->is_own);
        if (strcmp(function->full_name, function->name) != 0)
            json_string(out, NULL, function->full_name);
        json_close(out, ']');
    }
    json_close(out, ']');
    json_open(out, "threadStarters", '[');
    for (uint32_t i = 1; i < profile->functions.count; i++)
        if (PROFILE_AT(profile, function, i)->only_starts_threads)
            json_count(out, NULL, i);
    json_close(out, ']');
}

static void add_arcs(struct text *out, const struct profile *profile)
{
    bool have_threads = true;
    json_open(out, "arcs", '[');
    FOR_EACH (const struct profile_arc, arc, &profile->arcs) {
        json_open(out, NULL, '[');
        json_count(out, NULL, arc->caller);
        json_count(out, NULL, arc->callee);
        json_count(out, NULL, arc->thread);
        json_string(out, NULL, arena_format("%" PRIu64, arc->count));
        json_close(out, ']');
        have_threads &= arc->thread != 0;
    }
    json_close(out, ']');
    json_count(out, "arcsHaveThreads", have_threads);
}

static void add_processes(struct text *out, const struct html_run *run)
{
    json_open(out, "processes", '[');
    FOR_EACH (const struct profile_process, process, &run->profile->processes) {
        json_open(out, NULL, '{');
        json_string(out, "name", process->name);
        json_count(out, "id", process->id);
        json_count(out, "parent", process->parent);
        json_count(out, "isLeftOut", process->is_left_out);
        JSON_COUNTS(out, "threads", process->first_thread, process->thread_count);
        JSON_COUNTS(out, "span", process_from_ns(process), process_to_ns(process));
        json_string(out, "ending", process_ending(process));
        json_string(out, "command", run->is_private ? process->command_line : NULL);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void add_threads_and_phases(struct text *out, const struct profile *profile)
{
    json_open(out, "threads", '[');
    FOR_EACH (const struct profile_thread, thread, &profile->threads) {
        json_open(out, NULL, '[');
        json_string(out, NULL, thread->name);
        json_count(out, NULL, thread->system_id);
        json_string(out, NULL, thread->start_function);
        json_close(out, ']');
    }
    json_close(out, ']');
    json_open(out, "phases", '[');
    FOR_EACH (const struct profile_phase, phase, &profile->phases) {
        json_open(out, NULL, '[');
        json_string(out, NULL, phase->name);
        json_count(out, NULL, phase->parent);
        json_close(out, ']');
    }
    json_close(out, ']');
}

static void add_stacks(struct text *out, const struct profile *profile)
{
    json_open(out, "nodes", '[');
    FOR_EACH (const struct profile_node, node, &profile->nodes)
        JSON_COUNTS(out, NULL, node->parent, node->function, node->is_inlined);
    json_close(out, ']');
    json_open(out, "tallies", '[');
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        JSON_COUNTS(out, NULL, tally->thread, tally->phase, tally->node,
                    (tally->flags & RECORD_TALLY_CUT) != 0, tally->level,
                    tally_owner(profile, tally), tally->call, (tally->flags & TALLY_MAY_WAIT) != 0);
    json_close(out, ']');
}

void data_open_measure(struct text *out, enum measure measure, const char *id, const char *label,
                       const char *noun)
{
    static const char *const units[] = {
        [UNIT_NS] = "ns", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count"};
    json_open(out, NULL, '{');
    json_string(out, "id", id);
    json_string(out, "label", label);
    json_string(out, "noun", noun);
    json_string(out, "unit", units[measures[measure].unit]);
    json_count(out, "goesToCaller", measures[measure].goes_to_own_code);
    json_count(out, "isSampled", measure_is_sampled(measure));
    json_open(out, "costs", '[');
}

bool data_has_measure(const struct profile *profile, enum measure measure)
{
    return measures[measure].id && profile_offers(profile, measure) &&
           (measure != MEASURE_KERNEL || profile->whole[measure]);
}

static void add_measure(struct text *out, const struct profile *profile, enum measure measure)
{
    data_open_measure(out, measure, measures[measure].id, measures[measure].label,
                      measures[measure].noun);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        json_count(out, NULL, tally_amount(profile, tally, measure));
    json_close(out, ']');
    json_close(out, '}');
}

void data_add_profile(struct text *out, const struct html_run *run, enum measure first)
{
    const struct profile *profile = run->profile;
    const char *heading = heading_of(profile, measure_is_sampled(first) ? first : MEASURE_CPU);
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        heading = arena_format("%s%s", heading, heading_of_topic(profile, topic));
    json_string(out, "heading", heading);
    json_string(out, "program", PROFILE_AT(profile, module, profile->main_module)->name);
    json_string(out, "whole", *selection_describe(&profile->selection) ? "export" : "run");
    json_count(out, "isOwn", profile->selection.own);
    json_count(out, "isPath", profile->selection.critical_path);
    json_string(out, "firstMeasure", measures[first].id);
    add_functions(out, profile);
    add_arcs(out, profile);
    add_processes(out, run);
    add_threads_and_phases(out, profile);
    add_stacks(out, profile);
    json_open(out, "measures", '[');
    FOR_EACH_MEASURE (measure)
        if (data_has_measure(profile, measure))
            add_measure(out, profile, measure);
    json_close(out, ']');
}
