/* record/commit_log.h: follows pages as they are committed and given back, so that each counts
   once, and writes the records that say by whom and when.

   One thread at a time. Ranges are whole pages, hold their start and not their end, and are those
   of calls that have succeeded. */
#ifndef RECORD_COMMIT_LOG_H
#define RECORD_COMMIT_LOG_H

#include "record/page_map.h"
#include "record/tallies.h"

struct commit_log {
    struct record_writer *writer;
    struct record_memory *record;
    struct page_map pages;
    struct tallies commits, decommits;
    uint64_t reservations; /* so far */
    uint32_t additions;    /* changes whenever pages come to be counted */
    uint32_t commit_count;
    uint32_t slot_bits;
    uint64_t slot_ns;    /* when the latest slot began */
    size_t record_count; /* since slots last grew wider */
};

/* `log` is all zeros. Returns false if there is no room. */
bool commit_log_open(struct commit_log *log, struct record_writer *writer);

/* Drops the records, and forgets all pages. */
void commit_log_reset(struct commit_log *log);
void commit_log_close(struct commit_log *log);

/* Says of pages that are unknown in `log->pages` whether they are committed. */
void commit_log_learn(struct commit_log *log, uintptr_t start, uintptr_t end, bool are_committed);

/* Whatever was counted there has been released, though that may not have been noted yet. */
void commit_log_reserve(struct commit_log *log, uintptr_t start, uintptr_t end, uint64_t now_ns);

/* Counts those of the pages that are known to have been only reserved. `owner` has the thread,
   frame, phase and flags; with NULL they are followed, but not counted. */
void commit_log_commit(struct commit_log *log, uintptr_t start, uintptr_t end,
                       const struct record_commit *owner, uint64_t now_ns);

void commit_log_decommit(struct commit_log *log, uintptr_t start, uintptr_t end, uint64_t now_ns);

/* `reservations` is the log's from before the call. It spares what another thread has reserved at
   those addresses since. */
void commit_log_release(struct commit_log *log, uintptr_t start, uintptr_t end,
                        uint64_t reservations, uint64_t now_ns);

/* A heap has given out a block, of any bounds. The commits that it lies in are that heap's, so they
   are taken out of the figures as if they had never been counted. Returns a range around its start
   that holds no counted page, until `additions` changes. */
struct page_range commit_log_give_to_heap(struct commit_log *log, uintptr_t start, uintptr_t end);

#endif
