/* win/own_memory.h: how much memory the runtime has committed for itself. Any thread, with no lock.
   memory_alloc adds its own. */
#ifndef WIN_OWN_MEMORY_H
#define WIN_OWN_MEMORY_H

#include <stdint.h>

void own_memory_add(intptr_t bytes);

/* The most that it has been since the last call. For one thread at a time. */
intptr_t own_memory_take_highest(void);

#endif
