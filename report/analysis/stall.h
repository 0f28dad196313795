/* report/analysis/stall.h: one long wait, or one unbroken run or long stay in a function. */
#ifndef REPORT_ANALYSIS_STALL_H
#define REPORT_ANALYSIS_STALL_H

#include "base/bytes.h"
#include "report/model/profile.h"

enum {
    STALL_MIN_ERRORS = 3,    /* a stall is at least so many times as long as its error, */
    STALL_SURE_NS = 50000000 /* or else has certainly lasted so long */
};

struct stall {
    uint64_t start_ns, length_ns, error_ns;
    uint32_t thread, phase;
    uint32_t function; /* the user's, unless the stack has none of theirs */
    uint32_t waits_in; /* the library function that it called; 0 for a run or a stay */
    /* The user's call, to `waits_in` or to the function that ran. Its function is 0 if none. */
    struct profile_site call;
    bool is_stay; /* in a function, through work and waits */
    bool is_idle;
    bool is_unfinished; /* a wait that the end of the profile cut short */
};

static inline uint64_t stall_end_ns(const struct stall *stall)
{
    return stall->start_ns + stall->length_ns;
}

/* Several short waits between two samples look like one, but with an error of its whole length. */
static inline uint64_t stall_least_ns(const struct stall *stall)
{
    return excess_u64(stall->length_ns, stall->error_ns);
}

static inline bool stall_is_sure(const struct stall *stall)
{
    return stall->length_ns >= STALL_MIN_ERRORS * stall->error_ns ||
           stall_least_ns(stall) >= STALL_SURE_NS;
}

/* Equal for stalls of one function at one line. */
static inline uint64_t stall_place(const struct stall *stall)
{
    uint64_t functions = (uint64_t)stall->function << 32 | stall->call.function;
    return hash_mix(hash_mix(0, functions), (uint64_t)stall->waits_in << 32 | stall->call.line);
}

#endif
