/* cli/report.c: tickprof report. */
#include "cli/command.h"
#include "report/analysis/holders.h"
#include "report/analysis/stalls.h"
#include "report/load/load.h"
#include "report/model/checks.h"
#include "report/model/labels.h"
#include "report/model/marks.h"
#include "report/views/views.h"
#include "support/message.h"

static struct {
    const char *by, *callers, *function;
    size_t key;
    bool csv, no_inlines, tree, bottom_up, stalls;
} request;

static const struct option_spec options[] = {
    {"--by", NULL,
     "what a row stands for; a function by default. A process has its command line, parent, start "
     "and ending",
     .value = &request.by, .is_single = true, .number = &request.key, CHOICES(key_names)},
    {"--callers", "NAME",
     "the callers and callees of a function, or of NAME@MODULE, with the line of each call. Any "
     "part of a name that fits only one will do; its overloads and template instances are taken "
     "together",
     .value = &request.callers, .is_single = true},
    {"--tree", NULL,
     "the call tree, less its branches under 0.5%; or, with --top, its costliest rows",
     .flag = &request.tree},
    {"--bottom-up", NULL, "the tree from the functions that took the time up to their callers",
     .flag = &request.bottom_up},
    {"--function", "NAME", "root either tree at this function", .value = &request.function,
     .is_single = true},
    {"--stalls", NULL,
     "the longest single waits, unusually long stays and unbroken runs in one function, each "
     "with its thread, start, length, error and calling line. The waits of idle threads show only "
     "with --thread",
     .flag = &request.stalls},
    {"--no-inlines", NULL, "count inlined code as the function that holds it",
     .flag = &request.no_inlines},
    {"--csv", NULL, "print the table as CSV", .flag = &request.csv},
    {0}};

/* Returns the flag of the view that was chosen, or NULL for the table. */
static const char *choose_view(struct view *view)
{
    const char *tree = request.bottom_up ? "--bottom-up" : request.tree ? "--tree" : NULL;
    const char *flag = request.callers ? "--callers" : tree;
    if (request.stalls && flag)
        fail("--stalls and %s are two views; choose one", flag);
    if (request.callers && tree)
        fail("%s and --callers are two views; choose one", tree);
    view->tree = request.bottom_up ? TREE_BOTTOM_UP : request.tree ? TREE_TOP_DOWN : TREE_NONE;
    if (request.function && !view->tree)
        fail("--function is the root of a tree; add --tree or --bottom-up, or use --callers %s",
             request.function);
    return request.stalls ? "--stalls" : flag;
}

static void choose_key(struct view *view, const struct arguments *given, const char *view_flag)
{
    view->key = request.by                                 ? (enum key)request.key
                : given->topics[TOPIC_LOCKS] && !view_flag ? BY_LOCK
                                                           : BY_FUNCTION;
    if (view->key == BY_FUNCTION)
        return;
    if (request.stalls)
        fail("--stalls lists single waits and runs; leave out --by %s", request.by);
    if (request.callers || request.function)
        fail("%s lists functions; leave out --by %s", request.callers ? "--callers" : "--function",
             request.by);
    if (view->tree && !key_nests(view->key))
        fail("%s needs rows that nest, and one %s is never inside another; leave out --by %s",
             view_flag, key_names[view->key], request.by);
}

static void choose_order(struct view *view, const struct arguments *given, const char *view_flag)
{
    bool is_sampled = measure_is_sampled(view->measure);
    enum sort_key sort = given->sort             ? (enum sort_key)given->sort_key
                         : view->key == BY_PHASE ? SORT_TOTAL
                                                 : SORT_SELF;
    view->part = sort == SORT_TOTAL ? PART_TOTAL : PART_SELF;
    view->by_calls = sort == SORT_CALLS && is_sampled;
    if (sort == SORT_CALLS && !is_sampled)
        view->measure = topic_of(view->measure)->count;
    if (given->sort && request.stalls)
        fail("--stalls puts the longest first; leave out --sort %s", given->sort);
    if (given->sort && view_flag && is_sampled &&
        (sort == SORT_SELF || (view->by_calls && view->tree)))
        fail("%s puts the costliest %s first; leave out --sort %s", view_flag,
             view->tree ? "branch" : "call", given->sort);
    if (view->by_calls && (given->selection.phases.count || view->key == BY_PHASE))
        fail("calls are not recorded by phase; leave out --sort calls, or %s",
             view->key == BY_PHASE ? "--by phase" : "--phase");
    if (view->by_calls && selection_has_range(&given->selection))
        fail("calls are not recorded by time; leave out --sort calls, or --from and --to");
    if (view->by_calls && given->selection.critical_path)
        fail("calls are not recorded by time; leave out --sort calls, or --critical-path");
}

static void choose(struct view *view, struct arguments *given)
{
    const char *view_flag = choose_view(view);
    choose_key(view, given, view_flag);
    view->measure = command_measure(given, view->key);
    if (request.stalls && !measure_is_sampled(view->measure))
        fail("--%s and --stalls are two views; choose one", topic_of(view->measure)->name);
    choose_order(view, given, view_flag);
    if (given->json && request.csv)
        fail("--json and --csv are two formats; choose one");
    size_t columns = given->json || request.csv ? 0 : host_terminal_columns();
    view->layout = (struct layout){given->json   ? AS_JSON
                                   : request.csv ? AS_CSV
                                                 : AS_TEXT,
                                   0, given->max_rows, .out = stdout};
    size_t name_columns = command_columns(given);
    view->layout.terminal_columns = view->layout.notation == AS_TEXT ? name_columns : 0;
    view->hides_idle_rows = columns && !given->max_rows && view->measure == MEASURE_CPU &&
                            key_nests(view->key) && view->key != BY_PHASE;
}

static struct stalls load_stalls(struct profile *profile, struct operands files, uint32_t flags,
                                 const struct selection *selection)
{
    selection_range(selection); /* a mistake in it should not wait for the symbols */
    profile_load_selection(profile, files.items, files.count,
                           flags | PROFILE_LINES | PROFILE_TIMELINE | PROFILE_WAITS |
                               PROFILE_UNSELECTED,
                           &(struct selection){.processes = selection->processes,
                                               .interpreter = selection->interpreter});
    struct stalls stalls = stalls_find(profile);
    selection_apply(profile, selection);
    stalls_select(&stalls, profile);
    return stalls;
}

/* What a holder did is the same in any selection that has its holds. */
static struct holders load_holders(struct profile *profile, struct operands files, uint32_t flags,
                                   const struct selection *selection)
{
    struct selection threads = {.processes = selection->processes,
                                .threads = selection->threads,
                                .interpreter = selection->interpreter};
    flags |= PROFILE_TIMELINE | (selection_has_range(selection) ? PROFILE_MOMENTS : 0U);
    profile_load_selection(profile, files.items, files.count, flags, &threads);
    struct holders holders = holders_open(profile);
    selection_apply(profile, selection);
    return holders;
}

static int run(struct arguments *given)
{
    struct view *view = &(struct view){0};
    choose(view, given);
    struct operands files = command_recordings_or_run(given, view->key == BY_PROCESS);
    struct profile profile;
    struct stalls stalls = {0};
    struct holders holders = {0};
    struct focus focus = {0};
    bool needs_lines =
        view->key == BY_LINE || request.callers || !measure_is_sampled(view->measure);
    uint32_t flags = (needs_lines ? PROFILE_LINES : 0U) |
                     (request.no_inlines ? PROFILE_NO_INLINES : 0U) |
                     command_flags_for(view->measure);
    if (request.stalls) {
        stalls = load_stalls(&profile, files, flags, &given->selection);
        view->stalls = &stalls;
    } else if (flags & PROFILE_TOPIC(TOPIC_LOCKS) && (view->key == BY_LOCK || given->json)) {
        holders = load_holders(&profile, files, flags, &given->selection);
        view->holders = &holders;
    } else {
        profile_load_selection(&profile, files.items, files.count, flags, &given->selection);
    }
    checks_need(&profile, view->measure, "this recording");
    if (view->by_calls && !profile.arcs.count && profile.ownerless_calls)
        fail("these calls are not recorded by thread; leave out --sort calls, or --thread");
    if (view->by_calls && !profile.arcs.count)
        warn_user("no calls were counted, so the rows are in the order of self time; build with "
                  "-pg to count them");
    if (given->json)
        marks_apply(&profile, 1, false);
    if (view->layout.terminal_columns || given->short_names)
        labels_apply(&profile, 1);
    if (request.callers || request.function) {
        focus =
            focus_on(&profile, view->measure, request.callers ? request.callers : request.function);
        view->focus = &focus;
    }
    report_print(&profile, view);
    vector_free(&stalls.list);
    holders_free(&holders);
    busy_index_free(&stalls.busy);
    focus_free(&focus);
    profile_free(&profile);
    return 0;
}

const struct command report_command = {.name = "report",
                                       .summary = "Show where the time went",
                                       .usage = "[FILE...] [OPTION...]",
                                       .about = ABOUT_FILE,
                                       .options = options,
                                       .groups = TAKES_LAYOUT | TAKES_MEASURES | TAKES_FILTERS |
                                                 TAKES_SYMBOLS,
                                       .run = run};
