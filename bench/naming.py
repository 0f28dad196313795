"""What the groups share that time the naming of addresses beside llvm-symbolizer."""

import os
import struct
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness import dwarf
from harness.process import Argument, run
from harness.scripted import FRAME, Script
from harness.workspace import Workspace
from measure import Bench, Row, over

Command = list[Argument]
TARGET = 0.5


def commands(work: Workspace) -> dict[str, Command]:
    """By what each adds to the name of a row."""
    exe = os.environ.get("BENCH_WINDOWS_COMMAND")
    found: dict[str, Command] = {"": [work.target.command]}
    if exe and work.target.arch == "x86_64":
        found[", tickprof.exe"] = ["wine", exe]
    return found


def seconds(work: Workspace, steps: Sequence[Command], addresses: Sequence[int] = ()) -> float:
    questions = dwarf.as_input(addresses)
    start = time.perf_counter()
    for step in steps:
        run(["sh", "-c", '"$@" >/dev/null', "sh", *step], work.folder, stdin=questions, timeout=600)
    return time.perf_counter() - start


def spread_rows(bench: Bench, name: str, module: Path, count: int, symbolizer: str,
                others: Mapping[str, Command]) -> Iterator[Row]:
    """For samples spread evenly over a module's code. After a run, the command packs the names and
    then reads them for its summary. `others` are more reports to time, by the names of their rows.
    """
    work = bench.work
    addresses = dwarf.code_addresses(module, bench.amount(count))
    script = Script(work, module)
    script.thread(1)
    for address in addresses:
        script.samples(1, script.add(FRAME, struct.pack("<2IQ", 0, 1, address)))
    script.write(work.folder / "gmon.out.tick")
    subjects: dict[str, list[Command]] = {
        f"{name}, {count:,} addresses: packing and a summary{suffix}": [
            [*command, "pack", "-o", "packed.tick"],
            [*command, "report", "--own", "--by", "line", "--top", "10", "packed.tick"]]
        for suffix, command in commands(work).items()}
    subjects |= {row: [[work.target.command, *words]] for row, words in others.items()}
    llvm: list[Command] = [[symbolizer, "--obj", module]]
    times = bench.interleave(
        {**subjects, "llvm": llvm},
        lambda steps: seconds(work, steps, addresses if steps is llvm else ()), rounds=3)
    for row in subjects:
        yield Row(f"{row}, llvm-symbolizer's as 1", over(times[row], times["llvm"]),
                  most=1 if row in others else TARGET)
