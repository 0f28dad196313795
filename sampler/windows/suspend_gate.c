/* sampler/windows/suspend_gate.c: a reader-writer lock whose waits all end. */
#include "sampler/windows/suspend_gate.h"

#include "win/nt.h"

enum { PROGRAM_TIMEOUT_NS = 2000000000, TURN_NS = 5000000 };

/* In suspend_gate.capturing. */
enum { IDLE, ASKING, CAPTURING };

static uint32_t load(const uint32_t *word)
{
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

static bool answer_asking(struct suspend_gate *gate, uint32_t answer)
{
    uint32_t expected = ASKING;
    return __atomic_compare_exchange_n(&gate->capturing, &expected, answer, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

/* Waits for the sampler to leave the gate. A sampler that has asked to enter but does not do so may
   have been suspended by one of the program's threads, so after TURN_NS its request is
   cancelled. */
static bool await_end_of_capture(struct suspend_gate *gate, uint64_t deadline_ns)
{
    uint64_t turn_end_ns = nt_now_ns() + TURN_NS;
    while (load(&gate->capturing) && !(nt_now_ns() >= turn_end_ns && answer_asking(gate, IDLE)))
        if (!nt_pause_until(deadline_ns))
            return false;
    return true;
}

void suspend_gate_close(struct suspend_gate *gate)
{
    uint64_t deadline_ns = 0;
    for (bool may_wait = true;;) {
        __atomic_add_fetch(&gate->holders, 1, __ATOMIC_SEQ_CST);
        if (!load(&gate->capturing) || !may_wait || load(&gate->forever) > 1)
            return;
        /* Stepping back lets a waiting sampler in, however busy the program's threads are. */
        __atomic_sub_fetch(&gate->holders, 1, __ATOMIC_SEQ_CST);
        if (!deadline_ns)
            deadline_ns = nt_now_ns() + PROGRAM_TIMEOUT_NS;
        may_wait = await_end_of_capture(gate, deadline_ns);
    }
}

void suspend_gate_open(struct suspend_gate *gate)
{
    __atomic_sub_fetch(&gate->holders, 1, __ATOMIC_SEQ_CST);
    if (load(&gate->stuck) && load(&gate->forever) < 2)
        await_end_of_capture(gate, nt_now_ns() + PROGRAM_TIMEOUT_NS);
}

void suspend_gates_close_forever(struct suspend_gates *gates)
{
    struct suspend_gate *gate = &gates->modules;
    /* 1 once it is closed, 2 once the last capture is over or given up on. */
    uint32_t before = 0;
    __atomic_compare_exchange_n(&gate->forever, &before, 1, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
    if (before < 2)
        await_end_of_capture(gate, nt_now_ns() + PROGRAM_TIMEOUT_NS);
    __atomic_store_n(&gate->forever, 2, __ATOMIC_SEQ_CST);
    await_end_of_capture(suspend_gates_thread(gates, nt_thread_id()),
                         nt_now_ns() + PROGRAM_TIMEOUT_NS);
}

void suspend_gates_end_waiting(struct suspend_gates *gates)
{
    for (size_t i = 0; i < COUNT_OF(gates->threads); i++)
        __atomic_store_n(&gates->threads[i].forever, 2, __ATOMIC_RELAXED);
}

bool suspend_gate_enter(struct suspend_gate *gate, uint64_t timeout_ns)
{
    uint64_t deadline_ns = nt_now_ns() + timeout_ns;
    uint32_t holders = 0;
    do {
        __atomic_store_n(&gate->capturing, ASKING, __ATOMIC_SEQ_CST);
        holders = load(&gate->holders);
    } while ((holders > gate->stuck && nt_pause_until(deadline_ns)) ||
             !answer_asking(gate, CAPTURING));
    /* A thread that has suspended itself keeps the gate closed until somebody resumes it. */
    __atomic_store_n(&gate->stuck, holders, __ATOMIC_SEQ_CST);
    if (!load(&gate->forever))
        return true;
    suspend_gate_leave(gate);
    return false;
}

void suspend_gate_leave(struct suspend_gate *gate)
{
    __atomic_store_n(&gate->capturing, IDLE, __ATOMIC_SEQ_CST);
}

void suspend_gate_await_opening(const struct suspend_gate *gate, uint64_t timeout_ns)
{
    uint64_t deadline_ns = nt_now_ns() + timeout_ns;
    while (load(&gate->holders) && nt_pause_until(deadline_ns))
        continue;
}

bool suspend_gates_enter_thread(struct suspend_gates *gates, uint32_t system_id,
                                uint64_t timeout_ns)
{
    struct suspend_gate *gate = suspend_gates_thread(gates, system_id);
    suspend_gate_enter(gate, timeout_ns);
    if (!load(&gates->modules.forever))
        return true;
    suspend_gate_leave(gate);
    return false;
}
