/* runtime/hooks/loader.h: follows the process's modules as they come and go. Each is recorded and
   *prepared*: its copy of the runtime is bound to the primary one, and its imports are redirected.
   Unless it says otherwise, a function's caller holds the loader's lock. */
#ifndef RUNTIME_HOOKS_LOADER_H
#define RUNTIME_HOOKS_LOADER_H

#include "runtime/core/profiler.h"

/* From now on, while a profile runs, modules are recorded and prepared as they are loaded. Returns
   false if Windows will send no notices. */
bool loader_open(struct profiler *profiler);

/* Records the modules that are loaded already. */
void loader_list(struct profiler *profiler);

/* Whether any module's copy of the runtime has failed to start. */
bool loader_finds_failed_copy(void);

/* Prepares every module. Calls arrive from then on, so the profile must be running. */
void loader_prepare_all(struct profiler *profiler);

/* Likewise, but takes the lock itself. */
void loader_prepare_again(struct profiler *profiler);

/* Takes over `wanted`, and patches and unpatches modules to suit. Takes the lock itself. Returns a
   TICKPROF_ status. */
int32_t loader_change_calls(struct profiler *profiler, struct calls_setting *wanted);

/* Takes all thunks out of the import tables, and once the profile has ended, the redirects too.
   Returns false, with nothing changed, if a suspended
   thread is in the way. */
bool loader_unpatch_all(struct profiler *profiler);

/* Does what could not be done inside the loader, and tells the user what was refused there. For the
   sampler's thread, with no lock held. */
void loader_catch_up(struct profiler *profiler);

#endif
