/* sampler/readings.h: reads the clocks of the process and its threads, and their names. For
   sampler/ alone. */
#ifndef SAMPLER_READINGS_H
#define SAMPLER_READINGS_H

#include "sampler/state.h"

#define TOTALS_SPACING_NS (25 * MS) /* between the rounds that read every sampled clock */

/* The process's CPU time that neither a thread's clock nor the sampler's has shown. */
uint64_t readings_unexplained_ns(const struct sampler *sampler);

/* Brings the header's elapsed time, and the process's and the sampler's CPU time, up to date. */
void readings_take_totals(struct sampler *sampler, uint64_t now_ns);

/* Reads a thread's clock, and adds what is new to its account. */
void readings_take_clock(struct sampler *sampler, struct thread *thread);

/* The same, for a clock that was read at `read_ns`, after the thread had `pause_epoch`. */
void readings_add_clock(struct sampler *sampler, struct thread *thread, struct cpu_reading reading,
                        uint64_t read_ns, uint32_t pause_epoch);

void readings_take_name(struct sampler *sampler, struct thread *thread, uint64_t now_ns);
bool readings_name_is_due(const struct sampler *sampler, const struct thread *thread,
                          uint64_t now_ns);

/* When the process uses CPU time that no sampled thread shows, reads the clocks in turn to find the
   thread that woke. A clock keeps its total, so a late look loses nothing. */
void readings_sweep(struct sampler *sampler, uint64_t elapsed_ns, uint64_t now_ns);

#endif
