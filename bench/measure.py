"""What the groups of rows share. A group is a module of rows/ with a function rows(bench)."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

from harness.process import Argument, Environment
from harness.target import Link
from harness.workspace import Workspace

PROGRAMS = Path(__file__).resolve().with_name("programs")
PEERS = {"plain": Link.PLAIN, "stock": Link.STOCK, "ours": Link.PG}

S = TypeVar("S")
T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """A figure in each round. One with no target is there to be read beside the others."""

    name: str
    ours: Sequence[float]
    stock: Sequence[float] = ()
    plain: Sequence[float] = ()
    most: float | None = None
    least: float | None = None

    @property
    def met(self) -> bool:
        middle = median(self.ours)
        return (self.most is None or middle <= self.most) and middle >= (self.least or middle)


@dataclass(frozen=True)
class Bench:
    work: Workspace
    rounds: int
    scale: float  # of the amount of work

    def amount(self, full: int, least: int = 1) -> int:
        return max(least, int(full * self.scale))

    def build(self, source: str | Path, name: str, link: Link, *flags: Argument) -> Path:
        return self.work.build(PROGRAMS / source, link=link, name=f"{name}.exe", flags=flags)

    def peers(self, source: str | Path, *flags: Argument) -> dict[str, Path]:
        """The program unprofiled, with stock -pg and with tickprof."""
        return {name: self.build(source, name, link, *flags) for name, link in PEERS.items()}

    def interleave(self, subjects: Mapping[str, S], measure: Callable[[S], T],
                   rounds: int | None = None) -> dict[str, list[T]]:
        """Measures each subject in turn, round after round, so that drift hits all alike."""
        results = [{name: measure(subject) for name, subject in subjects.items()}
                   for _ in range(min(rounds or self.rounds, self.rounds))]
        return {name: [result[name] for result in results] for name in subjects}

    def take_turns(self, commands: Mapping[str, tuple[Path, Sequence[Argument], Environment]],
                   turns: int) -> dict[str, list[float]]:
        """Starts each program, and has each answer with a figure in turn. A turn is far shorter
        than the spells in which a shared machine keeps its pace."""
        with ExitStack() as stack:
            running = {name: stack.enter_context(
                self.work.start(exe, *arguments, env={"TICKPROF_OUT": name, **env}))
                       for name, (exe, arguments, env) in commands.items()}
            for process in running.values():
                process.ask()  # so that all have started before any is timed
            answers = [{name: float(process.ask()) for name, process in running.items()}
                       for _ in range(turns)]
            for process in running.values():
                complaint = process.finish().err  # such as stock's, when it gives up counting
                assert not complaint, complaint
        return {name: [answer[name] for answer in answers] for name in commands}


def over(values: Sequence[float], units: Sequence[float]) -> list[float]:
    return [value / unit for value, unit in zip(values, units)]


def less(values: Sequence[float], bases: Sequence[float]) -> list[float]:
    return [value - base for value, base in zip(values, bases)]
