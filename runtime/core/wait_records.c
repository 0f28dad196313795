/* runtime/core/wait_records.c: keeps long waits singly, and sums the short ones. */
#include "runtime/core/wait_records.h"

#include "runtime/core/thread_tallies.h"

enum {
    /* With each step the shortest single wait doubles, and so does the span of a sum. */
    RECORDS_PER_STEP = 1 << 16,
    MOST_RECORDS = 16 * RECORDS_PER_STEP,
    MOST_STARTS = 1 << 18,
    SUM_SPAN_IN_SHORTEST = 100
};

static uint64_t shortest_ns(const struct waits_state *waits)
{
    return (uint64_t)FIRST_SHORTEST_WAIT_NS
           << __atomic_load_n(&waits->record_count, __ATOMIC_RELAXED) / RECORDS_PER_STEP;
}

static bool has_room(const struct waits_state *waits)
{
    return __atomic_load_n(&waits->record_count, __ATOMIC_RELAXED) < MOST_RECORDS;
}

static void count_record(struct waits_state *waits)
{
    if (__atomic_add_fetch(&waits->record_count, 1, __ATOMIC_RELAXED) % RECORDS_PER_STEP == 0)
        waits->record->shortest_ns = shortest_ns(waits);
}

static struct record_wait *append(struct thread_state *state, const struct record_wait *wait)
{
    return record_append(&state->profiler->writer, &state->tallies->of_kind[WAIT_SUMS].stream,
                         wait);
}

/* The outcome goes last, as a reader goes by that. */
static void rewrite(struct record_wait *record, struct record_wait wait)
{
    uint16_t outcome = wait.outcome;
    wait.outcome = record->outcome;
    *record = wait;
    __atomic_store_n(&record->outcome, outcome, __ATOMIC_RELEASE);
}

struct under_way wait_records_begin(struct thread_state *state, struct record_wait *wait)
{
    struct thread_tallies *tallies = thread_tallies_of(state);
    if (!tallies)
        return (struct under_way){0};
    struct record_wait *record = tallies->spare_wait;
    wait->thread = tallies->thread;
    tallies->spare_wait = NULL;
    if (record)
        rewrite(record, *wait);
    else
        record = append(state, wait);
    return record ? under_way_begin(state, UNDER_WAY_WAIT, record) : (struct under_way){0};
}

static bool keep_singly(struct thread_state *state, struct record_wait *record,
                        const struct record_wait *wait)
{
    if (record)
        rewrite(record, *wait);
    else if (!append(state, wait))
        return false;
    count_record(&state->profiler->waits);
    state->tallies->wait_sums_end_ns = 0;
    return true;
}

static bool add_to_sum(struct thread_state *state, const struct record_wait *wait)
{
    struct waits_state *waits = &state->profiler->waits;
    struct thread_tallies *tallies = state->tallies;
    if (wait->start_ns >= tallies->wait_sums_end_ns) {
        table_clear(&tallies->of_kind[WAIT_SUMS].index);
        tallies->wait_sums_end_ns = wait->start_ns + SUM_SPAN_IN_SHORTEST * shortest_ns(waits);
    }
    struct record_wait wanted = *wait;
    wanted.flags |= RECORD_WAIT_SUMMED;
    wanted.count = 0;
    wanted.waited_ns = 0;
    struct record_wait *sum = thread_tally(state, WAIT_SUMS, &wanted);
    if (!sum)
        return false;
    if (!sum->count++)
        count_record(waits);
    sum->end_ns = wait->end_ns;
    sum->wake_ns = wait->wake_ns;
    sum->waited_ns += wait->waited_ns;
    return true;
}

void wait_records_end(struct thread_state *state, struct under_way open, struct record_wait *wait)
{
    struct waits_state *waits = &state->profiler->waits;
    struct record_wait *record = open.record ? under_way_end(state, UNDER_WAY_WAIT, &open) : NULL;
    struct thread_tallies *tallies = thread_tallies_of(state);
    /* A reset that had no room to carry the record has retired it. */
    if (!tallies || (record == open.record && open.generation != tallies->generation))
        record = NULL;
    bool is_wanted = wait->outcome != RECORD_WAIT_UNUSED;
    bool can_keep = is_wanted && tallies && has_room(waits);
    bool is_single = can_keep && wait->waited_ns >= shortest_ns(waits);
    wait->thread = tallies ? tallies->thread : 0;
    if (record && !is_single) {
        __atomic_store_n(&record->outcome, RECORD_WAIT_UNUSED, __ATOMIC_RELEASE);
        tallies->spare_wait = record;
    }
    bool is_kept =
        is_single ? keep_singly(state, record, wait) : can_keep && add_to_sum(state, wait);
    if (is_wanted && !is_kept) {
        record_count(&waits->record->lost_waits, 1);
        record_count(&waits->record->lost_ns, wait->waited_ns);
    }
}

void wait_records_add_start(struct thread_state *state, struct record_start *start)
{
    struct waits_state *waits = &state->profiler->waits;
    struct thread_tallies *tallies = thread_tallies_of(state);
    start->thread = tallies ? tallies->thread : 0;
    if (tallies && __atomic_load_n(&waits->start_count, __ATOMIC_RELAXED) < MOST_STARTS &&
        record_append(&state->profiler->writer, &tallies->of_kind[STARTS].stream, start))
        __atomic_add_fetch(&waits->start_count, 1, __ATOMIC_RELAXED);
    else
        record_count(&waits->record->lost_starts, 1);
}
