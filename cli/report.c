/* cli/report.c: tickprof report. */
#include "cli/command.h"
#include "report/analysis/contention.h"
#include "report/analysis/heap.h"
#include "report/analysis/matching.h"
#include "report/analysis/stalls.h"
#include "report/load/load.h"
#include "report/model/labels.h"
#include "report/views/views.h"
#include "support/message.h"

struct request {
    const char *by, *callers, *top, *sort;
    bool json, no_inlines, tree, bottom_up, full_names, stalls, heap, locks;
    struct view view;
    struct selection selection;
};

static void check_tree(const struct request *request)
{
    const char *option = request->tree ? "--tree" : "--bottom-up";
    if (request->callers)
        fail("%s and --callers are two views; choose one", option);
    if (request->view.grouping != BY_FUNCTION)
        fail("%s lists functions; leave out --by %s", option, request->by);
    if (request->sort && request->view.sort != SORT_TOTAL && !request->heap)
        fail("%s puts the costliest branch first; leave out --sort %s", option, request->sort);
}

static void check_sort(const struct request *request)
{
    const struct view *view = &request->view;
    if (request->callers && view->sort != SORT_TOTAL)
        fail("--callers puts the costliest call first; leave out --sort %s", request->sort);
    if (view->sort == SORT_CALLS && request->selection.phase)
        fail("calls are not recorded by phase; leave out --sort calls, or --phase");
    if (view->sort == SORT_CALLS && selection_has_range(&request->selection))
        fail("calls are not recorded by time; leave out --sort calls, or --from and --to");
    if (view->grouping == BY_LINE && view->sort == SORT_CALLS)
        fail("--by line shows no calls; use --sort self or total, or tickprof annotate");
    if (view->grouping != BY_FUNCTION && view->grouping != BY_LINE)
        fail("--sort orders functions and lines; leave it out with --by %s", request->by);
}

static void check_stalls(const struct request *request)
{
    if (request->callers || request->view.tree)
        fail("--stalls and %s are two views; choose one", request->callers ? "--callers"
                                                          : request->tree  ? "--tree"
                                                                           : "--bottom-up");
    if (request->view.grouping != BY_FUNCTION)
        fail("--stalls lists single waits and runs; leave out --by %s", request->by);
    if (request->sort)
        fail("--stalls puts the longest first; leave out --sort %s", request->sort);
}

static void check_heap_or_locks(const struct request *request)
{
    const struct view *view = &request->view;
    const char *option = request->heap ? "--heap" : "--locks";
    if (request->stalls || (request->heap && request->locks))
        fail("%s and %s are two views; choose one", option,
             request->stalls ? "--stalls" : "--locks");
    if (view->wall)
        fail("%s has no clock to choose; leave out --wall", option);
    if (selection_has_range(&request->selection))
        fail("%s is not recorded by time; leave out --from and --to, or use --phase", option);
    if (request->callers)
        fail("--callers goes by time; leave it out with %s%s", option,
             request->heap ? ", and try --bottom-up" : "");
    if (request->locks && (view->tree || request->sort || view->grouping != BY_FUNCTION))
        fail("--locks lists locks, the longest waited for first; leave out --by, --sort, --tree "
             "and --bottom-up");
}

static void check(const struct request *request)
{
    const struct view *view = &request->view;
    if (request->heap || request->locks)
        check_heap_or_locks(request);
    else if (view->sort == SORT_PEAK || view->sort == SORT_LEAKS)
        fail("--sort %s orders allocations; add --heap", request->sort);
    if (request->stalls)
        check_stalls(request);
    if (view->tree)
        check_tree(request);
    if (request->sort && !request->heap)
        check_sort(request);
    if (request->callers && view->grouping != BY_FUNCTION)
        fail("--callers lists functions; leave out --by %s", request->by);
    if (request->callers && request->selection.module)
        fail("--callers goes across modules; leave out --module, and write NAME@MODULE");
    if (request->callers && view->layout.csv)
        fail("--callers gives several tables, and CSV holds one; use --json");
    if (view->wall && view->grouping == BY_MODULE)
        fail("--wall goes by function, line, thread, phase or process; leave out --by %s",
             request->by);
    if (request->json && view->layout.csv)
        fail("--json and --csv are two formats; choose one");
}

static void check_calls(const struct profile *profile)
{
    if (selection_drops_calls(profile))
        fail("calls are not recorded by thread in a recording of an older tickprof; leave out "
             "--sort calls, or --thread");
    if (!profile->arcs.count)
        warn_user("no calls were counted, so the rows are in the order of self time; build with "
                  "-pg to count them");
}

static struct stalls load_stalls(struct profile *profile, struct operands files, uint32_t flags,
                                 const struct selection *selection)
{
    selection_range(selection); /* a mistake in it should not wait for the symbols */
    profile_load_selection(profile, files.items, files.count,
                           flags | PROFILE_LINES | PROFILE_TIMELINE,
                           &(struct selection){.process = selection->process});
    struct stalls stalls = stalls_find(profile);
    selection_apply(profile, selection);
    stalls_select(&stalls, profile);
    return stalls;
}

static int run(char **words)
{
    static const char *const groupings[] = {[BY_FUNCTION] = "function",
                                            [BY_THREAD] = "thread",
                                            [BY_MODULE] = "module",
                                            [BY_LINE] = "line",
                                            [BY_PHASE] = "phase",
                                            [BY_PROCESS] = "process",
                                            NULL};
    static const char *const sort_keys[] = {
        [SORT_SELF] = "self", [SORT_TOTAL] = "total", [SORT_CALLS] = "calls",
        [SORT_PEAK] = "peak", [SORT_LEAKS] = "leaks", NULL};
    static const enum heap_figure heap_figures[] = {[SORT_SELF] = HEAP_BYTES,
                                                    [SORT_TOTAL] = HEAP_BYTES,
                                                    [SORT_CALLS] = HEAP_ALLOCATIONS,
                                                    [SORT_PEAK] = HEAP_PEAK,
                                                    [SORT_LEAKS] = HEAP_LEAKS};
    struct request request = {.by = groupings[BY_FUNCTION]};
    struct view *view = &request.view;
    const struct option_spec options[] = {{.name = "--by", .value = &request.by},
                                          {.name = "--callers", .value = &request.callers},
                                          {.name = "--tree", .flag = &request.tree},
                                          {.name = "--bottom-up", .flag = &request.bottom_up},
                                          {.name = "--stalls", .flag = &request.stalls},
                                          {.name = "--heap", .flag = &request.heap},
                                          {.name = "--locks", .flag = &request.locks},
                                          {.name = "--sort", .value = &request.sort},
                                          {.name = "--full-names", .flag = &request.full_names},
                                          {.name = "--top", .value = &request.top},
                                          {.name = "--wall", .flag = &view->wall},
                                          {.name = "--no-inlines", .flag = &request.no_inlines},
                                          {.name = "--json", .flag = &request.json},
                                          {.name = "--csv", .flag = &view->layout.csv},
                                          SELECTION_OPTIONS(request.selection),
                                          {0}};
    struct operands files = command_parse(&report_command, words, options);
    view->grouping = (enum grouping)command_choice("--by", request.by, groupings);
    view->layout.max_rows = command_top(request.top);
    view->sort =
        request.sort ? (enum sort_key)command_choice("--sort", request.sort, sort_keys) : SORT_SELF;
    view->tree = request.bottom_up ? TREE_BOTTOM_UP : request.tree ? TREE_TOP_DOWN : TREE_NONE;
    size_t columns = request.json || view->layout.csv ? 0 : host_terminal_columns();
    view->layout.terminal_columns = request.full_names ? 0 : columns;
    view->hides_idle_rows = columns && !request.top && view->grouping != BY_THREAD;
    view->heap = request.heap ? heap_figures[view->sort] : HEAP_NONE;
    check(&request);
    files =
        command_recordings_or_run(files, view->grouping == BY_PROCESS || request.selection.process);
    struct profile profile;
    struct stalls stalls = {0};
    uint32_t flags = (view->grouping == BY_LINE || request.callers ? PROFILE_LINES : 0U) |
                     (request.no_inlines ? PROFILE_NO_INLINES : 0U) |
                     (request.heap ? PROFILE_HEAP | PROFILE_LINES : 0U) |
                     (request.locks ? PROFILE_LOCKS | PROFILE_LINES : 0U);
    if (request.stalls) {
        stalls = load_stalls(&profile, files, flags, &request.selection);
        view->stalls = &stalls;
    } else {
        profile_load_selection(&profile, files.items, files.count, flags, &request.selection);
    }
    struct vector locks = request.locks ? contentions_of(&profile) : (struct vector){0};
    view->locks = request.locks ? &locks : NULL;
    if (request.heap)
        heap_need(&profile, "this recording");
    else if (view->sort == SORT_CALLS)
        check_calls(&profile);
    if (view->layout.terminal_columns)
        labels_apply(&profile, 1);
    if (request.callers) {
        view->matches = matching_functions(&profile, request.callers);
        view->focus = matching_merge(&profile, &view->matches);
    }
    if (request.json)
        json_report(stdout, &profile, view);
    else
        text_report(stdout, &profile, view);
    vector_free(&stalls.list);
    contentions_free(&locks);
    vector_free(&view->focus);
    vector_free(&view->matches);
    profile_free(&profile);
    return 0;
}

const struct command report_command = {
    .name = "report",
    .summary = "Show where the time went",
    .usage = "[FILE...] [--by function|line|module|thread|phase|process] [OPTION...]",
    .help = "  FILE            a recording, gmon.out.tick by default; several are summed\n"
            "  --by WHAT       one row to a function (the default), line, module, thread, phase\n"
            "                  or process\n"
            "  --callers NAME  the callers and callees of a function; a part of its name will do,\n"
            "                  and NAME@MODULE picks one module's\n"
            "  --tree          the call tree, less branches under 0.5% (--top N keeps N rows)\n"
            "  --bottom-up     the tree from the functions that took the time up to their callers\n"
            "  --stalls        the longest single waits, and unbroken runs in one function\n"
            "  --heap          allocations, bytes, the peak and leaks, after run --heap\n"
            "  --locks         contended locks, their waiters and holders, after run --locks\n"
            "  --sort KEY      order the rows by self (the default), total or calls; with --heap\n"
            "                  calls are allocations, and there are also peak and leaks\n"
            "  --full-names    whole C++ names on a terminal too\n"
            "  --wall          wall-clock time, and where threads waited\n"
            "  --no-inlines    count inlined code as the function that holds it\n"
            "  --top N         only the first N rows\n" SELECTION_HELP
            "  --csv           print the table as CSV\n"
            "  --json          print every table as one JSON object\n",
    .run = run};
