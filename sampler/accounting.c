/* sampler/accounting.c: bills threads' time to tallies. */
#include "sampler/accounting.h"

#include "base/bytes.h"
#include "base/text.h"

enum {
    MOST_WEIGHT_NS = 2000000000, /* a longer gap is a suspended process, not a sample's worth */
    MOST_UNSEEN_NS = 50000000,
    MOST_ALLOWANCE_NS = 1000000000,
    SHORT_THREAD_STEPS = 2,
    MOST_SHORT_RECORDS = 64
};

struct held_sample {
    struct sample sample;
    uint64_t weight_ns;
    uint64_t reach_ns;
    uint64_t more_wall_ns;
};

void ledger_open(struct ledger *ledger, struct record_writer *writer)
{
    *ledger = (struct ledger){.thread_stream = {RECORD_THREAD, sizeof(struct record_thread), NULL}};
    tallies_open(&ledger->tallies, writer);
}

struct record_thread *ledger_thread_record(struct ledger *ledger, struct account *account)
{
    if (account->record)
        return account->record;
    struct record_thread thread = {.id = ledger->thread_count + 1,
                                   .system_id = account->system_id,
                                   .start_ns = account->opened_ns};
    if (account == &ledger->short_threads)
        text_copy_field(thread.name, sizeof thread.name, "[short threads]");
    account->record = record_append(ledger->tallies.writer, &ledger->thread_stream, &thread);
    if (account->record)
        ledger->thread_count++;
    return account->record;
}

static struct record_tally *row(struct ledger *ledger, struct account *account, uint32_t frame,
                                uint32_t phase, uint32_t flags)
{
    const struct record_thread *thread = ledger_thread_record(ledger, account);
    if (!thread)
        return NULL;
    return tallies_row(&ledger->tallies,
                       (struct record_tally){
                           .thread = thread->id, .frame = frame, .phase = phase, .flags = flags});
}

uint64_t ledger_add_reading(struct ledger *ledger, struct account *account,
                            struct cpu_reading reading, uint64_t wall_ns, bool billable)
{
    struct cpu_reading ticked = clock_since(reading, account->reading);
    ledger->clocked_ns += ticked.user_ns + ticked.kernel_ns;
    account->clocked_ns += ticked.user_ns + ticked.kernel_ns;
    if (reading.cycles && clock_is_fine(&ledger->clock))
        __atomic_fetch_or(&ledger->tallies.writer->header->flags, RECORD_CYCLE_TIMES,
                          __ATOMIC_RELAXED);
    struct cpu_reading used =
        clock_advance(&ledger->clock, &account->reading, &account->span, reading, wall_ns);
    uint64_t used_ns = used.user_ns + used.kernel_ns;
    if (billable && used_ns) {
        account->window.user_ns += used.user_ns;
        account->window.kernel_ns += used.kernel_ns;
        account->cpu_ns += used_ns;
        account->unsettled = true;
    }
    return used_ns;
}

void ledger_add_estimate(struct ledger *ledger, struct account *account, enum activity activity,
                         uint64_t cpu_ns)
{
    bool in_kernel = activity == ACTIVITY_IN_SYSTEM_CALL;
    *(in_kernel ? &account->reading.kernel_ns : &account->reading.user_ns) += cpu_ns;
    *(in_kernel ? &account->window.kernel_ns : &account->window.user_ns) += cpu_ns;
    account->reading.cycles += clock_cycles_of(&ledger->clock, cpu_ns);
    account->clocked_ns += cpu_ns;
    account->cpu_ns += cpu_ns;
    account->unsettled = true;
    ledger->clocked_ns += cpu_ns;
    ledger->tallies.writer->header->estimated_ns += cpu_ns;
}

/* What of a stretch of wall-clock time has not been billed as overhead already. */
static uint64_t less_overhead(struct account *account, uint64_t wall_ns)
{
    uint64_t billed_ns = min_u64(wall_ns, account->overhead_ns);
    account->overhead_ns -= billed_ns;
    return wall_ns - billed_ns;
}

void ledger_add_sample(struct ledger *ledger, struct account *account, const struct sample *sample,
                       uint64_t weight_ns, uint64_t reach_ns)
{
    if (account->on_trial) {
        struct held_sample held = {*sample, weight_ns, reach_ns, 0};
        if (!vector_push(&account->held, &held, sizeof held))
            record_count(&ledger->tallies.writer->header->lost_samples, 1);
        return;
    }
    reach_ns = excess_u64(reach_ns, account->overhead_ns);
    weight_ns = less_overhead(account, weight_ns);
    bool waiting = sample->activity == ACTIVITY_WAITING;
    struct record_tally *tally = NULL;
    account->phase = sample->phase;
    if (!sample->paused && !sample->lost)
        tally = row(ledger, account, sample->frame, sample->phase,
                    sample->flags | (waiting && !sample->is_unblocked ? RECORD_TALLY_WAITING : 0U));
    account->latest = tally;
    if (tally) {
        tally->samples++;
        tally->wall_ns += weight_ns;
    }
    bool kept = tally || sample->paused;
    if (!waiting) {
        /* The thread woke at some time in the rounds that passed it over: on average, halfway. */
        weight_ns += min_u64(excess_u64(reach_ns, weight_ns), MOST_UNSEEN_NS) / 2;
        kept &= window_add_sample(&account->window, tally, sample->activity,
                                  min_u64(weight_ns, MOST_WEIGHT_NS), reach_ns);
        account->unsettled = true;
    }
    if (!kept)
        record_count(&ledger->tallies.writer->header->lost_samples, 1);
}

void ledger_add_wall(struct account *account, uint64_t wall_ns)
{
    wall_ns = less_overhead(account, wall_ns);
    if (account->held.count)
        ((struct held_sample *)account->held.items)[account->held.count - 1].more_wall_ns +=
            wall_ns;
    else if (account->latest)
        account->latest->wall_ns += wall_ns;
}

bool ledger_tries_threads(const struct ledger *ledger)
{
    return ledger->short_records >= MOST_SHORT_RECORDS;
}

void ledger_end_trial(struct ledger *ledger, struct account *account)
{
    struct vector held = account->held;
    account->held = (struct vector){0};
    account->on_trial = false;
    for (size_t i = 0; i < held.count; i++) {
        const struct held_sample *each = (const struct held_sample *)held.items + i;
        ledger_add_sample(ledger, account, &each->sample, each->weight_ns, each->reach_ns);
        ledger_add_wall(account, each->more_wall_ns);
    }
    vector_free(&held);
}

void ledger_add_overhead(struct ledger *ledger, struct account *account, uint32_t phase,
                         uint64_t weight_ns)
{
    ledger_end_trial(ledger, account);
    struct record_tally *tally = row(ledger, account, 0, phase, RECORD_TALLY_OVERHEAD);
    if (!tally)
        return;
    tally->wall_ns += weight_ns;
    account->overhead_ns += weight_ns;
    account->unsettled |= window_add_timed(&account->window, tally, weight_ns);
}

void ledger_settle(struct ledger *ledger, struct account *account, bool final)
{
    struct window *window = &account->window;
    uint64_t step_ns = clock_step_ns(&ledger->clock);
    if (account->on_trial)
        return;
    if (account->unsettled && !window_settle(window, step_ns)) {
        window->unplaced = row(ledger, account, 0, account->phase, 0);
        window_settle(window, step_ns);
    }
    account->unsettled = false;
    if (final || window_is_full(window)) {
        if (ledger->observe)
            window_each_share(window, ledger->observe, ledger->observer);
        window_close(window);
    }
}

static uint64_t make_up(struct ledger *ledger, struct account *account, uint64_t unexplained_ns,
                        uint64_t most_ns)
{
    uint64_t extra_ns = min_u64(excess_u64(unexplained_ns, ledger->made_up_ns), most_ns);
    if (clock_is_fine(&ledger->clock) || !extra_ns)
        return 0;
    ledger->made_up_ns += extra_ns;
    account->window.user_ns += extra_ns;
    account->unsettled = true;
    return extra_ns;
}

void ledger_end_thread(struct ledger *ledger, struct account *account, uint64_t unexplained_ns)
{
    uint64_t step_ns = clock_step_ns(&ledger->clock);
    if (account->cpu_ns >= SHORT_THREAD_STEPS * step_ns) {
        ledger_end_trial(ledger, account);
        if (account->window.shares.count)
            make_up(ledger, account, unexplained_ns, step_ns / 2);
        ledger_settle(ledger, account, true);
        return;
    }
    ledger->short_records += account->record && !ledger_tries_threads(ledger);
    if (account->held.count) {
        struct record_thread *own = account->record;
        account->record = ledger_thread_record(ledger, &ledger->short_threads);
        ledger_end_trial(ledger, account);
        account->record = own;
    }
    /* Samples that found it queueing for a core must not win it the time of other threads. Its two
       clocks may each hide a step, and a lone sample stands for a whole period. */
    uint64_t longest_period_ns = 1500000000U / ledger->tallies.writer->header->rate_hz;
    window_limit(&account->window, account->cpu_ns + 2 * step_ns + longest_period_ns);
    window_merge(&ledger->short_threads.window, &account->window);
    ledger->short_threads.unsettled = true;
    ledger->allowance_ns = min_u64(ledger->allowance_ns + step_ns * 3 / 2, MOST_ALLOWANCE_NS);
}

void ledger_settle_short_threads(struct ledger *ledger, uint64_t unexplained_ns, bool final)
{
    struct account *pool = &ledger->short_threads;
    const struct window *window = &pool->window;
    /* Starting and ending a thread is unexplained too, as other threads' time can be, so the pool's
       samples must vouch for it. */
    uint64_t vouched_ns = excess_u64(window->classes[ACTIVITY_RUNNING].weight_ns,
                                     window->user_ns + window->kernel_ns);
    ledger->allowance_ns -=
        make_up(ledger, pool, unexplained_ns, min_u64(vouched_ns, ledger->allowance_ns));
    ledger_settle(ledger, pool, final);
}
