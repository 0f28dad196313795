/* cli/annotate.c: tickprof annotate. */
#include "cli/command.h"
#include "host/encoding.h"
#include "report/analysis/annotated_code.h"
#include "report/analysis/hottest.h"
#include "report/analysis/matching.h"
#include "report/load/load.h"
#include "report/model/checks.h"
#include "report/views/annotate_view.h"
#include "support/arena.h"

enum { DEFAULT_FUNCTION_COUNT = 5 };

static const char *function, *encoding;
static struct annotate_view view;

static const struct option_spec options[] = {
    {"--function", "NAME", "this function, uncut; a part of its name is enough", .value = &function,
     .is_single = true},
    {"--asm", NULL, "add the machine instructions, which needs no source or symbols",
     .flag = &view.has_code},
    {"--encoding", "NAME",
     "of the source files, such as windows-1252 or Shift_JIS; UTF-8 by default",
     .value = &encoding},
    {0}};

static void annotate(struct profile *profile, size_t max_count, bool as_json)
{
    struct annotator annotator = annotator_open(profile);
    struct hottest_choice choice = {
        .measure = view.measure, .with_minor = max_count != 0, .with_sourceless = view.has_code};
    struct vector rows = function ? matching_functions(profile, view.measure, function)
                                  : hottest_functions(&annotator, choice);
    if (!function && !max_count)
        max_count = DEFAULT_FUNCTION_COUNT;
    if (max_count && max_count < rows.count)
        rows.count = max_count;
    struct vector annotations = {0};
    FOR_EACH (const struct row, row, &rows) {
        struct annotation *annotation = APPEND(&annotations, struct annotation);
        *annotation = annotation_of(&annotator, row->number);
        if (view.has_code)
            annotation_add_code(&annotator, annotation);
    }
    if (as_json) {
        checks_warn_user(profile);
        checks_warn_of_topic(profile, view.measure);
        annotate_json(stdout, profile, &annotations);
    } else {
        annotate_text(stdout, profile, &annotations, view);
    }
    FOR_EACH (struct annotation, annotation, &annotations)
        annotation_free(annotation);
    vector_free(&annotations);
    vector_free(&rows);
    annotator_close(&annotator);
}

static int run(struct arguments *given)
{
    struct operands files = command_recordings_or_run(given, false);
    view.measure = command_measure(given, BY_FUNCTION);
    view.is_whole = function != NULL;
    view.terminal_columns = host_terminal_columns();
    view.has_full_names = !command_columns(given);
    uint32_t code_page = code_page_named(encoding);
    struct profile profile;
    profile_load_selection(&profile, files.items, files.count,
                           PROFILE_LINES | PROFILE_LISTINGS | command_flags_for(view.measure),
                           &given->selection);
    checks_need(&profile, view.measure, "this recording");
    profile.listings.code_page = code_page;
    annotate(&profile, given->max_rows, given->json);
    profile_free(&profile);
    return 0;
}

const struct command annotate_command = {
    .name = "annotate",
    .summary = "Show the source of the hottest functions, with the time of each line",
    .usage = "[FILE...] [OPTION...]",
    .about = ABOUT_FILE "Your own functions come first. Sources that were built elsewhere are "
                        "sought under the folders of --symbols and the current one.",
    .options = options,
    .groups = TAKES_LAYOUT | TAKES_MEASURES | TAKES_FILTERS | TAKES_SYMBOLS,
    .run = run};
