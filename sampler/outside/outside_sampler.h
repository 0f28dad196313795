/* sampler/outside/outside_sampler.h: samples another process for a while, into a recording in
   memory. For one thread. */
#ifndef SAMPLER_OUTSIDE_OUTSIDE_SAMPLER_H
#define SAMPLER_OUTSIDE_OUTSIDE_SAMPLER_H

#include "base/settings.h"
#include "record/amend.h"
#include "win/nt.h"

struct outside_sampler;

/* Whether a process of this architecture is far enough on to be sampled. Before that, its parent
   could see a suspension in the count that ResumeThread returns. */
bool outside_sampler_can_open(HANDLE process);

/* Samples into `samples`, which record_samples_free ends. `stopped_id` is as in struct system.
   Returns NULL if memory runs out. */
struct outside_sampler *outside_sampler_open(HANDLE process, const struct settings *settings,
                                             volatile uint32_t *stopped_id,
                                             struct record_samples *samples);

/* Takes a round of samples if one is due. Returns when the next is, by nt_now_ns. */
uint64_t outside_sampler_step(struct outside_sampler *outside, bool runtime_has_started);

/* Reads no clock, so what the process has done since the last round is in no sample. */
void outside_sampler_close(struct outside_sampler *outside);

#endif
