/* report/load/exact_times.c: divides each thread's time off a core, with its timed waits first.

   Samples lean towards waits when the sampler has to queue for a core. What they gave to a timed
   wait beyond its length goes to the thread's other samples, a period to each at most, and the rest
   is [not sampled]. That lies between the timed waits, as does the CPU time that no sample caught.
 */
#include "report/load/exact_times.h"

#include "report/load/aggregate.h"
#include "report/model/classify.h"
#include "report/model/group.h"
#include "report/model/waits.h"
#include "support/arena.h"

#define MAX_CPU_IN_WAIT_NS UINT64_C(1000000)

/* An amount that is given out exactly, in proportion to weights whose sum is known. */
struct fund {
    uint64_t ns, weight_ns;
};

struct budget {
    struct time_range life;
    uint64_t wall_ns, cpu_ns, timed_ns;
    struct fund in_calls, in_waits; /* CPU time that the timed waits must have held */
    struct fund kept, grown, unsampled;
    uint32_t unsampled_tally; /* its position + 1, or 0 */
};

struct added {
    uint32_t tally;
    struct profile_interval interval;
};

struct divider {
    struct profile *profile;
    struct budget *budgets; /* by thread */
    struct vector added;
};

/* How much of each of its thread's funds an interval may claim. */
struct claims {
    uint64_t kept_ns, grown_ns, unsampled_ns;
};

static uint64_t draw(struct fund *fund, uint64_t weight_ns)
{
    weight_ns = min_u64(weight_ns, fund->weight_ns); /* a damaged recording's sums may wrap */
    uint64_t ns = scale_u64(fund->ns, weight_ns, max_u64(fund->weight_ns, 1));
    fund->ns -= ns;
    fund->weight_ns -= weight_ns;
    return ns;
}

/* Returns what is left of `ns`. */
static uint64_t fill(struct fund *fund, uint64_t ns)
{
    fund->ns = min_u64(ns, fund->weight_ns);
    return ns - fund->ns;
}

static uint64_t in_call_ns(const struct profile_wait *wait)
{
    return min_u64(wait->waited_ns, wait->count * MAX_CPU_IN_WAIT_NS);
}

static struct claims claims_of(const struct profile *profile, const struct profile_tally *tally,
                               const struct profile_interval *interval)
{
    struct stretch stretch = {tally->thread, interval_range(interval)};
    uint64_t outside_ns = waits_outside_ns(profile->waits, stretch);
    uint64_t off_core_ns = excess_u64(interval->times.wall_ns, interval->times.cpu_ns);
    uint32_t process = PROFILE_AT(profile, thread, tally->thread)->process;
    if (interval->is_timed)
        return (struct claims){.unsampled_ns = outside_ns};
    if (tally_may_await_others(profile, tally))
        off_core_ns = scale_u64(off_core_ns, outside_ns, max_u64(interval->length_ns, 1));
    uint64_t grown_ns = min_u64(interval->times.wall_ns, process_at(profile, process)->period_ns);
    return (struct claims){off_core_ns, outside_ns ? grown_ns : 0, 0};
}

static void count_waits(const struct divider *divider, const struct vector *waits)
{
    FOR_EACH (const struct profile_wait, wait, waits) {
        const struct profile_thread *thread = PROFILE_AT(divider->profile, thread, wait->thread);
        struct budget *budget = &divider->budgets[wait->thread];
        if (!thread->system_id) /* it stands for many, whose samples are elsewhere */
            continue;
        if (!budget->timed_ns)
            budget->life = (struct time_range){thread->start_ns, thread->end_ns};
        budget->life = (struct time_range){min_u64(budget->life.from_ns, wait->range.from_ns),
                                           max_u64(budget->life.to_ns, wait->range.to_ns)};
        budget->timed_ns += wait->waited_ns;
        budget->in_calls.weight_ns += in_call_ns(wait);
        budget->in_waits.weight_ns += wait->waited_ns - in_call_ns(wait);
    }
}

static void count_samples(const struct divider *divider, const struct profile_tally *tally)
{
    struct budget *budget = &divider->budgets[tally->thread];
    for (uint32_t i = 0; budget->timed_ns && i < tally->interval_count; i++) {
        const struct profile_interval *interval =
            PROFILE_AT(divider->profile, interval, tally->first_interval + i);
        struct claims claims = claims_of(divider->profile, tally, interval);
        budget->wall_ns += interval->times.wall_ns;
        budget->cpu_ns += interval->times.cpu_ns;
        budget->kept.weight_ns += claims.kept_ns;
        budget->grown.weight_ns += claims.grown_ns;
        budget->unsampled.weight_ns += claims.unsampled_ns;
    }
}

/* The thread's sum stays, unless its waits and its CPU time show that to be too little. */
static void settle(struct budget *budget)
{
    uint64_t known_ns = budget->timed_ns + budget->cpu_ns;
    uint64_t whole_ns = max_u64(budget->wall_ns, min_u64(known_ns, range_ns(budget->life)));
    fill(&budget->in_waits, fill(&budget->in_calls, excess_u64(known_ns, whole_ns)));
    budget->unsampled.ns =
        fill(&budget->grown, fill(&budget->kept, excess_u64(whole_ns, known_ns)));
}

struct profile_tally exact_times_unsampled(struct profile *profile, uint32_t thread)
{
    struct profile_tally tally = {.thread = thread,
                                  .node = aggregate_node(profile, 0, FUNCTION_NOT_SAMPLED, false)};
    if (profile->flags & PROFILE_LINES) {
        tally.level = (uint32_t)profile->levels.count;
        APPEND(&profile->levels, struct profile_level)->site = FUNCTION_NOT_SAMPLED;
    }
    return tally;
}

static void add_interval(struct divider *divider, uint32_t tally, struct profile_interval interval)
{
    if (interval.times.samples || interval.times.wall_ns)
        *APPEND(&divider->added, struct added) = (struct added){tally, interval};
}

/* A thread's clock moves in steps, so it may show during a wait the work that came before. */
static struct profile_interval moved_out_of(const struct profile *profile,
                                            const struct profile_wait *wait,
                                            struct profile_interval interval)
{
    const struct profile_thread *thread = PROFILE_AT(profile, thread, wait->thread);
    bool ran_before = wait->range.from_ns > thread->start_ns;
    if (interval.times.cpu_ns && (ran_before || wait->range.to_ns < thread->end_ns)) {
        interval.start_ns = ran_before ? wait->range.from_ns - 1 : wait->range.to_ns;
        interval.length_ns = 0;
    }
    return interval;
}

/* Spreads an interval over those of its parts that lie between the timed waits. */
static void add_between_waits(struct divider *divider, uint32_t tally,
                              struct profile_interval interval)
{
    const struct vector *singles = &divider->profile->waits->singles;
    struct stretch stretch = {tally_at(divider->profile, tally)->thread, interval_range(&interval)};
    const struct profile_wait *earliest = NULL;
    struct profile_interval gaps = interval; /* as if they were laid end to end */
    FOR_EACH_WAIT (wait, singles, stretch) {
        gaps.length_ns = excess_u64(gaps.length_ns, range_overlap_ns(wait->range, stretch.range));
        earliest = wait;
    }
    if (!earliest || !gaps.length_ns) {
        add_interval(divider, tally,
                     earliest ? moved_out_of(divider->profile, earliest, interval) : interval);
        return;
    }
    struct time_range gap = stretch.range;
    uint64_t end_ns = gaps.start_ns + gaps.length_ns;
    for (const struct profile_wait *wait = NULL; end_ns > gaps.start_ns;) {
        wait = waits_latest(singles, stretch, wait);
        gap.from_ns = wait ? wait->range.to_ns : stretch.range.from_ns;
        if (range_ns(gap)) {
            uint64_t from_ns = excess_u64(end_ns, range_ns(gap));
            struct profile_interval part =
                timeline_clip(&gaps, (struct time_range){from_ns, end_ns});
            part.start_ns = gap.from_ns;
            add_interval(divider, tally, part);
            end_ns = from_ns;
        }
        if (!wait)
            break;
        gap.to_ns = wait->range.from_ns;
    }
}

static void add_unsampled(struct divider *divider, struct stretch stretch, uint64_t ns)
{
    struct profile *profile = divider->profile;
    struct budget *budget = &divider->budgets[stretch.thread];
    if (!ns)
        return;
    if (!budget->unsampled_tally) {
        tally_add(profile, exact_times_unsampled(profile, stretch.thread));
        budget->unsampled_tally = (uint32_t)profile->tallies.count;
    }
    add_between_waits(divider, budget->unsampled_tally - 1,
                      (struct profile_interval){stretch.range.from_ns, range_ns(stretch.range),
                                                .times.wall_ns = ns, .is_summary = true});
}

/* A sample that is not of a timed wait was taken outside it. */
static void trim(const struct profile *profile, uint32_t thread, struct profile_interval *interval)
{
    struct stretch stretch = {thread, interval_range(interval)};
    struct time_range range = stretch.range;
    FOR_EACH_WAIT (wait, &profile->waits->singles, stretch) {
        if (wait->range.to_ns >= range.to_ns)
            range.to_ns = wait->range.from_ns;
        else if (wait->range.from_ns <= range.from_ns)
            range.from_ns = wait->range.to_ns;
    }
    if (!range_ns(range) || !interval->length_ns)
        return;
    interval->start_ns = range.from_ns;
    interval->length_ns = range_ns(range);
}

static void refit(struct divider *divider, size_t position)
{
    struct profile *profile = divider->profile;
    struct profile_tally tally = *tally_at(profile, position);
    struct budget *budget = &divider->budgets[tally.thread];
    struct times sum = {0};
    uint32_t count = 0;
    bool has_time = false;
    bool is_unsampled = PROFILE_AT(profile, node, tally.node)->function == FUNCTION_NOT_SAMPLED;
    if (!budget->timed_ns || !tally.interval_count)
        return;
    for (uint32_t i = 0; i < tally.interval_count; i++) {
        struct profile_interval interval = *PROFILE_AT(profile, interval, tally.first_interval + i);
        struct claims claims = claims_of(profile, &tally, &interval);
        interval.times.wall_ns = interval.times.cpu_ns + draw(&budget->kept, claims.kept_ns) +
                                 draw(&budget->grown, claims.grown_ns);
        add_unsampled(divider, (struct stretch){tally.thread, interval_range(&interval)},
                      draw(&budget->unsampled, claims.unsampled_ns));
        has_time |= interval.times.samples || interval.times.wall_ns;
        if (is_unsampled) { /* store_added gives it back to the tally */
            add_between_waits(divider, (uint32_t)position, interval);
            continue;
        }
        if (!interval.is_timed)
            trim(profile, tally.thread, &interval);
        times_add(&sum, interval.times);
        if (interval.times.samples || interval.times.wall_ns)
            *PROFILE_AT(profile, interval, tally.first_interval + count++) = interval;
    }
    tally_at(profile, position)->interval_count = count;
    tally_set_times(profile, &tally, sum);
    if (!has_time)
        tally_at(profile, position)->node = 0; /* see drop_emptied */
}

/* `tallies` has, for each stack of a wait, its tally's position + 1 or 0. */
static void add_waits(struct divider *divider, const struct vector *waits, uint32_t *tallies)
{
    struct profile *profile = divider->profile;
    FOR_EACH (const struct profile_wait, wait, waits) {
        struct budget *budget = &divider->budgets[wait->thread];
        if (!budget->timed_ns)
            continue;
        uint64_t ns = wait->waited_ns - draw(&budget->in_calls, in_call_ns(wait)) -
                      draw(&budget->in_waits, wait->waited_ns - in_call_ns(wait));
        if (ns && !tallies[wait->stack]) {
            tally_add(profile, wait_stack_of(profile, wait)->tally)->interval_count = 0;
            tallies[wait->stack] = (uint32_t)profile->tallies.count;
        }
        if (ns)
            *APPEND(&divider->added, struct added) = (struct added){
                tallies[wait->stack] - 1,
                {wait->range.from_ns, range_ns(wait->range), .times.wall_ns = ns,
                 .error_us = wait->error_us, .is_summary = wait->waited_ns < range_ns(wait->range),
                 .is_timed = true}};
    }
}

static bool added_before(const void *a, const void *b)
{
    return ((const struct added *)a)->tally < ((const struct added *)b)->tally;
}

static void store_added(struct profile *profile, struct vector *list)
{
    need_memory(vector_sort(list, sizeof(struct added), added_before));
    need_memory(profile->intervals.count + list->count <= UINT32_MAX);
    FOR_EACH (const struct added, added, list) {
        struct profile_tally *tally = tally_at(profile, added->tally);
        struct times times = tally_times(profile, tally);
        if (!tally->interval_count++)
            tally->first_interval = (uint32_t)profile->intervals.count;
        *APPEND(&profile->intervals, struct profile_interval) = added->interval;
        times_add(&times, added->interval.times);
        tally_set_times(profile, tally, times);
    }
}

static void drop_emptied(struct profile *profile)
{
    size_t kept = 0;
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        if (tally->node)
            *tally_at(profile, kept++) = *tally;
    profile->tallies.count = kept;
}

void exact_times_apply(struct profile *profile)
{
    struct profile_waits *waits = profile->waits;
    if (waits->are_in_tallies || !waits->stacks.count)
        return;
    waits->are_in_tallies = true;
    struct vector budgets = {0};
    struct vector tallies = {0};
    struct divider divider = {
        profile, must_extend(&budgets, profile->threads.count, sizeof(struct budget)), {0}};
    count_waits(&divider, &waits->singles);
    count_waits(&divider, &waits->sums);
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        count_samples(&divider, tally);
    FOR_EACH (struct budget, budget, &budgets)
        settle(budget);
    for (size_t i = 0, count = profile->tallies.count; i < count; i++)
        refit(&divider, i);
    for (uint32_t i = 0; i < budgets.count; i++)
        add_unsampled(&divider, (struct stretch){i, divider.budgets[i].life},
                      divider.budgets[i].unsampled.ns);
    must_extend(&tallies, waits->stacks.count, sizeof(uint32_t));
    add_waits(&divider, &waits->singles, tallies.items);
    add_waits(&divider, &waits->sums, tallies.items);
    store_added(profile, &divider.added);
    drop_emptied(profile);
    classify_stacks(profile);
    profile_sum(profile);
    vector_free(&divider.added);
    vector_free(&tallies);
    vector_free(&budgets);
}
