/* report/views/memory_view.c: sums the peaks of the chosen processes, and words them. */
#include "report/views/memory_view.h"

#include "report/load/selection.h"
#include "support/arena.h"
#include "support/json.h"

enum { NOTABLE_UNSEEN_PERCENT = 25, NOTABLE_UNSEEN_BYTES = 8 << 20 };

/* A peak is that of a whole process, so no smaller part of the profile has one. */
static bool has_peaks(const struct profile *profile)
{
    const struct selection *selection = &profile->selection;
    return profile->peaks.count && !selection->threads.count && !selection->phases.count &&
           !selection->modules.count && !selection_is_by_time(selection);
}

static struct profile_peak sum_of_peaks(const struct profile *profile)
{
    struct profile_peak sum = {.is_known = has_peaks(profile) &&
                                           profile->peaks.count ==
                                               profile->topics[TOPIC_HEAP].recording_count};
    FOR_EACH (const struct profile_peak, peak, &profile->peaks) {
        if (process_at(profile, peak->process)->is_left_out)
            continue;
        sum.is_known &= peak->is_known;
        sum.is_of_touched_pages |= peak->is_of_touched_pages;
        sum.committed_bytes += peak->committed_bytes;
        sum.process_bytes += peak->process_bytes;
        sum.unseen_bytes += peak->unseen_bytes;
    }
    return sum;
}

static const char *bytes_text(uint64_t bytes)
{
    return amount_text(UNIT_BYTES, bytes);
}

static void add_commits(struct text *out, const struct profile *profile, struct profile_peak peak)
{
    if (!profile->whole[MEASURE_COMMITTED])
        return;
    text_printf(out, "Commits:  %s bytes more from VirtualAlloc; ",
                bytes_text(profile->whole[MEASURE_COMMITTED]));
    if (has_peaks(profile))
        text_printf(out, "%s at their peak, ", bytes_text(peak.committed_bytes));
    text_printf(out, "%s at the end\n", bytes_text(profile->whole[MEASURE_STILL_COMMITTED]));
    text_add(out, "          for these in trees, callers, annotate, diff and exports, add --sort "
                  "committed\n");
}

void memory_heading(struct text *out, const struct profile *profile)
{
    struct profile_peak peak = sum_of_peaks(profile);
    add_commits(out, profile, peak);
    double percent = percent_of(peak.unseen_bytes, peak.process_bytes);
    if (!peak.is_known || percent < NOTABLE_UNSEEN_PERCENT ||
        peak.unseen_bytes < NOTABLE_UNSEEN_BYTES)
        return;
    text_printf(out, "Note:     %s bytes (%.0f%%)%s of the %s peak of %s bytes %s is in no row;\n",
                bytes_text(peak.unseen_bytes), percent, peak.is_of_touched_pages ? " or more" : "",
                one_or_many(profile->peaks.count, "process's", "processes'"),
                bytes_text(peak.process_bytes), peak.is_of_touched_pages ? "touched" : "committed");
    text_add(out, "          it may be stacks, static data, the heaps' overhead, what Windows' "
                  "DLLs allocated, or the unused part of your own allocator's arena\n");
}

static void add_if(struct text *json, const char *key, bool is_known, uint64_t bytes)
{
    if (is_known)
        json_count(json, key, bytes);
    else
        json_literal(json, key, "null");
}

void memory_json(struct text *json, const struct profile *profile)
{
    struct profile_peak peak = sum_of_peaks(profile);
    if (!profile_has(profile, MEASURE_COMMITTED))
        return;
    add_if(json, "peak_committed_bytes", has_peaks(profile), peak.committed_bytes);
    add_if(json, "process_peak_bytes", peak.is_known, peak.process_bytes);
    add_if(json, "unseen_bytes", peak.is_known, peak.unseen_bytes);
    json_flag(json, "process_peak_is_touched", peak.is_of_touched_pages);
}
