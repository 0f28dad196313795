"""report --stalls."""

import csv
import math
import os
import random
import struct

import pytest

from harness.scripted import FURTHER_WAIT, GROUP, LATE, RUN, SHUT_DOWN, WAIT, Script
from harness.stall_crowd import score
from harness.stopwatch import timed
from harness.target import Link

UNTIMED_SECONDS = 0.1  # a program prints no shorter call

once = pytest.mark.parametrize(
    "target", os.environ.get("TEST_ARCHES", "x86_64").split()[:1], indirect=True)


def stalls(work, *arguments):
    return work.report("--stalls", *arguments).json["stalls"]


def brief(work, *arguments):
    return [(stall["kind"], stall["function"], stall["start_seconds"], stall["seconds"])
            for stall in stalls(work, *arguments)]


def lasting(found, function, seconds):
    return [stall for stall in found if stall["function"] == function
            and stall["seconds"] + stall["error_seconds"] >= seconds * 0.9]


def could_miss(report, seconds):
    """A busy machine holds the sampler up. A stall may then be missed, but never in silence."""
    return report["missable_seconds"] >= seconds * 0.9


def checked_stalls(report, output, function, seconds):
    """The function's stalls of that length. None is longer than the program measured, and none
    that it measured is missing. Its measure includes the queue for a core afterwards, so `seconds`
    is no more than the time that it asked for."""
    truths = timed(output, function)
    listed = sorted((stall["seconds"] - stall["error_seconds"] for stall in report["stalls"]
                     if stall["function"] == function), reverse=True)
    for least, truth in zip(listed, truths + [UNTIMED_SECONDS] * len(listed)):
        assert least <= truth + 0.002, function
    found = lasting(report["stalls"], function, seconds)
    assert len(found) >= sum(truth >= seconds for truth in truths) or could_miss(report, seconds)
    return found


@pytest.mark.parametrize("way", ["linked", "run"])
def test_rare_stalls_show_among_short_waits(work, way):
    if way == "linked":
        out = work.run(work.build("stalls.c")).out
    else:
        out = work.tickprof("run", work.build("stalls.c", link=Link.PLAIN)).out
    report = work.report("--stalls").json
    assert len(timed(out, "read_record")) >= 2
    for stall in checked_stalls(report, out, "read_record", 0.2):
        assert (stall["waits_in"], stall["line"]) == ("Sleep", 12)
    for stall in checked_stalls(report, out, "look_up", 0.28):
        assert stall["line"] == 24 and "EnterCriticalSection" in stall["waits_in"]


def test_each_way_to_block_is_one_wait(work):
    out = work.run(work.build("blocking.c", flags=["-lws2_32", "-static", "-lpthread"])).out
    report = work.report("--stalls").json
    found = report["stalls"]
    assert timed(out, "await_change")
    for function in "read_pipe", "read_socket", "take_mutex", "await_change":
        assert {stall["kind"] for stall in checked_stalls(report, out, function, 0.2)} <= {"wait"}
    checked_stalls(report, out, "poll", math.inf)  # it has none but those that the machine causes
    callers = {stall["caller"] for stall in found if stall["function"] == "rebuild"}
    assert callers == {"main"} or (not callers and could_miss(report, 0.15))
    assert not lasting(found, "park", 0)


def test_a_server_that_only_waits_is_timed_among_parked_threads(work):
    out = work.run(work.build("quiet_server.c")).out
    report = work.report("--stalls").json
    assert len(timed(out, "await_request")) >= 2
    checked_stalls(report, out, "await_request", 0.25)
    assert not lasting(report["stalls"], "park", 0) and not lasting(report["stalls"], "main", 1)


@pytest.mark.alone
def test_stalls_among_many_threads_are_found_or_said_to_be_missable(work):
    out = work.tickprof("run", work.build("stall_crowd.c", link=Link.PLAIN), 64, 16).out
    report = work.report("--stalls").json
    result = score(out, report["stalls"])
    assert result.planted and not result.false
    assert result.found or could_miss(report, 0.15)


@pytest.mark.parametrize("way", ["linked", "run"])
def test_the_last_wait_of_the_thread_that_exits_has_ended(work, way):
    if way == "linked":
        work.run(work.build("last_sleep.c"))
    else:
        work.tickprof("run", work.build("last_sleep.c", link=Link.PLAIN))
    everyone = [f"--thread={thread['id']}" for thread in work.report().json["threads"]]
    report = work.report("--stalls", *everyone).json
    ends = {(stall["function"], stall["unfinished"]) for stall in report["stalls"]
            if stall["function"] in ("main", "park")}
    right = {("main", False), ("park", True)}
    assert ends == right or (ends < right and could_miss(report, 0.4))


@pytest.fixture
def script(work):
    script = Script(work, work.build("acts.c"))
    script.thread(1, b"main")
    return script


def write(script, work):
    script.write(work.folder / "gmon.out.tick")


@once
@pytest.mark.quick
def test_a_wait_is_a_chain_and_a_filter_keeps_it_whole(work, script):
    first, pause = script.stack(["main", "first"]), script.stack(["main", "pause"])
    script.interval(0, 1000, first)
    script.interval(1000, 30, pause, RUN)
    script.interval(1030, 170, pause, FURTHER_WAIT, error_ms=12)
    script.interval(1200, 300, pause, WAIT, error_ms=280)
    for start in range(1500, 2500, 10):
        script.interval(start, 10, pause, WAIT)
    script.interval(2500, 900, first, GROUP)
    script.interval(2500, 500, script.stack(["main", "last"]), phase=script.phase(b"end"))
    write(script, work)
    whole = [("run", "first", 0, 1), ("run", "last", 2.5, 0.5), ("wait", "pause", 1, 0.2)]
    assert brief(work) == whole
    assert brief(work, "--from=1.1", "--to=1.15") == whole[2:]
    assert brief(work, "--phase=end") == whole[1:2]
    assert brief(work, "--top=1") == whole[:1]
    rows = list(csv.DictReader(work.tickprof("report", "--stalls", "--csv").out.splitlines()))
    assert [(row["function"], float(row["error_seconds"])) for row in rows][2] == ("pause", 0.012)
    assert "0.200  0.012     1.000  1 main" in work.tickprof("report", "--stalls").out
    assert "--stalls lists" in work.tickprof("report", "--wall").out


@once
def test_a_wait_that_the_last_round_saw_is_unfinished_however_late_the_end(work, script):
    parked, paused = script.thread(2), script.thread(3)
    script.interval(0, 400, script.stack(["main", "pause"]), WAIT, error_ms=5)
    script.interval(0, 400, script.stack(["first"]), WAIT, parked, error_ms=5)
    script.interval(0, 300, script.stack(["last"]), WAIT, paused, error_ms=5)
    script.interval(414, 200, 0, flags=SHUT_DOWN)
    write(script, work)
    stalls = work.report("--stalls", "--thread=1", "--thread=2", "--thread=3").json["stalls"]
    assert {(stall["function"], stall["unfinished"]) for stall in stalls} == {
        ("pause", False), ("first", True), ("last", False)}


@once
def test_idle_threads_are_counted_and_their_stalls_shown(work, script):
    timer, parked = script.thread(2), script.thread(3)
    poll = script.stack(["poll"])
    script.interval(0, 30000, script.stack(["main", "first"]))
    script.interval(30000, 30000, script.stack(["main", "pause"]), WAIT)
    script.interval(0, 60000, script.stack(["rest"]), WAIT, parked)
    for start in range(0, 50000, 500):
        script.interval(start, 500, poll, WAIT, timer)
    script.interval(50000, 3000, poll, WAIT, timer)
    write(script, work)
    assert [stall[1:] for stall in brief(work) if stall[0] != "run"] \
        == [("pause", 30, 30), ("poll", 50, 3)]
    assert "leaves out 101 waits of idle threads" in work.tickprof("report", "--stalls").out
    assert brief(work, "--thread=3") == [("idle", "rest", 0, 60)]


@once
def test_a_run_holds_its_callees_and_is_not_chance(work, script):
    outer = script.stack(["main", "first"])
    inner = [script.frame(name, outer) for name in ("pause", "last")]
    start = 0
    for turn, length in enumerate([10, 10, 20, 10] * 20 + [70]):
        script.interval(start, length, inner[turn % 2])
        start += length
    write(script, work)
    assert brief(work) == [("run", "first", 0, 1.07)]


@once
def test_a_run_is_judged_by_the_rate_of_its_own_samples(work, script):
    """Two functions take turns far faster than either rate, so their streaks are all chance."""
    at_1000_hz = 9 << 12
    dice = random.Random(1)
    frames = [script.stack([name]) for name in ("first", "last")]
    script.interval(0, 12, script.stack(["poll"]))  # one sample, before the rate rose
    script.interval(12, 12, script.stack(["pause"]), flags=at_1000_hz)
    start = 24
    for turns, period, flags in (4000, 1, at_1000_hz), (400, 10, 0):
        for turn in range(turns):
            length = period
            while dice.random() < (0.25 if turn % 2 else 0.75):
                length += period
            script.interval(start, length, frames[turn % 2], flags=flags)
            start += length
    script.write(work.folder / "gmon.out.tick", top_rate_hz=1000)
    assert brief(work) == [("run", "pause", 0.012, 0.012)]


def play(script, start, turns, *steps):
    """Repeats the steps, each a length, a stack and a kind. Returns their end."""
    for length, frame, kind in steps * turns:
        script.interval(start, length, frame, kind)
        start += length
    return start


def mixed(frame):
    return (10, frame, RUN), (10, frame, WAIT)


@once
def test_a_rare_call_that_holds_up_a_loop_is_a_stay(work, script):
    main = script.frame("main")
    loop = (10, script.frame("first", main), RUN), (10, main, WAIT)
    end = play(script, 0, 20, *mixed(script.frame("poll", main)))  # before the loop
    end = play(script, end, 30, *loop)
    end = play(script, end, 30, *mixed(script.frame("pause", main)))
    end = play(script, end, 30, *loop)
    play(script, end, 50, *mixed(script.frame("last", main)))  # after it
    write(script, work)
    assert brief(work) == [("stay", "pause", 1, 0.6)]
    assert brief(work, "--to=0.9") == []
    assert "pause  (called by main)" in work.tickprof("report", "--stalls").out


@once
def test_a_stay_is_found_in_a_loop_that_is_seen_only_in_a_callees_waits(work, script):
    main = script.frame("main")
    poll, end = script.frame("poll", main), 0
    for is_last in False, True:
        for end in range(end + 60, end + 1260, 60):
            script.interval(end - 60, 60, poll, WAIT, error_ms=65)
        end = play(script, end, 0 if is_last else 6, *mixed(script.frame("pause", main)))
    write(script, work)
    assert brief(work) == [("stay", "pause", 1.2, 0.12)]


@once
def test_a_long_call_among_short_ones_is_a_stay_under_the_callee_that_fills_it(work, script):
    main = script.frame("main")
    first = script.frame("first", main)
    turn = *mixed(first), (10, main, RUN)
    end = play(script, 0, 40, *turn)
    end = play(script, end, 15, *mixed(script.frame("pause", first)))
    play(script, end, 1, (10, main, RUN))
    write(script, work)
    assert brief(work) == [("stay", "pause", 1.2, 0.3)]


@once
def test_calls_that_only_seem_long_are_no_stays(work, script):
    """The loop is seldom seen outside the function that it calls."""
    main = script.frame("main")
    first = script.frame("first", main)
    dice, end = random.Random(1), 0
    for _ in range(200):
        end = play(script, end, 1 + int(dice.expovariate(1 / 10)), *mixed(first))
        end = play(script, end, 1, (10, main, WAIT))
    write(script, work)
    assert brief(work) == []
    assert "No stalls of 0.060 s or more" in work.tickprof("report", "--stalls").out


@once
def test_what_the_samples_could_not_show_is_said(work, script):
    other = script.thread(2)
    main = script.frame("main")
    first = script.frame("first", main)
    end = play(script, 0, 50, *mixed(main))
    script.interval(end, 300, first, flags=LATE)
    play(script, end + 300, 50, *mixed(main))
    for start in range(0, 2200, 200):
        script.interval(start, 200, script.frame("poll"), WAIT, other, error_ms=200)
    write(script, work)

    def missable(*arguments):
        return work.report("--stalls", *arguments).json["missable_seconds"]

    assert brief(work) == []
    assert (missable(), missable("--thread=1"), missable("--thread=1", "--to=0.9")) \
        == (0.4, 0.29, 0.06)
    text = work.tickprof("report", "--stalls").out
    assert "No stalls" not in text and "up to 0.400 s could have been missed: thread 2 " in text


@once
def test_a_coarse_axis_and_an_older_recording_say_what_they_lack(work, script):
    script.samples(100, script.frame("first"))
    write(script, work)
    assert "which --stalls needs" in work.tickprof("report", "--stalls", status=2).err
    script.interval(0, 1000, script.frame("first"), GROUP)
    write(script, work)
    with (work.folder / "gmon.out.tick").open("r+b") as file:
        file.seek(152)
        file.write(struct.pack("<QI", 40 * 10**6, 2))
    text = work.tickprof("report", "--stalls").out
    assert "No stalls" in text and "only waits of 0.040 s or more are listed" in text


@once
@pytest.mark.parametrize("other", ["--tree", "--callers=main", "--by=line", "--sort=self"])
def test_another_view_is_refused(work, other):
    assert "--stalls" in work.tickprof("report", "--stalls", other, status=2).err
