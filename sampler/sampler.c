/* sampler/sampler.c: the list of threads and the rounds over it. */
#include "sampler/sampler.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "sampler/audit.h"
#include "sampler/lifetime.h"
#include "sampler/readings.h"
#include "sampler/schedule.h"
#include "sampler/visits.h"

#define TOTALS_COST_NS (MS / 20) /* the process's clock is a sum over its threads */
#define NOTABLE_GAP_CPU_NS (50 * MS)

enum { CALIBRATIONS = 3, CALIBRATION_NS = 500000, NOTABLE_LATE_SHARE = 20, LATE_PERIODS = 2 };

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
                                .core_count = system_core_count(system),
                                .process_unprofiled = system_process_clock(system),
                                .own_unprofiled = system_sampler_clock(system)};
    sampler->page_faults = system_page_faults(system);
    sampler->counts_faults = sampler->page_faults != 0; /* no process starts without any */
    accounting_open(&sampler->accounting, writer);
    __atomic_fetch_or(&writer->header->flags, RECORD_HAS_CALL_OWNERS, __ATOMIC_RELAXED);
}

/* Returns the time, and makes it the timestamp of all that is recorded until the next call. */
static uint64_t begin_work(struct sampler *sampler)
{
    uint64_t now_ns = system_now_ns(sampler->system);
    sampler->accounting.now_ns = now_ns - sampler->started_ns;
    return now_ns;
}

void sampler_calibrate(struct sampler *sampler, const struct thread_info *self)
{
    struct system *system = sampler->system;
    for (uint32_t i = 0; i < CALIBRATIONS; i++) {
        /* The cycles are read inside the timed stretch, so being preempted can only make the
           measured rate too low. */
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

bool sampler_knows(const struct sampler *sampler, uint32_t system_id)
{
    return sampler_find(sampler, system_id) != NULL;
}

static void admit(struct sampler *sampler, struct thread_info *info, uint64_t now_ns)
{
    struct thread *known = sampler_find(sampler, info->system_id);
    if (known) {
        system_release(sampler->system, info->found ? info : known->info);
        if (!info->found)
            known->info = info;
        return;
    }
    struct thread *thread = memory_alloc(sizeof *thread);
    if (!thread || !table_reserve(&sampler->by_id) ||
        !vector_push(&sampler->threads, &(struct thread_slot){thread, false},
                     sizeof(struct thread_slot))) {
        /* A thread that registered itself still uses its thread_info. Only one that the sampler
           made, on finding the thread, may be freed. */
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
    /* A thread that has been paused ever since it began has no time to bill. */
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

/* Tells a thread's backtraces which thread record is theirs, once that is settled. */
static void link_backtraces(struct sampler *sampler, struct thread *thread, bool has_ended)
{
    struct record_backtrace_thread *link =
        __atomic_load_n(&thread->info->backtraces, __ATOMIC_ACQUIRE);
    bool is_short = thread->account.is_provisional && !thread->account.record;
    if (!link || link->thread || (is_short && !has_ended))
        return;
    const struct record_thread *record = accounting_thread_record(
        &sampler->accounting, is_short ? &sampler->accounting.short_threads : &thread->account);
    link->thread = record ? record->id : 0;
}

static void end_thread(struct sampler *sampler, size_t index, uint32_t exit_code, uint64_t now_ns)
{
    struct thread *thread = thread_at(sampler, index);
    /* The thread may have registered its own thread_info, with its final clock reading, since this
       round began. */
    if (thread->info->found)
        empty_inbox(sampler, now_ns);
    uint64_t ended_ns = thread_is_leaving(thread) ? thread->info->left_ns : now_ns;
    if (ended_ns >= sampler->last_exit_ns) {
        sampler->last_exit_ns = ended_ns;
        sampler->last_exit_code = exit_code;
    }
    readings_take_clock(sampler, thread);
    if (thread->clock_failed)
        audit_estimate(sampler, readings_unexplained_ns(sampler), now_ns);
    *slot_at(sampler, index) = *slot_at(sampler, --sampler->threads.count);
    if (thread->info->has_calls && !thread->account.is_provisional &&
        !accounting_starts_provisional(&sampler->accounting))
        accounting_thread_record(&sampler->accounting, &thread->account);
    accounting_end_thread(&sampler->accounting, &thread->account, readings_unexplained_ns(sampler));
    link_backtraces(sampler, thread, true);
    readings_take_name(sampler, thread, now_ns);
    if (thread->account.record) {
        thread->account.record->end_ns = max_u64(excess_u64(ended_ns, sampler->started_ns), 1);
        thread->info->record_id = thread->account.record->id;
    }
    table_remove(&sampler->by_id, sampler_find_slot(sampler, thread->account.system_id));
    system_release(sampler->system, thread->info);
    memory_free(thread, sizeof *thread);
}

/* Leaves the rest for another round once `deadline_ns` has passed. */
static void drop_ended(struct sampler *sampler, uint64_t now_ns, uint64_t deadline_ns)
{
    for (size_t i = 0; i < sampler->threads.count;) {
        struct thread *thread = thread_at(sampler, i);
        uint32_t exit_code = 0;
        bool ask =
            !slot_at(sampler, i)->is_parked && (thread->suspect || thread_is_leaving(thread));
        if (!slot_at(sampler, i)->is_parked)
            link_backtraces(sampler, thread, false);
        if (ask)
            thread->suspect = false;
        if (!ask || !system_has_ended(sampler->system, thread->info, &exit_code)) {
            i++;
            continue;
        }
        end_thread(sampler, i, exit_code, now_ns);
        if (system_now_ns(sampler->system) > deadline_ns)
            return;
    }
}

/* Bills what the thread has used since its last reading to no sample. Returns how much that is. */
static uint64_t bill_as_unsampled(struct sampler *sampler, struct thread *thread, uint64_t now_ns)
{
    struct account *account = &thread->account;
    uint64_t before_ns = account->cpu_ns;
    accounting_confirm(&sampler->accounting, account);
    accounting_settle(&sampler->accounting, account, true);
    readings_take_clock(sampler, thread);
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

void sampler_begin(struct sampler *sampler)
{
    uint64_t now_ns = begin_work(sampler);
    empty_inbox(sampler, now_ns);
    if (sampler->is_starting_up)
        lifetime_end_start_up(sampler);
    else if (now_ns - sampler->attended_ns > LATE_PERIODS * (1000 * MS / sampler->header->rate_hz))
        bill_gap(sampler, now_ns);
}

void sampler_skip_gap(struct sampler *sampler)
{
    uint64_t now_ns = begin_work(sampler);
    sampler->header->gap_ns += now_ns - sampler->attended_ns;
    bill_gap(sampler, now_ns);
}

bool sampler_check_for_gap(struct sampler *sampler, uint64_t min_ns)
{
    uint64_t now_ns = begin_work(sampler);
    uint64_t gap_ns = now_ns - sampler->attended_ns;
    if (gap_ns < min_ns || sampler->is_starting_up)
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

void sampler_end_in_gap(struct sampler *sampler)
{
    uint64_t now_ns = system_now_ns(sampler->system);
    sampler->header->gap_ns += excess_u64(now_ns, sampler->attended_ns);
    readings_take_totals(sampler, now_ns);
}

void sampler_round(struct sampler *sampler, bool take_samples)
{
    if (sampler->is_starting_up)
        sampler_begin(sampler);
    take_samples &= !sampler_check_for_gap(sampler, SAMPLER_GAP_NS);
    uint64_t now_ns = begin_work(sampler);
    uint64_t since_totals_ns = now_ns - sampler->totals_ns;
    empty_inbox(sampler, now_ns);
    sampler->reads_clocks =
        since_totals_ns >= max_u64(sampler->uses_workers ? CROWDED_SPACING_NS : TOTALS_SPACING_NS,
                                   sampler->threads.count * TOTALS_COST_NS);
    sampler->accounting.samples_lean_late =
        sampler->header->late_rounds * NOTABLE_LATE_SHARE > sampler->header->rounds;
    sampler->round_cost = (struct round_cost){.spacing_ns = now_ns - sampler->round_ns,
                                              .core_count = sampler->core_count};
    if (take_samples) {
        visits_run_round(sampler, now_ns);
        sampler->round_ns = now_ns;
        sampler->header->rounds++;
    }
    if (sampler->reads_clocks) {
        readings_take_totals(sampler, now_ns);
        audit_estimate(sampler, readings_unexplained_ns(sampler), now_ns);
        drop_ended(sampler, now_ns,
                   sampler->uses_workers ? now_ns + CROWDED_SPACING_NS / 2 : UINT64_MAX);
        readings_sweep(sampler, since_totals_ns, now_ns);
        accounting_settle_short_threads(&sampler->accounting, readings_unexplained_ns(sampler),
                                        false);
    }
    sampler->attended_ns = system_now_ns(sampler->system);
    sampler->round_cost.work_ns = sampler->attended_ns - now_ns;
    sampler->round_cost.uses_workers = sampler->uses_workers;
    if (take_samples)
        rate_note_round(&sampler->rate, sampler->header, &sampler->accounting.timeline,
                        sampler->round_cost);
}

void sampler_flush(struct sampler *sampler, bool final)
{
    sampler_check_for_gap(sampler, SAMPLER_GAP_NS);
    uint64_t now_ns = begin_work(sampler);
    empty_inbox(sampler, now_ns);
    if (sampler->is_starting_up)
        lifetime_bill_start_up(sampler);
    schedule_unpark_all(sampler, now_ns);
    readings_take_totals(sampler, now_ns);
    drop_ended(sampler, now_ns, UINT64_MAX);
    for (size_t i = 0; i < sampler->threads.count; i++)
        readings_take_clock(sampler, thread_at(sampler, i));
    audit_estimate(sampler, readings_unexplained_ns(sampler), now_ns);
    for (size_t i = 0; i < sampler->threads.count; i++) {
        struct thread *thread = thread_at(sampler, i);
        accounting_confirm(&sampler->accounting, &thread->account);
        if (thread->visit.is_pending)
            accounting_add_wall(&sampler->accounting, &thread->account, thread->visit.span.wall_ns);
        thread->visit.span.wall_ns = 0;
        accounting_settle(&sampler->accounting, &thread->account, final);
        link_backtraces(sampler, thread, false);
        readings_take_name(sampler, thread, now_ns);
    }
    accounting_settle_short_threads(&sampler->accounting, readings_unexplained_ns(sampler), final);
    sampler->attended_ns = system_now_ns(sampler->system);
    readings_take_totals(sampler, sampler->attended_ns);
}

void sampler_save_name(struct sampler *sampler, uint32_t system_id)
{
    uint64_t now_ns = system_now_ns(sampler->system);
    empty_inbox(sampler, now_ns);
    const struct thread *thread = sampler_find(sampler, system_id);
    if (thread)
        system_save_name(sampler->system, thread->info);
}

void sampler_bill_overhead(struct sampler *sampler, uint32_t system_id, uint64_t wall_ns)
{
    struct thread *thread = sampler_find(sampler, system_id);
    sampler->attended_ns = begin_work(sampler);
    if (thread && !sampler_is_paused(sampler, thread->info) && !sampler->is_starting_up)
        accounting_add_overhead(&sampler->accounting, &thread->account, thread->info->phase,
                                wall_ns);
}

void sampler_reset(struct sampler *sampler)
{
    struct record_header *header = sampler->header;
    sampler_flush(sampler, true);
    accounting_reset(&sampler->accounting);
    for (size_t i = 0; i < sampler->threads.count; i++) {
        struct thread *thread = thread_at(sampler, i);
        accounting_restart(&sampler->accounting, &thread->account);
        thread->visit.is_from_before_reset = thread->visit.is_pending;
    }
    sampler->accepted_ns = 0;
    sampler->process_unprofiled = clock_sum(sampler->process_unprofiled, sampler->process);
    sampler->own_unprofiled = system_sampler_clock(sampler->system);
    sampler->process = sampler->own = (struct cpu_reading){0};
    sampler->reset_ns = sampler->totals_ns;
    header->process_cpu_ns = header->sampler_cpu_ns = header->elapsed_ns = header->rounds = 0;
    header->top_rate_hz = header->top_rate_hz ? header->rate_hz : 0;
    header->lost_samples = header->lost_calls = header->late_rounds = 0;
    header->gap_ns = header->estimated_ns = header->unsampled_ns = 0;
    header->earlier_heap_bytes = header->earlier_heap_blocks = 0;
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
    accounting_close(&sampler->accounting);
    vector_free(&sampler->threads);
    table_free(&sampler->by_id);
}
