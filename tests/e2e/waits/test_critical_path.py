"""--critical-path, on invented recordings with exact answers and on real programs."""

import json
import os
import random
from collections import Counter

import pytest

from harness.exports import export, folded
from harness.invented_waits import (CRITICAL_SECTION, MS, PORT, PROCESS_ENDED, SLEEP, THREAD_ENDED,
                                    TIMED_OUT, UNENDED, UNKNOWN, Process)
from harness.scripted import Script
from harness.target import Link

once = pytest.mark.parametrize(
    "target", os.environ.get("TEST_ARCHES", "x86_64").split()[:1], indirect=True)


@pytest.fixture
def exe(work):
    return work.build("wait_scenes.c", link=Link.PLAIN)


def path_of(work, *options):
    """The report, and each function's own wall-clock time in milliseconds."""
    report = work.report("--critical-path", *options).json
    times = Counter[str]()
    for row in report["functions"]:
        times[row["name"]] += round(row["wall_seconds"] * 1000, 3)
    return report, {name: ms for name, ms in times.items() if ms}


def fork_and_join(work, exe):
    run = Process(work, exe)
    main = run.thread("main")
    slow, quick = run.thread("slow", 100, 600, main), run.thread("quick", 100, 400, main)
    run.thread("bystander", 0, None, main).runs(0, 700, "bystander")
    main.runs(0, 100, "main", "prepare")
    main.runs(100, 200, "main", "consume")
    slow.runs(100, 600, "worker", "slow_part")
    quick.runs(100, 400, "worker", "quick_part")
    main.waits(200, 400, "await", THREAD_ENDED, quick)
    main.waits(400, 600, "await", THREAD_ENDED, slow)
    main.runs(600, 700, "main", "finish")
    run.write(work.folder)
    return run


@once
def test_only_what_the_end_depended_on_is_kept_in_every_view(work, exe):
    fork_and_join(work, exe)
    right = {"prepare": 100, "slow_part": 500, "finish": 100}
    report, times = path_of(work)
    assert times == right and report["wall_seconds"] == report["elapsed_seconds"] == 0.7
    assert report["critical_path"] == {"seconds": 0.7, "unknown_seconds": 0, "inferred_links": 0}
    assert {stack.split(";")[-1]: ns / MS
            for stack, ns in folded(work, "--critical-path").items()} == right
    outputs = [work.tickprof(*command, "--critical-path").out for command in (
        ["report"], ["report", "--tree"], ["report", "--by", "line"], ["report", "--own", "--csv"],
        ["annotate"], ["gprof"], ["diff", ".", ".", "--json"])]
    for out in outputs:
        assert "slow_part" in out and "quick_part" not in out.replace("STEP(quick_part", "")
    assert "Path:     0.700 s\n" in outputs[0] and "Wall:  " in outputs[0]
    firefox = json.loads(export(work, "firefox", "--critical-path").read_text())
    assert [thread["name"].split()[-2] for thread in firefox["threads"]] == ["main", "slow"]
    assert "the critical path" in export(work, "html", "--critical-path").read_text("utf-8")


@once
def test_it_combines_with_the_other_filters(work, exe):
    fork_and_join(work, exe)
    assert path_of(work, "--thread", "main")[1] == {"prepare": 100, "finish": 100}
    assert path_of(work, "--thread", "bystander")[1] == {}
    assert path_of(work, "--from", "0.5")[1] == {"slow_part": 100, "finish": 100}
    # At these ends, the main thread waited for the quick one, and was at work itself.
    assert path_of(work, "--from", "0.05", "--to", "0.3")[1] == {"prepare": 50, "quick_part": 200}
    assert path_of(work, "--to", "0.15")[1] == {"prepare": 100, "consume": 50}


@once
def test_it_says_what_it_needs(work, exe):
    script = Script(work, exe)
    script.thread(1)
    script.interval(0, 100, script.frame("main"))
    script.write(work.folder / "gmon.out.tick")
    for command, message in [(["report"], "tickprof run --waits"),
                             (["report", "--heap"], "not recorded by time"),
                             (["report", "--sort", "calls"], "not recorded by time"),
                             (["export", "--format", "gmon"], "holds the whole profile")]:
        assert message in work.tickprof(*command, "--critical-path", status=2).err


@once
def test_time_outs_stay_and_unknown_links_and_losses_are_counted(work, exe):
    run = Process(work, exe)
    main = run.thread("main")
    pool = run.thread("started by the system", 700)
    main.waits(0, 100, "prepare", TIMED_OUT, kind=SLEEP)
    main.waits(100, 300, "await", UNKNOWN)
    main.is_seen_waiting(300, 600, "consume")
    main.waits(600, 900, "await", by=pool, at=890)
    pool.runs(700, 890, "slow_part")
    pool.waits(890, 1000, "relay", UNENDED)
    main.runs(900, 1000, "finish")
    run.lost = 3, 40 * MS, 2
    run.write(work.folder)
    report, times = path_of(work)
    assert times == {"prepare": 100, "await": 310, "consume": 300, "slow_part": 190, "finish": 100}
    assert report["critical_path"]["unknown_seconds"] == 0.6
    assert any("0.600 s (60.0%) of the critical path" in line for line in report["warnings"])
    assert (report["lost_timed_waits"], report["lost_starts"]) == (3, 2)
    text = work.tickprof("report").out
    assert "wakers of 3 waits, 0.040 s" in text and "who started 2 threads" in text


@once
def test_a_run_that_ends_in_a_wait_is_not_blamed_on_a_bystander(work, exe):
    run = Process(work, exe)
    main = run.thread("main")
    run.thread("other", 10, None, main).runs(10, 1000, "bystander")
    main.runs(0, 600, "prepare")
    main.waits(600, 1000, "await", UNENDED)
    run.write(work.folder)
    report, times = path_of(work)
    assert times == {"prepare": 600, "await": 400}
    assert report["critical_path"]["unknown_seconds"] == 0.4


@once
def test_a_locks_holder_counts_only_while_it_is_waited_for(work, exe):
    run = Process(work, exe)
    main = run.thread("main")
    other = run.thread("other", 0, None, main)
    other.runs(0, 1000, "bystander")
    main.runs(0, 800, "slow_part")
    main.waits(800, 850, "await", by=other, kind=CRITICAL_SECTION)
    main.runs(850, 1000, "finish")
    run.write(work.folder)
    assert path_of(work)[1] == {"slow_part": 800, "bystander": 50, "finish": 150}


@once
@pytest.mark.parametrize("producer_waits, right", [
    (0, {"produce": 1000}), (300, {"produce": 700, "consume": 300})])
def test_short_waits_lead_to_the_bottleneck_or_share_the_time(work, exe, producer_waits, right):
    run = Process(work, exe)
    main = run.thread("main")
    other = run.thread("producer", 0, None, main)
    for at in range(0, 1000, 100):
        main.waits(at, at + 100, "await", by=other, count=200, waited=70)
        main.is_seen_waiting(at, at + 70, "await")
        main.runs(at + 70, at + 100, "consume")
        other.runs(at, at + 100 - producer_waits // 10, "produce")
        if producer_waits:
            other.waits(at, at + 100, "relay", by=main, count=200, waited=30)
            other.is_seen_waiting(at + 70, at + 100, "relay")
    run.write(work.folder)
    assert path_of(work)[1] == right


@once
@pytest.mark.parametrize("link", ["handle", "port", "pipe"])
def test_it_runs_through_child_processes(work, exe, link):
    parent = Process(work, exe)
    main = parent.thread("main")
    slow, quick = Process(work, exe, 200, 100, parent), Process(work, exe, 300, 100, parent)
    child = slow.thread("child", creator=main)
    child.runs(100, 600, "slow_part")
    quick.thread("child", creator=main).runs(100, 300, "quick_part")
    main.runs(0, 100, "prepare")
    if link == "pipe":
        main.is_seen_waiting(100, 610, "await")
    else:
        main.waits(100, 610, "await", *((UNKNOWN,) if link == "port" else (PROCESS_ENDED, child)),
                   kind=PORT)
    main.runs(610, 700, "finish")
    for process in parent, slow, quick:
        process.write(work.folder)
    report, times = path_of(work)
    assert times == {"prepare": 100, "slow_part": 500, "await": 10, "finish": 90}
    assert report["critical_path"] == {"seconds": 0.7, "unknown_seconds": 0,
                                       "inferred_links": link != "handle"}
    assert path_of(work, "--process", "200")[1] == {"slow_part": 500}
    assert path_of(work, "--process", "100")[1] == {"prepare": 100, "await": 10, "finish": 90}
    assert path_of(work, "gmon.out.tick")[0]["critical_path"]["unknown_seconds"] == 0.51


@once
def test_any_tangle_of_waits_adds_up_to_the_elapsed_time(work, exe):
    """Wakers are drawn at random, so there are cycles and wakers that were not running."""
    for seed in range(8):
        dice, run = random.Random(seed), Process(work, exe)
        threads = [run.thread("main")]
        threads += [run.thread("", dice.randrange(300), None, dice.choice([None, *threads]))
                    for _ in range(3)]
        for thread in threads:
            for at in range(0, 1000, 50):
                thread.runs(at, at + 20, "produce")
                thread.waits(at + dice.randrange(45), at + 50, "await", dice.randint(2, 5),
                             dice.choice(threads), at=at + dice.choice([0, 46, 50]),
                             kind=dice.randrange(15), count=20, waited=dice.choice([0, 0, 4]))
        run.write(work.folder)
        assert path_of(work)[0]["wall_seconds"] == 1
        assert path_of(work, "--from", "0.123", "--to", "0.789")[0]["wall_seconds"] == 0.666


@pytest.mark.parametrize("scene, kept, left_out", [
    ("threads", {"prepare": 100, "slow_part": 500, "finish": 100}, ["bystander"]),
    ("processes", {"prepare": 100, "slow_part": 500, "finish": 100}, []),
    ("pipeline", {"produce": 500}, [])])
def test_a_real_programs_path_adds_up_and_holds_its_slow_steps(work, exe, scene, kept, left_out):
    work.tickprof("run", "--waits", exe, scene)
    report, times = path_of(work)
    assert report["wall_seconds"] == pytest.approx(report["elapsed_seconds"], abs=1e-6)
    # A thread that starts very late on a busy machine can take the path for a part of the way.
    for function, ms in kept.items():
        assert times.get(function, 0) >= 0.6 * ms, times
    assert not any(function in times for function in left_out), times
    assert report["critical_path"]["unknown_seconds"] < 0.25 * report["elapsed_seconds"]
