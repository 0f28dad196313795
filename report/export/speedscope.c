/* report/export/speedscope.c: speedscope's JSON, with a sampled profile to a thread. */
#include "report/export/export.h"
#include "report/export/frames.h"
#include "support/arena.h"
#include "support/escape.h"

#include <inttypes.h>

static void add_frames(struct text *out, const struct frames *frames)
{
    for (uint32_t i = 0; i < frames->count; i++) {
        const struct profile_function *function = frames_function(frames, i);
        text_add(out, i ? ",\n{\"name\":" : "\n{\"name\":");
        escape_add_json(out, frames->names[i]);
        if (function->file) {
            text_add(out, ",\"file\":");
            escape_add_json(out, function->file);
        }
        if (function->line)
            text_printf(out, ",\"line\":%" PRIu32, function->line);
        text_add(out, "}");
    }
}

static void add_thread(struct text *out, struct frames *frames, const struct profile_tally *tallies,
                       size_t count, bool wall)
{
    uint64_t sum_ns = 0;
    text_add(out, "\n{\"type\":\"sampled\",\"unit\":\"nanoseconds\",\"name\":");
    escape_add_json(out,
                    count ? frames_thread_name(frames->profile, tallies->thread) : "no samples");
    text_add(out, ",\"samples\":[");
    for (size_t i = 0; i < count && !out->failed; i++) {
        const uint32_t *stack = frames_walk(frames, &tallies[i], true);
        text_add(out, i ? ",\n[" : "\n[");
        for (size_t depth = 0; depth < frames->stack.count; depth++) {
            text_add(out, depth ? "," : "");
            text_add_number(out, stack[depth]);
        }
        text_add(out, "]");
    }
    text_add(out, "],\n\"weights\":[");
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? "," : "");
        text_add_number(out, cost_ns(tallies[i].cost, wall));
        sum_ns += cost_ns(tallies[i].cost, wall);
    }
    text_printf(out, "],\"startValue\":0,\"endValue\":%" PRIu64 "}", sum_ns);
}

/* Returns the position of the profile with the most time, which the viewer opens first. */
static size_t add_threads(struct text *out, struct frames *frames, bool wall)
{
    struct vector merged = frames_in_order(frames->profile, wall);
    frames_check_size(frames, &merged, NULL);
    const struct profile_tally *tallies = merged.items;
    size_t count = merged.count;
    size_t busiest = 0;
    uint64_t max_ns = 0;
    for (size_t start = 0, end = 0, position = 0; start < count; start = end, position++) {
        uint64_t ns = 0;
        while (end < count && tallies[end].thread == tallies[start].thread)
            ns += cost_ns(tallies[end++].cost, wall);
        if (ns > max_ns) {
            max_ns = ns;
            busiest = position;
        }
        text_add(out, start ? "," : "");
        add_thread(out, frames, &tallies[start], end - start, wall);
    }
    if (!count) /* the viewer refuses a file with no profile */
        add_thread(out, frames, NULL, 0, wall);
    vector_free(&merged);
    return busiest;
}

void speedscope_export(struct text *out, const struct profile *profile, bool wall)
{
    struct frames frames = frames_open(profile);
    text_add(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
                  "\"exporter\":\"tickprof\",\"name\":");
    escape_add_json(out, frames_title(profile, wall));
    text_add(out, ",\n\"shared\":{\"frames\":[");
    add_frames(out, &frames);
    text_add(out, "]},\n\"profiles\":[");
    size_t busiest = add_threads(out, &frames, wall);
    text_printf(out, "],\n\"activeProfileIndex\":%zu}\n", busiest);
    frames_close(&frames);
}
