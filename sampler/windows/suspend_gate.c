/* sampler/windows/suspend_gate.c: a reader-writer lock whose waits all end. */
#include "sampler/windows/suspend_gate.h"

#include "win/nt.h"

enum { PROGRAM_PATIENCE_NS = 2000000000, TURN_NS = 5000000 };

/* In truce.capturing. */
enum { IDLE, ASKING, CAPTURING };

static uint32_t load(const uint32_t *word)
{
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

static bool answer_asking(struct truce *truce, uint32_t answer)
{
    uint32_t expected = ASKING;
    return __atomic_compare_exchange_n(&truce->capturing, &expected, answer, false,
                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

/* A sampler that asks and does not take its turn may be the thread that a holder has suspended. */
static bool await_end_of_capture(struct truce *truce, uint64_t deadline_ns)
{
    uint64_t turn_end_ns = nt_now_ns() + TURN_NS;
    while (load(&truce->capturing) && !(nt_now_ns() >= turn_end_ns && answer_asking(truce, IDLE)))
        if (!nt_pause_until(deadline_ns))
            return false;
    return true;
}

void truce_begin(struct truce *truce)
{
    uint64_t deadline_ns = 0;
    for (bool patient = true;;) {
        __atomic_add_fetch(&truce->holders, 1, __ATOMIC_SEQ_CST);
        if (!load(&truce->capturing) || !patient || load(&truce->forever) > 1)
            return;
        /* Stepping back lets a waiting sampler in, however busy the program's threads are. */
        __atomic_sub_fetch(&truce->holders, 1, __ATOMIC_SEQ_CST);
        if (!deadline_ns)
            deadline_ns = nt_now_ns() + PROGRAM_PATIENCE_NS;
        patient = await_end_of_capture(truce, deadline_ns);
    }
}

void truce_end(struct truce *truce)
{
    __atomic_sub_fetch(&truce->holders, 1, __ATOMIC_SEQ_CST);
    if (load(&truce->stuck) && load(&truce->forever) < 2)
        await_end_of_capture(truce, nt_now_ns() + PROGRAM_PATIENCE_NS);
}

void truce_declare_forever(struct truce *truce)
{
    /* 1 while declared, 2 once the last capture is over or given up on. */
    uint32_t before = 0;
    __atomic_compare_exchange_n(&truce->forever, &before, 1, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
    if (before < 2)
        await_end_of_capture(truce, nt_now_ns() + PROGRAM_PATIENCE_NS);
    __atomic_store_n(&truce->forever, 2, __ATOMIC_SEQ_CST);
}

bool truce_begin_capture(struct truce *truce, uint64_t timeout_ns)
{
    uint64_t deadline_ns = nt_now_ns() + timeout_ns;
    uint32_t holders = 0;
    do {
        __atomic_store_n(&truce->capturing, ASKING, __ATOMIC_SEQ_CST);
        holders = load(&truce->holders);
    } while ((holders > truce->stuck && nt_pause_until(deadline_ns)) ||
             !answer_asking(truce, CAPTURING));
    /* A thread that has suspended itself holds the truce until somebody resumes it. */
    __atomic_store_n(&truce->stuck, holders, __ATOMIC_SEQ_CST);
    if (!load(&truce->forever))
        return true;
    truce_end_capture(truce);
    return false;
}

void truce_end_capture(struct truce *truce)
{
    __atomic_store_n(&truce->capturing, IDLE, __ATOMIC_SEQ_CST);
}
