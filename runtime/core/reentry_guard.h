/* runtime/core/reentry_guard.h: marks threads that are in a part of the runtime that cannot use
 * their state. */
#ifndef RUNTIME_CORE_REENTRY_GUARD_H
#define RUNTIME_CORE_REENTRY_GUARD_H

#include <stdbool.h>
#include <stdint.h>

/* Lives on the marked thread's stack, from busy_mark to busy_unmark. */
struct busy_mark {
    uint64_t value;
    uint64_t *slot;
};

/* Returns false if the calling thread is marked already. Calls nothing, and never waits. */
bool busy_mark(struct busy_mark *mark);
void busy_unmark(struct busy_mark *mark);

/* Whether any living thread is marked. */
bool busy_anywhere(void);

#endif
