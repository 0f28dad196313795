/* runtime/core/copies.h: how the copies of the runtime in a process share one profiler.

   Every module that links libgmon.a has a copy. The first to start is the instance. It finds the
   others by their beacons as they are loaded, and from then on they only pass calls on to it.
   They may be of different releases, so both structures only ever grow at the end. */
#ifndef RUNTIME_CORE_COPIES_H
#define RUNTIME_CORE_COPIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tickprof.h>

struct runtime_vtable {
    uint32_t bytes;
    void (*count)(uintptr_t to_address, const uintptr_t *from_slot, uint32_t entry,
                  uintptr_t frame_pointer);
    void (*control)(bool on);
    void (*clean_up)(bool for_good);
    int32_t (*set_histogram)(char *buffer, size_t bytes, size_t offset, uint32_t scale);
    void (*notice)(uint32_t reason); /* DLL_THREAD_ATTACH and so on */
    void (*start_again)(
        void); /* after an attached profile; or if one runs, binds the copies anew */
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
};

/* Whether another copy's structure, which starts with its size, reaches to the end of a member. */
#define COPY_HAS(pointer, member) \
    ((pointer)->bytes >= offsetof(__typeof__(*(pointer)), member) + sizeof(void *))

/* Ask before calling any entry but `count`, which every table has. False for NULL. */
#define VTABLE_HAS(vtable, entry) ((vtable) && COPY_HAS(vtable, entry))

#define DESCRIPTOR_SECTION ".tickprf"

/* Alone in its section. */
struct copy_descriptor {
    uint32_t bytes;
    uint32_t arcs_layout;
    const struct runtime_vtable **vtable;
    int32_t *tls_offset;
    const uint8_t *code_begin; /* the stand-in functions come first */
    const uint8_t *thunks_begin;
    const uint8_t *code_end;
    uint32_t *process_id;
    const uint32_t *has_failed; /* to start */
};

extern const struct copy_descriptor own_descriptor;
extern const struct runtime_vtable *bound_vtable;
extern uint32_t bound_process_id; /* in which that was set */

/* The instance that this copy passes calls to, starting one here if there is none. Returns NULL if
   that fails, and to a call that the start itself has caused. */
const struct runtime_vtable *runtime_start(bool all_threads);

/* As runtime_start, but starts nothing. */
static inline const struct runtime_vtable *runtime_running(void)
{
    return __atomic_load_n(&bound_vtable, __ATOMIC_ACQUIRE);
}

#endif
