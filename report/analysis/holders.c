/* report/analysis/holders.c: finds the part of each hold that samples inside it stand for. */
#include "report/analysis/holders.h"

#include "base/search.h"
#include "support/arena.h"

/* A thread is sampled a little after the moment that the sample is given. */
#define LATENESS_NS UINT64_C(1000000)

struct hold {
    uint32_t slot;
    uint64_t held_ns;
    struct stretch known; /* may be empty */
};

struct moment {
    uint32_t thread;
    uint64_t ns;
};

static bool moment_before(const void *first, const void *second)
{
    const struct moment *a = first;
    const struct moment *b = second;
    return a->thread != b->thread ? a->thread < b->thread : a->ns < b->ns;
}

/* An interval ends with a sample. */
static struct vector sample_moments(const struct profile *profile)
{
    struct vector moments = {0};
    FOR_EACH (const struct profile_tally, tally, &profile->tallies) {
        for (uint32_t i = 0; i < tally->interval_count; i++) {
            const struct profile_interval *interval =
                PROFILE_AT(profile, interval, tally->first_interval + i);
            if (!interval->is_summary && node_function(profile, tally->node)->module)
                *APPEND(&moments, struct moment) =
                    (struct moment){tally->thread, interval->start_ns + interval->length_ns};
        }
    }
    need_memory(vector_sort(&moments, sizeof(struct moment), moment_before));
    return moments;
}

/* The thread's last one before `limit`, or 0. */
static uint64_t last_sample_ns(const struct vector *moments, struct moment limit)
{
    const struct moment *list = moments->items;
    size_t count = COUNT_WHILE(i, moments->count, moment_before(&list[i], &limit));
    return count && list[count - 1].thread == limit.thread ? list[count - 1].ns : 0;
}

static uint64_t period_of(const struct profile *profile, uint32_t thread)
{
    return process_at(profile, PROFILE_AT(profile, thread, thread)->process)->period_ns;
}

/* A sample stands for the time before it, so the end of a hold belongs to one that was taken after
   the release, and says nothing of the hold. */
static struct stretch known_part(const struct profile *profile, const struct vector *moments,
                                 struct stretch hold)
{
    struct moment limit = {hold.thread, excess_u64(hold.range.to_ns, LATENESS_NS)};
    uint64_t end_ns = max_u64(last_sample_ns(moments, limit),
                              excess_u64(limit.ns, 2 * period_of(profile, hold.thread)));
    hold.range.to_ns = end_ns > hold.range.from_ns + RECORD_STEP_NS ? end_ns : hold.range.from_ns;
    return hold;
}

struct holders holders_open(const struct profile *profile)
{
    struct holders holders = {.samples = busy_index_open(profile)};
    struct vector moments = sample_moments(profile);
    FOR_EACH (const struct profile_lock_interval, interval, &profile->lock_intervals)
        if (interval->is_hold && !interval->is_summary)
            *APPEND(&holders.holds, struct hold) = (struct hold){
                interval->slot, interval->range.to_ns - interval->range.from_ns,
                known_part(profile, &moments, (struct stretch){interval->thread, interval->range})};
    vector_free(&moments);
    return holders;
}

void holders_free(struct holders *holders)
{
    busy_index_free(&holders->samples);
    vector_free(&holders->holds);
}

struct row_holds {
    struct vector stretches;
    uint64_t held_ns;
    uint64_t brief_ns; /* of that, in holds that no sample can be placed in */
};

/* One sample may have come late, and a few long holds do not speak for many brief ones. */
static struct busy busy_of(const struct holders *holders, const struct row_holds *row)
{
    const struct stretch *stretches = row->stretches.items;
    if (!row->stretches.count || row->brief_ns > row->held_ns / 2)
        return (struct busy){0};
    struct busy busy = busy_in(&holders->samples, stretches, row->stretches.count);
    return busy.sampled_ns >= period_of(holders->samples.profile, stretches->thread)
               ? busy
               : (struct busy){0};
}

struct vector holders_busy(const struct holders *holders, const struct groups *groups)
{
    const struct profile *profile = groups->profile;
    struct vector slots = {0};
    uint32_t *rows_by_slot = must_extend(&slots, (size_t)profile->slot_count + 1, sizeof(uint32_t));
    for (size_t i = 0; i < profile->tallies.count; i++)
        if (tally_amount(profile, tally_at(profile, i), MEASURE_HOLD))
            rows_by_slot[tally_at(profile, i)->slot] =
                place_at(groups, ((const uint32_t *)groups->leaves.items)[i])->row;
    struct vector list = {0};
    struct row_holds *rows = must_extend(&list, groups->rows.count, sizeof *rows);
    FOR_EACH (const struct hold, hold, &holders->holds) {
        uint64_t start_ns = hold->known.range.from_ns;
        if (!range_overlap_ns((struct time_range){start_ns, start_ns + hold->held_ns},
                              profile->range))
            continue;
        struct row_holds *row = &rows[rows_by_slot[hold->slot]];
        row->held_ns += hold->held_ns;
        row->brief_ns += hold->held_ns <= LATENESS_NS + RECORD_STEP_NS ? hold->held_ns : 0;
        if (row != rows && hold->known.range.to_ns > hold->known.range.from_ns)
            *APPEND(&row->stretches, struct stretch) = hold->known;
    }
    struct vector busy = {0};
    FOR_EACH (struct row_holds, row, &list) {
        *APPEND(&busy, struct busy) = busy_of(holders, row);
        vector_free(&row->stretches);
    }
    vector_free(&list);
    vector_free(&slots);
    return busy;
}
