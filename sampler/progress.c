/* sampler/progress.c: tells whether a thread has run, from its cycle counter.

   Windows suspends a thread and reads its registers by running code on it. So every visit adds to
   the thread's cycles, partly after the visit has ended. The first check after a visit therefore
   allows for a visit's worth of cycles, and later checks allow for none.

   Within that allowance the thread could have left its wait and begun another. If the new wait is
   at another line, its return addresses show that; if at the same line, the wait's stated error
   covers it (see watch.c). After the first check the count is exact, so a waiting thread is not
   visited again: a second visit could hide the end of its wait. */
#include "sampler/progress.h"

#define UNKNOWN_VISIT_NS (MS / 2) /* the allowance until a visit's cost is known */
#define MIN_ALLOWANCE_NS (MS / 50)
/* A thread that has waited this long was most likely idle throughout the visit too. */
#define IDLE_NS (50 * MS)

enum { ALLOWED_VISITS = 4 };

static uint64_t allowance_cycles(const struct sampler *sampler)
{
    const struct clock_model *clock = &sampler->accounting.clock;
    if (!sampler->cycles_per_visit)
        return clock_cycles_of(clock, UNKNOWN_VISIT_NS);
    return max_u64(ALLOWED_VISITS * sampler->cycles_per_visit,
                   clock_cycles_of(clock, MIN_ALLOWANCE_NS));
}

/* A measured cost may include some of the thread's own work, so the estimate falls faster than it
   rises. */
static void learn_cost(struct sampler *sampler, uint64_t cycles)
{
    uint64_t known = sampler->cycles_per_visit ? sampler->cycles_per_visit : cycles;
    sampler->cycles_per_visit =
        cycles < known ? (known + cycles) / 2 : known + (cycles - known) / 8;
}

bool progress_has_not_run(const struct sampler *sampler, const struct thread *thread,
                          struct thread_status status)
{
    const struct progress *progress = &thread->progress;
    if (!thread->last_sample.taken || !status.cycles || status.state == SCHEDULER_UNKNOWN ||
        status.state == SCHEDULER_RUNNING)
        return false;
    if (progress->still_cycles)
        return status.cycles == progress->still_cycles;
    return status.cycles - progress->cycles_before_visit <= allowance_cycles(sampler) &&
           system_has_same_calls(sampler->system, &thread->last_sample.calls);
}

bool progress_stands_still(struct sampler *sampler, struct thread *thread,
                           struct thread_status status, uint64_t now_ns)
{
    struct progress *progress = &thread->progress;
    bool waited = thread->last_sample.activity == ACTIVITY_WAITING;
    if (!thread->visit.has_not_run ||
        (!progress->still_cycles && waited != (status.state == SCHEDULER_WAITING)))
        return false;
    progress->still_cycles = status.cycles;
    if (progress->shows_cost && waited && now_ns - progress->visited_ns >= IDLE_NS) {
        learn_cost(sampler, status.cycles - progress->cycles_before_visit);
        progress->shows_cost = false;
    }
    return true;
}

void progress_note_visit(struct sampler *sampler, struct thread *thread,
                         struct thread_status status, uint64_t now_ns)
{
    thread->progress = (struct progress){.visited_ns = now_ns,
                                         .cycles_before_visit = status.cycles,
                                         .shows_cost = status.state == SCHEDULER_WAITING};
    accounting_expect_visit(&thread->account, sampler->cycles_per_visit);
}
