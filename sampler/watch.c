/* sampler/watch.c: deadlines for the samples of waiting threads. */
#include "sampler/watch.h"

#define POLLING_NS (1000 * MS)
#define CLOSE_SPACING_NS (5 * MS)   /* for a thread that may be in a stall */
#define RARE_VISIT_COST_NS (5 * MS) /* to the budget: 200 visits a second */
#define RARE_SAVINGS_NS (500 * MS)
/* On Windows, which can tell whether a thread has run without suspending it. */
#define LOOK_SPACING_NS (20 * MS)
/* Short enough that two visits fall in any 150 ms, even if rounds are late. */
#define VISIT_SPACING_NS (60 * MS)

enum {
    MIN_PLACES = 4,
    RARE_SHARE = 4,   /* a place is rare if the thread has spent under 1/N of its life there */
    IDLE_PERIODS = 3, /* how many periods a round may take while no thread is running */
    COST_SMOOTHING = 32
};

bool watch_is_poller(const struct thread *thread, uint64_t now_ns)
{
    return thread->watch.new_wait_ns && now_ns < thread->watch.new_wait_ns + POLLING_NS;
}

static void peek(struct sampler *sampler, struct thread *thread, uint64_t now_ns)
{
    struct watch *watch = &thread->watch;
    if (now_ns - max_u64(thread->sampled_ns, watch->still_ns) < LOOK_SPACING_NS)
        return;
    watch->has_stirred = !system_wait_looks_same(sampler->system, &thread->last_sample.print);
    /* After a late round an unchanged stack proves nothing: what delayed the sampler may have
       delayed this thread too. */
    if (watch->has_stirred || sampler->round_is_late)
        return;
    watch->still_ns = now_ns;
    thread->account.track.sampled_ns = sampler->accounting.now_ns;
}

/* Whether the thread is somewhere that it seldom is. It may then be in a hitch of work and short
   waits, which needs close samples. */
static bool is_somewhere_rare(const struct sampler *sampler, const struct thread *thread)
{
    const struct account *account = &thread->account;
    uint64_t age_ns = excess_u64(sampler->accounting.now_ns, account->opened_ns);
    return account->latest && !thread->last_sample.has_not_run &&
           account->latest->wall_ns < age_ns / RARE_SHARE;
}

static bool is_overdue(struct sampler *sampler, struct thread *thread, uint64_t now_ns)
{
    const struct sample *last = &thread->last_sample;
    uint64_t unseen_ns = now_ns - thread->sampled_ns;
    if (!last->taken || thread_is_leaving(thread))
        return false;
    if (sampler->tells_waits_apart && unseen_ns >= CLOSE_SPACING_NS &&
        is_somewhere_rare(sampler, thread) &&
        budget_spend(&sampler->rare_visits, RARE_VISIT_COST_NS))
        return true;
    if (sampler->knows_states)
        return unseen_ns >= LOOK_SPACING_NS;
    if (!last->print.bytes || !last->has_not_run || thread->watch.is_misleading)
        return unseen_ns >= VISIT_SPACING_NS &&
               (last->print.bytes || watch_is_poller(thread, now_ns));
    if (!thread->watch.has_stirred)
        peek(sampler, thread, now_ns);
    return thread->watch.has_stirred;
}

/* How many overdue threads this round may visit. On a busy machine each visit waits for a core, and
   a long round would cost the running threads their samples. So deadlines may be missed, and the
   stated errors of those waits grow. */
static uint64_t places_of(const struct sampler *sampler)
{
    uint64_t period_ns = 1000 * MS / sampler->header->rate_hz;
    uint64_t allowed_ns = sampler->running_count ? period_ns : IDLE_PERIODS * period_ns;
    return sampler->uses_workers
               ? MIN_PLACES
               : max_u64(allowed_ns / max_u64(sampler->watch_cost_ns, 1), MIN_PLACES);
}

void watch_choose(struct sampler *sampler, uint64_t now_ns)
{
    size_t count = sampler->threads.count;
    size_t first = sampler->watch_cursor;
    uint64_t places = count <= MANY_THREADS ? places_of(sampler) : 0;
    budget_refill(&sampler->rare_visits, now_ns - sampler->round_ns, RARE_SAVINGS_NS);
    for (size_t n = 0; n < count; n++) {
        const struct thread_slot *slot = slot_at(sampler, (first + n) % count);
        struct thread *thread = slot->thread;
        if (slot->is_parked)
            continue;
        thread->is_overdue = places && thread->waits >= HOT_SAMPLES && !thread->visit.is_pending &&
                             is_overdue(sampler, thread, now_ns);
        if (thread->is_overdue && !--places)
            sampler->watch_cursor = (first + n + 1) % count;
    }
}

void watch_note_cost(struct sampler *sampler, uint64_t cost_ns)
{
    sampler->watch_cost_ns =
        (sampler->watch_cost_ns * (COST_SMOOTHING - 1) + cost_ns) / COST_SMOOTHING;
}

void watch_note_sample(struct sampler *sampler, struct thread *thread, const struct sample *sample,
                       struct sample_span *span, uint64_t now_ns)
{
    struct watch *watch = &thread->watch;
    /* A thread can run without changing its stack, but it cannot reach another system call that
       way. So this wait began after the stack last looked unchanged. */
    if (sample->print.bytes && !sample->has_not_run && watch->still_ns > thread->sampled_ns)
        span->gap_ns = excess_u64(span->gap_ns, watch->still_ns - thread->sampled_ns);
    /* The cycles of our own visit can hide that the thread began another wait at the same line (see
       progress.c), unless there is a copy of its stack to compare. */
    span->may_be_new = watch->was_visited && !sample->print.bytes &&
                       (sampler->knows_states || !thread->last_sample.has_not_run);
    watch->was_visited = thread->progress.visited_ns > thread->sampled_ns;
    watch->is_misleading = sample->has_not_run && (watch->is_misleading || watch->has_stirred);
    watch->has_stirred = false;
    sampler->tells_waits_apart |= sample->has_not_run || sample->print.bytes;
    if (sampler->tells_waits_apart && sample->taken && thread->last_sample.taken &&
        !sample->has_not_run)
        watch->new_wait_ns = now_ns;
}
