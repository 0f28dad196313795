/* report/views/diff_report.c: a comparison as text or as JSON. */
#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/json.h"

#include <inttypes.h>

/* NULL unless both sides were counted. */
static const char *calls_change(const struct change *change, const char *plus)
{
    const uint64_t *calls = change->calls;
    if (!calls[OLD] || !calls[NEW])
        return NULL;
    if (calls[NEW] < calls[OLD])
        return arena_format("-%" PRIu64, calls[OLD] - calls[NEW]);
    return arena_format("%s%" PRIu64, calls[NEW] > calls[OLD] ? plus : "", calls[NEW] - calls[OLD]);
}

static void print_heading(FILE *out, const struct comparison *comparison)
{
    const struct change *total = &comparison->total;
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        fprintf(out, "%s      %.3f s of CPU time; %" PRIu64 " samples\n",
                side == OLD ? "Old:" : "New:", seconds_of(total->ns[side]),
                comparison->profiles[side]->cost.samples);
    fprintf(out, "Change:   %+.3f s", change_seconds(total));
    if (total->ns[OLD])
        fprintf(out, " (%+.1f%%)", change_percent(total));
    fprintf(out, ", %s the noise of %.3f s\n", change_is_noise(total) ? "within" : "beyond",
            seconds_of(total->noise_ns));
    if (comparison->has_limit)
        fprintf(out, "Limit:    %g%%; %s\n", comparison->limit_percent,
                comparison_regressed(comparison) ? "failed: this is a regression" : "passed");
    for (size_t i = 0; i < comparison->notes.count; i++) {
        fputs("Note:     ", out);
        escape_terminal(out, ((const char *const *)comparison->notes.items)[i]);
        fputc('\n', out);
    }
}

void diff_text(FILE *out, const struct comparison *comparison, struct layout layout)
{
    static const struct column columns[] = {
        {"old s", NULL, 6},  {"new s", NULL, 7},    {"change", NULL, 7},
        {"is", NULL, 0},     {"calls", NULL, 6},    {"change", NULL, 7},
        {"module", NULL, 0}, {"function", NULL, 0}, {0}};
    struct text_table table = {.columns = columns, .layout = layout};
    print_heading(out, comparison);
    FOR_EACH (const struct change, change, &comparison->changes) {
        const char *direction = change->ns[NEW] > change->ns[OLD] ? "slower" : "faster";
        const char *calls = calls_change(change, "+");
        if (change->calls[OLD] && !change->calls[NEW])
            calls = arena_format("was %" PRIu64, change->calls[OLD]);
        text_table_add_seconds(&table, change->ns[OLD]);
        text_table_add_seconds(&table, change->ns[NEW]);
        text_table_add(&table, arena_format("%+.3f", change_seconds(change)));
        text_table_add(&table, change_is_noise(change) ? "noise" : direction);
        text_table_add_calls(&table, change->calls[NEW]);
        text_table_add(&table, calls);
        text_table_add(&table, change->module);
        text_table_add(&table, change->name);
    }
    if (comparison->changes.count) {
        fputc('\n', out);
        text_table_print(out, &table);
    }
}

static void print_json_change(FILE *out, const struct change *change)
{
    fprintf(out, "\"change_seconds\": %.9f, ", change_seconds(change));
    if (change->ns[OLD])
        fprintf(out, "\"change_percent\": %.3f, ", change_percent(change));
    else
        json_string(out, "change_percent", NULL);
    json_seconds(out, "noise_seconds", change->noise_ns);
    fprintf(out, "\"is_noise\": %s", change_is_noise(change) ? "true" : "false");
}

void diff_json(FILE *out, const struct comparison *comparison, size_t max_rows)
{
    fputc('{', out);
    json_seconds(out, "old_cpu_seconds", comparison->total.ns[OLD]);
    json_seconds(out, "new_cpu_seconds", comparison->total.ns[NEW]);
    print_json_change(out, &comparison->total);
    fprintf(out, ", \"regressed\": %s,\n \"notes\": [",
            comparison_regressed(comparison) ? "true" : "false");
    for (size_t i = 0; i < comparison->notes.count; i++) {
        fputs(i ? ", " : "", out);
        json_quote(out, ((const char *const *)comparison->notes.items)[i]);
    }
    fputs("],\n \"functions\": [", out);
    for (size_t i = 0; i < comparison->changes.count && (!max_rows || i < max_rows); i++) {
        const struct change *change = (const struct change *)comparison->changes.items + i;
        const char *calls = calls_change(change, "");
        fputs(i ? ",\n  {" : "\n  {", out);
        json_string(out, "name", change->name);
        json_string(out, "module", change->module);
        json_seconds(out, "old_self_seconds", change->ns[OLD]);
        json_seconds(out, "new_self_seconds", change->ns[NEW]);
        json_calls(out, "old_calls", change->calls[OLD]);
        json_calls(out, "new_calls", change->calls[NEW]);
        fprintf(out, "\"change_calls\": %s, ", calls ? calls : "null");
        print_json_change(out, change);
        fputc('}', out);
    }
    fputs("]}\n", out);
}
