/* report/analysis/contention.c: sums the tallies of locks by lock and line. */
#include "report/analysis/contention.h"

#include "base/bytes.h"
#include "report/model/lines.h"
#include "support/arena.h"
#include "support/message.h"

static void add_cost(struct lock_cost *sum, const struct lock_cost *cost)
{
    sum->count += cost->count;
    sum->unended_count += cost->unended_count;
    sum->sum_ns += cost->sum_ns;
    sum->longest_ns = max_u64(sum->longest_ns, cost->longest_ns);
}

static bool used_longer(const void *a, const void *b)
{
    return ((const struct lock_user *)a)->cost.sum_ns > ((const struct lock_user *)b)->cost.sum_ns;
}

static bool awaited_longer(const void *a, const void *b)
{
    return ((const struct contention *)a)->waits.sum_ns >
           ((const struct contention *)b)->waits.sum_ns;
}

static void add_tallies(const struct profile *profile, struct contention *contentions)
{
    struct vector own_levels = lines_own_levels(profile);
    struct table index = {0};
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        if (!tally->lock)
            continue;
        const struct lock_cost *cost =
            (const struct lock_cost *)profile->lock_costs.items + tally->lock - 1;
        struct contention *contention = &contentions[cost->lock];
        uint32_t own = ((const uint32_t *)own_levels.items)[tally->level];
        const struct profile_site *site = lines_site(profile, own ? own : tally->level);
        struct lock_user *user =
            PAIR_ITEM(&index, hash_mix(hash_mix(cost->is_hold, (uintptr_t)site->file), cost->lock),
                      (uint64_t)site->function << 32 | site->line,
                      cost->is_hold ? &contention->holders : &contention->waiters, struct lock_user,
                      .site = site);
        add_cost(&user->cost, cost);
        if (!cost->is_hold)
            add_cost(&contention->waits, cost);
    }
    table_free(&index);
    vector_free(&own_levels);
}

struct vector contentions_of(const struct profile *profile)
{
    if (!profile->locking.recording_count)
        fail("this recording holds no lock profile; make one with 'tickprof run --locks', or set "
             "TICKPROF_LOCKS=on for a linked program");
    struct vector list = {0};
    struct contention *contentions =
        must_extend(&list, profile->locks.count + 1, sizeof *contentions);
    add_tallies(profile, contentions);
    list.count = 0;
    for (size_t i = 0; i < profile->locks.count; i++) {
        struct contention contention = contentions[i];
        contention.lock = PROFILE_AT(profile, lock, i);
        need_memory(vector_sort(&contention.waiters, sizeof(struct lock_user), used_longer) &&
                    vector_sort(&contention.holders, sizeof(struct lock_user), used_longer));
        if (contention.waits.count)
            contentions[list.count++] = contention;
        else
            vector_free(&contention.holders);
    }
    need_memory(vector_sort(&list, sizeof *contentions, awaited_longer));
    return list;
}

void contentions_free(struct vector *contentions)
{
    FOR_EACH (struct contention, contention, contentions) {
        vector_free(&contention->waiters);
        vector_free(&contention->holders);
    }
    vector_free(contentions);
}

const char *lock_kind_name(uint32_t kind)
{
    static const char *const names[] = {
        "lock", [RECORD_CRITICAL_SECTION] = "critical section", [RECORD_SRW_LOCK] = "SRW lock",
        [RECORD_WIN32_MUTEX] = "Win32 mutex", [RECORD_PTHREAD_MUTEX] = "pthread mutex"};
    return names[kind < COUNT_OF(names) ? kind : 0];
}
