/* report/load/path_times.c: turns the pieces of the critical path into tallies and intervals.

   A timed wait has its own stack and length. The rest of a thread's time on the path is as exact in
   sum, and is divided by its samples. A sample's interval may reach into a timed wait, where the
   sample cannot have been taken, so it counts by the share of the rest that is on the path. */
#include "report/load/critical_path.h"

#include "base/search.h"
#include "report/load/exact_times.h"
#include "report/model/classify.h"
#include "report/model/waits.h"
#include "support/arena.h"
#include "support/sort.h"

/* An interval of the path. */
struct part {
    uint32_t tally;
    struct profile_interval interval;
};

struct keeper {
    struct profile *profile;
    struct vector parts;
    struct table added; /* tallies, by the stack of their waits or by their thread */
};

/* One thread's pieces. */
struct pieces {
    const struct path_piece *first, *end;
};

static uint32_t tally_for(struct keeper *keeper, uint64_t stack, struct profile_tally tally)
{
    uint32_t *number = pair_value(&keeper->added, stack, tally.thread);
    if (!*number) {
        tally.interval_count = 0;
        tally_add(keeper->profile, tally);
        *number = (uint32_t)keeper->profile->tallies.count;
    }
    return *number - 1;
}

static void add_part(struct keeper *keeper, uint32_t tally, struct time_range range,
                     struct times times, bool is_summary)
{
    *APPEND(&keeper->parts, struct part) = (struct part){
        tally,
        {.start_ns = range.from_ns, .length_ns = range_ns(range), times, .is_summary = is_summary}};
}

static void add_wait(struct keeper *keeper, const struct path_piece *piece)
{
    uint32_t tally =
        tally_for(keeper, piece->wait->stack, wait_stack_of(keeper->profile, piece->wait)->tally);
    add_part(keeper, tally, piece->stretch.range, (struct times){.wall_ns = piece->ns},
             piece->ns < range_ns(piece->stretch.range));
}

static bool is_work(const struct path_piece *piece)
{
    return !piece->wait && piece->ns;
}

/* In millionths until they are scaled, as one sample may be split many times. */
enum { SAMPLE_PARTS = 1000000 };

/* An interval that has begun, and may not have ended. */
struct open_sample {
    struct timeline_entry entry;
    struct time_range range;
    uint64_t untimed_ns; /* the part of it in which it can have been taken */
};

static void open_sample(struct vector *open, const struct profile *profile,
                        struct timeline_entry entry)
{
    const struct profile_tally *tally = tally_at(profile, entry.tally);
    const struct profile_interval *interval = PROFILE_AT(profile, interval, entry.interval);
    struct stretch whole = {tally->thread, interval_range(interval)};
    /* The part of an untimed wait that a timed one overlaps is not made up for. */
    if (!interval->is_timed)
        *APPEND(open, struct open_sample) = (struct open_sample){
            entry, whole.range,
            tally_may_await_others(profile, tally) ? range_ns(whole.range)
                                                   : waits_outside_ns(profile->waits, whole)};
}

/* `piece_ns` is all that the thread did outside waits in the piece's stretch. */
static void add_sample(struct keeper *keeper, const struct path_piece *piece, uint64_t piece_ns,
                       const struct open_sample *sample)
{
    const struct profile *profile = keeper->profile;
    const struct profile_interval *interval = PROFILE_AT(profile, interval, sample->entry.interval);
    struct stretch common = {piece->stretch.thread,
                             range_common(sample->range, piece->stretch.range)};
    uint64_t ns = min_u64(waits_outside_ns(profile->waits, common), piece_ns);
    uint64_t whole_ns = max_u64(sample->untimed_ns, ns);
    if (!ns || !whole_ns)
        return;
    ns = scale_u64(piece->ns, ns, piece_ns);
    struct times times = {
        scale_u64(min_u64(interval->times.samples, UINT32_MAX) * SAMPLE_PARTS, ns, whole_ns),
        scale_u64(interval->times.cpu_ns, ns, whole_ns),
        scale_u64(interval->times.wall_ns, ns, whole_ns),
        scale_u64(interval->times.kernel_ns, ns, whole_ns)};
    if (times.wall_ns)
        add_part(keeper, sample->entry.tally, common.range, times, interval->is_summary);
}

/* `entries` are the thread's, by start. */
static void add_samples(struct keeper *keeper, struct pieces pieces,
                        const struct timeline_entry *entries, size_t count)
{
    const struct profile *profile = keeper->profile;
    struct vector open = {0};
    size_t next = 0;
    for (const struct path_piece *piece = pieces.first; piece < pieces.end; piece++) {
        if (!is_work(piece))
            continue;
        struct time_range range = piece->stretch.range;
        while (next < count &&
               PROFILE_AT(profile, interval, entries[next].interval)->start_ns < range.to_ns)
            open_sample(&open, profile, entries[next++]);
        uint64_t piece_ns = max_u64(waits_outside_ns(profile->waits, piece->stretch), piece->ns);
        size_t kept = 0;
        FOR_EACH (const struct open_sample, sample, &open) {
            if (sample->range.to_ns <= range.from_ns)
                continue;
            add_sample(keeper, piece, piece_ns, sample);
            ((struct open_sample *)open.items)[kept++] = *sample;
        }
        open.count = kept;
    }
    vector_free(&open);
}

/* Makes the parts from `first` on add up to `ns`, unless they are far too few for that. Returns
   what is left. */
static uint64_t scale_parts(struct keeper *keeper, size_t first, uint64_t ns, uint64_t period_ns)
{
    struct profile *profile = keeper->profile;
    struct part *parts = keeper->parts.items;
    uint64_t weight_ns = 0;
    for (size_t i = first; i < keeper->parts.count; i++)
        weight_ns += parts[i].interval.times.wall_ns;
    uint64_t given_ns = weight_ns ? min_u64(ns, 2 * (weight_ns + period_ns)) : 0;
    uint64_t left_ns = given_ns;
    uint64_t sample_parts = SAMPLE_PARTS / 2;
    for (size_t i = first; i < keeper->parts.count; i++) {
        struct times *times = &parts[i].interval.times;
        uint64_t wall_ns = weight_ns ? scale_u64(left_ns, times->wall_ns, weight_ns) : 0;
        weight_ns -= times->wall_ns;
        left_ns -= wall_ns;
        sample_parts += times->samples;
        uint64_t cpu_ns = min_u64(times->cpu_ns, wall_ns);
        *times = (struct times){sample_parts / SAMPLE_PARTS, cpu_ns, wall_ns,
                                cpu_ns ? scale_u64(times->kernel_ns, cpu_ns, times->cpu_ns) : 0};
        sample_parts %= SAMPLE_PARTS;
        if (tally_may_await_others(profile, tally_at(profile, parts[i].tally)))
            profile->waits->path.unknown_ns += wall_ns - times->cpu_ns;
    }
    return ns - given_ns;
}

static void add_unsampled(struct keeper *keeper, struct pieces pieces, uint64_t ns,
                          uint64_t work_ns)
{
    uint32_t tally = tally_for(
        keeper, UINT64_MAX, exact_times_unsampled(keeper->profile, pieces.first->stretch.thread));
    for (const struct path_piece *piece = pieces.first; piece < pieces.end; piece++) {
        if (!is_work(piece))
            continue;
        uint64_t part_ns = scale_u64(ns, piece->ns, work_ns);
        ns -= part_ns;
        work_ns -= piece->ns;
        add_part(keeper, tally, piece->stretch.range, (struct times){.wall_ns = part_ns}, true);
    }
}

static void add_thread(struct keeper *keeper, struct pieces pieces,
                       const struct timeline_entry *entries, size_t count)
{
    const struct profile *profile = keeper->profile;
    uint32_t process = PROFILE_AT(profile, thread, pieces.first->stretch.thread)->process;
    uint64_t work_ns = 0;
    for (const struct path_piece *piece = pieces.first; piece < pieces.end; piece++) {
        if (is_work(piece))
            work_ns += piece->ns;
        else if (piece->ns)
            add_wait(keeper, piece);
    }
    size_t first = keeper->parts.count;
    add_samples(keeper, pieces, entries, count);
    uint64_t left_ns = scale_parts(keeper, first, work_ns, process_at(profile, process)->period_ns);
    if (left_ns)
        add_unsampled(keeper, pieces, left_ns, work_ns);
}

static struct sort_key tally_of_part(const void *item, const void *context)
{
    (void)context;
    return (struct sort_key){.value = ((const struct part *)item)->tally};
}

static void replace_tallies(struct profile *profile, struct vector *parts)
{
    sort_by_key(parts, sizeof(struct part), tally_of_part, NULL);
    const struct part *list = parts->items;
    profile->intervals.count = profile->tallies.count = 0;
    for (size_t i = 0; i < parts->count;) {
        struct profile_tally tally = *tally_at(profile, list[i].tally);
        struct times times = {0};
        tally.first_interval = (uint32_t)i;
        for (; i < parts->count && list[i].tally == list[tally.first_interval].tally; i++) {
            *APPEND(&profile->intervals, struct profile_interval) = list[i].interval;
            times_add(&times, list[i].interval.times);
        }
        tally.interval_count = (uint32_t)i - tally.first_interval;
        tally_set_times(profile, &tally, times);
        if (times.samples || times.wall_ns)
            *tally_at(profile, profile->tallies.count++) = tally;
    }
}

void critical_path_keep(struct profile *profile)
{
    struct critical_path *path = &profile->waits->path;
    struct keeper keeper = {.profile = profile};
    struct vector order = timeline_in_order(profile);
    const struct timeline_entry *entries = order.items;
    const struct path_piece *pieces = path->pieces.items;
    for (size_t first = 0, end = 0; first < path->pieces.count; first = end) {
        uint32_t thread = pieces[first].stretch.thread;
        while (end < path->pieces.count && pieces[end].stretch.thread == thread)
            end++;
        size_t entry =
            COUNT_WHILE(i, order.count, tally_at(profile, entries[i].tally)->thread < thread);
        size_t count = COUNT_WHILE(i, order.count - entry,
                                   tally_at(profile, entries[entry + i].tally)->thread == thread);
        add_thread(&keeper, (struct pieces){pieces + first, pieces + end},
                   count ? entries + entry : NULL, count);
    }
    path->unknown_ns = min_u64(path->unknown_ns, path->ns);
    replace_tallies(profile, &keeper.parts);
    classify_stacks(profile);
    vector_free(&keeper.parts);
    table_free(&keeper.added);
    vector_free(&order);
}
