"""What the lock profile adds to an uncontended lock, and how true its waits are."""

from collections.abc import Iterator
from statistics import median

from harness.target import Link
from harness.ways import STATUS
from measure import Bench, Row, over

KINDS = ["critical section", "SRW lock", "pthread mutex", "Win32 mutex"]
ON = {"TICKPROF_LOCKS": "on"}


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.work
    work.target.copy_compiler_dll("libwinpthread-1.dll", work.folder)
    plain = bench.build("lock_loop.c", "plain", Link.PLAIN, "-lpthread")
    ours = bench.build("lock_loop.c", "ours", Link.PG, "-lpthread")
    for kind in KINDS:
        rounds = [bench.take_turns({"plain": (plain, [kind], {}), "on": (ours, [kind], ON)},
                                   bench.amount(30, 2)) for _ in range(bench.rounds)]
        yield Row(f"locks on: an uncontended {kind}, times slower",
                  [median(over(ns["on"], ns["plain"])) for ns in rounds], most=1.5)
    exe = work.build("locks.c")

    def error(scenario: str) -> float:
        waited = float(work.run(exe, scenario, env=ON, status=STATUS).out)
        [lock] = work.report("--locks").json["locks"]
        return float(100 * abs(lock["wait_seconds"] / waited - 1))

    errors = bench.interleave({name: name for name in ("section", "exclusive", "win32")}, error, 3)
    yield Row("locks on: the worst error in a wait, %", [max(of) for of in zip(*errors.values())],
              most=5)
