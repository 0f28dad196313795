/* report/model/name.h: stage 2 of 4. Turns one recording's addresses into functions and lines. */
#ifndef REPORT_MODEL_NAME_H
#define REPORT_MODEL_NAME_H

#include "report/model/profile.h"
#include "report/model/read.h"

/* What lies at the address of a recorded frame. Functions are given by their profile numbers. */
struct named_frame {
    uint32_t function; /* whose code holds it; 0 for a frame that no tally leads to */
    bool is_part;      /* in a .cold or .part clone of it */
    uint32_t import;   /* the imported function that its caller called, or 0 */
    uint32_t first_inlined, inlined_count; /* in `inlined`, outermost first */
    uint32_t line; /* with PROFILE_LINES, for the innermost frame of a tally */
    const char *file;
};

struct names {
    uint32_t main_module;  /* or 0 */
    struct vector frames;  /* named_frame, by the recording's frame id */
    struct vector inlined; /* uint32_t: functions */
    struct vector calls;   /* profile_arc: each call once, though a pair of functions may recur */
};

/* Adds the modules and functions that are new to the profile, and changes nothing else in it. */
struct names names_resolve(struct profile *profile, struct namer *namer,
                           const struct namer_input *input);
void names_free(struct names *names);

/* Demangles Microsoft's C++ names. Call it once, at the end, since it may start a program. */
void names_demangle_microsoft(struct profile *profile);

static inline bool tally_is_empty(const struct record_tally *tally)
{
    return !tally->samples && !tally->cpu_ns && !tally->wall_ns;
}

#endif
