/* runtime/hooks/suspensions.h: makes it safe for the program to suspend threads, as collectors and
   hooking libraries do: the sampler's thread among them. */
#ifndef RUNTIME_HOOKS_SUSPENSIONS_H
#define RUNTIME_HOOKS_SUSPENSIONS_H

#include "record/modules.h"

/* Redirects the module's suspending and resuming of threads. As intercept_imports. */
bool suspensions_intercept(struct module *module);

/* Whether the program has had the sampler's thread suspended at some moment after `due_ns`. */
bool suspensions_held_sampler(uint64_t due_ns);

/* Undoes the program's suspensions of the sampler's thread, for a process that has crashed. */
void suspensions_release_sampler(void);

/* Likewise if the calling thread, which is ending, made the last of them. A suspended sampler
   would keep the process from ending with its last thread. */
void suspensions_note_thread_end(void);

#endif
