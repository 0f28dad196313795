/* report/load/merge_locks.c: adds a recording's contended locks to the profile, and their waits
   and holds as tallies. */
#include "base/bytes.h"
#include "base/text.h"
#include "report/load/merge.h"
#include "report/model/moments.h"
#include "support/arena.h"

#include <string.h>

#define UNNAMED "[unnamed]"

/* winpthreads builds a condition variable from locks, which are seen where it is linked in. */
static bool is_in_condition_variable(const struct profile *profile, uint32_t node)
{
    for (; node; node = PROFILE_AT(profile, node, node)->parent) {
        const char *symbol = node_function(profile, node)->symbol;
        if (symbol && strstr(symbol, "pthread_cond_"))
            return true;
    }
    return false;
}

/* The name in the source, from that of the variable which GCC, clang or MSVC made for it. */
static const char *critical_name(const char *symbol)
{
    static const char *const marks[] = {"gomp_critical_user_", "$vcomp$critsect$"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        const char *mark = strstr(symbol, marks[i]);
        if (!mark)
            continue;
        const char *name = mark + strlen(marks[i]);
        size_t length = strcspn(name, ".");
        return length ? arena_string(name, length) : UNNAMED;
    }
    return symbol;
}

static const char *kind_name(uint32_t kind)
{
    static const char *const names[] = {"lock",
                                        [RECORD_CRITICAL_SECTION] = "critical section",
                                        [RECORD_SRW_LOCK] = "SRW lock",
                                        [RECORD_WIN32_MUTEX] = "Win32 mutex",
                                        [RECORD_PTHREAD_MUTEX] = "pthread mutex",
                                        [RECORD_PTHREAD_RWLOCK] = "pthread rwlock",
                                        [RECORD_OPENMP_LOCK] = "OpenMP lock",
                                        [RECORD_OPENMP_CRITICAL] = "OpenMP critical",
                                        [RECORD_OPENMP_UNNAMED_CRITICAL] = "OpenMP critical"};
    return names[kind < COUNT_OF(names) ? kind : 0];
}

/* A variable of one build is one lock in all recordings, but an address means nothing in another
   process. */
static uint32_t lock_number(const struct merge *merge, size_t index)
{
    struct profile *profile = merge->profile;
    const struct record_lock *record = recording_lock(merge->recording, index);
    struct profile_lock lock = ((const struct profile_lock *)merge->names->locks.items)[index];
    lock.kind = kind_name(record->kind);
    if (record->kind == RECORD_OPENMP_CRITICAL)
        lock.name = critical_name(lock.name);
    else if (record->kind == RECORD_OPENMP_UNNAMED_CRITICAL)
        lock.name = UNNAMED;
    lock.process_id = merge->recording->header->process_id;
    uint64_t scope = lock.module ? lock.module : (uint64_t)profile->recording_count << 32;
    const struct profile_lock *found =
        pair_item(&profile->lock_index, hash_mix(scope, record->kind),
                  lock.module ? lock.rva : record->address, &profile->locks, &lock, sizeof lock);
    return (uint32_t)(found - (const struct profile_lock *)profile->locks.items);
}

static bool is_single(const struct record_lock_interval *interval)
{
    return interval->count == 1 && interval->sum_ns == interval->end_ns - interval->start_ns;
}

/* One wait or hold counts where it began, and its time where that passed. */
static void add_moments(struct profile *profile, const struct profile_tally *tally,
                        const struct record_lock_interval *part)
{
    bool is_hold = part->flags & RECORD_LOCK_HELD;
    struct profile_moment moment = {.measure = is_hold ? MEASURE_HOLD : MEASURE_LOCK_WAIT,
                                    .is_exact = is_single(part),
                                    .amount = part->sum_ns,
                                    .when = {part->start_ns, part->end_ns}};
    moments_add(profile, tally, moment);
    moment.measure = is_hold ? MEASURE_LONGEST_HOLD : MEASURE_LONGEST_LOCK_WAIT;
    moment.amount = part->longest_ns;
    moments_add(profile, tally, moment);
    moment.measure = is_hold ? MEASURE_HOLDS : MEASURE_LOCK_WAITS;
    moment.amount = part->count;
    moment.when.to_ns = moment.is_exact ? part->start_ns : part->end_ns;
    moments_add(profile, tally, moment);
}

/* Returns whether it counts as contention. */
static bool add_tally(struct merge *merge, const struct record_lock_tally *record, uint32_t lock)
{
    struct profile *profile = merge->profile;
    if ((record->since_ns && merge_ended_before_reset(merge, record->thread)) ||
        is_in_condition_variable(
            profile,
            merge->stacks[recording_backtrace_frame(merge->recording, record->frame)].node))
        return false;
    struct profile_tally *tally =
        merge_backtrace(merge, record->thread, record->frame, record->phase, record->flags);
    bool is_hold = record->flags & RECORD_LOCK_HELD;
    uint64_t end_ns = PROFILE_AT(profile, thread, tally->thread)->end_ns;
    uint64_t unended_ns = record->since_ns ? excess_u64(end_ns, record->since_ns) : 0;
    tally->lock = lock;
    tally_set(profile, tally, is_hold ? MEASURE_HOLDS : MEASURE_LOCK_WAITS, record->count);
    tally_set(profile, tally, is_hold ? MEASURE_HOLD : MEASURE_LOCK_WAIT,
              record->sum_ns + unended_ns);
    tally_set(profile, tally, is_hold ? MEASURE_LONGEST_HOLD : MEASURE_LONGEST_LOCK_WAIT,
              max_u64(record->longest_ns, unended_ns));
    tally_set(profile, tally, MEASURE_UNENDED_LOCK_WAITS, record->since_ns && !is_hold);
    if (!record->since_ns || is_hold)
        return true;
    add_moments(profile, tally,
                &(struct record_lock_interval){.start_ns = record->since_ns,
                                               .end_ns = record->since_ns + unended_ns,
                                               .count = 1,
                                               .sum_ns = unended_ns,
                                               .longest_ns = unended_ns});
    moments_add(profile, tally,
                (struct profile_moment){.measure = MEASURE_UNENDED_LOCK_WAITS,
                                        .amount = 1,
                                        .when = {record->since_ns, record->since_ns}});
    return true;
}

/* Finds a tally's position + 1 by the fields that its intervals repeat. */
#define TALLY_KEY(record)                                                                       \
    hash_mix(hash_mix(0, (uint64_t)(record)->thread << 32 | (record)->phase), (record)->flags), \
        (uint64_t)(record)->frame << 32 | (record)->lock

/* They are on the recording's own time axis until `finish`. */
static void add_intervals(const struct merge *merge, struct table *positions)
{
    struct profile *profile = merge->profile;
    for (size_t i = 0; i < merge->recording->lock_intervals.count; i++) {
        const struct record_lock_interval *record =
            recording_item(&merge->recording->lock_intervals, i);
        uint32_t position = pair_find(positions, TALLY_KEY(record));
        if (!position)
            continue;
        const struct profile_tally *tally = tally_at(profile, position - 1);
        *APPEND(&profile->lock_intervals, struct profile_lock_interval) =
            (struct profile_lock_interval){tally->slot,
                                           tally->thread,
                                           {record->start_ns, record->end_ns},
                                           .is_hold = record->flags & RECORD_LOCK_HELD,
                                           .is_summary = !is_single(record)};
        add_moments(profile, tally, record);
    }
}

/* The waits come first, because a hold counts only if its lock has a wait that does. */
static void add_tallies(struct merge *merge)
{
    const struct recording *recording = merge->recording;
    struct table by_id = {0};
    struct table awaited = {0};
    struct table positions = {0};
    size_t first_tally = merge->profile->tallies.count;
    size_t first_moment = merge->profile->moments.count;
    for (uint32_t i = 0; i < recording->contended_locks.count; i++)
        *pair_value(&by_id, 0, recording_lock(recording, i)->id) = lock_number(merge, i);
    for (uint32_t held = 0; held <= RECORD_LOCK_HELD; held += RECORD_LOCK_HELD) {
        for (size_t i = 0; i < recording->lock_tallies.count; i++) {
            const struct record_lock_tally *record = recording_lock_tally(recording, i);
            uint32_t lock = pair_find(&by_id, 0, record->lock);
            if (!lock || !record->count || (record->flags & RECORD_LOCK_HELD) != held ||
                (held && !pair_find(&awaited, 0, lock)) || !add_tally(merge, record, lock))
                continue;
            *pair_value(&awaited, 0, lock) = 1;
            merge->profile->topics[TOPIC_LOCKS].lacks_times |=
                record->sum_ns && !recording->lock_intervals.count;
            *pair_value(&positions, TALLY_KEY(record)) = (uint32_t)merge->profile->tallies.count;
        }
    }
    if (merge->profile->flags & PROFILE_TIMELINE)
        add_intervals(merge, &positions);
    moments_complete(merge->profile, first_tally, first_moment);
    table_free(&positions);
    table_free(&by_id);
    table_free(&awaited);
}

static bool load(struct merge *merge)
{
    if (!merge->recording->locks)
        return false;
    merge_loss(merge, TOPIC_LOCKS,
               (struct profile_loss){"lost_waits", "waits, for lack of room",
                                     merge->recording->locks->lost_waits, true});
    add_tallies(merge);
    const char *first = NULL;
    bool has_more = false;
    for (size_t id = 1; id < merge->recording->modules.count; id++) {
        const struct record_module *module = recording_module(merge->recording, id);
        if (!module || !(module->flags & RECORD_MODULE_HAS_PTHREADS))
            continue;
        first = first ? first : record_module_name(module);
        has_more |= strcmp(first, record_module_name(module)) != 0;
    }
    const char **unseen = &merge->profile->topics[TOPIC_LOCKS].unseen;
    if (first && !*unseen)
        *unseen = arena_format(
            "winpthreads is linked statically into %s%s, so its pthread locks, std::shared_mutex "
            "and "
            "std::mutex cannot be seen; link without -static, or see --wall and --stalls",
            first, has_more ? " and others" : "");
    return true;
}

static void finish(struct profile *profile)
{
    FOR_EACH (struct profile_lock_interval, interval, &profile->lock_intervals) {
        uint32_t process = PROFILE_AT(profile, thread, interval->thread)->process;
        interval->range.from_ns += process_at(profile, process)->start_ns;
        interval->range.to_ns += process_at(profile, process)->start_ns;
    }
}

const struct topic_loader locks_loader = {TOPIC_LOCKS, load, finish};
