"""The waits and starts in a recording, read as docs/internals/recording.md lays them out."""

import struct
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from harness.chunks import records_by_type
from harness.workspace import Workspace

KINDS = ["other", "time", "event", "semaphore", "mutex", "section", "srw", "condition", "address",
         "port", "thread", "process", "timer", "message", "several"]
OUTCOMES = ["unused", "unended", "unknown", "timed out", "woken", "thread ended", "process ended"]
SUMMED = 1 << 16
WAITS = {"TICKPROF_WAITS": "on"}


@dataclass(frozen=True)
class Wait:
    stack: list[str]
    kind: str
    outcome: str
    is_summed: bool
    waker_process: int
    waker_frame: int
    waker_system_id: int
    count: int
    start_ns: int
    end_ns: int
    waited_ns: int
    wake_ns: int


class RecordedWaits:
    """Stacks hold only the exe's functions, the innermost first."""

    def __init__(self, work: Workspace, exe: Path, recording: Path | str = "gmon.out.tick"):
        self.records = records_by_type((work.folder / recording).read_bytes())
        lines = [line.split() for line in work.tool("nm", "-n", exe).out.splitlines()]
        self.symbols = [(int(line[0], 16), line[2].lstrip("_").split("@")[0]) for line in lines
                        if len(line) == 3 and line[1] in "tT" and line[2][0] != "."]
        self.exe, _, self.load_base, self.link_base = next(
            fields for record in self.records[1]
            if (fields := struct.unpack_from("<2I2Q", record))[1] & 1)
        [header] = self.records[48]
        self.shortest_ns, *self.losses = struct.unpack("<4Q", header)
        self.waits = [Wait(self.stack(frame), KINDS[kind], OUTCOMES[outcome], bool(flags & SUMMED),
                           process, *rest)
                      for _, frame, _, flags, kind, outcome, process, _, *rest
                      in (struct.unpack("<4I2H5I4Q", record) for record in self.records[49])
                      if outcome]
        # The creator's stack, whether it started a process, and the new one's id.
        self.starts = [(self.stack(frame), kind == 2, system_id)
                       for _, frame, _, kind, system_id
                       in (struct.unpack_from("<5I", record) for record in self.records[50])]

    def stack(self, frame: int) -> list[str]:
        names = []
        while frame:
            frame, module, address = struct.unpack("<2IQ", self.records[3][frame - 1])
            if module == self.exe:
                at = bisect_right(self.symbols, (address - self.load_base + self.link_base, "~"))
                names.append(self.symbols[at - 1][1])
        return names

    def long_waits(self, function: str) -> list[Wait]:
        return sorted((wait for wait in self.waits if function in wait.stack
                       and not wait.is_summed and wait.waited_ns > 10**8),
                      key=lambda wait: wait.end_ns)

    def waker(self, wait: Wait) -> str:
        """The signalling function that is named for its part, or else the outcome."""
        return next((name for name in self.stack(wait.waker_frame)
                     if name.endswith(("waker", "decoy"))), wait.outcome)
