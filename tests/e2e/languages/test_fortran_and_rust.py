"""Readable names and --own, with and without DWARF."""

import re
import shutil
from pathlib import Path

import pytest

from harness import go
from harness.process import run
from harness.scripted import Script
from harness.target import Link
from harness.tools import missing, need_programs
from harness.workspace import Workspace, source_path

RUST_TARGET = "x86_64-pc-windows-gnu"


def need_x86_64(work: Workspace) -> None:
    if work.target.arch != "x86_64":
        pytest.skip("the compilers are installed for x86_64 alone")


def test_symbols_of_each_compiler_are_readable_and_the_users_own(work):
    rust_hash = "17h0123456789abcdefE"
    own = {"__solver_MOD_heavy._omp_fn.0": "solver::heavy._omp_fn.0", "_QQmain": "MAIN",
           "_QMgridFfillPinner": "grid::fill::inner", "_QFPlight": "light",
           "SOLVER_mp_HEAVY": "SOLVER::HEAVY", "ecc_mp_add": "ecc_mp_add", "_QueryAll": "_QueryAll",
           f"_ZN3app4work{rust_hash}.llvm.12": "app::work", "_RNvCs1234_3app4rest": "app::rest",
           "_ZN4core4workEv": "core::work()"}
    library = {f"_ZN4core3fmt5write{rust_hash}": "core::fmt::write",
               "_gfortran_st_write": "_gfortran_st_write"}
    symbols = {**own, **library}
    prefix = "_" if work.target.arch == "i686" else ""
    (work.folder / "app.c").write_text("int main(void) {}\n" + "".join(
        f'int f{i}(void) __asm__("{prefix}{symbol}"); int f{i}(void) {{ return {i}; }}\n'
        for i, symbol in enumerate(symbols)))
    script = Script(work, work.build(work.folder / "app.c", link=Link.PLAIN, flags=["-g0"]))
    script.thread(36)
    for symbol in symbols:
        script.samples(1, script.stack(["main", symbol]))
    script.write(work.folder / "gmon.out.tick")
    assert set(work.report().self_seconds) == {"main", *symbols.values()}
    assert own_names(work, "main") == {"main", *own.values()}


def own_names(work: Workspace, under: str) -> set[str]:
    """The functions that --own leaves in the stacks that pass through one of them."""
    folded = work.tickprof("export", "--format", "folded", "--own", "--full-names", "-o", "-").out
    stacks = [line.rpartition(" ")[0].split(";") for line in folded.splitlines()]
    return {name for stack in stacks if under in stack for name in stack
            if not name.startswith("[")}


@pytest.mark.parametrize("has_dwarf", [True, False])
def test_fortran(work, has_dwarf):
    need_x86_64(work)
    need_programs(work.target.tool("gfortran"))
    work.tool("gfortran", "-O2", "-g" if has_dwarf else "-fno-inline", "-static",
              source_path("split.f90"), "-o", "app.exe")
    if not has_dwarf:
        work.tool("strip", "--strip-debug", "app.exe")
    work.tickprof("run", "--rate", 1000, "app.exe")
    assert own_names(work, "MAIN") == {"main", "MAIN", "solver::heavy", "solver::step", "light"}
    assert "solver::heavy" in work.tickprof("report", "--callers", "solver::step").out
    if has_dwarf:
        assert re.search(r"> +\d+ .*! the hot line", work.tickprof("annotate").out)


def find_rustc() -> Path | str:
    """Debian's, unless the one on the PATH has the library for Windows."""
    for rustc in filter(None, map(shutil.which, ["rustc", "/usr/bin/rustc"])):
        found = run([rustc, "--print", "target-libdir", "--target", RUST_TARGET], Path.cwd(),
                    status=None)
        if not found.status and Path(found.out.strip()).is_dir():
            return rustc
    missing(f"rustc must be installed, with its library for {RUST_TARGET}")


@pytest.mark.parametrize("flags", ["-g", "-Cstrip=debuginfo",
                                   "-Cstrip=debuginfo -Csymbol-mangling-version=v0"])
def test_rust(work, flags):
    need_x86_64(work)
    go.supply_random_numbers(work)
    run([find_rustc(), "--target", RUST_TARGET, "-O", *flags.split(), source_path("sorter.rs"),
         "-o", "app.exe"], work.folder)
    work.tickprof("run", "--rate", 1000, "app.exe")
    names = {name for name in own_names(work, "main") if "::" in name}
    assert "sorter::core::shuffled" in names
    assert any(name.endswith(" as sorter::Tally>::tally") for name in names), names
    assert all(re.match(r"sorter::|<.* as sorter::", name) for name in names), names
    assert not any(map(re.compile(r"^_[RZ]|::h[0-9a-f]{16}").search, work.report().self_seconds))
