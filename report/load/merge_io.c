/* report/load/merge_io.c: adds a recording's files to the profile, and its calls on them as
   tallies. */
#include "base/bytes.h"
#include "report/load/merge.h"
#include "support/arena.h"

#include <inttypes.h>

enum { MAX_SPELLINGS_IN_CHAIN = 4 };

static struct profile_file file_of_kind(uint32_t id)
{
    static const struct profile_file kinds[RECORD_FIRST_FILE] = {
        [RECORD_OTHER_FILES] = {"[other files]", "other"},
        [RECORD_PIPE] = {"[pipe]", "pipe"},
        [RECORD_CONSOLE] = {"[console]", "console"},
        [RECORD_SOCKET] = {"[socket]", "socket"},
        [RECORD_DEVICE] = {"[device]", "device"}};
    return id < COUNT_OF(kinds) && kinds[id].path ? kinds[id]
                                                  : (struct profile_file){"[unnamed]", "other"};
}

/* A path is one file in all recordings. One that was left out is told apart only in its own. */
static uint32_t file_number(const struct merge *merge, const struct table *positions, uint32_t id)
{
    struct profile *profile = merge->profile;
    const struct record_file *record = NULL;
    for (size_t i = 0; i < MAX_SPELLINGS_IN_CHAIN; i++) {
        uint32_t position = pair_find(positions, 0, id);
        record = position ? recording_item(&merge->recording->files, position - 1) : NULL;
        id = record && record->same_as ? record->same_as : id;
    }
    struct profile_file file =
        record ? (struct profile_file){record->path, "file"} : file_of_kind(id);
    bool is_hidden = !*file.path;
    uint32_t *number = pair_value(&profile->file_index, is_hidden ? profile->recording_count : 0,
                                  is_hidden ? id : record_name_hash(file.path));
    if (!*number) {
        *number = (uint32_t)profile->files.count;
        file.path =
            is_hidden ? arena_format("[file %" PRIu32 "]", *number) : arena_format("%s", file.path);
        *APPEND(&profile->files, struct profile_file) = file;
    }
    return *number;
}

static void add_tally(struct merge *merge, const struct record_io_tally *record, uint32_t file)
{
    struct profile *profile = merge->profile;
    struct profile_tally *tally =
        merge_backtrace(merge, record->thread, record->frame, record->phase, record->flags);
    uint64_t end_ns = PROFILE_AT(profile, thread, tally->thread)->end_ns;
    bool is_read = record->operation == RECORD_IO_READ;
    tally->file = file;
    tally_set(profile, tally, MEASURE_IO_TIME,
              record->sum_ns + (record->since_ns ? excess_u64(end_ns, record->since_ns) : 0));
    tally_set(profile, tally, MEASURE_IO_CALLS, record->count);
    tally_set(profile, tally, MEASURE_FAILURES, record->failures);
    if (record->operation == RECORD_IO_OPEN || record->operation == RECORD_IO_QUERY)
        tally_set(profile, tally, MEASURE_OPENS, record->count);
    if (record->operation == RECORD_IO_QUERY)
        tally_set(profile, tally, MEASURE_QUERIES, record->count);
    if (is_read || record->operation == RECORD_IO_WRITE) {
        tally_set(profile, tally, is_read ? MEASURE_READS : MEASURE_WRITES, record->count);
        tally_set(profile, tally, is_read ? MEASURE_READ_BYTES : MEASURE_WRITTEN_BYTES,
                  record->bytes);
    }
}

/* An overlapped call that spans a reset has its count in one tally and its time in another. */
static bool is_empty(const struct merge *merge, const struct record_io_tally *record)
{
    bool has_time = record->flags & RECORD_IO_OVERLAPPED && (record->sum_ns || record->since_ns);
    return (!record->count && !has_time) ||
           (record->since_ns && merge_ended_before_reset(merge, record->thread));
}

static bool load(struct merge *merge)
{
    const struct recording *recording = merge->recording;
    if (!recording->io)
        return false;
    struct profile_loss lost = {"lost_io_calls", "calls, for lack of room",
                                recording->io->lost_calls, true};
    struct profile_loss unnamed = {
        "unnamed_io_calls", "calls' paths, for lack of room; those calls are under [other files]",
        0, false};
    struct profile_loss unended = {"unended_io_calls",
                                   "overlapped calls' bytes, as those calls were not seen to end",
                                   0, false};
    struct table positions = {0};
    struct table numbers = {0};
    for (uint32_t i = 0; i < recording->files.count; i++)
        *pair_value(&positions, 0,
                    ((const struct record_file *)recording_item(&recording->files, i))->id) = i + 1;
    for (size_t i = 0; i < recording->io_tallies.count; i++) {
        const struct record_io_tally *record = recording_item(&recording->io_tallies, i);
        if (is_empty(merge, record))
            continue;
        uint32_t *number = pair_value(&numbers, 0, record->file);
        *number = *number ? *number : file_number(merge, &positions, record->file);
        add_tally(merge, record, *number);
        unnamed.count += record->file == RECORD_OTHER_FILES ? record->count : 0;
        unended.count += min_u64(record->unended, record->count);
    }
    merge_loss(merge, TOPIC_IO, lost);
    merge_loss(merge, TOPIC_IO, unnamed);
    merge_loss(merge, TOPIC_IO, unended);
    table_free(&positions);
    table_free(&numbers);
    return true;
}

const struct topic_loader io_loader = {TOPIC_IO, load, NULL};
