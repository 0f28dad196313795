/* record/timeline.c: writes intervals, and coarsens them as they grow many.

   A group's interval stands at the moment of one of its samples, chosen at random. So any range of
   time gets its due on average, a stack is never shown when it did not occur, and totals hold. */
#include "record/timeline.h"

#include "base/bytes.h"

#define MAX_RUN_NS UINT64_C(100000000) /* over which CPU time is taken to be evenly spread */
#define MAX_SHARED_GAP_NS UINT64_C(200000000)
#define UNSAMPLED_SPACING_NS UINT64_C(1000000000)
#define FIRST_SHORTEST_WAIT_NS UINT64_C(40000000)

enum {
    FINE_COUNT = 1 << 20,
    GROUP_STEP_SHARE = 4, /* groups double with each quarter of `fine_count` more */
    WAIT_STEP_SHARE = 16, /* likewise, the shortest wait that keeps its own interval */
    MAX_DOUBLINGS = 30,
    FULL = INT32_MAX /* a field that has reached this is added to no more */
};

struct group {
    struct record_interval *interval;
    uint32_t count;
};

void timeline_open(struct timeline *timeline, struct record_writer *writer)
{
    *timeline = (struct timeline){.writer = writer,
                                  .stream = {RECORD_INTERVAL, sizeof(struct record_interval), NULL},
                                  .dice = {writer->header->dice_seed + 1},
                                  .fine_count = FINE_COUNT};
    __atomic_fetch_or(&writer->header->flags, RECORD_HAS_TIMELINE, __ATOMIC_RELAXED);
}

void timeline_close(struct timeline *timeline)
{
    vector_free(&timeline->chunks);
    vector_free(&timeline->groups);
}

static uint64_t steps_of(uint64_t ns)
{
    return min_u64(ns / RECORD_STEP_NS, RECORD_MAX_STEPS);
}

static struct record_interval interval_at(uint32_t tally, uint64_t start_ns)
{
    struct record_interval interval = {.tally = tally & RECORD_MAX_TALLY};
    record_interval_set_start(&interval, start_ns);
    return interval;
}

static bool is_coarse(const struct timeline *timeline)
{
    return timeline->writer->header->group_samples != 0;
}

static uint32_t doublings(uint64_t count, uint32_t step)
{
    return (uint32_t)min_u64(count / max_u64(step, 1), MAX_DOUBLINGS);
}

static void coarsen(struct timeline *timeline, uint64_t now_ns)
{
    struct record_header *header = timeline->writer->header;
    uint64_t count = timeline->count - timeline->long_wait_count;
    if (count < timeline->fine_count)
        return;
    if (!is_coarse(timeline))
        header->coarse_ns = now_ns;
    header->shortest_wait_ns = FIRST_SHORTEST_WAIT_NS
                               << doublings(timeline->long_wait_count,
                                            timeline->fine_count / WAIT_STEP_SHARE);
    header->group_samples = UINT32_C(2) << doublings(count - timeline->fine_count,
                                                     timeline->fine_count / GROUP_STEP_SHARE);
}

static struct record_interval *append(struct timeline *timeline, struct record_interval interval,
                                      uint64_t now_ns)
{
    struct record_stream *stream = &timeline->stream;
    if (timeline->chunks_in_use < timeline->chunks.count && record_stream_is_full(stream))
        stream->chunk = ((struct record_chunk **)timeline->chunks.items)[timeline->chunks_in_use++];
    const struct record_chunk *before = stream->chunk;
    /* A chunk that could not be listed would outlive a reset. */
    if (record_stream_is_full(stream)) {
        if (!vector_extend(&timeline->chunks, 1, sizeof(void *)))
            return NULL;
        timeline->chunks.count--;
    }
    struct record_interval *added = record_append(timeline->writer, stream, &interval);
    if (stream->chunk != before) {
        vector_push(&timeline->chunks, &stream->chunk, sizeof(void *));
        timeline->chunks_in_use++;
    }
    timeline->count += added != NULL;
    coarsen(timeline, now_ns);
    return added;
}

static bool is_full(const struct record_interval *interval)
{
    return interval->length >= FULL || interval->cpu_us >= FULL;
}

static struct record_interval *join_group(struct timeline *timeline, uint32_t tally,
                                          uint64_t start_ns)
{
    struct vector *groups = &timeline->groups;
    if (tally >= groups->count &&
        !vector_extend(groups, tally + 1 - groups->count, sizeof(struct group)))
        return NULL;
    struct group *group = (struct group *)groups->items + tally;
    if (!group->interval || group->count >= timeline->writer->header->group_samples ||
        is_full(group->interval)) {
        struct record_interval interval = interval_at(tally, start_ns);
        interval.kind = RECORD_GROUP;
        *group = (struct group){append(timeline, interval, start_ns), 0};
    }
    if (group->interval && dice_roll(&timeline->dice, ++group->count) == 0)
        record_interval_set_start(group->interval, start_ns);
    return group->interval;
}

static uint32_t steps_between(uint64_t from_ns, uint64_t to_ns)
{
    return (uint32_t)min_u64(steps_of(to_ns) - steps_of(from_ns), FULL);
}

/* The wait's end may be so much too early or too late. */
static void set_error(const struct track *track, uint64_t early_ns, uint64_t late_ns)
{
    /* What held the sampler up may have kept the thread in its wait as well. */
    uint64_t error_ns =
        max_u64(track->early_ns + late_ns + track->held_ns, track->late_ns + early_ns);
    if (track->interval && track->interval->kind >= RECORD_WAIT)
        track->interval->error_us = (uint32_t)min_u64(error_ns / 1000, FULL - 1);
}

/* Takes a wait that has grown long out of its group. */
static void keep_long_wait(struct timeline *timeline, struct track *track)
{
    struct record_interval interval = interval_at(track->tally, track->start_ns);
    interval.kind = RECORD_WAIT;
    interval.length = steps_between(track->start_ns, track->end_ns);
    timeline->long_wait_count++;
    struct record_interval *own = append(timeline, interval, track->end_ns);
    timeline->long_wait_count -= !own;
    if (!own)
        return;
    track->interval->length -= (uint32_t)min_u64(own->length, track->interval->length);
    track->interval = own;
    /* A system call that turned out to be a wait has its beginning in another group. */
    track->late_ns += track->start_ns - track->still_ns;
}

void timeline_extend(struct timeline *timeline, struct track *track, uint64_t wall_ns)
{
    struct record_interval *interval = track->interval;
    if (!interval)
        return;
    uint64_t length =
        (uint64_t)interval->length + steps_between(track->end_ns, track->end_ns + wall_ns);
    interval->length = (uint32_t)min_u64(length, UINT32_MAX);
    track->end_ns += wall_ns;
    if (track->is_wait && interval->kind == RECORD_GROUP &&
        track->end_ns - track->start_ns >= timeline->writer->header->shortest_wait_ns)
        keep_long_wait(timeline, track);
    set_error(track, 0, excess_u64(track->end_ns, track->sampled_ns));
}

static bool can_extend(const struct track *track, struct timed_sample sample)
{
    if (sample.tally != track->tally || sample.is_wait != track->is_wait ||
        is_full(track->interval) || (sample.is_blocking && !sample.has_not_run))
        return false;
    return sample.is_wait ||
           (track->interval->kind != RECORD_GROUP && sample.end_ns - track->start_ns <= MAX_RUN_NS);
}

static struct record_interval *begin(struct timeline *timeline, struct timed_sample sample,
                                     uint64_t start_ns, bool continues)
{
    if (!sample.tally)
        return NULL;
    if (is_coarse(timeline))
        return join_group(timeline, sample.tally, start_ns);
    struct record_interval interval = interval_at(sample.tally, start_ns);
    if (sample.is_wait)
        interval.kind = continues ? RECORD_FURTHER_WAIT : RECORD_WAIT;
    else
        interval.kind = continues ? RECORD_FURTHER_RUN : RECORD_RUN;
    return append(timeline, interval, start_ns);
}

uint64_t timeline_share_gap(struct track *track, struct timed_sample *sample, uint64_t max_ns)
{
    uint64_t skipped_ns = excess_u64(sample->gap_ns, sample->wall_ns);
    if (!track->interval || !track->is_wait || !sample->is_blocking || sample->has_not_run ||
        skipped_ns > MAX_SHARED_GAP_NS ||
        sample->end_ns > track->end_ns + sample->wall_ns + RECORD_STEP_NS)
        return 0;
    uint64_t moved_ns =
        min_u64(min_u64(skipped_ns / 2, max_ns), excess_u64(track->end_ns, track->sampled_ns));
    track->interval->length -= (uint32_t)min_u64(
        steps_between(track->end_ns - moved_ns, track->end_ns), track->interval->length);
    track->end_ns -= moved_ns;
    sample->wall_ns += moved_ns;
    return moved_ns;
}

struct record_interval *timeline_add(struct timeline *timeline, struct track *track,
                                     struct timed_sample sample)
{
    uint64_t start_ns = excess_u64(sample.end_ns, sample.wall_ns);
    bool adjoins = track->interval && start_ns <= track->end_ns + RECORD_STEP_NS;
    bool continues = adjoins && sample.is_blocking && sample.has_not_run;
    uint64_t skipped_ns = excess_u64(sample.gap_ns, sample.wall_ns);
    if (continues && sample.may_be_new)
        track->early_ns = excess_u64(sample.end_ns, track->still_ns) + sample.lag_ns;
    if (!adjoins || !can_extend(track, sample)) {
        if (!continues) {
            set_error(track, sample.wall_ns + sample.lag_ns, skipped_ns);
            track->still_ns = start_ns;
            track->early_ns = sample.wall_ns + sample.lag_ns;
            track->late_ns = skipped_ns;
        }
        track->interval = begin(timeline, sample, start_ns, continues);
        track->tally = sample.tally;
        track->is_wait = sample.is_wait;
        track->start_ns = track->end_ns = start_ns;
    }
    track->sampled_ns = sample.end_ns;
    track->held_ns = continues && sample.is_late ? sample.wall_ns : 0;
    timeline_extend(timeline, track, sample.wall_ns);
    return track->interval;
}

void timeline_add_unsampled(struct timeline *timeline, struct track *track, uint32_t tally,
                            uint64_t from_ns, uint64_t to_ns, int64_t cpu_ns)
{
    struct record_interval *interval = track->unsampled_tally == tally ? track->unsampled : NULL;
    if (cpu_ns <= 0) {
        if (interval)
            interval->cpu_us -= (uint32_t)min_u64((uint64_t)-cpu_ns / 1000, interval->cpu_us);
        return;
    }
    uint64_t spacing_ns =
        UNSAMPLED_SPACING_NS * max_u64(timeline->writer->header->group_samples, 1);
    uint64_t start_ns = interval ? record_interval_start_ns(interval) : 0;
    bool is_in_same_wait = track->is_wait && track->start_ns <= track->unsampled_end_ns;
    if (!interval || is_full(interval) || (to_ns > start_ns + spacing_ns && !is_in_same_wait)) {
        start_ns = min_u64(from_ns, to_ns);
        interval = track->unsampled = append(timeline, interval_at(tally, start_ns), to_ns);
        track->unsampled_tally = tally;
    }
    if (!interval)
        return;
    interval->length = steps_between(start_ns, max_u64(start_ns, to_ns));
    interval->cpu_us += (uint32_t)min_u64((uint64_t)cpu_ns / 1000, FULL);
    track->unsampled_end_ns = to_ns;
}

void timeline_reset(struct timeline *timeline)
{
    struct record_header *header = timeline->writer->header;
    FOR_EACH (struct record_chunk *, chunk, &timeline->chunks)
        __atomic_store_n(&(*chunk)->count, 0, __ATOMIC_RELEASE);
    vector_free(&timeline->groups);
    timeline->stream.chunk = NULL;
    timeline->count = timeline->long_wait_count = timeline->chunks_in_use = 0;
    header->coarse_ns = header->shortest_wait_ns = header->group_samples = 0;
}

void timeline_restart(struct timeline *timeline, struct track *track, uint64_t now_ns)
{
    struct timed_sample last = {
        .tally = track->interval ? track->tally : 0, .end_ns = now_ns, .is_wait = track->is_wait};
    *track = (struct track){0};
    timeline_add(timeline, track, last);
}
