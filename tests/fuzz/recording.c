/* tests/fuzz/recording.c: a recording, through the reader and on to each output of the command. */
#include "base/bytes.h"
#include "report/analysis/annotated_code.h"
#include "report/analysis/comparison.h"
#include "report/analysis/hottest.h"
#include "report/analysis/stalls.h"
#include "report/export/export.h"
#include "report/html/page.h"
#include "report/load/bundle.h"
#include "report/load/load.h"
#include "report/load/pack.h"
#include "report/load/selection.h"
#include "report/model/labels.h"
#include "report/views/annotate_view.h"
#include "report/views/diff_view.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static const char *const paths[] = {"a.tick", "b.tick", "."};
static FILE *sink;

/* What the user asks for. It comes from the seed of the dice, so an input is a real recording. */
static uint32_t choices;

static uint32_t choose(uint32_t count)
{
    uint32_t choice = choices % count;
    choices /= count;
    return choice;
}

#define ONLY(name)                           \
    {                                        \
        .items = (void *)&(name), .count = 1 \
    }

static const char *module = "program", *process = "8", *thread = "worker", *phase = "Eval > GC";

static const struct selection *choose_selection(void)
{
    static const struct selection selections[] = {{.own = false},
                                                  {.own = true},
                                                  {.modules = ONLY(module), .own = true},
                                                  {.processes = ONLY(process)},
                                                  {.from = "0.01", .to = "1.5"},
                                                  {.threads = ONLY(thread)},
                                                  {.critical_path = true},
                                                  {.critical_path = true, .to = "1.5"},
                                                  {.phases = ONLY(phase)},
                                                  {.modules = ONLY(module)}};
    return &selections[choose(COUNT_OF(selections))];
}

/* Returns a measure that it has. */
static enum measure load(struct profile *profile, uint32_t needed)
{
    size_t count = 1 + choose(2);
    uint32_t flags = choose(4) | needed;
    const struct selection *selection = choose_selection();
    profile_load_selection(profile, paths + choose(2), count, flags, selection);
    FOR_EACH_MEASURE (measure) {
        uint64_t sum = 0;
        FOR_EACH (const struct row, row, &groups_by(profile, BY_FUNCTION)->rows) {
            EXPECT(!measure_is_sampled(measure) ||
                   row_amount(row, PART_SELF, measure) <= row_amount(row, PART_TOTAL, measure));
            sum = measure_combine(measure, sum,
                                  row->is_left_out ? 0 : row_amount(row, PART_SELF, measure));
        }
        EXPECT(sum == profile->whole[measure]);
    }
    enum measure measure = topics[choose(TOPIC_COUNT)].lead;
    return profile_has(profile, measure) ? measure : MEASURE_CPU;
}

static struct layout choose_layout(void)
{
    return (struct layout){choose(3), (size_t)choose(3) * 30, choose(3), .out = sink};
}

static void report(void)
{
    struct profile profile;
    struct view view = {.measure = load(&profile, PROFILE_ALL_TOPICS), .layout = choose_layout()};
    for (view.key = BY_FUNCTION; view.key <= BY_FILE; view.key++)
        report_print(&profile, &view);
    rows_summary(sink, &profile, 3);
    labels_apply(&profile, 1);
    view.key = choose(2) ? BY_FUNCTION : BY_LINE;
    for (view.tree = TREE_TOP_DOWN; view.tree <= TREE_BOTTOM_UP; view.tree++)
        report_print(&profile, &view);
    profile_free(&profile);
}

static void callers(void)
{
    struct profile profile;
    struct view view = {.measure = load(&profile, PROFILE_ALL_TOPICS), .layout = choose_layout()};
    struct focus focus =
        focus_on(&profile, view.measure, choose(2) ? "saves_many" : "recurses@program.exe");
    view.focus = &focus;
    for (view.tree = TREE_NONE; view.tree <= TREE_BOTTOM_UP; view.tree++)
        report_print(&profile, &view);
}

static void stalls(void)
{
    struct profile profile;
    load(&profile, PROFILE_LINES | PROFILE_TIMELINE | PROFILE_WAITS);
    struct stalls found = stalls_find(&profile);
    stalls_select(&found, &profile);
    report_print(&profile, &(struct view){.layout = choose_layout(), .stalls = &found});
}

static void export(void)
{
    static export_write *const writers[] = {pprof_export, callgrind_export, speedscope_export,
                                            folded_export, firefox_export};
    struct profile profile;
    struct text out = {0};
    enum measure measure = load(&profile, PROFILE_TIMELINE | PROFILE_ALL_TOPICS);
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        text_free(&out);
        writers[i](&out, &profile,
                   writers[i] == firefox_export && !measure_is_sampled(measure) ? MEASURE_WALL
                                                                                : measure);
    }
    text_free(&out);
    profile_free(&profile);
    struct html_run run = html_run_load(&profile, paths, 1 + choose(2), 0, choose_selection());
    html_profile(&out, &run, MEASURE_CPU);
    html_run_free(&run);
    text_free(&out);
}

static void gprof(void)
{
    struct profile profile;
    struct vector gmon = {0};
    struct text symbols = {0};
    load(&profile, 0);
    gprof_input(&profile, &gmon, &symbols);
}

static void gmon(void)
{
    gmon_export("gmon.out", paths, 1 + choose(2));
}

static void diff(void)
{
    struct profile old;
    struct profile new;
    struct comparison comparison = {.profiles = {&old, &new}, .has_limit = true};
    load(&old, PROFILE_LINES | PROFILE_ALL_TOPICS | PROFILE_TIMELINE);
    comparison.measure = load(&new, PROFILE_LINES | PROFILE_ALL_TOPICS | PROFILE_TIMELINE);
    comparison.other_runs[OLD] = &new;
    comparison.other_run_counts[OLD] = choose(2);
    comparison_make(&comparison);
    comparison.growth = growth_find(&comparison);
    const struct vector all = {.items = &comparison, .count = 1};
    for (enum notation notation = AS_TEXT; notation <= AS_JSON; notation++)
        diff_print(&all, (struct layout){notation, .out = sink});
    diff_markdown(&all, (struct layout){.out = sink});
    struct text page = {0};
    html_comparisons(&page, &all);
    text_free(&page);
    comparison_free(&comparison);
}

static void listings(void)
{
    struct profile profile;
    profile_load(&profile, paths, 1 + choose(2), PROFILE_LINES | PROFILE_LISTINGS);
    struct annotator annotator = annotator_open(&profile);
    struct vector rows = hottest_functions(&annotator, (struct hottest_choice){.with_minor = true});
    struct vector annotations = {0};
    FOR_EACH (const struct row, row, &rows) {
        struct annotation *annotation = APPEND(&annotations, struct annotation);
        *annotation = annotation_of(&annotator, row->number);
        annotation_add_code(&annotator, annotation);
    }
    annotate_text(sink, &profile, &annotations, (struct annotate_view){.has_code = true});
    annotate_json(sink, &profile, &annotations);
}

static void pack(void)
{
    struct namer namer = {.flags = NAMER_SYSTEM_LINES};
    struct run_files files = folder_expand(paths[0]);
    if (files.bundle)
        pack_bundle(&namer, &files, paths[1], choose(4));
    pack_expect(&namer, paths, 1 + choose(2));
    pack_recording(&namer, paths[0], paths[choose(2)], choose(4));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static void (*const steps[])(void) = {report, report, callers,  export, gprof,
                                          gmon,   diff,   listings, pack,   stalls};
    sink = sink ? sink : fopen("/dev/null", "w");
    /* An input leaves out the zeros that end its block, or most mutations would be lost on them. */
    size_t padded = size < sizeof(struct record_header)
                        ? size
                        : (size + RECORD_BLOCK_BYTES - 1) / RECORD_BLOCK_BYTES * RECORD_BLOCK_BYTES;
    uint8_t *file = calloc(padded + !padded, 1);
    EXPECT(sink && file);
    memcpy(file, bytes, size);
    fuzz_file = (struct host_file){file, padded};
    choices = size < padded ? ((const struct record_header *)(void *)file)->dice_seed : 0;
    if (bundle_starts(fuzz_file)) /* which has no dice, so its last bytes serve */
        choices = load_u32(bytes + size - sizeof choices);
    fuzz_attempt(steps[choose(COUNT_OF(steps))]);
    free(file);
    return 0;
}
