/* report/load/recent.c: makes a small recording of what has changed, and loads that. */
#include "report/load/recent.h"

#include "base/bytes.h"
#include "report/load/load.h"
#include "support/arena.h"

#include <string.h>

static void forget_oldest(struct recent *recent)
{
    vector_free(&recent->readings[0].costs);
    memmove(recent->readings, recent->readings + 1, --recent->count * sizeof *recent->readings);
}

void recent_read(struct recent *recent, const struct recording *recording)
{
    uint64_t reset_ns = process_reset_ns(recording);
    if (recent->count && reset_ns != recent->reset_ns) {
        while (recent->count)
            forget_oldest(recent);
        recent->readings[recent->count++] = (struct recent_reading){.end_ns = reset_ns};
    }
    if (recent->count == COUNT_OF(recent->readings))
        forget_oldest(recent);
    recent->reset_ns = reset_ns;
    struct recent_reading *reading = &recent->readings[recent->count++];
    *reading = (struct recent_reading){.end_ns = process_end_ns(recording)};
    struct times *costs = must_extend(&reading->costs, recording->tallies.count, sizeof *costs);
    for (size_t i = 0; i < recording->tallies.count; i++) {
        const struct record_tally *tally = recording_tally(recording, i);
        costs[i] = (struct times){tally->samples, tally->cpu_ns, .wall_ns = tally->wall_ns};
    }
}

static struct times cost_at(const struct recent_reading *reading, size_t position)
{
    return position < reading->costs.count ? ((const struct times *)reading->costs.items)[position]
                                           : (struct times){0};
}

/* Copies what `part` lacks of a stack, and returns its id there. `new_ids` is by the old ones. */
static uint32_t copy_stack(struct recording *part, const struct recording *whole, uint32_t *new_ids,
                           uint32_t innermost)
{
    uint32_t missing[RECORD_MAX_FRAMES];
    size_t count = 0;
    for (uint32_t id = innermost; id && !new_ids[id] && count < COUNT_OF(missing);
         id = recording_frame(whole, id)->caller)
        missing[count++] = id;
    while (count--) {
        struct record_frame *frame = arena_alloc(sizeof *frame);
        *frame = *recording_frame(whole, missing[count]);
        frame->caller = new_ids[frame->caller];
        new_ids[missing[count]] = (uint32_t)part->frames.count;
        *APPEND(&part->frames, const void *) = frame;
    }
    return new_ids[innermost];
}

static void copy_changes(struct recording *part, const struct recording *whole,
                         const struct recent_reading *oldest, const struct recent_reading *newest)
{
    uint32_t *new_ids = id_map_for(&whole->frames);
    const void **threads =
        (const void **)must_extend(&part->threads, whole->threads.count, sizeof *threads);
    APPEND(&part->frames, const void *);
    for (size_t i = 0; i < whole->tallies.count; i++) {
        struct times before = cost_at(oldest, i);
        struct times after = cost_at(newest, i);
        struct record_tally tally = *recording_tally(whole, i);
        tally.samples = excess_u64(after.samples, before.samples);
        tally.cpu_ns = excess_u64(after.cpu_ns, before.cpu_ns);
        tally.wall_ns = excess_u64(after.wall_ns, before.wall_ns);
        if (!tally.samples && !tally.cpu_ns && !tally.wall_ns)
            continue;
        /* Old samples in a counter keep more or less of their time as its cost is measured again.
         */
        if (tally.flags & RECORD_TALLY_COUNTING && !tally.samples)
            continue;
        /* A thread that is seldom found running has its new time divided over samples of long ago
           as well. The time is recent, but their stacks are not. */
        if (before.samples && !tally.samples && !tally.wall_ns)
            tally.frame = tally.flags = 0;
        tally.frame = copy_stack(part, whole, new_ids, tally.frame);
        if (tally.thread)
            threads[tally.thread] = recording_thread(whole, tally.thread);
        *APPEND(&part->tallies, const void *) =
            memcpy(arena_alloc(sizeof tally), &tally, sizeof tally);
    }
}

void recent_load(struct recent *recent, const struct input *input,
                 const struct selection *selection, struct profile *profile)
{
    const struct recording *whole = &input->recording;
    const struct recent_reading *oldest = &recent->readings[0];
    const struct recent_reading *newest = &recent->readings[recent->count - 1];
    struct input part = {.path = input->path,
                         .recording = {.header = whole->header,
                                       .modules = whole->modules,
                                       .phases = whole->phases,
                                       .named_functions = whole->named_functions,
                                       .build_ids = whole->build_ids,
                                       .process = whole->process}};
    copy_changes(&part.recording, whole, oldest, newest);
    profile_load_input(profile, &recent->namer, &part, selection);
    profile->elapsed_ns = excess_u64(newest->end_ns, oldest->end_ns);
    addresses_free(&part.names.addresses);
    vector_free(&part.recording.threads);
    vector_free(&part.recording.frames);
    vector_free(&part.recording.tallies);
}

void recent_free(struct recent *recent)
{
    while (recent->count)
        forget_oldest(recent);
    namer_free(&recent->namer);
}
