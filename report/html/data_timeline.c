/* report/html/data_timeline.c: a profile's intervals, moments and counters, for the page. */
#include "base/bytes.h"
#include "report/html/data.h"
#include "report/model/moments.h"
#include "report/views/waits_view.h"
#include "support/arena.h"

enum { DIGIT_BITS = 5, GOES_ON = 1 << DIGIT_BITS, MAX_DIGITS = 64 / DIGIT_BITS + 1 };

/* A string of Base64 VLQs, the signed numbers of source maps, on its way into the JSON. */
struct digits {
    struct text *out;
    size_t count;
    char waiting[4096];
};

static void open_digits(struct digits *digits, struct text *out, const char *key)
{
    digits->out = out;
    digits->count = 0;
    json_literal(out, key, "\"");
}

static void flush_digits(struct digits *digits)
{
    text_add_bytes(digits->out, digits->waiting, digits->count);
    digits->count = 0;
}

static void close_digits(struct digits *digits)
{
    flush_digits(digits);
    text_add(digits->out, "\"");
}

/* Adds `value - base`. */
static inline void add_difference(struct digits *digits, uint64_t value, uint64_t base)
{
    static const char letters[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (digits->count > sizeof digits->waiting - MAX_DIGITS)
        flush_digits(digits);
    size_t count = digits->count;
    uint64_t rest = value < base ? (base - value) << 1 | 1 : (value - base) << 1;
    for (; rest >= GOES_ON; rest >>= DIGIT_BITS)
        digits->waiting[count++] = letters[GOES_ON + rest % GOES_ON];
    digits->waiting[count++] = letters[rest];
    digits->count = count;
}

/* `positions` are those of the page's tallies; see html_run_positions. */
static void add_intervals(struct text *out, const struct profile *profile,
                          const uint32_t *positions)
{
    struct vector entries = timeline_in_order(profile);
    json_count(out, "count", entries.count);
    struct digits digits;
    open_digits(&digits, out, "intervals");
    uint64_t end_ns = 0;
    FOR_EACH (const struct timeline_entry, entry, &entries) {
        timeline_prefetch(profile, &entries, entry);
        struct profile_interval part = timeline_part(profile, *entry);
        add_difference(&digits, positions[tally_at(profile, entry->tally)->slot], 1);
        add_difference(&digits, part.start_ns, end_ns);
        add_difference(&digits, part.length_ns, 0);
        add_difference(&digits, part.times.cpu_ns, part.length_ns);
        add_difference(&digits, part.times.wall_ns, part.length_ns);
        add_difference(&digits, part.times.kernel_ns, 0);
        end_ns = part.start_ns + part.length_ns;
    }
    close_digits(&digits);
    vector_free(&entries);
}

static void add_path(struct text *out, const struct profile *path, const uint32_t *positions)
{
    struct text heading = {0};
    waits_heading(&heading, path);
    if (path_warning(path->waits))
        text_printf(&heading, "Warning:  %s\n", path_warning(path->waits));
    json_open(out, "path", '{');
    json_string(out, "heading", arena_take(&heading));
    add_intervals(out, path, positions);
    json_close(out, '}');
}

static void add_moments_of(struct text *out, const struct profile *profile, enum measure measure,
                           const uint32_t *positions)
{
    struct digits digits;
    size_t count = 0;
    json_open(out, measures[measure].id, '{');
    open_digits(&digits, out, "digits");
    FOR_EACH (const struct profile_moment, moment, &profile->moments) {
        uint32_t position = positions[moment->slot];
        if (moment->measure != measure || !position ||
            !tally_counts(tally_at(profile, position - 1), measure))
            continue;
        uint32_t process = PROFILE_AT(profile, thread, moment->thread)->process;
        add_difference(&digits, position, 1);
        add_difference(&digits, moment->amount, 0);
        add_difference(&digits, moment->is_exact | (moment->ended.to_ns ? 2U : 0U), 0);
        add_difference(&digits, process_at(profile, process)->start_ns + moment->when.from_ns, 0);
        add_difference(&digits, moment->when.to_ns, moment->when.from_ns);
        if (moment->ended.to_ns) {
            add_difference(&digits, moment->ended.from_ns, moment->when.from_ns);
            add_difference(&digits, moment->ended.to_ns, moment->ended.from_ns);
        }
        count++;
    }
    close_digits(&digits);
    json_count(out, "count", count);
    json_close(out, '}');
}

/* Of the measures that a range divides although they are not sampled. */
static void add_moments(struct text *out, const struct profile *profile, const uint32_t *positions)
{
    bool has_moments[TOPIC_COUNT] = {0};
    FOR_EACH (const struct profile_moment, moment, &profile->moments)
        has_moments[measures[moment->measure].topic] = true;
    json_open(out, "moments", '{');
    FOR_EACH_MEASURE (measure) {
        enum topic topic = measures[measure].topic;
        if (data_has_measure(profile, measure) && has_moments[topic] &&
            !profile->topics[topic].lacks_times)
            add_moments_of(out, profile, measure, positions);
    }
    json_close(out, '}');
}

static void add_counters(struct text *out, const struct profile *profile)
{
    json_open(out, "counters", '[');
    FOR_EACH (const struct profile_counter, counter, &profile->counters) {
        json_open(out, NULL, '{');
        json_string(out, "name", counter->name);
        json_count(out, "process", counter->process);
        json_string(out, "unit", counter->is_bytes ? "bytes" : "count");
        json_open(out, "values", '[');
        FOR_EACH (const struct counter_value, value, &counter->values)
            JSON_COUNTS(out, NULL, value->moment_ns, value->value);
        json_close(out, ']');
        json_close(out, '}');
    }
    json_close(out, ']');
}

void data_add_timeline(struct text *out, const struct html_run *run)
{
    const struct profile *profile = run->profile;
    uint32_t group_samples = 0;
    if (timeline_lacking(profile))
        return;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (!process->is_left_out)
            group_samples = (uint32_t)max_u64(group_samples, process->group_samples);
    json_open(out, "timeline", '{');
    JSON_COUNTS(out, "range", profile->range.from_ns, profile->range.to_ns);
    json_count(out, "groupSamples", group_samples);
    struct vector positions = html_run_positions(profile);
    add_intervals(out, profile, positions.items);
    if (run->path)
        add_path(out, run->path, positions.items);
    add_moments(out, profile, positions.items);
    vector_free(&positions);
    add_counters(out, profile);
    data_add_stalls(out, run);
    json_close(out, '}');
}
