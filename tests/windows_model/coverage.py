"""Shows that the tests execute the code that only Windows takes.

Usage: coverage.py compile FOLDER COMPILER ARGUMENT...   in place of the compiler
       coverage.py report FOLDER                         exits with 1 if a place was not reached

A source is compiled with its `capabilities` fixed as Windows has them, and again as Wine has them.
What the compiler keeps only for Windows must be executed. So must each line that reads a
capability, and each with the comment "Windows only", which marks a path that the data decides.
Each such place gets an instruction that sets a byte in FOLDER/hits, which the model maps.
"""

import re
import subprocess
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
HITS_ADDRESS, HITS_BYTES = 0x5e000000, 1 << 24  # as in main.c
CAPABILITY = re.compile(r"\bcapabilities\.(\w+)")
MARK = re.compile(rf"{CAPABILITY.pattern}|/\*.*Windows only")
ANY_COLUMN = 0


class Place(NamedTuple):
    line: int
    column: int


def capabilities() -> tuple[set[str], set[str]]:
    """The ones that Wine has, and the ones that Windows has."""
    header = (ROOT / "win/capabilities.h").read_text()
    bodies = re.findall(r"return \(struct capabilities\)\{(.*?)\}", header, re.S)
    wine, windows = (set(re.findall(r"\.(\w+) = true", body)) for body in bodies)
    return wine, windows


def assembly(command: Sequence[str], source: Path, text: str, level: str) -> list[str]:
    return subprocess.run(
        [*command, level, "-g", "-gno-variable-location-views", "-w", "-S", "-o", "-", "-xc", "-"],
        input=f'#line 1 "{source}"\n{text}', stdout=subprocess.PIPE, text=True,
        check=True).stdout.splitlines()


def located(lines: Sequence[str], source: Path) -> Iterator[tuple[str, Place | None]]:
    """Each line of assembly, with the place in `source` whose code starts there."""
    numbers = set()
    for line in lines:
        words = line.split()
        if words[:1] == [".file"] and words[-1] == f'"{source}"':
            numbers.add(words[1])
        is_ours = words[:1] == [".loc"] and words[1] in numbers
        yield line, Place(int(words[2]), int(words[3])) if is_ours else None


def places_kept(command: Sequence[str], source: Path, present: set[str]) -> set[Place]:
    text = CAPABILITY.sub(lambda use: str(int(use[1] in present)).ljust(len(use[0])),
                          source.read_text())
    return {place for _, place in located(assembly(command, source, text, "-O1"), source) if place}


def offset(name: str) -> int:
    return zlib.crc32(name.encode()) % HITS_BYTES


def compile_with_probes(folder: Path, command: Sequence[str], source: Path, output: str) -> None:
    text = source.read_text()
    on_wine, on_windows = (places_kept(command, source, present) for present in capabilities())
    # The code for an operand counts as its operator's, which may end the line before.
    rows = text.splitlines()
    marked = {number - rows[number - 2].endswith(("&&", "||"))
              for number, row in enumerate(rows, 1) if MARK.search(row)}
    wanted = on_windows - on_wine | {Place(number, ANY_COLUMN) for number in marked}
    lines, names = [], set()
    for line, place in located(assembly(command, source, text, "-Og"), source):
        lines.append(line)
        for probe in wanted & {place, Place(place.line, ANY_COLUMN)} if place else ():
            name = f"{source.relative_to(ROOT)}:{probe.line}:{probe.column}"
            names.add(name)
            lines.append(f"\tmovb $1, {HITS_ADDRESS + offset(name)}")  # it changes no flag
    subprocess.run([command[0], "-c", "-o", output, "-xassembler", "-"],
                   input="\n".join(lines) + "\n", text=True, check=True)
    (folder / f"{output.replace('/', '-')}.places").write_text("\n".join(names))


def compile_one(folder: Path, words: list[str]) -> int:
    """The ordinary compilation comes first, for the list of dependencies that make expects."""
    status = subprocess.run(words).returncode
    source = Path(words[-1]).resolve()
    if status or "-c" not in words or source.suffix != ".c" or not MARK.search(source.read_text()):
        return status
    command = [word for before, word in zip(["", *words], words[:-1])
               if not word.startswith("-M") and word not in ("-c", "-o")
               and before not in ("-MT", "-MF", "-o")]
    compile_with_probes(folder, command, source, words[words.index("-o") + 1])
    return 0


def report(folder: Path) -> int:
    names = {name for path in folder.glob("*.places") for name in path.read_text().split()}
    hits = (folder / "hits").read_bytes().ljust(HITS_BYTES, b"\0")
    missed = sorted(name for name in names if not hits[offset(name)])
    for name in missed:
        file, line, _ = name.split(":")
        code = (ROOT / file).read_text().splitlines()[int(line) - 1]
        print(f"{name}: not executed: {code.strip()}")
    print(f"{len(names) - len(missed)} of {len(names)} places that depend on Windows were executed")
    return 1 if missed or not names else 0


if __name__ == "__main__":
    place_of_files = Path(sys.argv[2])
    sys.exit(compile_one(place_of_files, sys.argv[3:]) if sys.argv[1] == "compile"
             else report(place_of_files))
