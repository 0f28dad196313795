/* runtime/core/counters.c: the program's own counters, whose values are kept by thread. */
#include "runtime/core/counters.h"

#include "runtime/core/threads.h"

#define FIRST_SPACING_NS                                                     \
    (50 * MS) /* between a counter's values; doubles with each DOUBLING more \
               */

enum { DOUBLING = 1 << 15, MAX_DOUBLINGS = 24 };

uint64_t counters_read(const struct profiler *profiler, size_t index)
{
    uint64_t value = 0;
    for (const struct thread_state *state = threads_newest(profiler); state; state = state->older)
        value += read_steadily(&state->counters[index]);
    return value;
}

static bool record_name(struct profiler *profiler, uint32_t id, const char *name)
{
    struct record_counter counter = {.id = id};
    text_copy_field(counter.name, sizeof counter.name, name);
    return record_append_alone(&profiler->writer, RECORD_COUNTER, &counter, sizeof counter) != NULL;
}

/* The newest value is updated in place until it is far enough from the one before. */
static void record_value(struct profiler *profiler, uint32_t index, uint64_t now_ns)
{
    struct counter_history *history = &profiler->counter_history;
    struct record_counter_value *latest = history->latest[index];
    struct record_counter_value value = {index + 1, 0, now_ns, counters_read(profiler, index)};
    uint64_t spacing_ns = FIRST_SPACING_NS << min_u64(history->count / DOUBLING, MAX_DOUBLINGS);
    if (latest && latest->value == value.value)
        return;
    if (latest && now_ns < history->added_ns[index] + spacing_ns) {
        *latest = value;
        return;
    }
    history->stream.type = RECORD_COUNTER_VALUE;
    history->stream.record_bytes = sizeof value;
    history->latest[index] = record_append(&profiler->writer, &history->stream, &value);
    history->added_ns[index] = now_ns;
    history->count++;
}

void counters_record(struct profiler *profiler)
{
    struct counter_history *history = &profiler->counter_history;
    for (uint32_t i = 0; i < TICKPROF_MOST_COUNTERS; i++) {
        const char *name = __atomic_load_n(&profiler->api.counter_names[i], __ATOMIC_ACQUIRE);
        if (!name || (i == history->named_count && !record_name(profiler, i + 1, name)))
            return;
        history->named_count += i == history->named_count;
        record_value(profiler, i, profiler_elapsed_ns(profiler));
    }
}
