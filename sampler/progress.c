/* sampler/progress.c: tells a thread's own work from what a visit costs it.

   Windows stops a thread, and reads its registers, by running code on it. So every visit adds to
   the thread's cycles, some of them after the visit has ended. The next look therefore allows for
   a visit's worth, and later ones for none. Within that allowance a thread can go on to another
   wait. If that is elsewhere, its return addresses show it; if not, the wait's error allows for it
   (see watch.c). From then on the cycles are exact, so a wait gets no second visit, which could
   hide its end. */
#include "sampler/progress.h"

#define UNKNOWN_VISIT_NS (MS / 2) /* the allowance until a visit's cost is known */
#define MIN_ALLOWANCE_NS (MS / 50)
#define IDLE_NS (50 * MS) /* a thread that rests so long most likely did so just before, too */

enum { ALLOWED_VISITS = 4 };

static uint64_t allowance_cycles(const struct sampler *sampler)
{
    const struct clock_model *clock = &sampler->accounting.clock;
    if (!sampler->cycles_per_visit)
        return clock_cycles_of(clock, UNKNOWN_VISIT_NS);
    return max_u64(ALLOWED_VISITS * sampler->cycles_per_visit,
                   clock_cycles_of(clock, MIN_ALLOWANCE_NS));
}

/* A measure may hold some of the thread's own work, so the estimate falls faster than it rises. */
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
