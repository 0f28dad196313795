"""Follows a page of the manual: runs the commands of its `console` blocks as a reader would."""

import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.process import WINE, Result, run
from harness.target import ROOT
from harness.workspace import Workspace

INSTALL_IN_THE_MANUAL = "C:/tickprof/x86_64-w64-mingw32"


@dataclass(frozen=True)
class Step:
    command: str
    shown: str  # the output that the page gives for it
    result: Result

    @property
    def printed(self) -> str:
        return self.result.out + self.result.err


def type_command(work: Workspace, command: str, status: int | None) -> Result:
    """Makes only the changes that docs/install.md tells a reader on Linux to make."""
    words = [word.replace(INSTALL_IN_THE_MANUAL, str(work.target.prefix))
             for word in shlex.split(command)]
    variables: dict[str, str] = {}
    while "=" in words[0]:
        name, _, variables[name] = words.pop(0).partition("=")
    if words[0] == "tickprof":
        words[0] = str(work.target.command)
    elif words[0] in ("gcc", "g++", "gprof"):
        words[0] = work.target.tool(words[0])
    elif words[0].startswith("./"):
        words[:1] = [*WINE, str(work.folder / words[0])]
    return run(words, work.folder, variables, status)


def edit_sources(folder: Path, patch: str) -> None:
    for old, new in re.findall(r"^-(.+)\n\+(.+)$", patch, re.M):
        [source] = [path for path in folder.glob("*.c*") if old in path.read_text()]
        source.write_text(source.read_text().replace(old, new))


def follow(work: Workspace, page: Path, status: int | None = 0) -> Iterator[Step]:
    """Starts from a copy of the examples, and makes the edits of each `diff` block on its way."""
    for example in (ROOT / "examples").glob("*.c*"):
        shutil.copy(example, work.folder)
    work.target.copy_compiler_dll("zlib1.dll", work.folder)
    blocks = re.findall(r"^```(console|diff)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    for kind, text in blocks:
        if kind == "diff":
            edit_sources(work.folder, text)
            continue
        for part in re.split(r"^\$ ", text, flags=re.M)[1:]:
            command, _, shown = part.partition("\n")
            yield Step(command, shown, type_command(work, command, status))
