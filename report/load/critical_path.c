/* report/load/critical_path.c: walks back from the end, and at each wait goes over to its waker. */
#include "report/load/critical_path.h"

#include "report/model/waits.h"
#include "support/arena.h"
#include "support/message.h"

/* A thread is starved by a waker if it spends 1/8 of its time in at least so many short waits. */
enum { STARVED_SHARE = 8, STARVED_WAITS = 8 };

/* A thread that the walk is on, or can return to. */
struct visit {
    uint32_t thread;
    uint64_t floor_ns; /* the walk leaves it there */
    uint64_t since_ns; /* of a waiter: the start of its wait */
};

struct walk {
    const struct profile *profile;
    struct critical_path *path;
    struct time_range range; /* only this is kept */
    struct visit at;
    uint64_t now_ns;
    struct vector waiters; /* of struct visit: those that led here, the latest last */
    struct table taken;    /* the links that have been followed, so that none is followed twice */
};

static bool take_once(struct walk *walk, const void *link)
{
    return !(*pair_value(&walk->taken, 0, (uintptr_t)link))++;
}

static bool is_followable(const struct profile_wait *wait)
{
    return wait->waker.thread && wait->waker.thread != wait->thread &&
           wait->waker.moment_ns > wait->range.from_ns;
}

static void add_piece(struct walk *walk, struct stretch stretch, uint64_t ns,
                      const struct profile_wait *wait)
{
    if (range_ns(stretch.range))
        *APPEND(&walk->path->pieces, struct path_piece) = (struct path_piece){stretch, ns, wait};
    walk->path->ns += ns;
}

/* Moves back to a moment, and returns the part of that step which is kept. */
static struct stretch step_to(struct walk *walk, uint64_t moment_ns)
{
    struct time_range step = {min_u64(max_u64(moment_ns, walk->at.floor_ns), walk->now_ns),
                              walk->now_ns};
    walk->now_ns = step.from_ns;
    return (struct stretch){walk->at.thread, range_common(step, walk->range)};
}

/* Whether the wait's own thread is all there is to blame for it. */
static bool needs_no_waker(const struct profile_wait *wait)
{
    return wait->outcome == RECORD_WAIT_TIMED_OUT || (wait->waker.thread && !is_followable(wait));
}

/* The moments of short waits are not known, so their wakers share the stretch in proportion. */
static void work_back_to(struct walk *walk, uint64_t moment_ns)
{
    const struct profile_waits *waits = walk->profile->waits;
    struct stretch stretch = step_to(walk, moment_ns);
    uint64_t left_ns = range_ns(stretch.range);
    if (!left_ns)
        return;
    FOR_EACH_WAIT (sum, &waits->sums, stretch) {
        struct stretch part = {sum->thread, range_common(sum->range, stretch.range)};
        struct stretch wakers = {sum->waker.thread, part.range};
        uint64_t ns = min_u64(wait_ns_in(sum, part.range), left_ns);
        uint64_t lent_ns = is_followable(sum) ? min_u64(ns, waits_outside_ns(waits, wakers)) : 0;
        left_ns -= ns;
        if (lent_ns)
            add_piece(walk, wakers, lent_ns, NULL);
        if (ns > lent_ns)
            add_piece(walk, part, ns - lent_ns, sum);
        walk->path->unknown_ns += needs_no_waker(sum) ? 0 : ns - lent_ns;
    }
    add_piece(walk, stretch, left_ns, NULL);
}

static uint64_t wait_back_to(struct walk *walk, const struct profile_wait *wait, uint64_t moment_ns)
{
    struct stretch stretch = step_to(walk, moment_ns);
    add_piece(walk, stretch, range_ns(stretch.range), wait);
    return range_ns(stretch.range);
}

/* A lock's holder matters only while it is waited for: had the waiter come sooner, it would have
   had the lock first. */
static void go_to_waker(struct walk *walk, const struct profile_wait *wait)
{
    struct stretch passed = {wait->thread, range_common(wait->range, walk->range)};
    add_piece(walk, passed, 0, wait);
    walk->path->inferred_links += wait->is_inferred && range_ns(passed.range);
    walk->at.since_ns = wait->range.from_ns;
    *APPEND(&walk->waiters, struct visit) = walk->at;
    walk->at.thread = wait->waker.thread;
    if (wait_is_for_lock(wait))
        walk->at.floor_ns = max_u64(walk->at.floor_ns, wait->range.from_ns);
}

static void pass_wait(struct walk *walk, const struct profile_wait *wait)
{
    work_back_to(walk, wait->range.to_ns);
    if (is_followable(wait) && wait->waker.moment_ns <= walk->now_ns && take_once(walk, wait)) {
        wait_back_to(walk, wait, wait->waker.moment_ns);
        go_to_waker(walk, wait);
        return;
    }
    uint64_t ns = wait_back_to(walk, wait, wait->range.from_ns);
    walk->path->unknown_ns += needs_no_waker(wait) ? 0 : ns;
}

/* As a quick consumer is by a slow producer, which hardly waits itself. */
static bool is_starved(const struct profile_waits *waits, const struct profile_wait *sum)
{
    uint64_t length_ns = range_ns(sum->range);
    if (!is_followable(sum) || wait_is_for_lock(sum) || sum->count < STARVED_WAITS ||
        sum->waited_ns < length_ns / STARVED_SHARE)
        return false;
    struct stretch wakers = {sum->waker.thread, sum->range};
    return length_ns - waits_outside_ns(waits, wakers) < sum->waited_ns / 2;
}

static bool pass_starving(struct walk *walk, uint64_t from_ns)
{
    const struct profile_waits *waits = walk->profile->waits;
    struct stretch stretch = {walk->at.thread, {from_ns, walk->now_ns}};
    FOR_EACH_WAIT (sum, &waits->sums, stretch) {
        if (sum->waker.moment_ns <= from_ns || !is_starved(waits, sum) || !take_once(walk, sum))
            continue;
        work_back_to(walk, sum->waker.moment_ns);
        go_to_waker(walk, sum);
        return true;
    }
    return false;
}

static bool return_to_waiter(struct walk *walk)
{
    if (!walk->waiters.count)
        return false;
    walk->at = ((const struct visit *)walk->waiters.items)[--walk->waiters.count];
    return true;
}

/* A thread that was waiting as the profile began, as after an attach, was most likely idle. That
   wait counts only while the thread that led here was waiting too. */
static bool pass_first_wait(struct walk *walk, const struct thread_origin *origin)
{
    if (!origin->woken_ns || !walk->waiters.count)
        return false;
    const struct visit *waiters = walk->waiters.items;
    work_back_to(walk, min_u64(origin->woken_ns, waiters[walk->waiters.count - 1].since_ns));
    walk->path->inferred_links += walk->now_ns > walk->at.floor_ns;
    return return_to_waiter(walk);
}

/* With no known creator, it returns to the thread that waited for this one; failing that, it takes
   the main thread of this process, or of its parent. Returns false if there is none. */
static bool pass_start(struct walk *walk)
{
    const struct profile *profile = walk->profile;
    const struct profile_thread *thread = PROFILE_AT(profile, thread, walk->at.thread);
    const struct profile_process *process = process_at(profile, thread->process);
    const struct thread_origin *origin =
        (const struct thread_origin *)profile->waits->origins.items + walk->at.thread;
    uint32_t elder = process_threads_at(profile, thread->process)->first;
    bool is_main = elder == walk->at.thread;
    if (!is_main && pass_first_wait(walk, origin))
        return true;
    work_back_to(walk, origin->creator ? origin->moment_ns
                       : is_main       ? process_from_ns(process)
                                       : thread->start_ns);
    if (walk->now_ns <= walk->at.floor_ns)
        return true;
    if (origin->creator && take_once(walk, origin)) {
        walk->at.thread = origin->creator;
        return true;
    }
    if (return_to_waiter(walk))
        return true;
    if (is_main)
        elder = process->parent ? process_threads_at(profile, process->parent - 1)->first : 0;
    if (!elder || !take_once(walk, thread))
        return false;
    walk->path->inferred_links++;
    walk->at.thread = elder;
    return true;
}

/* Returns false at the end of the walk. */
static bool step(struct walk *walk)
{
    if (walk->now_ns <= walk->at.floor_ns)
        return return_to_waiter(walk);
    struct stretch rest = {walk->at.thread, {walk->at.floor_ns, walk->now_ns}};
    const struct profile_wait *wait = waits_latest(&walk->profile->waits->singles, rest, NULL);
    if (pass_starving(walk, wait ? wait->range.to_ns : rest.range.from_ns))
        return true;
    if (!wait)
        return pass_start(walk);
    pass_wait(walk, wait);
    return true;
}

/* The end of a range is that of the main thread's work, and the wait that it is in then is taken
   whole. If that thread is gone, or only waits for good, the run's end stands in. */
static void start_at_range(struct walk *walk, uint32_t thread)
{
    uint64_t end_ns = walk->range.to_ns;
    const struct profile_wait *wait = waits_latest(
        &walk->profile->waits->singles, (struct stretch){thread, {end_ns - 1, end_ns}}, NULL);
    if (!thread || PROFILE_AT(walk->profile, thread, thread)->end_ns < end_ns ||
        (wait && wait->outcome == RECORD_WAIT_UNENDED))
        return;
    walk->at.thread = thread;
    walk->now_ns = wait ? wait->range.to_ns : end_ns;
}

/* All of one run, and the thread at its end. */
static struct stretch run_of(const struct profile *profile, uint32_t first)
{
    struct stretch run = {0, {UINT64_MAX, 0}};
    const struct profile_process *root = process_at(profile, first);
    for (uint32_t i = 0; i < profile->processes.count; i++) {
        const struct profile_process *process = process_at(profile, i);
        uint64_t end_ns = process_busy_to_ns(process, process_watches_daemons(root));
        if (process->first != first || !process_threads_at(profile, i)->last)
            continue;
        run.range.from_ns = min_u64(run.range.from_ns, process_from_ns(process));
        if (end_ns > run.range.to_ns || (end_ns == run.range.to_ns && i == first))
            run =
                (struct stretch){process_threads_at(profile, i)->last, {run.range.from_ns, end_ns}};
    }
    return run;
}

static void walk_run(const struct profile *profile, uint32_t first, struct time_range range)
{
    struct stretch run = run_of(profile, first);
    struct walk walk = {.profile = profile,
                        .path = &profile->waits->path,
                        .range = range_common(range, run.range),
                        .now_ns = run.range.to_ns};
    if (!range_ns(walk.range))
        return;
    walk.at = (struct visit){.thread = run.thread, .floor_ns = walk.range.from_ns};
    if (range.to_ns < run.range.to_ns)
        start_at_range(&walk, process_threads_at(profile, first)->first);
    while (step(&walk))
        continue;
    struct stretch rest = step_to(&walk, 0);
    add_piece(&walk, rest, range_ns(rest.range), NULL);
    walk.path->unknown_ns += range_ns(rest.range);
    vector_free(&walk.waiters);
    table_free(&walk.taken);
}

static bool piece_before(const void *first, const void *second)
{
    const struct stretch *a = &((const struct path_piece *)first)->stretch;
    const struct stretch *b = &((const struct path_piece *)second)->stretch;
    return a->thread != b->thread ? a->thread < b->thread : a->range.from_ns < b->range.from_ns;
}

void critical_path_find(struct profile *profile, struct time_range range)
{
    if (!profile->waits->recording_count)
        fail("%s does not say who ended each wait, which --critical-path needs; make one with "
             "'tickprof run --waits', or set TICKPROF_WAITS=on for a linked program",
             process_at(profile, 0)->path);
    timeline_need(profile, "--critical-path");
    for (uint32_t i = 0; i < profile->processes.count; i++)
        if (process_at(profile, i)->first == i)
            walk_run(profile, i, range);
    need_memory(vector_sort(&profile->waits->path.pieces, sizeof(struct path_piece), piece_before));
}
