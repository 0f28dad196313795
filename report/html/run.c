/* report/html/run.c: finds the stalls and the critical path before the selection is applied. */
#include "report/html/run.h"

#include "report/load/exact_times.h"
#include "report/load/load.h"
#include "report/load/selection.h"
#include "report/model/group.h"
#include "support/arena.h"

#include <string.h>

static struct vector copy_of(const struct vector *vector, size_t item_bytes)
{
    struct vector copy = {0};
    if (vector->count)
        memcpy(must_extend(&copy, vector->count, item_bytes), vector->items,
               vector->count * item_bytes);
    return copy;
}

/* The path has amounts of its own, but shares the profile's names and stacks, and may add to those.
 */
static struct profile *select_path(struct profile *profile, struct selection selection)
{
    struct profile *path = arena_alloc(sizeof *path);
    *path = *profile;
    path->tallies = copy_of(&profile->tallies, sizeof(struct profile_tally));
    path->intervals = copy_of(&profile->intervals, sizeof(struct profile_interval));
    FOR_EACH_MEASURE (measure)
        path->columns[measure] = measure_is_sampled(measure)
                                     ? copy_of(&profile->columns[measure], sizeof(uint64_t))
                                     : (struct vector){0};
    path->arcs = path->moments = (struct vector){0};
    path->arc_index = (struct table){0};
    memset(path->topics, 0, sizeof path->topics);
    path->groups = arena_alloc(sizeof *path->groups);
    path->waits = arena_alloc(sizeof *path->waits);
    *path->waits = *profile->waits;
    selection.critical_path = true;
    selection_apply(path, &selection);
    profile->nodes = path->nodes;
    profile->node_index = path->node_index;
    profile->levels = path->levels;
    profile->slot_count = path->slot_count;
    path->nodes = path->levels = (struct vector){0};
    return path;
}

struct vector html_run_positions(const struct profile *profile)
{
    struct vector list = {0};
    uint32_t *positions = must_extend(&list, (size_t)profile->slot_count + 1, sizeof *positions);
    for (uint32_t i = 0; i < profile->tallies.count; i++)
        positions[tally_at(profile, i)->slot] = i + 1;
    return list;
}

/* Those that the profile lacks have no amounts in it. */
static void add_tallies_of_path(struct profile *profile, const struct profile *path)
{
    struct vector positions = html_run_positions(profile);
    FOR_EACH (const struct profile_tally, tally, &path->tallies) {
        if (((const uint32_t *)positions.items)[tally->slot])
            continue;
        struct profile_tally *added = APPEND(&profile->tallies, struct profile_tally);
        *added = *tally;
        added->interval_count = 0;
    }
    vector_free(&positions);
    profile_sum(profile);
}

struct html_run html_run_load(struct profile *profile, const char *const *paths, size_t count,
                              uint32_t flags, const struct selection *selection)
{
    struct html_run run = {.profile = profile};
    profile_load_selection(profile, paths, count,
                           flags | PROFILE_ALL_TOPICS | PROFILE_LINES | PROFILE_TIMELINE |
                               PROFILE_WAITS | PROFILE_MOMENTS | PROFILE_UNSELECTED,
                           selection);
    bool has_timeline = !timeline_lacking(profile);
    if (has_timeline)
        run.stalls = stalls_find(profile);
    exact_times_apply(profile);
    if (has_timeline && profile->waits->recording_count && !selection->critical_path)
        run.path = select_path(profile, *selection);
    selection_apply(profile, selection);
    if (run.path)
        add_tallies_of_path(profile, run.path);
    run.stalls.keeps_idle = true;
    if (has_timeline)
        stalls_select(&run.stalls, profile);
    return run;
}

void html_run_free(struct html_run *run)
{
    vector_free(&run->stalls.list);
    busy_index_free(&run->stalls.busy);
    if (!run->path)
        return;
    vector_free(&run->path->tallies);
    vector_free(&run->path->intervals);
    vector_free(&run->path->waits->path.pieces);
    FOR_EACH_MEASURE (measure)
        vector_free(&run->path->columns[measure]);
    groups_free_all(run->path->groups);
}
