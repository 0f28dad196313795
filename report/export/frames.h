/* report/export/frames.h: a profile's stacks as lists of named frames, for other tools' formats. */
#ifndef REPORT_EXPORT_FRAMES_H
#define REPORT_EXPORT_FRAMES_H

#include "report/model/profile.h"

/* A function's frame has the function's number. FRAME_CUT stands for the callers that a cut stack
   lacks. After the functions come `root`, which is on no stack, and the phases. */
enum { FRAME_CUT = 0 };

struct frames {
    const struct profile *profile;
    uint32_t root, count;
    /* Not escaped. Readers merge frames by name, so namesakes are told apart as NAME@MODULE. */
    const char **names;
    uint32_t *of_phase;  /* phases of one name share a frame */
    struct vector stack; /* see frames_walk */
};

struct frames frames_open(const struct profile *profile);
void frames_close(struct frames *frames);

/* The function behind a frame; for any other frame, one with no module and no file. */
const struct profile_function *frames_function(const struct frames *frames, uint32_t frame);

/* Whether a tally's stack starts with FRAME_CUT. */
bool frames_is_cut(const struct profile *profile, const struct profile_tally *tally);

/* Fills `stack` with a tally's frames from the outermost, and returns its items. */
const uint32_t *frames_walk(struct frames *frames, const struct profile_tally *tally,
                            bool with_phases);

/* Sums the tallies that have the same frames. Returns a vector of profile_tally to be freed. */
struct vector frames_merge(const struct profile *profile, bool by_thread);

/* Drops from such a vector the tallies that have no time of that kind. */
void frames_keep_timed(struct vector *list, bool wall);

/* Fails if the stacks of a vector of profile_tally, each written out in full, would pass the limit
   on frames or, where `frame_bytes` gives the size of each frame, that on bytes. Takes no longer
   for deep stacks. */
void frames_check_size(const struct frames *frames, const struct vector *tallies,
                       const uint64_t *frame_bytes);

/* Of profile_tally, to be freed: the stacks that have time of that kind, by thread and then in the
   order in which they were seen. Neighbours with the same frames are summed. Where a recording has
   no time axis, all that have the same frames are. */
struct vector frames_in_order(const struct profile *profile, bool wall);

/* Such as "app.exe, CPU time, thread 36". */
const char *frames_title(const struct profile *profile, bool wall);

/* The start of the time axis, since 1970. */
uint64_t frames_origin_ns(const struct profile *profile);

/* Such as "worker (36)", or "thread 36" for one with no name. */
const char *frames_thread_name(const struct profile *profile, uint32_t thread);

#endif
