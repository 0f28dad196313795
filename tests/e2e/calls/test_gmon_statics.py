"""Plain gprof credits no static function or clone to a neighbour, or the user is told."""

import re
import shutil

import pytest

from harness.dlls import build_dll
from harness.profile import parse_gprof
from harness.scripted import Script
from harness.target import Link

STATIC_CALLS, UNNAMED = "tickprof_calls_to_static_functions", "tickprof_unnamed_functions"
IN_ORDER = ["-fno-toplevel-reorder"]
BYSTANDERS = [f"bystander_{number}" for number in range(1, 6)]


def warning(name):
    return (f"plain gprof may credit the static functions of {name} to their neighbours; "
            "use 'tickprof gprof'")


def check_percents(profile, expected):
    assert {name: profile.percent(name) for name in expected} == pytest.approx(expected, abs=10)


def check_neighbours(profile):
    assert [(profile.calls(name), profile.seconds(name)) for name in BYSTANDERS] == [(1, 0)] * 5
    assert [profile.calls(name) for name in ("leaf", "split", STATIC_CALLS)] == [9, 7, 10]
    check_percents(profile, {"leaf": 25, "plain": 25, "split": 25, UNNAMED: 25})
    assert profile.arcs["plain", "leaf"] == 3 and "<cycle" not in profile.text


def check_export_is_the_same(work, suffix=""):
    assert not work.tickprof("export", "--format", "gmon", "-o", "again").err
    assert ((work.folder / f"again{suffix}").read_bytes()
            == (work.folder / f"gmon.out{suffix}").read_bytes())


def test_named_functions_keep_their_own_time_and_calls(work, gprof):
    exe = work.build("static_neighbours.c", flags=IN_ORDER)
    assert not work.run(exe).err
    profile = parse_gprof(gprof(exe))
    check_neighbours(profile)
    assert profile.arcs[UNNAMED, "leaf"] == 6
    check_export_is_the_same(work)
    lines = parse_gprof(re.sub(r":\d+ @ [0-9a-f]+\)", ")", gprof("-l", exe)))
    check_percents(lines, {f"{name} (static_neighbours.c)": 25 for name in ("plain", "split")})


def test_a_dll_built_with_pg_has_placeholder_functions_of_its_own(work, name_cache):
    dll = build_dll(work, "static_neighbours.c", "statics.dll", Link.PG,
                    [*IN_ORDER, "-Dmain=run_all", "-Wl,--export-all-symbols"])
    (work.folder / "host.c").write_text("int run_all(void); int main(void) { return run_all(); }")
    assert not work.run(work.build(work.folder / "host.c", flags=[dll])).err
    check_neighbours(work.gprof(dll, "gmon.out.statics.dll"))
    check_export_is_the_same(work, ".statics.dll")
    dll.unlink()
    check_export_is_the_same(work, ".statics.dll")
    shutil.rmtree(name_cache)
    assert warning("statics.dll") in work.tickprof("export", "--format", "gmon").err


def test_an_openmp_loop_is_not_credited_to_its_neighbour(work):
    exe = work.build("openmp_loop.c", flags=["-fopenmp", "-static"])
    assert not work.run(exe).err
    profile = work.gprof(exe)
    assert profile.calls("cell") == profile.arcs[UNNAMED, "cell"] == 600
    check_percents(profile, {"cell": 25, UNNAMED: 75})


@pytest.mark.parametrize("flags", [[], ["-flto"]], ids=["plain", "lto"])
def test_a_cold_part_counts_for_its_function(work, flags):
    exe = work.build("local_functions.c", flags=flags)
    assert not work.run(exe).err
    profile = work.gprof(exe)
    check_percents(profile, {"hidden": 50, "split_off": 50, "bystander": 0})
    truth = {"main": 1, "hidden": 5, "split_off": 1, "bystander": 1, "rare": 2}
    named = {name: calls for name, calls in profile.call_counts.items() if name != STATIC_CALLS}
    assert named.items() <= truth.items()
    assert sum(profile.call_counts.values()) == sum(truth.values())


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
def test_functions_whose_symbols_were_discarded_are_found_by_their_unwind_data(work):
    exe = work.build("static_neighbours.c", flags=IN_ORDER)
    work.tool("strip", "-x", exe)
    work.run(exe)
    profile = work.gprof(exe)
    assert [(profile.calls(name), profile.seconds(name)) for name in BYSTANDERS] == [(1, 0)] * 5
    check_percents(profile, {"leaf": 25, UNNAMED: 75})


def test_an_exe_without_placeholders_gets_a_warning_only_if_gprof_would_mislead(work):
    exe = work.build("static_neighbours.c", link=Link.PLAIN, flags=IN_ORDER)
    assert not re.search(r"\bgprof", work.tickprof("run", exe).err)
    assert warning(exe.name) in work.tickprof("export", "--format", "gmon").err
    exe = work.build("local_functions.c", link=Link.PLAIN)
    work.tickprof("run", exe)
    assert not work.tickprof("export", "--format", "gmon", "-o", "again").err
    check_percents(work.gprof(exe), {"hidden": 50, "split_off": 50})


def test_a_call_to_a_static_function_of_an_exe_without_placeholders_gets_a_warning(work):
    exe = work.build("local_functions.c", link=Link.PLAIN)
    script = Script(work, exe)
    for callee, is_told in ("bystander", False), ("hidden", True):
        script.calls(1, "main", callee)
        script.write(work.folder / "gmon.out.tick")
        assert (warning(exe.name) in work.tickprof("export", "--format", "gmon").err) == is_told


def test_the_last_byte_of_a_function_is_not_given_to_the_next(work, gprof):
    (work.folder / "packed.s").write_text(
        ".globl main, _main, _before, _after\nmain: _main: nop; ret\n"
        "_before: nop; nop; ret\n_after: ret\n")
    exe = work.build(work.folder / "packed.s", link=Link.PLAIN)
    before = "_before" if work.target.arch == "x86_64" else "before"
    script = Script(work, exe)
    script.thread(1)
    script.samples(100, script.frame(before, offset=2))
    script.write(work.folder / "gmon.out.tick")
    work.tickprof("export", "--format", "gmon")
    assert parse_gprof(gprof("-p", exe)).self_seconds == {before: 1}
