/* report/model/moments.c: sums the moments of events that lie in a range of time. */
#include "report/model/moments.h"

#include "base/bytes.h"
#include "support/arena.h"

void moments_add(struct profile *profile, const struct profile_tally *tally,
                 struct profile_moment moment)
{
    if (!(profile->flags & PROFILE_MOMENTS) || !moment.amount)
        return;
    moment.slot = tally->slot;
    moment.thread = tally->thread;
    *APPEND(&profile->moments, struct profile_moment) = moment;
}

void moments_complete(struct profile *profile, size_t first_tally, size_t first_moment)
{
    if (!(profile->flags & PROFILE_MOMENTS) || first_tally == profile->tallies.count)
        return;
    uint32_t first_slot = tally_at(profile, first_tally)->slot;
    struct vector list = {0};
    uint64_t(*placed)[MEASURE_COUNT] =
        must_extend(&list, profile->slot_count - first_slot, sizeof *placed);
    for (size_t i = first_moment; i < profile->moments.count; i++) {
        const struct profile_moment *moment = PROFILE_AT(profile, moment, i);
        uint64_t *sum = &placed[moment->slot - first_slot][moment->measure];
        *sum = measure_combine(moment->measure, *sum, moment->ended.to_ns ? 0 : moment->amount);
    }
    for (size_t i = first_tally; i < profile->tallies.count; i++) {
        const struct profile_tally *tally = tally_at(profile, i);
        const struct profile_thread *thread = PROFILE_AT(profile, thread, tally->thread);
        FOR_EACH_MEASURE (measure) {
            uint64_t whole = tally_amount_in_any_module(profile, tally, measure);
            uint64_t rest = excess_u64(whole, placed[tally->slot - first_slot][measure]);
            moments_add(profile, tally,
                        (struct profile_moment){
                            .measure = measure,
                            .amount = rest && measures[measure].is_maximum ? whole : rest,
                            .when = {thread->start_ns, thread->end_ns}});
        }
    }
    vector_free(&list);
}

/* The part of an amount, spread over `when`, that lies before an edge. Raises *error_ns to how far
   the moments of those that this puts on the wrong side can be from the edge. */
static uint64_t part_before(uint64_t amount, struct time_range when, uint64_t edge_ns,
                            uint64_t *error_ns)
{
    if (edge_ns <= when.from_ns || edge_ns >= when.to_ns)
        return edge_ns > when.from_ns ? amount : 0;
    uint64_t passed_ns = edge_ns - when.from_ns;
    uint64_t length_ns = when.to_ns - when.from_ns;
    *error_ns = max_u64(*error_ns, max_u64(passed_ns, length_ns - passed_ns));
    return amount == length_ns ? passed_ns : scale_u64(amount, passed_ns, length_ns);
}

static uint64_t part_in(const struct profile_moment *moment, struct time_range range,
                        uint64_t *error_ns)
{
    uint64_t part = excess_u64(part_before(moment->amount, moment->when, range.to_ns, error_ns),
                               part_before(moment->amount, moment->when, range.from_ns, error_ns));
    /* The longest of several is not divided, as any of them may lie in the range. */
    if (measures[moment->measure].is_maximum && !moment->is_exact)
        return range.from_ns < moment->when.to_ns && range.to_ns > moment->when.from_ns
                   ? moment->amount
                   : 0;
    if (part && moment->ended.to_ns)
        part -= min_u64(part_before(part, moment->ended, range.to_ns, error_ns), part);
    return part;
}

void moments_select(struct profile *profile, struct time_range range)
{
    /* A recording's last moments may lie past its end, which may be a round behind. */
    range.from_ns = range.from_ns > profile->range.from_ns ? range.from_ns : 0;
    range.to_ns = range.to_ns < profile->range.to_ns ? range.to_ns : UINT64_MAX;
    FOR_EACH_MEASURE (measure)
        if (!measure_is_sampled(measure))
            vector_free(&profile->columns[measure]);
    FOR_EACH (const struct profile_moment, moment, &profile->moments) {
        struct profile_topic *topic = &profile->topics[measures[moment->measure].topic];
        if (topic->lacks_times)
            continue;
        uint32_t process = PROFILE_AT(profile, thread, moment->thread)->process;
        uint64_t start_ns = process_at(profile, process)->start_ns;
        struct time_range own = {excess_u64(range.from_ns, start_ns),
                                 excess_u64(range.to_ns, start_ns)};
        uint64_t part = part_in(moment, own, moment->is_exact ? &(uint64_t){0} : &topic->edge_ns);
        struct profile_tally tally = {.slot = moment->slot};
        tally_set(profile, &tally, moment->measure,
                  measure_combine(moment->measure, part,
                                  tally_amount_in_any_module(profile, &tally, moment->measure)));
    }
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        if (profile->topics[topic].lacks_times) {
            vector_free(&profile->topics[topic].losses);
            profile->topics[topic] = (struct profile_topic){.lacks_times = true};
        }
}

const char *moments_coarseness(const struct profile *profile, enum topic topic)
{
    enum { MS = 1000000 };
    uint64_t edge_ms = (profile->topics[topic].edge_ns + MS - 1) / MS;
    return edge_ms ? arena_format("the %s places what happened within %.3f s of the range's edge "
                                  "only roughly, and divides that in proportion",
                                  topics[topic].profile_name, seconds_of(edge_ms * MS))
                   : NULL;
}
