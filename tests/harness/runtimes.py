"""The language runtimes that the benchmark (bench/rows/languages.py) and the stress tests
(test_stress_runtimes.py) profile. Each is one entry of RUNTIMES."""

from collections.abc import Callable
from dataclasses import dataclass

from harness import go, managed, python
from harness.hosted import Program
from harness.target import ARCHES
from harness.workspace import Workspace


@dataclass(frozen=True)
class Runtime:
    """`split` and `stress` each build a program in the workspace.

    The split program takes a number of rounds, and ends its output with the nanoseconds that
    they took. The stress program takes a seed, and for under a second collects garbage, raises
    exceptions and starts threads. It checks its own results, and ends its output with "ok"."""

    name: str
    split: Callable[[Workspace], Program]
    heavy: str  # the functions with 75% and 25% of the work, as reports name them
    light: str
    rounds: int  # that take about a second
    stress: Callable[[Workspace], Program]
    arches: tuple[str, ...] = ("x86_64",)


def python_runtime(version: str) -> Runtime:
    return Runtime(f"Python {version}", lambda _: python.program(version, "python_split.py"),
                   "heavy", "light", 35, lambda _: python.program(version, "python_churn.py"))


RUNTIMES = [
    *map(python_runtime, python.VERSIONS),
    Runtime("Go", go.split, go.HEAVY, go.LIGHT, 60, go.stress, ARCHES),
    Runtime(".NET", managed.dotnet_split, "Split.Heavy", "Split.Light", 60, managed.dotnet_stress),
    Runtime("Node", managed.node_split, "heavy", "light", 50, managed.node_stress),
]
