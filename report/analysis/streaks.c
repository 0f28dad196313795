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
