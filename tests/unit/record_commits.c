/* tests/unit/record_commits.c: the log of commits against a plain model of pages. */
#include "record/commit_log.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum { PAGE = 4096, PAGES = 2000, STEPS = 100000, MAX_SEGMENTS = 64 };

static struct record_writer writer;
static struct commit_log commits;
static void *segments[MAX_SEGMENTS];
static size_t segment_count, file_bytes;

static void *extend(void *context, uint64_t offset, size_t bytes, bool *kept)
{
    (void)context, (void)offset;
    *kept = true;
    file_bytes += bytes;
    return segment_count < MAX_SEGMENTS ? segments[segment_count++] = calloc(1, bytes) : NULL;
}

static void begin(void)
{
    writer = (struct record_writer){0};
    commits = (struct commit_log){0};
    file_bytes = 0;
    CHECK(record_writer_open(&writer, (struct record_storage){extend, NULL}, 1000));
    CHECK(commit_log_open(&commits, &writer));
}

static void end(void)
{
    commit_log_close(&commits);
    while (segment_count)
        free(segments[--segment_count]);
}

TEST(each_page_counts_once_for_the_commit_that_took_it)
{
    static uint32_t frames[PAGES]; /* 0 while it is only reserved */
    struct dice dice = {1};
    uint64_t live = 0;
    begin();
    commit_log_reserve(&commits, 0, (uintptr_t)PAGES * PAGE, 0);
    for (uint32_t step = 0; step < STEPS; step++) {
        uintptr_t first = dice_roll(&dice, PAGES - 20);
        uintptr_t last = first + 1 + dice_roll(&dice, 20);
        uint32_t frame = dice_roll(&dice, 2) ? 1 + dice_roll(&dice, 3) : 0;
        if (frame)
            commit_log_commit(&commits, first * PAGE, last * PAGE,
                              &(struct record_commit){.frame = frame}, step);
        else
            commit_log_decommit(&commits, first * PAGE, last * PAGE, step);
        for (uintptr_t page = first; page < last; page++) {
            live += (uint64_t)(frame != 0) - (frames[page] != 0);
            frames[page] = frame && frames[page] ? frames[page] : frame;
        }
        uintptr_t probe = dice_roll(&dice, PAGES);
        const struct record_commit *commit = page_map_at(&commits.pages, probe * PAGE).commit;
        CHECK((commit ? commit->frame : 0) == frames[probe]);
        CHECK(commits.record->live_bytes == live * PAGE);
    }
    commit_log_release(&commits, 0, (uintptr_t)PAGES * PAGE, commits.reservations, STEPS);
    CHECK(!commits.record->live_bytes && !commits.pages.root && !commits.record->lost_calls);
    end();
}

TEST(a_release_that_is_noted_late_spares_the_next_user_of_its_addresses)
{
    begin();
    for (uintptr_t pages = 4; pages >= 2; pages -= 2) {
        commit_log_reserve(&commits, 0, pages * PAGE, 0);
        commit_log_commit(&commits, 0, pages * PAGE, &(struct record_commit){0}, 0);
    }
    commit_log_release(&commits, 0, (uintptr_t)4 * PAGE, 1, 0);
    CHECK(commits.record->live_bytes == (uint64_t)2 * PAGE);
    end();
}

TEST(an_hour_of_commits_takes_little_room)
{
    begin();
    commit_log_reserve(&commits, 0, PAGE, 0);
    for (uint64_t ms = 0; ms < 3600000; ms += 10) {
        commit_log_commit(&commits, 0, PAGE, &(struct record_commit){0}, ms * 1000000);
        commit_log_decommit(&commits, 0, PAGE, ms * 1000000);
    }
    CHECK(file_bytes < 4 << 20 && !commits.record->lost_calls);
    end();
}
