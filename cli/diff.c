/* cli/diff.c: tickprof diff. */
#include "cli/command.h"
#include "host/output_files.h"
#include "report/html/page.h"
#include "report/load/load.h"
#include "report/model/checks.h"
#include "report/model/labels.h"
#include "report/model/marks.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/message.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_REGRESSION = 1 };

static const char *limit, *html;
static size_t by = BY_FUNCTION;

static const struct option_spec options[] = {
    {"--fail-above", "PERCENT",
     "exit with 1 if the measure's total grew by more than this, and by more than the noise; with "
     "2 if a run crashed or was cut short. With --wall the total is elapsed time, or the time of "
     "the chosen threads, phases or modules; with --heap, bytes allocated, or the figure of --sort",
     .value = &limit},
    {"--by", NULL, "what a row stands for; a function by default", .number = &by,
     CHOICES(key_names)},
    {"--html", "OUT", "also write a page with a flame graph coloured by change", .value = &html},
    {0}};

static double percent_from(const char *value)
{
    char *end = NULL;
    double percent = strtod(value, &end);
    /* strtod also takes nan, inf and hexadecimal. */
    if (end == value || value[strspn(value, " +.0123456789%")] || end[strspn(end, " %")])
        fail("--fail-above cannot be '%s'; give a percentage from 0, such as 10 or 2.5", value);
    return percent;
}

/* It compares anew, since the page is by function and has short names, whatever the table has. */
static void write_page(const char *path, struct comparison comparison)
{
    struct text page = {0};
    comparison.key = BY_FUNCTION;
    comparison_make(&comparison);
    html_comparison(&page, &comparison);
    need_memory(!page.failed);
    outputs_write(
        &(struct output){.path = path, .bytes = text_string(&page), .size = page.bytes.count}, 1);
    text_free(&page);
    comparison_free(&comparison);
}

static int run(struct arguments *given)
{
    struct operands files = given->operands;
    if (files.count != SIDE_COUNT)
        fail("diff takes two recordings or folders, the old and then the new; see tickprof diff "
             "--help");
    enum key key = (enum key)by;
    struct layout layout = {.notation = given->json ? AS_JSON : AS_TEXT,
                            .terminal_columns =
                                given->json || given->full_names ? 0 : host_terminal_columns(),
                            .max_rows = given->max_rows,
                            .out = stdout};
    struct comparison comparison = {.measure = command_measure(given, key),
                                    .key = key,
                                    .has_limit = limit != NULL,
                                    .limit_percent = limit ? percent_from(limit) : 0};
    uint32_t flags = command_flags_for(comparison.measure) | (key == BY_LINE ? PROFILE_LINES : 0U) |
                     (given->topics[TOPIC_WALL] && selection_divides_threads(&given->selection)
                          ? PROFILE_TIMELINE
                          : 0U);
    struct profile profiles[SIDE_COUNT];
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        struct run_files tree = folder_expand_tree(files.items[side]);
        if (html)
            command_spare_recordings("--html", html, tree);
        profile_load_runs(&profiles[side], &tree, 1, flags, &given->selection);
        checks_need(&profiles[side], comparison.measure, files.items[side]);
        comparison.profiles[side] = &profiles[side];
    }
    const struct comparison request = comparison;
    marks_apply(profiles, SIDE_COUNT, !given->json);
    if (layout.terminal_columns)
        labels_apply(profiles, SIDE_COUNT);
    comparison_make(&comparison);
    diff_print(&comparison, layout);
    int status = comparison_regressed(&comparison) ? EXIT_REGRESSION : 0;
    comparison_free(&comparison);
    if (html)
        marks_apply(profiles, SIDE_COUNT, true);
    if (html && !given->full_names)
        labels_apply(profiles, SIDE_COUNT);
    if (html)
        write_page(html, request);
    profile_free(&profiles[OLD]);
    profile_free(&profiles[NEW]);
    if (limit && comparison.cut_short)
        fail("no verdict, as a run is not whole (%s)", comparison.cut_short);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Compare two recordings, function by function",
    .usage = "OLD NEW [OPTION...]",
    .about = "Each is a recording with those of its children beside it, or the latest run in a "
             "folder. The filters apply to both.",
    .options = options,
    .groups = TAKES_LAYOUT | TAKES_MEASURES | TAKES_FILTERS | TAKES_SYMBOLS,
    .run = run};
