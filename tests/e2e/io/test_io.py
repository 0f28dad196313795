"""The I/O profile."""

import gzip
import json
import random
import time
from pathlib import PureWindowsPath

import pytest

from harness import cygwin
from harness.process import ON_WINDOWS, run, windows_path
from harness.real import REAL, microsoft_runtime
from harness.target import Link
from harness.tools import need
from harness.ways import STATUS, profile
from harness.workspace import source_path

IO = {"TICKPROF_IO": "on"}
FLAGS = ["-lws2_32", "-D_WIN32_WINNT=0x601"]
COUNTS = "opens", "reads", "read_bytes", "writes", "written_bytes", "failures"
RIGHT = {"index.bin": (2, 1001, 4000, 1, 4000, 0), "config.ini": (31, 30, 300, 1, 10, 0),
         "deps.txt": (41, 0, 0, 1, 1, 0), "missing.h": (20, 0, 0, 0, 0, 20),
         "absent.h": (20, 0, 0, 0, 0, 20), "unfound.h": (20, 0, 0, 0, 0, 20),
         "\u00dcber \u4f5c.txt": (3, 0, 0, 3, 7, 0), "first": (1, 0, 0, 2, 3, 0),
         "second": (1, 0, 0, 1, 4, 0), "locked": (1, 0, 0, 1, 0, 1),
         "overlapped": (9, 8, 2400, 1, 300, 0), "[pipe]": (16, 8, 255, 8, 255, 0),
         "[socket]": (1, 1, 33, 1, 33, 0), "[device]": (1, 0, 0, 1, 5, 0),
         "[console]": (0, 0, 0, 1, 0, 1), "unflushed": (1, 0, 0, 1, 18, 0)}
only_x86_64 = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


def files(work, *options):
    """The counts of each file, by the last part of its path."""
    rows = work.report("--by", "file", *options).json["files"]
    by_name = {PureWindowsPath(row["path"]).name: tuple(row[key] for key in COUNTS) for row in rows}
    assert len({row["path"].lower() for row in rows}) == len(rows)
    return by_name


def assert_right(work, opens_of_early):
    found = files(work)
    assert {name: found.get(name) for name in RIGHT} == RIGHT
    assert found["early"] == (opens_of_early, 0, 0, 2, 77, 0)
    assert found["a long name.text"][3:5] == (2, 3)
    assert not [name for name in found if "gmon" in name or "tickprof" in name]
    assert "Lost:" not in work.tickprof("report", "--io").out


@pytest.fixture(scope="module")
def recorded(shared_work):
    exe = shared_work.build("io_ways.c", link=Link.PLAIN, flags=FLAGS)
    summary = shared_work.tickprof("run", "--io", "--heap", "--locks", "--waits", "--calls", "all",
                                   exe, status=STATUS).err
    return shared_work, summary


@pytest.mark.parametrize("order", ["read", "written"])
def test_files_can_be_sorted_by_their_bytes(recorded, order):
    work, _ = recorded
    rows = work.report("--by", "file", "--sort", order).json["files"]
    amounts = [row[f"{order}_bytes"] for row in rows]
    assert amounts == sorted(amounts, reverse=True) and amounts[0] >= 4000
    assert "add --io" in work.tickprof("report", "--sort", order, status=2).err


def test_counts_and_bytes_are_exact_beside_every_other_profile(recorded):
    work, summary = recorded
    assert_right(work, 1)
    assert "report --io shows" in summary
    whole = work.report("--io", "--by", "file").json
    assert windows_path(work.folder / "index.bin") in [row["path"] for row in whole["files"]]
    for key in COUNTS:
        assert whole[key] == sum(row[key] for row in whole["files"]) \
            == sum(row[key] for row in whole["functions"])
    rows = {row["name"]: row for row in whole["functions"]}
    assert (rows["small_reads"]["reads"], rows["query"]["queries"]) == (1001, 100)
    assert rows["query"]["failures"] == 60 and rows["small_reads"]["io_seconds"] > 0


@pytest.mark.parametrize("way, opens_of_early", [("linked", 1), ("attach", 0)])
def test_the_other_ways_to_profile_agree(work, way, opens_of_early):
    profile(work, way, "io_ways.c", settings=IO, flags=FLAGS)
    if way == "attach":  # the line that it waits for may be read during the profile
        assert files(work)["early"] == (opens_of_early, 0, 0, 2, 77, 0)
        assert files(work)["overlapped"] == RIGHT["overlapped"]
    else:
        assert_right(work, opens_of_early)


def test_only_rows_by_file_hold_paths(recorded):
    work, summary = recorded
    outputs = [summary, work.tickprof("report", "--io", "--json").out,
               work.tickprof("diff", ".", ".", "--io", "--json").out]
    for name in "pprof", "speedscope", "callgrind", "folded", "html":
        work.tickprof("export", "--io", "--format", name, "-o", "out")
        data = (work.folder / "out").read_bytes()
        outputs.append((gzip.decompress(data) if name == "pprof" else data).decode("latin-1"))
        assert "small_reads" in outputs[-1]
    assert not [out for out in outputs if "index.bin" in out]
    rows = json.loads(work.tickprof("diff", ".", ".", "--by", "file", "--json").out)["files"]
    assert windows_path(work.folder / "index.bin") in [row["path"] for row in rows]
    work.tickprof("pack", "gmon.out.tick", "--command-lines", "off", "-o", "private")
    assert b"index.bin" not in (work.folder / "private").read_bytes()
    assert sorted(files(work, "private").values()) == sorted(files(work).values())


@only_x86_64
def test_paths_can_be_left_out(work):
    profile(work, "run", "io_ways.c", settings={**IO, "TICKPROF_COMMAND_LINES": "off"}, flags=FLAGS)
    assert b"index.bin" not in (work.folder / "gmon.out.tick").read_bytes()
    assert set(RIGHT.values()) <= set(files(work).values())


@only_x86_64
def test_it_is_off_by_default(work):
    profile(work, "linked", "io_ways.c", "1", flags=FLAGS)
    assert "tickprof run --io" in work.tickprof("report", "--by", "file", status=2).err


def test_a_kill_keeps_the_calls_and_the_one_that_hangs(work):
    with work.start(work.build("io_ways.c", flags=FLAGS), "hang", env=IO):
        deadline = time.monotonic() + 60
        while not (work.folder / "ready").exists() or files(work).get("[pipe]", (0, 0))[1] != 1:
            assert time.monotonic() < deadline
            time.sleep(0.05)
    found = files(work)
    assert found["before"] == (1, 0, 0, 1, 9, 0) and found["[pipe]"][1:3] == (1, 0)


@only_x86_64
def test_files_past_the_limit_are_still_counted_and_the_report_says_so(work):
    profile(work, "linked", "io_ways.c", "100500", settings=IO, flags=FLAGS)
    whole = work.report("--by", "file", "--sort", "calls", "--top", "1").json
    [others] = whole["files"]
    assert whole["failures"] == 100500 and others["path"] == "[other files]"
    assert 500 <= others["failures"] == whole["unnamed_io_calls"] < 510
    assert "calls' paths, for lack of room" in work.tickprof("report", "--io").out


def test_iostreams_are_counted_once(work):
    run([work.target.tool("g++") + ("" if ON_WINDOWS else "-posix"), "-O2", "-g", "-static",
         source_path("io_streams.cpp"), "-o", "app.exe"], work.folder)
    work.tickprof("run", "--io", "app.exe")
    opens, _, read_bytes, _, written_bytes, failures = files(work)["stream.txt"]
    assert (opens, read_bytes, written_bytes, failures) == (2, 20000, 20000, 0)


@only_x86_64
def test_xz_with_microsofts_runtime_moves_as_many_bytes_as_its_files_hold(work):
    tools = REAL / "Library" / "bin"
    need(tools)
    (work.folder / "data").write_bytes(random.Random(1).randbytes(300_001))
    work.tickprof("run", "--io", tools / "xz.exe", "-1k", "data",
                  env={"WINEPATH": windows_path(tools), **microsoft_runtime()})
    found = files(work)
    assert (found["data"][2], found["data"][4]) == (300_001, 0)
    size = (work.folder / "data.xz").stat().st_size
    assert (found["data.xz"][2], found["data.xz"][4]) == (0, size)


@only_x86_64
def test_cygwins_calls_are_counted_once(work):
    need(cygwin.TOOLS)
    (work.folder / "input").write_bytes(b"line\n" * 30000)
    (work.folder / "copy.awk").write_text(
        'BEGIN { while ((getline < "input") > 0) print > "output" }')
    work.tickprof("run", "--io", cygwin.TOOLS / "gawk.exe", "-f", "copy.awk")
    found = files(work)
    assert (found["input"][0], found["input"][2], found["input"][5]) == (1, 150_000, 0)
    # gawk asks whether the output exists, and then opens it.
    assert (found["output"][0], *found["output"][4:]) == (2, 150_000, 1)
    assert "output.lnk" not in found and "output.exe" not in found


def test_an_inherited_handle_leads_to_its_files_row(work):
    work.tickprof("run", "--io", work.build("inherits.c", link=Link.PLAIN))
    assert files(work, ".")["heirloom"] == (1, 0, 0, 2, 7, 0)


def test_what_is_under_way_at_a_reset_counts_from_then_on(work):
    settings = {**IO, "TICKPROF_LOCKS": "on", "TICKPROF_WAITS": "on", "TICKPROF_THREADS": "all"}
    most = float(work.run(work.build("across_reset.c"), env=settings).out) + 0.05
    whole = work.report("--io").json
    rows = {row["name"]: row for row in whole["functions"]}
    assert (rows["read_pipe"]["reads"], rows["read_pipe"]["read_bytes"]) == (2, 5)
    assert (rows["read_overlapped"]["reads"], rows["read_overlapped"]["read_bytes"]) == (1, 3)
    assert 0.19 < rows["read_overlapped"]["io_seconds"] < most
    assert rows["read_pipe"]["io_seconds"] > 0.38 and whole["unended_io_calls"] == 0
    locks = work.report("--locks").json["locks"]
    hung, ended = sorted(locks, key=lambda lock: len(lock["holders"]))
    assert [(lock["waits"], lock["unended_waits"]) for lock in (hung, ended)] == [(1, 1), (1, 0)]
    assert hung["wait_seconds"] > 0.19
    assert 0.19 < ended["holders"][0]["seconds"] <= ended["wait_seconds"] < most
    assert "still waiting at the end" in work.tickprof("report", "--stalls").out
