/* tests/fuzz/recording.c: a recording, through the reader and on to each output of the command. */
#include "base/bytes.h"
#include "report/analysis/annotated_code.h"
#include "report/analysis/comparison.h"
#include "report/analysis/contention.h"
#include "report/analysis/heap.h"
#include "report/analysis/hottest.h"
#include "report/analysis/matching.h"
#include "report/export/export.h"
#include "report/html/page.h"
#include "report/load/load.h"
#include "report/load/pack.h"
#include "report/load/selection.h"
#include "report/model/labels.h"
#include "report/views/annotate_view.h"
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

static void load(struct profile *profile, uint32_t needed)
{
    static const struct selection selections[] = {{0},
                                                  {.own = true},
                                                  {.module = "program", .own = true},
                                                  {.process = "8"},
                                                  {.from = "0.01", .to = "1.5"},
                                                  {.thread = "worker"},
                                                  {.phase = "Eval > GC"},
                                                  {.module = "program"}};
    size_t count = 1 + choose(2);
    uint32_t flags = choose(4) | needed;
    const struct selection *selection = &selections[choose(COUNT_OF(selections))];
    profile_load_selection(profile, paths + choose(2), count, flags, selection);
    uint64_t self_ns = 0;
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = PROFILE_AT(profile, function, i);
        EXPECT(function->self.cpu_ns <= function->total.cpu_ns);
        self_ns += function->self.cpu_ns;
    }
    EXPECT(self_ns == profile->cost.cpu_ns);
}

static void report(void)
{
    static const enum grouping groupings[] = {BY_FUNCTION, BY_THREAD, BY_PHASE,
                                              BY_MODULE,   BY_LINE,   BY_PROCESS};
    struct profile profile;
    struct view view = {0};
    load(&profile, 0);
    view.layout.terminal_columns = (size_t)choose(3) * 30;
    view.layout.max_rows = choose(3);
    view.layout.csv = choose(3) == 0;
    for (size_t i = 0; i < COUNT_OF(groupings) + 2; i++) {
        view.grouping = groupings[i % COUNT_OF(groupings)];
        view.wall = i >= COUNT_OF(groupings);
        text_report(sink, &profile, &view);
    }
    text_summary(sink, &profile, 3);
    view.grouping = groupings[choose(COUNT_OF(groupings))];
    json_report(sink, &profile, &view);
    labels_apply(&profile, 1);
    view.grouping = BY_FUNCTION;
    view.wall = choose(2);
    for (view.tree = TREE_TOP_DOWN; view.tree <= TREE_BOTTOM_UP; view.tree++)
        text_report(sink, &profile, &view);
    profile_free(&profile);
}

static void heap_and_locks(void)
{
    struct profile profile;
    load(&profile, PROFILE_LINES | PROFILE_HEAP | PROFILE_LOCKS);
    struct view view = {.heap = HEAP_BYTES + choose(4), .layout.csv = choose(2)};
    for (view.grouping = BY_FUNCTION; view.grouping <= BY_PROCESS; view.grouping++)
        text_report(sink, &profile, &view);
    view.grouping = BY_LINE;
    view.tree = TREE_TOP_DOWN + choose(2);
    json_report(sink, &profile, &view);
    struct vector locks = contentions_of(&profile);
    view = (struct view){.locks = &locks, .layout = view.layout};
    text_report(sink, &profile, &view);
    json_report(sink, &profile, &view);
    heap_replace_time(&profile);
    struct comparison comparison = {.profiles = {&profile, &profile}, .heap = true};
    comparison_make(&comparison);
    diff_text(sink, &comparison, (struct layout){0});
    diff_json(sink, &comparison, 0);
}

static void callers(void)
{
    struct profile profile;
    load(&profile, 0);
    struct view view = {.wall = choose(2)};
    view.matches = matching_functions(&profile, choose(2) ? "saves_many" : "recurses@program.exe");
    view.focus = matching_merge(&profile, &view.matches);
    text_report(sink, &profile, &view);
    json_report(sink, &profile, &view);
}

static void export(void)
{
    static export_write *const writers[] = {pprof_export, callgrind_export, speedscope_export,
                                            folded_export, firefox_export};
    struct profile profile;
    load(&profile, PROFILE_TIMELINE | PROFILE_HEAP);
    for (size_t i = 0; i < COUNT_OF(writers); i++) {
        struct text out = {0};
        writers[i](&out, &profile, false);
        if (writers[i] == speedscope_export || writers[i] == folded_export)
            writers[i](&out, &profile, true);
        text_free(&out);
    }
    struct text page = {0};
    html_profile(&page, &profile);
    text_free(&page);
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
    struct comparison comparison = {.profiles = {&old, &new}, .wall = choose(2), .has_limit = true};
    load(&old, 0);
    load(&new, 0);
    comparison_make(&comparison);
    diff_text(sink, &comparison, (struct layout){0});
    diff_json(sink, &comparison, 0);
    struct text page = {0};
    html_comparison(&page, &comparison);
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
    pack_expect(&namer, paths, 1 + choose(2));
    pack_recording(&namer, paths[0], paths[choose(2)], choose(4));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static void (*const steps[])(void) = {heap_and_locks, report, callers,  export, gprof,
                                          gmon,           diff,   listings, pack};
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
    fuzz_attempt(steps[choose(COUNT_OF(steps))]);
    free(file);
    return 0;
}
