/* report/views/waits_view.c: writes the overall figures of timed waits and of the critical path. */
#include "report/views/waits_view.h"

#include "report/model/waits.h"
#include "support/arena.h"
#include "support/json.h"

#include <inttypes.h>

void waits_heading(struct text *out, const struct profile *profile)
{
    const struct profile_waits *waits = profile->waits;
    const struct critical_path *path = &waits->path;
    if (profile->selection.critical_path)
        text_printf(out, "Path:     %.3f s%s\n", seconds_of(path->ns),
                    path->unknown_ns
                        ? arena_format("; for %.3f s of that, it is not known who ended the wait",
                                       seconds_of(path->unknown_ns))
                        : "");
    if (path->inferred_links)
        text_printf(out,
                    "Note:     %s of the path %s inferred from when a process or thread began, "
                    "woke or ended\n",
                    count_text(path->inferred_links, "link"),
                    one_or_many(path->inferred_links, "is", "are"));
    if (waits->lost_waits)
        text_printf(out, "Lost:     the times and wakers of %s, %.3f s in all, for lack of room\n",
                    count_text(waits->lost_waits, "wait"), seconds_of(waits->lost_ns));
    if (waits->lost_starts)
        text_printf(out, "Lost:     who started %" PRIu64 " %s, for lack of room\n",
                    waits->lost_starts,
                    one_or_many(waits->lost_starts, "thread or process", "threads or processes"));
}

void waits_overall(struct text *json, const struct profile *profile)
{
    const struct profile_waits *waits = profile->waits;
    if (!waits->recording_count)
        return;
    json_count(json, "lost_timed_waits", waits->lost_waits);
    json_seconds(json, "lost_timed_wait_seconds", waits->lost_ns);
    json_count(json, "lost_starts", waits->lost_starts);
    json_seconds(json, "shortest_timed_wait_seconds", waits->shortest_ns);
    if (!profile->selection.critical_path)
        return;
    json_open(json, "critical_path", '{');
    json_seconds(json, "seconds", waits->path.ns);
    json_seconds(json, "unknown_seconds", waits->path.unknown_ns);
    json_count(json, "inferred_links", waits->path.inferred_links);
    json_close(json, '}');
}
