/* report/load/merge_locks.c: adds a recording's contended locks to the profile, and their waits
   and holds as tallies. */
#include "base/bytes.h"
#include "report/load/merge.h"
#include "support/arena.h"

#include <string.h>

/* winpthreads builds a condition variable from locks, which are seen where it is linked in. */
static bool is_in_condition_variable(const struct profile *profile, uint32_t node)
{
    for (; node; node = PROFILE_AT(profile, node, node)->parent) {
        const char *symbol =
            PROFILE_AT(profile, function, PROFILE_AT(profile, node, node)->function)->symbol;
        if (symbol && strstr(symbol, "pthread_cond_"))
            return true;
    }
    return false;
}

/* Locks of one name are one, in all recordings; but an address means nothing in another process. */
static uint32_t lock_number(const struct merge *merge, size_t index)
{
    struct profile *profile = merge->profile;
    const struct record_lock *record = recording_lock(merge->recording, index);
    struct profile_lock lock = ((const struct profile_lock *)merge->names->locks.items)[index];
    lock.kind = record->kind;
    lock.process_id = merge->recording->header->process_id;
    uint64_t scope = lock.module ? lock.module : (uint64_t)profile->recording_count << 32;
    const struct profile_lock *found =
        pair_item(&profile->lock_index, scope, hash_mix(hash_string(lock.name), lock.kind),
                  &profile->locks, &lock, sizeof lock);
    return (uint32_t)(found - (const struct profile_lock *)profile->locks.items);
}

static void add_tally(struct merge *merge, const struct record_lock_tally *record, uint32_t lock)
{
    struct profile *profile = merge->profile;
    struct profile_tally *tally =
        merge_backtrace(merge, record->thread, record->frame, record->phase, record->flags);
    struct lock_cost cost = {.lock = lock,
                             .is_hold = (record->flags & RECORD_LOCK_HELD) != 0,
                             .count = record->count,
                             .sum_ns = record->sum_ns,
                             .longest_ns = record->longest_ns};
    if (record->since_ns) {
        uint64_t ns =
            excess_u64(PROFILE_AT(profile, thread, tally->thread)->end_ns, record->since_ns);
        cost.sum_ns += ns;
        cost.longest_ns = max_u64(cost.longest_ns, ns);
        cost.unended_count = 1;
    }
    if (is_in_condition_variable(profile, tally->node)) {
        profile->tallies.count--;
        return;
    }
    *APPEND(&profile->lock_costs, struct lock_cost) = cost;
    tally->lock = (uint32_t)profile->lock_costs.count;
}

static void note_unseen_mutexes(struct profile_locking *locking, const struct recording *recording)
{
    for (size_t id = 1; id < recording->modules.count; id++) {
        const struct record_module *module = recording_module(recording, id);
        if (!module || !(module->flags & RECORD_MODULE_HAS_PTHREADS))
            continue;
        const char *name = record_module_name(module);
        if (!locking->unseen_module)
            locking->unseen_module = arena_format("%s", name);
        locking->has_more_unseen |= strcmp(name, locking->unseen_module) != 0;
    }
}

void merge_locks(struct merge *merge)
{
    const struct recording *recording = merge->recording;
    struct profile_locking *locking = &merge->profile->locking;
    struct table by_id = {0};
    if (!recording->locks)
        return;
    locking->recording_count++;
    locking->lost_waits += recording->locks->lost_waits;
    note_unseen_mutexes(locking, recording);
    for (size_t i = 0; i < recording->contended_locks.count; i++)
        *pair_value(&by_id, 0, recording_lock(recording, i)->id) = lock_number(merge, i) + 1;
    for (size_t i = 0; i < recording->lock_tallies.count; i++) {
        const struct record_lock_tally *record = recording_lock_tally(recording, i);
        uint32_t position = pair_find(&by_id, 0, record->lock);
        if (position && record->count)
            add_tally(merge, record, position - 1);
    }
    table_free(&by_id);
}
