"""What `run`'s counting of DLL calls does to a program that makes very many short ones."""

from collections.abc import Iterator

from harness.profile import Profile
from harness.target import Link
from measure import Bench, Row, less, over


def rows(bench: Bench) -> Iterator[Row]:
    exe = bench.build("string_search.cpp", "search", Link.PLAIN, "-static")
    words = bench.amount(25_000, 5_000)

    def profile(calls: str) -> Profile:
        bench.work.tickprof("run", "--calls", calls, exe, words)
        return bench.work.report("--no-inlines")

    runs = bench.interleave({"counted": "app", "uncounted": "none"}, profile, rounds=3)
    assert all(run.calls("memcmp") == words * (words - 1) // 2 for run in runs["counted"])
    counted, uncounted = ([run.json["cpu_seconds"] for run in runs[name]] for name in runs)
    overhead = [run.percent("[profiler]") for run in runs["counted"]]
    own, true_own = ([run.percent("memcmp") for run in runs[name]] for name in runs)
    yield Row("string search: CPU time, s", counted, plain=uncounted)
    yield Row("string search: time that counting added, % of the run",
              [100 * part for part in over(less(counted, uncounted), counted)])
    yield Row("string search: share of [profiler], %", overhead)
    yield Row("string search: share of memcmp, %", own, plain=true_own)
    yield Row("string search: memcmp's share of the rest, %",
              [100 * part / (100 - lost) for part, lost in zip(own, overhead)], plain=true_own)
