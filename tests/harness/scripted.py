"""Writes recordings of a real exe whose every figure is chosen by the test."""

import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.process import windows_path
from harness.workspace import Workspace

BLOCK_BYTES = 65536
SAMPLE_NS = 10**7
MODULE, THREAD, FRAME, TALLY, ARC, IMPORT, PHASE = range(1, 8)
BUILD_ID, PROCESS, INTERVAL, COUNTER, COUNTER_VALUE = range(9, 14)
KERNEL, KERNEL_TALLY = 14, 15
BACKTRACE_FRAME, BACKTRACE_THREAD, HEAP, HEAP_SITE, HEAP_TALLY, HEAP_LEVEL = range(32, 38)
HEAP_CELL, HEAP_FREES = 38, 39
LOCKS, LOCK, LOCK_TALLY, LOCK_INTERVAL = range(40, 44)
IO, FILE, IO_TALLY = range(56, 59)
MEMORY, COMMIT, DECOMMIT = range(64, 67)
NAMED_FUNCTION = 72
RUN, FURTHER_RUN, GROUP, WAIT, FURTHER_WAIT = range(5)
WAITING, CUT, SHUT_DOWN, LATE = 1, 2, 16, 128
DLL_BYTES = 1 << 24  # module N, past the exe, is at (N << 32) and has no file


def code_address(function: int, line: int) -> int:
    return 0x9d << 56 | function << 28 | line


def chunk_offsets(recording: bytes) -> Iterator[int]:
    [at] = struct.unpack_from("<I", recording, 12)
    while at < len(recording):
        kind, size = struct.unpack_from("<2I", recording, at)
        if kind:
            yield at
        at += size if kind else BLOCK_BYTES - at % BLOCK_BYTES


def instructions(work: Workspace, exe: str, function: str) -> list[tuple[int, str]]:
    """What objdump makes of a function: each offset from its start, with the text."""
    symbol = function if work.target.arch == "x86_64" else "_" + function
    text = work.tool("objdump", f"--disassemble={symbol}", "--no-show-raw-insn", exe).out
    rows = re.findall(r"^ +([0-9a-f]+):\t(.*)$", text, re.M)
    return [(int(at, 16) - int(rows[0][0], 16), " ".join(words.split())) for at, words in rows]


def call_offsets(work: Workspace, exe: str, caller: str, callee: str) -> list[int]:
    """The offset in `caller` of the last byte of each call, as a frame has it."""
    return [at + 4 for at, text in instructions(work, exe, caller)
            if re.fullmatch(rf"call \w+ <_?{callee}>", text)]


def chunks(recording: bytes) -> Iterator[tuple[int, bytes]]:
    """The type of each chunk, and what follows its header."""
    for at in chunk_offsets(recording):
        kind, size = struct.unpack_from("<2I", recording, at)
        yield kind, recording[at + 32:at + size]


def records(recording: bytes, wanted: int) -> list[bytes]:
    """Those of one type, in the order of the file."""
    headers = ((at, *struct.unpack_from("<I4x2I", recording, at))
               for at in chunk_offsets(recording))
    return [recording[at + 32 + i * size:at + 32 + (i + 1) * size]
            for at, kind, size, count in headers if kind == wanted for i in range(count)]


class Script:
    """A recording at 100 Hz. Threads, frames and phases are known by the numbers returned."""

    def __init__(self, work: Workspace, exe: Path, path: str = "", anchor_rva: int = 0):
        image = exe.read_bytes()
        [pe] = struct.unpack_from("<I", image, 60)
        self.machine, stamp, size, checksum = struct.unpack_from("<4xH2xI68xI4xI", image, pe)
        is_wide = work.target.arch == "x86_64"
        [base] = struct.unpack_from("<48xQ" if is_wide else "<52xI", image, pe)
        module = struct.pack("<2I2Q32x4I", 1, 1, base, base, size, stamp, checksum, anchor_rva)
        self.records: dict[int, list[bytes]] = {
            MODULE: [module + (path or windows_path(exe)).encode() + b"\0"],
            THREAD: [], PHASE: [], FRAME: [], TALLY: [], ARC: [], IMPORT: [], BUILD_ID: [],
            PROCESS: [], INTERVAL: [], COUNTER: [], COUNTER_VALUE: []}
        symbols = (line.split() for line in work.tool("nm", exe).out.splitlines())
        self.addresses = {words[2][0 if is_wide else 1:]: int(words[0], 16)
                          for words in symbols if len(words) == 3}
        self.cpu_ns = self.end_ns = 0
        self.tallies: dict[tuple[int, ...], list[int]] = {}

    def add(self, kind: int, record: bytes) -> int:
        self.records.setdefault(kind, []).append(record)
        return len(self.records[kind])

    def module(self, path: str, flags: int = 0, stamp: int = 0) -> int:
        number = len(self.records[MODULE]) + 1
        return self.add(MODULE, struct.pack("<2I2Q32x4I", number, flags, number << 32, 1 << 28,
                                            DLL_BYTES, stamp, 0, 0) + path.encode() + b"\0")

    def process(self, command_line: str, parent: int = 0, ending: int = 1, status: int = 0) -> None:
        self.add(PROCESS, struct.pack("<3I44x2I", 1, 0, parent, ending, status)
                 + command_line.encode() + b"\0")

    def build_id(self, exe: Path) -> None:
        image = exe.read_bytes()
        guid, age = struct.unpack_from("<16sI", image, image.index(b"RSDS") + 4)
        self.add(BUILD_ID, struct.pack("<2I16sx", 1, age, guid))

    def thread(self, system_id: int, name: bytes = b"") -> int:
        number = len(self.records[THREAD]) + 1
        return self.add(THREAD, struct.pack("<2I16x104s", number, system_id, name))

    def phase(self, name: bytes, parent: int = 0) -> int:
        return self.add(PHASE, struct.pack("<2I104s", len(self.records[PHASE]) + 1, parent, name))

    def named_function(self, name: str, file: str = "", first_line: int = 0,
                       is_library: bool = False, language: str = "[Script]") -> int:
        number = len(self.records.get(NAMED_FUNCTION, [])) + 1
        return self.add(NAMED_FUNCTION, struct.pack("<3I4x", number, is_library, first_line)
                        + f"{name}\0{file}\0{language}\0".encode())

    def frame(self, function: str, caller: int = 0, offset: int = 1) -> int:
        return self.add(FRAME, struct.pack("<2IQ", caller, 1, self.addresses[function] + offset))

    def frame_in(self, module: int, rva: int, caller: int = 0) -> int:
        return self.add(FRAME, struct.pack("<2IQ", caller, module, (module << 32) + rva))

    def stack(self, functions: Sequence[str]) -> int:
        frame = 0
        for function in functions:
            frame = self.frame(function, frame)
        return frame

    def samples(self, count: int, frame: int, thread: int = 1, phase: int = 0,
                flags: int = 0, each_ns: int = SAMPLE_NS) -> None:
        ns = count * each_ns
        self.cpu_ns += ns
        self.add(TALLY, struct.pack("<4I3Q", thread, frame, phase, flags, count, ns, ns))

    def interval(self, start_ms: int, length_ms: int, frame: int, kind: int = RUN, thread: int = 1,
                 phase: int = 0, error_ms: int = 10, flags: int = 0, queued_ms: int = 0) -> None:
        """Samples with their place on the time axis. A wait takes no CPU time, nor does the part
        for which a stack's only interval queued for a core."""
        is_wait = kind >= WAIT
        key = thread, frame, phase, flags | (WAITING if is_wait else 0)
        if key not in self.tallies:
            self.tallies[key] = [self.add(TALLY, b""), 0]
        self.tallies[key][1] += length_ms * 10**6
        number, ns = self.tallies[key]
        self.records[TALLY][number - 1] = struct.pack(
            "<4I3Q", *key, ns // SAMPLE_NS, 0 if is_wait else ns - queued_ms * 10**6, ns)
        self.add(INTERVAL, struct.pack("<4I", number | kind << 25, start_ms * 10, length_ms * 10,
                                       (error_ms if is_wait else length_ms) * 1000))
        self.cpu_ns += 0 if is_wait else (length_ms - queued_ms) * 10**6
        self.end_ns = max(self.end_ns, (start_ms + length_ms) * 10**6)

    def counter(self, name: bytes, values_by_ms: dict[int, int]) -> None:
        number = len(self.records[COUNTER]) + 1
        self.add(COUNTER, struct.pack("<I4x104s", number, name))
        for moment_ms, value in values_by_ms.items():
            self.add(COUNTER_VALUE, struct.pack("<I4x2Q", number, moment_ms * 10**6, value))

    def calls(self, count: int, caller: str, callee: str, offset: int = 2) -> None:
        ends = self.addresses[caller] + offset, self.addresses[callee] + 1
        self.add(ARC, struct.pack("<3Q2HI", *ends, count, 1, 1, 0))

    def dll_calls(self, count: int, caller: str, module: int, rva: int, names: bytes) -> None:
        """`names` are the DLL's and the function's, with a zero between them."""
        number, target = len(self.records[IMPORT]) + 1, (module << 32) + rva
        self.add(IMPORT, struct.pack("<2IQ", number, module, target) + names + b"\0")
        self.add(ARC, struct.pack("<3Q2HI", self.addresses[caller] + 2, number, count, 1, 0,
                                  number))

    def backtrace(self, functions: Sequence[str]) -> int:
        frame = 0
        for function in functions:
            number = len(self.records.get(BACKTRACE_FRAME, [])) + 1
            frame = self.add(BACKTRACE_FRAME, struct.pack("<3I4xQ", number, frame, 1,
                                                          self.addresses[function] + 1))
        self.records[BACKTRACE_THREAD] = [struct.pack("<3I4xQ", 1, 1, 0, 0)]
        return frame

    def allocations(self, count: int, size: int, samples: dict[int, int], lost: int = 0) -> None:
        """One site, and the estimated count at each backtrace. None was freed."""
        self.records[HEAP] = [struct.pack("<I4x6Q", 1, count * size, count * size, 1, *[lost] * 3)]
        site = len(self.records.get(HEAP_SITE, [])) + 1
        self.add(HEAP_SITE, struct.pack("<2IQ2I2Q", 1, 0, site, 0, site, count, count * size))
        for frame, blocks in samples.items():
            self.add(HEAP_TALLY, struct.pack("<2I8x6Q", site, frame, *[blocks, blocks * size] * 2,
                                             0, 0))
        self.add(HEAP_LEVEL, struct.pack("<3Q", site, count * size, count * size))

    def heap_times(self, frame: int, blocks: int, size: int) -> None:
        """Two cells, of a second each. In the second, blocks of the latest site are freed."""
        for cell in range(2):
            self.add(HEAP_CELL, struct.pack("<I4x3Q", cell, cell * 10**9, (cell + 1) * 10**9, size))
        self.add(HEAP_FREES, struct.pack("<5I4x2Q", len(self.records[HEAP_SITE]), frame, 0, 0, 1,
                                         blocks, blocks * size))

    def contention(self, address: int, waiter: int, holder: int, ns: int, lost: int = 0) -> None:
        self.records[LOCKS] = [struct.pack("<Q", lost)]
        lock = len(self.records.get(LOCK, [])) + 1
        self.add(LOCK, struct.pack("<3I4xQ", lock, lock, address in self.addresses.values(),
                                   address))
        for frame, flags in (waiter, 0), (holder, 1 << 16):
            self.add(LOCK_TALLY, struct.pack("<5I4x4Q", 1, frame, 0, flags, lock, 1, ns, ns, 0))

    def lock_interval(self, frame: int, flags: int, start_ns: int, end_ns: int) -> None:
        """One wait or hold of the latest lock."""
        self.add(LOCK_INTERVAL, struct.pack("<5I4x5Q", 1, frame, 0, flags, len(self.records[LOCK]),
                                            start_ns, end_ns, 1, *[end_ns - start_ns] * 2))

    def write(self, path: Path, late_rounds: int = 0, process_id: int = 8,
              top_rate_hz: int = 0) -> None:
        """With `top_rate_hz`, the sampler chose that rate, and later fell to 100 Hz."""
        body = b""
        for kind, records in self.records.items():
            if records:
                size = -(-max(map(len, records)) // 8) * 8
                data = b"".join(record.ljust(size, b"\0") for record in records)
                data += bytes(-len(data) % 32)
                body += struct.pack("<4I16x", kind, 32 + len(data), size, len(records)) + data
        blocks = -(-(256 + len(body)) // BLOCK_BYTES)
        elapsed_ns, flags = (self.end_ns, 77) if self.end_ns else (self.cpu_ns, 13)
        header = struct.pack("<8s8I8x4Q40xQ80xI", b"TICKPROF", 1, 256, blocks, flags, self.machine,
                             process_id, 100, 1, elapsed_ns, self.cpu_ns, 0,
                             elapsed_ns // SAMPLE_NS, late_rounds, top_rate_hz)
        path.write_bytes((header.ljust(256, b"\0") + body).ljust(blocks * BLOCK_BYTES, b"\0"))
