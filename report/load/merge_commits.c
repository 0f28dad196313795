/* report/load/merge_commits.c: adds a recording's committed pages to the profile, as tallies, and
   sets its process's own peak beside them. */
#include "base/bytes.h"
#include "report/load/merge.h"
#include "report/model/moments.h"
#include "support/arena.h"

/* A copy, since the record of a running program changes. */
struct commit {
    struct record_pages kept; /* `bytes` are those that have not been given back */
    uint32_t position;        /* of its tally */
};

static struct time_range span_of(struct record_pages pages)
{
    return (struct time_range){pages.first_ns, max_u64(pages.first_ns, pages.last_ns)};
}

/* `ended` is when those bytes were given back; or zeros, and then they count for the whole run. */
static void add_to(struct profile *profile, const struct commit *commit, enum measure measure,
                   uint64_t bytes, struct time_range ended)
{
    const struct profile_tally *tally = tally_at(profile, commit->position);
    if (!ended.to_ns)
        tally_set(profile, tally, measure,
                  tally_amount_in_any_module(profile, tally, measure) + bytes);
    moments_add(
        profile, tally,
        (struct profile_moment){
            .measure = measure, .amount = bytes, .when = span_of(commit->kept), .ended = ended});
}

/* The slots of time of one stack share a tally. */
static struct commit add_commit(struct merge *merge, struct table *positions,
                                const struct record_commit *record)
{
    struct profile *profile = merge->profile;
    uint32_t *position = pair_value(positions, (uint64_t)record->thread << 32 | record->phase,
                                    (uint64_t)record->frame << 32 | record->flags);
    if (!*position) {
        merge_backtrace(merge, record->thread, record->frame, record->phase, record->flags);
        *position = (uint32_t)profile->tallies.count;
    }
    struct commit commit = {record->pages, *position - 1};
    add_to(profile, &commit, MEASURE_COMMITTED, commit.kept.bytes, (struct time_range){0});
    return commit;
}

static void add_tallies(struct merge *merge)
{
    const struct recording *recording = merge->recording;
    struct vector commits = {0};
    struct table by_id = {0};
    struct table positions = {0};
    for (size_t i = 0; i < recording->commits.count; i++) {
        const struct record_commit *record = recording_item(&recording->commits, i);
        if (!record->pages.bytes) /* a heap has taken them */
            continue;
        *APPEND(&commits, struct commit) = add_commit(merge, &positions, record);
        *pair_value(&by_id, 0, record->id) = (uint32_t)commits.count;
    }
    for (size_t i = 0; i < recording->decommits.count; i++) {
        const struct record_decommit *record = recording_item(&recording->decommits, i);
        uint32_t number = pair_find(&by_id, 0, record->commit);
        if (!number || !commits.items)
            continue;
        struct commit *commit = (struct commit *)commits.items + number - 1;
        uint64_t bytes = min_u64(record->pages.bytes, commit->kept.bytes);
        commit->kept.bytes -= bytes;
        add_to(merge->profile, commit, MEASURE_STILL_COMMITTED, bytes, span_of(record->pages));
    }
    FOR_EACH (const struct commit, commit, &commits)
        add_to(merge->profile, commit, MEASURE_STILL_COMMITTED, commit->kept.bytes,
               (struct time_range){0});
    merge->profile->has_commits |= commits.count != 0;
    vector_free(&commits);
    table_free(&by_id);
    table_free(&positions);
}

void merge_commits(struct merge *merge)
{
    struct profile *profile = merge->profile;
    const struct record_memory *record = merge->recording->memory;
    if (!record)
        return;
    profile->follows_commits = true;
    merge_loss(merge, TOPIC_HEAP,
               (struct profile_loss){"lost_commits",
                                     "commits and releases of pages, so their figures may be off",
                                     record->lost_calls, false});
    add_tallies(merge);
    uint64_t peak_bytes = max_u64(record->peak_bytes, record->live_bytes);
    *APPEND(&profile->peaks, struct profile_peak) = (struct profile_peak){
        .process = (uint32_t)profile->processes.count,
        .is_known = record->flags & RECORD_MEMORY_WAS_READ,
        .is_of_touched_pages = record->flags & RECORD_MEMORY_TOUCHED,
        .committed_bytes = peak_bytes,
        .process_bytes = record->process_peak_bytes,
        .unseen_bytes = excess_u64(excess_u64(record->process_peak_bytes, peak_bytes),
                                   merge->recording->heap->peak_bytes)};
}
