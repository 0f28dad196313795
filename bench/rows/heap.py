"""What the heap profile costs in time and memory, beside heaptrack, and how true it is."""

import re
from collections.abc import Iterator
from statistics import median

from harness.process import run
from harness.target import Link
from measure import PROGRAMS, Bench, Row, over

BYTES_IN_A_TURN = {"small": 2000 * 60 * 16, "middling": 2000 * 36 * 200, "large": 2000 * 4 * 1900}


def heaptracks_slowdown(bench: Bench, turns: int) -> list[float]:
    """Of the same source, built for Linux."""
    folder = bench.work.folder
    run(["gcc", "-O2", "-g", "-o", "linux", PROGRAMS / "heap_loop.c"], folder)
    starters: dict[str, list[str]] = {"plain": [], "tracked": ["heaptrack", "-o", "tracked"]}
    ns = bench.interleave(
        starters,
        lambda starter: median(map(float, re.findall(
            r"^[\d.]+$", run([*starter, "./linux"], folder, stdin="\n" * turns).out, re.M))))
    return over(ns["tracked"], ns["plain"])


def worst_error(bench: Bench, turns: int) -> float:
    totals: dict[str, int] = {row["name"]: row["total_allocated_bytes"]
                              for row in bench.work.report("--heap", "on").json["functions"]}
    return max(100 * abs(totals[name] / (turns * size) - 1)
               for name, size in BYTES_IN_A_TURN.items())


def rows(bench: Bench) -> Iterator[Row]:
    plain = bench.build("heap_loop.c", "plain", Link.PLAIN)
    ours = bench.build("heap_loop.c", "ours", Link.LGMON, "-DPROFILED")
    turns = bench.amount(40, 2)
    modes = ("off", "on", "exact")
    rounds, errors = [], []
    for _ in range(bench.rounds):
        rounds.append(bench.take_turns({"plain": (plain, [], {}), **{
            mode: (ours, [], {"TICKPROF_HEAP": mode}) for mode in modes}}, turns))
        errors.append(worst_error(bench, turns + 1))
    for mode, most in zip(modes, (None, 1.3, 3)):
        yield Row(f"heap {mode}: malloc and free, times slower",
                  [sum(ns[mode]) / sum(ns["plain"]) for ns in rounds], most=most)
    if bench.work.target.arch == "x86_64":
        yield Row("heaptrack on Linux: the same, times slower",
                  heaptracks_slowdown(bench, bench.amount(5)))
    yield Row("heap on: the worst error in a caller's bytes, %", errors, most=10)
    sizes = {mode: [float(word) for word in
                    bench.work.run(ours, "live", env={"TICKPROF_HEAP": mode}).out.split()]
             for mode in ("off", "exact")}
    yield Row("heap exact: bytes to a live block", [sizes["exact"][0] - sizes["off"][0]], most=48)
    yield Row("heap exact: bytes to a freed block", [sizes["exact"][1] - sizes["off"][1]], most=0.1)
    ratios = [float(bench.work.run(ours, "destroy", env={"TICKPROF_HEAP": "exact"}).out)
              for _ in range(bench.rounds)]
    yield Row("heap exact: HeapDestroy beside a million live blocks, times slower", ratios, most=2)
