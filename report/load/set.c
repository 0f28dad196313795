/* report/load/set.c: sorts a bundle's recordings into runs, and chooses among those. */
#include "report/load/set.h"

#include "base/bytes.h"
#include "report/load/bundle.h"
#include "report/load/read.h"
#include "support/arena.h"

/* Enough of a recording to hold its process record. */
enum { START_BYTES = 8 * RECORD_BLOCK_BYTES };

bool set_peek(const char *path, struct profile_process *process, uint64_t *cpu_ns)
{
    struct host_file file;
    struct recording recording;
    if (input_read(&file, path, START_BYTES))
        return false;
    bool is_recording = recording_peek(&recording, file.bytes, file.size);
    if (is_recording)
        *process = process_describe(path, &recording);
    if (is_recording && cpu_ns)
        *cpu_ns += excess_u64(recording.header->process_cpu_ns, recording.header->sampler_cpu_ns);
    host_unmap(&file);
    return is_recording;
}

/* The product weighs a change in CPU time and one in elapsed time alike, by their shares. The time
   added to each keeps a step of the clock from deciding. Sets *first to the run's first process. */
static double slowness(const struct run_files *run, struct profile_process *first)
{
    const double steady_ns = 1e8;
    struct vector processes = {0};
    uint64_t cpu_ns = 0;
    struct profile_process *items = must_extend(&processes, run->count, sizeof *items);
    for (size_t i = 0; i < run->count; i++)
        set_peek(run->paths[i], &items[i], &cpu_ns);
    *first = items[0];
    processes_link(&processes);
    uint64_t elapsed_ns = processes_elapsed_ns(processes.items, processes.count);
    vector_free(&processes);
    return ((double)cpu_ns + steady_ns) * ((double)elapsed_ns + steady_ns);
}

size_t set_failed_children(const struct run_files *run)
{
    size_t count = 0;
    struct profile_process child;
    for (size_t i = 1; i < run->count; i++)
        count += set_peek(run->paths[i], &child, NULL) &&
                 (process_is_cut_short(&child) || child.record.status);
    return count;
}

/* Returns the position of the run that a set stands for: the fastest, or the last if that `is_odd`,
   which means that it ended differently from the first. */
static size_t choose_run(const struct run_files *runs, size_t count, struct profile_process *last,
                         bool *is_odd)
{
    size_t fastest = 0;
    double least = slowness(&runs[0], last);
    const struct profile_process first = *last;
    for (size_t i = 1; i < count; i++) {
        double own = slowness(&runs[i], last);
        fastest = own < least ? i : fastest;
        least = own < least ? own : least;
    }
    bool ended_alike = last->state == first.state && last->record.status == first.record.status &&
                       set_failed_children(&runs[count - 1]) == set_failed_children(&runs[0]);
    *is_odd = !ended_alike;
    return ended_alike ? fastest : count - 1;
}

const char *set_add_bundle(struct vector *bundles, const char *path)
{
    struct vector members = {0};
    const char *problem = bundle_list(path, &members);
    if (!members.count)
        return problem;
    size_t count = ((const struct bundle_member *)members.items)[members.count - 1].run + 1;
    struct run_files *runs = arena_alloc(count * sizeof *runs);
    const char **paths = arena_alloc(members.count * sizeof *paths);
    FOR_EACH (const struct bundle_member, member, &members) {
        if (!runs[member->run].count++)
            runs[member->run].paths = paths;
        *paths++ = member->path;
    }
    vector_free(&members);
    struct bundled *bundled = APPEND(bundles, struct bundled);
    bool is_odd = false;
    size_t position = choose_run(runs, count, &bundled->last, &is_odd);
    bundled->last.path = path;
    bundled->files = (struct run_files){.paths = runs[position].paths,
                                        .count = runs[position].count,
                                        .bundle = path,
                                        .set = count > 1 ? runs : NULL,
                                        .set_size = count > 1 ? count : 0,
                                        .set_position = position,
                                        .set_ends_oddly = is_odd};
    return NULL;
}
