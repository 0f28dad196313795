/* report/load/merge_heap.c: adds a recording's allocations to the profile, as tallies. */
#include "base/bytes.h"
#include "report/load/merge.h"
#include "report/load/runtime_memory.h"
#include "report/model/moments.h"
#include "support/arena.h"

#include <string.h>

#define LIVE_BYTES_NAME "live heap"

static bool starts_with_one_of(const char *name, const char *const *prefixes, size_t count)
{
    while (count && strncmp(name, prefixes[count - 1], strlen(prefixes[count - 1])) != 0)
        count--;
    return count != 0;
}

static bool is_one_of(const char *name, const char *const *names, size_t count)
{
    while (count && strcmp(name, names[count - 1]) != 0)
        count--;
    return count != 0;
}

/* A function from the user's own source is no allocator, whatever its name; but a replacement of
   operator new is one. A program may use the unreserved names for itself, so those need a library.
 */
static bool is_allocator(const struct profile_function *function)
{
    static const char *const operators[] = {"_Znw",  "_Zna",         "??2@",
                                            "??_U@", "operator new", "__wrap__Zn"};
    static const char *const prefixes[] = {"__mingw_aligned_", "_aligned_",
                                           "__gnu_cxx::aligned_alloc",
                                           "_ZN9__gnu_cxxL13aligned_alloc"};
    static const char *const reserved[] = {"malloc", "calloc", "realloc",
                                           "strdup", "wcsdup", "aligned_alloc"};
    static const char *const unreserved[] = {"recalloc",
                                             "mbsdup",
                                             "expand",
                                             "malloc_base",
                                             "calloc_base",
                                             "realloc_base",
                                             "recalloc_base",
                                             "msvcrt_heap_alloc",
                                             "msvcrt_heap_realloc",
                                             "mm_malloc"};
    const char *symbol = function->symbol;
    if (!symbol)
        return function->is_library && !function->is_named_code;
    if (starts_with_one_of(symbol, operators, COUNT_OF(operators)))
        return true;
    if (function->is_own && function->file)
        return false;
    const char *bare = symbol + (*symbol == '_');
    return starts_with_one_of(symbol, prefixes, COUNT_OF(prefixes)) ||
           is_one_of(bare, reserved, COUNT_OF(reserved)) ||
           ((bare != symbol || !function->is_own) &&
            is_one_of(bare, unreserved, COUNT_OF(unreserved)));
}

/* Gives each allocation to the allocator's caller, if its stack reaches one. */
static void leave_allocators(struct profile *profile)
{
    const struct profile_node *nodes = profile->nodes.items;
    FOR_EACH (struct profile_tally, tally, &profile->tallies) {
        while (tally_amount(profile, tally, MEASURE_COMMITTED) |
                   tally_amount(profile, tally, MEASURE_ALLOCATIONS) |
                   tally_amount(profile, tally, MEASURE_BYTES) &&
               nodes[tally->node].parent && is_allocator(node_function(profile, tally->node))) {
            tally->node = nodes[tally->node].parent;
            tally->level = PROFILE_AT(profile, level, tally->level)->parent;
        }
    }
}

struct allocated {
    uint64_t allocations, bytes;
};

/* What is left to share out of a site's exact figures, and of its tallies' estimates of them. */
struct site_rest {
    const struct record_heap_site *site;
    struct allocated exact, estimated;
};

/* The last of a site's tallies takes all that is left, so that they add up exactly. */
static uint64_t take_share(uint64_t *exact, uint64_t *estimated, uint64_t part)
{
    part = min_u64(part, *estimated); /* a recording that is being written may have grown */
    uint64_t share = *exact == *estimated ? part
                     : part < *estimated  ? min_u64(scale_u64(*exact, part, *estimated), *exact)
                                          : *exact;
    *exact -= share;
    *estimated -= part;
    return share;
}

static const struct profile_tally *add_allocated(struct merge *merge,
                                                 const struct record_heap_site *site,
                                                 uint32_t frame, uint32_t flags,
                                                 struct allocated allocated)
{
    const struct profile_tally *tally =
        merge_backtrace(merge, site->thread, frame, site->phase, flags);
    tally_set(merge->profile, tally, MEASURE_ALLOCATIONS, allocated.allocations);
    tally_set(merge->profile, tally, MEASURE_BYTES, allocated.bytes);
    return tally;
}

/* Scales what is live as what was allocated, so that it is never more. */
static uint64_t scale_live(const struct merge *merge, uint64_t live, uint64_t estimated,
                           uint64_t exact)
{
    return merge->recording->heap->flags & RECORD_HEAP_SAMPLED && exact != estimated
               ? scale_u64(min_u64(live, estimated), exact, max_u64(estimated, 1))
               : live;
}

/* The figures that a heap tally holds. KEPT_BYTES is the runtime's part of those live. */
enum figure { ALLOCATIONS, BYTES, PEAK_BYTES, LIVE_BLOCKS, LIVE_BYTES, KEPT_BYTES, FIGURE_COUNT };

static const enum measure measure_of[FIGURE_COUNT] = {MEASURE_ALLOCATIONS, MEASURE_BYTES,
                                                      MEASURE_PEAK,        MEASURE_LEAKED_BLOCKS,
                                                      MEASURE_LEAKS,       MEASURE_RUNTIME};

/* A copy of a heap tally, since that of a running program changes between one pass and the next. */
struct stack_in_cell {
    uint32_t stack, cell;
    uint64_t figures[FIGURE_COUNT];
};

/* The sum of a site's tallies with one stack. */
struct site_stack {
    uint32_t site, frame, flags;
    uint32_t position; /* of its tally in the profile + 1, or 0 */
    uint32_t held_blocks, blank_blocks;
    uint64_t estimated[FIGURE_COUNT], exact[FIGURE_COUNT];
};

struct site_stacks {
    struct vector list, in_cells;
    struct table index;
    struct runtime_memory runtime;
};

#define STACK_KEY(record) (record)->site, (uint64_t)(record)->frame << 32 | (record)->flags

static struct site_stacks sum_cells(const struct merge *merge)
{
    const struct recording *recording = merge->recording;
    /* An estimate too unsure to have moved the peak may still be the last one. */
    bool peaks_at_end = recording->heap->live_bytes > recording->heap->peak_bytes;
    struct site_stacks stacks = {.runtime = runtime_memory_open(merge)};
    for (size_t i = 0; i < recording->heap_tallies.count; i++) {
        struct record_heap_tally record = *recording_heap_tally(recording, i);
        uint32_t *number = pair_value(&stacks.index, STACK_KEY(&record));
        if (!*number) {
            *APPEND(&stacks.list, struct site_stack) = (struct site_stack){
                .site = record.site, .frame = record.frame, .flags = record.flags};
            *number = (uint32_t)stacks.list.count;
        }
        struct stack_in_cell part = {
            *number - 1,
            record.cell,
            {record.allocations, record.bytes,
             peaks_at_end ? record.live_bytes : record_heap_tally_peak(recording->heap, &record),
             record.live_blocks, record.live_bytes, record.live_bytes}};
        struct site_stack *stack = (struct site_stack *)stacks.list.items + part.stack;
        for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
            stack->estimated[figure] += part.figures[figure];
        stack->held_blocks += record.held_blocks;
        stack->blank_blocks += record.blank_blocks;
        if (merge->profile->flags & PROFILE_MOMENTS)
            *APPEND(&stacks.in_cells, struct stack_in_cell) = part;
    }
    return stacks;
}

static uint64_t scale_figure(const struct merge *merge, const struct site_stack *stack,
                             enum figure figure, uint64_t live)
{
    enum figure whole = figure == LIVE_BLOCKS ? ALLOCATIONS : BYTES;
    return scale_live(merge, live, stack->estimated[whole], stack->exact[whole]);
}

static void set_runtime_apart(struct runtime_memory *runtime, const struct profile_tally *tally,
                              struct site_stack *stack)
{
    struct live_blocks live = {.frame = stack->frame,
                               .held_count = stack->held_blocks,
                               .blank_count = stack->blank_blocks,
                               .count = stack->estimated[LIVE_BLOCKS],
                               .bytes = stack->estimated[LIVE_BYTES],
                               .allocations = stack->estimated[ALLOCATIONS]};
    uint64_t kept = runtime_memory_kept_blocks(runtime, tally, &live);
    uint64_t *exact = stack->exact;
    exact[KEPT_BYTES] =
        kept ? min_u64(scale_u64(exact[LIVE_BYTES], kept, live.count), exact[LIVE_BYTES]) : 0;
    exact[LIVE_BYTES] -= exact[KEPT_BYTES];
    if (kept)
        exact[LIVE_BLOCKS] =
            excess_u64(exact[LIVE_BLOCKS], scale_u64(exact[LIVE_BLOCKS], kept, live.count));
}

static void add_tally(struct merge *merge, struct site_rest *rest, struct site_stack *stack,
                      struct runtime_memory *runtime)
{
    struct allocated exact = {
        take_share(&rest->exact.allocations, &rest->estimated.allocations,
                   stack->estimated[ALLOCATIONS]),
        take_share(&rest->exact.bytes, &rest->estimated.bytes, stack->estimated[BYTES])};
    const struct profile_tally *tally =
        add_allocated(merge, rest->site, stack->frame, stack->flags, exact);
    stack->position = (uint32_t)merge->profile->tallies.count;
    stack->exact[ALLOCATIONS] = exact.allocations;
    stack->exact[BYTES] = exact.bytes;
    for (enum figure figure = PEAK_BYTES; figure < FIGURE_COUNT; figure++)
        stack->exact[figure] = scale_figure(merge, stack, figure, stack->estimated[figure]);
    set_runtime_apart(runtime, tally, stack);
    for (enum figure figure = PEAK_BYTES; figure < FIGURE_COUNT; figure++)
        tally_set(merge->profile, tally, measure_of[figure], stack->exact[figure]);
}

/* Never empty. One that is missing may be anywhere. */
static struct time_range cell_range(const struct merge *merge, struct table *cells, uint32_t id)
{
    uint32_t number = pair_find(cells, 0, id);
    if (!number)
        return (struct time_range){0, process_end_ns(merge->recording) + 1};
    struct record_heap_cell cell =
        *(const struct record_heap_cell *)recording_item(&merge->recording->heap_cells, number - 1);
    return (struct time_range){cell.start_ns, max_u64(cell.end_ns, cell.start_ns + 1)};
}

/* A block that was freed in a later cell than its own was live in between. */
static void add_frees(const struct merge *merge, struct site_stacks *stacks, struct table *cells)
{
    for (size_t i = 0; i < merge->recording->heap_frees.count; i++) {
        const struct record_heap_frees *frees = recording_item(&merge->recording->heap_frees, i);
        uint32_t number = pair_find(&stacks->index, STACK_KEY(frees));
        const struct site_stack *stack =
            number ? (struct site_stack *)stacks->list.items + number - 1 : NULL;
        if (!stack || !stack->position)
            continue;
        struct profile_tally *tally = tally_at(merge->profile, stack->position - 1);
        bool is_kept = runtime_memory_keeps_all(&stacks->runtime, tally);
        for (enum figure figure = is_kept ? KEPT_BYTES : LIVE_BLOCKS;
             figure <= (is_kept ? KEPT_BYTES : LIVE_BYTES); figure++)
            moments_add(
                merge->profile, tally,
                (struct profile_moment){
                    .measure = measure_of[figure],
                    .amount = scale_figure(merge, stack, figure,
                                           figure == LIVE_BLOCKS ? frees->blocks : frees->bytes),
                    .when = cell_range(merge, cells, frees->tally_cell),
                    .ended = cell_range(merge, cells, frees->cell)});
    }
}

/* Shares each stack's figures out among its cells, and so uses them up. */
static void add_moments(const struct merge *merge, struct site_stacks *stacks)
{
    const struct vector *records = &merge->recording->heap_cells;
    struct table cells = {0};
    for (uint32_t i = 0; i < records->count; i++)
        *pair_value(&cells, 0, ((const struct record_heap_cell *)recording_item(records, i))->id) =
            i + 1;
    add_frees(merge, stacks, &cells);
    FOR_EACH (const struct stack_in_cell, part, &stacks->in_cells) {
        struct site_stack *stack = (struct site_stack *)stacks->list.items + part->stack;
        struct time_range when = cell_range(merge, &cells, part->cell);
        for (enum figure figure = 0; stack->position && figure < FIGURE_COUNT; figure++)
            moments_add(merge->profile, tally_at(merge->profile, stack->position - 1),
                        (struct profile_moment){.measure = measure_of[figure],
                                                .amount = take_share(&stack->exact[figure],
                                                                     &stack->estimated[figure],
                                                                     part->figures[figure]),
                                                .when = when});
    }
    table_free(&cells);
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
    size_t first_tally = merge->profile->tallies.count;
    size_t first_moment = merge->profile->moments.count;
    struct site_stacks stacks = sum_cells(merge);
    FOR_EACH (const struct site_stack, stack, &stacks.list) {
        struct site_rest *rest = &rests[pair_find(&by_id, 0, stack->site)];
        rest->estimated.allocations += stack->estimated[ALLOCATIONS];
        rest->estimated.bytes += stack->estimated[BYTES];
    }
    FOR_EACH (struct site_stack, stack, &stacks.list) {
        struct site_rest *rest = &rests[pair_find(&by_id, 0, stack->site)];
        if (rest->site)
            add_tally(merge, rest, stack, &stacks.runtime);
    }
    FOR_EACH (const struct site_rest, rest, &list)
        if (rest->exact.allocations)
            add_allocated(merge, rest->site, 0, 0, rest->exact);
    if (merge->profile->flags & PROFILE_MOMENTS)
        add_moments(merge, &stacks);
    moments_complete(merge->profile, first_tally, first_moment);
    table_free(&stacks.index);
    vector_free(&stacks.list);
    vector_free(&stacks.in_cells);
    runtime_memory_close(&stacks.runtime);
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
    uint64_t peak_bytes = max_u64(recording->heap->peak_bytes, recording->heap->live_bytes);
    struct profile_counter *counter = APPEND(&merge->profile->counters, struct profile_counter);
    *counter = (struct profile_counter){.name = LIVE_BYTES_NAME,
                                        .process = (uint32_t)merge->profile->processes.count,
                                        .is_bytes = true};
    for (size_t i = 0; i < recording->heap_levels.count; i++) {
        const struct record_heap_level *level = recording_heap_level(recording, i);
        uint64_t moment_ns = min_u64(level->moment_ns, end_ns);
        *APPEND(&counter->values, struct counter_value) = (struct counter_value){
            excess_u64(moment_ns, 1), min_u64(level->highest_bytes, peak_bytes)};
        *APPEND(&counter->values, struct counter_value) =
            (struct counter_value){moment_ns, min_u64(level->live_bytes, peak_bytes)};
    }
    need_memory(vector_sort(&counter->values, sizeof(struct counter_value), is_earlier));
}

/* The latest cell has it. */
static uint64_t peak_error_bytes(const struct recording *recording)
{
    struct record_heap_cell latest = {0};
    for (size_t i = 0; i < recording->heap_cells.count; i++) {
        const struct record_heap_cell *cell = recording_item(&recording->heap_cells, i);
        latest = cell->id > latest.id ? *cell : latest;
    }
    return latest.peak_error_bytes;
}

static bool load(struct merge *merge)
{
    const struct record_heap *heap = merge->recording->heap;
    if (!heap)
        return false;
    const struct profile_loss losses[] = {
        {"lost_allocations", "allocations, for lack of room; no figure has them",
         heap->lost_allocations, true},
        {"lost_blocks", "blocks, so the peak and the leaks may be too low", heap->lost_blocks,
         false},
        {"lost_frees", "frees, so the peak and the leaks may be too high", heap->lost_frees,
         false}};
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        merge_loss(merge, TOPIC_HEAP, losses[i]);
    struct profile_topic *topic = &merge->profile->topics[TOPIC_HEAP];
    topic->is_estimated |= (heap->flags & RECORD_HEAP_SAMPLED) != 0;
    topic->lacks_times |= !merge->recording->heap_cells.count;
    topic->peak_error_bytes += peak_error_bytes(merge->recording);
    add_tallies(merge);
    merge_commits(merge);
    if (merge->profile->flags & PROFILE_TIMELINE)
        add_live_bytes(merge);
    return true;
}

const struct topic_loader heap_loader = {TOPIC_HEAP, load, leave_allocators};
