/* report/views/diff_markdown.c: a summary of comparisons for a pull request, in GitHub's Markdown.

   Whatever comes from a recording is in a code span, the one place where GitHub makes nothing of
   tags, links, @mentions or #numbers. */
#include "base/bytes.h"
#include "report/analysis/comparison_sets.h"
#include "report/load/selection.h"
#include "report/views/diff_view.h"
#include "support/arena.h"
#include "support/escape.h"

#include <string.h>

enum { USUAL_ROWS = 5, MAX_NOTES = 10, MAX_NAME_BYTES = 100, MAX_NOTE_BYTES = 400 };

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* Escaped as for a terminal, and so on one line; with dots for its middle if it is too long. */
static const char *shortened(const char *string, size_t max_bytes)
{
    struct text text = {0};
    escape_add_text(&text, string, "");
    const char *whole = arena_take(&text);
    if (strlen(whole) <= max_bytes)
        return whole;
    size_t head = max_bytes / 2;
    const char *tail = whole + strlen(whole) - head + strlen("...");
    while (continues_character(whole[head]))
        head--;
    while (continues_character(*tail))
        tail++;
    return arena_format("%.*s...%s", (int)head, whole, tail);
}

/* Its fence is longer than any run of backticks in it. A renderer drops a space from each end. */
static const char *code_span(const char *string)
{
    const char *fence = "`";
    if (!*string)
        return "";
    while (strstr(string, fence))
        fence = arena_format("%s`", fence);
    const char *space = fence[1] || *string == ' ' ? " " : "";
    return arena_format("%s%s%s%s%s", fence, space, string, space, fence);
}

static const char *name_span(const char *name)
{
    return code_span(shortened(name, MAX_NAME_BYTES));
}

static const char *note_span(const char *note)
{
    return code_span(shortened(note, MAX_NOTE_BYTES));
}

/* A pipe ends a table's cell even inside a code span. */
static void print_name_cell(FILE *out, const char *name)
{
    fputc(' ', out);
    for (const char *at = name_span(name ? name : ""); *at; at++) {
        if (*at == '|')
            fputc('\\', out);
        fputc(*at, out);
    }
    fputs(" |", out);
}

static void print_verdict(FILE *out, const struct comparison *worst)
{
    const char *selection = selection_describe(&worst->profiles[NEW]->selection);
    enum verdict verdict = comparison_verdict(worst);
    if (verdict == VERDICT_NOT_ASKED)
        fputs("### tickprof: what changed\n", out);
    else
        fprintf(out, "### tickprof: %s, at a limit of %g%%\n", verdict_name(verdict),
                worst->limit_percent);
    if (worst->cut_short)
        fprintf(out, "\nThe runs may not have done the same work: %s\n",
                note_span(worst->cut_short));
    if (*selection)
        fprintf(out, "\nOnly %s\n", note_span(selection));
}

static void print_measures(FILE *out, const struct vector *comparisons)
{
    const char *basis = NULL;
    fputs("\n| Measure | Old | New | Change | Noise | Verdict |\n|---|--:|--:|--:|--:|---|\n", out);
    FOR_EACH (const struct comparison, comparison, comparisons) {
        const struct delta *judged = comparison_judged(comparison);
        enum unit unit = measures[comparison->measure].unit;
        const char *bold = comparison_regressed(comparison) ? "**" : "";
        fprintf(out, "| %s | %s | %s | %s | %s | %s%s%s |\n", diff_title(comparison),
                amount_with_unit(unit, judged->amounts[OLD]),
                amount_with_unit(unit, judged->amounts[NEW]), delta_percent_text(judged),
                comparison_knows_noise(comparison, unit) ? amount_with_unit(unit, judged->noise)
                                                         : "not known",
                bold, diff_outcome(comparison), bold);
        basis = basis ? basis : comparison_noise_basis(comparison);
    }
    FOR_EACH (const struct comparison, comparison, comparisons)
        if (diff_caveat(comparison))
            fprintf(out, "\n**Too noisy:** %s passed, but %s.\n", diff_title(comparison),
                    diff_caveat(comparison));
    if (basis)
        fprintf(out, "\nNoise: %s.\n", basis);
}

static void print_row(FILE *out, const struct comparison *comparison, const struct change *change)
{
    enum unit unit = measures[comparison->measure].unit;
    const struct delta *delta = change_leading(change);
    fputc('|', out);
    print_name_cell(out, change->matched.name);
    if (comparison->key == BY_LINE)
        print_name_cell(out, file_and_line(change->matched.file, change->matched.line));
    if (key_is_in_function(comparison->key))
        print_name_cell(out, change->matched.module);
    fprintf(out, " %s | %s | %s | %s |\n",
            delta == &change->parts[PART_SELF] ? "self" : "with library calls",
            amount_with_unit(unit, delta->amounts[OLD]),
            amount_with_unit(unit, delta->amounts[NEW]), delta_percent_text(delta));
}

/* The rows that matter are those which changed by themselves, and not only through their callees.
 */
static void print_changes(const struct comparison *comparison, struct layout layout)
{
    enum key key = comparison->key;
    size_t max_rows = layout.max_rows ? layout.max_rows : USUAL_ROWS;
    size_t count = 0;
    FOR_EACH (const struct change, change, &comparison->changes)
        count += !delta_is_noise(change_leading(change));
    if (count || comparison->growth)
        fprintf(layout.out, "\n#### %s\n", diff_title(comparison));
    if (comparison->growth)
        fprintf(layout.out, "\nGrew most in %s\n", growth_text(comparison, name_span));
    if (!count)
        return;
    fprintf(
        layout.out, "\n| By %s |%s%s Figure | Old | New | Change |\n|---|%s%s---|--:|--:|--:|\n",
        key_names[key], key == BY_LINE ? " Line |" : "", key_is_in_function(key) ? " Module |" : "",
        key == BY_LINE ? "---|" : "", key_is_in_function(key) ? "---|" : "");
    for (size_t i = 0; i < min_u64(count, max_rows); i++)
        print_row(layout.out, comparison, (const struct change *)comparison->changes.items + i);
    if (count > max_rows)
        fprintf(layout.out, "\nAnd %zu more beyond the noise.\n", count - max_rows);
}

/* Most notes are the same for every measure. */
static void print_notes(FILE *out, const struct vector *comparisons)
{
    struct table seen = {0};
    size_t count = 0;
    FOR_EACH (const struct comparison, comparison, comparisons)
        FOR_EACH (const char *const, note, &comparison->notes)
            if (!(*pair_value(&seen, hash_string(*note), 0))++ && count++ < MAX_NOTES)
                fprintf(out, "%s- %s\n", count == 1 ? "\n#### Notes\n\n" : "", note_span(*note));
    if (count > MAX_NOTES)
        fprintf(out, "- And %zu more.\n", count - MAX_NOTES);
    table_free(&seen);
}

void diff_markdown(const struct vector *comparisons, struct layout layout)
{
    print_verdict(layout.out, comparison_worst(comparisons));
    print_measures(layout.out, comparisons);
    FOR_EACH (const struct comparison, comparison, comparisons)
        print_changes(comparison, layout);
    print_notes(layout.out, comparisons);
}
