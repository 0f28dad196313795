"""How long a report of a large program takes, beside gprof, and how much memory."""

import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness.process import Argument, run
from harness.scripted import Script
from harness.workspace import Workspace
from invented import wide_program
from measure import Bench, Row

FUNCTIONS, SAMPLES = 50_000, 1_000_000
CALLEES, THREADS, PLACES = 8, 4, 4

# A process starts with its parent's peak memory, so a small one has to do the measuring.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def record(work: Workspace, exe: Path, count: int, samples: int, name: str) -> None:
    """The functions call each other as a tree, and samples fall evenly over all of them."""
    script = Script(work, exe)
    for thread in range(THREADS):
        script.thread(thread)
    callers, places = [script.frame("main")], []
    for i in range(count):
        above = i // CALLEES
        callers.append(script.frame(f"f{i}", callers[above]))
        places += [script.frame(f"f{i}", callers[above], 2 + 2 * j) for j in range(PLACES)]
        script.calls(100, f"f{above - 1}" if above else "main", f"f{i}")
    hits = Counter(random.Random(1).choices(range(len(places) * THREADS), k=samples))
    for hit, times in hits.items():
        script.samples(times, places[hit // THREADS], 1 + hit % THREADS)
    script.write(work.folder / name)


def cost(work: Workspace, *command: Argument) -> tuple[float, float]:
    """Seconds and megabytes."""
    seconds, megabytes = run([sys.executable, "-c", METER, *command], work.folder,
                             timeout=600).out.split()
    return float(seconds), float(megabytes)


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.work
    count, samples = int(FUNCTIONS * bench.scale), int(SAMPLES * bench.scale)
    exe = wide_program(work, count)
    record(work, exe, count, samples, "gmon.out.tick")
    record(work, exe, count, 10 * samples, "tenfold.tick")
    work.tickprof("export", "--format", "gmon")
    rounds = [(cost(work, work.target.tool("gprof"), "-b", exe),
               cost(work, work.target.command, "report"),
               cost(work, work.target.command, "report", "tenfold.tick"))
              for _ in range(bench.rounds)]
    yield Row("report: time, the more of gprof's and 1 s as 1",
              [ours[0] / max(gprof[0], 1) for gprof, ours, _ in rounds], most=1)
    yield Row("report: memory, MB", [ours[1] for _, ours, _ in rounds],
              [gprof[1] for gprof, _, _ in rounds], most=300)
    yield Row("report: time for ten times the samples",
              [tenfold[0] / ours[0] for _, ours, tenfold in rounds], most=12)
