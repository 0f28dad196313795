/* report/views/diff_table.c: a comparison's rows as text. Self, total and calls are each one
   column, which reads "old -> new per cent". */
#include "base/bytes.h"
#include "report/views/diff_view.h"
#include "support/arena.h"

#include <string.h>

enum figure { SELF, TOTAL, COUNTS, FIGURE_COUNT };
enum { PERCENT = SIDE_COUNT, PIECE_COUNT };

/* A terminal must have room for the first two columns and a name, beside the figures. */
enum { OTHER_COLUMNS = 50, GAPS_IN_FIGURE = 7 };

/* A figure's old and new amounts and its per cent. With no amounts they are NULL. */
struct pieces {
    const char *texts[PIECE_COUNT];
};

struct shape {
    size_t widths[FIGURE_COUNT][PIECE_COUNT]; /* all 0 for a figure that no row has */
    bool shows_old;
};

/* Calls that were not all counted have no per cent. */
static struct pieces calls_pieces(const struct change *change, const struct delta *calls)
{
    struct pieces pieces = {.texts[PERCENT] = delta_percent_text(calls)};
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        const char *text = calls_text(calls->amounts[side], change->has_uncounted_calls[side]);
        pieces.texts[side] = text ? text : "-";
        if (!text || change->has_uncounted_calls[side])
            pieces.texts[PERCENT] = "";
    }
    return pieces;
}

static struct pieces pieces_of(const struct comparison *comparison, const struct change *change,
                               enum figure figure)
{
    const struct delta counts = {.amounts = {change->counts[OLD], change->counts[NEW]}};
    const struct delta *delta =
        figure == COUNTS ? &counts : &change->parts[figure == SELF ? PART_SELF : PART_TOTAL];
    enum unit unit = figure == COUNTS ? UNIT_COUNT : measures[comparison->measure].unit;
    if ((!delta->amounts[OLD] && !delta->amounts[NEW]) ||
        (figure == TOTAL && !key_nests(comparison->key)))
        return (struct pieces){0};
    if (figure == COUNTS && measure_is_sampled(comparison->measure))
        return calls_pieces(change, delta);
    return (struct pieces){{amount_text(unit, delta->amounts[OLD]),
                            amount_text(unit, delta->amounts[NEW]), delta_percent_text(delta)}};
}

static struct shape shape_of(const struct pieces *all, size_t row_count, size_t terminal_columns)
{
    struct shape shape = {0};
    for (size_t i = 0; i < row_count * FIGURE_COUNT; i++)
        for (size_t piece = 0; all[i].texts[OLD] && piece < PIECE_COUNT; piece++) {
            size_t *width = &shape.widths[i % FIGURE_COUNT][piece];
            *width = (size_t)max_u64(*width, strlen(all[i].texts[piece]));
        }
    size_t columns = OTHER_COLUMNS;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const size_t *widths = shape.widths[figure];
        columns += widths[OLD] ? widths[OLD] + widths[NEW] + widths[PERCENT] + GAPS_IN_FIGURE : 0;
    }
    shape.shows_old = !terminal_columns || columns <= terminal_columns;
    return shape;
}

static const char *figure_title(const struct comparison *comparison, enum figure figure)
{
    const char *of_counts = measures[topic_of(comparison->measure)->count].title;
    if (figure == COUNTS)
        return measure_is_sampled(comparison->measure) || !of_counts ? "calls" : of_counts;
    return arena_format("%s %s", figure == SELF ? "self" : "total",
                        measures[comparison->measure].unit == UNIT_NS ? "s" : "bytes");
}

static const char *figure_text(const struct shape *shape, enum figure figure, struct pieces pieces)
{
    const size_t *widths = shape->widths[figure];
    struct text out = {0};
    if (!pieces.texts[OLD])
        return NULL;
    text_add(&out, "  ");
    if (shape->shows_old)
        text_printf(&out, "%s -> ", pieces.texts[OLD]);
    text_printf(&out, "%*s %*s", (int)widths[NEW], pieces.texts[NEW], (int)widths[PERCENT],
                pieces.texts[PERCENT]);
    return arena_take(&out);
}

/* A narrow terminal goes without the module. */
static void add_names(struct sheet *sheet, enum key key, struct matched_name matched)
{
    size_t columns = sheet->layout.terminal_columns;
    if (key == BY_LINE)
        cell_source(sheet, "line", matched.file, matched.line);
    if ((key_is_in_function(key) || key == BY_LOCK) && (!columns || columns >= MIN_WIDE_COLUMNS))
        cell_name(sheet, "module", NULL, matched.module);
    cell_name(sheet, key_names[key == BY_LINE ? BY_FUNCTION : key], NULL, matched.name);
}

void diff_table(const struct comparison *comparison, struct layout layout)
{
    const struct change *changes = comparison->changes.items;
    enum unit unit = measures[comparison->measure].unit;
    size_t shown =
        (size_t)min_u64(comparison->changes.count, layout.max_rows ? layout.max_rows : SIZE_MAX);
    struct pieces *pieces = arena_alloc(shown * FIGURE_COUNT * sizeof *pieces);
    for (size_t i = 0; i < shown * FIGURE_COUNT; i++)
        pieces[i] = pieces_of(comparison, &changes[i / FIGURE_COUNT], i % FIGURE_COUNT);
    struct shape shape = shape_of(pieces, shown, layout.terminal_columns);
    const char *titles[FIGURE_COUNT];
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        titles[figure] = figure_title(comparison, figure);
    bool has_partial_calls = false;
    struct sheet sheet = sheet_open(layout, NULL);
    sheet.is_compact = true;
    FOR_EACH (const struct change, change, &comparison->changes) {
        if (!sheet_row(&sheet))
            continue;
        cell_number(&sheet, unit == UNIT_NS ? "change s" : "change", NULL,
                    delta_text(change_judged(change), unit, false));
        cell_name(&sheet, "verdict", NULL, change_direction(comparison, change));
        for (enum figure figure = 0; figure < FIGURE_COUNT; figure++, pieces++)
            if (shape.widths[figure][OLD])
                cell_number(&sheet, titles[figure], NULL, figure_text(&shape, figure, *pieces));
        add_names(&sheet, comparison->key, change->matched);
        has_partial_calls |=
            change_calls_are_partial(change, OLD) || change_calls_are_partial(change, NEW);
    }
    sheet_close(&sheet);
    if (has_partial_calls)
        fputs(PARTIAL_CALLS_NOTE, layout.out);
}
