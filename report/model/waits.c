/* report/model/waits.c: finds the waits in a stretch of a thread's life. */
#include "report/model/waits.h"

#include "base/search.h"
#include "support/arena.h"

#include <string.h>

enum { NOTABLE_UNKNOWN_PERCENT = 5 };

void waits_free(struct profile_waits *waits)
{
    struct vector *lists[] = {&waits->singles,   &waits->sums,    &waits->stacks,
                              &waits->processes, &waits->origins, &waits->path.pieces};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vector_free(lists[i]);
}

static bool starts_before(const struct profile_wait *wait, uint32_t thread, uint64_t moment_ns)
{
    return wait->thread != thread ? wait->thread < thread : wait->range.from_ns < moment_ns;
}

static bool wait_before(const void *a, const void *b)
{
    const struct profile_wait *other = b;
    return starts_before(a, other->thread, other->range.from_ns);
}

void waits_sort(struct vector *list)
{
    need_memory(vector_sort(list, sizeof(struct profile_wait), wait_before));
    FOR_EACH (struct profile_wait, wait, list) {
        bool follows = wait != list->items && wait[-1].thread == wait->thread;
        wait->reach_ns = max_u64(wait->range.to_ns, follows ? wait[-1].reach_ns : 0);
    }
}

struct waker waker_at_end_of(const struct profile *profile, size_t position, uint64_t latest_ns)
{
    const struct profile_process *process = process_at(profile, position);
    uint32_t thread = process_threads_at(profile, position)->last;
    return (struct waker){.thread = thread,
                          .system_id = PROFILE_AT(profile, thread, thread)->system_id,
                          .process_id = process->id,
                          .moment_ns = min_u64(process_to_ns(process), latest_ns)};
}

const struct profile_wait *waits_latest(const struct vector *list, struct stretch stretch,
                                        const struct profile_wait *later)
{
    const struct profile_wait *waits = list->items;
    size_t end = later ? (size_t)(later - waits)
                       : COUNT_WHILE(i, list->count,
                                     starts_before(&waits[i], stretch.thread, stretch.range.to_ns));
    while (end-- && waits[end].thread == stretch.thread &&
           waits[end].reach_ns > stretch.range.from_ns)
        if (waits[end].range.to_ns > stretch.range.from_ns)
            return &waits[end];
    return NULL;
}

uint64_t wait_ns_in(const struct profile_wait *wait, struct time_range range)
{
    return range_share(wait->waited_ns, wait->range, range);
}

uint64_t waits_outside_ns(const struct profile_waits *waits, struct stretch stretch)
{
    uint64_t ns = range_ns(stretch.range);
    FOR_EACH_WAIT (wait, &waits->singles, stretch)
        ns = excess_u64(ns, wait_ns_in(wait, stretch.range));
    FOR_EACH_WAIT (wait, &waits->sums, stretch)
        ns = excess_u64(ns, wait_ns_in(wait, stretch.range));
    return ns;
}

bool tally_is_signalling(const struct profile *profile, const struct profile_tally *tally)
{
    static const char *const parts[] = {"SetEvent",   "ReleaseSemaphore", "ReleaseMut",
                                        "PostQueued", "CreateThread",     "CreateProcess"};
    for (uint32_t node = tally->node; node && node_function(profile, node)->is_library;
         node = PROFILE_AT(profile, node, node)->parent)
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (strstr(node_function(profile, node)->name, parts[i]))
                return true;
    return false;
}

bool waits_explain(const struct profile *profile, struct stretch stretch, uint64_t error_ns)
{
    uint32_t process = PROFILE_AT(profile, thread, stretch.thread)->process;
    uint64_t outside_ns = waits_outside_ns(profile->waits, stretch);
    /* The waits of a sum may lie close together. */
    FOR_EACH_WAIT (sum, &profile->waits->sums, stretch) {
        uint64_t ns = min_u64(sum->waited_ns, range_overlap_ns(sum->range, stretch.range));
        outside_ns = excess_u64(outside_ns, excess_u64(ns, wait_ns_in(sum, stretch.range)));
    }
    return outside_ns < range_ns(stretch.range) &&
           (outside_ns <= error_ns + process_at(profile, process)->period_ns ||
            outside_ns < range_ns(stretch.range) / 2);
}

const char *wait_kind_name(enum record_wait_kind kind)
{
    static const char *const names[RECORD_WAIT_KINDS] = {
        [RECORD_WAIT_FOR_TIME] = "sleep",
        [RECORD_WAIT_FOR_EVENT] = "event",
        [RECORD_WAIT_FOR_SEMAPHORE] = "semaphore",
        [RECORD_WAIT_FOR_MUTEX] = "mutex",
        [RECORD_WAIT_FOR_CRITICAL_SECTION] = "critical section",
        [RECORD_WAIT_FOR_SRW_LOCK] = "SRW lock",
        [RECORD_WAIT_FOR_CONDITION] = "condition variable",
        [RECORD_WAIT_FOR_ADDRESS] = "address",
        [RECORD_WAIT_FOR_PORT] = "completion port",
        [RECORD_WAIT_FOR_THREAD] = "thread",
        [RECORD_WAIT_FOR_PROCESS] = "process",
        [RECORD_WAIT_FOR_TIMER] = "timer",
        [RECORD_WAIT_FOR_MESSAGE] = "message",
        [RECORD_WAIT_FOR_SEVERAL] = "several objects"};
    return names[kind] ? names[kind] : "other";
}

bool path_touches(const struct critical_path *path, struct stretch stretch)
{
    const struct path_piece *pieces = path->pieces.items;
    size_t end = COUNT_WHILE(i, path->pieces.count,
                             pieces[i].stretch.thread != stretch.thread
                                 ? pieces[i].stretch.thread < stretch.thread
                                 : pieces[i].stretch.range.from_ns < stretch.range.to_ns);
    while (end-- && pieces[end].stretch.thread == stretch.thread)
        if (pieces[end].stretch.range.to_ns > stretch.range.from_ns)
            return true;
    return false;
}

const char *path_warning(const struct profile_waits *waits)
{
    const struct critical_path *path = &waits->path;
    if (percent_of(path->unknown_ns, path->ns) >= NOTABLE_UNKNOWN_PERCENT)
        return arena_format("%.3f s (%.1f%%) of the critical path is in waits whose waker is "
                            "unknown, so it shows those waits and not the work behind them",
                            seconds_of(path->unknown_ns), percent_of(path->unknown_ns, path->ns));
    if (path->ns && (waits->lost_waits || waits->lost_starts))
        return "the recording had no room for some waits or starts of threads, so the critical "
               "path may miss a turn";
    return NULL;
}
