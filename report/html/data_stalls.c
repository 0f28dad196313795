/* report/html/data_stalls.c: a run's longest stalls, and who ended each wait, for the page. */
#include "report/html/data.h"
#include "report/views/story_view.h"
#include "support/arena.h"

enum { MAX_STALLS = 2000 }; /* and as many waits of idle threads */

static void add_story(struct text *out, const struct busy_index *busy, const struct stall *stall)
{
    struct text paragraph = {0};
    struct story story = story_of(busy, timed_wait_of(busy->profile, stall));
    story_tell(&paragraph, busy, stall);
    need_memory(!paragraph.failed);
    json_string(out, "story", text_string(&paragraph));
    text_free(&paragraph);
    json_open(out, "wakers", '[');
    for (const struct story_link *link = story.links; link < story.links + story.count; link++) {
        uint32_t thread = link->wait->waker.thread;
        if (thread && !PROFILE_AT(busy->profile, thread, thread)->is_left_out &&
            range_overlap_ns(link->range, busy->profile->range))
            JSON_COUNTS(out, NULL, thread, link->busy.function, link->range.from_ns,
                        link->range.to_ns);
    }
    json_close(out, ']');
}

static void add_stall(struct text *out, const struct html_run *run, const struct stall *stall)
{
    json_open(out, NULL, '{');
    json_string(out, "kind", stall_kind_name(stall));
    json_string(out, "title", stall_title(run->profile, stall));
    json_string(out, "line", file_and_line(stall->call.file, stall->call.line));
    JSON_COUNTS(out, "span", stall->start_ns, stall_end_ns(stall));
    json_count(out, "error", stall->error_ns);
    json_count(out, "thread", stall->thread);
    json_count(out, "phase", stall->phase);
    json_count(out, "fn", stall->function);
    json_count(out, "isOnPath",
               run->path && path_touches(&run->path->waits->path, stall_stretch(stall)));
    add_story(out, &run->stalls.busy, stall);
    json_close(out, '}');
}

void data_add_stalls(struct text *out, const struct html_run *run)
{
    size_t counts[2] = {0};
    json_open(out, "stalls", '[');
    FOR_EACH (const struct stall, stall, &run->stalls.list)
        if (counts[stall->is_idle]++ < MAX_STALLS)
            add_stall(out, run, stall);
    json_close(out, ']');
    json_count(out, "stallsLeftOut",
               excess_u64(counts[false], MAX_STALLS) + excess_u64(counts[true], MAX_STALLS));
    json_count(out, "hasWakers", run->profile->waits->recording_count != 0);
}
