/* report/model/stalls.h: single long waits, and unbroken runs in one function.
   Needs PROFILE_LINES and PROFILE_TIMELINE. docs/time.md has the rules. */
#ifndef REPORT_MODEL_STALLS_H
#define REPORT_MODEL_STALLS_H

#include "base/bytes.h"
#include "report/model/profile.h"

enum { STALL_MIN_ERRORS = 3 }; /* a stall is at least so many times as long as its error */

struct stall {
    uint64_t start_ns, length_ns, error_ns;
    uint32_t thread, phase;
    uint32_t function; /* the user's, unless the stack has none of theirs */
    uint32_t waits_in; /* the library function that it called; 0 for a run */
    /* The user's call, to `waits_in` or to the function that ran. Its function is 0 if none. */
    struct profile_site call;
    bool is_idle;
    bool is_unfinished; /* a wait that the end of the profile cut short */
};

struct stalls {
    struct vector list;     /* of struct stall, the longest first */
    size_t idle_count;      /* the waits that stalls_select has left out as idle */
    uint32_t idlest_thread; /* that of the longest of those */
};

/* Call it before a selection is applied: a stall is judged by all that its thread did. */
struct stalls stalls_find(const struct profile *profile);

/* Keeps, whole, those that touch the profile's selection. Idle waits stay only with --thread. */
void stalls_select(struct stalls *stalls, const struct profile *profile);

static inline uint64_t stall_end_ns(const struct stall *stall)
{
    return stall->start_ns + stall->length_ns;
}

/* Equal for stalls of one function at one line. */
static inline uint64_t stall_place(const struct stall *stall)
{
    uint64_t functions = (uint64_t)stall->function << 32 | stall->call.function;
    return hash_mix(hash_mix(0, functions), (uint64_t)stall->waits_in << 32 | stall->call.line);
}

#endif
