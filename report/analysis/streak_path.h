/* report/analysis/streak_path.h: the user's functions on the stack, from one sample to the next. */
#ifndef REPORT_ANALYSIS_STREAK_PATH_H
#define REPORT_ANALYSIS_STREAK_PATH_H

#include "report/analysis/stall.h"

struct streak_frame {
    const struct profile_site *site;
    uint32_t level;
    uint32_t place; /* the number of this function under the call of the frame before */
};

struct streak_path {
    const struct profile *profile;
    /* Outermost first. A stack that has none of the user's functions gives its innermost one. */
    struct streak_frame *frames;
    size_t count;
    size_t kept; /* so many frames are as they were before the last move */
    uint32_t thread;
    struct vector levels, frame_room;
    struct table place_numbers;
};

struct streak_path streak_path_open(const struct profile *profile);
void streak_path_free(struct streak_path *path);

/* Goes to a tally's stack, in a time that grows only with the frames that change. */
void streak_path_move(struct streak_path *path, const struct profile_tally *tally);

/* Numbers the pairs of a stall's thread and its stall_place, from 1. */
uint32_t streak_place_number(struct streak_path *path, const struct stall *stall);

/* The call that led to the frame at `depth`, or all zeros for the outermost. */
static inline struct profile_site streak_call(const struct streak_path *path, size_t depth)
{
    return depth ? *path->frames[depth - 1].site : (struct profile_site){0};
}

#endif
