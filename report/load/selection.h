/* report/load/selection.h: narrows a profile to some threads, a module, a phase or a time. */
#ifndef REPORT_LOAD_SELECTION_H
#define REPORT_LOAD_SELECTION_H

#include "report/model/profile.h"

/* Keeps the tallies that pass all of the selection, and sums the profile again. Call it once, after
   profile_load. Where a part matches nothing it fails, and names what there is. Processes are
   chosen while they are loaded, so a selection that may have one goes to profile_load_selection.

   A module keeps the time in its own code, the waits that it asked for and the calls to it; the
   `total`, `own` and `wait_ns` of its functions still include what they called elsewhere. */
void selection_apply(struct profile *profile, const struct selection *selection);

/* Calls are not recorded by phase or time, nor by thread in older recordings. So with those filters
   the profile has no arcs. */
bool selection_drops_calls(const struct profile *profile);

static inline bool selection_has_range(const struct selection *selection)
{
    return selection->from || selection->to;
}

/* Fails unless --from and --to, where given, are times and in order. With no --to it has no end. */
struct time_range selection_range(const struct selection *selection);

/* Such as "thread worker, phase gc"; empty for no selection. */
const char *selection_describe(const struct selection *selection);

#endif
