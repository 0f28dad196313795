"""Kernel time beside CPU time, and the process's page faults."""

import csv
import json
import struct

import pytest

from harness.process import ON_WINDOWS, UNDER_MODEL
from harness.scripted import KERNEL, KERNEL_TALLY, Script
from harness.target import Link

MS = 10**6


def report(work, *words):
    return json.loads(work.tickprof("report", "--json", *words).out)


def by_name(rows, key="kernel_seconds"):
    return {row["name"]: row[key] for row in rows}


def test_a_loop_that_faults_has_kernel_time_and_the_same_loop_without_faults_has_none(work):
    result = work.tickprof("run", work.build("page_faults.c", link=Link.PLAIN))
    assert 'see the column "kernel s"' in result.err and "\nKernel:  " in result.err
    whole = report(work)
    kernel, cpu = by_name(whole["functions"]), by_name(whole["functions"], "self_seconds")
    assert kernel["fill_frame"] > cpu["fill_frame"] / 2
    assert kernel["fill_again"] < cpu["fill_again"] / 4
    assert all(kernel[name] <= cpu[name] for name in cpu)
    half = whole["elapsed_seconds"] / 2
    parts = report(work, "--to", half), report(work, "--from", half)
    for rows in whole["functions"], whole["threads"], parts:
        assert sum(row["kernel_seconds"] for row in rows) \
            == pytest.approx(whole["kernel_seconds"], abs=1e-4)
    if UNDER_MODEL or ON_WINDOWS:
        assert whole["page_faults"] > 0 and "\nFaults:  " in result.err
    else:
        assert whole["page_faults"] is None and "Faults:" not in result.err


def write(work, name, kernel_ms, page_faults=0):
    """fill_frame runs for a second, and then fill_again on another thread. With no `kernel_ms`,
    by tally, the recording is one from before they were kept."""
    script = Script(work, work.build("page_faults.c", link=Link.PLAIN))
    main = script.frame("main")
    for start_ms, function, thread in (0, "fill_frame", 36), (1000, "fill_again", 40):
        script.interval(start_ms, 1000, script.frame(function, main), thread=script.thread(thread))
    if kernel_ms:
        script.add(KERNEL, struct.pack("<2Q", page_faults, 0))
    for tally, ms in kernel_ms:
        script.add(KERNEL_TALLY, struct.pack("<I4xQ", tally, ms * MS))
    script.write(work.folder / name)


def test_every_grouping_filter_and_format_has_the_same_kernel_time(work):
    write(work, "gmon.out.tick", [(1, 500), (1, 300), (2, 20)], 98_304)
    whole = report(work)
    assert (whole["kernel_seconds"], whole["page_faults"]) == (0.82, 98_304)
    assert by_name(whole["functions"]) == {"fill_frame": 0.8, "fill_again": 0.02, "main": 0}
    assert by_name(whole["functions"], "total_kernel_seconds")["main"] == 0.82
    assert report(work, "--thread", 40)["kernel_seconds"] == 0.02
    assert report(work, "--from", 0.5, "--to", 1.5)["kernel_seconds"] == 0.41
    for by in "function", "line", "module", "thread", "phase", "process":
        rows = csv.DictReader(work.tickprof("report", "--by", by, "--csv").out.splitlines())
        assert sum(float(row["kernel_seconds"]) for row in rows) == pytest.approx(0.82)
    text = work.tickprof("report").out
    assert "Kernel:   0.820 s (41.0%) of the profiled CPU time; 1.180 s is user time\n" in text
    assert "Faults:   98,304 page faults" in text and "kernel s" in text
    assert max(map(len, text.partition("\n\n")[2].splitlines())) <= 80
    assert "kernel" not in work.tickprof("report", "--thread", 40).out.lower().replace(
        str(work.folder).lower(), "")


def test_what_was_not_recorded_is_not_shown_and_what_cannot_be_is_cut_down(work):
    write(work, "old.tick", [])
    write(work, "new.tick", [(1, 2**44), (1, 2**44), (0, 5), (3, 5), (2**32 - 1, 5)], 7)
    assert report(work, "new.tick")["kernel_seconds"] == 1
    assert report(work, "new.tick", "new.tick")["page_faults"] == 14
    for files in ["old.tick"], ["new.tick", "old.tick"]:
        assert report(work, *files)["page_faults"] is None
        for form in [], ["--csv"], ["--json"]:
            out = work.tickprof("report", *files, *form).out
            assert not any(word in out for word in ("kernel_s", "kernel s", "Kernel:", "Faults:"))
    assert "kernel_seconds" not in work.tickprof("diff", "old.tick", "new.tick", "--json").out
