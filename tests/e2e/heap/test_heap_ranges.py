"""--from and --to for the heap: what was allocated in a range, and what is live at its end."""

import json
import struct

import pytest

from harness import scripted
from harness.scripted import Script
from harness.target import Link

KEYS = "allocations", "allocated_bytes", "peak_bytes", "leaked_bytes", "leaked_blocks"
OURS = "opens", "grows", "churns", "spikes"
one_target = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


@pytest.fixture(scope="module")
def exe(shared_work):
    built = shared_work.build("heap_ranges.c", link=Link.PLAIN)
    for mode in "on", "exact":
        shared_work.tickprof("run", "-o", mode, f"--heap={mode}", built)
    return built


def records(work, name, kind, layout):
    recording = (work.folder / name / "gmon.out.tick").read_bytes()
    return [struct.unpack(layout, record) for record in scripted.records(recording, kind)]


def cells_of(work, name):
    """The id, start and end of each, in order."""
    return sorted(records(work, name, scripted.HEAP_CELL, "<I4x2Q8x"))


def pauses(work, name):
    """The middles of the two longest stretches in which nothing happened, in seconds."""
    cells = [cell for cell in cells_of(work, name) if cell[2] > cell[1]]
    gaps = sorted(zip(cells, cells[1:]), key=lambda pair: pair[0][2] - pair[1][1])
    return [f"{(before[2] + after[1]) / 2e9:.4f}" for before, after in sorted(gaps[:2])]


def rows(work, *options):
    return {row["name"]: tuple(row[key] for key in KEYS)
            for row in work.report("--heap", *options).json["functions"] if row["name"] in OURS}


def check_steps(work, name):
    first, second = pauses(work, name)
    assert rows(work, name, "--to", first) == {"opens": (300, 30_000, 20_000, 30_000, 300),
                                               "grows": (50, 50_000, 50_000, 50_000, 50)}
    assert rows(work, name, "--to", second)["opens"] == (300, 30_000, 20_000, 20_000, 200)
    middle = rows(work, name, "--from", first, "--to", second)
    assert middle == {"grows": (70, 70_000, 70_000, 70_000, 70),
                      "spikes": (20, 2_000_000, 2_000_000, 0, 0),
                      "churns": (200_000, 12_800_000, 0, 0, 0)}
    assert rows(work, name, "--from", second) == {"grows": (80, 80_000, 0, 80_000, 80)}
    assert rows(work, name)["opens"][3:] == (1000, 10)
    assert work.report("--heap", name, "--to", first).json["heap_edge_error_seconds"] == 0


@pytest.mark.parametrize("mode", ["on", "exact"])
def test_each_step_has_its_own_blocks(shared_work, exe, mode):
    check_steps(shared_work, mode)
    heading = shared_work.tickprof("report", "--heap", mode, "--from", "0.1").out
    assert "when the range ended" in heading
    assert ("all figures of a range are estimates" in heading) == (mode == "on")


@one_target
def test_a_kill_loses_no_moments(work):
    with work.start(work.build("heap_ranges.c"), "ready",
                    env={"TICKPROF_HEAP": "exact"}) as process:
        assert process.read_line().strip() == "ready"
        process.kill()
    check_steps(work, ".")


@one_target
@pytest.mark.parametrize("mode", ["on", "exact"])
def test_ranges_add_up_even_where_an_edge_cuts_a_cell(shared_work, exe, mode):
    _, start_ns, end_ns = max(cells_of(shared_work, mode), key=lambda cell: cell[2] - cell[1])
    edge = f"{(start_ns + end_ns) / 2e9:.6f}"
    whole, early, late, from_0 = (shared_work.report("--heap", mode, *options).json for options in
                                  ([], ["--to", edge], ["--from", edge], ["--from", "0"]))
    for key in KEYS[:3]:
        assert early[key] + late[key] == whole[key]
    assert [from_0[key] for key in KEYS] == [whole[key] for key in KEYS]
    assert early["heap_edge_error_seconds"] > 0
    assert "only roughly" in shared_work.tickprof("report", "--heap", mode, "--to", edge).out


@one_target
def test_every_view_takes_the_range(shared_work, exe):
    late = "--heap", "--from", pauses(shared_work, "exact")[1], "exact"
    for command in ["annotate"], ["report", "--tree"], ["report", "--by", "line"]:
        text = shared_work.tickprof(*command, *late).out
        assert "80,000" in text and "12,800,000" not in text
    folded = shared_work.tickprof("export", "--format", "folded", "-o", "-", *late).out
    assert "grows 80000\n" in folded and "churns" not in folded
    change = json.loads(shared_work.tickprof("diff", "--json", *late, "exact").out)
    assert change["functions"][0]["new_allocated_bytes"] == 80_000


@one_target
def test_an_older_recording_is_refused_and_its_time_still_shown(shared_work, exe):
    script = Script(shared_work, exe)
    script.thread(36)
    script.interval(0, 1000, script.stack(["main"]))
    frame = script.backtrace(["main"])
    script.allocations(10, 8, {frame: 10})
    script.contention(0x44, frame, frame, 10**8)
    script.write(shared_work.folder / "older.tick")
    for topic in "--heap", "--locks":
        refusal = shared_work.tickprof("report", topic, "--to", "0.5", "older.tick", status=2)
        assert "older tickprof" in refusal.err
    shared_work.tickprof("export", "--format", "pprof", "--to", "0.5", "older.tick")
