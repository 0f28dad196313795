"""Crashes, races to the exit, Ctrl-C and kills."""

import os
import signal

import pytest

from harness.process import ON_WINDOWS
from harness.target import Link

FILTERS = ["EARLY_FILTER", "LATE_FILTER"]


def check_work(work, exe, gmon="gmon.out"):
    profile = work.gprof(exe, gmon)
    assert profile.calls("work") == 3
    assert profile.seconds("work") > 0


def check_like_plain(work, how, **env):
    plain = work.run(work.build("hard_endings.c", link=Link.PLAIN), how, env=env, status=None,
                     timeout=30)
    exe = work.build("hard_endings.c")
    result = work.run(exe, how, env=env, status=plain.status, timeout=30)
    assert (result.out, result.messages) == (plain.out, [])
    check_work(work, exe)
    return result


def test_crash_in_a_worker_leaves_gmon_out_and_keeps_the_status(work):
    assert check_like_plain(work, "worker_crash").status != 7


def test_stack_overflow_leaves_gmon_out_and_ends_the_process(work):
    # On Windows the two are one. Wine may overflow again in its crash report, and lose the code.
    plain = work.run(work.build("hard_endings.c", link=Link.PLAIN), "overflow", status=None)
    exe = work.build("hard_endings.c")
    status = work.run(exe, "overflow", status=None, timeout=30).status
    assert status in (plain.status, 0xC00000FD, 0xC00000FD % 256)
    check_work(work, exe)


@pytest.mark.parametrize("when", FILTERS)
def test_programs_own_filter_sees_the_crash_once(work, when):
    assert check_like_plain(work, "crash", **{when: "1"}).out == "filtered\n"


@pytest.mark.parametrize("when", FILTERS)
def test_profile_goes_on_after_the_program_repairs_a_fault(work, when):
    result = check_like_plain(work, "mend", **{when: "1"})
    assert (result.status, result.out) == (7, "filtered\n")


def test_last_of_several_threads_gives_the_exit_code(work):
    exe = work.build("hard_endings.c")
    work.run(exe, "last_thread", status=7, timeout=30)
    check_work(work, exe)


def test_two_threads_may_exit_at_once(work):
    exe = work.build("hard_endings.c")
    for _ in range(5):
        work.run(exe, "two_exits", env={"TICKPROF_RATE": "1000"}, status=7, timeout=30)
        check_work(work, exe)


@pytest.mark.skipif(ON_WINDOWS, reason="a console's Ctrl-C would reach the test runner too")
def test_ctrl_c_leaves_gmon_out_and_keeps_the_status(work):
    statuses = []
    for link in Link.PLAIN, Link.PG:
        exe = work.build("hard_endings.c", link=link)
        with work.start(exe, "wait") as process:
            process.read_line()
            os.killpg(process.popen.pid, signal.SIGINT)
            statuses.append(process.popen.wait(30))
    assert statuses[0] == statuses[1] != 7
    check_work(work, exe)


def test_kill_from_outside_leaves_a_recording_and_no_stale_gmon_out(work):
    killer = work.build("hard_endings.c", link=Link.PLAIN, name="killer.exe")
    exe = work.build("hard_endings.c")
    work.run(exe, status=7)
    assert work.profile_files() == ["gmon.out", "gmon.out.tick"]
    with work.start(exe, "wait") as process:
        work.run(killer, "kill", process.read_line())
        process.popen.wait(30)
    assert work.profile_files() == ["gmon.out.tick"]
    work.tickprof("export", "--format", "gmon")
    check_work(work, exe)


@pytest.mark.parametrize("how", ["return", "crash", "last_thread"])
@pytest.mark.quick
def test_export_equals_the_runtimes_file(work, how):
    exe = work.build("hard_endings.c")
    work.run(exe, how, status=None, timeout=30)
    work.tickprof("export", "--format", "gmon", "-o", "exported")
    if how == "crash" and work.report().self_seconds.get("[shut-down]"):
        # The clock ticked while the system handled the crash, after gmon.out had been written.
        early, late = work.gprof(exe), work.gprof(exe, "exported")
        assert early.call_counts == late.call_counts
        assert early.self_seconds["work"] == late.self_seconds["work"]
        return
    assert (work.folder / "exported").read_bytes() == (work.folder / "gmon.out").read_bytes()
