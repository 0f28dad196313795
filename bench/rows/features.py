"""What each feature of the command costs beside a plain report of the same recording: on Linux and
in tickprof.exe, on a usual recording and on one ten times its size. A ratio that grows with the
size shows work that is worse than linear."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness.process import WINE
from invented import server_recordings
from measure import Bench, Row

SIZES = {"usual": 0.1, "tenfold": 1.0}
TARGET_ROUNDS = 3  # a figure with no target has one round


class Feature(NamedTuple):
    words: str
    most: float | None = None  # at the tenfold size
    files: int = 1


EXPORTS = [Feature("export --format html", 2), Feature("export --format pprof", 2)]
FEATURES = [
    *(Feature(f"report {view}", 1.5) for view in (
        "--by line", "--by process", "--own", "--tree", "--bottom-up", "--sort total",
        "--callers main")),
    *(Feature(f"report {view}") for view in (
        "--json", "--csv", "--from 1", "--wall", "--stalls", "--critical-path", "--heap", "--locks",
        "--io")),
    Feature("annotate", 1.5), Feature("diff", 3, 2), Feature("diff --html out", files=2),
    Feature("pack -o out"), Feature("view"), *EXPORTS,
    *(Feature(f"export --format {name}")
      for name in ("speedscope", "firefox", "callgrind", "folded", "gmon"))]


def elapsed(bench: Bench, command: Sequence[str], feature: Feature, recording: Path) -> float:
    """Not CPU time, since Wine's process is no child of ours. `view` gets an idle browser."""
    folder = bench.work.folder / "out"
    folder.mkdir()
    files = [os.path.relpath(recording, folder)] * feature.files
    idle_exe = "Z:" + str(recording.with_name("wide.exe")).replace("/", "\\")
    # With a TMPDIR of its own, Debian's Wine would start another server.
    variables = ({"BROWSER": idle_exe} if command[-1].endswith(".exe")
                 else {"BROWSER": "true", "TMPDIR": str(folder)})
    start = time.perf_counter()
    with (folder / "printed").open("wb") as printed:
        ended = subprocess.run(
            [*command, *feature.words.split(), *files],
            cwd=folder, env={**os.environ, **variables},
            stdout=printed, stderr=subprocess.PIPE, check=False, timeout=600)
    seconds = time.perf_counter() - start
    assert ended.returncode == 0, (feature, ended.stderr)
    shutil.rmtree(folder)
    return seconds


def ratios(bench: Bench, command: Sequence[str], features: Sequence[Feature], recording: Path,
           title: str, has_targets: bool) -> Iterator[Row]:
    """The plain report is timed after every few features, so that drift hits all alike."""
    plain: list[float] = []
    seconds: dict[Feature, list[float]] = {feature: [] for feature in features}
    for turn in range(min(TARGET_ROUNDS, bench.rounds)):
        for i, feature in enumerate(each for each in features if not turn or each in EXPORTS):
            if i % 5 == 0:
                plain.append(elapsed(bench, command, Feature("report"), recording))
            seconds[feature].append(elapsed(bench, command, feature, recording))
    yield Row(f"{title}: a plain report, s", plain)
    for feature, values in seconds.items():
        yield Row(f"{title}: {feature.words.removesuffix(' out').removesuffix(' -o')}",
                  [value / median(plain) for value in values],
                  most=feature.most if has_targets else None)


def rows(bench: Bench) -> Iterator[Row]:
    if bench.work.target.arch != "x86_64":  # the command does the same for both
        return
    commands = {"tickprof": [str(bench.work.target.command)]}
    if "BENCH_WINDOWS_COMMAND" in os.environ:
        commands["tickprof.exe"] = [*WINE, os.environ["BENCH_WINDOWS_COMMAND"]]
    for size, scale in (SIZES if bench.scale == 1 else {"smoke": bench.scale}).items():
        samples, events = server_recordings(bench.work, scale)
        for name, command in commands.items():
            has_targets = size == "tenfold"
            yield from ratios(bench, command, FEATURES, events, f"{name}, {size}", has_targets)
            # With no timed waits, a plain report need not read the time axis.
            yield from ratios(bench, command, EXPORTS, samples, f"{name}, {size}, samples alone",
                              has_targets)
