"""How long it takes to name addresses all over a large C++ program, beside llvm-symbolizer."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from harness import dwarf
from harness.process import Argument, run
from harness.scripted import Script
from harness.workspace import Workspace
from measure import PROGRAMS, Bench, Row, over

ADDRESSES, DWARF_BYTES = 100_000, 100_000_000


def build(work: Workspace, dwarf_bytes: int) -> Path:
    """With -fno-weak each copy of the unit keeps the code of its own templates."""
    work.tool("g++", "-O2", "-g", "-fno-weak", "-c", PROGRAMS / "containers.cpp")
    sizes = re.findall(r"\.debug_\w+ +(\w+)", work.tool("objdump", "-h", "containers.o").out)
    copies = dwarf_bytes // sum(int(size, 16) for size in sizes) + 1
    work.tool("g++", "-Wl,--allow-multiple-definition", "-o", "large.exe",
              *["containers.o"] * copies)
    return work.folder / "large.exe"


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.work
    exe = build(work, bench.amount(DWARF_BYTES))
    addresses = dwarf.code_addresses(exe, bench.amount(ADDRESSES))
    script = Script(work, exe)
    script.thread(1)
    for address in addresses:
        script.samples(1, script.frame("main", offset=address - script.addresses["main"]))
    script.write(work.folder / "gmon.out.tick")
    questions = dwarf.as_input(addresses)

    def seconds(command: list[Argument]) -> float:
        start = time.perf_counter()
        run(["sh", "-c", '"$@" >/dev/null', "sh", *command], work.folder, stdin=questions,
            timeout=600)
        return time.perf_counter() - start

    commands: dict[str, list[Argument]] = {"ours": [work.target.command, "report", "--by", "line"],
                                           "llvm": ["llvm-symbolizer", "--obj", exe]}
    times = bench.interleave(commands, seconds, rounds=3)
    yield Row("dwarf: time to name addresses, llvm-symbolizer's as 1",
              over(times["ours"], times["llvm"]), most=1)
