/* report/analysis/unbroken_runs.c: follows the user's functions from one wait to the next. */
#include "report/analysis/unbroken_runs.h"

#include "support/arena.h"

struct open_run {
    struct stall stall;
    uint64_t earlier_unseen_ns; /* the finder's, at its start */
    uint32_t place;
    uint64_t period_ns; /* the longest that its samples had; a run hands it outward as it ends */
};

static void close_runs(struct run_finder *finder, size_t kept)
{
    while (finder->open.count > kept) {
        struct open_run *open = (struct open_run *)finder->open.items + --finder->open.count;
        struct stall *run = &open->stall;
        uint64_t period_ns = open->period_ns;
        if (finder->open.count)
            open[-1].period_ns = max_u64(open[-1].period_ns, period_ns);
        run->length_ns = excess_u64(finder->end_ns, run->start_ns);
        run->error_ns += period_ns * 3 / 2;
        uint64_t seen_ns = excess_u64(run->length_ns, finder->unseen_ns - open->earlier_unseen_ns);
        struct streak_counts *counts = ITEM_AT(&finder->places, open->place, struct streak_counts);
        if (!finder->found) {
            counts->all++;
            counts->singles += seen_ns <= period_ns * 3 / 2;
        } else if (seen_ns >= RUN_MIN_PERIODS * period_ns &&
                   !streak_may_be_chance(*counts, seen_ns / period_ns)) {
            streak_list(run, &finder->outermost, finder->found);
        }
    }
}

/* How many of the open runs the step continues. */
static size_t count_continued(const struct run_finder *finder, const struct streak_step *step)
{
    const struct open_run *open = finder->open.items;
    size_t most = (size_t)min_u64(finder->open.count, finder->path->count);
    if (!most || step->start_ns > finder->end_ns + 2 * RECORD_STEP_NS ||
        open->stall.phase != step->tally->phase)
        return 0;
    size_t depth = (size_t)min_u64(finder->kept, most);
    while (depth < most && open[depth].place == finder->path->frames[depth].place)
        depth++;
    return depth;
}

void run_finder_add(struct run_finder *finder, const struct streak_step *step)
{
    const struct streak_path *path = finder->path;
    finder->kept = (size_t)min_u64(finder->kept, path->kept);
    if (step->is_wait)
        return;
    close_runs(finder, count_continued(finder, step));
    for (size_t depth = finder->open.count; depth < path->count; depth++)
        *APPEND(&finder->open, struct open_run) =
            (struct open_run){{.start_ns = step->start_ns,
                               .error_ns = step->error_ns,
                               .thread = step->tally->thread,
                               .phase = step->tally->phase,
                               .function = path->frames[depth].site->function,
                               .call = streak_call(path, depth)},
                              finder->unseen_ns,
                              path->frames[depth].place,
                              0};
    finder->kept = path->count;
    struct open_run *innermost = (struct open_run *)finder->open.items + finder->open.count - 1;
    innermost->period_ns = max_u64(innermost->period_ns, step->own_period_ns);
    finder->unseen_ns += step->error_ns;
    finder->end_ns = step->start_ns + step->length_ns;
}

void run_finder_end_pass(struct run_finder *finder)
{
    close_runs(finder, 0);
}

void run_finder_free(struct run_finder *finder)
{
    vector_free(&finder->open);
    vector_free(&finder->outermost);
    vector_free(&finder->places);
}
