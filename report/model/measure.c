/* report/model/measure.c: the tables of measures and topics. */
#include "report/model/measure.h"

#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

const struct measure_info measures[MEASURE_COUNT] = {
    [MEASURE_CPU] = {TOPIC_CPU, UNIT_NS, "cpu_seconds", "CPU s", "cpu", "CPU", "CPU time", "cpu",
                     .callgrind_event = "CpuNs"},
    [MEASURE_SAMPLES] = {TOPIC_CPU, UNIT_COUNT, "samples", "samples", .pprof_type = "samples",
                         "Samples"},
    [MEASURE_WALL] = {TOPIC_WALL, UNIT_NS, "wall_seconds", "wall s", "wall", "Wall",
                      "wall-clock time", "wall", "WallNs", .goes_to_own_code = true},
    [MEASURE_WAITED] = {TOPIC_WALL, UNIT_NS, "wait_seconds", "waited s", .goes_to_own_code = true},
    [MEASURE_KERNEL] = {TOPIC_CPU, UNIT_NS, "kernel_seconds", "kernel s", "kernel", "Kernel",
                        .noun = "CPU time in the kernel"},

    [MEASURE_BYTES] = {TOPIC_HEAP, UNIT_BYTES, "allocated_bytes", "bytes", "heap", "Allocated",
                       "allocated", "alloc_space", .callgrind_event = "Bytes"},
    [MEASURE_ALLOCATIONS] = {TOPIC_HEAP, UNIT_COUNT, "allocations", "allocs", "allocations",
                             "Allocations", "allocations", "alloc_objects",
                             .callgrind_event = "Allocations"},
    [MEASURE_PEAK] = {TOPIC_HEAP, UNIT_BYTES, "peak_bytes", "peak", "peak", "Peak", "at the peak",
                      .callgrind_event = "PeakBytes"},
    [MEASURE_LEAKS] = {TOPIC_HEAP, UNIT_BYTES, "leaked_bytes", "leaked", "leaks", "Leaked",
                       "leaked", "inuse_space", .callgrind_event = "LeakedBytes"},
    [MEASURE_LEAKED_BLOCKS] = {TOPIC_HEAP, UNIT_COUNT, "leaked_blocks",
                               .pprof_type = "inuse_objects"},
    [MEASURE_RUNTIME] = {TOPIC_HEAP, UNIT_BYTES, .key = "runtime_bytes"},
    [MEASURE_COMMITTED] = {TOPIC_HEAP, UNIT_BYTES, "committed_bytes", "committed", "committed",
                           "Committed", "committed", "committed_space",
                           .callgrind_event = "CommittedBytes"},
    [MEASURE_STILL_COMMITTED] = {TOPIC_HEAP, UNIT_BYTES, "still_committed_bytes", "at the end",
                                 "held", "Still committed", "still committed",
                                 "still_committed_space", .callgrind_event = "StillCommittedBytes"},

    [MEASURE_LOCK_WAIT] = {TOPIC_LOCKS, UNIT_NS, "lock_wait_seconds", "waited s", "locks",
                           "Lock waits", "waiting for locks", "delay", "LockWaitNs",
                           .goes_to_own_code = true},
    [MEASURE_LOCK_WAITS] = {TOPIC_LOCKS, UNIT_COUNT, "lock_waits", "waits", .noun = "waits",
                            "contentions", "LockWaits", .goes_to_own_code = true},
    [MEASURE_LONGEST_LOCK_WAIT] = {TOPIC_LOCKS, UNIT_NS, "longest_lock_wait_seconds", "longest s",
                                   .is_maximum = true, .goes_to_own_code = true},
    [MEASURE_UNENDED_LOCK_WAITS] = {TOPIC_LOCKS, UNIT_COUNT, "unended_lock_waits",
                                    .goes_to_own_code = true},
    [MEASURE_HOLD] = {TOPIC_LOCKS, UNIT_NS, "lock_hold_seconds", "held s", "holds", "Lock holds",
                      "keeping others waiting", "hold", "LockHoldNs", .goes_to_own_code = true},
    [MEASURE_HOLDS] = {TOPIC_LOCKS, UNIT_COUNT, "lock_holds", .goes_to_own_code = true},
    [MEASURE_LONGEST_HOLD] = {TOPIC_LOCKS, UNIT_NS, "longest_lock_hold_seconds", .is_maximum = true,
                              .goes_to_own_code = true},

    [MEASURE_IO_TIME] = {TOPIC_IO, UNIT_NS, "io_seconds", "I/O s", "io", "I/O", "in I/O", "io",
                         "IoNs", .goes_to_own_code = true},
    [MEASURE_IO_CALLS] = {TOPIC_IO, UNIT_COUNT, "io_calls", .noun = "I/O calls",
                          .goes_to_own_code = true},
    [MEASURE_OPENS] = {TOPIC_IO, UNIT_COUNT, "opens", "opens", "opens", "Opens", "opens", "opens",
                       "Opens", .goes_to_own_code = true},
    [MEASURE_QUERIES] = {TOPIC_IO, UNIT_COUNT, "queries", .goes_to_own_code = true},
    [MEASURE_READS] = {TOPIC_IO, UNIT_COUNT, "reads", "reads", .noun = "reads", "reads", "Reads",
                       .goes_to_own_code = true},
    [MEASURE_WRITES] = {TOPIC_IO, UNIT_COUNT, "writes", "writes", .noun = "writes", "writes",
                        "Writes", .goes_to_own_code = true},
    [MEASURE_READ_BYTES] = {TOPIC_IO, UNIT_BYTES, "read_bytes", "bytes in", "read", "Read", "read",
                            "read_bytes", "ReadBytes", .goes_to_own_code = true},
    [MEASURE_WRITTEN_BYTES] = {TOPIC_IO, UNIT_BYTES, "written_bytes", "bytes out", "written",
                               "Written", "written", "written_bytes", "WrittenBytes",
                               .goes_to_own_code = true},
    [MEASURE_FAILURES] = {TOPIC_IO, UNIT_COUNT, "failures", "failed", .noun = "failures",
                          "failures", "Failures", .goes_to_own_code = true}};

const struct topic_info topics[TOPIC_COUNT] = {
    [TOPIC_CPU] = {"cpu", MEASURE_CPU, MEASURE_SAMPLES, NOISE_CPU_SAMPLES,
                   .when_empty = "No time was sampled"},
    [TOPIC_WALL] = {"wall", MEASURE_WALL, MEASURE_SAMPLES, NOISE_ROUNDS,
                    .when_empty = "No time was sampled",
                    "wall-clock time, and where threads waited"},
    [TOPIC_HEAP] = {"heap", MEASURE_BYTES, MEASURE_ALLOCATIONS, NOISE_HEAP_SAMPLES, "heap profile",
                    "TICKPROF_HEAP", "who allocated them", "Nothing was allocated",
                    "allocations, bytes, the peak and leaks, after run --heap"},
    [TOPIC_LOCKS] = {"locks", MEASURE_LOCK_WAIT, MEASURE_LOCK_WAITS, NOISE_SCHEDULER,
                     "lock profile", "TICKPROF_LOCKS", "who waited, and for whom",
                     "No thread waited for a lock that can be seen",
                     "waits for locks, and who held them, after run --locks"},
    [TOPIC_IO] = {"io", MEASURE_IO_TIME, MEASURE_IO_CALLS, NOISE_SCHEDULER, "I/O profile",
                  "TICKPROF_IO", "which code did that, and with --by file to which files",
                  "No file was opened, read or written",
                  "opens, reads, writes, bytes, failures and their time, after run --io"}};

const char *amount_text(enum unit unit, uint64_t amount)
{
    if (unit == UNIT_NS)
        return arena_format("%.3f", seconds_of(amount));
    const char *rest = "";
    for (; amount >= 1000; amount /= 1000)
        rest = arena_format(",%03" PRIu64 "%s", amount % 1000, rest);
    return arena_format("%" PRIu64 "%s", amount, rest);
}

const char *amount_with_unit(enum unit unit, uint64_t amount)
{
    if (unit == UNIT_BYTES)
        return count_text(amount, "byte");
    return arena_format("%s%s", amount_text(unit, amount), unit == UNIT_NS ? " s" : "");
}

const char *count_text(uint64_t count, const char *noun)
{
    bool takes_es = strchr("hs", noun[strlen(noun) - 1]) != NULL;
    return arena_format("%s %s%s", amount_text(UNIT_COUNT, count), noun,
                        one_or_many(count, "", takes_es ? "es" : "s"));
}
