"""What packing a C++ program's recording costs, and what it saves each report."""

import time
from collections.abc import Iterator

from harness.target import Link
from measure import Bench, Row, less, over


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.work
    exe = bench.build("templates.cpp", "templates", Link.PG, "-static")
    work.run(exe, bench.amount(1500), env={"TICKPROF_RATE": "1000"})

    def seconds(words: list[str]) -> float:
        start = time.perf_counter()
        work.tickprof(*words)
        return time.perf_counter() - start

    times = bench.interleave({"unpacked": ["report"], "pack": ["pack", "-o", "packed.tick"],
                              "packed": ["report", "packed.tick"]}, seconds)
    yield Row("packed recording: times faster to report",
              over(times["unpacked"], times["packed"]), least=3)
    # The summary that ends a run is a report, of the packed recording now.
    ending = [sum(pair) for pair in zip(times["pack"], times["packed"])]
    yield Row("packing: time added to a run, a report's as 1",
              over(less(ending, times["unpacked"]), times["unpacked"]), most=1)
