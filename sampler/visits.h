/* sampler/visits.h: takes a round's samples. For sampler/ alone.

   A thread can be stopped only on a core. While each gets one at once, the sampler visits them
   itself, one after another. Once they queue for cores it hands the visits to workers, so that no
   visit waits for another, and takes in each sample in the round after it is ready. */
#ifndef SAMPLER_VISITS_H
#define SAMPLER_VISITS_H

#include "sampler/state.h"

/* Takes in what workers have finished, and then visits the threads that the schedule chooses. */
void visits_run_round(struct sampler *sampler, uint64_t now_ns);

#endif
