/* sampler/readings.c: reads clocks and names. */
#include "sampler/readings.h"

#include "sampler/audit.h"
#include "sampler/schedule.h"

#define ACTIVE_CPU_NS (1 * MS)
#define SWEEP_COST_NS (2 * MS)    /* 500 readings a second */
#define MAX_SWEEP_NS (20 * MS)    /* in one round */
#define WORKER_LAG_NS (1000 * MS) /* how old the readings that workers bring may be */
#define NAME_SPACING_NS (1000 * MS)

enum { SWEEP_PER_ROUND = 256, DRIFT_SHARE = 100 };

uint64_t readings_unexplained_ns(const struct sampler *sampler)
{
    const struct accounting *accounting = &sampler->accounting;
    if (sampler->process.cycles && clock_is_fine(&accounting->clock)) {
        uint64_t cycles =
            excess_u64(sampler->process.cycles, sampler->own.cycles + accounting->clocked_cycles);
        return excess_u64(clock_best_ns(&accounting->clock, (struct cpu_reading){.cycles = cycles}),
                          sampler->header->estimated_ns);
    }
    return excess_u64(clock_ticked_ns(sampler->process),
                      clock_ticked_ns(sampler->own) + accounting->clocked_ns);
}

static void take_page_faults(struct sampler *sampler)
{
    struct record_kernel *record = sampler->accounting.kernel.record;
    uint32_t count = record && sampler->counts_faults ? system_page_faults(sampler->system) : 0;
    if (!count)
        return;
    record->page_faults += count - sampler->page_faults; /* which is right after a wrap too */
    sampler->page_faults = count;
}

void readings_take_totals(struct sampler *sampler, uint64_t now_ns)
{
    const struct accounting *accounting = &sampler->accounting;
    sampler_read_process_clock(sampler);
    take_page_faults(sampler);
    clock_catch_up(&sampler->own,
                   clock_since(system_sampler_clock(sampler->system), sampler->own_unprofiled));
    /* The sampler wakes on a timer and is seldom running when a clock tick falls, so its own cost
       is taken from its cycles. */
    struct cpu_reading cost = sampler->own;
    cost.cycles += accounting->visit_cycles;
    sampler->header->sampler_cpu_ns =
        max_u64(sampler->header->sampler_cpu_ns, clock_best_ns(&accounting->clock, cost));
    sampler->header->elapsed_ns = now_ns - sampler->reset_ns;
    sampler->header->last_read_ns = sampler->totals_ns = now_ns;
}

void readings_add_clock(struct sampler *sampler, struct thread *thread, struct cpu_reading reading,
                        uint64_t read_ns, uint32_t pause_epoch)
{
    bool billable = !(pause_epoch & 1) || pause_epoch != thread->pause_epoch_at_reading;
    thread->pause_epoch_at_reading = pause_epoch;
    if (thread_is_leaving(thread) && clock_is_zero(reading))
        reading = thread->info->last_reading;
    /* The first reading after a clock has failed includes older time too, so it must not be used to
       calibrate cycles. */
    uint64_t wall_ns = thread->read_ns && !thread->clock_failed ? read_ns - thread->read_ns : 0;
    reading = audit_reading(sampler, thread, reading, read_ns);
    uint64_t used_ns =
        accounting_add_reading(&sampler->accounting, &thread->account, reading, wall_ns, billable);
    thread->read_ns = read_ns;
    thread->recent_cpu_ns += used_ns;
    if (thread->recent_cpu_ns >= ACTIVE_CPU_NS) {
        thread->recent_cpu_ns = 0;
        thread->moved_ns = read_ns;
        schedule_note_activity(sampler, thread, read_ns);
    }
}

void readings_take_clock(struct sampler *sampler, struct thread *thread)
{
    uint32_t pause_epoch = sampler_pause_epoch(sampler, thread->info);
    struct cpu_reading reading = system_read_clock(sampler->system, thread->info);
    readings_add_clock(sampler, thread, reading, system_now_ns(sampler->system), pause_epoch);
}

void readings_take_name(struct sampler *sampler, struct thread *thread, uint64_t now_ns)
{
    if (thread->account.record) {
        system_read_name(sampler->system, thread->info, thread->account.record->name);
        thread->named_ns = sampler->named_ns = now_ns;
    }
}

/* Most threads are named soon after they start, and a kill may come at any time. */
bool readings_name_is_due(const struct sampler *sampler, const struct thread *thread,
                          uint64_t now_ns)
{
    uint64_t age_ns = excess_u64(thread->named_ns, sampler->started_ns + thread->account.opened_ns);
    if (sampler->uses_workers && now_ns - sampler->named_ns < CROWDED_SPACING_NS)
        return false;
    return !thread->named_ns ||
           now_ns - thread->named_ns >= min_u64(TOTALS_SPACING_NS + 2 * age_ns, NAME_SPACING_NS);
}

void readings_sweep(struct sampler *sampler, uint64_t elapsed_ns, uint64_t now_ns)
{
    size_t count = sampler->threads.count;
    uint64_t step_ns = clock_step_ns(&sampler->accounting.clock);
    budget_refill(&sampler->sweep, elapsed_ns, (2 * count + SWEEP_PER_ROUND) * SWEEP_COST_NS);
    /* Each visit costs its thread a little CPU time, which its coarse clock shows only much later.
       Among many threads that adds up, and must not start a search. */
    uint64_t drift_ns = count > MANY_THREADS ? elapsed_ns / DRIFT_SHARE : 0;
    sampler->accepted_ns =
        min_u64(sampler->accepted_ns + drift_ns, readings_unexplained_ns(sampler) + step_ns);
    uint64_t lag_ns = sampler->uses_workers ? sampler->core_count * WORKER_LAG_NS : 2 * step_ns;
    if (!sampler->sweep_left && readings_unexplained_ns(sampler) > sampler->accepted_ns + lag_ns)
        sampler->sweep_left = count + 1;
    for (uint32_t reads = 0; sampler->sweep_left && reads < SWEEP_PER_ROUND;) {
        if (sampler->sweep_left == 1 || !count) {
            sampler->sweep_left = 0;
            sampler->wants_search |=
                readings_unexplained_ns(sampler) > sampler->accepted_ns + step_ns;
            sampler->accepted_ns = readings_unexplained_ns(sampler);
            return;
        }
        if (sampler->sweep.cursor >= count)
            sampler->sweep.cursor = 0;
        struct thread *thread = schedule_unpark(sampler, sampler->sweep.cursor);
        /* A worker reads the clock of each thread that it visits. */
        bool is_read_anyway = thread->visit.is_pending || (sampler->uses_workers && !thread->waits);
        if (thread->read_ns < now_ns && !is_read_anyway) {
            if ((reads && system_now_ns(sampler->system) > now_ns + MAX_SWEEP_NS) ||
                !budget_spend(&sampler->sweep, SWEEP_COST_NS))
                return;
            readings_take_clock(sampler, thread);
            accounting_settle(&sampler->accounting, &thread->account, false);
            reads++;
        }
        sampler->sweep.cursor++;
        sampler->sweep_left--;
        if (readings_unexplained_ns(sampler) <= sampler->accepted_ns)
            sampler->sweep_left = 0;
    }
}
