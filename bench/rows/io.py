"""What the I/O profile adds to the cheapest call that it counts."""

from collections.abc import Iterator
from statistics import median

from harness.target import Link
from measure import Bench, Row, over

ON = {"TICKPROF_IO": "on"}


def rows(bench: Bench) -> Iterator[Row]:
    plain = bench.build("read_loop.c", "plain", Link.PLAIN)
    ours = bench.build("read_loop.c", "ours", Link.PG)
    rounds = [bench.take_turns({"plain": (plain, [], {}), "on": (ours, [], ON)},
                               bench.amount(30, 2)) for _ in range(bench.rounds)]
    yield Row("io on: a read of 4 bytes, times slower",
              [median(over(ns["on"], ns["plain"])) for ns in rounds], most=1.3)
