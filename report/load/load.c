/* report/load/load.c: reads, names and aggregates each recording in turn. */
#include "report/load/load.h"

#include "report/load/aggregate.h"
#include "report/load/selection.h"
#include "report/model/short_name.h"
#include "report/model/timeline.h"
#include "support/arena.h"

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
    profile->left_out_ns += profile->recorded_ns - before_ns;
}

static void add_process(struct profile *profile, struct namer *namer, struct input *input)
{
    const char *wanted = profile->selection.process;
    struct profile_process process = process_describe(input->path, &input->recording);
    process.is_left_out = wanted && !process_matches(&process, wanted);
    process.first_thread = (uint32_t)profile->threads.count;
    if (process.is_left_out)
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
        for (size_t j = 0; j < runs[i].count; j++) {
            struct input input;
            input_open(&input, runs[i].paths[j]);
            add_process(profile, &namer, &input);
            input_close(&input);
        }
    }
    namer_free(&namer);
    processes_link(&profile->processes);
    timeline_align(profile);
    const struct profile_process *processes = profile->processes.items;
    for (size_t i = 0; i < count; processes += runs[i++].count) {
        profile->elapsed_ns += processes_elapsed_ns(processes, runs[i].count);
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
    aggregate_sums(profile);
    selection_apply(profile, selection);
}

void profile_load_runs(struct profile *profile, const struct run_files *runs, size_t count,
                       uint32_t flags, const struct selection *selection)
{
    selection_range(selection); /* a mistake in it should not wait for the symbols */
    if (selection_has_range(selection))
        flags = (flags | PROFILE_TIMELINE) & ~(uint32_t)(PROFILE_HEAP | PROFILE_LOCKS);
    profile_init(profile, flags);
    profile->selection.process = selection->process;
    add_runs(profile, runs, count);
    complete(profile, selection);
}

void profile_load_input(struct profile *profile, struct namer *namer, struct input *input,
                        const struct selection *selection)
{
    profile_init(profile, 0);
    add_process(profile, namer, input);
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
