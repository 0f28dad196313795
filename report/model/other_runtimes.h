/* report/model/other_runtimes.h: notices time in a language whose functions have no names here. */
#ifndef REPORT_MODEL_OTHER_RUNTIMES_H
#define REPORT_MODEL_OTHER_RUNTIMES_H

#include "report/model/profile.h"

/* One sentence on the runtime that hides the most CPU time, with a tool that can see into it; or
   NULL if none hides much. Ask before a selection is applied, so that every view says the same. */
const char *other_runtimes_warning(const struct profile *profile);

/* A sentence on each runtime of the profile that keeps objects in a heap of its own; or NULL. */
const char *other_runtimes_heap_note(const struct profile *profile);

#endif
