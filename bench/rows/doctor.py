"""How often `tickprof doctor` meets its own bound on the error in a share."""

import re
from collections.abc import Iterator

from measure import Bench, Row

TRIES = 10


def rows(bench: Bench) -> Iterator[Row]:
    if bench.work.target.arch != "x86_64":  # the command tries both
        return
    tries = [re.findall(r"Largest error +([\d.]+) points(, within)?",
                        bench.work.tickprof("doctor").out) for _ in range(bench.amount(TRIES))]
    yield Row("doctor: largest error in a share, points",
              [float(error) for each in tries for error, _ in each])
    yield Row("doctor: tries within its bound on both architectures, %",
              [100 * sum(all(within for _, within in each) for each in tries) / len(tries)],
              least=90)
