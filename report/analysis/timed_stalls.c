/* report/analysis/timed_stalls.c: lists timed waits as stalls, and follows one to its cause. */
#include "report/analysis/timed_stalls.h"

#include "support/arena.h"

enum { MIN_PERIODS = 5 };

struct stall timed_stall_of(const struct profile *profile, const struct profile_wait *wait)
{
    const struct wait_stack *stack = wait_stack_of(profile, wait);
    return (struct stall){.start_ns = wait->range.from_ns,
                          .length_ns = wait->waited_ns,
                          .error_ns = wait->error_us * UINT64_C(1000),
                          .thread = wait->thread,
                          .phase = stack->tally.phase,
                          .function = tally_owner(profile, &stack->tally),
                          .waits_in = stack->tally.call,
                          .call = stack->own_level ? *level_site(profile, stack->own_level)
                                                   : (struct profile_site){0},
                          .is_unfinished = wait->outcome == RECORD_WAIT_UNENDED};
}

const struct profile_wait *timed_wait_of(const struct profile *profile, const struct stall *stall)
{
    const struct profile_wait *wait =
        waits_latest(&profile->waits->singles, stall_stretch(stall), NULL);
    bool is_same = wait && stall->waits_in && wait->range.from_ns == stall->start_ns &&
                   wait->waited_ns == stall->length_ns;
    return is_same ? wait : NULL;
}

void timed_stalls_add(const struct profile *profile, struct vector *waits)
{
    struct stall *kept = waits->items;
    size_t count = 0;
    if (!profile->waits->recording_count)
        return;
    FOR_EACH (const struct stall, wait, waits)
        if (!waits_explain(profile, stall_stretch(wait), wait->error_ns))
            kept[count++] = *wait;
    waits->count = count;
    FOR_EACH (const struct profile_wait, wait, &profile->waits->singles)
        *APPEND(waits, struct stall) = timed_stall_of(profile, wait);
}

/* The limit is about that of sampled waits, so --waits makes the list truer but no longer. */
void timed_stalls_trim(const struct profile *profile, struct vector *waits)
{
    struct stall *kept = waits->items;
    size_t count = 0;
    FOR_EACH (struct stall, stall, waits) {
        const struct profile_wait *wait = timed_wait_of(profile, stall);
        uint32_t process = PROFILE_AT(profile, thread, stall->thread)->process;
        uint64_t least_ns = MIN_PERIODS * process_at(profile, process)->period_ns;
        if (wait && wait_has_waker(wait) && wait->kind != RECORD_WAIT_FOR_MESSAGE &&
            stall->thread == process_threads_at(profile, process)->first)
            stall->is_idle = false;
        if (!wait || stall->length_ns >= min_u64(least_ns, STALL_SURE_NS))
            kept[count++] = *stall;
    }
    waits->count = count;
}

/* The longest of the waits that something else had to end, if those fill most of the stretch. */
static const struct profile_wait *main_wait_in(const struct profile *profile,
                                               struct stretch stretch)
{
    const struct profile_wait *longest = NULL;
    uint64_t sum_ns = 0;
    FOR_EACH_WAIT (wait, &profile->waits->singles, stretch) {
        if (wait->outcome == RECORD_WAIT_TIMED_OUT)
            continue;
        sum_ns += wait_ns_in(wait, stretch.range);
        if (!longest || wait_ns_in(wait, stretch.range) > wait_ns_in(longest, stretch.range))
            longest = wait;
    }
    return sum_ns > range_ns(stretch.range) / 2 ? longest : NULL;
}

struct story story_of(const struct busy_index *index, const struct profile_wait *wait)
{
    const struct profile *profile = index->profile;
    struct story story = {0};
    struct time_range range = {0, UINT64_MAX};
    while (wait && story.count < STORY_MAX_LINKS) {
        struct story_link *link = &story.links[story.count++];
        uint32_t own_level = PROFILE_AT(profile, level, wait->waker.level)->owner;
        link->wait = wait;
        link->call = *level_site(profile, own_level ? own_level : wait->waker.level);
        link->range = range =
            range_common(range, (struct time_range){wait->range.from_ns, wait->waker.moment_ns});
        if (!wait->waker.thread || !range_ns(range))
            break;
        struct stretch stretch = {wait->waker.thread, range};
        link->busy = busy_in(index, &stretch, 1);
        wait = stretch.thread == wait->thread ? NULL : main_wait_in(profile, stretch);
    }
    return story;
}
