"""What timing waits adds to a signal and to a wake-up, and how true the waits are."""

from collections.abc import Iterator
from statistics import median

from harness.stopwatch import timed
from harness.target import Link
from harness.waits import WAITS, RecordedWaits
from harness.ways import STATUS
from measure import Bench, Row, over

LOOPS = {"one": ("a signal that wakes no one", 1.5), "two": ("two threads wake each other", 1.2)}


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.work
    plain = bench.build("wake_loop.c", "plain", Link.PLAIN)
    ours = bench.build("wake_loop.c", "ours", Link.PG)
    for loop, (title, most) in LOOPS.items():
        for kind in ("event", "condition variable"):
            scene = [f"{loop} {kind}"]
            rounds = [bench.take_turns({"plain": (plain, scene, {}), "off": (ours, scene, {}),
                                        "on": (ours, scene, WAITS)}, bench.amount(30, 2))
                      for _ in range(bench.rounds)]
            yield Row(f"waits off, but sampled: {title}, by {kind}, times slower",
                      [median(over(ns["off"], ns["plain"])) for ns in rounds])
            yield Row(f"waits on: {title}, by {kind}, times slower",
                      [median(over(ns["on"], ns["plain"])) for ns in rounds], most=most)
    exe = work.build("wakers.c", flags=["-lsynchronization"])

    def worst_error() -> float:
        out = work.run(exe, env=WAITS, status=STATUS).out
        recorded = RecordedWaits(work, exe)
        waiters = {name for name in out.split() if name.endswith("_waiter")}
        return max(100 * abs(sum(wait.waited_ns for wait in recorded.long_waits(name)) / 1e9
                             / sum(timed(out, name)) - 1) for name in waiters)

    yield Row("waits on: the worst error in a wait, %",
              [worst_error() for _ in range(bench.rounds)], most=2)
