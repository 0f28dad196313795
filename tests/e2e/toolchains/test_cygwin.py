"""Programs on the real Cygwin runtime."""

import pytest

from harness import cygwin
from harness.process import EVERY_EVENT, WINE, run
from harness.target import Link
from harness.tools import need

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)
either_compiler = pytest.mark.parametrize("lp64", [False, True], ids=["gcc", "lp64"])
WORKERS = {"before", "in_child", "in_grandchild", "after"}
AWK = """BEGIN { for (i = 0; i < 400000; i++) seen[sprintf("%x", i * 7919 % 10007)] += sin(i) }
         { print toupper($0), length(seen), seen["ff"] } END { exit 7 }"""


@pytest.fixture(autouse=True)
def runtime():
    need(cygwin.DLL)


def play(work, exe, scene, status=0, launched=False, **settings):
    """Returns the lines that the program printed, as lists of numbers. The first is its pid."""
    starter = [work.target.command, "run"] if launched else WINE
    # exec makes Wine start its desktop, which would hold a pipe open.
    result = run(["sh", "-c", 'exec "$@" 2>errors', "sh", *starter, exe, scene], work.folder,
                 cygwin.environment(**settings), status)
    errors = (work.folder / "errors").read_text()
    assert "warning" not in errors and "unprofiled" not in errors
    assert launched or "tickprof" not in errors
    return [[int(word) for word in line.split()] for line in result.out.splitlines()]


def recordings(work):
    return [name for name in work.profile_files() if name.endswith(".tick")]


def workers_in(profile):
    return {name for name in WORKERS if profile.seconds(name) > 0}


def counting_library(work):
    work.tickprof("implib", cygwin.DLL, "-o", "libcounting.a")
    return work.folder / "libcounting.a"


@either_compiler
def test_pg_covers_every_pthread(work, lp64):
    exe = cygwin.build(work, lp64=lp64)
    play(work, exe, "threads")
    profile = work.gprof(exe)
    assert profile.arcs["call", "leaf"] == 21000
    assert profile.calls("light") == profile.calls("heavy") == 1
    assert 60 < profile.percent("heavy") < 88 and 12 < profile.percent("light") < 40
    whole = work.report().json
    assert whole["cut_samples"] <= 0.05 * whole["samples"]


def test_moncontrol_registers_only_its_own_thread(work):
    exe = cygwin.build(work, Link.LGMON, ["-DREGISTERS"], lp64=True)
    play(work, exe, "threads")
    profile = work.gprof(exe)
    assert profile.percent("light") > 80 and profile.seconds("heavy") == 0


@pytest.mark.parametrize("scene, status", [("return", 0), ("exit", 3), ("_exit", 4)])
def test_endings_keep_their_status_and_the_profile(work, scene, status):
    exe = cygwin.build(work)
    play(work, exe, scene, status)
    assert work.gprof(exe).calls("leaf") == 42


@pytest.mark.parametrize("settings, stem", [
    ({"GMON_OUT_PREFIX": "mine"}, "mine.{pid}"),
    ({"GMON_OUT_PREFIX": ""}, "gmon.out.{pid}"),
    ({"GMON_OUT_PREFIX": "/proc/cygdrive/z{folder}/a/b"}, "a/b.{pid}"),
    ({"TICKPROF_OUT": "/proc/cygdrive/z{folder}/new é"}, "new é/gmon.out"),
    ({"TICKPROF_OUT": "Z:{folder}\\windows"}, "windows/gmon.out")])
def test_files_are_named_in_cygwins_terms(work, settings, stem):
    exe = cygwin.build(work)
    settings = {name: value.format(folder=work.folder) for name, value in settings.items()}
    [[pid]] = play(work, exe, "return", **settings)
    assert work.gprof(exe, stem.format(pid=pid)).calls("leaf") == 42


@pytest.mark.parametrize("way", ["pg", "lp64", "patched", "implib", "run", "pg-run", "registered"])
def test_fork_profiles_each_process_afresh(work, way):
    link = {"run": Link.PLAIN, "registered": Link.LGMON}.get(way, Link.PG)
    exe = cygwin.build(work, link, ["-DREGISTERS"] * (way == "registered"), lp64=way == "lp64",
                       library=counting_library(work) if way == "implib" else cygwin.DLL)
    settings = {"TICKPROF_CALLS": "app"} if way in ("patched", "run", "pg-run") else {}
    _, (grandchild, its_status), (child, status) = play(work, exe, "fork", launched="run" in way,
                                                        **settings)
    assert (status, its_status) == (5, 6)
    tree = sorted(work.report(".", "--by", "process").json["processes"],
                  key=lambda process: process["start_seconds"])
    assert [(p["ending"], p["exit_status"], p["command_line"].split()[-1]) for p in tree] == [
        ("exited", code, "fork") for code in (0, 5, 6)]
    assert [p["parent_id"] for p in tree[1:]] == [p["id"] for p in tree[:2]]
    if "run" not in way:
        assert set(recordings(work)) == {"gmon.out.tick", f"gmon.out.{child}.tick",
                                         f"gmon.out.{grandchild}.tick"}
        assert workers_in(work.gprof(exe, f"gmon.out.{child}")) == {"in_child"}
    profiles = [work.report(name) for name in recordings(work)]
    profiles.sort(key=lambda profile: sorted(workers_in(profile)))
    assert list(map(workers_in, profiles)) == [{"before", "after"}, {"in_child"}, {"in_grandchild"}]
    if link is Link.PG:
        assert [profile.calls("leaf") for profile in profiles] == [103, 20, 7]
    if way in ("patched", "implib", "run", "pg-run"):
        assert [profile.calls("getpid") for profile in profiles] == [104, 20, 7]


@pytest.mark.parametrize("launched", [False, True], ids=["linked", "run"])
@pytest.mark.parametrize("scene", ["exec", "spawn"])
def test_exec_loses_nothing(work, scene, launched):
    exe = cygwin.build(work)
    lines = play(work, exe, scene, 9 if scene == "exec" else 0, launched)
    assert scene == "exec" or lines[-1][1] == 9
    last = max(work.report(".", "--by", "process").json["processes"],
               key=lambda process: process["start_seconds"])
    assert (last["exit_status"], last["command_line"].split()[-1]) == (9, "after")
    assert work.report(".").call_counts == work.report(*recordings(work)).call_counts
    whole = work.report(*recordings(work))
    assert whole.calls("leaf") == 103 and workers_in(whole) == {"before", "after"}
    stems = [name.removesuffix(".tick") for name in recordings(work)]
    assert sum(work.gprof(exe, stem).calls("leaf") or 0 for stem in stems) == 103


@either_compiler
def test_counting_library_shows_the_dlls_time_in_plain_gprof(work, lp64):
    exe = cygwin.build(work, lp64=lp64, library=counting_library(work))
    assert play(work, exe, "library")[1] == [9]
    profile = work.gprof(exe)
    assert profile.arcs["format", "snprintf"] == 100000 and profile.arcs["format", "free"] == 500
    assert profile.calls("malloc") is None
    assert profile.percent("snprintf") > 20 and profile.percent("snprintf", "compare") > 80


@pytest.mark.parametrize("way", ["linked", "implib", "run"])
def test_patching_counts_calls_into_the_dll(work, way):
    exe = cygwin.build(work, Link.PLAIN if way == "run" else Link.PG,
                       library=counting_library(work) if way == "implib" else cygwin.DLL)
    play(work, exe, "library", launched=way == "run", TICKPROF_CALLS="app")
    report = work.report()
    assert [report.calls(name) for name in ("snprintf", "malloc", "free")] == [100000, 500, 500]


def test_stacks_pass_through_swapped_return_addresses(work):
    play(work, cygwin.build(work, Link.PLAIN), "library", launched=True, TICKPROF_RATE="400")
    whole = work.report().json
    total = {row["name"]: row["total_seconds"] for row in whole["functions"]}
    assert total["format"] >= 0.9 * total["snprintf"] > 0
    assert total["sort"] >= total["compare"] > 0
    assert total["main"] >= 0.95 * (total["format"] + total["sort"])
    assert whole["cut_samples"] <= 0.05 * whole["samples"]


def test_samples_in_cygwins_entry_stubs_find_their_caller(work):
    play(work, cygwin.build(work), "stubs", TICKPROF_RATE="1000")
    whole = work.report().json
    total = {row["name"]: row["total_seconds"] for row in whole["functions"]}
    sampled = whole["cpu_seconds"] - total.get("[start-up]", 0) - total.get("[shut-down]", 0)
    assert total["churn"] >= 0.9 * sampled
    assert whole["cut_samples"] <= 0.05 * whole["samples"]


@pytest.mark.parametrize("way", ["linked", "run", "run-without-calls"])
def test_cygwins_allocators_and_mutexes(work, way):
    exe = cygwin.build(work, Link.PG if way == "linked" else Link.PLAIN)
    calls = {"TICKPROF_CALLS": "app"} if way == "run" else {}
    play(work, exe, "heap", launched=way != "linked", **EVERY_EVENT, **calls)
    [row] = [row for row in work.report("--heap").json["functions"] if row["allocations"]]
    assert [row[key] for key in ("name", "allocations", "allocated_bytes", "leaked_bytes")] \
        == ["allocates", 104, 3082, 57]
    [lock] = work.report("--locks").json["locks"]
    assert [lock["name"], lock["waiters"][0]["function"], lock["holders"][0]["function"]] \
        == ["stock_lock", "waits_for_lock", "holds_lock"]


def test_unmodified_gawk_gives_equal_output(work):
    (work.folder / "program.awk").write_text(AWK)
    (work.folder / "input").write_text("one\ntwo\n")
    command = [cygwin.TOOLS / "gawk.exe", "-f", "program.awk", "input"]
    alone = work.run(*command, status=7)
    assert alone.out.startswith("ONE 10007 ")
    assert work.tickprof("run", "--calls=app", "--rate=400", *command, status=7).out == alone.out
    report = work.report()
    whole = report.json
    assert report.calls("sin") == 400000 and report.calls("malloc") > 10007
    assert {"gawk.exe", "msys-2.0.dll"} <= {row["name"] for row in whole["modules"]}
    assert whole["cut_samples"] <= 0.05 * whole["samples"]
    assert work.tickprof("run", "--calls=app", "--heap", "--locks", *command,
                         status=7).out == alone.out
    both = work.report("--heap")
    assert both.json["allocations"] >= both.calls("malloc") > 10007
