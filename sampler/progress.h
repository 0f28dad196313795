/* sampler/progress.h: tells whether a thread has run since its last sample, where the system has
   thread states and cycle counters. One that has not needs no visit. For sampler/ alone. */
#ifndef SAMPLER_PROGRESS_H
#define SAMPLER_PROGRESS_H

#include "sampler/state.h"

/* Whether the thread, which has `status` now, is known not to have run since its last sample. */
bool progress_has_not_run(const struct sampler *sampler, const struct thread *thread,
                          struct thread_status status);

/* Whether the thread, which has `status` now, is known to be where its last sample found it.
   Its `visit.has_not_run` must hold the answer to the question above. */
bool progress_stands_still(struct sampler *sampler, struct thread *thread,
                           struct thread_status status, uint64_t now_ns);

/* The thread, which has `status` now, is about to be visited. */
void progress_note_visit(struct sampler *sampler, struct thread *thread,
                         struct thread_status status, uint64_t now_ns);

#endif
