/* report/load/merge.h: what the files of the aggregate stage share while they add a recording. */
#ifndef REPORT_LOAD_MERGE_H
#define REPORT_LOAD_MERGE_H

#include "report/load/name.h"

/* The innermost end of a stack, in the call tree and among the levels. Zeros are an empty one. */
struct stack {
    uint32_t node, level;
};

struct merge {
    struct profile *profile;
    const struct recording *recording;
    const struct names *names;
    /* From the recording's ids to the profile's numbers. */
    struct stack *stacks;
    uint32_t *threads, *phases;
    uint32_t later_threads; /* stands for those whose backtraces have no thread; 0 until needed */
};

/* Adds a tally with no time, from the ids in a record that holds a backtrace. */
struct profile_tally *merge_backtrace(struct merge *merge, uint32_t thread, uint32_t frame,
                                      uint32_t phase, uint32_t flags);

/* Whether a backtrace's thread was gone by the last reset, as one that was killed in a call is. */
bool merge_ended_before_reset(const struct merge *merge, uint32_t thread);

/* Adds to the topic's loss of that key. */
void merge_loss(struct merge *merge, enum topic topic, struct profile_loss loss);

/* A part of the heap's loader, for a recording that holds that topic. */
void merge_commits(struct merge *merge);

/* Brings the measures of a topic from a recording into the profile, as tallies and tally_set. */
struct topic_loader {
    enum topic topic;
    bool (*load)(struct merge *merge);       /* returns whether the recording holds the topic */
    void (*finish)(struct profile *profile); /* once functions are classified; may be NULL */
};

extern const struct topic_loader heap_loader, locks_loader, io_loader;

#endif
