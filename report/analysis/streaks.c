/* report/analysis/streaks.c: what the searches for runs and for stays share. */
#include "report/analysis/streaks.h"

#include "support/arena.h"

#define MAX_CHANCE 0.01

enum { MIN_SINGLES = 3, SINGLES_SHARE = 8 /* "often" is one streak in so many */ };

bool streak_may_be_chance(struct streak_counts counts, uint64_t samples)
{
    if (counts.singles < MIN_SINGLES || counts.singles < counts.all / SINGLES_SHARE)
        return false;
    double goes_on = 1 - (double)counts.singles / (double)(counts.all + 1);
    double expected = (double)counts.all;
    for (; samples > 1 && expected > MAX_CHANCE; samples--)
        expected *= goes_on;
    return expected > MAX_CHANCE;
}

void streak_path(const struct profile *profile, const struct profile_tally *tally,
                 struct vector *path)
{
    path->count = 0;
    for (uint32_t at = tally->level; at; at = PROFILE_AT(profile, level, at)->parent) {
        const struct profile_site *site = level_site(profile, at);
        const struct profile_function *function = PROFILE_AT(profile, function, site->function);
        if (function->is_own && function->module)
            *APPEND(path, struct profile_site) = *site;
    }
    if (!path->count)
        *APPEND(path, struct profile_site) = *level_site(profile, tally->level);
    struct profile_site *sites = path->items;
    for (size_t low = 0, high = path->count - 1; low < high; low++, high--) {
        struct profile_site inner = sites[low];
        sites[low] = sites[high];
        sites[high] = inner;
    }
}

uint64_t streak_period_ns(const struct profile *profile, uint32_t thread)
{
    const struct profile_process *process =
        process_at(profile, PROFILE_AT(profile, thread, thread)->process);
    return max_u64(process->period_ns, RECORD_STEP_NS);
}

uint64_t streak_unseen_ns(const struct profile *profile, const struct profile_tally *tally,
                          const struct profile_interval *interval)
{
    return tally->flags & RECORD_TALLY_LATE
               ? excess_u64(interval->length_ns, streak_period_ns(profile, tally->thread))
               : 0;
}

void streak_list(const struct stall *streak, struct vector *outermost, struct vector *found)
{
    const struct stall *listed = outermost->items;
    size_t first = outermost->count;
    uint64_t inner_ns = 0;
    while (first && listed[first - 1].thread == streak->thread &&
           listed[first - 1].start_ns >= streak->start_ns)
        inner_ns += listed[--first].length_ns;
    if (inner_ns > streak->length_ns / 2)
        return;
    outermost->count = first;
    *APPEND(outermost, struct stall) = *streak;
    *APPEND(found, struct stall) = *streak;
}
