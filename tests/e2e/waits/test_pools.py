"""A pool of workers: one answer in every view, and no blame for a worker that awaits a job."""

import os

import pytest

from harness.exports import folded
from harness.invented_waits import MS, SLEEP, SYSTEM_WAIT, TIMED_OUT, Process
from harness.scripted import WAIT, Script
from harness.target import Link

pytestmark = pytest.mark.parametrize(
    "target", os.environ.get("TEST_ARCHES", "x86_64").split()[:1], indirect=True)


@pytest.fixture
def exe(work):
    return work.build("wait_scenes.c", link=Link.PLAIN)


def times_of(work, *options):
    return {row["name"]: round(row["wall_seconds"] * 1000, 3)
            for row in work.report("--wall", *options).json["functions"] if row["wall_seconds"]}


def stalls_of(work, *options):
    return [(stall["kind"], stall["function"], stall["seconds"])
            for stall in work.report("--stalls", *options).json["stalls"] if stall["kind"] != "run"]


def test_timed_waits_have_their_exact_length_in_every_view(work, exe):
    """The samples give 90 ms in each 100 to two sleeps of 35."""
    run = Process(work, exe)
    main = run.thread("main")
    for at in range(0, 1000, 100):
        main.runs(at, at + 10, "produce")
        main.is_seen_waiting(at + 10, at + 100, "await")
        for start in at + 10, at + 55:
            main.waits(start, start + 35, "await", TIMED_OUT, kind=SLEEP, is_seen=False)
    run.write(work.folder)
    right = {"await": 700, "produce": 200, "[not sampled]": 100}
    for options in [], ["--thread", "main"], ["--critical-path"], ["--from", "0"]:
        assert times_of(work, *options) == right
    assert times_of(work, "--from", "0.11", "--to", "0.145") == {"await": 35}
    assert sum(ns for stack, ns in folded(work, "--wall").items() if "await" in stack) == 700 * MS
    assert work.report().json["cpu_seconds"] == 0.1
    for option in "--wall", "--critical-path":
        assert "0.100 s (10.0%) is in no known function" in work.tickprof("report", option).out


@pytest.mark.parametrize("start, length, before, after", [(50, 600, 30, 30), (300, 100, 60, 0)])
def test_cpu_time_that_no_sample_caught_lies_outside_the_timed_waits(work, exe, start, length,
                                                                     before, after):
    """The recording spreads 60 ms over a stretch around the wait, or within it."""
    run = Process(work, exe)
    main = run.thread("main")
    main.runs(0, 40, "prepare")
    main.waits(100, 600, "await", TIMED_OUT, kind=SLEEP)
    main.runs(660, 1000, "finish")
    run.script.interval(start, length, 0, queued_ms=length - 60)
    run.write(work.folder)
    assert [round(1000 * work.report(*part).self_seconds.get("[not sampled]", 0), 3)
            for part in (["--to=0.1"], ["--from=0.1", "--to=0.6"], ["--from=0.6"])
            ] == [before, 0, after]
    assert times_of(work, "--from=0.1", "--to=0.6") == {"await": 500}


def test_a_sleep_has_one_name_whether_or_not_a_sample_caught_it(work, exe):
    run = Process(work, exe)
    main = run.thread("main")
    main.waits(0, 100, "await", TIMED_OUT, kind=SLEEP)
    main.waits(100, 200, "give_up", TIMED_OUT, kind=SLEEP, is_seen=False)
    main.runs(200, 1000, "finish")
    run.write(work.folder)
    assert [stall["waits_in"] for stall in work.report("--stalls").json["stalls"]
            if stall["kind"] == "wait"] == [SYSTEM_WAIT] * 2


@pytest.mark.parametrize("count", [1, 3])
def test_a_workers_long_gap_is_idle_and_the_producers_stall_is_not(work, exe, count):
    run = Process(work, exe)
    main = run.thread("main")
    main.runs(0, 1000, "produce")
    main.waits(1000, 1500, "slow_refresh", TIMED_OUT, kind=SLEEP)
    main.runs(1500, 3000, "produce")
    for _ in range(count):
        worker = run.thread("worker", 1, None, main)
        for at in [*range(0, 1000, 100), *range(1500, 3000, 100)]:
            worker.runs(at + 1, at + 10, "worker", "consume")
            worker.waits(at + 10, 1500 if at == 900 else at + 100, "await", by=main)
    run.write(work.folder)
    assert stalls_of(work) == [("wait", "slow_refresh", 0.5)]
    assert ("idle", "await", 0.59) in stalls_of(work, "--thread", "worker")


def test_samples_alone_name_a_long_job_that_works_and_sleeps(work, exe):
    script = Script(work, exe)
    script.interval(0, 3000, script.stack(["main"]), thread=script.thread(1))
    rest, job = script.stack(["worker", "await"]), script.stack(["worker", "slow_part"])
    for number in range(2, 8):
        thread = script.thread(number)
        for at in range(0, 3000, 500):
            busy = 300 * (number == 2 and at == 1000)
            for start in range(at, at + busy, 20):
                script.interval(start, 10, job, thread=thread)
                script.interval(start + 10, 10, job, WAIT, thread)
            script.interval(at + busy, 500 - busy, rest, WAIT, thread)
    script.write(work.folder / "gmon.out.tick")
    assert stalls_of(work) == [("stay", "slow_part", 0.3)]


def test_the_path_leaves_a_worker_that_was_idle_since_before_the_attach(work, exe):
    run = Process(work, exe)
    main, first, second = run.thread("main"), run.thread("first"), run.thread("second")
    main.waits(0, 300, "await", by=first)
    first.runs(0, 300, "slow_part")
    main.runs(300, 400, "prepare")
    second.is_seen_waiting(0, 400, "relay")
    main.waits(400, 500, "await", by=second)
    second.runs(400, 500, "quick_part")
    main.runs(500, 600, "finish")
    run.write(work.folder)
    assert times_of(work, "--critical-path") \
        == {"slow_part": 300, "prepare": 100, "quick_part": 100, "finish": 100}
