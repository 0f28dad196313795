/* runtime/core/commits.c: brings calls to the log of commits, on the thread's private stack. */
#include "runtime/core/commits.h"

#include "base/memory.h"
#include "record/commit_log.h"
#include "runtime/core/heap.h"
#include "runtime/core/heap_lock.h"
#include "runtime/core/process_memory.h"
#include "win/fault_guard.h"
#include "win/own_memory.h"

struct commits {
    struct commit_log log;
    struct process_memory process; /* under the sampler lock */
};

bool commits_open(struct profiler *profiler)
{
    profiler->commits = NULL;
    if (profiler->settings.heap == HEAP_OFF)
        return true;
    struct commits *commits = memory_alloc(sizeof *commits);
    if (commits && commit_log_open(&commits->log, &profiler->writer))
        profiler->commits = commits;
    else
        memory_free(commits, sizeof *commits);
    return profiler->commits != NULL;
}

void commits_start(struct profiler *profiler)
{
    if (profiler->commits)
        process_memory_begin(&profiler->commits->process, profiler->commits->log.record, 0);
}

static uint32_t own_threads(const struct profiler *profiler)
{
    return 1 + profiler->workers.slot_count;
}

void commits_reset(struct profiler *profiler)
{
    if (!profiler->commits || !heap_lock_take(&profiler->heap.lock))
        return;
    commit_log_reset(&profiler->commits->log);
    heap_lock_release(&profiler->heap.lock);
    process_memory_begin(&profiler->commits->process, profiler->commits->log.record,
                         own_threads(profiler));
}

void commits_close(struct profiler *profiler)
{
    if (!profiler->commits)
        return;
    commit_log_close(&profiler->commits->log);
    memory_free(profiler->commits, sizeof *profiler->commits);
    profiler->commits = NULL;
}

void commits_read_process(struct profiler *profiler, bool is_last)
{
    if (profiler->commits && __atomic_load_n(&profiler->heap.has_started, __ATOMIC_ACQUIRE))
        process_memory_read(&profiler->commits->process, own_threads(profiler), is_last);
}

static bool is_on(const struct profiler *profiler)
{
    return heap_is_on(profiler) && __atomic_load_n(&profiler->heap.has_started, __ATOMIC_ACQUIRE);
}

struct thread_state *commits_thread(struct profiler *profiler)
{
    struct thread_state *state = is_on(profiler) ? threads_adopt_aside(profiler) : NULL;
    return is_on(profiler) ? state : NULL;
}

/* Returns the log, with the heap lock; or else counts the call as lost. */
static struct commit_log *take_log(struct profiler *profiler)
{
    struct commit_log *log = &profiler->commits->log;
    if (heap_lock_take(&profiler->heap.lock))
        return log;
    if (!profiler_process_is_ending(profiler))
        record_count(&log->record->lost_calls, 1);
    return NULL;
}

struct extent {
    const struct memory_call *call;
    uintptr_t start, end;
};

static void read_extent(void *context)
{
    struct extent *extent = context;
    extent->start = (uintptr_t)*extent->call->base;
    extent->end = extent->start + *extent->call->bytes;
}

static bool ask(uintptr_t address, MEMORY_BASIC_INFORMATION *region)
{
    return NT_SUCCESS(
        nt.query_memory(NT_THIS_PROCESS, (const void *)address, 0, region, sizeof *region, NULL));
}

/* A commit does not say which of its pages were committed already. The system is asked only about
   those from before the profile, and once. Views of sections stay unknown, and so uncounted. */
static void learn(struct profiler *profiler, struct extent extent)
{
    struct commit_log *log = take_log(profiler);
    if (!log)
        return;
    for (uintptr_t at = extent.start; at < extent.end;) {
        struct page_range known = page_map_at(&log->pages, at);
        MEMORY_BASIC_INFORMATION region;
        if (known.state != PAGES_UNKNOWN) {
            at = known.end;
        } else if (ask(at, &region) && region.State != MEM_FREE && region.Type == MEM_PRIVATE) {
            at = (uintptr_t)region.BaseAddress + region.RegionSize;
            commit_log_learn(log, (uintptr_t)region.BaseAddress, at, region.State == MEM_COMMIT);
        } else {
            break;
        }
    }
    heap_lock_release(&profiler->heap.lock);
}

static void prepare(void *context)
{
    struct memory_call *call = context;
    struct extent extent = {.call = call};
    call->is_followed =
        call->process == NT_THIS_PROCESS || threads_is_own_process(call->profiler, call->process);
    call->reservations = __sync_fetch_and_add(&call->profiler->commits->log.reservations, 0);
    if (!call->is_followed || (call->type & (MEM_COMMIT | MEM_RESERVE)) != MEM_COMMIT ||
        !fault_guard_run(read_extent, &extent))
        return;
    if (extent.start)
        learn(call->profiler, extent);
    else
        call->type |= MEM_RESERVE;
}

void commits_before_call(struct profiler *profiler, struct memory_call *call)
{
    call->profiler = profiler;
    struct thread_state *state = commits_thread(profiler);
    if (state)
        own_work_run(state, prepare, call);
}

static void note_allocation(void *context)
{
    const struct memory_call *call = context;
    struct extent extent = {.call = call};
    read_extent(&extent);
    struct commit_log *log = take_log(call->profiler);
    if (!log)
        return;
    uint64_t now_ns = profiler_elapsed_ns(call->profiler);
    if (call->type & MEM_RESERVE)
        commit_log_reserve(log, extent.start, extent.end, now_ns);
    if (call->type & MEM_COMMIT)
        commit_log_commit(log, extent.start, extent.end, call->owner, now_ns);
    heap_lock_release(&call->profiler->heap.lock);
}

static void note_free(void *context)
{
    const struct memory_call *call = context;
    struct extent extent = {.call = call};
    MEMORY_BASIC_INFORMATION region;
    read_extent(&extent);
    /* Wine does not say how large a reservation was when all of it is decommitted. */
    if (extent.end == extent.start && call->type & MEM_DECOMMIT && ask(extent.start, &region))
        extent.end += region.RegionSize;
    struct commit_log *log = take_log(call->profiler);
    if (!log)
        return;
    uint64_t now_ns = profiler_elapsed_ns(call->profiler);
    if (call->type & MEM_RELEASE)
        commit_log_release(log, extent.start, extent.end, call->reservations, now_ns);
    else
        commit_log_decommit(log, extent.start, extent.end, now_ns);
    heap_lock_release(&call->profiler->heap.lock);
}

/* The sampler's threads take whole reservations for their copies of stacks. */
static void finish_call(struct memory_call *call, void (*note)(void *context), intptr_t own_bytes)
{
    struct thread_state *state = call->is_followed ? commits_thread(call->profiler) : NULL;
    if (state)
        own_work_run(state, note, call);
    else if (profiler_is_running(call->profiler) && !profiler_process_is_ending(call->profiler) &&
             profiler_owns_thread(call->profiler, nt_thread_id()))
        own_memory_add(own_bytes);
}

void commits_after_allocation(struct memory_call *call, const struct record_commit *owner)
{
    call->owner = owner;
    finish_call(call, note_allocation, call->type & MEM_COMMIT ? (intptr_t)*call->bytes : 0);
}

void commits_after_free(struct memory_call *call)
{
    finish_call(call, note_free, -(intptr_t)*call->bytes);
}

struct block {
    struct thread_state *state;
    uintptr_t start, end;
};

static void give_block(void *context)
{
    const struct block *block = context;
    struct profiler *profiler = block->state->profiler;
    struct commit_log *log = take_log(profiler);
    if (!log)
        return;
    struct page_range range = commit_log_give_to_heap(log, block->start, block->end);
    block->state->heap_pages = (struct heap_pages){range.start, range.end, log->additions};
    heap_lock_release(&profiler->heap.lock);
}

void commits_give_to_heap(struct profiler *profiler, uintptr_t address, size_t bytes)
{
    struct block block = {threads_current(), address, address + bytes};
    if (!block.state || !is_on(profiler) || block.end <= block.start)
        return;
    const struct commit_log *log = &profiler->commits->log;
    const struct heap_pages *known = &block.state->heap_pages;
    if (log->record->live_bytes &&
        (block.start < known->start || block.end > known->end ||
         known->additions != __atomic_load_n(&log->additions, __ATOMIC_RELAXED)))
        own_work_run(block.state, give_block, &block);
}
