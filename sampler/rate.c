/* sampler/rate.c: the highest rate that holds threads up for at most 3% of their time. */
#include "sampler/rate.h"

#include "base/bytes.h"

#define SECOND_NS UINT64_C(1000000000)
#define ALLOWED_NS (SECOND_NS / 100 * 3) /* in each second */
#define BASE_PERIOD_NS (SECOND_NS / RECORD_BASE_RATE_HZ)
#define BASE_HOLD_NS (ALLOWED_NS / RECORD_BASE_RATE_HZ)

enum {
    MAX_RATE_HZ = 1000,
    BATCH_ROUNDS = 256,
    TIMELINE_SHARE = 8 /* the rate drops to 100 Hz once 1/N of the time axis is full */
};

static uint32_t rounded_down(uint64_t rate_hz)
{
    uint32_t bounded_hz = (uint32_t)min_u64(max_u64(rate_hz, RECORD_BASE_RATE_HZ), MAX_RATE_HZ);
    return bounded_hz - bounded_hz % RECORD_BASE_RATE_HZ;
}

static uint32_t affordable_hz(uint64_t hold_ns)
{
    return rounded_down(ALLOWED_NS / max_u64(hold_ns, 1));
}

/* How long a round holds a thread up: the length of one visit or, if that is more, one core's share
   of the whole round. The result is capped, so that one very slow round cannot outweigh the
   others. */
static uint64_t hold_ns_of(struct round_cost cost)
{
    if (cost.uses_workers)
        return BASE_HOLD_NS;
    return min_u64(max_u64(cost.visits_ns / cost.visits, cost.work_ns / cost.core_count),
                   BASE_HOLD_NS);
}

/* The first visits are slow because they fill caches, so the rate rises only after two cheap rounds
   in a row. */
static uint32_t rate_on_trial(struct rate_choice *choice, uint32_t rate_hz, uint64_t hold_ns)
{
    uint64_t before_ns = choice->trial_rounds++ ? choice->last_hold_ns : BASE_HOLD_NS;
    choice->last_hold_ns = hold_ns;
    return (uint32_t)max_u64(rate_hz, affordable_hz(max_u64(before_ns, hold_ns)));
}

/* Judges rounds in batches. A batch ends early, and the rate falls, once it has held threads up for
   longer than the whole batch may. The same happens if it has lasted too long, which means that the
   system's timer is too coarse for the rate. */
static uint32_t rate_after_trial(struct rate_batch *batch, uint32_t rate_hz, uint64_t hold_ns,
                                 uint64_t spacing_ns)
{
    batch->rounds++;
    batch->hold_ns += hold_ns;
    batch->spacing_ns += min_u64(spacing_ns, 2 * BASE_PERIOD_NS);
    uint64_t allowed_hz = rate_hz;
    if (batch->hold_ns * rate_hz > BATCH_ROUNDS * ALLOWED_NS)
        allowed_hz = affordable_hz((batch->hold_ns + batch->rounds - 1) / batch->rounds);
    else if (batch->spacing_ns * rate_hz > BATCH_ROUNDS * SECOND_NS / 4 * 5)
        allowed_hz = rounded_down(batch->rounds * SECOND_NS / batch->spacing_ns);
    else if (batch->rounds < BATCH_ROUNDS)
        return rate_hz;
    *batch = (struct rate_batch){0};
    return (uint32_t)allowed_hz;
}

void rate_note_round(struct rate_choice *choice, struct record_header *header,
                     const struct timeline *timeline, struct round_cost cost)
{
    if (!header->top_rate_hz)
        return;
    if (timeline->count >= timeline->fine_count / TIMELINE_SHARE) {
        header->rate_hz = RECORD_BASE_RATE_HZ;
        choice->trial_rounds = RECORD_TRIAL_ROUNDS;
    }
    if (!cost.visits && !cost.uses_workers)
        return;
    if (choice->trial_rounds < RECORD_TRIAL_ROUNDS)
        header->rate_hz = header->top_rate_hz =
            rate_on_trial(choice, header->rate_hz, hold_ns_of(cost));
    else
        header->rate_hz =
            rate_after_trial(&choice->batch, header->rate_hz, hold_ns_of(cost), cost.spacing_ns);
}
