/* report/html/run.h: loads all that the page shows of a run: its profile, stalls and critical path.
 */
#ifndef REPORT_HTML_RUN_H
#define REPORT_HTML_RUN_H

#include "report/analysis/stalls.h"
#include "report/model/waits.h"

struct html_run {
    struct profile *profile;
    struct stalls stalls; /* with those of idle threads */
    /* The same selection with --critical-path, or NULL if waits were not timed or `profile` is that
       already. Only its tallies' slots, its intervals and `waits->path` may be read. `profile` has
       a tally for each of those slots. */
    struct profile *path;
    bool is_private; /* the page may hold command lines and the paths of files */
};

/* As profile_load_selection, with what the page needs added to `flags`. */
struct html_run html_run_load(struct profile *profile, const char *const *paths, size_t count,
                              uint32_t flags, const struct selection *selection);

/* Leaves the profile to its owner. */
void html_run_free(struct html_run *run);

/* Returns a vector of uint32_t to be freed: for each slot, its tally's position + 1, or 0. */
struct vector html_run_positions(const struct profile *profile);

#endif
