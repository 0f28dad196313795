/* record/reader_io.c: checks the records of the I/O profile. */
#include "record/reader.h"

#include "base/bytes.h"

bool io_is_valid(const struct recording *recording)
{
    const uint64_t most = UINT64_C(1) << 60;
    if (!recording->io)
        return !recording->files.count && !recording->io_tallies.count;
    uint64_t sum = recording->io->lost_calls;
    for (size_t i = 0; i < recording->io_tallies.count && sum < most; i++) {
        const struct record_io_tally *tally = recording_item(&recording->io_tallies, i);
        if (tally->phase && !recording_phase(recording, tally->phase))
            return false;
        sum += min_u64(
            tally->count | tally->failures | tally->bytes | tally->sum_ns | tally->unended, most);
    }
    return sum < most;
}
