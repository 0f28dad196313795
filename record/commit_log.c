/* record/commit_log.c: turns changes of pages into records, in slots of time that grow wider. */
#include "record/commit_log.h"

#include "base/bytes.h"

/* A slot starts at about a millisecond. It doubles with each RECORDS_TO_WIDEN more records, but
   never past about 1/256 of the time so far. */
enum { FIRST_SLOT_BITS = 20, RECORDS_TO_WIDEN = 4096, FEWEST_SLOTS_BITS = 8 };

static void begin(struct commit_log *log)
{
    log->commits = (struct tallies)TALLIES_OF(RECORD_COMMIT, struct record_commit, id);
    log->decommits = (struct tallies)TALLIES_OF(RECORD_DECOMMIT, struct record_decommit, pages);
    log->slot_bits = FIRST_SLOT_BITS;
    log->record_count = 0;
}

bool commit_log_open(struct commit_log *log, struct record_writer *writer)
{
    struct record_memory first = {0};
    log->writer = writer;
    log->record = record_append_alone(writer, RECORD_MEMORY, &first, sizeof first);
    begin(log);
    return log->record != NULL;
}

void commit_log_close(struct commit_log *log)
{
    page_map_clear(&log->pages);
    table_free(&log->commits.index);
    table_free(&log->decommits.index);
}

void commit_log_reset(struct commit_log *log)
{
    record_writer_retire(log->writer, RECORD_DECOMMIT);
    record_writer_retire(log->writer, RECORD_COMMIT);
    commit_log_close(log);
    begin(log);
    log->record->live_bytes = log->record->peak_bytes = log->record->lost_calls = 0;
}

/* No record of an earlier slot is looked for again, so the indexes hold only this one's. */
static uint64_t slot_of(struct commit_log *log, uint64_t now_ns)
{
    if (now_ns - log->slot_ns < UINT64_C(1) << log->slot_bits)
        return log->slot_ns;
    log->record_count += log->commits.index.count + log->decommits.index.count;
    table_clear(&log->commits.index);
    table_clear(&log->decommits.index);
    if (log->record_count >= RECORDS_TO_WIDEN &&
        now_ns >> FEWEST_SLOTS_BITS >> log->slot_bits >> 1) {
        log->slot_bits++;
        log->record_count = 0;
    }
    return log->slot_ns = now_ns;
}

static void add_pages(struct record_pages *pages, struct page_range range, uint64_t now_ns)
{
    if (!pages->bytes)
        pages->first_ns = now_ns;
    pages->last_ns = now_ns;
    pages->bytes += range.end - range.start;
}

static void set(struct commit_log *log, struct page_range range)
{
    if (!page_map_set(&log->pages, range))
        record_count(&log->record->lost_calls, 1);
}

static struct page_range first_part(const struct commit_log *log, uintptr_t start, uintptr_t end)
{
    struct page_range part = page_map_at(&log->pages, start);
    part.start = start;
    part.end = part.end < end ? part.end : end;
    return part;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a name cannot have them */
#define FOR_EACH_PART(part, log, from, to)                                      \
    for (struct page_range part = first_part(log, from, to); part.start < (to); \
         part = first_part(log, part.end, to))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The peak is noted only here, so that it lacks the pages that have gone to a heap meanwhile. */
static void give_back(struct commit_log *log, struct page_range part, uint64_t now_ns)
{
    if (!part.commit)
        return;
    struct record_decommit wanted = {.commit = part.commit->id, .slot_ns = slot_of(log, now_ns)};
    struct record_decommit *decommit = tallies_find(&log->decommits, log->writer, &wanted, NULL);
    if (decommit)
        add_pages(&decommit->pages, part, now_ns);
    else
        record_count(&log->record->lost_calls, 1);
    log->record->peak_bytes = max_u64(log->record->peak_bytes, log->record->live_bytes);
    log->record->live_bytes -= part.end - part.start;
}

void commit_log_learn(struct commit_log *log, uintptr_t start, uintptr_t end, bool are_committed)
{
    FOR_EACH_PART (part, log, start, end)
        if (part.state == PAGES_UNKNOWN)
            set(log, (struct page_range){part.start, part.end,
                                         are_committed ? PAGES_COMMITTED : PAGES_RESERVED, NULL,
                                         log->reservations});
}

void commit_log_reserve(struct commit_log *log, uintptr_t start, uintptr_t end, uint64_t now_ns)
{
    FOR_EACH_PART (part, log, start, end)
        give_back(log, part, now_ns);
    set(log, (struct page_range){start, end, PAGES_RESERVED, NULL,
                                 __sync_add_and_fetch(&log->reservations, 1)});
}

static struct record_commit *count(struct commit_log *log, struct page_range part,
                                   struct record_commit wanted, uint64_t now_ns)
{
    wanted.slot_ns = slot_of(log, now_ns);
    struct record_commit *commit = tallies_find(&log->commits, log->writer, &wanted, NULL);
    if (!commit) {
        record_count(&log->record->lost_calls, 1);
        return NULL;
    }
    commit->id = commit->id ? commit->id : ++log->commit_count;
    add_pages(&commit->pages, part, now_ns);
    log->record->live_bytes += part.end - part.start;
    __atomic_add_fetch(&log->additions, 1, __ATOMIC_RELAXED);
    return commit;
}

void commit_log_commit(struct commit_log *log, uintptr_t start, uintptr_t end,
                       const struct record_commit *owner, uint64_t now_ns)
{
    FOR_EACH_PART (part, log, start, end) {
        if (part.state != PAGES_RESERVED)
            continue;
        part.state = PAGES_COMMITTED;
        part.commit = owner ? count(log, part, *owner, now_ns) : NULL;
        set(log, part);
    }
}

void commit_log_decommit(struct commit_log *log, uintptr_t start, uintptr_t end, uint64_t now_ns)
{
    FOR_EACH_PART (part, log, start, end) {
        if (part.state != PAGES_COMMITTED)
            continue;
        give_back(log, part, now_ns);
        set(log, (struct page_range){part.start, part.end, PAGES_RESERVED, NULL, part.reservation});
    }
}

void commit_log_release(struct commit_log *log, uintptr_t start, uintptr_t end,
                        uint64_t reservations, uint64_t now_ns)
{
    FOR_EACH_PART (part, log, start, end) {
        if (part.state == PAGES_UNKNOWN || part.reservation > reservations)
            continue;
        give_back(log, part, now_ns);
        set(log, (struct page_range){.start = part.start, .end = part.end});
    }
}

struct page_range commit_log_give_to_heap(struct commit_log *log, uintptr_t start, uintptr_t end)
{
    for (uintptr_t at = start; at < end;) {
        struct page_range whole = page_map_at(&log->pages, at);
        at = whole.end;
        if (!whole.commit)
            continue;
        whole.commit->pages.bytes -= whole.end - whole.start;
        log->record->live_bytes -= whole.end - whole.start;
        whole.commit = NULL;
        set(log, whole);
    }
    return page_map_at(&log->pages, start);
}
