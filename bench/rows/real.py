"""What counting adds to real programs. scripts/lib/bench_sources.sh fetches them."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from harness.process import Argument
from harness.target import ROOT, Link
from measure import PROGRAMS, Bench, Row, less, over

KEPT = ROOT / "build" / "bench"
SOURCES = KEPT / "sources"
DRIVERS = {"Lua": "real_lua.c", "SQLite": "real_sqlite.c", "TinyXML-2": "real_tinyxml2.cpp"}
EMPTY_HOOK = PROGRAMS / "empty_hook.S"
JOBS, TURNS = 1, 20  # in a turn, which takes a few milliseconds; and in a round
MAX_SLOWDOWN = 0.33  # with stock's as 1

Times = Mapping[str, Sequence[float]]


def compile_library(bench: Bench, folder: Path) -> tuple[list[Path], list[Path]]:
    """Objects without -pg and with it. They hold nothing of ours, so they are kept between runs."""
    target = replace(bench.work.target, cache=KEPT)
    quick = ["-O0"] if bench.scale < 1 else []
    variants: list[list[str]] = [[], ["-pg"]]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        plain, counted = ([pool.submit(target.compile, [source], f"{source.stem}.o", Link.PLAIN,
                                       ["-c", "-g0", *quick, *flags])
                           for source in sorted(folder.glob("*.c*"))] for flags in variants)
    return [job.result() for job in plain], [job.result() for job in counted]


def build(bench: Bench, driver: str) -> dict[str, Path]:
    name = Path(driver).stem.removeprefix("real_")
    folder = SOURCES / name
    plain, counted = compile_library(bench, folder)

    def exe(variant: str, link: Link, *inputs: Argument) -> Path:
        return bench.build(driver, f"{name}_{variant}", link, "-I", folder, "-static", *inputs)

    def dll(variant: str, link: Link, objects: Sequence[Path]) -> Path:
        return bench.work.build(*objects, link=link, name=f"{name}_{variant}.dll",
                                flags=["-shared", "-static", "-lstdc++"])

    return {"plain": exe("plain", Link.PLAIN, *plain),
            "stock": exe("stock", Link.STOCK, *counted),
            "empty": exe("empty", Link.STOCK, *counted, EMPTY_HOOK),
            "ours": exe("ours", Link.PG, *counted),
            "plain_dll": exe("plain_dll", Link.PLAIN, dll("plain", Link.PLAIN, plain)),
            "ours_dll": exe("ours_dll", Link.PG, dll("ours", Link.PG, counted))}


def slowdown(times: Times, counted: str, plain: str = "plain") -> list[float]:
    """Stock counts nothing in a DLL, so what it adds to the single exe is always the unit."""
    return over(less(times[counted], times[plain]), less(times["stock"], times["plain"]))


def compare(title: str, unit: str, times: Times) -> Iterator[Row]:
    yield Row(f"{title}: {unit}", times["ours"], times["stock"], times["plain"])
    yield Row(f"{title}: an empty hook's slowdown, stock's as 1", slowdown(times, "empty"))
    yield Row(f"{title}: slowdown, stock's as 1", slowdown(times, "ours"), most=MAX_SLOWDOWN)


def library_rows(bench: Bench, title: str) -> Iterator[Row]:
    exes = build(bench, DRIVERS[title])
    ms = bench.take_turns({name: (exe, [JOBS], {}) for name, exe in exes.items()},
                          bench.rounds * TURNS)
    times = {name: [min(each[i:i + TURNS]) for i in range(0, len(each), TURNS)]
             for name, each in ms.items()}
    yield from compare(title, "a turn, ms", times)
    yield Row(f"{title} in a DLL: slowdown, stock's as 1",
              slowdown(times, "ours_dll", "plain_dll"), most=MAX_SLOWDOWN)


def held_out_rows(bench: Bench) -> Iterator[Row]:
    """Mark Adler's enough.c, from zlib's examples. Do not tune the counters on it: it shows
    whether a gain on the other programs carries over."""
    source = SOURCES / "zlib" / "enough.c"
    exes = {**bench.peers(source), "empty": bench.build(source, "empty", Link.STOCK, EMPTY_HOOK)}
    outputs = set()

    def seconds(exe: Path) -> float:
        start = time.monotonic()
        outputs.add(bench.work.run(exe, bench.amount(240, 30), 9, 15).out)
        return time.monotonic() - start

    times = bench.interleave(exes, seconds, rounds=5)
    assert len(outputs) == 1, outputs
    yield from compare("zlib's enough.c, held out", "the whole run, s", times)


def rows(bench: Bench) -> Iterator[Row]:
    for title in DRIVERS if bench.scale == 1 else ["TinyXML-2"]:  # the others take long to build
        yield from library_rows(bench, title)
    yield from held_out_rows(bench)
