"""What the language's runtime keeps is no leak, and what the program forgets through it is one."""

import shutil

import pytest

from harness.process import ON_WINDOWS, run
from harness.real import GCC15, REAL, microsoft_runtime
from harness.target import Link
from harness.tools import need
from harness.workspace import source_path

C_LEAKS = {"leaks_ten_bytes", "leaks_a_copy", "leaks_a_file", "leaks_mutexes", "leaks_threads",
           "leaks_at_exit"}


def build(work, compiler, source, *flags):
    """Threads need the compiler that is built for POSIX threads."""
    tool = work.target.tool(compiler) + ("" if ON_WINDOWS else "-posix")
    run([tool, "-O1", "-g", source_path(source), "-o", "app.exe", *flags], work.folder)


def leaks(work, mode, *arguments, env=None):
    """By the program's own function: bytes and blocks."""
    work.tickprof("run", "--heap", mode, "app.exe", *arguments, env=env)
    whole = work.report("--heap", "--own").json
    assert whole["runtime_bytes"] == sum(row["runtime_bytes"] for row in whole["functions"]) > 0
    return {row["name"]: (row["leaked_bytes"], row["leaked_blocks"]) for row in whole["functions"]
            if row["leaked_bytes"] or row["leaked_blocks"]}


def test_c_with_threads_and_openmp(work):
    build(work, "gcc", "tidy.c", "-fopenmp", "-static")
    assert leaks(work, "on") == {}
    assert work.report("--heap", "--from", "0.001").json["leaked_bytes"] == 0
    assert "so there is no table" in work.tickprof("report", "--heap", "--sort", "leaks").out
    (work.folder / "gmon.out.tick").rename(work.folder / "tidy.kept")
    found = leaks(work, "exact", "leak")
    gate = "--heap", "--sort", "leaks", "--fail-above", "5"
    work.tickprof("diff", "tidy.kept", "gmon.out.tick", *gate, status=1)
    work.tickprof("diff", "gmon.out.tick", "tidy.kept", *gate)
    assert found.keys() - {"uses_threads"} == C_LEAKS  # its spare records are used again
    assert [found[name] for name in ("leaks_ten_bytes", "leaks_a_copy", "leaks_at_exit")] \
        == [(10, 1), (7, 1), (11, 1)]
    assert found["leaks_mutexes"][1] == 5 and found["leaks_a_file"][0] >= 4096
    assert found["leaks_threads"][1] + found.get("uses_threads", (0, 0))[1] == 20


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
def test_c_with_microsofts_runtime(work):
    need(GCC15)
    need(REAL / "ucrtbase.dll")
    run([GCC15, "-O1", "-g", source_path("tidy.c"), "-o", "app.exe", "-fopenmp", "-static"],
        work.folder)
    shutil.copy(REAL / "ucrtbase.dll", work.folder)
    assert leaks(work, "on", env=microsoft_runtime()) == {}
    found = leaks(work, "exact", "leak", env=microsoft_runtime())
    assert found.pop("uses_library")[1] == 1  # the open file has a closed one's record
    assert found.keys() - {"uses_threads"} == C_LEAKS
    assert found["leaks_a_file"][0] >= 4096 and found["leaks_a_copy"] == (7, 1)


def test_cpp_with_streams_threads_and_exceptions(work):
    build(work, "g++", "tidy_streams.cpp", "-static")
    found = leaks(work, "exact", "leak")
    assert found.keys() == {"leaks_a_string", "leaks_a_stream"}
    assert found["leaks_a_string"][1] == 2


def test_a_stripped_program_with_the_reserve_for_exceptions(work):
    work.build("one_new.cpp", link=Link.PLAIN, flags=["-static", "-s"], name="app.exe")
    assert leaks(work, "on") == {}
    assert list(leaks(work, "on", "leak").values()) == [(10, 1)]


def test_the_summary_and_the_report_lead_with_the_line(work):
    build(work, "g++", "one_new.cpp", "-static")
    summary = work.tickprof("run", "--heap", "app.exe", "leak").err
    assert "Most was allocated at one_new.cpp:6, in main: 100 bytes.\n" in summary
    assert "Most was leaked at one_new.cpp:9, in main: 10 bytes.\n" in summary
    heading, first = work.tickprof("report", "--heap").out.split("\n\n")[:2]
    assert "; leaked 10 bytes in 1 block\n" in heading
    assert work.report("--heap").json["runtime_bytes"] > 0
    assert first.startswith("Your lines") and "one_new.cpp:6" in first.splitlines()[2]
