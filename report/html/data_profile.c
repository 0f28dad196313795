/* report/html/data_profile.c: a profile's names, stacks and costs, for the page. */
#include "report/html/data.h"
#include "report/load/selection.h"
#include "report/model/waits.h"
#include "report/views/heading.h"
#include "report/views/views.h"
#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

static void add_functions(struct text *out, const struct profile *profile)
{
    data_open(out, "modules", "[");
    FOR_EACH (const struct profile_module, module, &profile->modules)
        data_string(out, NULL, module->name);
    data_close(out, "]");
    data_open(out, "functions", "[");
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        data_open(out, NULL, "\n[");
        data_string(out, NULL, function->name);
        data_number(out, function->module);
        text_add(out, "\"");
        text_add_number(out, function->calls);
        text_add(out, profile_calls_are_partial(profile, i) ? "+\"," : "\",");
        data_number(out, function->is_own);
        if (strcmp(function->full_name, function->name) != 0)
            data_string(out, NULL, function->full_name);
        data_close(out, "]");
    }
    data_close(out, "]");
}

static void add_arcs(struct text *out, const struct profile *profile)
{
    bool have_threads = true;
    data_open(out, "arcs", "[");
    FOR_EACH (const struct profile_arc, arc, &profile->arcs) {
        data_open(out, NULL, "[");
        data_number(out, arc->caller);
        data_number(out, arc->callee);
        data_number(out, arc->thread);
        data_string(out, NULL, arena_format("%" PRIu64, arc->count));
        data_close(out, "]");
        have_threads &= arc->thread != 0;
    }
    data_close(out, "]");
    data_key(out, "arcsHaveThreads");
    data_number(out, have_threads);
}

static void add_threads_and_phases(struct text *out, const struct profile *profile)
{
    const struct profile_process *processes = profile->processes.items;
    data_open(out, "threads", "[");
    FOR_EACH (const struct profile_thread, thread, &profile->threads) {
        data_open(out, NULL, "[");
        data_string(out, NULL, thread->name);
        data_number(out, thread->system_id);
        data_string(out, NULL, profile->processes.count > 1 ? processes[thread->process].name : "");
        data_close(out, "]");
    }
    data_close(out, "]");
    data_open(out, "phases", "[");
    FOR_EACH (const struct profile_phase, phase, &profile->phases) {
        data_open(out, NULL, "[");
        data_string(out, NULL, phase->name);
        data_number(out, phase->parent);
        data_close(out, "]");
    }
    data_close(out, "]");
}

static void add_stacks(struct text *out, const struct profile *profile)
{
    data_open(out, "nodes", "[");
    FOR_EACH (const struct profile_node, node, &profile->nodes)
        DATA_ROW(out, node->parent, node->function, node->is_inlined);
    data_close(out, "]");
    data_open(out, "tallies", "[");
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        struct profile_wait wait = waits_attribute(profile, tally);
        DATA_ROW(out, tally->thread, tally->phase, tally->node,
                 (tally->flags & RECORD_TALLY_CUT) != 0, tally->level, wait.function, wait.call,
                 waits_include(profile, tally));
    }
    data_close(out, "]");
}

static void add_clock(struct text *out, const struct profile *profile, bool wall)
{
    data_open_measure(out, wall ? "wall" : "cpu", wall ? "Wall" : "CPU",
                      wall ? "wall-clock time" : "CPU time", "ns");
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        data_number(out, cost_ns(tally->cost, wall));
    data_close(out, "]");
    data_key(out, "goesToCaller");
    data_number(out, wall);
    data_close(out, "}");
}

static void add_heap(struct text *out, const struct profile *profile)
{
    static const char *const texts[][4] = {
        [HEAP_BYTES] = {"heap", "Allocated", "allocated", "bytes"},
        [HEAP_ALLOCATIONS] = {"allocations", "Allocations", "allocations", "count"},
        [HEAP_PEAK] = {"peak", "Peak", "at the peak", "bytes"},
        [HEAP_LEAKS] = {"leaks", "Leaked", "leaked", "bytes"}};
    for (enum heap_figure figure = HEAP_BYTES; figure <= HEAP_LEAKS; figure++) {
        data_open_measure(out, texts[figure][0], texts[figure][1], texts[figure][2],
                          texts[figure][3]);
        FOR_EACH (const struct profile_tally, tally, &profile->tallies)
            data_number(out, heap_figure_of(profile_heap_cost(profile, tally), figure));
        data_close(out, "]");
        data_close(out, "}");
    }
}

void data_add_profile(struct text *out, const struct profile *profile)
{
    data_string(out, "heading",
                arena_format("%s%s", heading_of(profile),
                             profile->heap.recording_count ? heap_heading(profile) : ""));
    data_string(out, "program", PROFILE_AT(profile, module, profile->main_module)->name);
    data_string(out, "whole", *selection_describe(&profile->selection) ? "export" : "run");
    data_key(out, "isOwn");
    data_number(out, profile->selection.own);
    add_functions(out, profile);
    add_arcs(out, profile);
    add_threads_and_phases(out, profile);
    add_stacks(out, profile);
    data_open(out, "measures", "[");
    add_clock(out, profile, false);
    add_clock(out, profile, true);
    if (profile->heap.recording_count)
        add_heap(out, profile);
    data_close(out, "]");
}
