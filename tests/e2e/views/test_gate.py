"""tickprof diff --fail-above: whole trees, elapsed time, runs that were cut short, error rates."""

import json
import random
import shutil
import struct

import pytest

from harness.scripted import SAMPLE_NS, TALLY, THREAD, Script
from harness.target import Link

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)
CLOCK_STEP_NS = 15_625_000
ELAPSED_OFFSET = 48


def test_a_slow_child_a_sleep_and_a_crash_do_not_pass(work):
    exe = work.build("regressions.c", link=Link.PLAIN, name="app.exe")
    for mode, status in dict(base=0, child=0, sleep=0, fail=0, crash=5, abort=3).items():
        work.tickprof("run", "-o", mode, exe, mode, status=status)

    def gate(old, new, *words, status):
        result = work.tickprof("diff", old, new, "--fail-above", "25", "--json", *words,
                               status=status)
        return json.loads(result.out)

    assert gate("base", "base/", status=0)["new_processes"] == 2
    for suffix in "", "/gmon.out.tick":
        assert gate("base" + suffix, "child" + suffix, status=1)["functions"][0]["name"] == "work"
    slept = gate("base", "sleep", "--wall", status=1)
    assert slept["new_elapsed_seconds"] > 6 > 2 * slept["new_cpu_seconds"]
    assert slept["measures"][0]["grew"]["function"] == "main"
    assert "ended with exit 1" in gate("base", "fail", status=2)["cut_short"]
    for pair in ("base", "crash"), ("crash", "base"):
        found = gate(*pair, status=2)
        assert "access violation" in found["cut_short"] and not found["regressed"]
        assert "crashed" in work.tickprof("diff", *pair).out
    assert "abort" in gate("base", "abort", status=2)["cut_short"]
    shutil.copy(work.folder / "child/gmon.out.tick", work.folder / "parent.tick")
    assert "missing: 1" in gate("base", "parent.tick", status=2)["cut_short"]


def simulate(script, frame, dice, path, seconds, threads):
    """The machine's speed varies by 2%, and each thread's clock is read in steps at both ends."""
    ns = seconds * 1e9 * dice.gauss(1, 0.02)
    script.records[THREAD], script.records[TALLY], script.cpu_ns = [], [], 0
    for number in range(threads):
        cpu_ns = int(ns / threads / CLOCK_STEP_NS + dice.random()) * CLOCK_STEP_NS
        script.cpu_ns += cpu_ns
        script.add(TALLY, struct.pack("<4I3Q", script.thread(36 + 4 * number), frame, 0, 0,
                                      cpu_ns // SAMPLE_NS, cpu_ns, cpu_ns))
    script.write(path)
    with path.open("r+b") as file:
        file.seek(ELAPSED_OFFSET)
        file.write(struct.pack("<Q", int(ns + dice.random() * CLOCK_STEP_NS)))


@pytest.mark.parametrize("clock", [[], ["--wall"]], ids=["cpu", "wall"])
def test_false_alarms_and_misses_are_rare(work, clock):
    script = Script(work, work.build("named_steps.c", link=Link.PLAIN, flags=["-O0"]))
    frame = script.stack(["main", "parse"])
    dice = random.Random(1)
    alarms = {1: 0, 1.2: 0}
    for _ in range(100):
        seconds, threads = dice.uniform(1, 3), dice.randint(1, 8)
        simulate(script, frame, dice, work.folder / "old", seconds, threads)
        for factor in alarms:
            simulate(script, frame, dice, work.folder / "new", seconds * factor, threads)
            result = work.tickprof("diff", "old", "new", "--fail-above", "10", "--json", *clock,
                                   status=None)
            alarms[factor] += json.loads(result.out)["regressed"]
    print(f"false alarms: {alarms[1]}; regressions caught: {alarms[1.2]}")
    assert alarms[1] <= 1 and alarms[1.2] >= 95
