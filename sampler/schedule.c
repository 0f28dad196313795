/* sampler/schedule.c: which threads a round samples. */
#include "sampler/schedule.h"

#include "base/bytes.h"
#include "sampler/watch.h"

#define WARM_NS (200 * MS)
#define QUIET_SPACING_NS (5 * MS) /* the shortest period at 100 Hz */
#define COLD_SPACING_NS (20 * MS)
#define MAX_UNSEEN_NS (50 * MS)
/* What a cold thread's visit takes from the budget, so 100 are made a second. */
#define VISIT_COST_NS (10 * MS)
/* For each thread, so that 1,000 threads are all unparked five times a second. */
#define UNPARK_COST_NS (MS / 5)
/* A cold thread that wakes is noticed late, so the start of its work is not sampled. A thread that
   has woken once will likely wake again, so it stays warm for longer. */
#define REWOKEN_WARM_NS (5000 * MS)
#define POLLER_VISIT_COST_NS (VISIT_COST_NS / 4)

enum {
    /* 1.25 running threads are chosen for each core, since some visits fail. */
    RUNNING_QUARTERS_PER_CORE = 5,
    WARM_PER_ROUND = 16,
    /* The same limit on Windows, where a thread that has not run needs no visit. */
    WARM_LOOKS_PER_ROUND = 64,
    FEW_THREADS = 16, /* with so few threads, cold ones are visited four times as often */
};

/* Among many threads, a new one counts as warm only once it has been seen to run. */
static bool is_warm(const struct thread *thread, size_t count, uint64_t now_ns)
{
    return (thread->has_run || count <= MANY_THREADS) &&
           now_ns < thread->active_ns + (thread->rewoken ? REWOKEN_WARM_NS : WARM_NS);
}

void schedule_note_activity(struct sampler *sampler, struct thread *thread, uint64_t now_ns)
{
    if (now_ns >= thread->active_ns + WARM_NS) {
        thread->rewoken = true;
        sampler->idle_visits = 0;
    }
    thread->active_ns = now_ns;
    thread->has_run = true;
}

struct thread *schedule_unpark(struct sampler *sampler, size_t index)
{
    struct thread_slot *slot = slot_at(sampler, index);
    struct thread *thread = slot->thread;
    if (slot->is_parked) {
        uint64_t end_ns = thread_is_leaving(thread) ? thread->info->left_ns : UINT64_MAX;
        accounting_add_wall(&sampler->accounting, &thread->account,
                            excess_u64(min_u64(end_ns, sampler->round_ns), thread->parked_ns));
    }
    slot->is_parked = false;
    return thread;
}

static uint32_t common_pause_epoch(const struct sampler *sampler)
{
    return __atomic_load_n(&sampler->pause_epoch, __ATOMIC_RELAXED) +
           __atomic_load_n(&sampler->default_pause_epoch, __ATOMIC_RELAXED);
}

void schedule_unpark_all(struct sampler *sampler, uint64_t now_ns)
{
    sampler->unparked_ns = now_ns;
    sampler->unparked_pause_epoch = common_pause_epoch(sampler);
    for (size_t i = 0; i < sampler->threads.count; i++)
        schedule_unpark(sampler, i);
}

static size_t after(size_t index, size_t count)
{
    return index + 1 < count ? index + 1 : 0;
}

enum turn { SURE, RUNNING, OVERDUE, WARM, NO_TURN };

/* A thread that has announced its exit, and then could not be suspended, has most likely ended. The
   sampler clears `suspect` if it finds otherwise. */
static bool can_be_visited(const struct thread *thread)
{
    return !thread->visit.is_pending && !(thread->suspect && thread_is_leaving(thread));
}

static enum turn turn_of(const struct sampler *sampler, const struct thread *thread,
                         uint64_t now_ns)
{
    if (!can_be_visited(thread))
        return NO_TURN;
    if (sampler_pause_epoch(sampler, thread->info) != thread->pause_epoch_at_reading)
        return SURE;
    if (thread->waits < HOT_SAMPLES)
        return thread->waits || sampler->knows_states ? SURE : RUNNING;
    bool is_due = thread->waits < QUIET_SAMPLES || now_ns - thread->sampled_ns >= QUIET_SPACING_NS;
    if (!is_due || !is_warm(thread, sampler->threads.count, now_ns))
        return NO_TURN;
    return thread->is_overdue ? OVERDUE : WARM;
}

/* Picks the thread with probability places/rivals, and returns its sample's weight or 0. The weight
   is raised by the inverse of that probability, so on average every moment of every thread counts
   the same. */
static uint64_t weight_by_dice(struct sampler *sampler, uint64_t round_ns, uint32_t places,
                               uint32_t rivals)
{
    if (rivals <= places)
        return round_ns;
    return dice_roll(&sampler->dice, rivals) < places ? scale_u64(round_ns, rivals, places) : 0;
}

/* How many running threads this round may sample, in quarters of a thread. A late round may sample
   more, to make up for the rounds that it missed. */
static uint32_t running_places(const struct sampler *sampler, uint64_t round_ns)
{
    uint64_t period_ns = 1000000000U / sampler->header->rate_hz;
    uint64_t quarters = (uint64_t)RUNNING_QUARTERS_PER_CORE * sampler->core_count;
    return (uint32_t)min_u64(scale_u64(quarters, max_u64(round_ns, period_ns), period_ns),
                             UINT32_MAX);
}

static void choose_hot_and_warm(struct sampler *sampler, uint64_t now_ns)
{
    size_t count = sampler->threads.count;
    uint64_t round_ns = max_u64(now_ns - sampler->round_ns, 1);
    uint32_t rivals[NO_TURN + 1] = {0};
    sampler->running_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (slot_at(sampler, i)->is_parked)
            continue;
        struct thread *thread = thread_at(sampler, i);
        rivals[turn_of(sampler, thread, now_ns)] += 4;
        sampler->running_count += thread->waits == 0;
    }
    uint32_t warm_places = 4 * (sampler->knows_states ? WARM_LOOKS_PER_ROUND : WARM_PER_ROUND);
    uint32_t places[] = {[SURE] = UINT32_MAX,
                         [RUNNING] = running_places(sampler, round_ns),
                         [OVERDUE] = UINT32_MAX,
                         [WARM] =
                             warm_places - (uint32_t)min_u64(rivals[OVERDUE], warm_places / 2)};
    for (size_t i = 0; i < count; i++) {
        struct thread_slot *slot = slot_at(sampler, i);
        struct thread *thread = slot->thread;
        if (slot->is_parked)
            continue;
        enum turn turn = turn_of(sampler, thread, now_ns);
        uint64_t unseen_ns = turn >= OVERDUE && thread->waits >= QUIET_SAMPLES
                                 ? max_u64(round_ns, QUIET_SPACING_NS)
                                 : round_ns;
        thread->weight_ns =
            turn == NO_TURN ? 0 : weight_by_dice(sampler, unseen_ns, places[turn], rivals[turn]);
        thread->is_cold =
            turn == NO_TURN && can_be_visited(thread) && !is_warm(thread, count, now_ns);
        if (thread->is_cold) {
            slot->is_parked = count > MANY_THREADS && !thread->suspect &&
                              !watch_is_poller(thread, now_ns) && !thread->account.is_provisional &&
                              !thread_is_leaving(thread);
            thread->parked_ns = sampler->round_ns;
        }
    }
}

static uint64_t visit_cost_ns(const struct sampler *sampler)
{
    if (sampler->threads.count <= FEW_THREADS)
        return VISIT_COST_NS / 4;
    bool all_idle = sampler->threads.count > MANY_THREADS && sampler->idle_visits >= MANY_THREADS;
    return all_idle ? VISIT_COST_NS * 8 : VISIT_COST_NS;
}

static void choose_one_cold(struct sampler *sampler, size_t index, uint64_t now_ns)
{
    struct thread *thread = schedule_unpark(sampler, index);
    /* If the thread has woken, it did so in one of the rounds that skipped it: on average, halfway
       through them. */
    thread->weight_ns =
        max_u64(now_ns - sampler->round_ns, 1) +
        min_u64(excess_u64(sampler->round_ns, thread->sampled_ns), MAX_UNSEEN_NS) / 2;
    thread->is_cold = false;
}

static void choose_overdue(struct sampler *sampler, uint64_t now_ns)
{
    for (size_t i = 0; i < sampler->threads.count; i++) {
        const struct thread *thread = thread_at(sampler, i);
        if (slot_at(sampler, i)->is_parked || !thread->is_cold || !thread->is_overdue)
            continue;
        /* An overdue thread is visited even if the budget is empty. */
        if (watch_is_poller(thread, now_ns))
            budget_spend(&sampler->poller_visits, POLLER_VISIT_COST_NS);
        choose_one_cold(sampler, i, now_ns);
    }
}

/* A poller's waits are timed only as finely as it is visited, so pollers have a budget of their
   own. */
static void choose_pollers(struct sampler *sampler, uint64_t now_ns)
{
    size_t count = sampler->threads.count;
    struct budget *budget = &sampler->poller_visits;
    budget_refill(budget, now_ns - sampler->round_ns, WARM_PER_ROUND * POLLER_VISIT_COST_NS);
    choose_overdue(sampler, now_ns);
    for (size_t n = 0, i = budget->cursor % count; n < count; n++, i = after(i, count)) {
        const struct thread *thread = thread_at(sampler, i);
        if (slot_at(sampler, i)->is_parked || !thread->is_cold ||
            !watch_is_poller(thread, now_ns) || now_ns - thread->sampled_ns < QUIET_SPACING_NS)
            continue;
        if (!budget_spend(budget, POLLER_VISIT_COST_NS))
            break;
        choose_one_cold(sampler, i, now_ns);
        budget->cursor = after(i, count);
    }
}

static void choose_cold(struct sampler *sampler, uint64_t now_ns)
{
    size_t count = sampler->threads.count;
    budget_refill(&sampler->visits, now_ns - sampler->round_ns, WARM_PER_ROUND * VISIT_COST_NS);
    for (size_t n = 0, i = sampler->visits.cursor % count; n < count; n++, i = after(i, count)) {
        struct thread *thread = thread_at(sampler, i);
        if (!thread->is_cold || now_ns - thread->sampled_ns < COLD_SPACING_NS)
            continue;
        if (!budget_spend(&sampler->visits, visit_cost_ns(sampler)))
            break;
        choose_one_cold(sampler, i, now_ns);
        sampler->visits.cursor = after(i, count);
        sampler->idle_visits += sampler->idle_visits < MANY_THREADS;
    }
}

void schedule_choose(struct sampler *sampler, uint64_t now_ns)
{
    size_t count = sampler->threads.count;
    if (!count)
        return;
    if (count <= MANY_THREADS || now_ns - sampler->unparked_ns >= count * UNPARK_COST_NS ||
        sampler->unparked_pause_epoch != common_pause_epoch(sampler))
        schedule_unpark_all(sampler, now_ns);
    watch_choose(sampler, now_ns);
    choose_hot_and_warm(sampler, now_ns);
    choose_pollers(sampler, now_ns);
    choose_cold(sampler, now_ns);
}
