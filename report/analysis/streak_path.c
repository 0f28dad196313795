/* report/analysis/streak_path.c: keeps the frames that one stack shares with the one before. */
#include "report/analysis/streak_path.h"

#include "support/arena.h"

/* What is known of one of the profile's levels. */
struct known_level {
    uint32_t own;           /* the innermost of the user's levels on its stack, or 0 */
    uint32_t caller, depth; /* the next of theirs above it, and how many there are */
    uint32_t thread, place; /* the thread that was last seen in it, and the place there; or 0 */
};

struct streak_path streak_path_open(const struct profile *profile)
{
    struct streak_path path = {.profile = profile};
    struct known_level *levels = must_extend(&path.levels, profile->levels.count, sizeof *levels);
    uint64_t deepest = 0;
    for (uint32_t i = 1; i < profile->levels.count; i++) {
        const struct profile_function *function =
            PROFILE_AT(profile, function, level_site(profile, i)->function);
        uint32_t caller = levels[PROFILE_AT(profile, level, i)->parent].own;
        levels[i] = (struct known_level){.own = function->is_own && function->module ? i : caller,
                                         .caller = caller,
                                         .depth = caller ? levels[caller].depth + 1 : 0};
        deepest = max_u64(deepest, levels[i].depth);
    }
    path.frames = must_extend(&path.frame_room, (size_t)deepest + 1, sizeof *path.frames);
    return path;
}

void streak_path_free(struct streak_path *path)
{
    vector_free(&path->levels);
    vector_free(&path->frame_room);
    table_free(&path->place_numbers);
}

uint32_t streak_place_number(struct streak_path *path, const struct stall *stall)
{
    uint32_t *number = pair_value(&path->place_numbers, stall->thread, stall_place(stall));
    if (!*number)
        *number = (uint32_t)path->place_numbers.count;
    return *number;
}

static struct streak_frame frame_of(struct streak_path *path, uint32_t level)
{
    struct known_level *known = (struct known_level *)path->levels.items + level;
    const struct profile_site *site = level_site(path->profile, level);
    if (!known->place || known->thread != path->thread) {
        struct stall stall = {.thread = path->thread, .function = site->function};
        if (known->caller)
            stall.call = *level_site(path->profile, known->caller);
        known->thread = path->thread;
        known->place = streak_place_number(path, &stall);
    }
    return (struct streak_frame){site, level, known->place};
}

void streak_path_move(struct streak_path *path, const struct profile_tally *tally)
{
    const struct known_level *levels = path->levels.items;
    size_t valid = tally->thread == path->thread ? path->count : 0;
    uint32_t at = levels[tally->level].own ? levels[tally->level].own : tally->level;
    size_t kept = path->count = (size_t)levels[at].depth + 1;
    path->thread = tally->thread;
    for (; kept && (kept > valid || path->frames[kept - 1].level != at); at = levels[at].caller)
        path->frames[--kept] = frame_of(path, at);
    path->kept = kept;
}
