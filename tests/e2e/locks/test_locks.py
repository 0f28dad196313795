"""The lock profile."""

import re

import pytest

from harness.process import ON_WINDOWS, run
from harness.stopwatch import timed
from harness.target import Link
from harness.tools import need_programs
from harness.ways import WAYS, profile
from harness.workspace import source_path

LOCKS = {"TICKPROF_LOCKS": "on"}


def locks(work, *options):
    return work.report("--locks", *options).json["locks"]


def users(lock, role):
    return [user["function"] for user in lock[role]]


def test_the_servers_lock_has_its_name_its_waiter_and_its_holder(work):
    out = work.tickprof("run", "--locks", work.build("stalls.c", link=Link.PLAIN)).out
    waited = timed(out, "look_up")[0]
    [lock] = locks(work)
    assert (lock["name"], lock["waits"]) == ("cache_lock", 1)
    assert 0.9 * waited < lock["wait_seconds"] == lock["longest_seconds"] <= waited + 1e-4
    assert [(user["function"], user["line"]) for user in lock["waiters"] + lock["holders"]] \
        == [("look_up", 24), ("compact", 35)]
    text = work.tickprof("report", "--locks").out
    assert "cache_lock (critical section): 1 wait" in text and "Note:" not in text
    assert re.search(r"holder +stalls.c:35 +compact\n", text)
    assert work.tickprof("report", "--locks", "--csv").out.splitlines()[1].startswith("cache_lock,")


@pytest.mark.parametrize("way, scenario, holder, name", [
    *((way, "section", "section", r"guarded\+0x[48]") for way in WAYS),
    ("run", "exclusive", "shared", "table_lock"), ("run", "shared", "exclusive", "table_lock"),
    ("run", "win32", "win32", r"0x[0-9a-f]+")])
def test_waits_are_those_that_the_program_measures(work, way, scenario, holder, name):
    waited = float(profile(work, way, "locks.c", scenario, settings=LOCKS).out)
    [lock] = locks(work)
    assert re.fullmatch(name, lock["name"]) and lock["waits"] == 3
    assert 0.9 * waited < lock["wait_seconds"] <= waited + 1e-4
    assert users(lock, "waiters") == [f"{scenario}_waiter"]
    assert users(lock, "holders") == [f"{holder}_holder"]


def test_recursion_abandonment_and_errors_are_as_before(work):
    profile(work, "run", "locks.c", "semantics", settings=LOCKS)
    [lock] = locks(work)
    assert (lock["kind"], lock["waits"], lock["holders"]) == ("Win32 mutex", 1, [])


@pytest.mark.parametrize("kind", ["section", "win32"])
def test_only_the_outermost_release_of_a_recursive_lock_is_its_holder(work, kind):
    profile(work, "run", "locks.c", f"recursive_{kind}", settings=LOCKS)
    [lock] = locks(work)
    assert [(user["function"], user["count"]) for user in lock["holders"]] \
        == [(f"{kind}_holder", 1)]


def test_a_killed_thread_waits_no_more(work):
    profile(work, "run", "locks.c", "killed_waiter", settings=LOCKS)
    [lock] = locks(work)
    assert (lock["waits"], lock["unended_waits"], lock["holders"]) == (1, 1, [])


def test_a_holder_is_not_billed_for_one_that_never_released(work):
    profile(work, "run", "locks.c", "unseen_release", settings=LOCKS)
    [lock] = locks(work)
    assert lock["waits"] == 2
    assert sum(user["seconds"] for user in lock["holders"]) < lock["longest_seconds"] / 2


def test_a_holder_is_not_billed_for_one_that_was_paused(work):
    work.run(work.build("paused_holder.c"), env={**LOCKS, "TICKPROF_THREADS": "all"})
    [lock] = locks(work)
    [holder] = lock["holders"]
    assert holder["count"] == 1 and holder["seconds"] < lock["wait_seconds"] / 2


def test_a_condition_variable_is_no_contention(work):
    profile(work, "run", "locks.c", "condition", settings=LOCKS)
    assert locks(work) == []
    assert "No thread waited" in work.tickprof("report", "--locks").out


def test_a_deadlock_is_there_after_a_kill(work):
    with work.start(work.build("locks.c"), "deadlock", env=LOCKS) as target:
        assert target.read_line() == "stuck"
    [lock] = locks(work)
    assert (lock["name"], lock["unended_waits"]) == ("table_lock", 1) and lock["wait_seconds"] > 0.2
    assert "1 still waiting when the profile" in work.tickprof("report", "--locks").out


def build_with_winpthreads(work, *flags):
    compiler = f"{work.target.tool('g++')}{'' if ON_WINDOWS else '-posix'}"
    run([compiler, "-O2", "-g", "-o", "app.exe", source_path("std_mutex.cpp"), "-pthread", *flags],
        work.folder)
    return work.folder / "app.exe"


def test_std_mutex_is_seen_in_winpthreads_dll(work):
    exe = build_with_winpthreads(work, "-static-libstdc++", "-static-libgcc")
    work.target.copy_compiler_dll("libwinpthread-1.dll", work.folder)
    work.tickprof("run", "--locks", exe)
    lock, *others = locks(work)
    assert (lock["name"], lock["kind"], lock["waits"]) == ("shop::stock_lock", "pthread mutex", 1)
    assert (users(lock, "waiters"), users(lock, "holders")) == (["reader()"], ["writer()"])
    source = source_path("std_mutex.cpp").read_text().splitlines()
    assert source[lock["waiters"][0]["line"] - 1].endswith("waits here")
    assert {other["name"] for other in others} <= {"turn_lock"}
    assert work.report("--locks").json["unseen_locks"] is None


def test_the_names_and_imports_of_recent_winpthreads_are_known(work):
    dll = work.build("timed_pthreads_dll.c", link=Link.PLAIN, flags=["-shared"],
                     name="libwinpthread-1.dll")
    work.tickprof("run", "--locks", work.build("timed_pthreads.c", link=Link.PLAIN, flags=[dll]))
    [lock] = [lock for lock in locks(work) if lock["kind"] == "pthread mutex"]
    assert (users(lock, "waiters"), users(lock, "holders")) == (["waiter"], ["main"])
    assert "timed_pthreads.exe" in work.report("--locks").json["unseen_locks"]


def test_a_report_says_when_winpthreads_is_linked_in(work):
    exe = build_with_winpthreads(work, "-static", "-s")
    assert "linked statically into app.exe" in work.tickprof("run", "--locks", exe).err
    assert "std::mutex cannot be seen" in work.tickprof("report", "--locks").out


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
def test_a_pdb_names_a_lock(work):
    need_programs("clang", "ld.lld")
    run(["clang", f"--target={work.target.triplet}", "-O2", "-g", "-gcodeview", "-c",
         source_path("locks.c"), "-Dnoipa=noinline"], work.folder)
    libraries = run([work.target.tool("gcc"), "-print-libgcc-file-name"], work.folder).out
    run(["clang", f"--target={work.target.triplet}", "-fuse-ld=lld", "locks.o", "-o", "app.exe",
         "-L", libraries.rsplit("/", 1)[0], "-Wl,--pdb=app.pdb", "-s"], work.folder)
    work.tickprof("run", "--locks", "app.exe", "shared", status=7)
    assert [lock["name"] for lock in locks(work)] == ["table_lock"]
