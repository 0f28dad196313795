"""Reader-writer locks, and OpenMP's locks in each runtime."""

import os
import re
import shutil

import pytest

from harness import cygwin, openmp
from harness.process import ON_WINDOWS, run
from harness.real import REAL
from harness.target import Link
from harness.tools import need, need_programs
from harness.workspace import source_path

only_x86_64 = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


def profile_unchanged(work, exe, env=None):
    """The programs print errno and the last error."""
    with work.start(exe, env=env) as alone:
        assert work.tickprof("run", "--locks", exe, env=env).out == alone.finish(0).out != ""


def locks_by_name(work, *options):
    found = work.report("--locks", *options).json["locks"]
    assert len({lock["name"] for lock in found}) == len(found)
    return {lock["name"]: lock for lock in found}


def summary(lock):
    return lock["kind"], *(sorted((user["function"], user["count"]) for user in lock[role])
                           for role in ("waiters", "holders"))


def assert_waiters_are_at_their_lines(locks, source):
    lines = source_path(source).read_text().splitlines()
    assert all(lines[user["line"] - 1].endswith("/* waits */")
               for lock in locks.values() for user in lock["waiters"])


@pytest.fixture(scope="module")
def shared(shared_work):
    work = shared_work
    run([f"{work.target.tool('g++')}{'' if ON_WINDOWS else '-posix'}", "-std=c++17", "-O1", "-g",
         "-o", "app.exe", source_path("shared_mutexes.cpp"), "-pthread", "-static-libstdc++",
         "-static-libgcc"], work.folder)
    work.target.copy_compiler_dll("libwinpthread-1.dll", work.folder)
    profile_unchanged(work, work.folder / "app.exe")
    return work


def test_shared_mutexes_have_their_names_waiters_and_holders(shared):
    locks = locks_by_name(shared)
    assert set(locks) == {"table_lock", "index_lock", "timed_lock"}
    assert summary(locks["table_lock"]) == ("pthread rwlock", [("look_up()", 1)], [("update()", 1)])
    assert summary(locks["timed_lock"]) == ("pthread rwlock", [("give_up()", 1)], [])
    _, waiters, holders = summary(locks["index_lock"])
    assert waiters == [("read_late()", 1), ("reindex()", 1)]
    # The lambda probes the lock, and so may hold it at the moment when the writer comes.
    assert [holder for holder in holders if "lambda" not in holder[0]] \
        == [("reindex()", 1), ("scan()", 1)]
    assert locks["table_lock"]["wait_seconds"] > 0.5
    assert_waiters_are_at_their_lines(locks, "shared_mutexes.cpp")


def test_a_report_says_what_the_holder_did(shared):
    locks = locks_by_name(shared)
    [holder] = locks["table_lock"]["holders"]
    assert (holder["busy_in"], holder["waits_in"]) == ("rehash()", None)
    assert locks_by_name(shared, "--module", "app.exe") == locks
    text = shared.tickprof("report", "--locks").out
    assert re.search(r"holder .* update\(\)\n +busy in rehash\(\)\n", text)
    assert re.search(r"holder .* scan\(\)\n +waiting in Sleep\w*, under keep_waiting", text)


@only_x86_64
def test_cygwins_rwlock_is_seen_and_can_still_be_cancelled(work):
    need(cygwin.DLL)
    exe = cygwin.build(work, Link.PLAIN, ["-O0"], sources=["cygwin_rwlock.c"])
    work.tickprof("run", "--locks", exe, env=cygwin.environment())
    assert {name: summary(lock) for name, lock in locks_by_name(work).items()} \
        == {"table_lock": ("pthread rwlock", [("reader", 1)], [("main", 1)])}


def check_openmp(work, exe, env=None):
    profile_unchanged(work, exe, env)
    locks = locks_by_name(work)
    assert {name: summary(lock) for name, lock in locks.items()} == {
        name: (f"OpenMP {kind}", [(f"{scene}_waiter", 1)], [(f"{scene}_holder", 1)])
        for name, kind, scene in [("plain_lock", "lock", "plain"), ("nest_lock", "lock", "nest"),
                                  ("ledger", "critical", "named"),
                                  ("[unnamed]", "critical", "unnamed")]}
    assert work.report("--locks").json["lock_waits"] == 4
    assert_waiters_are_at_their_lines(locks, "openmp_contest.c")


def build(work, flags):
    return work.build("openmp_contest.c", link=Link.PLAIN, flags=flags)


def test_gccs_openmp(work):
    openmp.copy_gccs(work)
    check_openmp(work, build(work, ["-fopenmp"]))


def test_the_systems_vcomp(work):
    check_openmp(work, build(work, [openmp.vcomp_library(work)]))


@only_x86_64
@pytest.mark.parametrize("waits", ["off", "on"])
def test_microsofts_vcomp_beside_the_program(work, waits):
    need(REAL / "vcomp140.dll")
    shutil.copy(REAL / "vcomp140.dll", work.folder)
    overrides = f"vcomp140=n;{os.environ.get('WINEDLLOVERRIDES', '')}"
    check_openmp(work, build(work, [openmp.vcomp_library(work)]),
                 {"WINEDLLOVERRIDES": overrides, "TICKPROF_WAITS": waits})


@only_x86_64
def test_llvms_openmp(work):
    need_programs("clang")
    need(openmp.LLVM_DLL)
    shutil.copy(openmp.LLVM_DLL, work.folder)
    run(["clang", f"--target={work.target.triplet}", "-O2", "-gdwarf-4", "-fopenmp=libomp", "-c",
         source_path("openmp_contest.c")], work.folder)
    work.tool("gcc", "-o", "app.exe", "openmp_contest.o", openmp.LLVM_LIBRARY)
    check_openmp(work, work.folder / "app.exe")
