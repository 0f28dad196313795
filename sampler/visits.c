/* sampler/visits.c: visits threads, or has workers do so, and takes in the samples. */
#include "sampler/visits.h"

#include "sampler/progress.h"
#include "sampler/readings.h"
#include "sampler/schedule.h"
#include "sampler/watch.h"

#define CLOCK_SPACING_NS (4 * MS) /* clocks move in steps of 10 ms or more */
#define PROVISIONAL_NS (50 * MS)

/* A visit is slow if it must wait for its thread to get a core. Worker threads take over the visits
   once slow ones add up to SLOW_VISITS_NS, and stop after CALM_NS without one. If there are no more
   running threads than cores, only very slow visits are worth a worker. */
#define SLOW_VISIT_NS (2 * MS)
#define VERY_SLOW_VISIT_NS (25 * MS)
#define SLOW_VISITS_NS (50 * MS)
#define CALM_NS (1000 * MS)

#define STEADY_NS (50 * MS) /* a thread that has not waited for so long works steadily */
#define BURST_NS (8 * MS)   /* one that runs so soon after a wait may be in a short burst */

enum { STALLED_STEPS = 3, LATE_ROUND_PERIODS = 3 };

/* Some waits cannot be told from running code by their address. They show as samples at one place
   while the thread's CPU clock does not move. */
static bool is_stalled(const struct sampler *sampler, const struct thread *thread,
                       const struct sample *sample)
{
    /* A thread that gets little of a core can run from one sample to the next without its coarse
       clock moving. */
    if (sample->is_unblocked && (thread->clock_failed || sampler->uses_workers))
        return false;
    return thread->account.latest && thread->account.latest->frame == sample->frame &&
           thread->read_ns >=
               thread->moved_ns + STALLED_STEPS * clock_step_ns(&sampler->accounting.clock);
}

/* Whether the thread is still waiting, as in its last samples. Its clock need then not be read
   until the next round that reads all clocks. */
static bool goes_on_waiting(const struct sampler *sampler, const struct thread *thread,
                            const struct sample *sample)
{
    return sample->taken && sample->activity == ACTIVITY_WAITING && thread->waits >= HOT_SAMPLES &&
           sampler_pause_epoch(sampler, thread->info) == thread->pause_epoch_at_reading;
}

static void add_sample(struct sampler *sampler, struct thread *thread, struct sample *sample,
                       struct sample_span span)
{
    if (is_stalled(sampler, thread, sample)) {
        sample->activity = ACTIVITY_WAITING;
        window_retract(&thread->account.window, thread->account.latest,
                       thread->read_ns - thread->moved_ns);
    }
    /* `paused` already holds the thread's own moncontrol state, read while it was suspended. Add
       the pauses that apply to all threads. */
    sample->paused |= __atomic_load_n(&sampler->pause_epoch, __ATOMIC_RELAXED) & 1 ||
                      (!thread->info->pause_epoch && sampler_is_paused(sampler, thread->info));
    accounting_add_sample(&sampler->accounting, &thread->account, sample, span);
}

/* The thread's clock has been read since the sample, if `is_read`. */
static void take_in(struct sampler *sampler, struct thread *thread, struct sample sample,
                    bool is_read, uint64_t now_ns)
{
    struct sample_span span = thread->visit.span;
    span.reach_ns = now_ns - thread->sampled_ns;
    span.gap_ns = span.reach_ns + sample.delay_ns;
    if (thread->visit.has_not_run && sample.frame == thread->last_sample.frame)
        sample.has_not_run = true;
    span.lag_ns = excess_u64(system_now_ns(sampler->system) - sampler->started_ns, span.end_ns);
    watch_note_sample(sampler, thread, &sample, &span, now_ns);
    thread->visit = (struct pending_visit){0};
    thread->last_sample = sample;
    thread->sampled_ns = now_ns;
    if (sample.taken) {
        add_sample(sampler, thread, &sample, span);
    } else {
        thread->suspect = true;
        thread->account.latest = NULL;
    }
    if (sample.taken && sample.activity != ACTIVITY_WAITING) {
        thread->account.unclocked_ns[sample.activity] += span.weight_ns;
        sampler->running_count += thread->waits > 0;
        thread->woken_ns = thread->waits || !thread->woken_ns ? now_ns : thread->woken_ns;
        thread->waits = 0;
        schedule_note_activity(sampler, thread, now_ns);
    } else if (thread->waits < QUIET_SAMPLES) {
        thread->waits++;
    }
    /* Skip a thread that ended before it was sampled: settling it would give each such short thread
       a record of its own. */
    if (is_read && (sample.taken || !thread_is_leaving(thread)))
        accounting_settle(&sampler->accounting, &thread->account, false);
    if (readings_name_is_due(sampler, thread, now_ns))
        readings_take_name(sampler, thread, now_ns);
}

static void read_and_take_in(struct sampler *sampler, struct thread *thread, struct sample sample,
                             uint64_t now_ns)
{
    bool is_due = now_ns >= thread->read_ns + CLOCK_SPACING_NS &&
                  (sampler->reads_clocks || !goes_on_waiting(sampler, thread, &sample));
    if (is_due)
        readings_take_clock(sampler, thread);
    take_in(sampler, thread, sample, is_due, now_ns);
}

static void note_delay(struct sampler *sampler, uint64_t delay_ns, uint64_t now_ns)
{
    if (delay_ns < SLOW_VISIT_NS)
        return;
    sampler->slow_visits_ns += delay_ns;
    bool workers_help = sampler->running_count > sampler->core_count ||
                        (sampler->running_count > 1 && delay_ns >= VERY_SLOW_VISIT_NS);
    if (workers_help || !sampler->uses_workers)
        sampler->slow_visit_at_ns = now_ns + (sampler->uses_workers ? 0 : delay_ns);
    sampler->uses_workers |= workers_help && sampler->slow_visits_ns >= SLOW_VISITS_NS;
}

static void collect(struct sampler *sampler, uint64_t now_ns)
{
    struct finished_visit done;
    while (system_collect_visit(sampler->system, &sampler->accounting.frames, &done)) {
        struct thread *thread = sampler_find(sampler, done.system_id);
        sampler->pending_visits--;
        note_delay(sampler, done.sample.delay_ns, now_ns);
        if (!thread || !thread->visit.is_pending)
            continue;
        if (thread->visit.is_from_before_reset) {
            thread->visit = (struct pending_visit){.span.wall_ns = thread->visit.span.wall_ns};
            continue;
        }
        bool is_read = done.read_ns > thread->read_ns;
        if (is_read)
            readings_add_clock(sampler, thread, done.reading, done.read_ns,
                               thread->visit.pause_epoch);
        take_in(sampler, thread, done.sample, is_read, now_ns);
    }
}

/* Returns false if the thread is to be passed over, for want of a free worker. */
static bool visit(struct sampler *sampler, struct thread *thread, struct thread_status status,
                  uint64_t now_ns)
{
    thread->visit.pause_epoch = sampler_pause_epoch(sampler, thread->info);
    enum hand_over outcome =
        sampler->uses_workers ? system_hand_over_visit(sampler->system, thread->info) : NO_WORKER;
    sampler->unmet_visits += outcome != HANDED_OVER && thread->waits < HOT_SAMPLES;
    if (outcome == WORKERS_BUSY)
        return false;
    progress_note_visit(sampler, thread, status, now_ns);
    if (outcome == HANDED_OVER) {
        thread->visit.is_pending = true;
        sampler->pending_visits++;
        return true;
    }
    uint64_t begin_ns = system_now_ns(sampler->system);
    struct sample sample =
        system_visit(sampler->system, &sampler->accounting.frames, thread->info, status);
    if (sample.taken) {
        sampler->round_cost.visits_ns += system_now_ns(sampler->system) - begin_ns;
        sampler->round_cost.visits++;
    }
    read_and_take_in(sampler, thread, sample, now_ns);
    note_delay(sampler, sample.delay_ns, now_ns);
    return true;
}

/* Returns false if the thread gets no sample from this round. */
static bool sample_thread(struct sampler *sampler, struct thread *thread, uint64_t now_ns)
{
    bool has_switched =
        sampler_pause_epoch(sampler, thread->info) != thread->pause_epoch_at_reading;
    if (!has_switched && thread->pause_epoch_at_reading & 1) {
        read_and_take_in(sampler, thread, (struct sample){0}, now_ns);
        return true;
    }
    struct thread_status status = system_read_status(sampler->system, thread->info);
    sampler->knows_states |= status.state != SCHEDULER_UNKNOWN;
    thread->visit.has_not_run = progress_has_not_run(sampler, thread, status);
    if (has_switched || !progress_stands_still(sampler, thread, status, now_ns))
        return visit(sampler, thread, status, now_ns);
    /* A thread that is waiting for a core has used no CPU time since its last sample, so sampling
       it again would give that place too much. */
    if (thread->last_sample.activity != ACTIVITY_WAITING)
        return false;
    read_and_take_in(sampler, thread, thread->last_sample, now_ns);
    return true;
}

static void give_turn(struct sampler *sampler, struct thread *thread, uint64_t now_ns)
{
    uint64_t round_ns = now_ns - sampler->round_ns;
    if (thread->account.is_provisional && !thread_is_leaving(thread) && !thread->suspect &&
        now_ns - sampler->started_ns >= thread->account.opened_ns + PROVISIONAL_NS)
        accounting_confirm(&sampler->accounting, &thread->account);
    if (thread->visit.is_pending) {
        thread->visit.span.wall_ns += round_ns;
        thread->visit.span.end_ns = sampler->accounting.now_ns;
        thread->visit.span.is_late |= sampler->round_is_late;
        return;
    }
    thread->visit.span = (struct sample_span){.wall_ns = thread->visit.span.wall_ns + round_ns,
                                              .weight_ns = thread->weight_ns,
                                              .end_ns = sampler->accounting.now_ns,
                                              .raise_flags = record_raise_flags(sampler->header),
                                              .is_late = sampler->round_is_late};
    uint64_t begin_ns = thread->is_overdue ? system_now_ns(sampler->system) : 0;
    bool is_sampled = thread->weight_ns && sample_thread(sampler, thread, now_ns);
    if (thread->is_overdue)
        watch_note_cost(sampler, system_now_ns(sampler->system) - begin_ns);
    /* A thread that has never been visited has no sample yet, so its wall-clock time is kept for
       its first. */
    if (is_sampled || !thread->progress.visited_ns)
        return;
    if (!thread_is_leaving(thread))
        accounting_add_wall(&sampler->accounting, &thread->account, thread->visit.span.wall_ns);
    thread->visit.span.wall_ns = 0;
}

/* Under Wine with every core busy, a visit to a steady thread often takes until another thread's
   burst is over, since Wine's server waits for that core. So steady threads come last in a round,
   and are skipped for a few rounds while a burst may be under way. */
static bool is_steady_under_wine(const struct sampler *sampler, const struct thread *thread,
                                 uint64_t now_ns)
{
    return !sampler->knows_states && !sampler->uses_workers && !thread->waits && thread->woken_ns &&
           now_ns - thread->woken_ns >= STEADY_NS;
}

static bool is_in_burst(const struct thread *thread, uint64_t now_ns)
{
    return thread->sampled_ns == now_ns && !thread->waits && now_ns - thread->woken_ns < BURST_NS;
}

/* Returns how many of the threads that had a turn are not ending. */
static uint32_t give_turns(struct sampler *sampler, uint64_t now_ns)
{
    /* Visit the newest threads first: a short thread could end while the sampler waits for the
       thread that created it. Where workers may run out, start at a random thread instead, so that
       all have the same chance. */
    size_t count = sampler->threads.count;
    size_t first = sampler->uses_workers && count ? dice_roll(&sampler->dice, (uint32_t)count) : 0;
    uint32_t living = 0;
    size_t put_off = 0;
    bool has_burst = false;
    for (size_t i = count; i-- > 0;) {
        const struct thread_slot *slot = slot_at(sampler, (first + i) % count);
        struct thread *thread = slot->thread;
        if (slot->is_parked)
            continue;
        /* Any number of threads may have started and begun to exit since the last round. They get
           the workers that are left over, since one of them may still be running its
           destructors. */
        thread->goes_last = thread_is_leaving(thread)
                                ? !thread->last_sample.taken
                                : is_steady_under_wine(sampler, thread, now_ns);
        put_off += thread->goes_last;
        if (!thread->goes_last)
            give_turn(sampler, thread, now_ns);
        has_burst |= is_in_burst(thread, now_ns);
        living += !thread_is_leaving(thread);
    }
    for (size_t i = count; put_off && i-- > 0;) {
        const struct thread_slot *slot = slot_at(sampler, (first + i) % count);
        if (slot->is_parked || !slot->thread->goes_last)
            continue;
        if (has_burst && sampler->running_count >= sampler->core_count &&
            is_steady_under_wine(sampler, slot->thread, now_ns) &&
            now_ns - slot->thread->sampled_ns < BURST_NS)
            slot->thread->weight_ns = 0;
        give_turn(sampler, slot->thread, now_ns);
        put_off--;
    }
    return living;
}

static bool is_late(const struct sampler *sampler, uint64_t now_ns)
{
    const struct record_header *header = sampler->header;
    uint64_t mean_ns = header->rounds ? record_sampled_ns(header) / header->rounds : 0;
    return now_ns - sampler->round_ns >
           LATE_ROUND_PERIODS * max_u64(1000 * MS / header->rate_hz, mean_ns);
}

void visits_run_round(struct sampler *sampler, uint64_t now_ns)
{
    sampler->round_is_late = is_late(sampler, now_ns);
    collect(sampler, now_ns);
    if (now_ns > sampler->slow_visit_at_ns + CALM_NS && !sampler->pending_visits) {
        sampler->slow_visits_ns = 0;
        sampler->uses_workers = false;
    }
    schedule_choose(sampler, now_ns);
    sampler->unmet_visits = 0;
    uint32_t living = give_turns(sampler, now_ns);
    /* Each worker costs a stack, so none is made for threads that have come and gone. */
    uint32_t wanted = (uint32_t)min_u64(sampler->pending_visits + sampler->unmet_visits, living);
    system_want_workers(sampler->system,
                        sampler->uses_workers && sampler->unmet_visits ? wanted : 0);
}
