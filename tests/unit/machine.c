/* tests/unit/machine.c: runs scripted threads from one event to the next. */
#include "tests/unit/machine.h"

#include "base/bytes.h"
#include "tests/unit/unit.h"

struct machine_thread *machine_spawn(struct machine *machine, const struct step *script,
                                     uint64_t delay_ns)
{
    REQUIRE(machine->thread_count < MAX_THREADS);
    struct machine_thread *thread = &machine->threads[machine->thread_count++];
    *thread = (struct machine_thread){.info = {.system_id = 4 * machine->thread_count},
                                      .next = script,
                                      .wake_ns = machine->now_ns + delay_ns};
    return thread;
}

static void begin_step(struct machine *machine, struct machine_thread *thread)
{
    if (!thread->step)
        machine->on_start(thread);
    const struct step *step = thread->step = thread->next++;
    thread->steps_begun++;
    uint64_t ns = step->ns + dice_roll(&machine->dice, (uint32_t)step->spread_ns + 1);
    switch (step->action) {
    case WORK:
    case CALL:
    case FAULT:
    case EMULATE:
        thread->work_ns = ns;
        break;
    case BLOCK:
    case WAIT:
        thread->wake_ns = machine->now_ns + ns;
        break;
    case WAIT_UNTIL:
        thread->wake_ns = (machine->now_ns / ns + 1) * ns;
        break;
    case PAUSE:
    case RESUME:
        thread->info.pause_epoch += (thread->info.pause_epoch & 1) != (step->action == PAUSE);
        break;
    case REPEAT:
        if (++thread->laps != step->ns)
            thread->next = step - step->place;
        else
            thread->laps = 0;
        break;
    case END:
        machine->on_end(thread);
        thread->ended = true;
        thread->wake_ns = UINT64_MAX;
        break;
    }
}

/* Gives the cores to the ready threads that have queued longest. Returns when another wakes. */
static uint64_t schedule(struct machine *machine, struct machine_thread *running[CORES])
{
    uint64_t wake_ns = UINT64_MAX;
    for (uint32_t i = 0; i < machine->thread_count; i++) {
        struct machine_thread *thread = &machine->threads[i];
        thread->on_core = false;
        if (thread->wake_ns > machine->now_ns) {
            wake_ns = min_u64(wake_ns, thread->wake_ns);
            thread->turn = 0;
            continue;
        }
        if (!thread->turn)
            thread->turn = ++machine->turns;
        for (size_t core = 0; core < CORES && thread; core++) {
            struct machine_thread *other = running[core];
            if (!other || thread->turn < other->turn) {
                running[core] = thread;
                thread = other;
            }
        }
    }
    return wake_ns;
}

static bool is_in_kernel(enum action action)
{
    return action == CALL || action == FAULT;
}

static void charge(struct cpu_reading *clock, enum action action, uint64_t ns)
{
    *(is_in_kernel(action) ? &clock->kernel_ns : &clock->user_ns) += ns;
    clock->cycles += ns * CYCLES_PER_NS;
}

static void work(struct machine *machine, struct machine_thread *thread, uint64_t ns)
{
    enum action action = thread->step->action;
    thread->on_core = true;
    thread->work_ns -= ns;
    charge(&thread->exact, action, ns);
    charge(&machine->exact, action, ns);
    if (!(thread->info.pause_epoch & 1)) {
        machine->true_ns[thread->step->place] += ns;
        machine->true_kernel_ns[thread->step->place] += is_in_kernel(action) ? ns : 0;
    }
    if (action == FAULT)
        machine->page_faults += (uint32_t)(machine->now_ns / US - (machine->now_ns - ns) / US);
    if (machine->now_ns % TICK_NS == 0) {
        charge(&thread->ticked, action, TICK_NS);
        charge(&machine->ticked, action, TICK_NS);
        if (machine->now_ns % (2 * TICK_NS) == 0)
            thread->turn = ++machine->turns; /* its quantum is over */
    }
}

void machine_run(struct machine *machine, uint64_t until_ns)
{
    while (machine->now_ns < until_ns) {
        struct machine_thread *running[CORES] = {0};
        uint64_t event_ns = min_u64(schedule(machine, running), until_ns);
        uint64_t ns = min_u64(event_ns - machine->now_ns, TICK_NS - machine->now_ns % TICK_NS);
        for (size_t core = 0; core < CORES && running[core]; core++) {
            struct machine_thread *thread = running[core];
            while (!thread->work_ns && thread->wake_ns <= machine->now_ns)
                begin_step(machine, thread);
            ns = min_u64(ns, thread->work_ns);
        }
        machine->now_ns += ns;
        for (size_t core = 0; ns && core < CORES && running[core]; core++)
            work(machine, running[core], ns);
    }
}
