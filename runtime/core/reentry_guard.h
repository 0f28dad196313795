/* runtime/core/reentry_guard.h: keeps a thread from entering the runtime again, by way of a counted
   call, while it has no state in which to note that it is inside. */
#ifndef RUNTIME_CORE_REENTRY_GUARD_H
#define RUNTIME_CORE_REENTRY_GUARD_H

#include <stdbool.h>
#include <stdint.h>

/* Lives on the thread's stack for as long as it is inside. */
struct reentry_guard {
    uint64_t value;
    uint64_t *slot;
};

/* Returns false if the calling thread is inside already. Calls nothing, and never waits. */
bool reentry_guard_enter(struct reentry_guard *guard);
void reentry_guard_leave(struct reentry_guard *guard);

/* Whether the calling thread is inside. A guard is found only from the stack that it is on, so ask
   this before switching to another. */
bool reentry_guard_is_inside(void);

/* Whether any living thread is inside. */
bool reentry_guard_any_inside(void);

#endif
