/* report/views/story_view.c: writes the chain of waits behind a stall as text, CSV or JSON. */
#include "report/views/story_view.h"

#include "report/model/thread_names.h"
#include "support/arena.h"
#include "support/escape.h"
#include "support/json.h"

#include <inttypes.h>

static const char *function_name(const struct profile *profile, uint32_t function)
{
    return function ? PROFILE_AT(profile, function, function)->name : NULL;
}

const char *stall_kind_name(const struct stall *stall)
{
    if (!stall->waits_in)
        return stall->is_stay ? "stay" : "run";
    return stall->is_idle ? "idle" : "wait";
}

const char *stall_title(const struct profile *profile, const struct stall *stall)
{
    const char *name = function_name(profile, stall->function);
    if (stall->waits_in)
        return arena_format("%s  (%s in %s%s)", name, stall->is_idle ? "idles" : "waits",
                            function_name(profile, stall->waits_in),
                            stall->is_unfinished ? " to the end" : "");
    if (!stall->call.function)
        return name;
    return arena_format("%s  (called by %s)", name, function_name(profile, stall->call.function));
}

static const char *outcome_name(const struct profile_wait *wait)
{
    static const char *const names[RECORD_WAIT_OUTCOMES] = {
        [RECORD_WAIT_UNENDED] = "unfinished",        [RECORD_WAIT_UNKNOWN] = "unknown",
        [RECORD_WAIT_TIMED_OUT] = "timeout",         [RECORD_WAIT_WOKEN] = "signal",
        [RECORD_WAIT_THREAD_ENDED] = "thread ended", [RECORD_WAIT_PROCESS_ENDED] = "process ended"};
    return wait ? names[wait->outcome] : NULL;
}

static void add_outcome(struct sheet *sheet, const struct profile_wait *wait)
{
    cell_name(sheet, NULL, "waits_for", wait ? wait_kind_name(wait->kind) : NULL);
    cell_name(sheet, NULL, "outcome", outcome_name(wait));
}

/* `link` may be NULL. */
static void add_waker(struct sheet *sheet, const struct profile *profile,
                      const struct story_link *link)
{
    const char *prefix = sheet->layout.notation == AS_CSV ? "woken_by_" : "";
    const struct waker *waker = link ? &link->wait->waker : &(struct waker){0};
    struct profile_site call = link ? link->call : (struct profile_site){0};
    cell_known(sheet, NULL, arena_format("%sthread", prefix), waker->system_id);
    cell_name(sheet, NULL, arena_format("%sthread_name", prefix),
              waker->thread ? PROFILE_AT(profile, thread, waker->thread)->name : NULL);
    cell_name(sheet, NULL, arena_format("%sfunction", prefix),
              function_name(profile, call.function));
    cell_name(sheet, NULL, arena_format("%sfile", prefix), call.file);
    cell_known(sheet, NULL, arena_format("%sline", prefix), call.line);
    cell_name(sheet, NULL, arena_format("%sbusy_in", prefix),
              function_name(profile, link ? link->busy.function : 0));
}

static void add_json(struct sheet *sheet, const struct profile *profile, const struct story *story)
{
    struct text *json = sheet->layout.json;
    size_t depth = 0;
    for (; depth < story->count && wait_has_waker(story->links[depth].wait); depth++) {
        const struct story_link *link = &story->links[depth];
        json_open(json, "woken_by", '{');
        add_waker(sheet, profile, link);
        json_seconds(json, "busy_seconds", link->busy.ns);
        json_string(json, "waits_in", function_name(profile, link->busy.waits_in));
        json_count(json, "process_id", link->wait->waker.process_id);
        json_seconds(json, "at_seconds", link->wait->waker.moment_ns);
        json_flag(json, "inferred", link->wait->is_inferred);
        add_outcome(sheet, depth + 1 < story->count ? link[1].wait : NULL);
    }
    json_literal(json, "woken_by", NULL);
    while (depth--)
        json_close(json, '}');
}

void story_cells(struct sheet *sheet, const struct busy_index *index, const struct stall *stall)
{
    if (sheet->layout.notation == AS_TEXT)
        return;
    const struct profile_wait *wait = timed_wait_of(index->profile, stall);
    struct story story = story_of(index, wait);
    add_outcome(sheet, wait);
    if (sheet->layout.notation == AS_JSON)
        add_json(sheet, index->profile, &story);
    else
        add_waker(sheet, index->profile, wait && wait_has_waker(wait) ? story.links : NULL);
}

static void tell_function(struct text *out, const struct profile *profile, uint32_t function,
                          struct profile_site call)
{
    if (!function)
        return;
    text_add(out, " in ");
    escape_add_text(out, function_name(profile, function), "");
    if (!call.file)
        return;
    text_add(out, " at ");
    escape_add_text(out, file_and_line(call.file, call.line), "");
}

static void tell_process(struct text *out, const struct profile *profile, const struct waker *waker)
{
    text_printf(out, "process %" PRIu32, waker->process_id);
    if (!waker->thread)
        return;
    text_add(out, " ");
    escape_add_text(
        out, process_at(profile, PROFILE_AT(profile, thread, waker->thread)->process)->name, "");
}

static void tell_thread(struct text *out, const struct profile *profile, uint32_t number,
                        uint32_t system_id)
{
    text_add(out, "thread ");
    if (number)
        escape_add_text(out, thread_title(PROFILE_AT(profile, thread, number)), "");
    else
        text_printf(out, "%" PRIu32, system_id);
}

static void tell_waker(struct text *out, const struct profile *profile,
                       const struct story_link *link)
{
    const struct profile_wait *wait = link->wait;
    const struct waker *waker = &wait->waker;
    text_add(out, "until ");
    if (wait->outcome == RECORD_WAIT_PROCESS_ENDED) {
        tell_process(out, profile, waker);
        text_add(out, wait->is_inferred ? " ended (inferred from the moment)" : " ended");
        return;
    }
    tell_thread(out, profile, waker->thread, waker->system_id);
    if (waker->process_id != PROFILE_AT(profile, thread, wait->thread)->process_id) {
        text_add(out, " of ");
        tell_process(out, profile, waker);
    }
    text_add(out, wait->outcome == RECORD_WAIT_THREAD_ENDED ? " ended"
                  : wait_is_for_lock(wait)                  ? " released the lock"
                                                            : " signalled");
    tell_function(out, profile, link->call.function, link->call);
}

static void tell_wait(struct text *out, const struct profile *profile,
                      const struct profile_wait *wait)
{
    struct stall stall = timed_stall_of(profile, wait);
    text_printf(out, "waited %.3f s", seconds_of(stall.length_ns));
    tell_function(out, profile, stall.function, stall.call);
    text_add(out, "\n    ");
}

static void tell_busy(struct text *out, const struct profile *profile,
                      const struct story_link *link)
{
    if (!link->wait->waker.thread) {
        text_add(out, "; this report has no recording of it");
        return;
    }
    if (!link->busy.function)
        return;
    text_printf(out, ",\n    having spent %.3f s", seconds_of(link->busy.ns));
    tell_function(out, profile, link->busy.function, (struct profile_site){0});
    if (!link->busy.waits_in)
        return;
    text_add(out, ", waiting");
    tell_function(out, profile, link->busy.waits_in, (struct profile_site){0});
}

void story_tell(struct text *out, const struct busy_index *index, const struct stall *stall)
{
    const struct profile *profile = index->profile;
    struct story story = story_of(index, timed_wait_of(profile, stall));
    if (!story.count || story.links->wait->kind == RECORD_WAIT_FOR_TIME)
        return;
    text_printf(out, "  At %.3f s, ", seconds_of(stall->start_ns));
    tell_thread(out, profile, stall->thread, PROFILE_AT(profile, thread, stall->thread)->system_id);
    for (size_t i = 0; i < story.count; i++) {
        const struct story_link *link = &story.links[i];
        text_add(out, i ? ",\n    having " : " ");
        tell_wait(out, profile, link->wait);
        if (!wait_has_waker(link->wait)) {
            text_add(out, link->wait->outcome == RECORD_WAIT_TIMED_OUT ? "until it timed out"
                          : link->wait->outcome == RECORD_WAIT_UNENDED
                              ? "and was still waiting at the end"
                              : "until an unknown waker ended the wait");
            break;
        }
        tell_waker(out, profile, link);
        if (i + 1 == story.count)
            tell_busy(out, profile, link);
    }
    text_add(out, ".\n");
}

void story_print(FILE *out, const struct profile *profile, struct text *paragraphs)
{
    need_memory(!paragraphs->failed);
    if (!profile->waits->recording_count)
        fputs("To see who ended each wait, record with 'tickprof run --waits'.\n\n", out);
    else if (*text_string(paragraphs))
        fprintf(out, "Who ended them:\n%s\n", text_string(paragraphs));
    text_free(paragraphs);
}
