/* runtime/hooks/loader.h: follows the process's modules as they come and go. */
#ifndef RUNTIME_HOOKS_LOADER_H
#define RUNTIME_HOOKS_LOADER_H

#include "base/settings.h"
#include "runtime/core/copies.h"

/* From now on, while a profile runs, modules are recorded and prepared as they are loaded. Returns
 * false if Windows will send no notices. */
bool loader_open(const struct runtime_vtable *vtable, int32_t tls_offset);

/* Records the modules that are loaded already. The caller holds the loader's lock. */
void loader_list(void);

/* Whether any module's copy of the runtime has failed to start. The caller holds the loader's lock.
 */
bool loader_finds_failed_copy(void);

/* Binds each loaded module's copy of the runtime to the vtable, and redirects its imports. Calls
   arrive from then on, so the profile must be running. The caller holds the loader's lock. */
void loader_prepare_all(void);

/* As loader_prepare_all, for a caller that does not hold the lock. */
void loader_prepare_again(void);

/* Takes over `wanted`, and patches and unpatches modules to suit. Returns a TICKPROF_ status. */
int32_t loader_change_calls(struct calls_setting *wanted);

/* Takes all thunks out of the import tables. The caller holds the loader's lock. Returns false,
   with nothing changed, if a suspended thread is in the way. */
bool loader_unpatch_all(void);

/* Does what could not be done inside the loader, and tells the user what was refused there.
   The sampler's thread, away from the desk. */
void loader_catch_up(void);

/* Reads, from their files, the link-time base and identity of the modules that have data.
   For the holder of the desk. */
void loader_read_files(void);

/* Likewise, with another try at those that could not be read before. */
void loader_read_missing_files(void);

#endif
