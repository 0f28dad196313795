/* sampler/lifetime.c: the rows of start-up and shut-down. */
#include "sampler/lifetime.h"

#include "sampler/readings.h"

enum { ROUNDING_STEPS = 2 }; /* user and kernel time are each rounded */

static uint64_t rounding_ns(const struct sampler *sampler)
{
    return ROUNDING_STEPS * clock_step_ns(&sampler->accounting.clock);
}

void lifetime_cover_start_up(struct sampler *sampler, uint64_t age_ns)
{
    sampler->started_ns = sampler->reset_ns = sampler->round_ns =
        excess_u64(system_now_ns(sampler->system), age_ns);
    sampler->process_unprofiled = (struct cpu_reading){0};
    sampler->page_faults = 0;
    sampler->header->last_read_ns = sampler->started_ns;
    sampler->is_starting_up = true;
}

void lifetime_bill_start_up(struct sampler *sampler)
{
    struct accounting *accounting = &sampler->accounting;
    uint64_t now_ns = sampler->started_ns + accounting->now_ns;
    uint64_t from_ns = sampler->round_ns - sampler->started_ns;
    for (size_t i = 0; i < sampler->threads.count; i++) {
        struct thread *thread = thread_at(sampler, i);
        struct account *account = &thread->account;
        if (!thread->read_ns)
            account->opened_ns =
                excess_u64(accounting->now_ns, system_thread_age_ns(sampler->system, thread->info));
        readings_take_clock(sampler, thread);
        struct stretch stretch = {RECORD_TALLY_START_UP, max_u64(from_ns, account->opened_ns),
                                  .to_ns = accounting->now_ns};
        accounting_take_unsettled(account, &stretch);
        if (stretch.cpu_ns || !sampler_is_paused(sampler, thread->info))
            accounting_add_stretch(accounting, account, stretch);
        thread->sampled_ns = now_ns;
    }
    sampler->header->unsampled_ns += now_ns - sampler->round_ns;
    sampler->round_ns = sampler->attended_ns = now_ns;
}

void lifetime_end_start_up(struct sampler *sampler)
{
    struct accounting *accounting = &sampler->accounting;
    readings_take_totals(sampler, sampler->started_ns + accounting->now_ns);
    lifetime_bill_start_up(sampler);
    sampler->is_starting_up = false;
    uint64_t ended_ns = readings_unexplained_ns(sampler);
    if (ended_ns <= rounding_ns(sampler) * (sampler->threads.count + 1))
        return;
    accounting->clocked_ns += ended_ns;
    accounting->clocked_cycles += clock_cycles_of(&accounting->clock, ended_ns);
    accounting_add_stretch(accounting, &accounting->short_threads,
                           (struct stretch){RECORD_TALLY_START_UP,
                                            sampler->reset_ns - sampler->started_ns,
                                            accounting->now_ns, .cpu_ns = ended_ns});
}

/* Takes the time since the process's clock was last read, for the thread that is ending the
   process. CPU time beyond what one thread can have used belongs to threads that were still being
   stopped, and stays unexplained. */
static struct stretch take_late_stretch(struct sampler *sampler)
{
    struct record_header *header = sampler->header;
    uint64_t before_ns = header->process_cpu_ns;
    uint64_t from_ns = sampler->reset_ns - sampler->started_ns + header->elapsed_ns;
    uint64_t wall_ns = excess_u64(system_now_ns(sampler->system), sampler->totals_ns);
    struct cpu_reading used = sampler_read_process_clock(sampler);
    header->last_read_ns = sampler->totals_ns += wall_ns;
    uint64_t cpu_ns = min_u64(header->process_cpu_ns - before_ns, wall_ns + rounding_ns(sampler));
    return (struct stretch){RECORD_TALLY_SHUT_DOWN, from_ns, from_ns + wall_ns, cpu_ns,
                            scale_u64(cpu_ns, used.kernel_ns, max_u64(clock_ticked_ns(used), 1))};
}

void lifetime_bill_shut_down(struct sampler *sampler, uint32_t system_id)
{
    struct stretch stretch = take_late_stretch(sampler);
    struct thread *thread = sampler_find(sampler, system_id);
    sampler->header->elapsed_ns += stretch.to_ns - stretch.from_ns;
    sampler->header->unsampled_ns += stretch.to_ns - stretch.from_ns;
    if (sampler_is_paused(sampler, thread ? thread->info : &(struct thread_info){0}))
        return;
    /* After the program's last thread has ended, it is the sampler's own that ends the process. */
    if (!thread && !sampler->last_account.record)
        sampler->last_account =
            (struct account){.system_id = system_id, .opened_ns = stretch.from_ns};
    accounting_add_stretch(&sampler->accounting, thread ? &thread->account : &sampler->last_account,
                           stretch);
}

void lifetime_bill_own_work(struct sampler *sampler)
{
    sampler->header->sampler_cpu_ns += take_late_stretch(sampler).cpu_ns;
}
