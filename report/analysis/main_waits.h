/* report/analysis/main_waits.h: tells whether a run mostly waited, and at which lines. */
#ifndef REPORT_ANALYSIS_MAIN_WAITS_H
#define REPORT_ANALYSIS_MAIN_WAITS_H

#include "report/model/profile.h"

enum { MAX_MAIN_WAITS = 3 };

/* One thread's waits at one line, in one function of a library. */
struct main_wait {
    uint32_t thread;
    struct profile_site site; /* in the user's own code, if the stack has any */
    uint32_t call;            /* the library function that it waited in, or 0 */
    uint32_t rank;            /* of the thread */
    uint64_t waited_ns;
};

struct main_waits {
    struct main_wait items[MAX_MAIN_WAITS];
    size_t count; /* 0 unless the run mostly waited */
};

/* Needs PROFILE_LINES. Threads that only idle, as in a pool, wait as long as any; so it looks only
   at each process's first thread and then at the busiest thread. */
struct main_waits main_waits_find(const struct profile *profile);

#endif
