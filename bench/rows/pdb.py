"""How long it takes to name addresses from OpenSSL's PDB, beside llvm-symbolizer."""

import struct
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from harness.real import REAL, copy_for_llvm
from harness.scripted import FRAME, MODULE, records
from harness.workspace import Workspace
from measure import Bench, Row, over
from naming import TARGET, Command, commands, seconds, spread_rows

ADDRESSES = 100_000
SYMBOLIZER = "llvm-symbolizer-19"  # earlier ones misplace inlined code
LIBRARY = REAL / "Library/bin/libcrypto-3-x64.dll"


def sampled_rvas(recording: bytes) -> list[int]:
    [(number, base)] = [struct.unpack_from("<I4xQ", module) for module in records(recording, MODULE)
                        if LIBRARY.name.encode() in module]
    frames = (struct.unpack_from("<4xIQ", frame) for frame in records(recording, FRAME))
    return sorted({address - base for module, address in frames if module == number})


def after_a_run(work: Workspace, command: Command, copy: Path) -> tuple[float, float]:
    """The seconds from the program's last output, which it flushes as it exits, to the end of the
    command; and those of llvm-symbolizer for the library's addresses in that recording."""
    words = [*command, "run", LIBRARY.with_name("openssl.exe"), "speed", "-seconds", 1, "ecdsap256"]
    with subprocess.Popen([str(word) for word in words], cwd=work.folder, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        last_output = max(time.perf_counter() for _ in process.stdout)
        assert process.wait() == 0
    ours = time.perf_counter() - last_output
    rvas = sampled_rvas((work.folder / "gmon.out.tick").read_bytes())
    return ours, seconds(work, [[SYMBOLIZER, "--relative-address", "--obj", copy]], rvas)


def rows(bench: Bench) -> Iterator[Row]:
    work = bench.work
    if work.target.arch != "x86_64" or not LIBRARY.exists():
        return
    copy = copy_for_llvm(LIBRARY, work.folder)
    runs = bench.interleave(commands(work), lambda command: after_a_run(work, command, copy),
                            rounds=3)
    for suffix, results in runs.items():
        ours, llvm = zip(*results)
        name = f"openssl speed: from its end to the summary{suffix}"
        yield Row(f"{name}, s", ours)
        yield Row(f"{name}, llvm-symbolizer's as 1", over(ours, llvm), most=TARGET)
    yield from spread_rows(bench, "OpenSSL's PDB", copy, ADDRESSES, SYMBOLIZER, {})
