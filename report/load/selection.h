/* report/load/selection.h: narrows a profile to some threads, a module, a phase, a time or the
   critical path. */
#ifndef REPORT_LOAD_SELECTION_H
#define REPORT_LOAD_SELECTION_H

#include "report/model/profile.h"

/* Keeps the tallies that pass all of the selection, and sums the profile again. Call it once, after
   profile_load. Where a name matches nothing it fails, and names what there is. Processes are
   chosen while they are loaded, so a selection that may have one goes to profile_load_selection.

   A module keeps the self of its functions, and the calls to them. Their rows stay as they are. */
void selection_apply(struct profile *profile, const struct selection *selection);

static inline bool selection_has_range(const struct selection *selection)
{
    return selection->from || selection->to;
}

/* Whether it needs the time axis. */
static inline bool selection_is_by_time(const struct selection *selection)
{
    return selection_has_range(selection) || selection->critical_path;
}

/* Whether it keeps only a part of what the threads did in the time that it covers. */
static inline bool selection_divides_threads(const struct selection *selection)
{
    return selection->threads.count || selection->phases.count || selection->modules.count;
}

/* Calls are not recorded by phase or time, so with those filters the profile has no arcs. */
static inline bool selection_drops_calls(const struct selection *selection)
{
    return selection->phases.count || selection_is_by_time(selection);
}

/* Fails unless --from and --to, where given, are times and in order. With no --to it has no end. */
struct time_range selection_range(const struct selection *selection);

/* Such as "thread worker, phase gc"; empty for no selection. */
const char *selection_describe(const struct selection *selection);

#endif
