/* report/model/aggregate.h: stage 3 of 4. Merges named recordings into a profile, and sums it. */
#ifndef REPORT_MODEL_AGGREGATE_H
#define REPORT_MODEL_AGGREGATE_H

#include "report/model/name.h"

/* Adds a recording's threads, phases, stacks, time and calls. It looks nothing up. */
void aggregate_recording(struct profile *profile, const struct recording *recording,
                         const struct names *names);

/* Adds only its overall counters and flags. */
void aggregate_header(struct profile *profile, const struct recording *recording);

/* The innermost end of a stack, in the call tree and among the levels. Zeros are an empty one. */
struct stack {
    uint32_t node, level;
};

/* Returns the stack with one more function, which is at `site`. */
struct stack aggregate_push(struct profile *profile, struct stack stack, uint32_t site);

/* Adds to the arc that has the same ends, or makes one. */
void aggregate_call(struct profile *profile, struct profile_arc call);

/* Works out every sum from the tallies and the arcs. May be repeated. */
void aggregate_sums(struct profile *profile);

#endif
