/* report/analysis/stall.h: one long wait, or one unbroken run in a function. */
#ifndef REPORT_ANALYSIS_STALL_H
#define REPORT_ANALYSIS_STALL_H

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
