/* record/format_commits.h: the records of committed pages, and of the process's own memory.
   docs/internals/recording.md is their specification. */
#ifndef RECORD_FORMAT_COMMITS_H
#define RECORD_FORMAT_COMMITS_H

#include <stdint.h>

enum { RECORD_MEMORY = 64, RECORD_COMMIT = 65, RECORD_DECOMMIT = 66 };

enum record_memory_flag {
    RECORD_MEMORY_WAS_READ = 1, /* `process_peak_bytes` is known */
    /* ... but only from readings of the pages that had been touched, which is all that Wine tells
     */
    RECORD_MEMORY_TOUCHED = 2
};

/* There is one, if the heap was profiled. */
struct record_memory {
    uint32_t flags;
    uint32_t reserved;
    uint64_t live_bytes; /* of all commits, less what has been given back */
    uint64_t peak_bytes; /* the most that `live_bytes` was before something was given back */
    uint64_t lost_calls;
    /* The most that the whole process had committed, less the profiler's memory and what the
       process had when the profile began, or was last reset. */
    uint64_t process_peak_bytes;
};

/* Bytes that were committed, or given back, from the first moment to the last. */
struct record_pages {
    uint64_t first_ns, last_ns;
    uint64_t bytes;
};

/* The pages that one thread newly committed at one stack, in one phase and one slot of time. */
struct record_commit {
    uint32_t thread;  /* a record_backtrace_thread, or 0 */
    uint32_t frame;   /* see RECORD_SHARES_FRAMES */
    uint32_t phase;   /* or 0 */
    uint32_t flags;   /* RECORD_TALLY_CUT */
    uint64_t slot_ns; /* only tells records apart */
    uint32_t id;      /* from 1; 0 until it has one */
    uint32_t reserved;
    struct record_pages pages;
};

/* Those of a commit's pages that were decommitted or released in one slot of time. */
struct record_decommit {
    uint32_t commit;
    uint32_t reserved;
    uint64_t slot_ns;
    struct record_pages pages;
};

_Static_assert(sizeof(struct record_memory) == 40, "the same on every architecture");
_Static_assert(sizeof(struct record_commit) == 56, "the same on every architecture");
_Static_assert(sizeof(struct record_decommit) == 40, "the same on every architecture");

#endif
