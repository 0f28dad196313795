/* launch/waiting.h: how long `run` waits: for the program, then for what it left working. */
#ifndef LAUNCH_WAITING_H
#define LAUNCH_WAITING_H

#include "launch/descendants.h"
#include "launch/idleness.h"

/* Start from zeros, but for the first two. */
struct waiting {
    const char *program;        /* its name, for messages */
    uint64_t wanted_until_ns;   /* by --delay and --seconds, however idle the children are */
    uint64_t began_ns, step_ns; /* when the program's end was seen, and the last step of idleness */
    struct idleness idleness;
};

/* From now on Ctrl-C does not end the launcher. It only ends a wait for the program's children. */
void waiting_catch_interrupts(void);

/* Tells the user when only children are left to wait for, and which of them still run when it
   returns false. It has then detached from those. Call it every 50 ms at least. */
bool waiting_goes_on(struct waiting *waiting, struct descendants *all);

/* For the end of --seconds: detaches from every process, and says so. */
void waiting_end_profile(const struct waiting *waiting, struct descendants *all);

#endif
