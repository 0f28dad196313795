/* report/analysis/idle_waits.c: applies the rules for idle waits that docs/internals/waits.md
 * gives. */
#include "report/analysis/idle_waits.h"

#include "base/search.h"
#include "report/analysis/timed_stalls.h"
#include "report/model/keys.h"
#include "support/arena.h"

#include <string.h>

enum {
    WORKING_SHARE = 50, /* a thread works if it has the CPU for 1/50 of the process's time */
    LAST_SHARE = 10     /* the last tenth of a thread's life */
};

struct judge {
    const struct profile *profile;
    const uint32_t *workers; /* by process: the thread that does its work */
    const uint32_t *mains;   /* by process: its oldest thread */
    struct vector ends;      /* of struct thread_end, in order */
    struct table parked;     /* the threads that spend half of their life in one wait */
    struct table servers;    /* by process and place: how many threads await jobs there */
};

struct thread_end {
    uint64_t moment_ns;
    uint32_t thread;
};

static bool has_any(const char *name, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(name, parts[i]))
            return true;
    return false;
}

static bool is_lock(const char *name)
{
    static const char *const parts[] = {"EnterCriticalSection", "AcquireSRWLock", "mutex_lock",
                                        "mutex_timedlock",      "rwlock_",        "Mtx_lock"};
    return has_any(name, parts, COUNT_OF(parts));
}

/* A sleep, a read or a lock that takes long is a stall, even in a thread that does little else. */
static bool may_await_job(const struct profile *profile, const struct stall *stall)
{
    static const char *const parts[] = {"Wait", "wait", "ConditionVariable", "Completion",
                                        "GetMessage"};
    const struct profile_wait *wait = timed_wait_of(profile, stall);
    if (wait && !wait->error_us)
        return wait->kind != RECORD_WAIT_FOR_TIME && wait->kind != RECORD_WAIT_FOR_TIMER &&
               wait->kind != RECORD_WAIT_FOR_THREAD && wait->kind != RECORD_WAIT_FOR_PROCESS &&
               !wait_is_for_lock(wait);
    return has_any(PROFILE_AT(profile, function, stall->waits_in)->name, parts, COUNT_OF(parts));
}

static uint64_t life_ns_of(const struct profile *profile, uint32_t thread)
{
    return excess_u64(PROFILE_AT(profile, thread, thread)->end_ns,
                      PROFILE_AT(profile, thread, thread)->start_ns);
}

static uint32_t oldest_of(const struct profile *profile, const struct profile_process *process)
{
    const struct profile_thread *threads = profile->threads.items;
    uint32_t oldest = process->thread_count ? process->first_thread : 0;
    for (uint32_t i = oldest; i < process->first_thread + process->thread_count && oldest; i++)
        if (threads[i].start_ns < threads[oldest].start_ns)
            oldest = i;
    return oldest;
}

static uint64_t cpu_ns_of(const struct profile *profile, uint32_t thread)
{
    return row_amount(thread_row(profile, thread), PART_SELF, MEASURE_CPU);
}

/* The busiest thread or, if none works, the oldest. */
static uint32_t worker_of(const struct profile *profile, const struct profile_process *process)
{
    const struct profile_thread *threads = profile->threads.items;
    uint32_t busiest = process->thread_count ? process->first_thread : 0;
    uint32_t oldest = oldest_of(profile, process);
    for (uint32_t i = busiest; i < process->first_thread + process->thread_count && busiest; i++)
        if (cpu_ns_of(profile, i) > cpu_ns_of(profile, busiest))
            busiest = i;
    bool works = cpu_ns_of(profile, busiest) >= process->elapsed_ns / WORKING_SHARE;
    return works || threads[busiest].start_ns == threads[oldest].start_ns ? busiest : oldest;
}

static bool ends_earlier(const void *a, const void *b)
{
    return ((const struct thread_end *)a)->moment_ns < ((const struct thread_end *)b)->moment_ns;
}

static struct judge judge_of(const struct profile *profile)
{
    const struct profile_process *processes = profile->processes.items;
    uint32_t *workers = arena_alloc(profile->processes.count * sizeof *workers);
    uint32_t *mains = arena_alloc(profile->processes.count * sizeof *mains);
    struct judge judge = {.profile = profile, .workers = workers, .mains = mains};
    for (size_t i = 0; i < profile->processes.count; i++) {
        workers[i] = worker_of(profile, &processes[i]);
        mains[i] = oldest_of(profile, &processes[i]);
    }
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        const struct profile_thread *thread = PROFILE_AT(profile, thread, i);
        const struct profile_process *process = &processes[thread->process];
        if (thread->end_ns < process_to_ns(process) || process->parent)
            *APPEND(&judge.ends, struct thread_end) = (struct thread_end){thread->end_ns, i};
    }
    need_memory(vector_sort(&judge.ends, sizeof(struct thread_end), ends_earlier));
    return judge;
}

static bool ends_with_another_thread(const struct judge *judge, const struct stall *wait)
{
    const struct thread_end *ends = judge->ends.items;
    uint64_t from_ns = excess_u64(stall_end_ns(wait), 2 * wait->error_ns);
    size_t low = COUNT_WHILE(i, judge->ends.count, ends[i].moment_ns < from_ns);
    low += low < judge->ends.count && ends[low].thread == wait->thread;
    return low < judge->ends.count &&
           ends[low].moment_ns <= stall_end_ns(wait) + 2 * wait->error_ns;
}

/* `alike_ns` sums the thread's waits at that place that are at least half as long. */
static bool is_idle(const struct judge *judge, const struct stall *wait, uint64_t alike_ns)
{
    const struct profile *profile = judge->profile;
    const struct profile_thread *thread = PROFILE_AT(profile, thread, wait->thread);
    const struct profile_process *process = process_at(profile, thread->process);
    const char *call = PROFILE_AT(profile, function, wait->waits_in)->name;
    if (is_lock(call))
        return false;
    uint64_t life_ns = life_ns_of(profile, wait->thread);
    bool is_usual = alike_ns >= life_ns / 2 && alike_ns >= process->elapsed_ns / 4;
    bool is_late = stall_end_ns(wait) + life_ns / LAST_SHARE >= thread->end_ns;
    bool may_join = strstr(call, "WaitFor") || strstr(call, "join");
    if (may_join && (is_usual || is_late) && ends_with_another_thread(judge, wait))
        return true;
    if (wait->thread == judge->workers[thread->process])
        return false;
    return is_usual || (wait->is_unfinished && !process_is_cut_short(process));
}

static bool is_same_place(const struct stall *a, const struct stall *b)
{
    return a->thread == b->thread && stall_place(a) == stall_place(b);
}

static bool wait_before(const void *first, const void *second)
{
    const struct stall *a = first;
    const struct stall *b = second;
    if (is_same_place(a, b))
        return stall_least_ns(a) > stall_least_ns(b);
    return a->thread != b->thread ? a->thread < b->thread : stall_place(a) < stall_place(b);
}

/* A thread serves at a place if it mostly waits there, and would still do so often without its
   longest wait. Marks its waits there as idle, for awaits_job to confirm. */
static void find_servers(struct judge *judge, struct stall *list, size_t count)
{
    const struct profile *profile = judge->profile;
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t thread = list[first].thread;
        uint32_t process = PROFILE_AT(profile, thread, thread)->process;
        uint64_t life_ns = life_ns_of(profile, thread);
        uint64_t sum_ns = 0;
        while (end < count && is_same_place(&list[end], &list[first]))
            sum_ns += list[end++].length_ns;
        if (list[first].length_ns >= life_ns / 2)
            *pair_value(&judge->parked, 0, thread) = 1;
        bool serves = thread != judge->mains[process] && sum_ns >= life_ns / 2 &&
                      sum_ns >= process_at(profile, process)->elapsed_ns / 4 &&
                      sum_ns - list[first].length_ns >=
                          (life_ns - min_u64(life_ns, list[first].length_ns)) / 4 &&
                      end - first > 1;
        if (serves)
            ++*pair_value(&judge->servers, process, stall_place(&list[first]));
        for (size_t i = first; i < end; i++)
            list[i].is_idle = serves;
    }
}

/* Where the main thread only looks on, a lone thread that mostly waits may be the one in charge. */
static bool awaits_job(const struct judge *judge, const struct stall *wait, bool serves)
{
    const struct profile *profile = judge->profile;
    uint32_t process = PROFILE_AT(profile, thread, wait->thread)->process;
    uint32_t main_thread = judge->mains[process];
    if (wait->thread == main_thread || !may_await_job(profile, wait) ||
        is_lock(PROFILE_AT(profile, function, wait->waits_in)->name))
        return false;
    return pair_find(&judge->servers, process, stall_place(wait)) > serves ||
           (serves && !pair_find(&judge->parked, 0, main_thread));
}

void idle_waits_mark(const struct profile *profile, struct vector *waits)
{
    struct judge judge = judge_of(profile);
    need_memory(vector_sort(waits, sizeof(struct stall), wait_before));
    struct stall *list = waits->items;
    uint64_t alike_ns = 0;
    find_servers(&judge, list, waits->count);
    for (size_t i = 0, end = 0; i < waits->count; i++) {
        if (i && !is_same_place(&list[i - 1], &list[i]))
            alike_ns = 0;
        while (end < waits->count && is_same_place(&list[end], &list[i]) &&
               stall_least_ns(&list[end]) >= stall_least_ns(&list[i]) / 2)
            alike_ns += list[end++].length_ns;
        list[i].is_idle =
            awaits_job(&judge, &list[i], list[i].is_idle) || is_idle(&judge, &list[i], alike_ns);
    }
    table_free(&judge.parked);
    table_free(&judge.servers);
    vector_free(&judge.ends);
}
