"""Runs a program of another language, and measures how much of its profile can be read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.process import ON_WINDOWS, TIMEOUT_SECONDS, WINE, Argument, Environment, Result, run
from harness.profile import Profile
from harness.workspace import Workspace

UNNAMED = re.compile(r"\[(unknown|generated).*\]|.*\+0x[0-9a-f]+")
THROUGH_FILES = ('"$@" </dev/null >stdout.txt 2>stderr.txt; status=$?; '
                 'cat stdout.txt; cat stderr.txt >&2; exit $status')


@dataclass(frozen=True)
class Program:
    command: Sequence[Argument]  # an exe, and any arguments such as a script
    env: Environment = field(default_factory=dict)
    needs_files: bool = False  # under Wine its standard streams must not be pipes

    def run(self, work: Workspace, *arguments: Argument, options: Sequence[Argument] | None = (),
            timeout: float = TIMEOUT_SECONDS) -> Result:
        """Runs it under `tickprof run` with these options, or unprofiled if they are None."""
        profiler: list[Argument] = [work.target.command, "run", *(options or ())]
        starter: list[Argument] = [*WINE] if options is None else profiler
        shell = ["sh", "-c", THROUGH_FILES, "sh"] if self.needs_files and not ON_WINDOWS else []
        return run([*shell, *starter, *self.command, *arguments], work.folder, self.env,
                   timeout=timeout)


def heavy_percent(profile: Profile, heavy: str, light: str) -> float:
    """The first function's share of the two's total time."""
    first, second = (sum(row["total_seconds"] for row in profile.json["functions"]
                         if row["name"] == name) for name in (heavy, light))
    return float(100 * first / (first + second)) if first else 0.0


def unnamed_or_cut_percent(profile: Profile) -> float:
    """An upper bound: time that is both counts twice."""
    unnamed = filter(UNNAMED.fullmatch, profile.self_seconds)
    return profile.percent(*unnamed) + float(profile.json["cut_percent"])
