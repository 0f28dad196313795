/* record/reader_waits.c: checks the records of waits, and of the starts of threads and processes.
 */
#include "record/reader.h"

#include "base/bytes.h"

#define MOST_IN_ALL (UINT64_C(1) << 60)

static bool wait_is_valid(const struct recording *recording, const struct record_wait *wait)
{
    return wait->kind < RECORD_WAIT_KINDS && wait->outcome < RECORD_WAIT_OUTCOMES &&
           (wait->start_ns | wait->end_ns | wait->waited_ns | wait->wake_ns) < MOST_IN_ALL &&
           (!wait->phase || recording_phase(recording, wait->phase));
}

bool waits_are_valid(const struct recording *recording)
{
    const struct record_waits *waits = recording->waits;
    if (!waits)
        return !recording->wait_spans.count && !recording->starts.count;
    uint64_t sum = waits->shortest_ns | waits->lost_waits | waits->lost_ns | waits->lost_starts;
    for (size_t i = 0; i < recording->wait_spans.count && sum < MOST_IN_ALL; i++) {
        if (!wait_is_valid(recording, recording_wait(recording, i)))
            return false;
        sum += recording_wait(recording, i)->waited_ns;
    }
    for (size_t i = 0; i < recording->starts.count; i++) {
        const struct record_start *start = recording_start(recording, i);
        if (start->moment_ns >= MOST_IN_ALL ||
            (start->kind != RECORD_STARTED_THREAD && start->kind != RECORD_STARTED_PROCESS))
            return false;
    }
    return sum < MOST_IN_ALL;
}
