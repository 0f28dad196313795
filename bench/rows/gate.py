"""How often the gate errs on this machine, with five repeats and a limit of 10%.

Sets of the program and of the program with 20% more work are recorded in turn: P0, M0, P1, M1 and
so on, up to P50. Equal pair i is Pi against the next P, and regression i is Pi against Mi. So the
two sets of an equal pair lie further apart in time than those of a regression, no run is in two
sets, and none is made again or left out. The sets stay in build/bench-gate, with runs.csv."""

import csv
import json
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from harness.target import Link
from measure import Bench, Row

PAIRS, REPEATS, LIMIT, GROWTH = 50, 5, 10, 1.2
BUDGET_SECONDS, TRIAL_UNITS = 205, 100
KEPT = Path(__file__).resolve().parents[2] / "build" / "bench-gate"


def units_within_budget(bench: Bench, exe: Path) -> int:
    """As much work to a run as lets all the sets be recorded in time."""
    work = bench.work
    work.tickprof("run", exe, 1)
    start = time.perf_counter()
    out = work.tickprof("run", "--repeat", REPEATS, exe, TRIAL_UNITS).out
    seconds = sum(map(float, out.split())) / 1e9
    overhead = (time.perf_counter() - start - seconds) / REPEATS
    each = (BUDGET_SECONDS / (2 * PAIRS + 1) / REPEATS - overhead) * 2 / (1 + GROWTH)
    return 5 * round(max(each, 0.15) / (seconds / REPEATS) * TRIAL_UNITS / 5 + 0.5)


def keep_figures(bench: Bench, names: list[str]) -> list[float]:
    """Returns each run's CPU time."""
    runs = [(name, run, bench.work.report(f"{KEPT / name}/gmon.out.tick#{run}#gmon.out.tick").json)
            for name in names for run in range(1, REPEATS + 1)]
    keys = "cpu_seconds", "elapsed_seconds"
    with (KEPT / "runs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("set", "run", *keys)] + [
            (name, run, *(report[key] for key in keys)) for name, run, report in runs])
    return [report["cpu_seconds"] for name, _, report in runs if name.startswith("plain")]


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.work
    if work.target.arch != "x86_64":
        return
    exe = bench.build("sorting.c", "sorting", Link.PLAIN)
    units, pairs = units_within_budget(bench, exe), bench.amount(PAIRS)
    shutil.rmtree(KEPT, ignore_errors=True)
    names = [f"{kind}{i}" for i in range(pairs + 1) for kind in ("plain", "more")][:-1]
    for name in names:
        work.tickprof("run", "--repeat", REPEATS, "-o", KEPT / name, exe,
                      round(units * GROWTH) if name.startswith("more") else units)

    def fails(old: str, new: str) -> bool:
        result = work.tickprof("diff", KEPT / old, KEPT / new, "--fail-above", LIMIT, "--json",
                               status=None)
        verdict = json.loads(result.out)
        assert not verdict["cut_short"], verdict["cut_short"]
        return bool(verdict["regressed"])

    yield Row("gate with 5 repeats: false alarms in 50 equal pairs",
              [sum(fails(f"plain{i}", f"plain{i + 1}") for i in range(pairs))], most=1)
    yield Row("gate with 5 repeats: caught of 50 regressions of 20%",
              [sum(fails(f"plain{i}", f"more{i}") for i in range(pairs))], least=45)
    yield Row("gate with 5 repeats: CPU time of one run, s", keep_figures(bench, names))
