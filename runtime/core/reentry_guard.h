/* runtime/core/reentry_guard.h: marks threads that are in a part of the runtime that cannot use
 * their state. */
#ifndef RUNTIME_CORE_REENTRY_GUARD_H
#define RUNTIME_CORE_REENTRY_GUARD_H

#include <stdbool.h>
#include <stdint.h>

/* Lives on the marked thread's stack, from reentry_guard_enter to reentry_guard_leave. */
struct reentry_guard {
    uint64_t value;
    uint64_t *slot;
};

/* Returns false if the calling thread is marked already. Calls nothing, and never waits. */
bool reentry_guard_enter(struct reentry_guard *mark);
void reentry_guard_leave(struct reentry_guard *mark);

/* Whether any living thread is marked. */
bool reentry_guard_any_inside(void);

#endif
