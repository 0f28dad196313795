"""How many stalls report --stalls finds among many threads, and what that costs."""

from collections.abc import Iterator

from harness.stall_crowd import score
from harness.target import Link
from measure import Bench, Row
from rows.report import cost


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.work
    crowd = work.build("stall_crowd.c", link=Link.PLAIN)

    def watch(threads: int) -> tuple[float, float, float]:
        out = work.tickprof("run", crowd, threads, bench.amount(100, least=10)).out
        report = work.report("--stalls").json
        result = score(out, report["stalls"])
        return (100 * result.found / result.planted, len(result.false),
                100 * report["sampler_cpu_seconds"] / report["elapsed_seconds"])

    for name, results in bench.interleave({"16": 16, "64": 64}, watch, rounds=2).items():
        found, false, share = zip(*results)
        yield Row(f"stalls of 150 ms among {name} threads: found, %", found, least=95)
        yield Row(f"stalls of 150 ms among {name} threads: false ones", false, most=0)
        yield Row(f"stalls of 150 ms among {name} threads: the sampler, % of a core", share)

    deep = bench.build("changing_stacks.c", "deep", Link.PLAIN)
    work.tickprof("run", "--rate", 4000, deep, bench.amount(10_000))
    _, plain = cost(work, work.target.command, "report")
    _, stalls = cost(work, work.target.command, "report", "--stalls")
    yield Row("report --stalls on deep stacks: memory, the plain report's as 1", [stalls / plain],
              most=2)
