/* sampler/watch.h: sees to it that no waiting thread can stall unseen. For sampler/ alone.

   A wait can be timed only if two samples fall in it. So, unless there are very many threads, each
   that may have gone on to another wait is sampled by a deadline. One that stays in its wait needs
   no visit: Windows shows that by its cycles, and Wine by its stack. */
#ifndef SAMPLER_WATCH_H
#define SAMPLER_WATCH_H

#include "sampler/state.h"

/* A poller is never seen to run, yet goes from one wait to the next. */
bool watch_is_poller(const struct thread *thread, uint64_t now_ns);

/* Sets `is_overdue` for each thread that is not parked: this round must sample it. */
void watch_choose(struct sampler *sampler, uint64_t now_ns);

/* The turn of an overdue thread has taken so long. */
void watch_note_cost(struct sampler *sampler, uint64_t cost_ns);

/* Takes a sample that is about to become the thread's last, and narrows its span if it can. */
void watch_note_sample(struct sampler *sampler, struct thread *thread, const struct sample *sample,
                       struct sample_span *span, uint64_t now_ns);

#endif
