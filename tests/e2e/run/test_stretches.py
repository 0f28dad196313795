"""`run --delay` and `--seconds`, and the summary of a run that mostly waited."""

import os

import pytest

from harness.target import Link
from harness.workspace import source_path

once = pytest.mark.parametrize(
    "target", os.environ.get("TEST_ARCHES", "x86_64").split()[:1], indirect=True)
STRETCH = ("--delay", "1.5", "--seconds", "700ms")


def stages(work, *arguments):
    functions = work.report(*arguments).json["functions"]
    return {row["name"] for row in functions} & {"before", "during", "after"}


def elapsed(work, *arguments):
    return work.report(*arguments).json["elapsed_seconds"]


@pytest.mark.parametrize("link", [Link.PLAIN, Link.PG])
def test_only_the_stretch_is_profiled_and_the_program_runs_on(work, link):
    exe = work.build("stretches.c", link=link)
    result = work.tickprof("run", *STRETCH, "--heap", "exact", exe, status=7)
    assert result.out.split() == ["done"]
    assert "the profile is complete" in result.err and "mostly waited" not in result.err
    assert stages(work) == stages(work, "--heap") == {"during"}
    assert 0.4 < elapsed(work) < 1.2
    assert stages(work, "--from", "1.3") == {"during"}


@once
def test_a_child_that_ends_during_the_delay_is_left_out(work):
    exe = work.build("stretches.c", link=Link.PLAIN)
    said = work.tickprof("run", *STRETCH, exe, "parent", status=7).err
    assert "1 process that ended during --delay is left out" in said
    assert "not included" not in said and "Child processes" not in said
    assert stages(work, ".") == {"during"} and 0.4 < elapsed(work, ".") < 1.2
    [parent] = work.report(".", "--by", "process").json["processes"]
    assert 1.3 < parent["start_seconds"] < 2.2


@once
def test_a_launchers_child_is_what_a_report_shows(work):
    exe = work.build("stretches.c", link=Link.PLAIN)
    said = work.tickprof("run", *STRETCH, exe, "launcher", status=7).err
    assert "the time is up; still running" in said
    assert stages(work) == {"during"} and 0.4 < elapsed(work) < 1.2


@once
def test_a_run_that_ends_during_the_delay_keeps_its_profile(work):
    exe = work.build("stretches.c", link=Link.PLAIN)
    said = work.tickprof("run", "--delay", "1:00", exe, "brief", status=7).err
    assert "ends before --delay was over" in said and stages(work) == {"before"}


@once
def test_bad_times_are_refused(work):
    for flag, value, cause in [("--seconds", "0", "more than 0"), ("--delay", "-1", "takes a time"),
                               ("--delay", "1,5", "decimal mark"),
                               ("--seconds", "999h", "at most")]:
        assert cause in work.tickprof("run", flag, value, "app.exe", status=2).err
    assert "--stalls" in work.tickprof("report", "--waits", status=2).err


def test_the_summary_names_the_line_where_a_program_mostly_waited(work):
    lines = source_path("stretches.c").read_text().splitlines()
    line = 1 + next(i for i, text in enumerate(lines) if "THE WAIT" in text)
    said = work.tickprof("run", work.build("stretches.c", link=Link.PLAIN), "wait", status=7).err
    waits = said.split("The program mostly waited: ")[1].split("To see every wait: ")
    assert [row.split()[2:] for row in waits[0].splitlines()[1:]] == [
        [f"stretches.c:{line}", "await_reply", "waits", "in", "Sleep"]]
    assert waits[1].startswith("tickprof report --wall\n")
