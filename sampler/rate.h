/* sampler/rate.h: chooses the rate of sampling from what the samples are measured to cost. */
#ifndef SAMPLER_RATE_H
#define SAMPLER_RATE_H

#include "record/timeline.h"

/* What one round of samples took. */
struct round_cost {
    uint64_t spacing_ns; /* since the round before */
    uint64_t work_ns;    /* all that the sampler did in it */
    uint64_t visits_ns;  /* the part of that in the visits that it made itself */
    uint32_t visits;
    uint32_t core_count;
    bool uses_workers;
};

/* All zeros is the state at the start. Only rounds with visits count. */
struct rate_choice {
    uint32_t trial_rounds;
    uint64_t last_hold_ns;
    struct rate_batch {
        uint32_t rounds;
        uint64_t hold_ns, spacing_ns;
    } batch;
};

/* Leaves this recording's rate to rate_note_round. It starts at RECORD_BASE_RATE_HZ. */
static inline void rate_leave_open(struct record_header *header)
{
    header->rate_hz = header->top_rate_hz = RECORD_BASE_RATE_HZ;
}

/* Sets the header's rate, unless the user gave one. It rises only in the first few rounds, and
   from then on can only fall, so that a reader knows the lowest that the samples had. */
void rate_note_round(struct rate_choice *choice, struct record_header *header,
                     const struct timeline *timeline, struct round_cost cost);

#endif
