/* report/model/timeline.c: gives each tally its intervals, and selects a range of them. */
#include "report/model/timeline.h"

#include "base/bytes.h"
#include "report/model/moments.h"
#include "support/arena.h"
#include "support/message.h"
#include "support/sort.h"

#include <inttypes.h>

/* A tally's intervals, as the recording has them, are weights by which to divide each figure. */
enum weight { BY_LENGTH, BY_CPU, BY_TIME_OFF_CORE, WEIGHT_COUNT };

static uint64_t weight_of(struct times times, enum weight weight)
{
    uint64_t weights[] = {max_u64(times.wall_ns, RECORD_STEP_NS / 2), times.cpu_ns,
                          excess_u64(times.wall_ns, times.cpu_ns)};
    return weights[weight] / 1000; /* so that no sum of them overflows in a real run */
}

struct division {
    enum weight weight;
    uint64_t amount, weight_left;
};

static struct division division_of(uint64_t amount, const uint64_t *sums, enum weight weight)
{
    weight = sums[weight] ? weight : BY_LENGTH;
    return (struct division){weight, amount, sums[weight]};
}

static uint64_t take_part(struct division *division, struct times weights)
{
    uint64_t weight = min_u64(weight_of(weights, division->weight), division->weight_left);
    uint64_t part =
        weight && division->amount ? scale_u64(division->amount, weight, division->weight_left) : 0;
    division->amount -= part;
    division->weight_left -= weight;
    return part;
}

static void divide_times(struct times times, struct profile_interval *intervals, size_t count)
{
    uint64_t sums[WEIGHT_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
            sums[weight] += min_u64(weight_of(intervals[i].times, weight), ~sums[weight]);
    struct division samples = division_of(times.samples, sums, BY_LENGTH);
    struct division cpu = division_of(times.cpu_ns, sums, BY_CPU);
    struct division off_core = division_of(times.wall_ns - times.cpu_ns, sums, BY_TIME_OFF_CORE);
    for (size_t i = 0; i < count; i++) {
        struct times weights = intervals[i].times;
        uint64_t cpu_ns = take_part(&cpu, weights);
        uint64_t kernel_ns =
            cpu_ns && times.kernel_ns ? scale_u64(times.kernel_ns, cpu_ns, times.cpu_ns) : 0;
        times.kernel_ns -= kernel_ns;
        times.cpu_ns -= cpu_ns;
        intervals[i].times = (struct times){take_part(&samples, weights), cpu_ns,
                                            cpu_ns + take_part(&off_core, weights), kernel_ns};
    }
}

static uint64_t last_moment_ns(struct time_range whole)
{
    return max_u64(whole.from_ns, excess_u64(whole.to_ns, 1));
}

/* Its times are still its weights. It is kept within the recording, whose end may be a round
 * behind.
 */
static struct profile_interval interval_of(struct record_interval record, struct time_range whole)
{
    uint64_t end_ns = whole.to_ns;
    bool is_wait = record.kind >= RECORD_WAIT;
    uint64_t length_ns = record.length * RECORD_STEP_NS;
    uint64_t start_ns =
        min_u64(max_u64(record_interval_start_ns(&record), whole.from_ns), last_moment_ns(whole));
    return (struct profile_interval){
        .start_ns = start_ns,
        .length_ns = record.kind == RECORD_GROUP ? 0 : min_u64(length_ns, end_ns - start_ns),
        .times = {.cpu_ns = is_wait ? 0 : record.cpu_us * UINT64_C(1000), .wall_ns = length_ns},
        .error_us = is_wait ? record.error_us : 0,
        .is_summary = record.kind == RECORD_GROUP,
        .goes_on = record.kind == RECORD_FURTHER_RUN || record.kind == RECORD_FURTHER_WAIT};
}

struct loading {
    struct profile *profile;
    const struct recording *recording;
    const uint32_t *tallies;
    struct time_range whole; /* on its own time axis */
};

/* A live recording may name a tally that was not there when the others were listed. */
static struct profile_tally *recorded_tally(const struct loading *loading, size_t number)
{
    uint32_t position =
        number - 1 < loading->recording->tallies.count && number ? loading->tallies[number - 1] : 0;
    return position ? (struct profile_tally *)loading->profile->tallies.items + position - 1 : NULL;
}

/* A copy, since the records of a running program change between one pass and the next. */
static struct vector copy_intervals(const struct recording *recording)
{
    struct vector copy = {0};
    FOR_EACH (const struct record_array, array, &recording->intervals) {
        struct record_interval *added = must_extend(&copy, array->count, sizeof *added);
        for (size_t i = 0; i < array->count; i++)
            added[i] = *(const struct record_interval *)record_array_item(array, i);
    }
    return copy;
}

/* Where a kill or a lack of room left a tally no interval, its time is spread over its thread's. */
static struct profile_interval whole_life(const struct loading *loading,
                                          const struct profile_tally *tally)
{
    const struct profile_thread *thread = PROFILE_AT(loading->profile, thread, tally->thread);
    uint64_t start_ns = min_u64(thread->start_ns, last_moment_ns(loading->whole));
    return (struct profile_interval){.start_ns = start_ns,
                                     .length_ns = excess_u64(thread->end_ns, start_ns),
                                     .is_summary = true};
}

static void load_intervals(const struct loading *loading)
{
    struct profile *profile = loading->profile;
    struct vector records = copy_intervals(loading->recording);
    struct profile_tally *tally = NULL;
    FOR_EACH (const struct record_interval, record, &records)
        if ((tally = recorded_tally(loading, record->tally)))
            tally->interval_count++;
    size_t count = profile->intervals.count;
    for (size_t number = 1; number <= loading->recording->tallies.count; number++) {
        if (!(tally = recorded_tally(loading, number)))
            continue;
        tally->first_interval = (uint32_t)count;
        count += max_u64(tally->interval_count, 1);
        tally->interval_count = 0;
    }
    need_memory(count <= UINT32_MAX);
    must_extend(&profile->intervals, count - profile->intervals.count,
                sizeof(struct profile_interval));
    FOR_EACH (const struct record_interval, record, &records)
        if ((tally = recorded_tally(loading, record->tally)))
            *PROFILE_AT(profile, interval, tally->first_interval + tally->interval_count++) =
                interval_of(*record, loading->whole);
    vector_free(&records);
    for (size_t number = 1; number <= loading->recording->tallies.count; number++) {
        if (!(tally = recorded_tally(loading, number)))
            continue;
        struct profile_interval *first = PROFILE_AT(profile, interval, tally->first_interval);
        if (!tally->interval_count)
            first[tally->interval_count++] = whole_life(loading, tally);
        divide_times(tally_times(profile, tally), first, tally->interval_count);
    }
}

static bool value_before(const void *a, const void *b)
{
    return ((const struct counter_value *)a)->moment_ns <
           ((const struct counter_value *)b)->moment_ns;
}

static void load_counters(const struct loading *loading)
{
    const struct recording *recording = loading->recording;
    struct profile *profile = loading->profile;
    uint32_t *positions = arena_alloc((recording->counters.count + 1) * sizeof *positions);
    size_t first = profile->counters.count;
    for (size_t id = 1; id < recording->counters.count; id++) {
        const struct record_counter *counter = recording_item(&recording->counters, id);
        if (!counter)
            continue;
        *APPEND(&profile->counters, struct profile_counter) =
            (struct profile_counter){.name = arena_string(counter->name, sizeof counter->name),
                                     .process = (uint32_t)profile->processes.count};
        positions[id] = (uint32_t)profile->counters.count;
    }
    FOR_EACH (const struct record_array, array, &recording->counter_values) {
        for (size_t i = 0; i < array->count; i++) {
            struct record_counter_value value =
                *(const struct record_counter_value *)record_array_item(array, i);
            uint32_t position =
                value.counter < recording->counters.count ? positions[value.counter] : 0;
            if (position)
                *APPEND(&PROFILE_AT(profile, counter, position - 1)->values, struct counter_value) =
                    (struct counter_value){min_u64(value.moment_ns, loading->whole.to_ns),
                                           value.value};
        }
    }
    for (size_t i = first; i < profile->counters.count; i++)
        need_memory(vector_sort(&PROFILE_AT(profile, counter, i)->values,
                                sizeof(struct counter_value), value_before));
}

void timeline_load(struct profile *profile, const struct recording *recording,
                   const uint32_t *tallies)
{
    struct loading loading = {
        profile, recording, tallies, {process_reset_ns(recording), process_end_ns(recording)}};
    load_intervals(&loading);
    load_counters(&loading);
}

void timeline_align(struct profile *profile)
{
    const struct profile_process *processes = profile->processes.items;
    profile->range = (struct time_range){profile->processes.count ? UINT64_MAX : 0, 0};
    FOR_EACH (const struct profile_process, process, &profile->processes) {
        for (uint32_t i = 0; i < process->thread_count; i++) {
            struct profile_thread *thread = PROFILE_AT(profile, thread, process->first_thread + i);
            thread->process = (uint32_t)(process - processes);
            thread->start_ns += process->start_ns;
            thread->end_ns += process->start_ns;
        }
        profile->range.from_ns = min_u64(profile->range.from_ns, process_from_ns(process));
        profile->range.to_ns =
            max_u64(profile->range.to_ns, process_to_ns(process) + !process->elapsed_ns);
    }
    FOR_EACH (const struct profile_tally, tally, &profile->tallies)
        for (uint32_t i = 0; i < tally->interval_count; i++)
            PROFILE_AT(profile, interval, tally->first_interval + i)->start_ns +=
                processes[PROFILE_AT(profile, thread, tally->thread)->process].start_ns;
    FOR_EACH (const struct profile_counter, counter, &profile->counters)
        FOR_EACH (struct counter_value, value, &counter->values)
            value->moment_ns += processes[counter->process].start_ns;
}

const struct profile_process *timeline_lacking(const struct profile *profile)
{
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (!process->is_left_out && !process->has_timeline)
            return process;
    return NULL;
}

void timeline_need(const struct profile *profile, const char *what)
{
    const struct profile_process *process = timeline_lacking(profile);
    if (process)
        fail("%s was made by an older tickprof and does not hold the times of its samples, "
             "which %s needs; profile the program again",
             process->path, what);
}

const char *timeline_coarseness(const struct profile *profile)
{
    uint64_t from_ns = UINT64_MAX;
    uint64_t group_samples = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes) {
        if (process->is_left_out || !process->group_samples)
            continue;
        from_ns = min_u64(from_ns, process->start_ns + process->coarse_ns);
        group_samples = max_u64(group_samples, process->group_samples);
    }
    if (!(profile->flags & PROFILE_TIMELINE) || from_ns >= profile->range.to_ns)
        return NULL;
    return arena_format("after %.0f s the time axis is coarser: it has the moment of one sample in "
                        "up to %" PRIu64,
                        seconds_of(from_ns), group_samples);
}

/* The part of its times that lies before a moment. */
static struct times times_before(const struct profile_interval *interval, uint64_t moment_ns)
{
    uint64_t passed_ns = excess_u64(moment_ns, interval->start_ns);
    uint64_t length_ns = max_u64(interval->length_ns, 1);
    struct times times = interval->times;
    if (!passed_ns || passed_ns >= length_ns)
        return passed_ns ? times : (struct times){0};
    uint64_t cpu_ns = scale_u64(times.cpu_ns, passed_ns, length_ns);
    uint64_t off_core_ns = scale_u64(excess_u64(times.wall_ns, times.cpu_ns), passed_ns, length_ns);
    return (struct times){scale_u64(times.samples, passed_ns, length_ns), cpu_ns,
                          min_u64(cpu_ns + off_core_ns, times.wall_ns),
                          cpu_ns ? scale_u64(times.kernel_ns, cpu_ns, times.cpu_ns) : 0};
}

struct profile_interval timeline_clip(const struct profile_interval *interval,
                                      struct time_range range)
{
    struct profile_interval part = *interval;
    if (range.from_ns <= interval->start_ns && interval_range(interval).to_ns <= range.to_ns)
        return part;
    struct times before = times_before(interval, range.from_ns);
    struct times until = times_before(interval, max_u64(range.to_ns, range.from_ns));
    part.start_ns = max_u64(interval->start_ns, range.from_ns);
    part.length_ns =
        excess_u64(min_u64(interval->start_ns + interval->length_ns, range.to_ns), part.start_ns);
    part.times = (struct times){until.samples - before.samples, until.cpu_ns - before.cpu_ns,
                                until.wall_ns - before.wall_ns, until.kernel_ns - before.kernel_ns};
    return part;
}

/* Where runs are summed, each has its own part of the range. */
static uint64_t elapsed_in(const struct profile *profile, struct time_range range)
{
    struct vector runs = {0};
    struct time_range *spans = must_extend(&runs, profile->processes.count, sizeof *spans);
    FOR_EACH (const struct profile_process, process, &profile->processes) {
        struct time_range *span = &spans[process->first];
        if (!process->is_left_out)
            *span = (struct time_range){
                min_u64(span->to_ns ? span->from_ns : UINT64_MAX, process_from_ns(process)),
                max_u64(span->to_ns, process_to_ns(process))};
    }
    uint64_t elapsed_ns = 0;
    FOR_EACH (const struct time_range, span, &runs)
        elapsed_ns += range_overlap_ns(*span, range);
    vector_free(&runs);
    return elapsed_ns;
}

static bool has_amounts(const struct profile *profile, const struct profile_tally *tally)
{
    FOR_EACH_MEASURE (measure)
        if (tally_amount_in_any_module(profile, tally, measure))
            return true;
    return false;
}

void timeline_select(struct profile *profile, struct time_range range)
{
    timeline_need(profile, range.from_ns ? "--from" : "--to");
    if (range.from_ns >= profile->range.to_ns || range.to_ns <= profile->range.from_ns)
        fail("the profile covers %.3f s to %.3f s since the start; choose --from and --to in that",
             seconds_of(profile->range.from_ns), seconds_of(profile->range.to_ns));
    moments_select(profile, range);
    range = profile->range = (struct time_range){max_u64(range.from_ns, profile->range.from_ns),
                                                 min_u64(range.to_ns, profile->range.to_ns)};
    profile->elapsed_ns = elapsed_in(profile, range);
    size_t kept = 0;
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        struct times times = {0};
        const struct profile_interval *first = PROFILE_AT(profile, interval, tally->first_interval);
        for (uint32_t i = 0; i < tally->interval_count; i++)
            times_add(&times, timeline_clip(first + i, range).times);
        tally_set_times(profile, tally, times);
        if (has_amounts(profile, tally))
            *tally_at(profile, kept++) = *tally;
    }
    profile->tallies.count = kept;
}

struct profile_interval timeline_part(const struct profile *profile, struct timeline_entry entry)
{
    const struct profile_tally *tally = tally_at(profile, entry.tally);
    struct profile_interval part =
        timeline_clip(PROFILE_AT(profile, interval, entry.interval), profile->range);
    if (!tally_counts(tally, MEASURE_CPU))
        part.times.samples = part.times.cpu_ns = part.times.kernel_ns = 0;
    if (!tally_counts(tally, MEASURE_WALL))
        part.times.wall_ns = 0;
    return part;
}

static struct sort_key thread_and_start(const void *item, const void *context)
{
    const struct timeline_entry *entry = item;
    const struct profile *profile = context;
    return (struct sort_key){tally_at(profile, entry->tally)->thread,
                             PROFILE_AT(profile, interval, entry->interval)->start_ns};
}

struct vector timeline_in_order(const struct profile *profile)
{
    struct time_range range = profile->range;
    struct vector entries = {0};
    must_reserve(&entries, profile->intervals.count, sizeof(struct timeline_entry));
    for (uint32_t t = 0; t < profile->tallies.count; t++) {
        const struct profile_tally *tally = tally_at(profile, t);
        if (!tally_counts(tally, MEASURE_CPU) && !tally_counts(tally, MEASURE_WALL))
            continue;
        for (uint32_t i = tally->first_interval; i < tally->first_interval + tally->interval_count;
             i++) {
            const struct profile_interval *interval = PROFILE_AT(profile, interval, i);
            if (interval->start_ns < range.to_ns && interval_range(interval).to_ns > range.from_ns)
                *APPEND(&entries, struct timeline_entry) = (struct timeline_entry){t, i};
        }
    }
    sort_by_key(&entries, sizeof(struct timeline_entry), thread_and_start, profile);
    return entries;
}
