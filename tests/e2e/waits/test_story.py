"""--stalls on a recording made with --waits: who ended each wait, and what it had been doing."""

import csv
import os

import pytest

from harness.invented_waits import (PROCESS_ENDED, SLEEP, SYSTEM_WAIT, TIMED_OUT, UNENDED, UNKNOWN,
                                    Process)
from harness.scripted import WAIT, Script
from harness.target import Link
from harness.workspace import source_path

once = pytest.mark.parametrize(
    "target", os.environ.get("TEST_ARCHES", "x86_64").split()[:1], indirect=True)


@pytest.fixture
def exe(work):
    return work.build("wait_scenes.c", link=Link.PLAIN)


def waits_of(work, *options):
    found = work.report("--stalls", *options).json["stalls"]
    return sorted((stall for stall in found if stall["kind"] in ("wait", "idle")),
                  key=lambda stall: stall["start_seconds"])


def told(work, *options):
    return " ".join(work.tickprof("report", "--stalls", *options).out.split())


def line_marked(mark):
    lines = source_path("wait_scenes.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"/* {mark} */" in line)


@once
def test_a_timed_wait_replaces_its_samples_and_names_its_waker(work, exe):
    run = Process(work, exe)
    main, producer = run.thread("main"), run.thread("pro\x1bducer")
    main.runs(0, 90, "main")
    main.is_seen_waiting(90, 310, "await")
    main.waits(96.5, 303, "await", by=producer, signal_in="signal_to", at=300, is_seen=False)
    main.waits(400, 402, "give_up", TIMED_OUT, is_seen=False)
    main.runs(310, 1000, "main")
    producer.runs(0, 120, "worker", "prepare")
    for at, function in (120, "produce"), (180, "consume"), (240, "finish"):
        producer.runs(at, at + 60, "worker", "slow_refresh", function)
    producer.runs(300, 1000, "worker", "bystander")
    run.write(work.folder)
    for options in [], ["--thread", "main"], ["--own", "--from", "0.29"]:
        [stall] = waits_of(work, *options)
        waker = stall["woken_by"]
        assert (stall["start_seconds"], stall["seconds"], stall["error_seconds"], stall["outcome"],
                stall["waits_in"]) == (0.0965, 0.2065, 0, "signal", SYSTEM_WAIT)
        assert (waker["thread"], waker["thread_name"], waker["function"], waker["busy_in"],
                waker["busy_seconds"]) == (102, "pro\x1bducer", "signal_to", "slow_refresh", 0.18)
    [row] = [row for row in csv.DictReader(work.tickprof("report", "--stalls", "--csv").out
                                           .splitlines()) if row["kind"] == "wait"]
    for key in "thread", "function", "file", "line", "busy_in":
        assert row["woken_by_" + key] == str(waker[key])
    text = told(work)
    assert f"signalled in signal_to at wait_scenes.c:{waker['line']}, " \
        "having spent 0.180 s in slow_refresh." in text
    assert "\x1b" not in text and "run --waits" not in text


@once
def test_the_chain_is_followed_into_another_process(work, exe):
    parent = Process(work, exe)
    child = Process(work, exe, 200, 50, parent)
    main, relay = parent.thread("main"), parent.thread("relay")
    source = child.thread("source", creator=main)
    main.waits(100, 400, "await", by=relay, signal_in="relay")
    relay.waits(0, 390, "consume", by=source, signal_in="signal_to")
    source.waits(50, 390, "slow_refresh", TIMED_OUT, kind=SLEEP, is_seen=False)
    source.runs(390, 600, "finish")
    main.waits(400, 600, "give_up", PROCESS_ENDED, source)
    for process in parent, child:
        process.write(work.folder)
    for options in ["--thread", "main"], ["--process", "100", "--thread", "main"]:
        first, second = waits_of(work, ".", *options)
        cause = first["woken_by"]["woken_by"]
        assert (first["woken_by"]["thread_name"], first["woken_by"]["busy_in"]) \
            == ("relay", "consume")
        assert (cause["process_id"], cause["function"], cause["busy_in"], cause["woken_by"]) \
            == (200, "signal_to", "slow_refresh", None)
        assert (second["outcome"], second["woken_by"]["busy_in"]) == ("process ended", "finish")
    text = told(work, ".")
    assert "having waited 0.390 s in consume" in text
    assert "until thread 201 source of process 200 wait_scenes.exe signalled" in text
    assert "until process 200 ended; this report has no recording of it" \
        in told(work, "gmon.out.tick")


@once
def test_a_wait_with_no_waker_says_why(work, exe):
    run = Process(work, exe)
    main = run.thread("main")
    main.waits(0, 100, "give_up", TIMED_OUT, is_seen=False)
    main.waits(100, 300, "await", UNKNOWN)
    main.is_seen_waiting(300, 600, "consume")
    main.waits(600, 1000, "relay", UNENDED)
    run.write(work.folder)
    assert [(stall["seconds"], stall["waits_in"], stall["outcome"], stall["woken_by"])
            for stall in waits_of(work, "--thread", "main")] == [
        (0.1, "[event]", "timeout", None), (0.2, SYSTEM_WAIT, "unknown", None),
        (0.3, SYSTEM_WAIT, None, None), (0.4, SYSTEM_WAIT, "unfinished", None)]
    text = told(work, "--thread", "main")
    assert all(words in text for words in ("timed out", "unknown waker", "still waiting"))


@once
def test_the_critical_path_keeps_the_stalls_that_it_touches(work, exe):
    run = Process(work, exe)
    main = run.thread("main")
    slow, other = run.thread("slow", 0, None, main), run.thread("other", 0, None, main)
    main.waits(0, 200, "await", by=slow)
    main.runs(200, 1000, "finish")
    slow.waits(0, 200, "slow_part", TIMED_OUT)
    slow.waits(300, 400, "consume", TIMED_OUT)
    other.waits(0, 100, "quick_part", TIMED_OUT)
    run.write(work.folder)
    assert {stall["function"] for stall in waits_of(work, "--critical-path")} \
        == {"await", "slow_part"}


@once
def test_without_waits_one_line_offers_it(work, exe):
    script = Script(work, exe)
    script.thread(1)
    script.interval(0, 300, script.frame("await"), WAIT)
    script.write(work.folder / "gmon.out.tick")
    assert told(work).count("run --waits") == 1
    assert [stall["woken_by"] for stall in waits_of(work)] == [None]


def test_a_real_chain_reads_as_one_story(work, exe):
    summary = work.tickprof("run", "--waits", exe, "chain").err
    assert "--critical-path" in summary and "again with --waits" not in summary
    found = waits_of(work)
    [timed_out] = [stall for stall in found if stall["function"] == "give_up"]
    [stall] = [stall for stall in found if stall["function"] == "await"
               and stall["thread"] == timed_out["thread"]]
    relay = stall["woken_by"]
    assert timed_out["outcome"] == "timeout" and stall["line"] == line_marked("AWAIT")
    assert (relay["function"], relay["line"]) == ("signal_to", line_marked("SIGNAL"))
    assert relay["woken_by"]["busy_in"] == "slow_refresh"
