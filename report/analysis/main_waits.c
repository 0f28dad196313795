/* report/analysis/main_waits.c: sums the waits of the threads that matter, by line. */
#include "report/analysis/main_waits.h"

#include "base/bytes.h"
#include "report/model/keys.h"
#include "support/arena.h"

enum {
    MIN_ELAPSED_NS = 250000000,
    MIN_WORK_PERCENT = 2, /* of the elapsed time, for the busiest thread */
    MIN_WAIT_PERCENT = 10 /* likewise, for a line */
};

static uint32_t first_thread_of(const struct profile *profile,
                                const struct profile_process *process)
{
    uint32_t first = process->first_thread;
    for (uint32_t i = first; i < process->first_thread + process->thread_count; i++)
        if (PROFILE_AT(profile, thread, i)->start_ns < PROFILE_AT(profile, thread, first)->start_ns)
            first = i;
    return first;
}

/* A thread with a higher rank is listed first, and one of rank 0 not at all. */
static uint8_t *rank_threads(const struct profile *profile)
{
    uint8_t *ranks = arena_alloc(profile->threads.count);
    uint32_t busiest = 0;
    uint64_t most_ns = profile->elapsed_ns / 100 * MIN_WORK_PERCENT;
    for (uint32_t i = 1; i < profile->threads.count; i++) {
        uint64_t cpu_ns = row_amount(thread_row(profile, i), PART_SELF, MEASURE_CPU);
        busiest = cpu_ns > most_ns ? i : busiest;
        most_ns = max_u64(most_ns, cpu_ns);
    }
    ranks[busiest] = 1;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (process->thread_count)
            ranks[first_thread_of(profile, process)] = 2;
    return ranks;
}

static bool comes_first(const void *first, const void *second)
{
    const struct main_wait *a = first;
    const struct main_wait *b = second;
    return a->rank != b->rank ? a->rank > b->rank : a->waited_ns > b->waited_ns;
}

static bool is_at_same_line(const struct main_wait *a, const struct main_wait *b)
{
    return a->site.function == b->site.function && a->site.line == b->site.line &&
           a->call == b->call;
}

/* Returns a vector of main_wait, in order. */
static struct vector sum_by_line(const struct profile *profile)
{
    const uint8_t *ranks = rank_threads(profile);
    struct vector waits = {0};
    struct table index = {0};
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        uint64_t waited_ns = tally_amount(profile, tally, MEASURE_WAITED);
        if (!waited_ns || !tally->level || !ranks[tally->thread])
            continue;
        uint32_t owner = PROFILE_AT(profile, level, tally->level)->owner;
        const struct profile_site *site = level_site(profile, owner ? owner : tally->level);
        uint32_t *number = pair_value(&index, (uint64_t)tally->thread << 32 | tally->call,
                                      (uint64_t)site->function << 32 | site->line);
        struct main_wait *wait = *number ? (struct main_wait *)waits.items + *number - 1
                                         : APPEND(&waits, struct main_wait);
        *wait = (struct main_wait){tally->thread, *site, tally->call, ranks[tally->thread],
                                   wait->waited_ns + waited_ns}; /* NOLINT(*NullDereference) */
        *number = (uint32_t)(wait - (struct main_wait *)waits.items) + 1;
    }
    table_free(&index);
    need_memory(vector_sort(&waits, sizeof(struct main_wait), comes_first));
    return waits;
}

struct main_waits main_waits_find(const struct profile *profile)
{
    struct main_waits found = {0};
    uint64_t cpu_ns = excess_u64(profile->header.process_cpu_ns, profile->header.sampler_cpu_ns);
    if (profile->elapsed_ns < MIN_ELAPSED_NS || cpu_ns > profile->elapsed_ns / 2)
        return found;
    struct vector waits = sum_by_line(profile);
    uint64_t waited_ns = 0;
    FOR_EACH (const struct main_wait, wait, &waits) {
        bool is_new = found.count < MAX_MAIN_WAITS;
        for (size_t i = 0; i < found.count; i++)
            is_new &= !is_at_same_line(&found.items[i], wait);
        if (is_new &&
            (!found.count || percent_of(wait->waited_ns, profile->elapsed_ns) >= MIN_WAIT_PERCENT))
            found.items[found.count++] = *wait;
        waited_ns += wait->waited_ns;
    }
    vector_free(&waits);
    /* On a busy machine a program gets little CPU time even if it never waits. */
    return waited_ns > profile->elapsed_ns / 2 ? found : (struct main_waits){0};
}
