"""Usage: seeds.py FOLDER. Writes each fuzzer's first inputs to FOLDER/seeds, the same each time."""

import gzip
import random
import re
import shutil
import struct
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.bundles import bundle
from harness.invented_waits import START, SUMMED, WAIT_SPAN, WAITS
from harness.pdb_files import link_with_lld, read_streams, write_streams
from harness.process import run
from harness.scripted import (COMMIT, DECOMMIT, FILE, IO, IO_TALLY, KERNEL, KERNEL_TALLY, MEMORY,
                              Script, code_address)
from harness.target import Target
from harness.workspace import Workspace, source_path

HERE = Path(__file__).resolve().parent
BASE, STACK, STACK_BYTES = 0x400000, 0x20000, 512  # as in unwind.c
GENERATED = 0x900000  # likewise
WAITING, CUT, OVERHEAD = 1, 2, 4


def link(work: Workspace, name: str, *flags: str | Path, source: str = "seed_code.c") -> bytes:
    """Laid out on disk as in memory. With no start-up code, nearly every byte counts."""
    entry = "_start" if work.target.arch == "i686" else "start"
    work.tool("gcc", "-O2", "-w", "-nostdlib", "-o", name, HERE / source, *flags,
              "-lkernel32", "-luser32", "-lgcc",
              f"-Wl,-e,{entry},--no-insert-timestamp,--image-base,{BASE:#x}",
              "-Wl,--section-alignment,128,--file-alignment,128")
    return (work.folder / name).read_bytes()


def recordings(work: Workspace) -> Iterator[bytes]:
    link(work, "program.exe", "-Wl,-S")
    script = Script(work, work.folder / "program.exe", "C:\\program.exe", anchor_rva=0x500)
    main, worker = script.thread(36, b"main"), script.thread(40, b"worker")
    outer = script.phase(b"eval")
    inner = script.phase(b"gc", outer)
    system = script.module("C:\\windows\\ntdll.dll", flags=2)
    dlls = [script.module(f"C:\\{i}\\w\u00e9<rk.dll", stamp=i // 2) for i in range(3)]
    site = script.stack(["start", "recurses", "saves_many", "recurses"])
    script.samples(30, site, main, inner)
    script.samples(70000, script.stack(["saves_many"]), worker, outer, CUT)
    script.samples(2, site, flags=OVERHEAD)
    script.samples(1, 0)
    script.samples(9, script.frame_in(system, 16, site), worker, inner, WAITING)
    for dll in dlls:
        script.samples(5, script.frame_in(dll, 32, script.frame_in(0, 5, site)))
    for name, source, is_library in ("<f>", "C:\\a.py", False), ("<f>", "b", True), ("", "", False):
        address = code_address(script.named_function(name, source, 2, is_library), 3)
        script.samples(4, script.frame_in(0, address, site))
    for kind in range(5):
        script.interval(400 * kind, 400, site, kind, worker, inner)
    script.counter(b"jobs", {0: 1, 700: 1 << 63})
    traces = [script.backtrace(["start", name]) for name in ("recurses", "saves_many")]
    script.allocations(1 << 34, 24, {traces[0]: 5, traces[1]: 1 << 33}, lost=2)
    script.heap_times(traces[0], 3, 24)
    for address in script.addresses["start"], 0x44:
        script.contention(address, traces[0], traces[1], 10**9)
        script.lock_interval(traces[1], 1 << 16, 0, 10**9)
    script.add(WAITS, struct.pack("<4Q", 10**6, 1, 1, 1))
    script.add(START, struct.pack("<6IQ", 1, traces[0], 0, 1, 40, 0, 10**6))
    for outcome in range(1, 7):
        start = outcome * 3 * 10**8
        script.add(WAIT_SPAN, struct.pack(
            "<4I2H5I4Q", 1, traces[0], 0, SUMMED * (outcome % 2), outcome, outcome, 0, 0, traces[1],
            40, 9, start, start + 10**8, 10**7, start + 10**7))
    script.add(MEMORY, struct.pack("<I4x4Q", 3, 4096, 8192, 1, 1 << 35))
    for commit in 1, 2:
        script.add(COMMIT, struct.pack("<4IQI4x3Q", 1, traces[0], 0, 0, commit, commit,
                                       commit * 10**8, 3 * 10**8, 8192))
        script.add(DECOMMIT, struct.pack("<I4x4Q", commit, 0, 10**8, 10**9, commit * 8000))
    script.add(KERNEL, struct.pack("<2Q", 98304, 10**7))
    for tally in 1, 1, 2:
        script.add(KERNEL_TALLY, struct.pack("<I4xQ", tally, 10**8))
    script.add(IO, struct.pack("<Q", 2))
    for file, same_as, path in (16, 17, "C:\\A~1"), (17, 0, "C:\\\u00e9 <b>"), (18, 0, ""):
        script.add(FILE, struct.pack("<2I", file, same_as) + path.encode().ljust(16, b"\0"))
    for operation, file in enumerate((16, 17, 18, 2, 3), 1):
        script.add(IO_TALLY, struct.pack("<6I6Q", 1, traces[0], 0, 0, file, operation, 9, 1,
                                         1 << 33, 10**6, file == 3, file == 18))
    script.calls(1 << 33, "start", "recurses")
    for module, names in (system, b"NTDLL.dll\0NtWait"), (dlls[0], b"api.dll\0#7"), (
            dlls[2], b"ntdll.dll\0_ZN1a1bIiEEvT_"):
        script.dll_calls(3, "recurses", module, 16, names)
    script.process('"C:\\a b\\program.exe" -o \u00e9', parent=4, ending=2, status=0xC0000005)
    script.write(work.folder / "seed.tick")
    packed = gzip.decompress((HERE.parent / "recordings" / "packed.tick.gz").read_bytes())
    dice = random.Random(1)
    # recording.c takes its choices from the header's dice_seed.
    for data in [(work.folder / "seed.tick").read_bytes()] * 120 + [packed] * 60:
        whole = data.rstrip(b"\0") + bytes(64)
        yield whole[:36] + dice.randbytes(4) + whole[40:]
    seed = (work.folder / "seed.tick").read_bytes()
    for runs in [[seed, seed]], [[seed], [seed], [seed]]:
        for _ in range(20):
            yield bundle(runs) + dice.randbytes(4)


def scenes(image: bytes, word_bytes: int, listing: str) -> Iterator[bytes]:
    """Stops at every third instruction, on a stack of return addresses and frame pointers."""
    lines = re.findall(r"^ +([0-9a-f]+):\t[^\t]+\t(\w+)", listing, re.MULTILINE)
    returns = [int(after[0], 16) for line, after in zip(lines, lines[1:]) if "call" in line[1]]
    stubs = [int(found, 16) for found in re.findall(r"^(\w+) <stub_out>", listing, re.MULTILINE)]
    code = [int(address, 16) for address, name in lines if name != "nop"]
    dice = random.Random(1)
    for pc in code[::3] + [address for address in code if stubs and abs(address - stubs[0]) < 32]:
        words = [dice.choice(returns + stubs) if dice.random() < 0.7
                 else STACK + at + word_bytes * dice.randrange(1, 9)
                 for at in range(0, STACK_BYTES, word_bytes)]
        words[-1] = 0xc763173f  # Cygwin's mark
        notes = [value for slot in (40, 20, 10, 5)
                 for value in (STACK + 4 * slot, words[slot], STACK + 4 * slot + 16)]
        registers = [STACK + 32] * 4 + [STACK] + [STACK + 32] * 11
        yield (struct.pack("<29I2BH", pc, *registers, *notes, dice.randrange(5), dice.randrange(3),
                           STACK_BYTES)
               + b"".join(word.to_bytes(word_bytes, "little") for word in words) + image)


def generated_scenes(image: bytes, listing: str) -> Iterator[bytes]:
    """The same code outside its module, under a table, or with any function as callback."""
    header = struct.unpack_from("<I", image, 60)[0]
    table, size = struct.unpack_from("<2I", image, header + 160)
    head = GENERATED + len(image)
    starts = [begin for begin, _, _ in struct.iter_unpack("<3I", image[table:table + size])]
    for i, scene in enumerate(scenes(image, 8, listing)):
        pc = struct.unpack_from("<I", scene)[0] - BASE + GENERATED
        yield (struct.pack("<I", pc) + scene[4:]
               + struct.pack("<12Q2I", head + 16, head + 16, head, head, GENERATED + table, 0,
                             GENERATED, head, GENERATED, GENERATED + starts[i % len(starts)],
                             GENERATED + table, 0, i % 4, size // 12))


def libraries(work: Workspace) -> Iterator[bytes]:
    small = work.folder / "small.def"
    small.write_text("LIBRARY a_long_library_name.dll\nEXPORTS\nf@8\ng @3 NONAME\nv DATA\nh == g\n")
    work.tool("dlltool", "-D", "a.dll", "-d", small, "-l", "gnu.a", "-t", "tmp")
    machine = "i386" if work.target.arch == "i686" else "i386:x86-64"
    run(["llvm-dlltool", "-m", machine, "-k", "-d", small, "-l", "short.a"], work.folder)
    work.tool("gcc", "-c", "-w", "-Os", "-o", "code.o", HERE / "seed_code.c")
    shutil.copy(work.folder / "short.a", work.folder / "mixed.a")
    run(["llvm-ar", "q", "mixed.a", "code.o"], work.folder)
    for name in "ld.a", "gnu.a", "short.a", "mixed.a":
        yield (work.folder / name).read_bytes()


def pdbs(work: Workspace) -> Iterator[bytes]:
    """lld's and GNU ld's, in small blocks so that most bytes count."""
    link_with_lld(work, source_path("scoped_names.cpp"), "-std=c++17", "-g", "-gcodeview")
    for name in "app.pdb", "late.pdb":
        yield write_streams(read_streams((work.folder / name).read_bytes()))


def write(folder: Path, arch: str, inputs: Iterable[bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (folder / f"{arch}-{number}").write_bytes(data)


def main(folder: Path) -> None:
    seeds = folder / "seeds"
    for arch, word_bytes in ("i686", 4), ("x86_64", 8):
        work = Workspace(Target(arch, folder, folder), folder)
        exports = HERE / "seed_library.def"
        dll = link(work, "seed.dll", "-shared", "-s", exports, "-Wl,--out-implib,ld.a")
        write(seeds / "implib", arch, [dll, *libraries(work)])
        (folder / "late.def").write_text("LIBRARY user32.dll\nEXPORTS\nMessageBeep"
                                         + ("@4" if arch == "i686" else ""))
        work.tool("dlltool", "-d", "late.def", "-y", "late.a", "-t", "tmp")
        late = link(work, "late.dll", "-shared", "-s", exports, "late.a", "-lmingwex", "-lmsvcrt",
                    "-Wl,--pdb=late.pdb")
        write(seeds / "pe", arch, [dll, late, late + (folder / "late.pdb").read_bytes(),
                                   link(work, "go.exe", "-s", source="seed_go.c")])
        write(seeds / "pdb", arch, pdbs(work))
        image = link(work, "walked.dll", "-shared", "-Wl,-S", exports)
        listing = work.tool("objdump", "-d", "-w", "walked.dll").out
        write(seeds / "unwind", arch, scenes(image[:len(dll)], word_bytes, listing))
        if arch == "x86_64":
            write(seeds / "unwind", "generated", generated_scenes(image[:len(dll)], listing))
    write(seeds / "recording", "x86_64", recordings(work))
    write(seeds / "settings", "any", (value.encode() for value in (
        "1000", " 'Registered' ", '"off"', "none", "app,GetProcAddress; 'C:\\a b\\zlib1.dll',all",
        "\\\\?\\C:\\profiles\\\u4f5c\U0001f600\"")))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
