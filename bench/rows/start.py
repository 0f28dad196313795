"""Start-up and exit, of a program that does nothing."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

from harness.process import WINE, Argument, run
from measure import Bench, Row, less


def rows(bench: Bench) -> Iterator[Row]:
    exes = bench.peers("spawn.c")
    plain = exes["plain"]
    commands: dict[str, Sequence[Argument]] = {name: [*WINE, exe] for name, exe in exes.items()}
    commands["spawn"] = [*WINE, plain, plain.name]
    commands["run"] = [bench.work.target.command, "run", plain]

    def milliseconds(command: Sequence[Argument]) -> float:
        start = time.monotonic()
        run(command, bench.work.folder)
        return 1000 * (time.monotonic() - start)

    batch = replace(bench, rounds=bench.amount(9))
    rounds = [batch.interleave(commands, milliseconds) for _ in range(bench.rounds)]
    ms = {name: [median(times[name]) for times in rounds] for name in commands}
    yield Row("start-up and exit, ms", ms["ours"], ms["stock"], ms["plain"])
    yield Row("start-up and exit, ms over stock", less(ms["ours"], ms["stock"]), most=10)
    yield Row("`run`, ms beyond starting one more process", less(ms["run"], ms["spawn"]), most=30)
