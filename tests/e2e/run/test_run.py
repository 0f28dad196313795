"""tickprof run and attach: the program behaves as it would alone, and its profile is right."""

import os
import shutil
import signal
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from harness.process import ON_WINDOWS, Process, run, windows_path
from harness.stopwatch import timed
from harness.target import Link

through_wine = pytest.mark.skipif(ON_WINDOWS, reason="it is about Wine or POSIX signals")


def build_puppet(work, name="puppet.exe"):
    return work.build("puppet.c", link=Link.PLAIN, flags=["-municode"], name=name)


@pytest.fixture
def puppet(work):
    return build_puppet(work)


def start(work, *words):
    return Process([work.target.command, *words], work.folder)


def recordings(work):
    return sorted(path.name for path in work.folder.glob("*.tick"))


def test_stacks_tell_callers_apart(work):
    exe = work.build("skewed_callers.c", link=Link.PLAIN, flags=["-fno-omit-frame-pointer"])
    result = work.tickprof("run", exe.name)
    assert result.out == ""
    assert "  shared\n" in result.err and "Next: tickprof report " in result.err
    assert "RtlUserThreadStart" not in result.err
    assert work.gprof(exe).percent("shared") > 90
    report = work.report("--callers", "shared")
    callers = {row["name"]: row["total_seconds"] for row in report.json["callers"]}
    assert 0.8 < callers["via_large"] / report.seconds("shared") < 0.97
    assert 0.03 < callers["via_small"] / report.seconds("shared") < 0.2
    names = [row["name"] for row in report.json["functions"]]
    assert names.index("via_small") < names.index("__tmainCRTStartup")


def test_a_blocked_read_is_a_wait(work):
    exe = work.build("waits.c", link=Link.PLAIN, flags=["-fno-omit-frame-pointer"])
    work.tickprof("run", exe, "pipe")
    waits = {(row["name"], row["call"]): row["wait_seconds"] for row in work.report().json["waits"]}
    assert waits["await_byte", "ReadFile"] > 0.8


def test_waits_go_to_the_function_that_asked_for_them(work):
    exe = work.build("waits.c", link=Link.PLAIN, flags=["-fno-omit-frame-pointer"])
    out = work.tickprof("run", exe).out
    report = work.report("--wall").json
    waited = {row["name"]: row["wait_seconds"] for row in report["functions"]}
    # Each end of a wait is seen at the next visit, and gaps between visits vary round their mean.
    error = 8 / report["achieved_rate_hz"]
    for name in "take_nap", "await_worker":
        assert [waited[name]] == pytest.approx(timed(out, name), abs=error), name
    assert waited["do_work"] == 0
    assert "take_nap  (waits in Sleep" in work.tickprof("report", "--wall").out
    threads = work.tickprof("report", "--wall", "--by", "thread").out
    assert "take_nap in Sleep" in threads.partition(" napper\n")[2].splitlines()[0]


def test_queueing_for_a_core_is_no_wait(work):
    work.tickprof("run", work.build("starved.c", link=Link.PLAIN))
    [row] = [row for row in work.report("--wall").json["functions"]
             if row["name"] == "queue_and_work"]
    assert row["wait_seconds"] == 0 < row["self_seconds"]


@pytest.mark.parametrize("child_arch", ["x86_64", "i686"])
def test_a_child_has_its_own_profile(work, puppet, child_arch):
    if ON_WINDOWS and child_arch != work.target.arch:
        pytest.skip("there is one compiler")
    other = replace(work, target=replace(work.target, arch=child_arch))
    child = build_puppet(other, "child.exe")
    result = work.tickprof("run", puppet, "spawn", child.name)
    [name] = set(recordings(work)) - {"gmon.out.tick"}
    assert f"{name}  child.exe" in result.err
    assert work.report().percent("parent_work") > 60
    assert work.report().seconds("busy_work") == 0
    assert work.report(name).percent("busy_work") > 60
    assert other.gprof(child, name.removesuffix(".tick")).percent("busy_work") > 60


def test_children_can_be_left_alone(work, puppet):
    work.tickprof("run", "--no-children", puppet, "spawn", puppet.name)
    assert recordings(work) == ["gmon.out.tick"]


def test_only_run_chooses_its_rate_and_gmon_keeps_its_ticks(work):
    def rates():
        return struct.unpack_from("<32xI172xI", (work.folder / "gmon.out.tick").read_bytes())

    exe = work.build("skewed_callers.c")
    work.run(exe)
    assert rates() == (100, 0)
    work.tickprof("run", "--rate", "100", exe)
    assert rates() == (100, 0)
    work.tickprof("run", exe)
    lowest, highest = rates()
    assert 100 <= lowest <= highest <= 1000
    assert "counts as 0.01 seconds" in work.gprof(exe).text


@pytest.mark.quick
def test_a_linked_program_is_profiled_once(work):
    exe = work.build("skewed_callers.c")
    result = work.tickprof("run", "--rate", "250", exe)
    assert recordings(work) == ["gmon.out.tick"] and "  shared\n" in result.err
    report = work.report()
    assert (report.calls("shared"), report.json["rate_hz"]) == (2, 250)
    assert 0.8 < report.json["cpu_seconds"] / report.json["process_cpu_seconds"] < 1.1
    assert work.gprof(exe).calls("shared") == 2


def test_arguments_arrive_unchanged(work, puppet):
    words = ["", "two words", 'a "quote"', "back\\", "both \\", '\\"', "é 日本語 🙂", "--", "--help",
             "-o", "--rate=0", "%PATH%", "\t", "JOURNAL=x", ""]
    assert work.tickprof("run", puppet, "arguments", *words).out.split("\n")[:-1] == words


def test_the_environment_is_unchanged(work, puppet):
    def variables(result):
        # Wine sets these afresh, and sh the last, for each process.
        return sorted(line for line in result.out.splitlines()
                      if not line.startswith(("WINELOADERNOEXEC=", "WINEPRELOADRESERVE=", "_=")))

    env = {"ODD": "é = x", "TICKPROF_RATE": "50"}
    alone = variables(work.run(puppet, "environment", env=env))
    assert "ODD=é = x" in alone
    assert variables(work.tickprof("run", "--rate=200", puppet, "environment", env=env)) == alone


def test_streams_and_exit_status_pass_through(work, puppet):
    text = "a line\n" * 20000 + "no newline"
    result = work.tickprof("run", "--", puppet, "copy", stdin=text)
    assert result.out == text and result.err.startswith("to standard error\n")
    for status in (1, 2, 42, 255):
        work.tickprof("run", puppet, "exit", status, status=status)


@through_wine
def test_a_summary_that_cannot_be_written_keeps_the_status(work, puppet):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as broken:
        command = [work.target.command, "run", puppet, "exit", "5"]
        assert subprocess.call(command, cwd=work.folder, stderr=broken, timeout=60) == 5


def test_flags_override_variables(work, puppet):
    env = {"TICKPROF_RATE": "50", "TICKPROF_OUT": "unused"}
    result = work.tickprof("run", "--rate", " 300 ", "-o", "my é/it's", "--stacks=OFF", puppet,
                           env=env)
    assert "Next: tickprof report 'my é/it'\\''s/gmon.out.tick'" in result.err
    assert "Stacks:   not recorded" in result.err
    assert work.report("my é/it's/gmon.out.tick").json["rate_hz"] == 300
    work.tickprof("run", puppet, env=env)
    assert work.report("unused/gmon.out.tick").json["rate_hz"] == 50


@through_wine
def test_programs_are_found_as_users_name_them(work):
    folder = work.folder / "far é way"
    folder.mkdir()
    exe = Path(shutil.move(build_puppet(work), folder))
    (folder / "puppet").write_text("#!/bin/sh\n")
    for name, env in [("puppet", {"PATH": f"{folder}:{os.environ['PATH']}"}),
                      ("puppet", {"WINEPATH": windows_path(folder)}),
                      ("far é way/puppet", {}), ("far é way/PUPPET.EXE", {}),
                      (windows_path(exe), {})]:
        assert work.tickprof("run", name, "arguments", "found", env=env).out == "found\n"
    work.tickprof("run", "cmd", "/c", "exit", "3", status=3)


@through_wine
def test_a_moved_install_works(work, puppet):
    moved = shutil.copytree(work.target.install, work.folder / "moved é here")
    (work.folder / "link").symlink_to(moved / "bin" / "tickprof")
    command = [work.folder / "link", "run", puppet]
    assert "  busy_work\n" in run(command, work.folder).err
    for name in ("tickprof.dll", "tickprof-launch.exe"):
        for path in moved.glob(f"*/bin/{name}"):
            path.unlink()
        assert name in run(command, work.folder, status=2).err


@through_wine
def test_ctrl_c_reaches_the_program(work, puppet):
    with start(work, "run", puppet, "serve") as process:
        process.read_line()
        process.popen.send_signal(signal.SIGINT)
        process.popen.wait(60)
        result = process.finish(7)
    assert result.out == "stopped\n" and "  busy_work\n" in result.err


@through_wine
def test_ctrl_c_on_a_terminal_reaches_the_program(work, puppet):
    keyboard, terminal = os.openpty()
    take_terminal = "import os, sys; os.open(sys.argv[1], os.O_RDWR); " \
                    "os.execv(sys.argv[2], sys.argv[2:])"
    command = [sys.executable, "-c", take_terminal, os.ttyname(terminal), work.target.command]
    with Process([*command, "run", puppet, "serve"], work.folder) as process:
        process.read_line()
        os.write(keyboard, b"\x03")
        process.popen.wait(60)
        result = process.finish(7)
    os.close(keyboard)
    os.close(terminal)
    assert result.out == "stopped\n" and "  busy_work\n" in result.err


def test_a_program_that_terminates_itself_leaves_a_profile(work, puppet):
    work.tickprof("run", puppet, "terminate", status=9)
    assert work.gprof(puppet).percent("busy_work") > 60


@through_wine
def test_a_killed_program_leaves_a_profile(work, puppet):
    (work.folder / "gmon.out").write_text("from an earlier run")
    with start(work, "run", puppet, "linger") as process:
        process.read_line()
        process.popen.terminate()
        assert "  busy_work\n" in process.finish(-signal.SIGTERM).err
    assert work.gprof(puppet).percent("busy_work") > 60


@through_wine
def test_the_program_does_not_outlive_a_killed_command(work, puppet):
    with start(work, "run", puppet, "linger") as process:
        process.read_line()
        process.popen.kill()
        # Its output ends only when every process that holds the pipe has gone.
        assert process.finish(-signal.SIGKILL, timeout=20).out == ""


def test_loading_the_dll_without_the_launcher_starts_no_profile(work, puppet):
    work.run(puppet, "load", windows_path(work.target.prefix / "bin" / "tickprof.dll"), status=2)
    assert work.profile_files() == []


def test_attach_can_be_repeated_and_does_no_harm(work, puppet):
    with work.start(puppet, "serve") as target:
        pid = target.read_line()
        for folder in ("first", "second"):
            result = work.tickprof("attach", pid, "--seconds", "1", "-o", folder)
            assert result.out == "" and "  busy_work\n" in result.err
            assert "Ctrl-C" not in result.err
            report = work.report(f"{folder}/gmon.out.tick")
            assert report.percent("busy_work") > 80 and report.json["finished"]
            assert report.json["cpu_seconds"] < 1.1 * report.json["elapsed_seconds"] < 3
            assert work.gprof(puppet, f"{folder}/gmon.out").percent("busy_work") > 80
        result = target.finish(7, stdin="\n")
    assert (result.out, result.err) == ("stopped\n", "")


@through_wine
def test_attach_shows_progress_and_stops_at_ctrl_c(work, puppet):
    screen, terminal = os.openpty()
    with work.start(puppet, "serve") as target:
        command = [work.target.command, "attach", target.read_line()]
        with subprocess.Popen(command, cwd=work.folder, stdin=subprocess.DEVNULL, stderr=terminal,
                              start_new_session=True) as process:
            os.close(terminal)
            shown = b""
            while b": 3 s; Ctrl-C stops" not in shown:
                shown += os.read(screen, 4096)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        os.close(screen)
        assert work.report().percent("busy_work") > 80
        target.finish(7, stdin="\n")


def test_errors_name_their_cause_and_start_nothing(work, puppet):
    def fails(cause, *words, **env):
        result = work.tickprof(*words, env=env, status=2)
        assert len(result.messages) == 1 and cause in result.messages[0], result.err
        assert (result.out, recordings(work)) == ("", [])

    (work.folder / "scratch").mkdir()
    image = bytearray(puppet.read_bytes())
    (work.folder / "cut.exe").write_bytes(image[:2000])
    struct.pack_into("<H", image, struct.unpack_from("<I", image, 60)[0] + 4, 0xAA64)
    (work.folder / "arm.exe").write_bytes(image)
    (work.folder / "text.exe").write_text("hello")
    dll = work.build("implib_work_dll.c", link=Link.PLAIN, flags=["-shared"], name="work.dll")
    fails("needs a program", "run")
    fails("absent", "run", "absent")
    fails("absent.exe", "run", "./absent.exe")
    fails("is a folder", "run", "./scratch")
    fails("not a Windows program", "run", "text.exe")
    fails("damaged", "run", "cut.exe")
    fails("unsupported architecture", "run", "arm.exe")
    fails("architecture", "run", windows_path(work.folder / "arm.exe"))
    fails("is a DLL", "run", dll)
    fails("--rate is '0', but must be", "run", "--rate", "0", puppet)
    fails("TICKPROF_STACKS is 'maybe'", "run", puppet, TICKPROF_STACKS="maybe")
    fails("unknown option --colour", "run", "--colour", puppet)
    fails("needs one process id", "attach")
    fails("not a process id", "attach", "0")
    fails("no running program is named '12x'", "attach", "12x")
    fails("--seconds is '0'", "attach", "12", "--seconds=0")
    fails("999996", "attach", "999996", "--seconds=1")
    if not ON_WINDOWS:
        fails("install Wine", "run", puppet, PATH="/nonexistent", WINE="")
        fails("set WINE", "run", puppet, WINE="/nonexistent/wine")
        fails("set TMPDIR", "run", puppet, TMPDIR="/nonexistent")


def test_a_wrong_optional_value_is_not_taken_for_an_operand(work):
    for line, cause in {
        "run --heap full app.exe": "--heap cannot be 'full'; choose from: on, exact, off (nor is",
        "run --locks --io 1 --rate 9 app.exe": "--io cannot be '1'; choose from: on, off",
        "run --heap absent.exe": "cannot find the program 'absent.exe'",
        "attach --waits all app.exe": "--waits cannot be 'all'",
        "top app.exe --locks yes": "--locks cannot be 'yes'",
        "report --heap exact": "--heap takes no value in tickprof report",
        "view --io on": "--io takes no value in tickprof view",
    }.items():
        assert cause in work.tickprof(*line.split(), status=2).err, line
    work.tickprof("run", "--heap", "cmd", "/c", "exit", "7", status=7)


@through_wine
def test_a_bad_recording_keeps_the_status_and_no_journal_is_left(work, puppet):
    wine = work.folder / "wine"
    wine.write_text('#!/bin/sh\nprintf "%s\\n" "$STEM" "$STEM.8" >"${3#JOURNAL=}"\nexit 5\n')
    wine.chmod(0o755)
    (work.folder / "gmon.out.tick").write_text("text")
    env = {"WINE": str(wine), "TMPDIR": ".", "STEM": windows_path(work.folder / "gmon.out")}
    errors = work.tickprof("run", puppet, env=env, status=5).err
    assert "not a tickprof recording" in errors and "gmon.out.8.tick" in errors
    assert work.profile_files() == ["gmon.out.tick", "wine"]


def test_a_missing_dll_is_named(work):
    dll = work.build("implib_work_dll.c", link=Link.PLAIN, flags=["-shared"], name="gone.dll")
    exe = work.build("implib_calls.c", link=Link.PLAIN, flags=[dll])
    dll.unlink()
    assert "gone.dll" in "".join(work.tickprof("run", exe, status=2).messages)


def test_a_process_that_denies_access_is_reported(work, puppet):
    with work.start(puppet, "serve", "privately") as target:
        result = work.tickprof("attach", target.read_line(), "--seconds=1", status=2)
        assert "denied" in result.err.lower()
        target.finish(7, stdin="\n")


@pytest.mark.parametrize("loop", ["libraries", "heap", "exceptions", "threads", "tables",
                                  "collector"])
def test_sampling_a_program_that_holds_system_locks_never_deadlocks(work, loop):
    if loop == "tables" and work.target.arch == "i686":
        pytest.skip("i686 has no function tables")
    work.build("implib_work_dll.c", link=Link.PLAIN, flags=["-shared"], name="loop.dll")
    exe = work.build("lock_loops.cpp", link=Link.PLAIN, flags=["-static"])
    with start(work, "run", "--rate", "1000", exe, loop) as process:
        assert process.finish(timeout=40).out == "done\n"
    report = work.report().json
    assert report["finished"] and report["samples"] > 20


def test_unwritable_folder_stops_run_before_the_program_starts(work):
    exe = work.build("endings.c", link=Link.PLAIN)
    (work.folder / "blocker").write_text("")
    result = work.tickprof("run", "-o", "blocker/out", exe, status=2)
    assert len(result.messages) == 1 and "cannot write to" in result.messages[0]
