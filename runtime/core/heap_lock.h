/* runtime/core/heap_lock.h: the lock on the heap's live blocks. It is held on a thread's private
   stack, where the program's suspensions do not land. */
#ifndef RUNTIME_CORE_HEAP_LOCK_H
#define RUNTIME_CORE_HEAP_LOCK_H

#include "runtime/core/profiler.h"

/* Returns false if one holder has kept it for a second, and from then on at once, until that one
   lets go. Also false for the holder itself, and for all but the thread of heap_lock_keep. */
bool heap_lock_take(struct heap_lock *lock);
bool heap_lock_try(struct heap_lock *lock); /* never waits */
void heap_lock_release(struct heap_lock *lock);

/* For the thread that is about to kill the others, so that none of them dies with the lock. */
void heap_lock_keep(struct heap_lock *lock);

#endif
