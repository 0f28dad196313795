"""tickprof_code_added and tickprof_code_removed."""

from collections import Counter

import pytest

from harness import ways
from harness.target import ROOT, Link

SETTINGS = {"TICKPROF_RATE": "1000", "TICKPROF_HEAP": "exact"}
TURNS = 3 * 150
BYTES = {("first", "under_first"): 1000 * TURNS, ("second", "under_second"): 3000 * TURNS,
         ("moved", "under_moved"): 5000 * 2 * TURNS, ("[unknown]", "under_removed"): 7000 * TURNS,
         ("named while paused", "under_odd"): 9000}


def calls_from_generated_code(work, *measure):
    amounts = Counter[tuple[str, str]]()
    work.tickprof("export", "--format", "folded", "-o", "stacks", *measure)
    for line in (work.folder / "stacks").read_text().splitlines():
        stack, _, amount = line.rpartition(" ")
        names = stack.replace("code_space", "[unknown]").split(";")
        for caller, callee in zip(names, names[1:], strict=False):
            if callee.startswith("under_") and caller != "[cut stack]":
                amounts[caller, callee] += int(amount)
    return amounts


def check_names(work):
    assert calls_from_generated_code(work, "--heap") == BYTES
    sampled = calls_from_generated_code(work)
    assert sampled and set(sampled) <= set(BYTES)


@pytest.mark.parametrize("way", ways.WAYS)
def test_each_stack_has_the_name_that_its_code_had_then(work, way):
    exe = work.build("api_code.c", link=Link.PG if way == "linked" else Link.LGMON)
    ways.profile_exe(work, way, exe, settings=SETTINGS)
    check_names(work)


def test_names_survive_a_kill(work):
    killer = work.build("hard_endings.c", link=Link.PLAIN, name="killer.exe")
    with work.start(work.build("api_code.c"), "wait", env=SETTINGS) as process:
        work.run(killer, "kill", process.read_line())
        process.popen.wait(30)
    check_names(work)


def test_calls_do_nothing_without_a_profile(work):
    work.run(work.build("api_code.c", link=Link.LGMON), "unprofiled", status=ways.STATUS)
    assert not work.profile_files()


def test_example_shows_its_formulas_under_their_caller(work):
    exe = work.build(ROOT / "examples" / "jit.c")
    work.run(exe)
    profile = work.report()
    assert profile.percent("long_formula") == pytest.approx(75, abs=20)
    assert profile.percent("long_formula", "short_formula") > 80
    functions = {row["name"]: row for row in profile.json["functions"]}
    assert functions["short_formula"]["module"] == "[JIT]"
    assert functions["evaluate"]["total_seconds"] > 0.8 * profile.total_seconds
    assert work.gprof(exe).percent("tickprof_other_modules") > 80
