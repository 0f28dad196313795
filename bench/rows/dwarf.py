"""How long it takes to name addresses all over a large C++ program, beside llvm-symbolizer."""

import re
from collections.abc import Iterator
from pathlib import Path

from harness.workspace import Workspace
from measure import PROGRAMS, Bench, Row
from naming import spread_rows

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
    exe = build(bench.work, bench.amount(DWARF_BYTES))
    yield from spread_rows(bench, "100 MB of DWARF", exe, ADDRESSES, "llvm-symbolizer",
                           {"100 MB of DWARF: a report of every line": ["report", "--by", "line"]})
