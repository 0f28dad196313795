"""Go programs under `run`: whole stacks, and names and lines with no symbols. See harness/go.py for
which Go each architecture has."""

import re

import pytest

from harness import dwarf, go
from harness.hosted import heavy_percent, unnamed_or_cut_percent
from harness.process import run
from harness.tools import need_programs
from harness.workspace import Workspace


@pytest.fixture(scope="module")
def stripped(shared_work):
    go.split(shared_work).run(shared_work, 40, options=["--rate", 500])
    return shared_work


def stacks(work: Workspace, *options: str) -> list[str]:
    folded = work.tickprof("export", "--format", "folded", "-o", "-", *options).out
    return [line.rpartition(" ")[0] for line in folded.splitlines()]


def test_stripped_build_has_its_names_and_whole_stacks(stripped):
    profile = stripped.report()
    assert 60 < heavy_percent(profile, go.HEAVY, go.LIGHT) < 90
    assert unnamed_or_cut_percent(profile) < 25
    hot = [stack for stack in stacks(stripped) if stack.endswith(f"{go.HEAVY};main.mix")]
    assert hot and all(re.match(r"runtime\.goexit;.*main\.worker;", stack) for stack in hot), hot


def test_annotate_leads_to_the_hot_line(stripped):
    out = stripped.tickprof("annotate").out
    assert re.search(r"> +\d+ .*// the hot line", out), out


def test_system_call_is_under_the_goroutine_that_made_it(stripped):
    whole = re.compile(r"runtime\.goexit;runtime\.main;main\.main;main\.nap;.*asmcgocall;.*Sleep")
    assert any(map(whole.match, stacks(stripped, "--wall"))), stacks(stripped, "--wall")


def test_own_code_is_neither_the_runtime_nor_the_standard_library(stripped):
    owners = {name for stack in stacks(stripped, "--own", "--wall")
              if re.search(r"(^|;)main\.", stack)
              for name in stack.split(";") if not name.startswith("[")}
    assert {go.HEAVY, "main.nap"} <= owners
    assert all(name.startswith("main.") for name in owners), owners


def test_allocation_is_under_the_goroutine_that_asked(work):
    go.split(work).run(work, 1, options=["--heap", "on"])
    report = work.report("--heap", "--own").json
    assert any(row["name"].startswith("main.") for row in report["functions"])
    assert report["unseen_heap"].startswith("Go objects are in the runtime's own heap")


def test_table_of_a_stripped_build_agrees_with_the_dwarf(work):
    need_programs("llvm-symbolizer", "llvm-objdump")
    go.build(work, "split.go", "-ldflags=-compressdwarf=false")
    exe, bare = work.folder / "split.exe", work.folder / "bare.exe"
    work.tool("strip", "-o", bare, exe)
    addresses = dwarf.code_addresses(exe, 3000)
    theirs = dwarf.parse(run(["llvm-symbolizer", "--obj", exe], work.folder,
                             stdin=dwarf.as_input(addresses)).out)
    pairs = [(our, their) for our, their in zip(dwarf.ours(bare, addresses, "go"), theirs)
             if our[0].line and our[-1].file.endswith(".go")]
    assert len(pairs) > 2000 and sum(len(our) > 1 for our, _ in pairs) > 200

    def plain(frames):
        """Symbols have the ABI after them, and spell middle dots and generics differently."""
        return [(re.sub(r"\[.*\]|\.abi0$", "", name).replace("\u00b7", "."),
                 file.rpartition("/")[2], line) for name, file, line in frames]

    assert [pair for pair in pairs if plain(pair[0]) != plain(pair[1])] == []
