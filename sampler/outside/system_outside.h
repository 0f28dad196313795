/* sampler/outside/system_outside.h: the sampler's system, for another process of this architecture.
 */
#ifndef SAMPLER_OUTSIDE_SYSTEM_OUTSIDE_H
#define SAMPLER_OUTSIDE_SYSTEM_OUTSIDE_H

#include "sampler/outside/remote_modules.h"
#include "sampler/windows/windows_thread.h"

/* Zero it, and set the fields down to `stopped_id`. */
struct system {
    struct remote_modules modules;
    bool runtime_has_started;
    bool stacks;
    volatile uint32_t *stopped_id; /* holds the id of a thread while that may be suspended */

    struct vector threads; /* of struct outside_thread *, ended ones too */
    struct vector stack;   /* the latest copy */
    struct walk walk;
};

/* Opens a thread of the process, or returns NULL. It lasts until system_outside_close. CPU time
   that it used before `start_filetime` is not to be billed. */
struct thread_info *system_outside_open_thread(struct system *system, uint32_t system_id,
                                               uint64_t start_filetime);

void system_outside_close(struct system *system);

#endif
