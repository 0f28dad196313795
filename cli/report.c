/* cli/report.c: tickprof report. */
#include "cli/command.h"
#include "report/model/load.h"
#include "report/model/matching.h"
#include "report/views/views.h"
#include "support/message.h"

struct request {
    const char *by, *callers, *top;
    bool json, no_inlines;
    struct view view;
    struct selection selection;
};

static void check(const struct request *request)
{
    const struct view *view = &request->view;
    if (request->callers && view->grouping != BY_FUNCTION)
        fail("--callers lists functions; leave out --by %s", request->by);
    if (request->callers && request->selection.module)
        fail("--callers goes across modules; leave out --module, and write NAME@MODULE");
    if (request->callers && view->layout.csv)
        fail("--callers gives several tables, and CSV holds one; use --json");
    if (view->wall && view->grouping == BY_MODULE)
        fail("--wall goes by function, line, thread or phase; leave out --by %s", request->by);
    if (request->json && view->layout.csv)
        fail("--json and --csv are two formats; choose one");
}

static int run(char **words)
{
    static const char *const groupings[] = {
        [BY_FUNCTION] = "function", [BY_THREAD] = "thread", [BY_MODULE] = "module",
        [BY_LINE] = "line",         [BY_PHASE] = "phase",   NULL};
    struct request request = {.by = groupings[BY_FUNCTION]};
    struct view *view = &request.view;
    const struct option_spec options[] = {{.name = "--by", .value = &request.by},
                                          {.name = "--callers", .value = &request.callers},
                                          {.name = "--top", .value = &request.top},
                                          {.name = "--wall", .flag = &view->wall},
                                          {.name = "--no-inlines", .flag = &request.no_inlines},
                                          {.name = "--json", .flag = &request.json},
                                          {.name = "--csv", .flag = &view->layout.csv},
                                          SELECTION_OPTIONS(request.selection),
                                          {0}};
    struct operands files = command_recordings(command_parse(&report_command, words, options));
    view->grouping = (enum grouping)command_choice("--by", request.by, groupings);
    view->layout.max_rows = command_top(request.top);
    view->layout.terminal_columns = host_terminal_columns();
    check(&request);
    struct profile profile;
    profile_load(&profile, files.items, files.count,
                 (view->grouping == BY_LINE || request.callers ? PROFILE_LINES : 0U) |
                     (request.no_inlines ? PROFILE_NO_INLINES : 0U));
    selection_apply(&profile, &request.selection);
    if (request.callers)
        view->focus = matching_functions(&profile, request.callers);
    if (request.json)
        json_report(stdout, &profile, view);
    else
        text_report(stdout, &profile, view);
    vector_free(&view->focus);
    profile_free(&profile);
    return 0;
}

const struct command report_command = {
    .name = "report",
    .summary = "Show where the time went",
    .usage = "[FILE...] [--by function|line|module|thread|phase] [OPTION...]",
    .help = "  FILE            a recording, gmon.out.tick by default; several are summed\n"
            "  --by WHAT       one row to a function (the default), line, module, thread or phase\n"
            "  --callers NAME  the callers and callees of a function, or of NAME@MODULE\n"
            "  --wall          wall-clock time, and where threads waited\n"
            "  --no-inlines    count inlined code as the function that holds it\n"
            "  --top N         only the first N rows\n" SELECTION_HELP
            "  --csv           print the table as CSV\n"
            "  --json          print every table as one JSON object\n",
    .run = run};
