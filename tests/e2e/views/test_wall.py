"""Whose wall-clock time a wait is, and which part of it a gate judges."""

import re

import pytest

from harness.scripted import CUT, WAIT, Script
from harness.target import Link
from harness.ways import profile_template_waits


def record(work, exe, name, load_ms, rest_ms):
    """Loading and resting are waits, each with a thread, phase and module of its own."""
    script = Script(work, exe)
    loader, rester = script.thread(11, b"loader"), script.thread(12, b"rester")
    plugin = script.frame_in(script.module(r"C:\nowhere\load.dll"), 0x1000)
    script.interval(0, load_ms, plugin, WAIT, loader, script.phase(b"load"))
    script.interval(load_ms, rest_ms, script.frame("main"), WAIT, rester, script.phase(b"rest"))
    script.interval(load_ms + rest_ms, 100, script.frame("main"), thread=rester,
                    phase=script.phase(b"spin"))
    script.write(work.folder / name)


@pytest.fixture(scope="module")
def runs(shared_work):
    exe = shared_work.build("generated.c", link=Link.PLAIN)
    for run in ("old", 300, 1200), ("slower", 1200, 300), ("same", 300, 2000):
        record(shared_work, exe, *run)
    return shared_work


@pytest.mark.parametrize("part", ["--phase=load", "--thread=loader", "--module=load.dll"])
def test_the_gate_judges_the_selected_part(runs, part):
    gate = "--wall", "--fail-above", "10"
    assert "Wall:     +0.900 s (+300.0%)" in runs.tickprof("diff", "old", "slower", *gate, part,
                                                           status=1).out
    runs.tickprof("diff", "old", "same", *gate, part, status=0)


def test_with_no_filter_the_gate_judges_elapsed_time(runs):
    runs.tickprof("diff", "old", "slower", "--wall", "--fail-above", "10", status=0)
    runs.tickprof("diff", "old", "same", "--wall", "--fail-above", "10", status=1)


def test_queueing_for_a_core_does_not_lengthen_the_wait_before_it(work):
    exe = work.build("generated.c", link=Link.PLAIN)
    script = Script(work, exe)
    thread = script.thread(11)
    script.interval(0, 1000, script.frame("main"), WAIT, thread, script.phase(b"rest"))
    script.interval(1000, 300, script.frame("main"), thread=thread, phase=script.phase(b"work"),
                    queued_ms=100)
    script.write(work.folder / "gmon.out.tick")
    phases = work.report("--wall", "--by", "phase").json["phases"]
    assert {row["name"]: row["wall_seconds"] for row in phases if row["wall_seconds"]} \
        == {"rest": 1.0, "work": 0.3}


def test_phases_are_in_order_of_wall_time(runs):
    table = runs.tickprof("report", "old", "--wall", "--by", "phase").out.split("\n\n")[1]
    assert re.findall(r"^ +\S+ +([\d.]+) .* (\w+)$", table, re.M) \
        == [("1.200", "rest"), ("0.300", "load"), ("0.100", "spin")]


def test_a_repeated_filter_keeps_both(runs):
    options = "old", "--wall", "--phase", "load", "--phase", "spin"
    assert runs.report(*options).json["wall_seconds"] == 0.4
    assert "phase load or spin" in runs.tickprof("report", *options).out


def test_the_share_of_cut_stacks_goes_by_time_not_by_samples(work):
    script = Script(work, work.build("generated.c", link=Link.PLAIN))
    script.thread(11)
    script.samples(30, script.frame("walk"), flags=CUT, each_ns=21 * 10**6)
    script.samples(70, script.frame("main"), each_ns=370 * 10**6 // 70)
    script.write(work.folder / "gmon.out.tick")
    text = work.tickprof("report", "--tree").out
    assert "63.0% cut short" in text and re.search(r"^ +63\.0 .* \[cut stack\]$", text, re.M)


def test_a_wait_in_templates_or_inlined_code_is_the_users_functions(work):
    profile_template_waits(work)

    def waits(rows):
        sums = {}
        for row in rows:
            sums[row["name"]] = sums.get(row["name"], 0) + row["wait_seconds"]
        return {name: round(seconds, 6) for name, seconds in sums.items() if seconds > 0.2}

    report = work.report("--wall", "--by", "line").json
    found = waits(report["functions"])
    assert found == waits(report["lines"])
    assert found == waits(work.report("--wall", "--own").json["functions"])
    [closure] = set(found) - {"nap", "fetch()", "take_both()", "main"}
    assert {"nap", "fetch()", "take_both()"} < set(found) and "operator()" in closure
    assert not closure.startswith("std::")
    assert re.search(r" nap  \(waits in Sleep", work.tickprof("report", "--wall").out)


def test_idle_threads_do_not_turn_a_doubled_wait_into_noise(work):
    exe = work.build("generated.c", link=Link.PLAIN)
    for name, wait_ms in ("old", 500), ("new", 1000):
        script = Script(work, exe)
        script.interval(0, wait_ms, script.frame("main"), WAIT, script.thread(1))
        idle = script.frame_in(script.module(r"C:\nowhere\pool.dll"), 0x1000)
        for number in range(4):
            script.interval(0, wait_ms, idle, WAIT, script.thread(2 + number))
        script.write(work.folder / name)
    assert re.search(r"slower .* main\n", work.tickprof("diff", "old", "new", "--wall").out)
    assert "No caller" in work.tickprof("report", "new", "--callers", "main").out
    assert "leave out --wall" in work.tickprof("report", "new", "--wall", "--by", "lock",
                                               status=2).err
