/* report/analysis/unbroken_runs.c: follows the user's functions from one wait to the next. */
#include "report/analysis/unbroken_runs.h"

#include "report/analysis/streaks.h"
#include "support/arena.h"

struct open_run {
    struct stall stall;
    uint64_t earlier_unseen_ns; /* the finder's, at its start */
};

static void close_runs(struct run_finder *finder, size_t kept)
{
    while (finder->open.count > kept) {
        const struct open_run *open = (struct open_run *)finder->open.items + --finder->open.count;
        struct stall run = open->stall;
        uint64_t period_ns = streak_period_ns(finder->profile, run.thread);
        uint64_t unseen_ns = finder->unseen_ns - open->earlier_unseen_ns;
        run.length_ns = excess_u64(finder->end_ns, run.start_ns);
        run.error_ns += period_ns * 3 / 2;
        uint64_t seen_ns = excess_u64(run.length_ns, unseen_ns);
        struct streak_counts *counts =
            PAIR_ITEM(&finder->place_index, run.thread, stall_place(&run), &finder->places,
                      struct streak_counts, 0, 0);
        if (!finder->found) {
            counts->all++;
            counts->singles += seen_ns <= period_ns * 3 / 2;
        } else if (seen_ns >= RUN_MIN_PERIODS * period_ns &&
                   !streak_may_be_chance(*counts, seen_ns / period_ns)) {
            streak_list(&run, &finder->outermost, finder->found);
        }
    }
}

void run_finder_add(struct run_finder *finder, const struct profile_tally *tally,
                    const struct profile_interval *interval, const struct vector *path)
{
    if (interval->start_ns > finder->end_ns + 2 * RECORD_STEP_NS)
        close_runs(finder, 0);
    uint64_t unseen_ns = streak_unseen_ns(finder->profile, tally, interval);
    struct stall run = {.start_ns = interval->start_ns,
                        .error_ns = unseen_ns,
                        .thread = tally->thread,
                        .phase = tally->phase};
    for (size_t depth = 0; depth < path->count; depth++) {
        const struct profile_site *site = (const struct profile_site *)path->items + depth;
        const struct open_run *open = finder->open.items;
        run.function = site->function;
        if (depth >= finder->open.count || open[depth].stall.thread != run.thread ||
            open[depth].stall.phase != run.phase ||
            stall_place(&open[depth].stall) != stall_place(&run)) {
            close_runs(finder, depth);
            *APPEND(&finder->open, struct open_run) = (struct open_run){run, finder->unseen_ns};
        }
        run.call = *site;
    }
    close_runs(finder, path->count);
    finder->unseen_ns += unseen_ns;
    finder->end_ns = interval->start_ns + interval->length_ns;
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
    table_free(&finder->place_index);
}
