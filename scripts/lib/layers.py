"""Checks every #include "..." against the layer table, and for cycles. Usage: layers.py ROOT

The table is under "## Layout" in docs/internals/architecture.md. A row's first cell is a folder,
and its last cell lists the folders that it may include, along with all that those may include.

A module is a header with the .c and .S files of the same stem. A source file with no header of its
own belongs to the first header that it includes, if that is in its folder.
"""

import graphlib
import os
import posixpath
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

TABLE = "docs/internals/architecture.md"
OPEN_TO_ALL = {"base/", "include/"}
NOT_THE_PRODUCT = {"bench", "build", "examples", "scripts", "tests"}
SUFFIXES = (".c", ".h", ".S", ".inc")

Table = dict[str, set[str]]


@dataclass(frozen=True)
class Include:
    """Both paths are from the root."""

    file: str
    line: int
    header: str

    def __str__(self) -> str:
        return f'{self.file}:{self.line}: includes "{self.header}"'


def folder_of(path: str) -> str:
    return (posixpath.dirname(path) or ".") + "/"


def read_table(root: Path) -> Table:
    text = (root / TABLE).read_text(encoding="utf-8") if (root / TABLE).exists() else ""
    section = text.partition("## Layout\n")[2].partition("\n## ")[0]
    return {folder: set(re.findall(r"`([^`]+)`", last_cell)) for folder, last_cell
            in re.findall(r"^\| *`([^`]+/)` *\|(?:.*\|)?([^|\n]*)\| *$", section, re.MULTILINE)}


def find_sources(root: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(root):
        here = Path(folder).relative_to(root)
        subfolders[:] = [name for name in subfolders if not name.startswith(".")
                         and (here / name).as_posix() not in NOT_THE_PRODUCT]
        yield from ((here / name).as_posix() for name in names if name.endswith(SUFFIXES))


def read_includes(root: Path, file: str) -> Iterator[Include]:
    """Searches as the compiler does. A generated header counts only if its folder is given."""
    text = (root / file).read_text(encoding="utf-8", errors="replace")
    for number, line in enumerate(text.split("\n"), 1):
        if match := re.match(r'\s*#\s*include\s*"([^"]+)"', line):
            name = match[1]
            paths = (posixpath.normpath(base + name) for base in (folder_of(file), "", "include/"))
            header = next((path for path in paths if (root / path).is_file()), name)
            if "/" in header:
                yield Include(file, number, header)


def allowed_folders(table: Table, folder: str) -> set[str]:
    reached: set[str] = set()
    pending = {folder}
    while pending:
        reached |= pending
        pending = {lower for upper in pending for lower in table.get(upper, ())} - reached
    return reached | OPEN_TO_ALL


def check_layers(table: Table, sources: dict[str, list[Include]]) -> Iterator[str]:
    for folder, file in {folder_of(file): file for file in reversed(sources)}.items():
        if folder not in table:
            yield f"{file}: {folder} is not in the layer table; add a row for it in {TABLE}"
    for folder, lower in table.items():
        for name in sorted(lower - table.keys()):
            yield f"{TABLE}: the row of {folder} names {name}, which has no row; correct the name"
    for file, includes in sources.items():
        folder = folder_of(file)
        allowed = allowed_folders(table, folder)
        for include in includes:
            if folder in table and folder_of(include.header) not in allowed:
                yield (f"{include}, but {folder} may not include {folder_of(include.header)}; move "
                       f"what they share to a lower layer, or change the layer table in {TABLE}")


def module_of(path: str, sources: dict[str, list[Include]]) -> str:
    header = posixpath.splitext(path)[0] + ".h"
    if not path.endswith((".c", ".S")):
        return path
    if header in sources:
        return header
    first = next((include.header for include in sources.get(path, ())), "")
    return first if first.endswith(".h") and folder_of(first) == folder_of(path) else path


def check_cycles(kind: str, includes: list[Include],
                 node_of: Callable[[str], str]) -> Iterator[str]:
    edges: dict[str, dict[str, Include]] = {}
    for include in includes:
        user, used = node_of(include.file), node_of(include.header)
        if user != used:
            edges.setdefault(user, {}).setdefault(used, include)
    while True:
        try:
            graphlib.TopologicalSorter(edges).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
        steps = ""
        for user, used in zip(cycle, cycle[1:]):
            include = edges[user].pop(used)  # so that the next search finds another cycle
            steps += f"\n    {include}"
            if not include.file.startswith(user.removesuffix("h")):
                steps += f" (and is part of {user}, its first include)"
        yield (f"a cycle of {kind}: {' -> '.join(cycle)}; remove one of these includes, by moving "
               f"what is shared below them all or by passing it in:{steps}")


def check(root: Path) -> Iterator[str]:
    table = read_table(root)
    if not table:
        yield f'{TABLE}: there is no layer table under "## Layout"; give each source folder a row'
        return
    sources = {file: list(read_includes(root, file)) for file in sorted(find_sources(root))}
    includes = [include for of_file in sources.values() for include in of_file]
    yield from check_layers(table, sources)
    yield from check_cycles("folders", includes, folder_of)
    yield from check_cycles("modules", includes, lambda path: module_of(path, sources))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: layers.py ROOT")
    sys.exit("\n".join(check(Path(sys.argv[1]))) or 0)
