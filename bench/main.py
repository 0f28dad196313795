"""Measures each group in rows/ and prints one table. Exits with 1 if a target is missed."""

import argparse
import importlib
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from harness.target import ARCHES, Target
from harness.workspace import Workspace
from measure import Bench, Row

GROUPS = sorted(path.stem for path in Path(__file__).with_name("rows").glob("[!_]*.py"))
ROUNDS = 7


def spread(values: Sequence[float]) -> str:
    if not values:
        return ""
    places = 2 if abs(median(values)) < 10 else 1 if abs(median(values)) < 100 else 0
    middle, least, most = (f"{value:.{places}f}"
                           for value in (median(values), min(values), max(values)))
    return middle if least == most else f"{middle} ({least} to {most})"


def cells(row: Row, arch: str, is_first: bool) -> list[str]:
    ours = spread(row.ours)
    return [row.name[0].upper() + row.name[1:] if is_first else "", arch, spread(row.plain),
            spread(row.stock), ours if row.met else f"**{ours}**",
            f"at least {row.least:g}" if row.least else "" if row.most is None else f"{row.most:g}"]


def print_table(figures: Sequence[dict[str, Row]]) -> None:
    lines = [["Figure", "", "Unprofiled", "Stock `-pg`", "tickprof", "Target, at most"]]
    lines += [cells(row, arch, i == 0)
              for figure in figures for i, (arch, row) in enumerate(figure.items())]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("install", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", action="append", choices=GROUPS)
    parser.add_argument("--arch", action="append", choices=ARCHES)
    parser.add_argument("--smoke", action="store_true", help="one short round: not for figures")
    options = parser.parse_args()
    rounds, scale = (1, 0.02) if options.smoke else (ROUNDS, 1.0)
    figures: dict[str, dict[str, Row]] = {}
    try:
        for group in options.only or GROUPS:
            for arch in options.arch or ARCHES:
                print(f"bench: {group} on {arch}", file=sys.stderr)
                with tempfile.TemporaryDirectory() as folder:
                    target = Target(arch, options.install, Path(folder, "cache"))
                    bench = Bench(Workspace(target, Path(folder)), rounds, scale)
                    for row in importlib.import_module(f"rows.{group}").rows(bench):
                        figures.setdefault(row.name, {})[arch] = row
    finally:
        print("The median (least to most) of interleaved rounds; bold misses its target.\n")
        print_table(list(figures.values()))
    all_met = all(row.met for figure in figures.values() for row in figure.values())
    return 0 if all_met or options.smoke else 1


if __name__ == "__main__":
    sys.exit(main())
