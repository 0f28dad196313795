/* sampler/accounting.c: bills threads' time to tallies. */
#include "sampler/accounting.h"

#include "base/bytes.h"
#include "base/text.h"

enum {
    MAX_WEIGHT_NS = 2000000000, /* a longer gap is a suspended process, not a sample's worth */
    MAX_ALLOWANCE_NS = 1000000000,
    SHORT_THREAD_STEPS = 2,
    MAX_SHORT_RECORDS = 64
};

struct held_sample {
    struct sample sample;
    struct sample_span span;
    uint64_t more_wall_ns;
};

void accounting_open(struct accounting *accounting, struct record_writer *writer)
{
    *accounting =
        (struct accounting){.writer = writer,
                            .frames = {.writer = writer},
                            .tallies = TALLIES_OF(RECORD_TALLY, struct record_tally, samples),
                            .thread_stream = {RECORD_THREAD, sizeof(struct record_thread), NULL}};
    timeline_open(&accounting->timeline, writer);
    kernel_time_open(&accounting->kernel, writer);
}

void accounting_restart(struct accounting *accounting, struct account *account)
{
    timeline_restart(&accounting->timeline, &account->track, accounting->now_ns);
}

void accounting_reset(struct accounting *accounting)
{
    kernel_time_reset(&accounting->kernel);
    tallies_zero(&accounting->tallies);
    timeline_reset(&accounting->timeline);
    accounting_restart(accounting, &accounting->short_threads);
    accounting->clocked_ns = accounting->credited_ns = 0;
    accounting->clocked_cycles = accounting->visit_cycles = 0;
}

void accounting_close(struct accounting *accounting)
{
    window_close(&accounting->short_threads.window);
    timeline_close(&accounting->timeline);
    table_free(&accounting->tallies.index);
    kernel_time_close(&accounting->kernel);
    frame_tree_close(&accounting->frames);
}

struct record_thread *accounting_thread_record(struct accounting *accounting,
                                               struct account *account)
{
    if (account->record)
        return account->record;
    struct record_thread thread = {.id = accounting->thread_count + 1,
                                   .system_id = account->system_id,
                                   .start_ns = account->opened_ns};
    if (account == &accounting->short_threads)
        text_copy_field(thread.name, sizeof thread.name, RECORD_SHORT_THREADS_NAME);
    account->record = record_append(accounting->writer, &accounting->thread_stream, &thread);
    if (account->record)
        accounting->thread_count++;
    return account->record;
}

/* The thread's tally with the frame, phase and flags of `key`, as tallies_find gives it. */
static struct record_tally *row(struct accounting *accounting, struct account *account,
                                struct record_tally key, uint32_t *number)
{
    const struct record_thread *thread = accounting_thread_record(accounting, account);
    *number = 0;
    if (!thread)
        return NULL;
    key.thread = thread->id;
    return tallies_find(&accounting->tallies, accounting->writer, &key, number);
}

void accounting_expect_visit(struct account *account, uint64_t cycles)
{
    account->visit_cycles += cycles;
    account->last_visit_cycles = cycles;
}

/* Keeps the cycles that our own visits cost the thread out of its CPU time. Those of earlier visits
   have shown by now or never will, so at most the last visit's cycles stay expected. */
static void discard_visits(struct accounting *accounting, struct account *account, uint64_t cycles)
{
    uint64_t discarded = min_u64(cycles, account->visit_cycles);
    account->reading.cycles += discarded;
    accounting->visit_cycles += discarded;
    account->visit_cycles = min_u64(account->visit_cycles - discarded, account->last_visit_cycles);
    account->last_visit_cycles = 0;
}

static void add_ticks(struct account *account, struct ticked ticks)
{
    struct window *window = &account->window;
    window->ticks = ticked_sum(window->ticks, ticks);
    window->latest_ticks = ticked_sum(window->latest_ticks, ticks);
    if (ticks.user_ns || ticks.kernel_ns)
        account->was_in_kernel = ticks.kernel_ns != 0;
}

uint64_t accounting_add_reading(struct accounting *accounting, struct account *account,
                                struct cpu_reading reading, uint64_t wall_ns, bool billable)
{
    struct cpu_reading ticked = clock_since(reading, account->reading);
    accounting->clocked_ns += ticked.user_ns + ticked.kernel_ns;
    account->clocked_ns += ticked.user_ns + ticked.kernel_ns;
    accounting->clocked_cycles += ticked.cycles;
    discard_visits(accounting, account, ticked.cycles);
    if (reading.cycles && clock_is_fine(&accounting->clock))
        __atomic_fetch_or(&accounting->writer->header->flags, RECORD_CYCLE_TIMES, __ATOMIC_RELAXED);
    struct cpu_reading used =
        clock_advance(&accounting->clock, &account->reading, &account->span, reading, wall_ns);
    uint64_t used_ns = used.user_ns + used.kernel_ns;
    if (!account->unsettled)
        account->unsettled_ns = max_u64(account->read_ns, account->opened_ns);
    account->read_ns = accounting->now_ns;
    if (billable && used_ns) {
        add_ticks(account, (struct ticked){ticked.user_ns, ticked.kernel_ns});
        account->window.user_ns += used.user_ns;
        account->window.kernel_ns += used.kernel_ns;
        account->cpu_ns += used_ns;
        account->unsettled = true;
    }
    return used_ns;
}

void accounting_add_estimate(struct accounting *accounting, struct account *account,
                             enum activity activity, uint64_t cpu_ns)
{
    bool in_kernel = activity == ACTIVITY_IN_SYSTEM_CALL;
    *(in_kernel ? &account->reading.kernel_ns : &account->reading.user_ns) += cpu_ns;
    *(in_kernel ? &account->window.kernel_ns : &account->window.user_ns) += cpu_ns;
    account->reading.cycles += clock_cycles_of(&accounting->clock, cpu_ns);
    account->clocked_ns += cpu_ns;
    account->cpu_ns += cpu_ns;
    account->unsettled = true;
    accounting->clocked_ns += cpu_ns;
    accounting->writer->header->estimated_ns += cpu_ns;
}

/* The part of `wall_ns` that has not been billed as overhead already. */
static uint64_t less_overhead(struct account *account, uint64_t wall_ns)
{
    uint64_t billed_ns = min_u64(wall_ns, account->overhead_ns);
    account->overhead_ns -= billed_ns;
    return wall_ns - billed_ns;
}

void accounting_add_sample(struct accounting *accounting, struct account *account,
                           const struct sample *sample, struct sample_span span)
{
    if (account->is_provisional) {
        struct held_sample held = {*sample, span, 0};
        if (!vector_push(&account->held, &held, sizeof held))
            record_count(&accounting->writer->header->lost_samples, 1);
        return;
    }
    uint64_t reach_ns = excess_u64(span.reach_ns, account->overhead_ns);
    uint64_t weight_ns = excess_u64(span.weight_ns, account->overhead_ns);
    uint64_t wall_ns = less_overhead(account, span.wall_ns);
    bool waiting = sample->activity == ACTIVITY_WAITING;
    struct record_tally key = {.frame = sample->frame, .phase = sample->phase};
    key.flags = sample->flags | (waiting && !sample->is_unblocked ? RECORD_TALLY_WAITING : 0U);
    key.flags |= span.is_late && !waiting ? RECORD_TALLY_LATE : 0U;
    key.flags |= waiting ? 0U : span.raise_flags;
    if (account->was_in_kernel && sample->activity == ACTIVITY_RUNNING && !sample->works_in_call)
        key.flags |= RECORD_TALLY_AFTER_KERNEL;
    struct timed_sample timed = {.end_ns = span.end_ns,
                                 .wall_ns = wall_ns,
                                 .gap_ns = span.gap_ns,
                                 .lag_ns = span.lag_ns,
                                 .is_late = span.is_late,
                                 .may_be_new = span.may_be_new,
                                 .is_wait = waiting,
                                 .is_blocking = sample->activity != ACTIVITY_RUNNING,
                                 .has_not_run = sample->has_not_run};
    struct record_tally *tally =
        sample->paused || sample->lost ? NULL : row(accounting, account, key, &timed.tally);
    if (tally && account->latest)
        account->latest->wall_ns -=
            timeline_share_gap(&account->track, &timed, account->latest->wall_ns);
    struct bill bill = {tally, timeline_add(&accounting->timeline, &account->track, timed),
                        timed.tally,
                        sample->works_in_call || sample->activity == ACTIVITY_IN_SYSTEM_CALL};
    account->phase = sample->phase;
    account->latest = tally;
    if (tally) {
        tally->samples++;
        tally->wall_ns += timed.wall_ns;
    }
    bool kept = tally || sample->paused;
    if (!waiting) {
        kept &= window_add_sample(&account->window, bill, sample->activity,
                                  min_u64(weight_ns, MAX_WEIGHT_NS), reach_ns);
        account->unsettled = true;
    } else {
        window_end_streak(&account->window);
    }
    if (!kept)
        record_count(&accounting->writer->header->lost_samples, 1);
}

void accounting_add_wall(struct accounting *accounting, struct account *account, uint64_t wall_ns)
{
    wall_ns = less_overhead(account, wall_ns);
    if (account->held.count) {
        ((struct held_sample *)account->held.items)[account->held.count - 1].more_wall_ns +=
            wall_ns;
    } else if (account->latest) {
        account->latest->wall_ns += wall_ns;
        timeline_extend(&accounting->timeline, &account->track, wall_ns);
    }
}

bool accounting_starts_provisional(const struct accounting *accounting)
{
    return accounting->short_records >= MAX_SHORT_RECORDS;
}

void accounting_confirm(struct accounting *accounting, struct account *account)
{
    struct vector held = account->held;
    account->held = (struct vector){0};
    account->is_provisional = false;
    for (size_t i = 0; i < held.count; i++) {
        const struct held_sample *each = (const struct held_sample *)held.items + i;
        accounting_add_sample(accounting, account, &each->sample, each->span);
        accounting_add_wall(accounting, account, each->more_wall_ns);
    }
    vector_free(&held);
}

void accounting_add_overhead(struct accounting *accounting, struct account *account, uint32_t phase,
                             uint64_t weight_ns)
{
    accounting_confirm(accounting, account);
    struct timed_sample timed = {.end_ns = accounting->now_ns, .wall_ns = weight_ns};
    struct record_tally key = {.phase = phase, .flags = RECORD_TALLY_OVERHEAD};
    struct record_tally *tally = row(accounting, account, key, &timed.tally);
    if (!tally)
        return;
    tally->wall_ns += weight_ns;
    account->overhead_ns += weight_ns;
    struct bill bill = {tally, timeline_add(&accounting->timeline, &(struct track){0}, timed),
                        timed.tally, false};
    account->unsettled |= window_add_timed(&account->window, bill, weight_ns);
}

void accounting_add_stretch(struct accounting *accounting, struct account *account,
                            struct stretch stretch)
{
    accounting_confirm(accounting, account);
    struct timed_sample timed = {.end_ns = stretch.to_ns,
                                 .wall_ns = excess_u64(stretch.to_ns, stretch.from_ns)};
    struct record_tally *tally =
        row(accounting, account, (struct record_tally){.flags = stretch.flags}, &timed.tally);
    if (!tally)
        return;
    tally->cpu_ns += stretch.cpu_ns;
    kernel_time_add(&accounting->kernel, timed.tally, stretch.kernel_ns);
    tally->wall_ns += timed.wall_ns;
    interval_rebill(timeline_add(&accounting->timeline, &(struct track){0}, timed), 0,
                    min_u64(stretch.cpu_ns, INT32_MAX * UINT64_C(1000)));
}

void accounting_take_unsettled(struct account *account, struct stretch *stretch)
{
    struct window *window = &account->window;
    stretch->cpu_ns = window->user_ns + window->kernel_ns;
    stretch->kernel_ns = kernel_time_of(window);
    window->user_ns = window->kernel_ns = 0;
    window->ticks = window->latest_ticks = (struct ticked){0};
    account->unsettled = account->was_in_kernel = false;
}

void accounting_settle(struct accounting *accounting, struct account *account, bool final)
{
    struct window *window = &account->window;
    uint64_t step_ns = clock_step_ns(&accounting->clock);
    if (account->is_provisional)
        return;
    uint64_t unplaced_ns = window->unplaced_ns;
    if (account->unsettled && !window_settle(window, step_ns, accounting->samples_lean_late)) {
        window->unplaced = row(accounting, account, (struct record_tally){.phase = account->phase},
                               &account->unplaced_tally);
        window->unplaced_number = account->unplaced_tally;
        window_settle(window, step_ns, accounting->samples_lean_late);
    }
    if (account->unsettled)
        kernel_time_settle(&accounting->kernel, window);
    timeline_add_unsampled(&accounting->timeline, &account->track, account->unplaced_tally,
                           account->unsettled_ns, accounting->now_ns,
                           (int64_t)window->unplaced_ns - (int64_t)unplaced_ns);
    account->unsettled = false;
    if (final || window_is_full(window)) {
        if (accounting->observe)
            window_each_share(window, accounting->observe, accounting->observer);
        window_close(window);
    }
}

/* Gives the thread up to `max_ns` of the process's CPU time that no thread's clock has shown. */
static uint64_t credit_unaccounted(struct accounting *accounting, struct account *account,
                                   uint64_t unexplained_ns, uint64_t max_ns)
{
    uint64_t extra_ns = min_u64(excess_u64(unexplained_ns, accounting->credited_ns), max_ns);
    if (clock_is_fine(&accounting->clock) || !extra_ns)
        return 0;
    accounting->credited_ns += extra_ns;
    account->window.user_ns += extra_ns;
    account->unsettled = true;
    return extra_ns;
}

void accounting_end_thread(struct accounting *accounting, struct account *account,
                           uint64_t unexplained_ns)
{
    uint64_t step_ns = clock_step_ns(&accounting->clock);
    if (account->cpu_ns >= SHORT_THREAD_STEPS * step_ns) {
        accounting_confirm(accounting, account);
        if (account->window.shares.count)
            credit_unaccounted(accounting, account, unexplained_ns, step_ns / 2);
        accounting_settle(accounting, account, true);
        return;
    }
    accounting->short_records += account->record && !accounting_starts_provisional(accounting);
    if (account->held.count) {
        struct record_thread *own = account->record;
        account->record = accounting_thread_record(accounting, &accounting->short_threads);
        accounting_confirm(accounting, account);
        account->record = own;
    }
    /* A short thread's samples join the pool of all short threads. If it was sampled while waiting
       for a core, they would claim CPU time that other threads of the pool used. So limit them to
       the most that this thread can have used: what its clock shows, one clock step each of user
       and kernel time that rounding may hide, and one sampling period. */
    uint64_t longest_period_ns = 1500000000U / accounting->writer->header->rate_hz;
    window_limit(&account->window, account->cpu_ns + 2 * step_ns + longest_period_ns);
    kernel_time_withdraw(&account->window);
    window_merge(&accounting->short_threads.window, &account->window);
    accounting->short_threads.unsettled = true;
    accounting->short_threads.unsettled_ns = account->opened_ns;
    accounting->allowance_ns =
        min_u64(accounting->allowance_ns + step_ns * 3 / 2, MAX_ALLOWANCE_NS);
}

void accounting_settle_short_threads(struct accounting *accounting, uint64_t unexplained_ns,
                                     bool final)
{
    struct account *pool = &accounting->short_threads;
    const struct window *window = &pool->window;
    /* The process's unexplained CPU time may belong to other threads, or be the cost of creating
       threads. So the pool takes only as much of it as its running samples stand for. */
    uint64_t supported_ns = excess_u64(window->classes[ACTIVITY_RUNNING].weight_ns,
                                       window->user_ns + window->kernel_ns);
    accounting->allowance_ns -= credit_unaccounted(accounting, pool, unexplained_ns,
                                                   min_u64(supported_ns, accounting->allowance_ns));
    accounting_settle(accounting, pool, final);
}
