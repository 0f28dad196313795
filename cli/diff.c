/* cli/diff.c: tickprof diff. */
#include "cli/command.h"
#include "host/output_files.h"
#include "report/html/page.h"
#include "report/load/load.h"
#include "report/model/checks.h"
#include "report/model/labels.h"
#include "report/model/marks.h"
#include "report/model/signatures.h"
#include "report/views/diff_view.h"
#include "support/arena.h"
#include "support/message.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_REGRESSION = 1 };

static const char *limit, *html;
static bool cpu, csv, markdown;
static size_t by = BY_FUNCTION;

static const struct option_spec options[] = {
    {"--fail-above", "PERCENT",
     "exit with 1 if a measure's total grew by more than this, and by more than the noise, and "
     "name "
     "what grew; with 2 if a process was cut short, or ended unlike in the other run. With --wall "
     "the total is elapsed time, or the time of "
     "the chosen threads, phases or modules; with --heap, bytes allocated, or the figure of each "
     "--sort",
     .value = &limit, .is_single = true},
    {"--cpu", NULL, "CPU time too, beside the measures below; diff takes any number of them",
     .flag = &cpu},
    {"--by", NULL, "what a row stands for; a function by default", .number = &by, .is_single = true,
     CHOICES(key_names)},
    {"--markdown", NULL, "a summary for a pull request: the verdict, and the rows that matter",
     .flag = &markdown},
    {"--csv", NULL, "print the tables of all measures as one, in CSV", .flag = &csv},
    {"--html", "OUT", "also write a page with a flame graph coloured by change", .value = &html,
     .is_single = true},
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

/* Adds a comparison to each of a topic's figures that --sort names, or else one of its lead. */
static void add_topic(struct vector *comparisons, const struct arguments *given, enum topic topic,
                      struct comparison request)
{
    struct arguments one = *given;
    size_t count = comparisons->count;
    memset(one.topics, 0, sizeof one.topics);
    one.topics[topic] = true;
    for (size_t key = 0; sort_choices[key].name; key++) {
        enum topic of_sort = measures[sort_choices[key].measure].topic;
        bool is_for_another = key > SORT_CALLS && of_sort != topic && given->topics[of_sort];
        if (!(given->sort_keys >> key & 1) || is_for_another)
            continue;
        one.sort = sort_choices[key].name;
        one.sort_key = key;
        request.measure = command_measure(&one, request.key);
        *APPEND(comparisons, struct comparison) = request;
    }
    if (comparisons->count > count)
        return;
    one.sort = NULL;
    one.sort_key = SORT_SELF;
    request.measure = command_measure(&one, request.key);
    *APPEND(comparisons, struct comparison) = request;
}

/* Returns a comparison, still to be made, to each measure that was asked for. */
static struct vector choose_measures(const struct arguments *given, struct comparison request)
{
    struct vector comparisons = {0};
    if (cpu && key_topic(request.key) != TOPIC_CPU)
        fail("--by %s has no CPU time; leave out --cpu", key_names[request.key]);
    if (cpu && given->selection.critical_path)
        fail("--critical-path shows wall-clock time; leave out --cpu");
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        if (topic == TOPIC_CPU ? cpu : given->topics[topic])
            add_topic(&comparisons, given, topic, request);
    if (!comparisons.count)
        add_topic(&comparisons, given, TOPIC_CPU, request);
    return comparisons;
}

static struct layout choose_layout(const struct arguments *given)
{
    if (given->json + csv + markdown > 1)
        fail("--json, --csv and --markdown are different formats; choose one");
    size_t columns = command_columns(given);
    return (struct layout){given->json ? AS_JSON
                           : csv       ? AS_CSV
                                       : AS_TEXT,
                           given->json || csv ? 0 : columns, given->max_rows, .out = stdout};
}

/* An error, such as that of a filter which matches nothing, names the run by `subject`. */
static void load_run(struct profile *profile, const struct run_files *run, uint32_t flags,
                     const struct selection *selection, const char *subject)
{
    selection_range(selection); /* a mistake in it is of neither side */
    failure_subject = subject;
    profile_load_runs(profile, run, 1, flags, selection);
    failure_subject = NULL;
}

/* Fills a vector with the two profiles that are shown, and then the other runs of their sets. */
static void load(struct vector *all, const struct arguments *given, struct vector *comparisons)
{
    uint32_t flags = (limit || by == BY_LINE ? PROFILE_LINES : 0U) |
                     (given->topics[TOPIC_WALL] && selection_divides_threads(&given->selection)
                          ? PROFILE_TIMELINE
                          : 0U);
    FOR_EACH (const struct comparison, comparison, comparisons)
        flags |= command_flags_for(comparison->measure);
    const char **operands = given->operands.items;
    struct run_files trees[SIDE_COUNT];
    for (enum side side = OLD; side < SIDE_COUNT; side++)
        trees[side] = folder_expand_tree(operands[side]);
    struct profile *profiles = must_extend(
        all, run_files_run_count(&trees[OLD]) + run_files_run_count(&trees[NEW]), sizeof *profiles);
    struct profile *other = profiles + SIDE_COUNT;
    for (enum side side = OLD; side < SIDE_COUNT; side++) {
        const struct run_files *tree = &trees[side];
        if (html)
            command_spare_recordings("--html", html, *tree);
        /* The noise of a row's wall-clock time depends on its waits. */
        load_run(&profiles[side], tree, flags | (given->topics[TOPIC_WALL] ? PROFILE_TIMELINE : 0U),
                 &given->selection,
                 arena_format("in the %s run (%s)", side_names[side], operands[side]));
        FOR_EACH (struct comparison, comparison, comparisons) {
            checks_need(&profiles[side], comparison->measure, operands[side]);
            comparison->profiles[side] = &profiles[side];
            comparison->other_runs[side] = other;
            comparison->other_run_counts[side] = run_files_run_count(tree) - 1;
        }
        for (size_t i = 0; i < tree->set_size; i++)
            if (i != tree->set_position)
                load_run(other++, &tree->set[i], flags, &given->selection,
                         arena_format("in run %zu of the %s set (%s)", i + 1, side_names[side],
                                      operands[side]));
    }
}

/* What grew is sought among functions, whatever the table has. */
static void compare(struct comparison *comparison)
{
    struct comparison by_function = *comparison;
    comparison_make(comparison);
    if (!comparison_regressed(comparison))
        return;
    by_function.key = BY_FUNCTION;
    comparison_make(&by_function);
    comparison->growth = growth_find(&by_function);
    comparison_free(&by_function);
}

/* It compares anew, since the page is by function and has short names, whatever the table has. */
static void write_page(const char *path, struct vector *requests)
{
    struct text page = {0};
    FOR_EACH (struct comparison, comparison, requests) {
        comparison->key = BY_FUNCTION;
        compare(comparison);
    }
    html_comparisons(&page, requests);
    need_memory(!page.failed);
    outputs_write(
        &(struct output){.path = path, .bytes = text_string(&page), .size = page.bytes.count}, 1);
    text_free(&page);
    FOR_EACH (struct comparison, comparison, requests)
        comparison_free(comparison);
}

static int run(struct arguments *given)
{
    if (given->operands.count != SIDE_COUNT)
        fail("diff takes two recordings or folders, the old and then the new; see tickprof diff "
             "--help");
    struct layout layout = choose_layout(given);
    struct vector profiles = {0};
    struct comparison request = {.key = (enum key)by,
                                 .has_limit = limit != NULL,
                                 .limit_percent = limit ? percent_from(limit) : 0};
    struct vector comparisons = choose_measures(given, request);
    load(&profiles, given, &comparisons);
    struct vector requests = {0};
    FOR_EACH (const struct comparison, comparison, &comparisons)
        *APPEND(&requests, struct comparison) = *comparison;
    signatures_share(profiles.items, profiles.count);
    marks_apply(profiles.items, profiles.count, !given->json);
    if (layout.terminal_columns || given->short_names || (markdown && !given->full_names))
        labels_apply(profiles.items, profiles.count);
    FOR_EACH (struct comparison, comparison, &comparisons)
        compare(comparison);
    (markdown ? diff_markdown : diff_print)(&comparisons, layout);

    FOR_EACH (const struct comparison, comparison, &comparisons)
        if (csv && diff_caveat(comparison)) /* the table has no place for it */
            warn_user("%s passed, but %s", diff_title(comparison), diff_caveat(comparison));

    const struct comparison *worst = comparison_worst(&comparisons);
    enum verdict verdict = comparison_verdict(worst);
    const char *cut_short = worst->cut_short;
    FOR_EACH (struct comparison, comparison, &comparisons)
        comparison_free(comparison);
    vector_free(&comparisons);
    if (html)
        marks_apply(profiles.items, profiles.count, true);
    if (html && !given->full_names)
        labels_apply(profiles.items, profiles.count);
    if (html)
        write_page(html, &requests);
    vector_free(&requests);
    FOR_EACH (struct profile, profile, &profiles)
        profile_free(profile);
    vector_free(&profiles);
    if (verdict == VERDICT_NONE)
        fail("no verdict, as the runs may not have done the same work (%s)", cut_short);
    return verdict == VERDICT_FAILED ? EXIT_REGRESSION : 0;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Compare two recordings, function by function",
    .usage = "OLD NEW [OPTION...]",
    .about = "Each is a recording with those of its children beside it, or the latest run in a "
             "folder. Either may be a set from run --repeat. The filters apply to both.",
    .options = options,
    .groups = TAKES_LAYOUT | TAKES_MEASURES | TAKES_FILTERS | TAKES_SYMBOLS,
    .run = run};
