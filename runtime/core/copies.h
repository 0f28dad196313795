/* runtime/core/copies.h: how the copies of the runtime in a process share one profiler.

   Every module that links libgmon.a has a copy. The first to start is the primary one. It finds the
   others by their descriptors as they are loaded, and gives them its vtable; from then on they only
   pass calls on. A copy of another RUNTIME_VERSION than the primary one stays idle. */
#ifndef RUNTIME_CORE_COPIES_H
#define RUNTIME_CORE_COPIES_H

#include "record/copy_descriptor.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tickprof.h>

struct runtime_vtable {
    uint32_t version; /* RUNTIME_VERSION */
    void (*count)(uintptr_t to_address, const uintptr_t *from_slot, uint32_t entry,
                  uintptr_t frame_pointer);
    void (*control)(bool on);
    void (*clean_up)(bool for_good);
    int32_t (*set_histogram)(char *buffer, size_t bytes, size_t offset, uint32_t scale);
    void (*notice)(uint32_t reason); /* DLL_THREAD_ATTACH and so on */
    /* Starts a profile after an attached one has ended; or if one runs, binds the copies anew. */
    void (*start_again)(void);
    int32_t (*phase_begin)(const char *name);
    int32_t (*phase_end)(void);
    int32_t (*counter_add)(const char *name, uint64_t amount);
    int32_t (*snapshot_take)(struct tickprof_snapshot *snapshot);
    int32_t (*snapshot_print)(const char *label, const struct tickprof_snapshot *snapshot);
    int32_t (*set)(const char *name, const char *value);
    int32_t (*pause)(bool paused);
    int32_t (*reset)(void);
    int32_t (*dump)(const char *path);
    int32_t (*name_thread)(const char *name);
    int32_t (*set_filter)(tickprof_filter *filter, void *state);
    void (*on_fork)(void (*handler)(void));
    int32_t (*heap_allocated)(const void *block, size_t bytes, const void *caller);
    int32_t (*heap_freed)(const void *block);
    int32_t (*code_added)(const void *address, size_t bytes, const char *name);
    int32_t (*code_removed)(const void *address);
};

/* Tells the user that the module at `path` takes no part in the profile. */
void copies_warn_of_other_release(const char *path);

#endif
