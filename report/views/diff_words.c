/* report/views/diff_words.c: the words and figures that a comparison has in every format. */
#include "report/analysis/comparison_sets.h"
#include "report/views/diff_view.h"
#include "support/arena.h"

#include <math.h>

const char *diff_title(const struct comparison *comparison)
{
    const struct measure_info *measure = &measures[comparison->measure];
    if (comparison->measure == MEASURE_CPU)
        return measure->noun;
    if (comparison->measure == MEASURE_WALL)
        return comparison_judges_wall_time(comparison) ? "Wall-clock time" : "Elapsed time";
    return arena_format("%s %s", measure->unit == UNIT_NS ? "Time" : "Bytes", measure->noun);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_PASSED] = "passed", [VERDICT_NONE] = "no verdict", [VERDICT_FAILED] = "failed"};
    return names[verdict];
}

const char *diff_outcome(const struct comparison *comparison)
{
    const struct change whole = {.parts[PART_SELF] = *comparison_judged(comparison)};
    return comparison->has_limit ? verdict_name(comparison_verdict(comparison))
                                 : change_direction(comparison, &whole);
}

const char *diff_caveat(const struct comparison *comparison)
{
    if (!comparison_is_too_noisy(comparison))
        return NULL;
    const struct delta *judged = comparison_judged(comparison);
    uint64_t old = judged->amounts[OLD];
    return arena_format(
        "a change as small as the limit of %g%% could not have been detected, as the noise is %s; "
        "record %s",
        comparison->limit_percent,
        old ? arena_format("%.1f%%", 100 * (double)judged->noise / (double)old)
            : amount_with_unit(measures[comparison->measure].unit, judged->noise),
        comparison_has_set(comparison) ? "more repeats (run --repeat) or a longer run"
                                       : "a longer run, and repeat it (run --repeat 5)");
}

const char *delta_text(const struct delta *delta, enum unit unit, bool is_exact)
{
    struct text exact = {0};
    const char *sign = delta->amounts[NEW] < delta->amounts[OLD] ? "-" : is_exact ? "" : "+";
    if (is_exact)
        json_amount(&exact, NULL, unit, delta_size(delta));
    return arena_format("%s%s", sign,
                        is_exact ? arena_take(&exact) : amount_text(unit, delta_size(delta)));
}

const char *delta_percent_text(const struct delta *delta)
{
    if (!delta_size(delta))
        return "0%";
    if (!delta->amounts[OLD])
        return "new";
    double percent = delta_percent(delta);
    return arena_format("%+.*f%%", fabs(percent) < 100, percent);
}

const char *delta_percent_exact(const struct delta *delta)
{
    return delta->amounts[OLD] ? arena_format("%.3f", delta_percent(delta)) : NULL;
}

static const char *as_it_is(const char *name)
{
    return name;
}

const char *growth_text(const struct comparison *comparison, const char *(*quote)(const char *))
{
    const struct growth *growth = comparison->growth;
    enum unit unit = measures[comparison->measure].unit;
    const char *module = growth->function.module;
    struct text out = {0};
    quote = quote ? quote : as_it_is;
    text_add(&out, quote(growth->function.name));
    if (growth->file)
        text_printf(&out, " at %s", quote(file_and_line(growth->file, growth->line)));
    if (*module && !text_same_caseless(module, growth->program))
        text_printf(&out, " of %s", quote(module));
    text_printf(&out, ", in %s: %s -> %s", quote(growth->process),
                amount_text(unit, growth->delta.amounts[OLD]),
                amount_with_unit(unit, growth->delta.amounts[NEW]));
    return arena_take(&out);
}
