"""tickprof run --repeat, and the one file that it or pack makes of many recordings."""

import json
import signal

import pytest

from harness.process import ON_WINDOWS, Process, run
from harness.target import Link

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)
needs_posix = pytest.mark.skipif(ON_WINDOWS, reason="uses a POSIX shell or signal")


def repeat(work, *modes, status=0, out="out"):
    exe = work.build("repeated.c", link=Link.PLAIN)
    (work.folder / "runs").unlink(missing_ok=True)
    return work.tickprof("run", "--repeat", len(modes), "-o", out, exe, *modes, status=status)


def test_a_set_is_one_file_with_every_child_and_gives_way_to_the_next_run(work):
    repeat(work, "ok")
    result = repeat(work, "ok", "ok", "ok")
    assert work.profile_files("out") == ["gmon.out", "gmon.out.tick"]
    assert "includes its 1 child process" in result.err and "tickprof view out" in result.err
    report = work.report("out", "--by", "process").json
    assert report["runs"] == 3 and len(report["processes"]) == 2
    assert report["processes"][0]["recording"].startswith("out")
    assert f"Set:      run {report['shown_run']} of 3" in result.err
    verdict = json.loads(work.tickprof("diff", "out", "out/gmon.out.tick", "--json",
                                       "--fail-above", "0").out)
    assert (verdict["new_processes"], verdict["new_cpu_seconds"]) == (2, report["cpu_seconds"])

    work.tickprof("pack", "out", "--command-lines", "off")
    assert b"ok ok ok" not in (work.folder / "out/gmon.out.tick").read_bytes()
    assert work.report("out").json["runs"] == 3
    repeat(work, "ok")
    assert work.report("out").json["runs"] == 1
    assert "earlier runs" not in work.tickprof("report", "out").out


@pytest.mark.parametrize("modes, status, runs, message", [
    (["ok", "7", "ok"], 7, 2, "run 2 of 3 ended with 7, and the first with 0"),
    (["ok", "crash", "ok"], 5, 2, "run 2 of 3 crashed"),
    (["ok", "child", "ok"], 2, 2, "had 1 failed child"),
    (["crash", "ok"], 5, 1, "there is no set")])
def test_a_run_that_fails_ends_the_set_and_is_the_one_shown(work, modes, status, runs, message):
    assert message in repeat(work, *modes, status=status).err
    report = work.report("out").json
    assert report["runs"] == report["shown_run"] == len((work.folder / "runs").read_text()) == runs
    work.tickprof("diff", "out", "out", "--fail-above", "10", status=2)


@needs_posix
def test_ctrl_c_keeps_the_runs_that_were_whole(work):
    exe = work.build("repeated.c", link=Link.PLAIN)
    with Process([work.target.command, "run", "--repeat", 4, exe, "ok", "ok", "wait", "ok"],
                 work.folder) as command:
        assert command.read_line() == "waiting"
        command.popen.send_signal(signal.SIGINT)
        result = command.finish(status=None)
    assert result.status and "run 3 of 4 was interrupted" in result.err
    assert work.report().json["runs"] == 2


@needs_posix
def test_each_run_reads_the_same_input_file(work):
    exe = work.build("repeated.c", link=Link.PLAIN)
    (work.folder / "input").write_text("first\n")
    result = run(["sh", "-c", '"$@" < input', "sh", work.target.command, "run", "--repeat", 2, exe,
                  1, 1], work.folder, {"READS_INPUT": "1"}, status=1)
    assert result.out.split() == ["first"] * 2 and work.report().json["runs"] == 2


@pytest.mark.parametrize("count", ["0", "-1", "2.5", "five", "101", "9" * 30])
def test_a_bad_count_is_an_error(work, count):
    assert "from 1 to 100" in work.tickprof("run", "--repeat", count, "a.exe", status=2).err


def test_a_packed_tree_gives_the_answers_of_its_folder(work):
    exe = work.build("regressions.c", link=Link.PLAIN, name="app.exe")
    work.tickprof("run", "--heap", "-o", "out", exe)
    work.tickprof("pack", "out", "--sources", "-o", "all.tick")
    for words in (["report", "--json"], ["report", "--by", "process"], ["report", "--heap"],
                  ["report", "--wall", "--tree"], ["report", "--stalls"], ["gprof"],
                  ["annotate", "--json", "--function", "work"], ["diff", "out"],
                  ["export", "--format", "speedscope", "-o", "-"]):
        assert work.tickprof(*words, "all.tick").out == work.tickprof(*words, "out").out, words
    for row in work.report("all.tick", "--by", "process").json["processes"]:
        assert work.report(row["recording"]).json["cpu_seconds"] == row["cpu_seconds"]
    for words in ["pack", "out", "-o", "out/gmon.out.tick"], [
            "export", "--format", "folded", "all.tick", "-o", "all.tick"]:
        assert "the recording itself" in work.tickprof(*words, status=2).err
    whole = work.tickprof("report", "out").out
    work.tickprof("pack", "out", "-o", "out/copy.tick")
    assert work.tickprof("report", "out").out == whole
    (work.folder / "out/torn.tick").write_bytes(b"TICKPROF")
    assert "torn.tick" in work.tickprof("pack", "out", "-o", "all.tick", status=2).err
