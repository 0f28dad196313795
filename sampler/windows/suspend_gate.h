/* sampler/windows/suspend_gate.h: keeps the sampler from stopping a thread or reading a module
   while the program does something that must not meet that. Every wait here is bounded, since the
   other side may be suspended or dead. */
#ifndef SAMPLER_WINDOWS_SUSPEND_GATE_H
#define SAMPLER_WINDOWS_SUSPEND_GATE_H

#include "base/bytes.h"

#include <stdbool.h>

/* All zeros is an open gate. */
struct suspend_gate {
    uint32_t holders; /* the program's threads that have it closed */
    uint32_t capturing;
    uint32_t stuck; /* holders that the sampler has given up waiting for */
    uint32_t forever;
};

/* The program's side; any number of threads at once. Between the two, the sampler is not inside
   the gate. Opening waits out a capture that began after a timeout. */
void suspend_gate_close(struct suspend_gate *gate);
void suspend_gate_open(struct suspend_gate *gate);

/* The sampler's side; one thread at a time. It goes ahead in spite of holders after `timeout_ns`.
   Returns false, with nothing to leave, once the gate is closed for good. */
bool suspend_gate_enter(struct suspend_gate *gate, uint64_t timeout_ns);
void suspend_gate_leave(struct suspend_gate *gate);

/* Waits until no thread has it closed, without entering. */
void suspend_gate_await_opening(const struct suspend_gate *gate, uint64_t timeout_ns);

/* All zeros are open gates. */
struct suspend_gates {
    struct suspend_gate modules; /* the sampler is inside it while it reads any module */
    struct suspend_gate
        threads[1024]; /* by id; a visitor is inside while it has the thread stopped */
};

static inline struct suspend_gate *suspend_gates_thread(struct suspend_gates *gates,
                                                        uint32_t system_id)
{
    return &gates->threads[system_id / 4 % COUNT_OF(gates->threads)]; /* ids are multiples of 4 */
}

/* As suspend_gate_enter. */
bool suspend_gates_enter_thread(struct suspend_gates *gates, uint32_t system_id,
                                uint64_t timeout_ns);

/* Lets no further visit begin, and waits out one to the calling thread. A process that ends takes
   the visitor with it, and the thread that ends it would never be resumed. */
void suspend_gates_close_forever(struct suspend_gates *gates);

/* Then, as the process ends: nobody is to wait for a visitor that may be killed inside a gate. */
void suspend_gates_end_waiting(struct suspend_gates *gates);

#endif
