/* runtime/core/heap.c: the slow paths of the heap profile, which run on the private stack. */
#include "runtime/core/heap.h"

#include "base/memory.h"
#include "runtime/core/backtrace.h"
#include "runtime/core/heap_ending.h"
#include "runtime/core/heap_lock.h"

/* The spacing of levels doubles with each LEVELS_TO_DOUBLE more. */
enum { FIRST_LEVEL_SPACING_NS = 5000000, LEVELS_TO_DOUBLE = 4096, MAX_DOUBLINGS = 30 };

bool heap_open(struct profiler *profiler)
{
    struct heap_state *heap = &profiler->heap;
    *heap = (struct heap_state){.is_exact = profiler->settings.heap == HEAP_EXACT};
    if (profiler->settings.heap == HEAP_OFF)
        return true;
    struct record_heap first = {.flags = heap->is_exact ? 0 : RECORD_HEAP_SAMPLED};
    struct record_heap *record =
        record_append_alone(&profiler->writer, RECORD_HEAP, &first, sizeof first);
    heap->blocks = record ? memory_alloc(sizeof *heap->blocks) : NULL;
    if (!heap->blocks)
        return false;
    heap->blocks->record = record;
    return heap_cells_begin(&heap->blocks->cells, &profiler->writer, 0);
}

void heap_start(struct profiler *profiler)
{
    heap_ending_find_runtimes();
    __atomic_store_n(&profiler->heap.has_started, true, __ATOMIC_RELEASE);
}

static void keep_time(struct profiler *profiler)
{
    struct heap_state *heap = &profiler->heap;
    struct heap_blocks *blocks = heap->blocks;
    if (!heap->is_exact && heap_lock_try(&heap->lock)) {
        heap_blocks_age(blocks, NULL);
        blocks->cells.latest->peak_error_bytes = heap_blocks_peak_error(blocks);
        heap_lock_release(&heap->lock);
    }
    heap_cells_advance(&blocks->cells, profiler_elapsed_ns(profiler));
}

void heap_record_level(struct profiler *profiler)
{
    struct heap_state *heap = &profiler->heap;
    if (!heap->blocks)
        return;
    keep_time(profiler);
    /* With no lock, a rise at this very moment may go to the next level. */
    uint64_t live_bytes = __sync_fetch_and_add(&heap->blocks->record->live_bytes, 0);
    uint64_t highest_bytes = __sync_fetch_and_and(&heap->blocks->highest_bytes, 0);
    struct record_heap_level *latest = heap->latest_level;
    struct record_heap_level level = {profiler_elapsed_ns(profiler), live_bytes,
                                      max_u64(highest_bytes, live_bytes)};
    if (latest && latest->live_bytes == live_bytes && level.highest_bytes == live_bytes)
        return;
    uint64_t doublings = min_u64(heap->level_count / LEVELS_TO_DOUBLE, MAX_DOUBLINGS);
    if (latest &&
        level.moment_ns < heap->level_ns + ((uint64_t)FIRST_LEVEL_SPACING_NS << doublings)) {
        level.highest_bytes = max_u64(level.highest_bytes, latest->highest_bytes);
        *latest = level;
        return;
    }
    heap->levels.type = RECORD_HEAP_LEVEL;
    heap->levels.record_bytes = sizeof level;
    heap->latest_level = record_append(&profiler->writer, &heap->levels, &level);
    heap->level_ns = level.moment_ns;
    heap->level_count++;
}

void heap_reset(struct profiler *profiler)
{
    struct heap_state *heap = &profiler->heap;
    bool has_lock = heap->blocks && heap_lock_take(&heap->lock);
    record_writer_retire(&profiler->writer, RECORD_HEAP_TALLY);
    record_writer_retire(&profiler->writer, RECORD_HEAP_SITE);
    record_writer_retire(&profiler->writer, RECORD_HEAP_LEVEL);
    heap->levels.chunk = NULL;
    heap->latest_level = NULL;
    if (heap->blocks)
        heap_cells_begin(&heap->blocks->cells, &profiler->writer, profiler_elapsed_ns(profiler));
    thread_tallies_invalidate(profiler);
    if (!has_lock)
        return;
    heap_blocks_clear(heap->blocks);
    heap_lock_release(&heap->lock);
}

void heap_close(struct profiler *profiler)
{
    struct heap_blocks *blocks = profiler->heap.blocks;
    if (!blocks)
        return;
    blocks->record = &(struct record_heap){0};
    heap_blocks_clear(blocks);
    memory_free(blocks, sizeof *blocks);
    profiler->heap.blocks = NULL;
}

struct job {
    struct profiler *profiler;
    struct thread_state *state;
    union {
        struct record_heap_site site;
        struct record_heap_tally tally;
    } wanted;
    struct record_heap_site *site;
    const struct record_heap_site *sampled_site; /* NULL for a block that is restored */
    struct freed_block subject;
};

static void find_site(void *context)
{
    struct job *job = context;
    struct profiler *profiler = job->profiler;
    struct thread_tallies *tallies = thread_tallies_of(job->state);
    if (tallies) {
        job->wanted.site.thread = tallies->thread;
        job->site = thread_tally(job->state, HEAP_SITES, &job->wanted.site);
    }
    if (!tallies || !job->site) {
        record_count(&profiler->heap.blocks->record->lost_allocations, 1);
        return;
    }
    if (!job->site->id)
        job->site->id = __atomic_add_fetch(&profiler->heap.site_count, 1, __ATOMIC_RELAXED);
    const void *caller = (const void *)(uintptr_t)job->site->caller;
    tallies->recent_sites[heap_recent_slot(caller, job->site->depth)] = job->site;
}

struct record_heap_site *heap_find_site(struct profiler *profiler, const void *caller,
                                        uint32_t depth)
{
    struct thread_state *state = threads_adopt_aside(profiler);
    if (!state || state->calls.muted || !heap_is_on(profiler) ||
        !__atomic_load_n(&profiler->heap.has_started, __ATOMIC_ACQUIRE) ||
        sampler_is_paused(&profiler->sampler, &state->thread.info))
        return NULL;
    struct job job = {.profiler = profiler,
                      .state = state,
                      .wanted.site = {.phase = state->thread.info.phase,
                                      .caller = (uintptr_t)caller,
                                      .depth = depth}};
    own_work_run(state, find_site, &job);
    return job.site;
}

/* A reset since the block was counted has dropped its tally. */
static void make_live(void *context)
{
    const struct job *job = context;
    struct profiler *profiler = job->profiler;
    struct heap_state *heap = &profiler->heap;
    bool is_kept = false;
    const struct heap_removal *subject = &job->subject.removal;
    if (subject->block.tally && heap_lock_take(&heap->lock)) {
        is_kept = job->subject.generation != profiler->tally_generation ||
                  (job->sampled_site
                       ? heap_blocks_add_new(heap->blocks, subject->block, job->sampled_site)
                       : heap_blocks_restore(heap->blocks, subject));
        heap_lock_release(&heap->lock);
    } else if (subject->block.tally && job->sampled_site) {
        heap_block_count(subject->block, UINT32_C(1) << subject->block.weight_bits);
    }
    if (!is_kept && !profiler_process_is_ending(profiler))
        record_count(&heap->blocks->record->lost_blocks, 1);
}

/* No site's id is used again, so a tally of another thread, or from before a reset, never fits. */
static struct record_heap_tally *find_tally(struct job *job)
{
    struct thread_tallies *tallies = job->state->tallies;
    struct heap_cells *cells = &job->profiler->heap.blocks->cells;
    struct record_heap_tally *wanted = &job->wanted.tally;
    struct record_heap_tally *tally = tallies->latest_heap_tally;
    uint32_t cell = heap_cells_current(cells);
    if (tally && tally->cell != cell)
        table_clear(&tallies->of_kind[HEAP_TALLIES].index);
    else if (tally && tally->site == wanted->site && tally->frame == wanted->frame &&
             tally->flags == wanted->flags)
        return tally;
    wanted->cell = cell;
    tally = tallies->latest_heap_tally = thread_tally(job->state, HEAP_TALLIES, wanted);
    if (tally && !tally->allocations)
        heap_cells_count_record(cells);
    return tally;
}

static void add_sample(void *context)
{
    struct job *job = context;
    const struct thread_tallies *tallies = job->state->tallies;
    job->subject.removal.block.tally = find_tally(job);
    job->subject.generation = tallies->generation;
    make_live(job);
}

void heap_sample(struct thread_state *state, const struct record_heap_site *site,
                 struct heap_block block)
{
    struct backtrace stack = backtrace_take(state, (const void *)(uintptr_t)site->caller);
    struct job job = {
        .profiler = state->profiler,
        .state = state,
        .wanted.tally = {.site = site->id, .frame = stack.frame, .flags = (uint8_t)stack.flags},
        .sampled_site = site,
        .subject.removal.block = block};
    own_work_run(state, add_sample, &job);
}

static void remove_blocks(void *context)
{
    struct job *job = context;
    struct profiler *profiler = job->profiler;
    struct heap_state *heap = &profiler->heap;
    const struct heap_block *block = &job->subject.removal.block;
    if (!heap_lock_take(&heap->lock)) {
        if (!profiler_process_is_ending(profiler))
            record_count(&heap->blocks->record->lost_frees, 1);
        return;
    }
    if (block->address)
        job->subject.removal = heap_blocks_remove(heap->blocks, block->address);
    else
        heap_blocks_remove_tagged(heap->blocks, block->tag);
    job->subject.generation = profiler->tally_generation;
    heap_lock_release(&heap->lock);
}

/* If the program's last thread has ended, its DLLs' destructors run on the sampler's thread. */
static bool is_sampler_ending_process(const struct profiler *profiler)
{
    return profiler_process_is_ending(profiler) && nt_thread_id() == profiler->sampler_thread.id;
}

static struct freed_block run_job(struct profiler *profiler, void (*work)(void *context),
                                  struct freed_block subject)
{
    struct job job = {profiler, threads_adopt_aside(profiler), .subject = subject};
    if (!heap_is_on(profiler))
        return subject;
    if (job.state)
        own_work_run(job.state, work, &job);
    else if (is_sampler_ending_process(profiler))
        work(&job);
    return job.subject;
}

void heap_take_block(struct profiler *profiler, uintptr_t address, struct freed_block *freed)
{
    if (heap_ending_is_open_buffer(profiler, address))
        return;
    struct freed_block taken =
        run_job(profiler, remove_blocks, (struct freed_block){.removal.block.address = address});
    if (freed)
        *freed = taken;
}

void heap_restore(struct profiler *profiler, const struct freed_block *freed)
{
    if (freed->removal.block.tally)
        run_job(profiler, make_live, *freed);
}

void heap_note_destruction(struct profiler *profiler, uint32_t tag)
{
    run_job(profiler, remove_blocks,
            (struct freed_block){.removal.block.tag = tag & ((1U << HEAP_TAG_BITS) - 1)});
}
