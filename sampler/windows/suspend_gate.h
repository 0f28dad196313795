/* sampler/windows/suspend_gate.h: keeps the sampler from stopping threads while the program does
   something that must not meet it. Every wait here is bounded, since the other side may be
   suspended or dead. */
#ifndef SAMPLER_WINDOWS_SUSPEND_GATE_H
#define SAMPLER_WINDOWS_SUSPEND_GATE_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is a truce that nobody holds. */
struct truce {
    uint32_t holders;
    uint32_t capturing;
    uint32_t stuck; /* holders that the sampler has given up waiting for */
    uint32_t forever;
};

/* The program's side; any number of threads at once. Between the two, the sampler has no thread
   suspended and is reading no module. */
void truce_begin(struct truce *truce);
void truce_end(struct truce *truce); /* waits out a capture that began once the sampler gave up */

/* As truce_begin, for good. A process that ends takes the sampler with it, and a thread that it had
   suspended just then, the ending one included, would never be resumed. */
void truce_declare_forever(struct truce *truce);

/* The sampler's side. It goes ahead in spite of holders after `timeout_ns`. Returns false, with
   nothing to end, once the truce is forever. */
bool truce_begin_capture(struct truce *truce, uint64_t timeout_ns);
void truce_end_capture(struct truce *truce);

#endif
