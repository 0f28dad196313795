/* sampler/audit.c: finds thread clocks that are wrong or unreadable, and estimates their time. */
#include "sampler/audit.h"

#include "base/bytes.h"

enum {
    SLACK_STEPS = 4,   /* user and kernel time are each rounded, at both ends */
    DRIFT_SHARE = 16,  /* CPU time and wall-clock time need not come from one oscillator */
    CARRIED_STEPS = 4, /* the process's clock lags behind the samples */
};

static bool fits_lifetime(const struct sampler *sampler, const struct account *account,
                          uint64_t new_ns, uint64_t now_ns)
{
    uint64_t life_ns = excess_u64(now_ns - sampler->started_ns, account->opened_ns);
    return account->clocked_ns + new_ns <=
           life_ns + life_ns / DRIFT_SHARE +
               SLACK_STEPS * clock_step_ns(&sampler->accounting.clock);
}

/* The sampler learns of a thread some time after Windows created it, so count its age from its
   creation. */
static void backdate(struct sampler *sampler, struct thread *thread, uint64_t now_ns)
{
    struct account *account = &thread->account;
    uint64_t age_ns = system_thread_age_ns(sampler->system, thread->info);
    account->opened_ns =
        min_u64(account->opened_ns, excess_u64(now_ns - sampler->started_ns, age_ns));
    if (account->record)
        account->record->start_ns = account->opened_ns;
}

static bool fits_process(const struct sampler *sampler, uint64_t new_ns)
{
    const struct accounting *accounting = &sampler->accounting;
    uint64_t slack_ns =
        (SLACK_STEPS + 2 * sampler->peak_threads) * clock_step_ns(&accounting->clock);
    return excess_u64(accounting->clocked_ns, sampler->header->estimated_ns) + new_ns <=
           clock_ticked_ns(sampler->process) + slack_ns;
}

/* Whether a reading is within the thread's age and the process's CPU time. Reading either limit
   takes a system call, so it is refreshed only when the reading seems to exceed it. */
static bool is_possible(struct sampler *sampler, struct thread *thread, struct cpu_reading reading,
                        uint64_t now_ns)
{
    struct cpu_reading used = clock_since(reading, thread->account.reading);
    uint64_t new_ns = used.user_ns + used.kernel_ns;
    if (!new_ns)
        return true;
    if (!fits_lifetime(sampler, &thread->account, new_ns, now_ns))
        backdate(sampler, thread, now_ns);
    if (!fits_process(sampler, new_ns))
        sampler_read_process_clock(sampler);
    return fits_lifetime(sampler, &thread->account, new_ns, now_ns) &&
           fits_process(sampler, new_ns);
}

static uint64_t unclocked_ns(const struct account *account)
{
    return account->unclocked_ns[ACTIVITY_RUNNING] + account->unclocked_ns[ACTIVITY_IN_SYSTEM_CALL];
}

/* Whether a clock that reads zero has failed. Zero is also the true reading of a new thread, and of
   one that has been waiting for a core. */
static bool is_false_zero(struct sampler *sampler, const struct thread *thread)
{
    const struct account *account = &thread->account;
    uint32_t exit_code = 0;
    if (!unclocked_ns(account))
        return false;
    if (!clock_is_zero(account->reading) &&
        !system_has_ended(sampler->system, thread->info, &exit_code))
        return true;
    return unclocked_ns(account) >= clock_step_ns(&sampler->accounting.clock) &&
           system_hides_clock(sampler->system, thread->info);
}

struct cpu_reading audit_reading(struct sampler *sampler, struct thread *thread,
                                 struct cpu_reading reading, uint64_t now_ns)
{
    struct account *account = &thread->account;
    if (clock_is_zero(reading))
        thread->clock_failed = thread->clock_failed || is_false_zero(sampler, thread);
    else
        thread->clock_failed = !is_possible(sampler, thread, reading, now_ns);
    sampler->has_failed_clocks |= thread->clock_failed;
    if (thread->clock_failed)
        return (struct cpu_reading){0};
    if (!clock_is_zero(reading))
        account->unclocked_ns[ACTIVITY_RUNNING] = account->unclocked_ns[ACTIVITY_IN_SYSTEM_CALL] =
            0;
    return reading;
}

/* Returns how much of `spare_ns` was given out. */
static uint64_t share_out(struct sampler *sampler, enum activity activity, uint64_t spare_ns,
                          uint64_t now_ns)
{
    uint64_t carried_ns = CARRIED_STEPS * clock_step_ns(&sampler->accounting.clock);
    uint64_t claimed_ns = 0;
    uint64_t given_ns = 0;
    for (size_t i = 0; i < sampler->threads.count; i++)
        if (thread_at(sampler, i)->clock_failed)
            claimed_ns += thread_at(sampler, i)->account.unclocked_ns[activity];
    for (size_t i = 0; claimed_ns && i < sampler->threads.count; i++) {
        struct thread *thread = thread_at(sampler, i);
        uint64_t *claim_ns = &thread->account.unclocked_ns[activity];
        if (!thread->clock_failed)
            continue;
        uint64_t share_ns = scale_u64(min_u64(spare_ns, claimed_ns), *claim_ns, claimed_ns);
        *claim_ns = min_u64(*claim_ns - share_ns, carried_ns);
        if (!share_ns)
            continue;
        accounting_add_estimate(&sampler->accounting, &thread->account, activity, share_ns);
        thread->moved_ns = now_ns;
        given_ns += share_ns;
    }
    return given_ns;
}

void audit_estimate(struct sampler *sampler, uint64_t unexplained_ns, uint64_t now_ns)
{
    if (!sampler->has_failed_clocks)
        return;
    uint64_t spare_ns = excess_u64(unexplained_ns, sampler->accounting.credited_ns);
    /* A thread in a system call may have been blocked, so running samples are served first and
       system calls get what is left. */
    spare_ns -= share_out(sampler, ACTIVITY_RUNNING, spare_ns, now_ns);
    share_out(sampler, ACTIVITY_IN_SYSTEM_CALL, spare_ns, now_ns);
    sampler->has_failed_clocks = false;
    for (size_t i = 0; i < sampler->threads.count; i++)
        sampler->has_failed_clocks |= thread_at(sampler, i)->clock_failed;
}
