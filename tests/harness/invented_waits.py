"""Writes the recordings of a run with --waits whose every moment is chosen by the test.
Moments are in milliseconds on the run's time axis."""

import struct
from dataclasses import dataclass
from pathlib import Path

from harness import scripted
from harness.scripted import Script
from harness.workspace import Workspace

MS = 10**6
WAITS, WAIT_SPAN, START = range(48, 51)
SLEEP, EVENT, CRITICAL_SECTION, PORT = 1, 2, 5, 9
UNENDED, UNKNOWN, TIMED_OUT, WOKEN, THREAD_ENDED, PROCESS_ENDED = range(1, 7)
SUMMED = 1 << 16
SYSTEM_WAIT = "system.dll+0x1000"


class Process:
    def __init__(self, work: Workspace, exe: Path, process_id: int = 100, start: int = 0,
                 parent: "Process | None" = None):
        self.script, self.id, self.start = Script(work, exe), process_id, start
        self.system = self.script.module("C:\\nowhere\\system.dll", 2)
        self.threads: list[Thread] = []
        self.lost = 0, 0, 0
        parent_id = parent.id if parent else 0
        self.script.add(scripted.PROCESS, struct.pack(
            "<4IQ2I3Q2I", 1, not parent, parent_id, parent_id, 1, 1, 0, 0, 1 + start * MS, 0, 1, 0)
            + b"\0")

    def ns(self, moment: float) -> int:
        return round((moment - self.start) * MS)

    def thread(self, name: str, start: int | None = None, end: int | None = None,
               creator: "Thread | None" = None, system_id: int = 0) -> "Thread":
        """The creator of a process's first thread is that of the process."""
        number, start = len(self.threads) + 1, self.start if start is None else start
        thread = Thread(self, number, system_id or self.id + number)
        self.threads.append(thread)
        self.script.add(scripted.THREAD, struct.pack(
            "<2I2Q104s", number, thread.id, self.ns(start), self.ns(end) if end else 0,
            name.encode()))
        if creator:
            kind, started = (1, thread.id) if creator.process is self else (2, self.id)
            creator.process.script.add(START, struct.pack(
                "<6IQ", creator.number, 0, 0, kind, started, 0, creator.process.ns(start)))
        return thread

    def write(self, folder: Path) -> None:
        self.script.records[WAITS] = [struct.pack("<4Q", MS, *self.lost)]
        self.script.records[scripted.BACKTRACE_THREAD] = [
            struct.pack("<3I4xQ", thread.number, thread.number, thread.id, 0)
            for thread in self.threads]
        name = "gmon.out.tick" if self.id == 100 else f"{self.id}.tick"
        self.script.write(folder / name, process_id=self.id)


@dataclass
class Thread:
    process: Process
    number: int
    id: int

    def runs(self, start: int, end: int, *stack: str) -> None:
        script = self.process.script
        script.interval(start - self.process.start, end - start, script.stack(stack),
                        thread=self.number)

    def is_seen_waiting(self, start: int, end: int, function: str) -> None:
        script = self.process.script
        frame = script.frame_in(self.process.system, 0x1000, script.frame(function))
        script.interval(start - self.process.start, end - start, frame, scripted.WAIT, self.number)

    def waits(self, start: float, end: float, function: str, outcome: int = WOKEN,
              by: "Thread | None" = None, signal_in: str = "", at: float | None = None,
              kind: int = EVENT, is_seen: bool = True, count: int = 1, waited: int = 0) -> None:
        """With `waited`, a sum of `count` short waits."""
        own, script = self.process, self.process.script
        waker = [0, 0, 0, 0]
        if by:
            waker = [by.process.id * (by.process is not own), 0, 0, 0]
        if by and outcome != PROCESS_ENDED:
            frame = by.process.script.backtrace([signal_in] if signal_in else [])
            waker[1:] = by.number * (outcome == WOKEN), frame, by.id
        times = (0, 0, 0) if outcome == UNENDED else (
            own.ns(end), round((waited or end - start) * MS), own.ns(end if at is None else at))
        script.add(WAIT_SPAN, struct.pack(
            "<4I2H5I4Q", self.number, script.backtrace([function]), 0, SUMMED * bool(waited), kind,
            outcome, *waker, count, own.ns(start), *times))
        if is_seen and not waited:
            self.is_seen_waiting(int(start), int(end), function)
