"""CPython's frames among the native ones. scripts/stress runs these on every known version."""

import json
import re
import shutil

import pytest

from harness import python
from harness.hosted import Program, heavy_percent
from harness.process import Process, windows_path
from harness.stress import FULL
from harness.target import Link
from harness.workspace import Workspace, source_path


@pytest.fixture(scope="module", params=python.VERSIONS)
def version(request, target):
    if target.arch != "x86_64":
        pytest.skip("Python's frames are read on x86_64")
    return request.param


@pytest.fixture(scope="module")
def recorded(version, target, tmp_path_factory):
    work = Workspace(target, tmp_path_factory.mktemp("python"))
    script = shutil.copy(source_path("python_stacks.py"), work.folder / "stäcks_尺.py")
    python.program(version, script).run(work, options=["--rate", 500, "--heap", "--io"])
    return work


def stacks_of(work, *options):
    work.tickprof("export", "--format", "folded", "-o", "folded.txt", *options)
    lines = (work.folder / "folded.txt").read_text(encoding="utf-8").splitlines()
    return [re.sub(r" \[[^];]*\]", "", line.rpartition(" ")[0]) + ";" for line in lines]


@pytest.fixture(scope="module")
def stacks(recorded):
    return stacks_of(recorded)


def has(stacks, pattern):
    return any(re.search(pattern, stack) for stack in stacks)


def rows_of(profile):
    return {row["name"].split(" [")[0]: row for row in profile.json["functions"]}


@pytest.mark.parametrize("pattern", [
    r";Py_(Run)?Main;<module>;main;by_key;sorted;(list\.sort;)?spin;",
    r";main;by_callback;.*ffi_call.*;spin;",
    r";main;by_generator;generator;spin;",
    r";main;run;.*;outer_task;inner_task;spin;",
    r";main;by_constructor;Shape\.__init__;spin;",
    r";Thread\.run;in_thread;spin;",
    r";main;größe_尺寸_𠀀;spin;",
    r";main;by_recursion;(recurse;){200,}\[frames left out\];(recurse;){400,}spin;",
    r";\[frames left out\];(recurse;){400,}sorted;(list\.sort;)?spin;",
    r";by_builtin\.<locals>\.<lambda>;zlib\.compress;",
    r";run_one;make_and_run;one;",
    r";run_two;make_and_run;two;",
    r";main;by_subinterpreter;\w+\.run_string;<module>;inside;"])
def test_each_kind_of_call_has_its_whole_stack(stacks, pattern):
    assert has(stacks, pattern)


def test_code_at_a_reused_address_keeps_its_own_name(stacks):
    assert not has(stacks, ";run_one;make_and_run;two;|;run_two;make_and_run;one;")


def test_the_interpreter_folds_away_unless_asked_for(recorded, stacks):
    assert not has(stacks, "_PyEval_EvalFrameDefault")
    assert has(stacks_of(recorded, "--interpreter"),
               ";by_key;_PyEval_EvalFrameDefault;.*sorted;.*;spin;.*_PyEval_EvalFrameDefault;")
    folded, whole = recorded.report(), recorded.report("--interpreter")
    assert folded.total_seconds == pytest.approx(whole.total_seconds, abs=1e-3)
    assert rows_of(folded)["spin"]["total_seconds"] == rows_of(whole)["spin"]["total_seconds"]
    assert folded.json["cut_percent"] < 20
    assert "not named" not in json.dumps(folded.json)


def test_the_standard_library_is_not_own_code(recorded):
    assert has(stacks_of(recorded), r";dumps;JSONEncoder\.encode;")
    own = [stack for stack in stacks_of(recorded, "--own") if "by_" in stack]
    assert has(own, "^<module>;main;by_callback;spin;")
    assert not has(own, "dumps|sorted|zlib|ffi|_find_and_load")


def test_events_and_waits_with_one_native_stack_are_told_apart(recorded):
    heap, io, wall = (rows_of(recorded.report(flag, "--own"))
                      for flag in ("--heap", "--io", "--wall"))
    for name, size in ("first_twin", 300), ("second_twin", 100):
        assert heap[name]["allocated_bytes"] == pytest.approx(size * 10000, rel=0.3)
        assert io[name]["written_bytes"] == size
        assert wall[name]["total_wall_seconds"] > 0.15
    assert "objects of up to 512 bytes" in recorded.report("--heap").json["unseen_heap"]
    assert rows_of(recorded.report())["count"]["file"].endswith("stäcks_尺.py")


def test_pack_says_nothing_of_the_interpreters_own_sources(recorded):
    assert not recorded.tickprof("pack", "gmon.out.tick", "--sources", "-o", "packed").err


def test_annotate_leads_to_the_hot_line_from_a_virtual_environment(work, version):
    """Its python.exe only starts the real one."""
    base = python.folder(version)
    launcher = next(base.glob("Lib/venv/scripts/nt/venvlauncher.exe"),
                    base / "Lib/venv/scripts/nt/python.exe")
    (work.folder / "env" / "Scripts").mkdir(parents=True)
    (work.folder / "env" / "pyvenv.cfg").write_text(f"home = {windows_path(base)}\n")
    exe = shutil.copy(launcher, work.folder / "env" / "Scripts" / "python.exe")
    script = windows_path(source_path("python_split.py"))
    Program([exe, script], python.environment()).run(work, 12, options=["--rate", 500])
    assert heavy_percent(work.report(), "heavy", "light") == pytest.approx(75, abs=15)
    text = work.tickprof("annotate", "--top", 1).out
    assert "heavy in [Python]" in text
    assert re.search(r"> *10 .*# the hot line", text), text


def test_attach_finds_an_embedded_python_and_so_does_the_next_attach(work, version):
    host = work.build("python_host.c", link=Link.PLAIN)
    dll = python.folder(version) / f"python{version.replace('.', '')}.dll"
    env = {**python.environment(), "PYTHONHOME": windows_path(dll.parent),
           "WINEPATH": ";".join(map(windows_path, (dll.parent, dll.parent / "Library/bin")))}
    whole = r";main(@python_host.exe)?;_?PyRun_SimpleString\w*;<module>;script;.*;host_work;"
    with Process([work.target.command, "run", host, windows_path(dll)], work.folder, env) as run:
        run.finish(stdin="\n")
    assert has(stacks_of(work), whole)
    with work.start(host, windows_path(dll), env=env) as running:
        process_id = running.ask()
        for _ in range(2):
            (work.folder / "gmon.out.tick").unlink()
            with Process([work.target.command, "attach", "--seconds", "0.5", process_id],
                         work.folder) as attach:
                while attach.popen.poll() is None:
                    running.ask()
                attach.finish()
            assert has(stacks_of(work), whole)
        running.finish()


def test_an_unknown_version_keeps_its_native_frames_and_is_named_as_such(work):
    dll = work.build("python_unknown.c", link=Link.PLAIN, flags=["-shared", "-DAS_DLL"],
                     name="python399.dll")
    exe = work.build("python_unknown.c", link=Link.PLAIN, flags=[dll])
    work.tickprof("run", "--rate", 500, exe)
    result = work.tickprof("report")
    assert "_PyEval_EvalFrameDefault" in result.out
    assert "CPython 3.11 to 3.14" in result.out + result.err


@pytest.mark.skipif(not FULL, reason="only scripts/stress installs numpy")
def test_an_installed_package_is_library_code(work):
    if work.target.arch != "x86_64":
        pytest.skip("Python's frames are read on x86_64")
    script = work.folder / "arrays.py"
    script.write_text("import numpy\ndef order(a): numpy.sort(a)\n"
                      "for _ in range(50): order(numpy.random.rand(1000000))\n")
    python.program("3.13", script).run(work)
    assert has(stacks_of(work), ";order;(.*;)?sort;.*_multiarray_umath")
    assert not has(stacks_of(work, "--own"), ";order;.")
    assert "/Zi" not in work.tickprof("report").out
