/* report/analysis/busy_in.c: sums a thread's intervals in a stretch by function, and picks one. */
#include "report/analysis/busy_in.h"

#include "base/search.h"
#include "report/model/waits.h"
#include "support/arena.h"
#include "support/sort.h"

struct span {
    struct time_range range;
    uint64_t ns;       /* all of `range`, but for a sum of short waits */
    uint64_t reach_ns; /* the latest end of this and the thread's earlier spans */
    uint32_t thread, node;
    uint32_t waits_in;
};

static bool is_pseudo(uint32_t function)
{
    return function > FUNCTION_UNKNOWN && function <= FUNCTION_NOT_SAMPLED;
}

static void add_span(struct busy_index *index, const struct profile_tally *tally,
                     struct time_range range, uint64_t ns, uint32_t waits_in)
{
    const struct profile_node *leaf = PROFILE_AT(index->profile, node, tally->node);
    if (ns && (leaf->parent || !is_pseudo(leaf->function)))
        *APPEND(&index->spans, struct span) =
            (struct span){.range = range,
                          .ns = ns,
                          .thread = tally->thread,
                          .node = is_pseudo(leaf->function) ? leaf->parent : tally->node,
                          .waits_in = waits_in};
}

static void add_timed_waits(struct busy_index *index, const struct vector *waits)
{
    FOR_EACH (const struct profile_wait, wait, waits) {
        const struct profile_tally *tally = &wait_stack_of(index->profile, wait)->tally;
        add_span(index, tally, wait->range, wait->waited_ns, tally->call);
    }
}

static struct sort_key thread_and_start(const void *item, const void *context)
{
    (void)context;
    const struct span *span = item;
    return (struct sort_key){span->thread, span->range.from_ns};
}

struct busy_index busy_index_open(const struct profile *profile)
{
    struct busy_index index = {.profile = profile};
    must_reserve(&index.spans, profile->intervals.count, sizeof(struct span));
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        uint32_t call =
            tally->call ? tally->call : PROFILE_AT(profile, node, tally->node)->function;
        uint32_t waits_in = tally_mostly_waits(profile, tally) ? call : 0;
        for (uint32_t i = 0; i < tally->interval_count; i++) {
            const struct profile_interval *interval =
                PROFILE_AT(profile, interval, tally->first_interval + i);
            if (!interval->is_summary && !interval->is_timed)
                add_span(&index, tally, interval_range(interval), interval->length_ns, waits_in);
        }
    }
    add_timed_waits(&index, &profile->waits->singles);
    add_timed_waits(&index, &profile->waits->sums);
    sort_by_key(&index.spans, sizeof(struct span), thread_and_start, NULL);
    FOR_EACH (struct span, span, &index.spans) {
        bool follows = span != index.spans.items && span[-1].thread == span->thread;
        span->reach_ns = max_u64(span->range.to_ns, follows ? span[-1].reach_ns : 0);
    }
    return index;
}

void busy_index_free(struct busy_index *index)
{
    vector_free(&index->spans);
}

/* The time with one stack, or with one function on the stack. */
struct share {
    uint32_t key, waits_in;
    uint64_t ns;
    uint64_t depth_ns;    /* of a function: its time, weighted by how far it was from the leaf */
    const void *last_add; /* ... the stack that was added last, so that recursion counts once */
};

struct shares {
    struct vector list;
    struct table index;
};

static struct share *share_of(struct shares *shares, uint32_t key, uint32_t waits_in)
{
    return PAIR_ITEM(&shares->index, key, waits_in, &shares->list, struct share, .key = key,
                     .waits_in = waits_in);
}

static size_t first_span(const struct busy_index *index, struct stretch stretch)
{
    const struct span *spans = index->spans.items;
    return COUNT_WHILE(i, index->spans.count,
                       spans[i].thread != stretch.thread
                           ? spans[i].thread < stretch.thread
                           : spans[i].reach_ns <= stretch.range.from_ns);
}

static void add_stacks(struct shares *stacks, const struct busy_index *index,
                       struct stretch stretch)
{
    const struct span *spans = index->spans.items;
    for (size_t i = first_span(index, stretch);
         i < index->spans.count && spans[i].thread == stretch.thread &&
         spans[i].range.from_ns < stretch.range.to_ns;
         i++) {
        uint64_t ns = range_share(spans[i].ns, spans[i].range, stretch.range);
        if (ns)
            share_of(stacks, spans[i].node, spans[i].waits_in)->ns += ns;
    }
}

/* A function has one share for all of its time, and one more for each call that it waited in. */
static void add_functions(struct shares *functions, const struct profile *profile,
                          const struct share *stack)
{
    const struct profile_node *nodes = profile->nodes.items;
    uint32_t node = nodes[stack->key].owner ? nodes[stack->key].owner : stack->key;
    for (uint64_t depth = 0; node; node = nodes[nodes[node].parent].owner, depth++) {
        struct share *share = share_of(functions, nodes[node].function, 0);
        if (share->last_add == stack || is_pseudo(share->key))
            continue;
        share->last_add = stack;
        share->ns += stack->ns;
        share->depth_ns += depth * stack->ns;
        if (stack->waits_in)
            share_of(functions, nodes[node].function, stack->waits_in)->ns += stack->ns;
    }
}

static bool is_better(const struct share *share, const struct share *best, uint64_t whole_ns)
{
    if (share->ns == best->ns)
        return share->depth_ns < best->depth_ns;
    return min_u64(share->ns, best->ns) > whole_ns / 2 ? share->ns < best->ns
                                                       : share->ns > best->ns;
}

struct busy busy_in(const struct busy_index *index, const struct stretch *stretches, size_t count)
{
    struct shares stacks = {0};
    struct shares functions = {0};
    struct busy busy = {0};
    for (size_t i = 0; i < count; i++)
        add_stacks(&stacks, index, stretches[i]);
    FOR_EACH (const struct share, stack, &stacks.list) {
        busy.sampled_ns += stack->ns;
        add_functions(&functions, index->profile, stack);
    }
    const struct share *best = &(struct share){0};
    FOR_EACH (const struct share, share, &functions.list)
        if (!share->waits_in && is_better(share, best, busy.sampled_ns))
            best = share;
    busy.function = best->key;
    busy.ns = best->ns;
    FOR_EACH (const struct share, share, &functions.list)
        if (share->key == busy.function && share->waits_in && share->ns > busy.ns / 2)
            busy.waits_in = share->waits_in;
    vector_free(&stacks.list);
    vector_free(&functions.list);
    table_free(&stacks.index);
    table_free(&functions.index);
    return busy;
}
