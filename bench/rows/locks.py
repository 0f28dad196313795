"""What the lock profile adds to an uncontended lock, and how true its waits are."""

import shutil
from collections.abc import Iterator, Sequence
from statistics import median

from harness import openmp
from harness.target import Link
from harness.ways import STATUS
from measure import Bench, Row, over

KINDS = ["critical section", "SRW lock", "pthread mutex", "rwlock for reading",
         "rwlock for writing", "Win32 mutex"]
ON = {"TICKPROF_LOCKS": "on"}


def uncontended(bench: Bench, source: str, flags: Sequence[str], kinds: Sequence[str],
                runtime: str = "") -> Iterator[Row]:
    plain = bench.build(source, f"plain{runtime.strip()}", Link.PLAIN, *flags)
    ours = bench.build(source, f"ours{runtime.strip()}", Link.PG, *flags)
    for kind in kinds:
        rounds = [bench.take_turns({"plain": (plain, [kind], {}), "on": (ours, [kind], ON)},
                                   bench.amount(30, 2)) for _ in range(bench.rounds)]
        yield Row(f"locks on: an uncontended {runtime}{kind}, times slower",
                  [median(over(ns["on"], ns["plain"])) for ns in rounds], most=1.5)


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.work
    openmp.copy_gccs(work)
    yield from uncontended(bench, "lock_loop.c", ["-lpthread"], KINDS)
    runtimes = {"libgomp": ["-fopenmp"], "vcomp": [str(openmp.vcomp_library(work))]}
    if work.target.arch == "x86_64" and openmp.LLVM_DLL.exists():
        shutil.copy(openmp.LLVM_DLL, work.folder)
        runtimes["libomp"] = ["-DLLVM", str(openmp.LLVM_LIBRARY)]
    for name, flags in runtimes.items():
        yield from uncontended(bench, "openmp_loop.c", flags, ["lock", "critical"], f"{name} ")
    exe = work.build("locks.c")

    def error(scenario: str) -> float:
        waited = float(work.run(exe, scenario, env=ON, status=STATUS).out)
        [lock] = work.report("--locks").json["locks"]
        return float(100 * abs(lock["wait_seconds"] / waited - 1))

    errors = bench.interleave({name: name for name in ("section", "exclusive", "win32")}, error, 3)
    yield Row("locks on: the worst error in a wait, %", [max(of) for of in zip(*errors.values())],
              most=5)
