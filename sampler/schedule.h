/* sampler/schedule.h: decides which threads a round samples. For sampler/ alone.

   Stopping a thread is costly, so threads are sampled by how likely they are to be running: hot
   ones in every round, as far as there are cores for them to have run on; warm ones (active of
   late) up to a number a round; and cold ones in turn on a small budget. Beside those,
   sampler/watch.h may call for a sample. */
#ifndef SAMPLER_SCHEDULE_H
#define SAMPLER_SCHEDULE_H

#include "sampler/state.h"

enum {
    QUIET_SAMPLES = 64, /* after this many, even a warm thread is sampled at 200 Hz at most */
};

/* Unparks a thread, and gives it the wall-clock time of the rounds that it missed. */
struct thread *schedule_unpark(struct sampler *sampler, size_t index);

/* Unparks every thread, as is needed now and then to see threads that pause or end. */
void schedule_unpark_all(struct sampler *sampler, uint64_t now_ns);

/* Sets `weight_ns` for each thread that is not parked. */
void schedule_choose(struct sampler *sampler, uint64_t now_ns);

/* The thread was seen running, or its clock has moved. */
void schedule_note_activity(struct sampler *sampler, struct thread *thread, uint64_t now_ns);

#endif
