/* report/views/diff_heading.c: the lines above a comparison's table. */
#include "report/analysis/comparison_sets.h"
#include "report/load/selection.h"
#include "report/views/diff_view.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/escape.h"

#include <string.h>

static void add_change_line(struct text *out, const struct comparison *comparison,
                            const char *label, const struct delta *delta, enum unit unit)
{
    text_printf(out, "%-10s%s%s", label, delta->amounts[NEW] < delta->amounts[OLD] ? "-" : "+",
                amount_with_unit(unit, delta_size(delta)));
    if (delta->amounts[OLD])
        text_printf(out, " (%+.1f%%)", delta_percent(delta));
    if (!delta_is_noise(delta) && !comparison_knows_noise(comparison, unit))
        text_add(out, ", in single runs");
    else if (delta->noise)
        text_printf(out, ", %s the noise of %s", delta_is_noise(delta) ? "within" : "beyond",
                    amount_with_unit(unit, delta->noise));
    text_add(out, "\n");
}

/* The noun of a measure that counts is a plural in -s. */
static const char *count_of(const struct profile *profile, enum measure measure)
{
    const char *plural = measures[measure].noun;
    return count_text(profile->whole[measure], arena_string(plural, strlen(plural) - 1));
}

static void add_run_line(struct text *out, const struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    const struct topic_info *topic = topic_of(comparison->measure);
    text_add(out, side == OLD ? "Old:      " : "New:      ");
    if (measure_is_sampled(comparison->measure))
        text_printf(
            out, "%.3f s of CPU time; %s; %.3f s elapsed", seconds_of(profile->whole[MEASURE_CPU]),
            count_text(profile->whole[MEASURE_SAMPLES], "sample"), seconds_of(profile->elapsed_ns));
    else
        text_printf(out, "%s in %s",
                    amount_with_unit(measures[topic->lead].unit, profile->whole[topic->lead]),
                    count_of(profile, topic->count));
    FOR_EACH_MEASURE (measure)
        if (topic_of(measure) == topic && measures[measure].id && measure != topic->lead &&
            measure != topic->count && measure != MEASURE_KERNEL &&
            profile_offers(profile, measure))
            text_printf(out, "; %s",
                        measures[measure].unit == UNIT_COUNT
                            ? count_of(profile, measure)
                            : arena_format(
                                  "%s %s",
                                  amount_with_unit(measures[measure].unit, profile->whole[measure]),
                                  measures[measure].noun));
    if (profile->processes.count > 1)
        text_printf(out, "; %zu processes", profile->processes.count);
    text_add(out, "\n");
}

static void add_escaped_line(struct text *out, const char *label, const char *text)
{
    text_add(out, label);
    escape_add_text(out, text, "");
    text_add(out, "\n");
}

const char *diff_heading(const struct comparison *comparison)
{
    struct text out = {0};
    bool is_wall = comparison->measure == MEASURE_WALL;
    add_run_line(&out, comparison, OLD);
    add_run_line(&out, comparison, NEW);
    const char *selection = selection_describe(&comparison->profiles[NEW]->selection);
    if (*selection)
        add_escaped_line(&out, "Only:     ", selection);
    add_change_line(&out, comparison, "Change:", is_wall ? &comparison->cpu : &comparison->whole,
                    measures[comparison->measure].unit);
    if (measure_is_sampled(comparison->measure))
        add_change_line(&out, comparison, "Elapsed:", &comparison->elapsed, UNIT_NS);
    if (comparison_judges_wall_time(comparison))
        add_change_line(&out, comparison, "Wall:", &comparison->whole, UNIT_NS);
    if (comparison_noise_basis(comparison))
        text_printf(&out, "Noise:    %s\n", comparison_noise_basis(comparison));
    if (comparison->has_limit)
        text_printf(&out, "Limit:    %g%%%s; %s%s\n", comparison->limit_percent,
                    comparison_judges_wall_time(comparison) ? " of the selection's wall-clock time"
                    : is_wall                               ? " of elapsed time"
                    : comparison->measure == MEASURE_CPU    ? " of CPU time"
                                                            : "",
                    verdict_name(comparison_verdict(comparison)),
                    comparison_regressed(comparison) ? ": this is a regression" : "");
    if (diff_caveat(comparison))
        text_printf(&out, "Warning:  %s\n", diff_caveat(comparison));
    if (comparison->growth)
        add_escaped_line(&out, "Grew:     ", growth_text(comparison, NULL));
    if (comparison->measure != topic_of(comparison->measure)->lead)
        text_printf(&out, "Rows:     the change and the rows are of %s%s\n",
                    measures[comparison->measure].unit == UNIT_BYTES ? "bytes " : "",
                    measures[comparison->measure].noun);
    if (is_wall)
        text_add(&out, "Rows:     wall-clock time, summed over threads\n");
    FOR_EACH (const char *const, note, &comparison->notes)
        add_escaped_line(&out, "Note:     ", *note);
    return arena_take(&out);
}
