"""A profile covers the process from its creation to its last instruction."""

import pytest

from harness.lifetime import about, build, check_sum, inclusive
from harness.target import Link
from harness.ways import STATUS, WAYS, profile_exe

BOTH_ENDS = {"INIT": "400", "FINI": "400"}
ENDINGS = ["return", "exit", "_exit", "abort", "ExitProcess", "ExitThread", "TerminateProcess",
           "killed", "crash", "fastfail"]


def start_up(report):
    return report.seconds("[start-up]") + inclusive(report, "build_tables")


def shut_down(report):
    return report.seconds("[shut-down]") + inclusive(report, "save_tables")


@pytest.mark.parametrize("way", ["linked", "run"])
@pytest.mark.parametrize("how", ENDINGS)
def test_all_time_is_accounted_for_on_every_ending(work, way, how):
    exe = build(work, Link.PG if way == "linked" else Link.PLAIN)
    result = profile_exe(work, way, exe, how, settings={"INIT": "300", "FINI": "300"}, status=None)
    report = work.report("gmon.out.tick")
    check_sum(report, result)
    assert start_up(report) > 0.25
    assert report.seconds("first") == about(0.3)
    assert report.json["elapsed_seconds"] > report.total_seconds - 0.1


@pytest.mark.parametrize("way", WAYS)
def test_destructor_of_a_dll_counts(work, way):
    exe = build(work, Link.PG if way == "linked" else Link.PLAIN)
    profile_exe(work, way, exe, settings=BOTH_ENDS)
    report = work.report()
    assert shut_down(report) == about(0.4)
    assert (start_up(report) == 0) if way == "attach" else (start_up(report) > 0.35)


def test_gmon_out_has_both_ends(work):
    exe = build(work, Link.PG)
    work.run(exe, env=BOTH_ENDS, status=STATUS)
    assert work.gprof(exe).seconds("tickprof_not_sampled") > 0.75
    assert work.gprof(exe).total_seconds == about(work.report().total_seconds, 0.06)


@pytest.mark.parametrize("way", ["linked", "run"])
@pytest.mark.parametrize("end", ["INIT", "FINI"])
def test_both_gates_see_a_slower_end(work, way, end):
    exe = build(work, Link.PG if way == "linked" else Link.PLAIN)
    profile_exe(work, way, exe, settings={"TICKPROF_OUT": "old"})
    profile_exe(work, way, exe,
                settings={"TICKPROF_OUT": "new", end: "500", end + "_SLEEP": "4000"})
    work.tickprof("diff", "old", "new", "--fail-above", "10", status=1)
    work.tickprof("diff", "old", "new", "--wall", "--fail-above", "10", status=1)


@pytest.mark.parametrize("flags", [[], ["-DLOADS_LATE"]], ids=["imported", "loaded"])
def test_constructor_of_a_pg_dll_is_not_billed_to_the_next_function(work, flags):
    exe = build(work, Link.PLAIN if flags else Link.PG, Link.PG, flags)
    result = work.run(exe, env={"INIT": "300"}, status=STATUS)
    report = work.report()
    check_sum(report, result)
    assert report.seconds("[start-up]") > 0.28
    assert (report.seconds("first"), report.seconds("second")) == (about(0.3), about(0.3))


@pytest.mark.parametrize("how, has_start, has_end", [
    ("moncontrol", False, True), ("reset", False, True), ("_mcleanup", True, False),
    ("pause", True, False)])
def test_a_program_that_asks_for_a_part_gets_that_part(work, how, has_start, has_end):
    exe = build(work, Link.LGMON if how == "moncontrol" else Link.PG, flags=["-DUSES_API"])
    work.run(exe, how, env=BOTH_ENDS, status=STATUS)
    report = work.report()
    assert (start_up(report) > 0.35) if has_start else (start_up(report) == 0)
    assert shut_down(report) == (about(0.4) if has_end else 0)


def test_a_long_wait_in_a_constructor_is_a_stall_of_the_main_thread(work):
    profile_exe(work, "run", build(work), settings={"INIT_SLEEP": "1500"})
    longest = work.report("--stalls", "--thread", "main").json["stalls"][0]
    assert (longest["function"], longest["kind"]) == ("build_tables", "wait")
    assert longest["seconds"] == about(1.5, 0.4)


def test_heap_profile_says_what_was_allocated_before_it(work):
    profile_exe(work, "run", build(work), settings={"TICKPROF_HEAP": "on", "INIT_KEEP": "5000000"})
    assert 5_000_000 <= work.report("--heap").json["start_up_bytes"] < 7_000_000
    assert "in use before the profile began" in work.tickprof("report", "--heap").out
