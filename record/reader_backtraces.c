/* record/reader_backtraces.c: adds the frames and threads of backtraces to the ordinary ones, and
   checks the records that hold backtraces. */
#include "record/reader.h"

#include "base/bytes.h"

/* All at once, since the ordinary list points into `added`. */
static bool make_room(struct backtrace_list *list, size_t record_bytes)
{
    size_t count = 0;
    for (size_t id = 0; id < list->records.count; id++)
        count += recording_item(&list->records, id) != NULL;
    return !count || (vector_extend(&list->ids, list->records.count, sizeof(uint32_t)) &&
                      vector_extend(&list->added, count, record_bytes));
}

/* Returns the record's id, or 0 if memory ran out. */
static uint32_t add(struct vector *ordinary, const void *record)
{
    if (!ordinary->count && !vector_extend(ordinary, 1, sizeof record))
        return 0;
    return vector_push(ordinary, &record, sizeof record) ? (uint32_t)ordinary->count - 1 : 0;
}

static enum recording_status merge_frames(struct recording *recording)
{
    struct backtrace_list *list = &recording->backtrace_frames;
    if (!make_room(list, sizeof(struct record_frame)))
        return RECORDING_NO_MEMORY;
    struct record_frame *next = list->added.items;
    uint32_t *ids = list->ids.items;
    for (size_t id = 1; id < list->records.count; id++) {
        const struct record_backtrace_frame *frame = recording_item(&list->records, id);
        if (!frame)
            continue;
        if (frame->caller >= id)
            return RECORDING_DAMAGED;
        *next = (struct record_frame){ids[frame->caller], frame->module, frame->address};
        ids[id] = add(&recording->frames, next++);
        if (!ids[id])
            return RECORDING_NO_MEMORY;
    }
    return RECORDING_OK;
}

/* A thread that the sampler had no time to record, as before a kill, gets a record here. */
static enum recording_status merge_threads(struct recording *recording)
{
    struct backtrace_list *list = &recording->backtrace_threads;
    if (!make_room(list, sizeof(struct record_thread)))
        return RECORDING_NO_MEMORY;
    struct record_thread *next = list->added.items;
    uint32_t *ids = list->ids.items;
    size_t recorded = recording->threads.count;
    for (size_t id = 1; id < list->records.count; id++) {
        const struct record_backtrace_thread *thread = recording_item(&list->records, id);
        ids[id] = thread ? thread->thread : 0;
        if (!thread || (ids[id] < recorded && recording_thread(recording, ids[id])))
            continue;
        ids[id] = add(&recording->threads, next);
        if (!ids[id])
            return RECORDING_NO_MEMORY;
        *next++ = (struct record_thread){
            .id = ids[id], .system_id = thread->system_id, .start_ns = thread->start_ns};
    }
    return RECORDING_OK;
}

enum recording_status backtraces_merge(struct recording *recording)
{
    enum recording_status status = merge_frames(recording);
    return status == RECORDING_OK ? merge_threads(recording) : status;
}

#define MOST_IN_ALL (UINT64_C(1) << 60)

static bool has_phase(const struct recording *recording, uint32_t id)
{
    return !id || recording_phase(recording, id);
}

static bool heap_is_valid(const struct recording *recording)
{
    const struct record_heap *heap = recording->heap;
    if (!heap)
        return !recording->heap_sites.count && !recording->heap_tallies.count &&
               !recording->heap_levels.count;
    uint64_t sum = heap->live_bytes | heap->peak_bytes | heap->lost_allocations |
                   heap->lost_blocks | heap->lost_frees;
    for (size_t i = 0; i < recording->heap_levels.count; i++) {
        const struct record_heap_level *level = recording_heap_level(recording, i);
        sum |= level->moment_ns | level->live_bytes | level->highest_bytes;
    }
    for (size_t i = 0; i < recording->heap_sites.count && sum < MOST_IN_ALL; i++) {
        const struct record_heap_site *site = recording_heap_site(recording, i);
        if (!has_phase(recording, site->phase))
            return false;
        sum += min_u64(site->allocations | site->bytes, MOST_IN_ALL);
    }
    for (size_t i = 0; i < recording->heap_tallies.count && sum < MOST_IN_ALL; i++) {
        const struct record_heap_tally *tally = recording_heap_tally(recording, i);
        sum += min_u64(tally->allocations | tally->bytes | tally->live_blocks | tally->live_bytes |
                           tally->peak_bytes,
                       MOST_IN_ALL);
    }
    return sum < MOST_IN_ALL;
}

static bool heap_times_are_valid(const struct recording *recording)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < recording->heap_cells.count; i++) {
        const struct record_heap_cell *cell = recording_item(&recording->heap_cells, i);
        sum |= cell->start_ns | cell->end_ns | cell->peak_error_bytes;
    }
    for (size_t i = 0; i < recording->heap_frees.count && sum < MOST_IN_ALL; i++) {
        const struct record_heap_frees *frees = recording_item(&recording->heap_frees, i);
        sum += min_u64(frees->blocks | frees->bytes, MOST_IN_ALL);
    }
    return sum < MOST_IN_ALL;
}

static bool lock_intervals_are_valid(const struct recording *recording)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < recording->lock_intervals.count && sum < MOST_IN_ALL; i++) {
        const struct record_lock_interval *interval = recording_item(&recording->lock_intervals, i);
        if (interval->start_ns > interval->end_ns || interval->end_ns >= MOST_IN_ALL)
            return false;
        sum += min_u64(interval->count | interval->sum_ns | interval->longest_ns, MOST_IN_ALL);
    }
    return sum < MOST_IN_ALL;
}

static bool locks_are_valid(const struct recording *recording)
{
    if (!recording->locks)
        return !recording->contended_locks.count && !recording->lock_tallies.count;
    for (size_t i = 0; i < recording->contended_locks.count; i++) {
        const struct record_lock *lock = recording_lock(recording, i);
        const struct record_module *module = recording_module(recording, lock->module);
        if (lock->module && (!module || lock->address - module->load_base >= module->image_bytes))
            return false;
    }
    uint64_t sum = recording->locks->lost_waits;
    for (size_t i = 0; i < recording->lock_tallies.count && sum < MOST_IN_ALL; i++) {
        const struct record_lock_tally *tally = recording_lock_tally(recording, i);
        if (!has_phase(recording, tally->phase))
            return false;
        sum += min_u64(tally->count | tally->sum_ns | tally->longest_ns, MOST_IN_ALL);
    }
    return sum < MOST_IN_ALL;
}

bool backtraces_users_are_valid(const struct recording *recording)
{
    return heap_is_valid(recording) && heap_times_are_valid(recording) &&
           locks_are_valid(recording) && lock_intervals_are_valid(recording);
}

void backtraces_free(struct recording *recording)
{
    struct backtrace_list *lists[] = {&recording->backtrace_frames, &recording->backtrace_threads};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        vector_free(&lists[i]->ids);
        vector_free(&lists[i]->added);
    }
}
