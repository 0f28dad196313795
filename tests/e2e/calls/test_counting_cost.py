"""The cost of counting calls is measured, and is taken out of the times in the same way by all."""

import struct

import pytest

from harness.dlls import APP, build_dll, counting
from harness.profile import parse_gprof
from harness.scripted import Script
from harness.target import Link

CALLS = 200_000_000
COSTS_OFFSET = 240
IN_COUNTER = 4 | 64


def build(work, route):
    if route == "pg":
        return work.build("short_calls.c", flags=["-DWHOLE"])
    dll = build_dll(work, "short_calls.c", "short.dll", flags=["-DLIBRARY"])
    return work.build("short_calls.c",
                      flags=[counting(work, dll, "libshort.a") if route == "implib" else dll])


def check(report):
    whole = report.json
    assert report.calls("next") == CALLS and report.percent("[profiler]") < 3
    assert 0.05e-9 < whole["counting_cpu_seconds"] / CALLS < 20e-9
    assert sum(row["self_seconds"] for row in whole["functions"]) \
        == pytest.approx(whole["cpu_seconds"], abs=0.001)
    assert sum(whole[f"{part}_seconds"] for part in ("cpu", "counting_cpu", "sampler_cpu",
                                                     "unexplained_cpu")) \
        == pytest.approx(whole["process_cpu_seconds"], abs=0.05)


@pytest.mark.parametrize("stacks", ["on", "off"])
@pytest.mark.parametrize("route", ["pg", "implib", "patched"])
def test_samples_in_a_counter_go_to_the_function_called(work, route, stacks):
    exe = build(work, route)
    work.run(exe, env={"TICKPROF_RATE": "500", "TICKPROF_STACKS": stacks,
                       **(APP if route == "patched" else {})})
    report = work.report()
    check(report)
    assert report.percent("next", "call_often", "[start-up]", "[shut-down]") > 90
    plain, named = work.gprof(exe), parse_gprof(work.tickprof("gprof", "--", "-b").out)
    assert plain.total_seconds == pytest.approx(report.json["cpu_seconds"], abs=0.03)
    assert named.seconds("next") + named.seconds("next@short.dll") \
        == pytest.approx(report.seconds("next"), abs=0.02)
    if route == "pg" or (route, stacks) == ("implib", "on"):
        assert plain.seconds("next") == pytest.approx(report.seconds("next"), abs=0.02)


def test_the_measured_cost_survives_a_kill(work):
    with work.start(build(work, "patched"), "ready", env=APP) as program:
        program.read_line()
        program.popen.kill()
        program.finish(None)
    report = work.report()
    assert not report.json["finished"] and report.calls("next") == CALLS
    assert report.json["counting_cpu_seconds"] > 0


def test_nothing_is_measured_while_nothing_is_counted(work):
    work.tickprof("run", work.build("short_calls.c", link=Link.PLAIN, flags=["-DWHOLE"]))
    header = (work.folder / "gmon.out.tick").read_bytes()
    assert struct.unpack_from("<3I", header, COSTS_OFFSET) == (0, 0, 0)
    assert "Counting:" not in work.tickprof("report").out


def write(work, name, own_samples, cost_ps):
    """The counter of the 10⁹ calls to `after` has samples for their cost and for 1 s more."""
    script = Script(work, work.build("wrong_numbers.c"))
    thread = script.thread(40)
    script.samples(own_samples, script.frame("before"), thread)
    script.samples(100 + cost_ps // 10, script.frame("after", offset=0), thread, flags=IN_COUNTER)
    script.calls(10**9, "before", "after")
    script.write(work.folder / name)
    with (work.folder / name).open("r+b") as file:
        file.seek(COSTS_OFFSET)
        file.write(struct.pack("<I", cost_ps))


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
def test_shares_and_the_gate_leave_the_cost_out(work):
    write(work, "old", 100, 2000)
    write(work, "costlier", 100, 4000)
    write(work, "slower", 200, 2000)
    text = work.tickprof("report", "old").out
    assert "counting calls took 2.000 s more" in text and "unexplained" not in text
    assert "counting calls added about 100% to the CPU time" in text
    assert text.count("  50.0     1.000") == 2
    work.tickprof("diff", "old", "costlier", "--fail-above", "35")
    work.tickprof("diff", "old", "slower", "--fail-above", "35", status=1)
