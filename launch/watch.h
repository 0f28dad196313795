/* launch/watch.h: samples the processes of a run from outside while their own samplers cannot run,
   and completes their recordings as they end. */
#ifndef LAUNCH_WATCH_H
#define LAUNCH_WATCH_H

#include "base/settings.h"
#include "launch/descendants.h"

/* Start from zeros. */
struct watch {
    struct settings settings;
    struct vector processes; /* of struct watched * */
    HANDLE timer;
    bool program_has_recording; /* once it has ended */
};

/* Call it before descendants_open. */
void watch_open(struct watch *watch, struct descendants *all, const struct launch_config *config);

/* In place of descendants_wait: takes the samples that are due, and waits for 25 ms at most, and
   not past `due_ns`. */
void watch_wait(struct watch *watch, struct descendants *all, uint64_t due_ns);

#endif
