/* report/views/figures.c: lists the columns of the two clocks, and derives those of other topics.
 */
#include "report/views/figures.h"

#include "base/bytes.h"
#include "support/arena.h"

#include <string.h>

enum {
    FUNCTIONS = 1 << BY_FUNCTION,
    LINES = 1 << BY_LINE,
    MODULES = 1 << BY_MODULE,
    THREADS = 1 << BY_THREAD,
    PROCESSES = 1 << BY_PROCESS,
    PHASES = 1 << BY_PHASE | 1 << BY_PHASE_NAME | 1 << BY_PHASE_AND_THREAD |
             1 << BY_PHASE_NAME_AND_THREAD,
    CODE = FUNCTIONS | LINES,
    HOLDERS = MODULES | THREADS | PROCESSES
};

enum style { AMOUNT, SHARE, IN_JSON, IF_SORTED_BY, IF_NOTABLE };

struct figure {
    enum topic topic;
    uint32_t keys;
    enum style style;
    enum measure measure;
    enum part part;
    const char *title, *key;
};

/* The clocks share their tables, and their keys are too irregular to be derived. */
static const struct figure of_clocks[] = {
    {TOPIC_CPU, CODE, SHARE, MEASURE_CPU, PART_SELF, "self %", "self_percent"},
    {TOPIC_CPU, CODE, AMOUNT, MEASURE_CPU, PART_SELF, "self s", "self_seconds"},
    {TOPIC_CPU, CODE, IF_NOTABLE, MEASURE_KERNEL, PART_SELF, "kernel s", "kernel_seconds"},
    {TOPIC_CPU, CODE, AMOUNT, MEASURE_CPU, PART_TOTAL, "total s", "total_seconds"},
    {TOPIC_CPU, HOLDERS, SHARE, MEASURE_CPU, PART_SELF, "CPU %", "cpu_percent"},
    {TOPIC_CPU, HOLDERS, AMOUNT, MEASURE_CPU, PART_SELF, "CPU s", "cpu_seconds"},
    {TOPIC_CPU, HOLDERS, IF_NOTABLE, MEASURE_KERNEL, PART_SELF, "kernel s", "kernel_seconds"},
    {TOPIC_CPU, CODE | MODULES, IN_JSON, MEASURE_KERNEL, PART_TOTAL, NULL, "total_kernel_seconds"},
    {TOPIC_CPU, MODULES, IF_SORTED_BY, MEASURE_CPU, PART_TOTAL, "total s", "total_seconds"},
    {TOPIC_CPU, FUNCTIONS, AMOUNT, MEASURE_SAMPLES, PART_SELF, NULL, "samples"},
    {TOPIC_CPU, LINES | MODULES | THREADS, AMOUNT, MEASURE_SAMPLES, PART_SELF, "samples",
     "samples"},
    {TOPIC_CPU, PROCESSES, IN_JSON, MEASURE_SAMPLES, PART_SELF, NULL, "samples"},
    {TOPIC_CPU, PHASES, SHARE, MEASURE_CPU, PART_TOTAL, "CPU %", "cpu_percent"},
    {TOPIC_CPU, PHASES, AMOUNT, MEASURE_CPU, PART_TOTAL, "total s", "cpu_seconds"},
    {TOPIC_CPU, PHASES, IF_NOTABLE, MEASURE_KERNEL, PART_TOTAL, "kernel s", "kernel_seconds"},
    {TOPIC_CPU, PHASES, AMOUNT, MEASURE_CPU, PART_SELF, "self s", "self_seconds"},
    {TOPIC_CPU, PHASES, AMOUNT, MEASURE_WALL, PART_TOTAL, "wall s", "wall_seconds"},
    {TOPIC_CPU, PHASES, IN_JSON, MEASURE_SAMPLES, PART_TOTAL, NULL, "samples"},

    {TOPIC_WALL, CODE | HOLDERS, SHARE, MEASURE_WALL, PART_SELF, "wall %", "wall_percent"},
    {TOPIC_WALL, CODE | HOLDERS, AMOUNT, MEASURE_WALL, PART_SELF, "wall s", "wall_seconds"},
    {TOPIC_WALL, CODE | MODULES | THREADS, AMOUNT, MEASURE_WAITED, PART_SELF, "waited s",
     "wait_seconds"},
    {TOPIC_WALL, PROCESSES, IN_JSON, MEASURE_WAITED, PART_SELF, NULL, "wait_seconds"},
    {TOPIC_WALL, PROCESSES, SHARE, MEASURE_CPU, PART_SELF, NULL, "cpu_percent"},
    {TOPIC_WALL, CODE | THREADS | PROCESSES, AMOUNT, MEASURE_CPU, PART_OWN, "CPU s", "cpu_seconds"},
    {TOPIC_WALL, MODULES, AMOUNT, MEASURE_CPU, PART_OWN, "own CPU s", "own_cpu_seconds"},
    {TOPIC_WALL, LINES, AMOUNT, MEASURE_WALL, PART_TOTAL, "total s", "total_wall_seconds"},
    {TOPIC_WALL, FUNCTIONS | MODULES, IF_SORTED_BY, MEASURE_WALL, PART_TOTAL, "total s",
     "total_wall_seconds"},
    {TOPIC_WALL, PHASES, SHARE, MEASURE_WALL, PART_TOTAL, "wall %", "wall_percent"},
    {TOPIC_WALL, PHASES, AMOUNT, MEASURE_WALL, PART_TOTAL, "total s", "wall_seconds"},
    {TOPIC_WALL, PHASES, AMOUNT, MEASURE_WALL, PART_SELF, "self s", "self_wall_seconds"},
    {TOPIC_WALL, PHASES, AMOUNT, MEASURE_WAITED, PART_TOTAL, "waited s", "wait_seconds"},
    {TOPIC_WALL, PHASES, SHARE, MEASURE_CPU, PART_TOTAL, NULL, "cpu_percent"},
    {TOPIC_WALL, PHASES, AMOUNT, MEASURE_CPU, PART_TOTAL, "CPU s", "cpu_seconds"},
    {TOPIC_WALL, PHASES, AMOUNT, MEASURE_CPU, PART_SELF, NULL, "self_seconds"}};

static void add_figure(struct vector *figures, const struct view *view, struct figure figure)
{
    bool is_shown =
        figure.style == IF_SORTED_BY ? view->part == figure.part : figure.style != IN_JSON;
    figure.part = figure.part == PART_SELF && view->shows_own ? PART_OWN : figure.part;
    FOR_EACH (const struct figure, known, figures)
        if (strcmp(known->key, figure.key) == 0)
            return;
    if (is_shown || view->layout.notation == AS_JSON)
        *APPEND(figures, struct figure) = figure;
}

static bool is_column(const struct profile *profile, const struct view *view, enum topic topic,
                      enum measure measure)
{
    if (measures[measure].topic != topic || !measure_is_of_commits(measure))
        return measures[measure].topic == topic;
    return view->layout.notation == AS_JSON ? profile_has(profile, measure)
                                            : profile_offers(profile, measure);
}

/* The lead's share; the self of each measure; then their totals. */
static void add_derived(struct vector *figures, const struct profile *profile,
                        const struct view *view, enum topic topic)
{
    const struct measure_info *lead = &measures[topics[topic].lead];
    size_t columns = view->layout.terminal_columns;
    bool has_total = key_nests(view->key) &&
                     (!columns || columns >= MIN_WIDE_COLUMNS || view->part == PART_TOTAL);
    add_figure(
        figures, view,
        (struct figure){
            .style = SHARE,
            topics[topic].lead,
            PART_SELF,
            arena_format("%.*s %%", (int)strcspn(lead->title, " "), lead->title),
            arena_format("%.*s_percent", (int)(strrchr(lead->key, '_') - lead->key), lead->key)});
    FOR_EACH_MEASURE (measure)
        if (is_column(profile, view, topic, measure))
            add_figure(figures, view,
                       (struct figure){.style = measures[measure].title ? AMOUNT : IN_JSON,
                                       measure,
                                       PART_SELF,
                                       measures[measure].title,
                                       measures[measure].key});
    FOR_EACH_MEASURE (measure)
        if (is_column(profile, view, topic, measure))
            add_figure(figures, view,
                       (struct figure){.style = &measures[measure] == lead ? AMOUNT : IN_JSON,
                                       measure,
                                       PART_TOTAL,
                                       !has_total              ? NULL
                                       : lead->unit == UNIT_NS ? "total s"
                                                               : "total bytes",
                                       arena_format("total_%s", measures[measure].key)});
}

struct vector figures_of(const struct profile *profile, const struct view *view)
{
    struct vector figures = {0};
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++) {
        if (view->layout.notation == AS_JSON ? !profile_has(profile, topics[topic].lead)
                                             : topic != measures[view->measure].topic)
            continue;
        if (!measure_is_sampled(topics[topic].lead))
            add_derived(&figures, profile, view, topic);
        for (size_t i = 0; i < COUNT_OF(of_clocks); i++) {
            struct figure figure = of_clocks[i];
            if (figure.style == IF_NOTABLE && !profile_kernel_is_notable(profile))
                figure.title = NULL;
            if (figure.topic == topic && figure.keys & 1U << view->key &&
                profile_has(profile, figure.measure))
                add_figure(&figures, view, figure);
        }
    }
    return figures;
}

void figures_add_cells(struct sheet *sheet, const struct vector *figures, const struct row *row)
{
    FOR_EACH (const struct figure, figure, figures) {
        if (!figure->title && sheet->layout.notation == AS_TEXT)
            continue;
        uint64_t amount = row_amount(row, figure->part, figure->measure);
        if (figure->style == SHARE)
            cell_share(sheet, figure->title, figure->key, amount,
                       row->groups->profile->whole[figure->measure]);
        else
            cell_amount(sheet, figure->title, figure->key, measures[figure->measure].unit, amount);
    }
}
