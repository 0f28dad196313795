/* report/load/wall_time.c: a tally's wall-clock time is its CPU time plus its time off a core.

   A thread's clocks give both sums exactly, so the samples need only say where it was while off a
   core. Taken alone they would be worse: a sampler that waits for a core sees short bursts too
   seldom, and at best a hundred samples leave an error of a tenth. */
#include "report/load/wall_time.h"

#include "base/bytes.h"
#include "support/arena.h"

enum { STANDARD_ERRORS = 3 };

struct thread_sums {
    uint64_t wall_ns, cpu_ns;
    struct times busy;        /* of the tallies that were mostly on a core */
    uint64_t busy_surplus_ns; /* their wall-clock time beyond their CPU time */
    uint64_t other_surplus_ns;
    uint64_t wait_count; /* on the time axis */
    bool counts_busy_surplus;
    uint64_t surplus_ns, off_core_ns; /* what is left to go through, and to give out */
};

static bool is_busy(struct times times)
{
    return times.cpu_ns && times.cpu_ns >= times.wall_ns / 2;
}

/* Whether the busy code was sampled more often than its CPU time and chance explain, as it is when
   the thread queues for a core. */
static bool was_off_core_while_busy(const struct thread_sums *sums)
{
    double excess = (double)excess_u64(sums->busy.wall_ns, sums->busy.cpu_ns);
    double wall = (double)sums->busy.wall_ns;
    double variance = wall * wall / (double)max_u64(sums->busy.samples, 1) *
                      (1 - wall / (double)max_u64(sums->wall_ns, 1));
    /* Between a few long waits, only the samples at their ends are a matter of chance. */
    double period = wall / (double)max_u64(sums->busy.samples, 1);
    double at_ends = 2 * (double)sums->wait_count * period * period;
    variance = sums->wait_count && at_ends < variance ? at_ends : variance;
    return !sums->other_surplus_ns ||
           excess * excess > STANDARD_ERRORS * STANDARD_ERRORS * variance;
}

/* A coarse axis does not hold every wait. */
static void count_waits(struct thread_sums *threads, const struct profile *profile,
                        const struct recording *recording, const uint32_t *positions)
{
    if (recording->header->group_samples)
        return;
    FOR_EACH (const struct record_array, array, &recording->intervals) {
        for (size_t i = 0; i < array->count; i++) {
            const struct record_interval interval =
                *(const struct record_interval *)record_array_item(array, i);
            size_t tally = interval.tally;
            if (interval.kind == RECORD_WAIT && tally && tally <= recording->tallies.count &&
                positions[tally - 1])
                threads[tally_at(profile, positions[tally - 1] - 1)->thread].wait_count++;
        }
    }
}

void wall_time_correct(struct profile *profile, size_t first, const struct recording *recording,
                       const uint32_t *positions)
{
    struct profile_tally *tallies = profile->tallies.items;
    struct vector list = {0};
    struct thread_sums *threads = must_extend(&list, profile->threads.count, sizeof *threads);
    for (size_t i = first; i < profile->tallies.count; i++) {
        struct times times = tally_times(profile, &tallies[i]);
        struct thread_sums *sums = &threads[tallies[i].thread];
        sums->wall_ns += times.wall_ns;
        sums->cpu_ns += times.cpu_ns;
        if (is_busy(times))
            times_add(&sums->busy, times);
        *(is_busy(times) ? &sums->busy_surplus_ns : &sums->other_surplus_ns) +=
            excess_u64(times.wall_ns, times.cpu_ns);
    }
    count_waits(threads, profile, recording, positions);
    FOR_EACH (struct thread_sums, sums, &list) {
        sums->counts_busy_surplus = was_off_core_while_busy(sums);
        sums->surplus_ns =
            sums->other_surplus_ns + (sums->counts_busy_surplus ? sums->busy_surplus_ns : 0);
        sums->off_core_ns = excess_u64(sums->wall_ns, sums->cpu_ns);
    }
    for (size_t i = first; i < profile->tallies.count; i++) {
        struct times times = tally_times(profile, &tallies[i]);
        struct thread_sums *sums = &threads[tallies[i].thread];
        uint64_t surplus_ns = is_busy(times) && !sums->counts_busy_surplus
                                  ? 0
                                  : excess_u64(times.wall_ns, times.cpu_ns);
        uint64_t off_core_ns =
            surplus_ns ? scale_u64(sums->off_core_ns, surplus_ns, sums->surplus_ns) : 0;
        sums->surplus_ns -= surplus_ns;
        sums->off_core_ns -= off_core_ns;
        tally_set(profile, &tallies[i], MEASURE_WALL, times.cpu_ns + off_core_ns);
    }
    vector_free(&list);
}
