/* report/views/stalls_view.c: the longest waits, runs and stays, as text, CSV or JSON. */
#include "report/analysis/stalls.h"
#include "report/model/checks.h"
#include "report/views/story_view.h"
#include "report/views/views.h"
#include "support/arena.h"
#include "support/json.h"

#include <inttypes.h>

enum { MAX_ROWS = 10, MAX_ROWS_OF_PLACE = 5 }; /* of each text table, without --top */

enum section { WAITS, STAYS, RUNS, SECTION_COUNT };

static const char *const titles[SECTION_COUNT] = {
    [WAITS] = "Longest single waits",
    [STAYS] = "Unusually long stays in one function, waits included",
    [RUNS] = "Longest unbroken runs in one function"};

static enum section section_of(const struct stall *stall)
{
    return stall->waits_in ? WAITS : stall->is_stay ? STAYS : RUNS;
}

static const char *name_of(const struct profile *profile, uint32_t function)
{
    return function ? PROFILE_AT(profile, function, function)->name : NULL;
}

static struct vector top_of(const struct view *view)
{
    struct vector top = view->stalls->list;
    if (view->layout.max_rows && view->layout.max_rows < top.count)
        top.count = view->layout.max_rows;
    return top;
}

static void add_row(struct sheet *sheet, const struct busy_index *busy, const struct stall *stall)
{
    enum { MS = 1000000 };
    const struct profile *profile = busy->profile;
    const struct profile_thread *thread = PROFILE_AT(profile, thread, stall->thread);
    bool is_text = sheet->layout.notation == AS_TEXT;
    cell_amount(sheet, "length s", "seconds", UNIT_NS, stall->length_ns);
    sheet->is_compact = true;
    cell_amount(sheet, "+/- s", "error_seconds", UNIT_NS,
                is_text ? (stall->error_ns + MS - 1) / MS * MS : stall->error_ns);
    sheet->is_compact = false;
    cell_amount(sheet, "start s", "start_seconds", UNIT_NS, stall->start_ns);
    cell_thread(sheet, "thread", "thread", "thread_name", thread);
    cell_source(sheet, section_of(stall) == WAITS ? "line" : "called at", stall->call.file,
                stall->call.line);
    cell_name(sheet, "function", "function",
              is_text ? stall_title(profile, stall) : name_of(profile, stall->function));
    cell_name(sheet, NULL, "waits_in", name_of(profile, stall->waits_in));
    cell_name(sheet, NULL, "kind", stall_kind_name(stall));
    story_cells(sheet, busy, stall);
    if (sheet->layout.notation != AS_JSON)
        return;
    struct text *json = sheet->layout.json;
    json_count(json, "process_id", thread->process_id);
    json_string(json, "module", module_name_of(profile, stall->function));
    json_string(json, "caller", name_of(profile, stall->waits_in ? 0 : stall->call.function));
    json_flag(json, "unfinished", stall->is_unfinished);
}

/* Returns the number of rows. */
static size_t print_kind(FILE *out, const struct profile *profile, const struct view *view,
                         enum section section)
{
    struct sheet sheet = sheet_open(view->layout, NULL);
    struct table rows_by_place = {0};
    struct text stories = {0};
    struct vector top = top_of(view);
    FOR_EACH (const struct stall, stall, &top) {
        if (section_of(stall) != section ||
            (!view->layout.max_rows &&
             (sheet.row_count == MAX_ROWS ||
              ++*pair_value(&rows_by_place, 0, stall_place(stall)) > MAX_ROWS_OF_PLACE)))
            continue;
        sheet_row(&sheet);
        add_row(&sheet, &view->stalls->busy, stall);
        story_tell(&stories, &view->stalls->busy, stall);
    }
    table_free(&rows_by_place);
    if (sheet.row_count) {
        fprintf(out, "%s:\n", titles[section]);
        sheet_close(&sheet);
        fputc('\n', out);
    }
    if (sheet.row_count && section == WAITS)
        story_print(out, profile, &stories);
    return sheet.row_count;
}

/* Where the time axis has coarsened, shorter waits than this are missing; else 0. */
static uint64_t shortest_wait_ns(const struct profile *profile)
{
    uint64_t ns = 0;
    FOR_EACH (const struct profile_process, process, &profile->processes)
        if (!process->is_left_out && process->group_samples &&
            process->start_ns + process->coarse_ns < profile->range.to_ns)
            ns = max_u64(ns, process->shortest_wait_ns);
    return ns;
}

static void print_missable(FILE *out, const struct profile *profile, const struct stall *missable,
                           bool has_rows)
{
    if (!missable->thread) {
        if (!has_rows)
            fprintf(out, "No stalls of %.3f s or more; a higher %s shows shorter ones.\n",
                    seconds_of(missable->length_ns), checks_rate_setting(profile));
        return;
    }
    fprintf(
        out,
        "%s stall of up to %.3f s could have been missed: thread %" PRIu32
        " had too few samples\nnear %.3f s. Elsewhere the limit may be lower; choose a part with "
        "--thread, --from or --to.\n",
        has_rows ? "A" : "None was seen, but a", seconds_of(missable->length_ns),
        PROFILE_AT(profile, thread, missable->thread)->system_id, seconds_of(missable->start_ns));
}

static void print_notes(FILE *out, const struct profile *profile, const struct view *view,
                        size_t row_count)
{
    const struct stalls *stalls = view->stalls;
    if (row_count)
        fprintf(out, "A length may be off by its +/-, which a higher %s narrows.\n",
                checks_rate_setting(profile));
    print_missable(out, profile, &stalls->missable, row_count > 0);
    if (row_count < stalls->list.count)
        fprintf(out, "(%s; --top %zu shows all)\n",
                count_text(stalls->list.count - row_count, "more stall"), stalls->list.count);
    if (stalls->idle_count)
        fprintf(out,
                "This leaves out %s of idle threads; to see a thread's, name it, as in --thread "
                "%" PRIu32 ".\n",
                count_text(stalls->idle_count, "wait"),
                PROFILE_AT(profile, thread, stalls->idlest_thread)->system_id);
    if (shortest_wait_ns(profile))
        fprintf(out,
                "Late in this long run the timeline holds less detail, so only waits of %.3f s or "
                "more are listed there.\n",
                seconds_of(shortest_wait_ns(profile)));
}

void stalls_view(const struct profile *profile, const struct view *view)
{
    FILE *out = view->layout.out;
    if (view->layout.notation == AS_TEXT) {
        size_t row_count = 0;
        for (enum section section = 0; section < SECTION_COUNT; section++)
            row_count += print_kind(out, profile, view, section);
        print_notes(out, profile, view, row_count);
        return;
    }
    if (view->layout.notation == AS_JSON) {
        json_count(view->layout.json, "idle_waits_left_out", view->stalls->idle_count);
        json_seconds(view->layout.json, "coarse_wait_seconds", shortest_wait_ns(profile));
        json_seconds(view->layout.json, "missable_seconds",
                     max_u64(view->stalls->missable.length_ns, shortest_wait_ns(profile)));
    }
    struct sheet sheet = sheet_open(view->layout, "stalls");
    FOR_EACH (const struct stall, stall, &view->stalls->list)
        if (sheet_row(&sheet))
            add_row(&sheet, &view->stalls->busy, stall);
    if (sheet_blank_row(&sheet))
        add_row(&sheet, &view->stalls->busy, &(struct stall){0});
    sheet_close(&sheet);
}
