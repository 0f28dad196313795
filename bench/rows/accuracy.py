"""Shares and totals over about 2,000 samples, against each thread's measured CPU time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import Bench, Row


def errors(bench: Bench, kind: str, exe: Path) -> tuple[float, float, float]:
    out = bench.work.run(exe, kind, bench.amount(20_000), timeout=600).out
    truth: dict[str, float] = {}
    for name, seconds in map(str.split, out.splitlines()):
        truth[name] = truth.get(name, 0) + float(seconds)
    total = sum(truth.values())
    profile = bench.work.gprof(exe)
    billed = profile.total_seconds or 1  # stock may hold no time at all
    worst = max(abs(profile.seconds(name) / billed - truth[name] / total) for name in truth)
    # These programs leave the exe only to wait or to start, so this bounds the waits from above.
    waits = profile.seconds("tickprof_other_modules") / billed
    return 100 * worst, 100 * waits, 100 * abs(profile.total_seconds / total - 1)


def rows(bench: Bench) -> Iterator[Row]:
    exes = bench.peers("threads.c")
    del exes["plain"]
    for kind in "steady", "bursty":
        runs = bench.interleave(exes, partial(errors, bench, kind), rounds=3)
        stock, ours = (list(zip(*runs[name])) for name in ("stock", "ours"))
        yield Row(f"{kind}: worst share's error, points", ours[0], stock[0], most=1)
        yield Row(f"{kind}: billed to waits, %", ours[1], most=1)
        yield Row(f"{kind}: total CPU time's error, %", ours[2], stock[2], most=3)
