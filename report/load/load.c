/* report/load/load.c: reads, names and aggregates each recording in turn. */
#include "report/load/load.h"

#include "base/bytes.h"
#include "report/load/aggregate.h"
#include "report/load/idle_pool.h"
#include "report/load/selection.h"
#include "report/load/upgrade.h"
#include "report/model/group.h"
#include "report/model/marks.h"
#include "report/model/other_runtimes.h"
#include "report/model/short_name.h"
#include "report/model/thread_names.h"
#include "report/model/timeline.h"
#include "report/model/waits.h"
#include "support/arena.h"

static void profile_init(struct profile *profile, uint32_t flags)
{
    static const char *const pseudo_functions[] = {"",
                                                   [FUNCTION_UNKNOWN] = "[unknown]",
                                                   [FUNCTION_PROFILER] = "[profiler]",
                                                   [FUNCTION_LEFT_OUT] = "[frames left out]",
                                                   [FUNCTION_START_UP] = "[start-up]",
                                                   [FUNCTION_SHUT_DOWN] = "[shut-down]",
                                                   [FUNCTION_NOT_SAMPLED] = "[not sampled]"};
    *profile = (struct profile){.flags = flags, .groups = arena_alloc(sizeof *profile->groups)};
    profile->waits = arena_alloc(sizeof *profile->waits);
    profile->waits->needs_all_wakers = flags & PROFILE_WAITS;
    for (size_t i = 0; i < COUNT_OF(pseudo_functions); i++) {
        APPEND(&profile->functions, struct profile_function)->name = pseudo_functions[i];
        APPEND(&profile->sites, struct profile_site)->function = (uint32_t)i;
    }
    APPEND(&profile->levels, struct profile_level);
    APPEND(&profile->modules, struct profile_module)->name = "";
    APPEND(&profile->threads, struct profile_thread)->name = "[unknown]";
    APPEND(&profile->phases, struct profile_phase)->name = "";
    APPEND(&profile->locks, struct profile_lock)->name = "";
    APPEND(&profile->files, struct profile_file)->path = "";
    APPEND(&profile->nodes, struct profile_node);
}

void profile_free(struct profile *profile)
{
    struct vector *vectors[] = {&profile->modules,        &profile->functions, &profile->nodes,
                                &profile->sites,          &profile->levels,    &profile->threads,
                                &profile->phases,         &profile->locks,     &profile->tallies,
                                &profile->arcs,           &profile->intervals, &profile->counters,
                                &profile->processes,      &profile->files,     &profile->peaks,
                                &profile->lock_intervals, &profile->moments};
    struct table *tables[] = {&profile->module_index, &profile->function_index,
                              &profile->node_index,   &profile->arc_index,
                              &profile->phase_index,  &profile->lock_index,
                              &profile->file_index,   &profile->named_code_index};
    for (size_t i = 1; i < profile->modules.count; i++)
        symbols_close(PROFILE_AT(profile, module, i)->symbols);
    FOR_EACH (struct profile_counter, counter, &profile->counters)
        vector_free(&counter->values);
    FOR_EACH_MEASURE (measure)
        vector_free(&profile->columns[measure]);
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        vector_free(&profile->topics[topic].losses);
    for (size_t i = 0; i < COUNT_OF(vectors); i++)
        vector_free(vectors[i]);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_free(tables[i]);
    waits_free(profile->waits);
    groups_free_all(profile->groups);
    listings_free(&profile->listings);
}

static void add_recording(struct profile *profile, struct namer *namer, struct input *input)
{
    struct names names = names_resolve(profile, namer, input_names(input));
    if (profile->flags & PROFILE_LISTINGS)
        listings_add(&profile->listings, input->path, &input->recording, &input->packed);
    aggregate_recording(profile, &input->recording, &names);
    names_free(&names);
}

/* As with any other selection, the heading still gives the figures of the whole. */
static void leave_out(struct profile *profile, const struct recording *recording)
{
    uint64_t before_ns = profile->recorded_ns;
    aggregate_header(profile, recording);
    profile->left_out[MEASURE_CPU] += profile->recorded_ns - before_ns;
}

/* Its threads may have woken those of the chosen processes. It adds nothing else to the report. */
static void add_for_wakers(struct profile *profile, struct namer *namer, struct input *input)
{
    uint32_t main_module = profile->main_module;
    size_t counter_count = profile->counters.count;
    uint32_t topic_flags = profile->flags & PROFILE_ALL_TOPICS;
    profile->flags &= ~topic_flags;
    add_recording(profile, namer, input);
    profile->flags |= topic_flags;
    profile->main_module = main_module;
    profile->recording_count--;
    while (profile->counters.count > counter_count)
        vector_free(&PROFILE_AT(profile, counter, --profile->counters.count)->values);
}

/* `run` is NULL for a recording by itself. */
static void add_process(struct profile *profile, struct namer *namer, struct input *input,
                        const struct run_files *run, bool outlasts_delay)
{
    struct profile_process process = process_describe(input->path, &input->recording);
    bool is_too_early = outlasts_delay && process_is_in_delay(&process);
    process.is_left_out = profile->selection.processes.count != 0;
    FOR_EACH (const char *const, wanted, &profile->selection.processes)
        process.is_left_out &= !process_matches(&process, *wanted);
    process.first_thread = (uint32_t)profile->threads.count;
    if (run && input->recording.waits)
        profile->flags |= PROFILE_WAITS | PROFILE_TIMELINE;
    if (is_too_early)
        process.is_left_out = true;
    else if (process.is_left_out && profile->waits->needs_all_wakers && input->recording.waits)
        add_for_wakers(profile, namer, input);
    else if (process.is_left_out)
        leave_out(profile, &input->recording);
    else
        add_recording(profile, namer, input);
    process.thread_count = (uint32_t)profile->threads.count - process.first_thread;
    *APPEND(&profile->processes, struct profile_process) = process;
}

static void add_runs(struct profile *profile, const struct run_files *runs, size_t count)
{
    struct namer namer = {.flags = NAMER_FILLS_CACHE |
                                   (profile->flags & PROFILE_LINES ? NAMER_SYSTEM_LINES : 0U)};
    for (size_t i = 0; i < count; i++) {
        bool outlasts_delay = runs[i].count > 1 && folder_outlasts_delay(&runs[i]);
        for (size_t j = 0; j < runs[i].count; j++) {
            struct input input;
            input_open(&input, runs[i].paths[j]);
            add_process(profile, &namer, &input, &runs[i], outlasts_delay);
            input_close(&input);
        }
    }
    namer_free(&namer);
    upgrade_and_link(&profile->processes);
    timeline_align(profile);
    const struct profile_process *processes = profile->processes.items;
    for (size_t i = 0; i < count; processes += runs[i++].count) {
        profile->elapsed_ns += processes_elapsed_ns(processes, runs[i].count);
        if (runs[i].set && !profile->set_size) {
            profile->set_size = runs[i].set_size;
            profile->set_position = runs[i].set_position;
            profile->set_ends_oddly = runs[i].set_ends_oddly;
        }
        profile->other_run_count += runs[i].other_count;
        profile->unreadable = runs[i].unreadable ? runs[i].unreadable : profile->unreadable;
    }
}

static void complete(struct profile *profile, const struct selection *selection)
{
    names_demangle_microsoft(profile);
    FOR_EACH (struct profile_function, function, &profile->functions) {
        function->full_name = function->name;
        function->short_name = function->symbol ? short_name_of(function->name) : function->name;
    }
    aggregate_finish(profile);
    threads_find_start_functions(profile);
    profile->other_runtime = other_runtimes_warning(profile);
    if (profile->topics[TOPIC_HEAP].recording_count)
        profile->topics[TOPIC_HEAP].unseen = other_runtimes_heap_note(profile);
    marks_apply(profile, 1, true);
    if (!selection->threads.count)
        idle_pool_set_apart(profile);
    if (!(profile->flags & PROFILE_UNSELECTED))
        selection_apply(profile, selection);
}

void profile_load_runs(struct profile *profile, const struct run_files *runs, size_t count,
                       uint32_t flags, const struct selection *selection)
{
    selection_range(selection); /* a mistake in it should not wait for the symbols */
    if (selection->critical_path)
        flags = (flags | PROFILE_WAITS | PROFILE_TIMELINE) & ~PROFILE_ALL_TOPICS;
    if (selection_has_range(selection))
        flags = (flags | PROFILE_TIMELINE | PROFILE_MOMENTS) & ~PROFILE_TOPIC(TOPIC_IO);
    profile_init(profile, flags);
    profile->selection.processes = selection->processes;
    profile->selection.interpreter = selection->interpreter;
    add_runs(profile, runs, count);
    complete(profile, selection);
}

void profile_load_input(struct profile *profile, struct namer *namer, struct input *input,
                        const struct selection *selection)
{
    profile_init(profile, 0);
    add_process(profile, namer, input, NULL, false);
    complete(profile, selection);
}

void profile_load_selection(struct profile *profile, const char *const *paths, size_t count,
                            uint32_t flags, const struct selection *selection)
{
    struct run_files *runs = arena_alloc(count * sizeof *runs);
    for (size_t i = 0; i < count; i++)
        runs[i] = folder_expand(paths[i]);
    profile_load_runs(profile, runs, count, flags, selection);
}

void profile_load(struct profile *profile, const char *const *paths, size_t count, uint32_t flags)
{
    profile_load_selection(profile, paths, count, flags, &(struct selection){0});
}
