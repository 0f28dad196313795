/* sampler/sampler.c: the list of threads and the rounds over it.

   When the process uses CPU time that no sampled thread shows, a sweep of the clocks finds the
   thread that woke. A clock keeps its total, so a late look loses nothing. */
#include "sampler/sampler.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "sampler/audit.h"
#include "sampler/schedule.h"

#define CLOCK_SPACING_NS (4 * MS)   /* clocks move in steps of 10 ms or more */
#define TOTALS_SPACING_NS (25 * MS) /* between the rounds that read every sampled clock */
#define ACTIVE_CPU_NS (1 * MS)
#define SWEEP_COST_NS (2 * MS)   /* 500 readings a second */
#define TOTALS_COST_NS (MS / 20) /* the process's clock is a sum over its threads */
#define PROVISIONAL_NS (50 * MS)
#define NAME_SPACING_NS (1000 * MS)
#define NOTABLE_GAP_CPU_NS (50 * MS)

enum {
    CALIBRATIONS = 3,
    CALIBRATION_NS = 500000,
    SWEEP_PER_ROUND = 256,
    STALLED_STEPS = 3,
    DRIFT_SHARE = 100
};

void sampler_open(struct sampler *sampler, struct system *system, struct record_writer *writer)
{
    uint64_t now_ns = system_now_ns(system);
    *sampler = (struct sampler){.system = system,
                                .header = writer->header,
                                .dice = {~writer->header->dice_seed},
                                .started_ns = now_ns,
                                .reset_ns = now_ns,
                                .round_ns = now_ns,
                                .totals_ns = now_ns,
                                .attended_ns = now_ns,
                                .unprofiled_process_ns = system_process_cpu_ns(system),
                                .own_unprofiled = system_sampler_clock(system)};
    accounting_open(&sampler->accounting, writer);
}

void sampler_calibrate(struct sampler *sampler, const struct thread_info *self)
{
    struct system *system = sampler->system;
    for (uint32_t i = 0; i < CALIBRATIONS; i++) {
        /* The readings lie inside the timed stretch, so a break can only lower the rate. */
        uint64_t begin_ns = system_now_ns(system);
        uint64_t first = system_read_clock(system, self).cycles;
        uint64_t wall_ns = 0;
        uint64_t cycles = 0;
        while (first && wall_ns < CALIBRATION_NS) {
            cycles = excess_u64(system_read_clock(system, self).cycles, first);
            wall_ns = system_now_ns(system) - begin_ns;
        }
        clock_calibrate(&sampler->accounting.clock, cycles, wall_ns);
    }
}

uint64_t sampler_next_period_ns(struct sampler *sampler)
{
    uint32_t period_ns = 1000000000U / sampler->header->rate_hz;
    return period_ns / 2 + dice_roll(&sampler->dice, period_ns);
}

void sampler_register(struct sampler *sampler, struct thread_info *info)
{
    info->next = __atomic_load_n(&sampler->inbox, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&sampler->inbox, &info->next, info, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
}

static bool has_id(const void *thread, const void *system_id)
{
    return ((const struct thread *)thread)->account.system_id == *(const uint32_t *)system_id;
}

static struct table_slot *find(const struct sampler *sampler, uint32_t system_id)
{
    return table_find(&sampler->by_id, hash_mix(0, system_id), has_id, &system_id);
}

bool sampler_knows(const struct sampler *sampler, uint32_t system_id)
{
    return find(sampler, system_id) != NULL;
}

static bool stayed_paused(const struct sampler *sampler, const struct thread *thread)
{
    return thread->pause_epoch_at_reading & 1 &&
           sampler_pause_epoch(sampler, thread->info) == thread->pause_epoch_at_reading;
}

static void admit(struct sampler *sampler, struct thread_info *info, uint64_t now_ns)
{
    const struct table_slot *slot = find(sampler, info->system_id);
    if (slot) {
        struct thread *known = slot->item;
        system_release(sampler->system, info->found ? info : known->info);
        if (!info->found)
            known->info = info;
        return;
    }
    struct thread *thread = memory_alloc(sizeof *thread);
    if (!thread || !table_reserve(&sampler->by_id) ||
        !vector_push(&sampler->threads, &(struct thread_slot){thread, false},
                     sizeof(struct thread_slot))) {
        /* A thread goes on using its own info, so only a found one can be released. */
        if (info->found)
            system_release(sampler->system, info);
        memory_free(thread, sizeof *thread);
        record_count(&sampler->header->lost_threads, 1);
        return;
    }
    *thread = (struct thread){
        .info = info,
        .account = {.system_id = info->system_id,
                    .opened_ns = now_ns - sampler->started_ns,
                    .reading = info->unprofiled,
                    .is_provisional = accounting_starts_provisional(&sampler->accounting)},
        .sampled_ns = sampler->round_ns,
        .moved_ns = now_ns,
        .active_ns = now_ns,
        .waits = HOT_SAMPLES - 1};
    /* One that is paused and has never been otherwise has no time to be billed. */
    uint32_t pause_epoch = sampler_pause_epoch(sampler, thread->info);
    thread->pause_epoch_at_reading = info->pause_epoch <= 1 ? pause_epoch : 0;
    table_add(&sampler->by_id, hash_mix(0, info->system_id), thread, 0);
    if (sampler->threads.count > sampler->peak_threads)
        sampler->peak_threads = sampler->threads.count;
}

static void empty_inbox(struct sampler *sampler, uint64_t now_ns)
{
    struct thread_info *info = __atomic_exchange_n(&sampler->inbox, NULL, __ATOMIC_ACQUIRE);
    for (struct thread_info *next = NULL; info; info = next) {
        next = info->next;
        admit(sampler, info, now_ns);
    }
}

static uint64_t unexplained_ns(const struct sampler *sampler)
{
    return excess_u64(sampler->header->process_cpu_ns,
                      sampler->own_clocked_ns + sampler->accounting.clocked_ns);
}

static void read_totals(struct sampler *sampler, uint64_t now_ns)
{
    sampler_read_process_clock(sampler);
    /* Woken by a timer, the sampler seldom runs when a tick falls; its cycles show its cost. */
    struct cpu_reading own =
        clock_since(system_sampler_clock(sampler->system), sampler->own_unprofiled);
    sampler->own_clocked_ns = max_u64(sampler->own_clocked_ns, own.user_ns + own.kernel_ns);
    sampler->header->sampler_cpu_ns =
        max_u64(sampler->header->sampler_cpu_ns, clock_best_ns(&sampler->accounting.clock, own));
    sampler->header->elapsed_ns = now_ns - sampler->reset_ns;
    sampler->totals_ns = now_ns;
}

static void read_clock(struct sampler *sampler, struct thread *thread)
{
    bool billable = !stayed_paused(sampler, thread);
    thread->pause_epoch_at_reading = sampler_pause_epoch(sampler, thread->info);
    struct cpu_reading reading = system_read_clock(sampler->system, thread->info);
    uint64_t now_ns = system_now_ns(sampler->system);
    if (thread_is_leaving(thread) && clock_is_zero(reading))
        reading = thread->info->last_reading;
    /* A clock that comes back shows older time too, which says nothing of a cycle's worth. */
    uint64_t wall_ns = thread->read_ns && !thread->clock_failed ? now_ns - thread->read_ns : 0;
    reading = audit_reading(sampler, thread, reading, now_ns);
    uint64_t used_ns =
        accounting_add_reading(&sampler->accounting, &thread->account, reading, wall_ns, billable);
    thread->read_ns = now_ns;
    thread->recent_cpu_ns += used_ns;
    if (thread->recent_cpu_ns >= ACTIVE_CPU_NS) {
        thread->recent_cpu_ns = 0;
        thread->moved_ns = now_ns;
        schedule_note_activity(sampler, thread, now_ns);
    }
}

static void read_name(struct sampler *sampler, struct thread *thread, uint64_t now_ns)
{
    if (thread->account.record) {
        system_read_name(sampler->system, thread->info, thread->account.record->name);
        thread->named_ns = now_ns;
    }
}

/* Most threads are named soon after they start, and a kill may come at any time. */
static bool name_is_due(const struct sampler *sampler, const struct thread *thread, uint64_t now_ns)
{
    uint64_t age_ns = excess_u64(thread->named_ns, sampler->started_ns + thread->account.opened_ns);
    return !thread->named_ns ||
           now_ns - thread->named_ns >= min_u64(TOTALS_SPACING_NS + 2 * age_ns, NAME_SPACING_NS);
}

/* Some waits look like any other code. They show as the same place with the clock at a stand. */
static bool is_stalled(const struct sampler *sampler, const struct thread *thread,
                       const struct sample *sample)
{
    if (thread->clock_failed && sample->is_unblocked)
        return false;
    return thread->account.latest && thread->account.latest->frame == sample->frame &&
           thread->read_ns >=
               thread->moved_ns + STALLED_STEPS * clock_step_ns(&sampler->accounting.clock);
}

/* Its clock has most likely not moved, so the next round that reads them all is soon enough. */
static bool keeps_waiting(const struct sampler *sampler, const struct thread *thread,
                          const struct sample *sample)
{
    return sample->taken && sample->activity == ACTIVITY_WAITING && thread->waits >= HOT_SAMPLES &&
           sampler_pause_epoch(sampler, thread->info) == thread->pause_epoch_at_reading;
}

static void take_in(struct sampler *sampler, struct thread *thread, struct sample *sample,
                    uint64_t now_ns)
{
    if (now_ns >= thread->read_ns + CLOCK_SPACING_NS &&
        (sampler->reads_clocks || !keeps_waiting(sampler, thread, sample)))
        read_clock(sampler, thread);
    if (!sample->taken) {
        thread->suspect = true;
        thread->account.latest = NULL;
    } else {
        if (is_stalled(sampler, thread, sample)) {
            sample->activity = ACTIVITY_WAITING;
            window_retract(&thread->account.window, thread->account.latest,
                           thread->read_ns - thread->moved_ns);
        }
        /* The thread's own switch was read while it was stopped. */
        sample->paused |=
            __atomic_load_n(&sampler->pause_epoch, __ATOMIC_RELAXED) & 1 ||
            (!thread->info->pause_epoch && sampler_pause_epoch(sampler, thread->info) & 1);
        accounting_add_sample(&sampler->accounting, &thread->account, sample,
                              now_ns - sampler->round_ns, now_ns - thread->sampled_ns);
    }
    thread->sampled_ns = now_ns;
    if (sample->taken && sample->activity != ACTIVITY_WAITING) {
        thread->account.unclocked_ns[sample->activity] += now_ns - sampler->round_ns;
        thread->waits = 0;
        schedule_note_activity(sampler, thread, now_ns);
    } else if (thread->waits < QUIET_SAMPLES) {
        thread->waits++;
    }
    /* Settling would give each short thread that has ended a record of its own. */
    if (thread->read_ns >= now_ns && (sample->taken || !thread_is_leaving(thread)))
        accounting_settle(&sampler->accounting, &thread->account, false);
    if (name_is_due(sampler, thread, now_ns))
        read_name(sampler, thread, now_ns);
}

static void sample_chosen(struct sampler *sampler, uint64_t now_ns)
{
    for (size_t next = 0; next < sampler->threads.count;) {
        struct thread *batch[SYSTEM_MAX_SAMPLES];
        struct thread_info *info[SYSTEM_MAX_SAMPLES];
        struct sample samples[SYSTEM_MAX_SAMPLES] = {0};
        size_t count = 0;
        while (next < sampler->threads.count && count < SYSTEM_MAX_SAMPLES) {
            const struct thread_slot *slot = slot_at(sampler, next++);
            if (slot->is_parked)
                continue;
            struct thread *thread = slot->thread;
            if (thread->account.is_provisional && !thread_is_leaving(thread) && !thread->suspect &&
                now_ns - sampler->started_ns >= thread->account.opened_ns + PROVISIONAL_NS)
                accounting_confirm(&sampler->accounting, &thread->account);
            if (thread->chosen && stayed_paused(sampler, thread)) {
                take_in(sampler, thread, &(struct sample){0}, now_ns);
            } else if (thread->chosen) {
                info[count] = thread->info;
                batch[count++] = thread;
            } else if (!thread_is_leaving(thread)) {
                accounting_add_wall(&thread->account, now_ns - sampler->round_ns);
            }
        }
        if (count)
            system_take_samples(sampler->system, &sampler->accounting.tallies, info, samples,
                                count);
        for (size_t i = 0; i < count; i++)
            take_in(sampler, batch[i], &samples[i], now_ns);
    }
}

static void end_thread(struct sampler *sampler, size_t index, uint32_t exit_code, uint64_t now_ns)
{
    struct thread *thread = thread_at(sampler, index);
    /* Its own info, with its last reading, may have come in since the round began. */
    if (thread->info->found)
        empty_inbox(sampler, now_ns);
    uint64_t ended_ns = thread_is_leaving(thread) ? thread->info->left_ns : now_ns;
    if (ended_ns >= sampler->last_exit_ns) {
        sampler->last_exit_ns = ended_ns;
        sampler->last_exit_code = exit_code;
    }
    read_clock(sampler, thread);
    if (thread->clock_failed)
        audit_estimate(sampler, unexplained_ns(sampler), now_ns);
    *slot_at(sampler, index) = *slot_at(sampler, --sampler->threads.count);
    accounting_end_thread(&sampler->accounting, &thread->account, unexplained_ns(sampler));
    read_name(sampler, thread, now_ns);
    if (thread->account.record)
        thread->account.record->end_ns = max_u64(excess_u64(ended_ns, sampler->started_ns), 1);
    table_remove(&sampler->by_id, find(sampler, thread->account.system_id));
    system_release(sampler->system, thread->info);
    memory_free(thread, sizeof *thread);
}

static void drop_ended(struct sampler *sampler, uint64_t now_ns)
{
    for (size_t i = 0; i < sampler->threads.count;) {
        struct thread *thread = thread_at(sampler, i);
        uint32_t exit_code = 0;
        bool ask =
            !slot_at(sampler, i)->is_parked && (thread->suspect || thread_is_leaving(thread));
        if (ask)
            thread->suspect = false;
        if (ask && system_has_ended(sampler->system, thread->info, &exit_code))
            end_thread(sampler, i, exit_code, now_ns);
        else
            i++;
    }
}

static void sweep(struct sampler *sampler, uint64_t elapsed_ns, uint64_t now_ns)
{
    size_t count = sampler->threads.count;
    uint64_t step_ns = clock_step_ns(&sampler->accounting.clock);
    budget_refill(&sampler->sweep, elapsed_ns, (2 * count + SWEEP_PER_ROUND) * SWEEP_COST_NS);
    /* A visit costs its thread a little time, which a coarse clock does not show for long. */
    uint64_t drift_ns = count > MANY_THREADS ? elapsed_ns / DRIFT_SHARE : 0;
    sampler->accepted_ns =
        min_u64(sampler->accepted_ns + drift_ns, unexplained_ns(sampler) + step_ns);
    if (!sampler->sweep_left && unexplained_ns(sampler) > sampler->accepted_ns + 2 * step_ns)
        sampler->sweep_left = count + 1;
    for (uint32_t reads = 0; sampler->sweep_left && reads < SWEEP_PER_ROUND;) {
        if (sampler->sweep_left == 1 || !count) {
            sampler->sweep_left = 0;
            sampler->wants_search |= unexplained_ns(sampler) > sampler->accepted_ns + step_ns;
            sampler->accepted_ns = unexplained_ns(sampler);
            return;
        }
        if (sampler->sweep.cursor >= count)
            sampler->sweep.cursor = 0;
        struct thread *thread = schedule_unpark(sampler, sampler->sweep.cursor);
        if (thread->read_ns < now_ns) {
            if (!budget_spend(&sampler->sweep, SWEEP_COST_NS))
                return;
            read_clock(sampler, thread);
            accounting_settle(&sampler->accounting, &thread->account, false);
            reads++;
        }
        sampler->sweep.cursor++;
        sampler->sweep_left--;
        if (unexplained_ns(sampler) <= sampler->accepted_ns)
            sampler->sweep_left = 0;
    }
}

/* Bills what the thread has used since its last reading to no sample. Returns how much that is. */
static uint64_t bill_as_unsampled(struct sampler *sampler, struct thread *thread, uint64_t now_ns)
{
    struct account *account = &thread->account;
    uint64_t before_ns = account->cpu_ns;
    accounting_confirm(&sampler->accounting, account);
    accounting_settle(&sampler->accounting, account, true);
    read_clock(sampler, thread);
    accounting_settle(&sampler->accounting, account, true);
    thread->sampled_ns = now_ns;
    return account->cpu_ns - before_ns;
}

/* Returns the CPU time that the gap held. */
static uint64_t bill_gap(struct sampler *sampler, uint64_t now_ns)
{
    empty_inbox(sampler, now_ns);
    schedule_unpark_all(sampler, now_ns);
    uint64_t missed_ns = 0;
    for (size_t i = 0; i < sampler->threads.count; i++)
        missed_ns += bill_as_unsampled(sampler, thread_at(sampler, i), now_ns);
    sampler->round_ns = now_ns;
    sampler->attended_ns = system_now_ns(sampler->system);
    return missed_ns;
}

void sampler_skip_gap(struct sampler *sampler)
{
    uint64_t now_ns = system_now_ns(sampler->system);
    sampler->header->gap_ns += now_ns - sampler->attended_ns;
    bill_gap(sampler, now_ns);
}

bool sampler_check_for_gap(struct sampler *sampler, uint64_t min_ns)
{
    uint64_t now_ns = system_now_ns(sampler->system);
    uint64_t gap_ns = now_ns - sampler->attended_ns;
    if (gap_ns < min_ns)
        return false;
    sampler->attended_ns = now_ns;
    /* Nothing was missed if the whole process stood still, as it does in a debugger. */
    uint64_t before_ns = sampler->header->process_cpu_ns;
    sampler_read_process_clock(sampler);
    if (sampler->header->process_cpu_ns < before_ns + max_u64(gap_ns / 20, NOTABLE_GAP_CPU_NS) ||
        bill_gap(sampler, now_ns) < NOTABLE_GAP_CPU_NS)
        return false;
    sampler->header->gap_ns += gap_ns;
    return true;
}

void sampler_round(struct sampler *sampler, bool take_samples)
{
    take_samples &= !sampler_check_for_gap(sampler, SAMPLER_GAP_NS);
    uint64_t now_ns = system_now_ns(sampler->system);
    uint64_t since_totals_ns = now_ns - sampler->totals_ns;
    empty_inbox(sampler, now_ns);
    sampler->reads_clocks =
        since_totals_ns >= max_u64(TOTALS_SPACING_NS, sampler->threads.count * TOTALS_COST_NS);
    if (take_samples) {
        schedule_choose(sampler, now_ns);
        sample_chosen(sampler, now_ns);
        sampler->round_ns = now_ns;
        sampler->header->rounds++;
    }
    if (sampler->reads_clocks) {
        read_totals(sampler, now_ns);
        audit_estimate(sampler, unexplained_ns(sampler), now_ns);
        drop_ended(sampler, now_ns);
        sweep(sampler, since_totals_ns, now_ns);
        accounting_settle_short_threads(&sampler->accounting, unexplained_ns(sampler), false);
    }
    sampler->attended_ns = system_now_ns(sampler->system);
}

void sampler_flush(struct sampler *sampler, bool final)
{
    sampler_check_for_gap(sampler, SAMPLER_GAP_NS);
    uint64_t now_ns = system_now_ns(sampler->system);
    empty_inbox(sampler, now_ns);
    schedule_unpark_all(sampler, now_ns);
    read_totals(sampler, now_ns);
    drop_ended(sampler, now_ns);
    for (size_t i = 0; i < sampler->threads.count; i++)
        read_clock(sampler, thread_at(sampler, i));
    audit_estimate(sampler, unexplained_ns(sampler), now_ns);
    for (size_t i = 0; i < sampler->threads.count; i++) {
        struct thread *thread = thread_at(sampler, i);
        accounting_confirm(&sampler->accounting, &thread->account);
        accounting_settle(&sampler->accounting, &thread->account, final);
        read_name(sampler, thread, now_ns);
    }
    accounting_settle_short_threads(&sampler->accounting, unexplained_ns(sampler), final);
    sampler->attended_ns = system_now_ns(sampler->system);
    read_totals(sampler, sampler->attended_ns);
}

void sampler_save_name(struct sampler *sampler, uint32_t system_id)
{
    uint64_t now_ns = system_now_ns(sampler->system);
    empty_inbox(sampler, now_ns);
    const struct table_slot *slot = find(sampler, system_id);
    if (slot)
        system_save_name(sampler->system, ((struct thread *)slot->item)->info);
}

void sampler_bill_overhead(struct sampler *sampler, uint32_t system_id, uint64_t wall_ns)
{
    const struct table_slot *slot = find(sampler, system_id);
    struct thread *thread = slot ? slot->item : NULL;
    sampler->attended_ns = system_now_ns(sampler->system);
    if (thread && !(sampler_pause_epoch(sampler, thread->info) & 1))
        accounting_add_overhead(&sampler->accounting, &thread->account, thread->info->phase,
                                wall_ns);
}

void sampler_reset(struct sampler *sampler)
{
    struct record_header *header = sampler->header;
    sampler_flush(sampler, true);
    tallies_zero(&sampler->accounting.tallies);
    sampler->accounting.clocked_ns = sampler->accounting.credited_ns = sampler->accepted_ns = 0;
    sampler->unprofiled_process_ns += header->process_cpu_ns;
    sampler->own_unprofiled = system_sampler_clock(sampler->system);
    sampler->own_clocked_ns = 0;
    sampler->reset_ns = sampler->totals_ns;
    header->process_cpu_ns = header->sampler_cpu_ns = header->elapsed_ns = header->rounds = 0;
    header->lost_samples = header->lost_calls = header->late_rounds = 0;
    header->gap_ns = header->estimated_ns = 0;
}

void sampler_close(struct sampler *sampler)
{
    empty_inbox(sampler, sampler->round_ns);
    for (size_t i = 0; i < sampler->threads.count; i++) {
        struct thread *thread = thread_at(sampler, i);
        system_release(sampler->system, thread->info);
        window_close(&thread->account.window);
        vector_free(&thread->account.held);
        memory_free(thread, sizeof *thread);
    }
    window_close(&sampler->accounting.short_threads.window);
    tallies_close(&sampler->accounting.tallies);
    vector_free(&sampler->threads);
    table_free(&sampler->by_id);
}
