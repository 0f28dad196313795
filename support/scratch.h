/* support/scratch.h: a second arena, which a command that runs for hours empties now and then. */
#ifndef SUPPORT_SCRATCH_H
#define SUPPORT_SCRATCH_H

#include <stdbool.h>

/* Chooses whether all that support/arena.h gives out comes from the scratch arena, and returns the
   choice before. Code that keeps something in a static variable turns it off meanwhile. */
bool scratch_use(bool is_wanted);

void scratch_free(void);

#endif
