"""The places of waits and holds on the time axis, and what samples say of a hold."""

import struct
from collections import Counter

import pytest

from harness import scripted
from harness.scripted import Script
from harness.target import Link

MS = 10**6
HELD = 1 << 16


def test_intervals_add_up_to_their_tallies_in_bounded_room(work):
    work.target.copy_compiler_dll("libwinpthread-1.dll", work.folder)
    work.run(work.build("many_waits.c", flags=["-lpthread"]), env={"TICKPROF_LOCKS": "on"})
    recording = (work.folder / "gmon.out.tick").read_bytes()
    intervals = [struct.unpack("<20s4x5Q", record)
                 for record in scripted.records(recording, scripted.LOCK_INTERVAL)]
    counts, sums = Counter(), Counter()
    for key, start_ns, end_ns, count, sum_ns, longest_ns in intervals:
        counts[key] += count
        sums[key] += sum_ns
        assert longest_ns * 16 < end_ns - start_ns or (count, sum_ns) == (1, end_ns - start_ns)
    tallies = [struct.unpack("<20s4x2Q16x", record)
               for record in scripted.records(recording, scripted.LOCK_TALLY)]
    assert sorted(tallies) == sorted((key, counts[key], sums[key]) for key in counts)
    assert sum(counts.values()) == 30001 and len(intervals) < 30001
    _, start_ns, end_ns, *figures = intervals[-1]
    assert figures == [1, *[end_ns - start_ns] * 2] and end_ns - start_ns > 100 * MS
    edge = f"{intervals[-2][1] / 1e9 + 0.0001:.6f}"
    whole, early, late = (work.report("--locks", *edges).json
                          for edges in ([], ["--to", edge], ["--from", edge]))
    assert early["lock_waits"] + late["lock_waits"] == whole["lock_waits"]
    assert early["lock_wait_seconds"] + late["lock_wait_seconds"] \
        == pytest.approx(whole["lock_wait_seconds"], abs=2e-6)


@pytest.fixture(scope="module")
def exe(shared_work):
    return shared_work.build("locks.c", link=Link.PLAIN)


def holder_of(work, exe, holds_ms):
    """For two seconds a thread has a sample every 10 ms, by turns in two functions."""
    script = Script(work, exe)
    script.thread(36)
    frames = [script.stack([name]) for name in ("shared_waiter", "shared_holder")]
    for step in range(200):
        script.interval(10 * step, 10, frames[step % 2])
    frame = script.backtrace(["main"])
    script.contention(0x44, frame, frame, 10**9)
    for start_ms, end_ms in holds_ms:
        script.lock_interval(frame, HELD, int(start_ms * MS), int(end_ms * MS))
    script.write(work.folder / "gmon.out.tick")
    return work.report("--locks").json["locks"][0]["holders"][0]


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
@pytest.mark.parametrize("holds_ms, busy_in", [
    pytest.param([(at + 7, at + 18) for at in range(0, 2000, 20)], "shared_waiter", id="sampled"),
    pytest.param([(at + 2, at + 9) for at in range(0, 2000, 20)], None, id="between samples"),
    pytest.param([(at + 9.8, at + 10.2) for at in range(0, 2000, 20)], None, id="brief"),
    pytest.param([(7, 12)], None, id="one sample")])
def test_only_samples_inside_a_hold_say_what_it_did(shared_work, exe, holds_ms, busy_in):
    assert holder_of(shared_work, exe, holds_ms)["busy_in"] == busy_in


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
def test_a_recording_without_intervals_lacks_the_field(shared_work, exe):
    assert "busy_in" not in holder_of(shared_work, exe, [])


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
def test_a_range_has_its_part_of_each_wait_and_counts_those_that_began_in_it(shared_work, exe):
    script = Script(shared_work, exe)
    script.thread(36)
    script.interval(0, 2000, script.stack(["main"]))
    frame = script.backtrace(["main"])
    script.contention(0x44, frame, frame, 1000 * MS)
    for flags in 0, HELD:
        script.lock_interval(frame, flags, 500 * MS, 1500 * MS)
    script.write(shared_work.folder / "gmon.out.tick")
    parts = [shared_work.report("--locks", *edges).json for edges in
             (["--to", "0.4"], ["--from", "0.4", "--to", "0.75"], ["--from", "0.75"])]
    assert [(part["lock_waits"], part["lock_wait_seconds"], part["lock_hold_seconds"],
             part["longest_lock_wait_seconds"], part["locks_edge_error_seconds"])
            for part in parts] == [(0, 0, 0, 0, 0), (1, 0.25, 0.25, 0.25, 0),
                                   (0, 0.75, 0.75, 0.75, 0)]
    assert [parts[2]["locks"][0][role][0]["seconds"] for role in ("waiters", "holders")] \
        == [0.75, 0.75]
