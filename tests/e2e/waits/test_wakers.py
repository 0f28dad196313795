"""What --waits records: how long each wait took, and who ended it."""

import pytest

from harness import cygwin
from harness.process import EVERY_EVENT, ON_WINDOWS, run
from harness.stopwatch import timed
from harness.target import Link
from harness.tools import need
from harness.waits import WAITS, RecordedWaits
from harness.ways import STATUS, profile, profile_exe
from harness.workspace import source_path

LIBRARIES = ["-lsynchronization"]
SIGNALLED = {"event": "event", "semaphore": "semaphore", "copy": "event", "named": "event",
             "any": "event", "window": "event", "handover": "event", "port": "port",
             "packets": "port", "address": "address", "section": "section", "srw": "srw",
             "mutex": "mutex", "condition": "condition", "all": "event"}
ENDINGS = {**{scene: [(kind, f"{scene}_waker")] for scene, kind in SIGNALLED.items()},
           "everyone": [("condition", "everyone_waker")] * 2,
           "gate": [("event", "gate_waker")] * 2,
           "turn": [("event", "turn_waker"), ("event", "unknown")],
           "unseen": [("event", "unknown")], "early": [("event", "unknown")],
           "reused": [("event", "unknown")], "refused": [("semaphore", "unknown")],
           "abandoned": [("mutex", "unknown")], "timeout": [("event", "timed out")],
           "sleep": [("time", "timed out")], "join": [("thread", "thread ended")]}


def endings(recorded, scenes):
    return {scene: [(wait.kind, recorded.waker(wait))
                    for wait in recorded.long_waits(f"{scene}_waiter")] for scene in scenes}


def printed(out, name):
    return int(next(line.split()[1] for line in out.splitlines() if line.startswith(name + " ")))


@pytest.mark.parametrize("way, settings", [
    ("linked", WAITS), ("attach", WAITS), ("run", {**EVERY_EVENT, "TICKPROF_CALLS": "all"})],
    ids=["linked", "attach", "run-with-everything"])
def test_each_wait_has_its_length_and_its_waker(work, way, settings):
    out = profile(work, way, "wakers.c", settings=settings, flags=LIBRARIES).out
    recorded = RecordedWaits(work, work.folder / "wakers.exe")
    assert endings(recorded, ENDINGS) == ENDINGS
    for scene in ENDINGS:
        waits = recorded.long_waits(f"{scene}_waiter")
        measured = sum(timed(out, f"{scene}_waiter"))
        assert 0.7 * measured < sum(wait.waited_ns for wait in waits) / 1e9 <= measured + 1e-4
        assert all(wait.start_ns <= wait.wake_ns <= wait.end_ns for wait in waits)
    [join] = recorded.long_waits("join_waiter")
    assert join.waker_system_id == printed(out, "long_life")
    started = [system_id for stack, _, system_id in recorded.starts if "join_waiter" in stack]
    assert len(started) == 3 and join.waker_system_id in started
    assert recorded.losses == [0, 0, 0]


def test_a_kill_keeps_the_waits_and_shows_the_one_that_never_ended(work):
    exe = work.build("wakers.c", flags=LIBRARIES)
    with work.start(exe, "stay", env=WAITS) as target:
        while target.read_line() != "played":
            pass
    recorded = RecordedWaits(work, exe)
    assert endings(recorded, ["event"]) == {"event": ENDINGS["event"]}
    assert [wait.stack[0] for wait in recorded.waits if wait.outcome == "unended"] \
        == ["endless_waiter"]


def test_a_reset_drops_the_waits_before_it_but_not_one_that_goes_on(work):
    exe = work.build("wakers.c", flags=[*LIBRARIES, "-DRESETS"])
    work.run(exe, "reset", env=WAITS, status=STATUS)
    assert endings(RecordedWaits(work, exe), ["gate", "sleep"]) \
        == {"gate": [("event", "gate_waker")], "sleep": []}


def test_a_child_signals_a_named_event_and_then_ends(work):
    exe = work.build("wakers.c", link=Link.PLAIN, flags=LIBRARIES)
    child_id = printed(work.tickprof("run", "--waits", exe, "parent", status=STATUS).out, "child")
    parent = RecordedWaits(work, exe)
    [child] = [RecordedWaits(work, exe, path) for path in work.folder.glob("gmon.out.*.tick")]
    signalled, ended = parent.long_waits("parent_waiter")
    assert (signalled.waker_process, child.waker(signalled)) == (child_id, "child_waker")
    assert (ended.outcome, ended.waker_process) == ("process ended", child_id)
    assert [(stack[0], is_process, system_id) for stack, is_process, system_id in parent.starts] \
        == [("parent_waiter", True, child_id)]
    told = sorted((stall for stall in work.report("--stalls", ".").json["stalls"]
                   if stall["function"] == "parent_waiter"), key=lambda stall: stall["outcome"])
    assert [(stall["outcome"], stall["woken_by"]["process_id"], stall["woken_by"]["function"])
            for stall in told] == [("process ended", child_id, None),
                                   ("signal", child_id, "child_waker")]


def test_short_waits_are_summed_by_waiter_and_waker(work):
    exe = work.build("wakers.c", flags=LIBRARIES)
    work.run(exe, "turns", env=WAITS, status=STATUS)
    recorded = RecordedWaits(work, exe)
    waits = [wait for wait in recorded.waits if wait.kind == "condition"]
    assert 3998 <= sum(wait.count for wait in waits) <= 4000
    for wait in waits:
        waker = recorded.stack(wait.waker_frame)
        assert waker[0] == "take_turns" and ("main" in waker) != ("main" in wait.stack)
        assert wait.is_summed == (wait.waited_ns < wait.count * recorded.shortest_ns)
        assert wait.waited_ns <= wait.end_ns - wait.start_ns


@pytest.mark.parametrize("flags", [["-static"], ["-static-libstdc++", "-static-libgcc"]],
                         ids=["static", "dll"])
def test_the_waits_of_winpthreads_have_their_wakers(work, flags):
    run([work.target.tool("g++") + ("" if ON_WINDOWS else "-posix"), "-O1", "-g", "-o", "app.exe",
         source_path("library_wakers.cpp"), "-pthread", *flags], work.folder)
    work.target.copy_compiler_dll("libwinpthread-1.dll", work.folder)
    work.tickprof("run", "--waits", "--locks", "app.exe")
    recorded = RecordedWaits(work, work.folder / "app.exe")
    assert {scene: [waker for _, waker in found] for scene, found
            in endings(recorded, ["future", "condition", "mutex", "join"]).items()} \
        == {"future": ["future_waker"], "condition": ["condition_waker"],
            "mutex": ["mutex_waker"], "join": ["thread ended"]}
    if "-static" not in flags:
        assert {lock["kind"] for lock in work.report("--locks").json["locks"]
                if lock["wait_seconds"] > 0.1} == {"pthread mutex"}


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
@pytest.mark.parametrize("way", ["linked", "run"])
def test_the_waits_of_cygwin_have_their_wakers(work, way):
    need(cygwin.DLL)
    exe = cygwin.build(work, Link.PG if way == "linked" else Link.PLAIN,
                       sources=["cygwin_wakers.c"])
    profile_exe(work, way, exe, settings=cygwin.environment(**EVERY_EVENT), status=0)
    expected = {"condition": [("semaphore", "condition_waker")],
                "join": [("thread", "thread ended")],
                "mutex": [("event", "mutex_waker"), ("timer", "timed out")]}
    assert endings(RecordedWaits(work, exe), expected) == expected
