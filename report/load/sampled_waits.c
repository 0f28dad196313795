/* report/load/sampled_waits.c: lays each waiting interval beside its thread's timed waits. */
#include "report/load/sampled_waits.h"

#include "base/search.h"
#include "report/model/waits.h"
#include "support/arena.h"

/* How far a child's last recorded moment may be from the closing of its handles. */
enum { CHILD_END_SLACK_NS = 50000000 };

struct child_end {
    uint32_t parent, child; /* positions of processes */
    uint64_t moment_ns;
};

struct matcher {
    struct profile *profile;
    uint64_t *best_ns;        /* by stack: the longest overlap with an interval so far */
    struct vector child_ends; /* in order */
    struct vector added;      /* of struct profile_wait */
};

static bool end_before(const void *first, const void *second)
{
    const struct child_end *a = first;
    const struct child_end *b = second;
    return a->parent != b->parent ? a->parent < b->parent : a->moment_ns < b->moment_ns;
}

static struct vector child_ends_of(const struct profile *profile)
{
    struct vector ends = {0};
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *child = process_at(profile, i);
        if (child->parent && child->state != PROCESS_DETACHED)
            *APPEND(&ends, struct child_end) =
                (struct child_end){child->parent - 1, i, process_to_ns(child)};
    }
    need_memory(vector_sort(&ends, sizeof(struct child_end), end_before));
    return ends;
}

/* Takes the child that ended nearest to the wait's end, and after its start. */
static bool infer_waker(const struct matcher *matcher, struct profile_wait *wait)
{
    const struct child_end *ends = matcher->child_ends.items;
    uint64_t end_ns = wait->range.to_ns;
    struct child_end wanted = {PROFILE_AT(matcher->profile, thread, wait->thread)->process, 0,
                               end_ns};
    size_t next = COUNT_WHILE(i, matcher->child_ends.count, end_before(&ends[i], &wanted));
    const struct child_end *best = NULL;
    uint64_t best_ns = CHILD_END_SLACK_NS + wait->error_us * UINT64_C(1000);
    for (size_t i = next - (next != 0); i <= next && i < matcher->child_ends.count; i++) {
        uint64_t apart_ns = max_u64(ends[i].moment_ns, end_ns) - min_u64(ends[i].moment_ns, end_ns);
        if (ends[i].parent == wanted.parent && ends[i].moment_ns > wait->range.from_ns &&
            process_from_ns(process_at(matcher->profile, ends[i].child)) < end_ns &&
            apart_ns <= best_ns) {
            best = &ends[i];
            best_ns = apart_ns;
        }
    }
    if (!best)
        return false;
    wait->outcome = RECORD_WAIT_PROCESS_ENDED;
    wait->is_inferred = true;
    wait->waker = waker_at_end_of(matcher->profile, best->child, end_ns);
    return true;
}

/* Copies the levels of a sample that lie below the user's code to below `own_level`: the sample may
   be of a wait at another line. */
static uint32_t graft(struct profile *profile, uint32_t level, uint32_t own_level)
{
    uint32_t owner = PROFILE_AT(profile, level, level)->owner;
    if (!owner || !own_level || owner == own_level)
        return level;
    uint32_t depth = 0;
    for (uint32_t at = level; at != owner; at = PROFILE_AT(profile, level, at)->parent)
        depth++;
    uint32_t first = (uint32_t)profile->levels.count;
    must_extend(&profile->levels, depth, sizeof(struct profile_level));
    for (uint32_t i = depth; i--; level = PROFILE_AT(profile, level, level)->parent)
        *PROFILE_AT(profile, level, first + i) = (struct profile_level){
            i ? first + i - 1 : own_level, PROFILE_AT(profile, level, level)->site, own_level};
    return depth ? first + depth - 1 : own_level;
}

static void lend_frames(const struct matcher *matcher, const struct profile_wait *wait,
                        const struct profile_tally *tally, uint64_t overlap_ns)
{
    const struct profile *profile = matcher->profile;
    struct profile_tally *own =
        &((struct wait_stack *)profile->waits->stacks.items)[wait->stack].tally;
    if (overlap_ns <= matcher->best_ns[wait->stack] ||
        PROFILE_AT(profile, node, own->node)->owner !=
            PROFILE_AT(profile, node, tally->node)->owner)
        return;
    matcher->best_ns[wait->stack] = overlap_ns;
    own->node = tally->node;
    own->level = tally->level;
    own->call = tally->call ? tally->call : PROFILE_AT(profile, node, tally->node)->function;
}

/* A wait that was not timed is added only if it has a waker, and only where no timed one is. */
static bool add_untimed(struct matcher *matcher, const struct profile_tally *tally,
                        struct stretch stretch, uint64_t error_ns)
{
    struct profile_waits *waits = matcher->profile->waits;
    FOR_EACH_WAIT (timed, &waits->singles, stretch) {
        if (timed->range.to_ns + error_ns < stretch.range.to_ns) {
            stretch.range.from_ns = timed->range.to_ns;
            break;
        }
        stretch.range.to_ns = timed->range.from_ns;
    }
    struct profile_wait wait = {.thread = stretch.thread,
                                .stack = (uint32_t)waits->stacks.count,
                                .range = stretch.range,
                                .waited_ns = range_ns(stretch.range),
                                .count = 1,
                                .error_us = (uint32_t)min_u64(error_ns / 1000 + 1, UINT32_MAX)};
    if (wait.waited_ns <= error_ns || !(tally->flags & RECORD_TALLY_WAITING) ||
        !infer_waker(matcher, &wait))
        return false;
    *APPEND(&waits->stacks, struct wait_stack) = (struct wait_stack){
        *tally, PROFILE_AT(matcher->profile, level, tally->level)->owner, false};
    *APPEND(&matcher->added, struct profile_wait) = wait;
    return true;
}

/* Of the waits in the sample's function, the one that fills most of its interval. */
static void lend_to_likeliest(const struct matcher *matcher, const struct profile_tally *tally,
                              struct stretch stretch)
{
    const struct profile *profile = matcher->profile;
    const struct profile_node *nodes = profile->nodes.items;
    const struct vector *lists[] = {&profile->waits->singles, &profile->waits->sums};
    const struct profile_wait *best = NULL;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH_WAIT (wait, lists[i], stretch)
            if (nodes[wait_stack_of(profile, wait)->tally.node].owner == nodes[tally->node].owner &&
                (!best || wait_ns_in(wait, stretch.range) > wait_ns_in(best, stretch.range)))
                best = wait;
    if (best)
        lend_frames(matcher, best, tally, wait_ns_in(best, stretch.range));
}

static void note_first_wait(const struct profile *profile, uint32_t thread,
                            const struct profile_interval *interval, uint64_t error_ns)
{
    struct thread_origin *origin = (struct thread_origin *)profile->waits->origins.items + thread;
    uint64_t from_ns =
        process_from_ns(process_at(profile, PROFILE_AT(profile, thread, thread)->process));
    bool is_first = origin->woken_ns
                        ? interval->goes_on && interval->start_ns <= origin->woken_ns + error_ns
                        : interval->start_ns <= from_ns + error_ns;
    if (is_first && !origin->creator && !interval->is_summary)
        origin->woken_ns = interval_range(interval).to_ns;
}

static void match_interval(struct matcher *matcher, const struct profile_tally *tally,
                           struct profile_interval *interval)
{
    const struct profile *profile = matcher->profile;
    struct stretch stretch = {tally->thread, interval_range(interval)};
    uint64_t period_ns =
        process_at(profile, PROFILE_AT(profile, thread, tally->thread)->process)->period_ns;
    uint64_t error_ns = max_u64(interval->error_us * UINT64_C(1000), period_ns);
    FOR_EACH_WAIT (wait, &profile->waits->singles, stretch) {
        uint64_t ns = wait_ns_in(wait, stretch.range);
        if (ns > interval->length_ns / 2 || ns >= period_ns)
            lend_frames(matcher, wait, tally, ns);
    }
    bool is_explained = waits_explain(profile, stretch, error_ns);
    interval->is_timed = is_explained || add_untimed(matcher, tally, stretch, error_ns);
    if (!(tally->flags & RECORD_TALLY_WAITING))
        return;
    if (is_explained)
        lend_to_likeliest(matcher, tally, stretch);
    else
        note_first_wait(profile, tally->thread, interval, error_ns);
}

/* The outermost library function under the program's last, or 0. */
static uint32_t library_call(const struct profile *profile, uint32_t node)
{
    uint32_t call = 0;
    for (; node && node_function(profile, node)->is_library;
         node = PROFILE_AT(profile, node, node)->parent)
        call = PROFILE_AT(profile, node, node)->function;
    return node ? call : 0;
}

/* Overlapped reads, and job objects, report to ports and events. */
static bool may_be_for_pipe(const struct profile_wait *wait)
{
    return wait->kind == RECORD_WAIT_FOR_PORT || wait->kind == RECORD_WAIT_FOR_EVENT ||
           wait->kind == RECORD_WAIT_FOR_SEVERAL || wait->kind == RECORD_WAIT_FOR_OTHER;
}

static uint32_t add_stand_in(struct profile *profile, enum record_wait_kind kind)
{
    const char *name = arena_format("[%s]", wait_kind_name(kind));
    *APPEND(&profile->functions, struct profile_function) = (struct profile_function){
        .name = name, .full_name = name, .short_name = name, .is_library = true};
    return (uint32_t)profile->functions.count - 1;
}

/* A wait that no sample caught takes the call of another of its kind in the same function; a sleep,
   that of any other plain sleep; or else a name such as [event]. */
static void name_unsampled(struct profile *profile)
{
    struct wait_stack *stacks = profile->waits->stacks.items;
    const struct vector *lists[] = {&profile->waits->singles, &profile->waits->sums};
    uint32_t stand_ins[RECORD_WAIT_KINDS] = {0};
    struct table calls = {0};
    FOR_EACH (const struct profile_wait, wait, lists[0]) {
        const struct profile_tally *tally = &stacks[wait->stack].tally;
        if (!tally->call || wait->error_us)
            continue;
        *pair_value(&calls, tally_owner(profile, tally), wait->kind) = tally->call;
        if (wait->kind == RECORD_WAIT_FOR_TIME && stacks[wait->stack].is_direct)
            stand_ins[wait->kind] = tally->call;
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        FOR_EACH (const struct profile_wait, wait, lists[i]) {
            struct profile_tally *tally = &stacks[wait->stack].tally;
            if (!tally->call)
                tally->call = pair_find(&calls, tally_owner(profile, tally), wait->kind);
            if (!tally->call && !stand_ins[wait->kind])
                stand_ins[wait->kind] = add_stand_in(profile, wait->kind);
            if (!tally->call)
                tally->call = stand_ins[wait->kind];
        }
    }
    table_free(&calls);
}

void sampled_waits_match(struct profile *profile)
{
    struct profile_waits *waits = profile->waits;
    struct vector list = {0};
    struct matcher matcher = {.profile = profile,
                              .best_ns =
                                  must_extend(&list, waits->stacks.count + 1, sizeof(uint64_t)),
                              .child_ends = child_ends_of(profile)};
    FOR_EACH (struct wait_stack, stack, &waits->stacks) {
        stack->own_level = PROFILE_AT(profile, level, stack->tally.level)->owner;
        stack->tally.call = library_call(profile, stack->tally.node);
        stack->is_direct = !stack->tally.call;
    }
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        if (!tally_mostly_waits(profile, tally) || tally_is_signalling(profile, tally))
            continue;
        for (uint32_t i = 0; i < tally->interval_count; i++)
            match_interval(&matcher, tally,
                           PROFILE_AT(profile, interval, tally->first_interval + i));
    }
    FOR_EACH (struct wait_stack, stack, &waits->stacks)
        stack->tally.level = graft(profile, stack->tally.level, stack->own_level);
    FOR_EACH (struct profile_wait, wait, &waits->singles)
        if (wait->outcome == RECORD_WAIT_UNKNOWN && may_be_for_pipe(wait) &&
            tally_may_await_others(profile, &wait_stack_of(profile, wait)->tally))
            infer_waker(&matcher, wait);
    FOR_EACH (const struct profile_wait, wait, &matcher.added)
        *APPEND(&waits->singles, struct profile_wait) = *wait;
    if (matcher.added.count)
        waits_sort(&waits->singles);
    name_unsampled(profile);
    vector_free(&matcher.added);
    vector_free(&matcher.child_ends);
    vector_free(&list);
}
