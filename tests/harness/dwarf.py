"""The frames of addresses by tickprof's reader of DWARF and by llvm-symbolizer."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness.process import run
from harness.target import ROOT

READER = ROOT / "build" / "native" / "dwarf-frames"


class Frame(NamedTuple):
    name: str
    file: str
    line: int


def code_addresses(module: Path, most: int) -> range:
    """Spread evenly over the code."""
    found = re.search(r"\.text +(\w+) +(\w+)", run(["llvm-objdump", "-h", module], ROOT).out)
    assert found
    size, start = int(found[1], 16), int(found[2], 16)
    return range(start, start + size, max(1, size // most))[:most]


def as_input(addresses: Sequence[int]) -> str:
    return "".join(f"{address:#x}\n" for address in addresses)


def parse(output: str) -> list[list[Frame]]:
    chains = []
    for block in output.split("\n\n")[:-1]:
        lines = block.split("\n")
        places = [re.sub(r"(:\d+):\d+$", r"\1", place).rpartition(":") for place in lines[1::2]]
        chains.append([Frame(name, file, int(line))
                       for name, (file, _, line) in zip(lines[::2], places)])
    return chains


def ours(module: Path, addresses: Sequence[int], *options: str) -> list[list[Frame]]:
    result = run([READER, module, *options], ROOT, stdin=as_input(addresses))
    assert "damaged" not in result.err
    return parse(result.out)


def same_file(our: str, their: str) -> bool:
    """llvm-symbolizer gives a build's folder twice if that is relative."""
    their = posixpath.normpath(their)
    return our == their or (not their.startswith("/") and their.endswith("/" + our))


def agree(our: Sequence[Frame], their: Sequence[Frame]) -> bool:
    """llvm-symbolizer qualifies no plain name, and takes the outermost from the symbol table, which
    also gives it a file with no line."""
    return len(our) == len(their) and all(
        a.line == b.line and (not a.line or same_file(a.file, b.file))
        for a, b in zip(our, their)) and all(
        a.name == b.name or a.name.endswith("::" + b.name) for a, b in zip(our[:-1], their))


def compare(module: Path, most: int) -> tuple[list[list[Frame]], list[str]]:
    """Our frames for up to `most` addresses, and the differences."""
    addresses = code_addresses(module, most)
    our = ours(module, addresses)
    their = parse(run(["llvm-symbolizer", "--no-demangle", "--obj", module], ROOT,
                      stdin=as_input(addresses)).out)
    assert len(our) == len(their) == len(addresses)
    return our, [f"{address:#x}: {a} but {b}" for address, a, b in zip(addresses, our, their)
                 if not agree(a, b)]
