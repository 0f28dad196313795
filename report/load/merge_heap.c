/* report/load/merge_heap.c: adds a recording's allocations to the profile, as tallies. */
#include "base/bytes.h"
#include "report/load/merge.h"
#include "report/model/classify.h"
#include "support/arena.h"

#include <string.h>

#define LIVE_BYTES_NAME "live heap"

static bool is_allocator(const struct profile *profile, const struct profile_function *function)
{
    static const char *const prefixes[] = {"_Znw",
                                           "_Zna",
                                           "??2@",
                                           "??_U@",
                                           "operator new",
                                           "__wrap__Zn",
                                           "__mingw_aligned_",
                                           "_aligned_",
                                           "__gnu_cxx::aligned_alloc",
                                           "_ZN9__gnu_cxxL13aligned_alloc"};
    static const char *const names[] = {"malloc",
                                        "calloc",
                                        "realloc",
                                        "recalloc",
                                        "strdup",
                                        "wcsdup",
                                        "mbsdup",
                                        "expand",
                                        "malloc_base",
                                        "calloc_base",
                                        "realloc_base",
                                        "recalloc_base",
                                        "msvcrt_heap_alloc",
                                        "msvcrt_heap_realloc",
                                        "aligned_alloc",
                                        "mm_malloc"};
    const char *symbol = function->symbol;
    if (!symbol)
        return classify_is_library_module(PROFILE_AT(profile, module, function->module));
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(symbol + (*symbol == '_'), names[i]) == 0)
            return true;
    return false;
}

/* Gives an allocation to the allocator's caller, if its stack reaches one. */
static void leave_allocators(const struct profile *profile, struct profile_tally *tally)
{
    const struct profile_node *nodes = profile->nodes.items;
    while (nodes[tally->node].parent &&
           is_allocator(profile, PROFILE_AT(profile, function, nodes[tally->node].function))) {
        tally->node = nodes[tally->node].parent;
        tally->level = PROFILE_AT(profile, level, tally->level)->parent;
    }
}

/* What is left to share out of a site's exact figures, and of its tallies' estimates of them. */
struct site_rest {
    const struct record_heap_site *site;
    struct heap_cost exact, estimated;
};

/* The last of a site's tallies takes all that is left, so that they add up exactly. */
static uint64_t take_share(uint64_t *exact, uint64_t *estimated, uint64_t part)
{
    part = min_u64(part, *estimated); /* a recording that is being written may have grown */
    uint64_t share = *estimated ? min_u64(scale_u64(*exact, part, *estimated), *exact) : *exact;
    *exact -= share;
    *estimated -= part;
    return share;
}

static void add_cost(struct merge *merge, const struct record_heap_site *site, uint32_t frame,
                     uint32_t flags, struct heap_cost cost)
{
    struct profile *profile = merge->profile;
    struct profile_tally *tally = merge_backtrace(merge, site->thread, frame, site->phase, flags);
    leave_allocators(profile, tally);
    *APPEND(&profile->heap_costs, struct heap_cost) = cost;
    tally->heap = (uint32_t)profile->heap_costs.count;
}

static void add_tally(struct merge *merge, struct site_rest *rest,
                      const struct record_heap_tally *tally)
{
    struct heap_cost cost = {
        .allocations =
            take_share(&rest->exact.allocations, &rest->estimated.allocations, tally->allocations),
        .bytes = take_share(&rest->exact.bytes, &rest->estimated.bytes, tally->bytes)};
    /* Scaled alike, so that no more is live than was allocated. */
    uint64_t peak_bytes = record_heap_tally_peak(merge->recording->heap, tally);
    uint64_t bytes = max_u64(tally->bytes, 1);
    uint64_t blocks = max_u64(tally->allocations, 1);
    bool is_whole = !(merge->recording->heap->flags & RECORD_HEAP_SAMPLED);
    cost.peak_bytes =
        is_whole ? peak_bytes : scale_u64(min_u64(peak_bytes, bytes), cost.bytes, bytes);
    cost.leaked_bytes = is_whole ? tally->live_bytes
                                 : scale_u64(min_u64(tally->live_bytes, bytes), cost.bytes, bytes);
    cost.leaked_blocks =
        is_whole ? tally->live_blocks
                 : scale_u64(min_u64(tally->live_blocks, blocks), cost.allocations, blocks);
    add_cost(merge, rest->site, tally->frame, tally->flags, cost);
}

static void add_tallies(struct merge *merge)
{
    const struct recording *recording = merge->recording;
    struct vector list = {0};
    struct table by_id = {0};
    struct site_rest *rests = must_extend(&list, recording->heap_sites.count + 1, sizeof *rests);
    for (uint32_t i = 0; i < recording->heap_sites.count; i++) {
        const struct record_heap_site *site = recording_heap_site(recording, i);
        rests[i + 1] = (struct site_rest){
            .site = site, .exact = {.allocations = site->allocations, .bytes = site->bytes}};
        *pair_value(&by_id, 0, site->id) = i + 1;
    }
    for (size_t i = 0; i < recording->heap_tallies.count; i++) {
        const struct record_heap_tally *tally = recording_heap_tally(recording, i);
        struct site_rest *rest = &rests[pair_find(&by_id, 0, tally->site)];
        rest->estimated.allocations += tally->allocations;
        rest->estimated.bytes += tally->bytes;
    }
    for (size_t i = 0; i < recording->heap_tallies.count; i++) {
        const struct record_heap_tally *tally = recording_heap_tally(recording, i);
        struct site_rest *rest = &rests[pair_find(&by_id, 0, tally->site)];
        if (rest->site)
            add_tally(merge, rest, tally);
    }
    FOR_EACH (const struct site_rest, rest, &list)
        if (rest->exact.allocations)
            add_cost(merge, rest->site, 0, 0, rest->exact);
    table_free(&by_id);
    vector_free(&list);
}

static bool is_earlier(const void *a, const void *b)
{
    return ((const struct counter_value *)a)->moment_ns <
           ((const struct counter_value *)b)->moment_ns;
}

/* A level's highest bytes stand just before it, so that a short peak is drawn too. */
static void add_live_bytes(const struct merge *merge)
{
    const struct recording *recording = merge->recording;
    uint64_t end_ns = process_end_ns(recording);
    struct profile_counter *counter = APPEND(&merge->profile->counters, struct profile_counter);
    *counter = (struct profile_counter){.name = LIVE_BYTES_NAME,
                                        .process = (uint32_t)merge->profile->processes.count,
                                        .is_bytes = true};
    for (size_t i = 0; i < recording->heap_levels.count; i++) {
        const struct record_heap_level *level = recording_heap_level(recording, i);
        uint64_t moment_ns = min_u64(level->moment_ns, end_ns);
        *APPEND(&counter->values, struct counter_value) =
            (struct counter_value){excess_u64(moment_ns, 1), level->highest_bytes};
        *APPEND(&counter->values, struct counter_value) =
            (struct counter_value){moment_ns, level->live_bytes};
    }
    need_memory(vector_sort(&counter->values, sizeof(struct counter_value), is_earlier));
}

void merge_heap(struct merge *merge)
{
    const struct record_heap *heap = merge->recording->heap;
    struct profile_heap *sum = &merge->profile->heap;
    if (!heap)
        return;
    sum->recording_count++;
    sum->is_sampled |= (heap->flags & RECORD_HEAP_SAMPLED) != 0;
    sum->lost_allocations += heap->lost_allocations;
    sum->lost_blocks += heap->lost_blocks;
    sum->lost_frees += heap->lost_frees;
    add_tallies(merge);
    if (merge->profile->flags & PROFILE_TIMELINE)
        add_live_bytes(merge);
}
