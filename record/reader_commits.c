/* record/reader_commits.c: checks the records of committed pages. */
#include "record/reader.h"

#include "base/bytes.h"

bool commits_are_valid(const struct recording *recording)
{
    const uint64_t most = UINT64_C(1) << 60;
    const struct record_memory *memory = recording->memory;
    if (!memory)
        return !recording->commits.count && !recording->decommits.count;
    uint64_t sum =
        memory->live_bytes | memory->peak_bytes | memory->lost_calls | memory->process_peak_bytes;
    for (size_t i = 0; i < recording->commits.count && sum < most; i++) {
        const struct record_commit *commit = recording_item(&recording->commits, i);
        if (commit->phase && !recording_phase(recording, commit->phase))
            return false;
        sum += min_u64(commit->pages.bytes, most);
    }
    for (size_t i = 0; i < recording->decommits.count && sum < most; i++) {
        const struct record_decommit *decommit = recording_item(&recording->decommits, i);
        sum += min_u64(decommit->pages.bytes, most);
    }
    return sum < most && recording->heap;
}
