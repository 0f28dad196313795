/* sampler/windows/suspend_gate.h: keeps the sampler from stopping threads while the program does
   something that must not meet it. Every wait here is bounded, since the other side may be
   suspended or dead. */
#ifndef SAMPLER_WINDOWS_SUSPEND_GATE_H
#define SAMPLER_WINDOWS_SUSPEND_GATE_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is an open gate. */
struct suspend_gate {
    uint32_t holders; /* the program's threads that have it closed */
    uint32_t capturing;
    uint32_t stuck; /* holders that the sampler has given up waiting for */
    uint32_t forever;
};

/* The program's side; any number of threads at once. Between the two, the sampler has no thread
   suspended and is reading no module. Opening waits out a capture that began after a timeout. */
void suspend_gate_close(struct suspend_gate *gate);
void suspend_gate_open(struct suspend_gate *gate);

/* As suspend_gate_close, for good. A process that ends takes the sampler with it, and a thread that
   it had suspended just then, the ending one included, would never be resumed. */
void suspend_gate_close_forever(struct suspend_gate *gate);

/* The sampler's side. It goes ahead in spite of holders after `timeout_ns`. Returns false, with
   nothing to leave, once the gate is closed for good. */
bool suspend_gate_enter(struct suspend_gate *gate, uint64_t timeout_ns);
void suspend_gate_leave(struct suspend_gate *gate);

#endif
