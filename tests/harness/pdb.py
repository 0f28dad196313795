"""Compares the names that tickprof takes from a PDB with LLVM's."""

import ntpath
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from harness.chunks import records_by_type
from harness.dwarf import Frame, as_input, code_addresses, parse
from harness.pdb_files import words
from harness.process import Argument, run
from harness.real import copy_for_llvm
from harness.scripted import FRAME, Script
from harness.tools import need_programs
from harness.workspace import Workspace

# Versions before 15 give inlined code the line of a neighbouring instruction.
SYMBOLIZER, PDBUTIL = "llvm-symbolizer-19", "llvm-pdbutil-19"
PACKED_NAMES = 16
NO_LINES = 0, 0xfeefee, 0xf00f00
Chains = dict[int, list[Frame]]  # by RVA, outermost first


def link_base(work: Workspace, module: Path) -> int:
    found = re.search(r"ImageBase\s+(\w+)", work.tool("objdump", "-p", module).out)
    assert found
    return int(found[1], 16)


def code_rvas(work: Workspace, module: Path, most: int) -> list[int]:
    base = link_base(work, module)
    return [address - base for address in code_addresses(module, most)]


def record(work: Workspace, module: Path, rvas: Sequence[int]) -> None:
    """Writes gmon.out.tick, with a sample at each address."""
    script, base = Script(work, module), link_base(work, module)
    script.thread(1)
    for rva in rvas:
        script.samples(1, script.add(FRAME, struct.pack("<2IQ", 0, 1, base + rva)))
    script.write(work.folder / "gmon.out.tick")


def plain(name: str, file: str, line: int) -> Frame:
    return Frame(name, "", 0) if line in NO_LINES else Frame(name, ntpath.normpath(file).lower(),
                                                             line)


def ours(work: Workspace, module: Path, rvas: Sequence[int],
         command: Callable[..., object] | None = None) -> Chains:
    """What `tickprof pack` saves, which every view is made from."""
    record(work, module, rvas)
    (command or work.tickprof)("pack")
    [names] = records_by_type((work.folder / "gmon.out.tick").read_bytes())[PACKED_NAMES]
    tables = [[names[at + i * size:at + (i + 1) * size] for i in range(count)]
              for at, count, size in struct.iter_unpack("<3I", names[40:136])]
    strings = ["", *b"".join(tables[6]).decode().split("\0")]
    chains: list[list[Frame]] = [[]]
    for outer, function, file, line in map(words, tables[2]):
        name = strings[words(tables[1][function - 1])[1]]
        chains.append([*chains[outer], plain(name, strings[file], line)])
    found = {rva: chains[level] for rva, _, level, *_ in map(words, tables[3])}
    return {rva: found[rva] for rva in rvas}


def without_recursion(chain: Sequence[Frame]) -> list[Frame]:
    """tickprof has one level for a function that is inlined into itself."""
    return [frame for i, frame in enumerate(chain)
            if i + 1 == len(chain) or chain[i + 1].name != frame.name]


def symbolized(module: Path, rvas: Sequence[int]) -> Chains:
    need_programs(SYMBOLIZER)
    output = run([SYMBOLIZER, "--relative-address", "--functions=short", "--no-demangle", "--obj",
                  module], module.parent, stdin=as_input(rvas), timeout=600).out
    return {rva: [plain(frame.name.removeprefix("??"), *frame[1:]) for frame in reversed(chain)]
            for rva, chain in zip(rvas, parse(output.replace("\n\n\n", "\n\n??\n")), strict=True)}


def differences(our: Chains, their: Chains) -> list[str]:
    """LLVM gives no name to code outside a procedure, which tickprof names by its label."""
    return [f"{rva:#x}: {our[rva]} but {chain}" for rva, chain in their.items()
            if our[rva] != without_recursion(
                [chain[0]._replace(name=chain[0].name or our[rva][0].name), *chain[1:]])]


def listed_sites(pdb: Path, code_rva: int) -> Iterator[tuple[range, Frame]]:
    """Each run of inlined code as llvm-pdbutil decodes it, outer sites first."""
    def dump(*options: Argument) -> str:
        return run([PDBUTIL, "dump", *options, pdb], pdb.parent, timeout=600).out

    need_programs(PDBUTIL)
    names = dict(re.findall(r"(0x\w+) \| LF_M?FUNC_ID .*\n +name = (.*), type = ", dump("-ids")))
    starts = [{inlinee: (file, int(line)) for inlinee, line, file in re.findall(
        r"^ +(0x\w+) \| +(\d+) \| (.*) \(", text, re.M)} for text in dump("-il").split("\nMod ")]
    wanted = re.compile(r"addr = 0001:(\d+), code size|"
                        r"inlinee = (0x\w+) .*\n((?: +\w+ +[cl].*\n)*)")
    for start, text in zip(starts, re.split(r"\n *Mod ", dump("-symbols")), strict=True):
        for procedure, inlinee, annotations in wanted.findall(text):
            if procedure:
                rva = code_rva + int(procedure)
                continue
            file, first_line = start[inlinee]
            runs: list[tuple[int, str, int]] = []
            line = 0
            for row in annotations.splitlines():
                line = int(found[1]) if (found := re.search(r"line (-?\d+)", row)) else line
                if found := re.search(r"code 0x(\w+) \S+(?: code end 0x(\w+))?", row):
                    runs.append((int(found[1], 16), found[2], first_line + line))
            for i, (begin, end, line) in enumerate(runs):
                yield (range(rva + begin, rva + (int(end, 16) if end else runs[i + 1][0])),
                       plain(names[inlinee], file, line))


def check_msvc_module(work: Workspace, module: Path,
                      command: Callable[..., object] | None = None) -> None:
    """In Microsoft's inline sites, llvm-symbolizer 19 misses a run of code that has no length of
    its own, and then misplaces lines. So it is the reference for the procedure and its line, and
    for the frames that it does find; llvm-pdbutil's listing is for all inlined frames and lines."""
    rvas = code_rvas(work, module, 5000)
    our = ours(work, module, rvas, command)
    copy = copy_for_llvm(module, work.folder)
    found = symbolized(copy, rvas)
    whole = {rva: chain[:1] for rva, chain in found.items()}
    for code, frame in listed_sites(copy.with_suffix(".pdb"), rvas[0]):
        for rva in whole.keys() & code:
            whole[rva].append(frame)
    for rva, chain in found.items():
        assert [frame.name for frame in chain] == [frame.name for frame in whole[rva][:len(chain)]]
    assert not differences(our, whole)
    assert sum(chain[0].line > 0 for chain in our.values()) > 3000
    assert sum(len(chain) > 1 for chain in our.values()) > 300
