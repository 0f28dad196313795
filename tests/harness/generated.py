"""Invents a run of two processes from a seed, and works out from its stacks, by the rules in
docs/internals/reports.md, what every view should say. Times are in whole milliseconds."""

import random
import re
import struct
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from harness import scripted
from harness.scripted import Script, code_address, instructions
from harness.target import Link
from harness.workspace import Workspace

MS = 10**6
EXE = "generated.exe"
CUT = "[cut stack]"
LANGUAGE = "[Script]"
DLLS = {"system.dll": 2, "libquadmath-0.dll": 0, "plugin.dll": 0}  # with their flags
PHASES = [(), ("load",), ("eval",), ("eval", "gc"), ("gc",), ("eval", "gc", "eval")]
THREADS = {100: ["ui", "io", "pool"], 200: ["child", "pool"]}  # by process
CHILD_START_MS = 300
GO_TO_OWN_CODE = {"wall", "waited", "locks", "holds", "io", "read"}


class Frame(NamedTuple):
    name: str
    module: str
    line: int
    is_own: bool


class Place(NamedTuple):
    """An address, with the functions inlined there from the outermost."""

    address: int
    frames: tuple[Frame, ...]


@dataclass(frozen=True)
class Event:
    process: int
    thread: str
    phase: tuple[str, ...]
    frames: tuple[Frame, ...]
    is_cut: bool
    amounts: dict[str, int]
    lock: str = ""
    file: str = ""
    start_ms: int = 0

    def self_depth(self, measure: str) -> int:
        """The position of the frame whose self its amount is."""
        own = [i for i, frame in enumerate(self.frames) if frame.is_own]
        return own[-1] if own and measure in GO_TO_OWN_CODE else len(self.frames) - 1

    def names(self) -> tuple[str, ...]:
        return (CUT,) * self.is_cut + tuple(frame.name for frame in self.frames)


def in_dll(module: str, rva: int) -> Place:
    return Place(rva, (Frame(f"{module}+{rva:#x}", module, 0, module == "plugin.dll"),))


THREAD_START = in_dll("system.dll", 0x9000)
DLL_PLACES = [in_dll(module, rva) for module in DLLS for rva in (0x1000, 0x2000)]


def named_places(script: Script, dice: random.Random) -> list[Place]:
    """Each has an id of its own, which differs between processes."""
    frames = [Frame("scripted", LANGUAGE, line, True) for line in (3, 4)] + [
        Frame("scripted_library", LANGUAGE, 8, False)]
    return [Place(code_address(script.named_function(frame.name, f"C:\\nowhere\\{frame.name}.py", 2,
                                                     not frame.is_own), frame.line), (frame,))
            for frame in dice.sample(frames, len(frames))]


@cache
def places_in(work: Workspace, exe: Path) -> list[Place]:
    """As binutils reads the debug data."""
    starts = Script(work, exe).addresses
    places = []
    for function in "main", "ping", "pong", "walk", "header_sort":
        for at, text in instructions(work, str(exe), function):
            if text == "pause":
                out = work.tool("addr2line", "-fie", exe, hex(starts[function] + at)).out
                frames = [Frame(name, EXE, int(line), not name.startswith("header_"))
                          for name, line in re.findall(r"^_?(\w+)\n.*:(\d+)", out, re.M)]
                places.append(Place(starts[function] + at, tuple(reversed(frames))))
    return places


class Writer:
    """Writes one process's recording, and notes each event in it."""

    def __init__(self, work: Workspace, exe: Path, dice: random.Random, process: int):
        self.dice, self.process = dice, process
        self.script = script = Script(work, exe)
        self.places = places_in(work, exe) + DLL_PLACES * 2 + named_places(script, dice)
        self.modules = {EXE: 1, LANGUAGE: 0} | {
            name: script.module("C:\\nowhere\\" + name, flags) for name, flags in DLLS.items()}
        self.phases: dict[tuple[str, ...], int] = {(): 0}
        for path in PHASES[1:]:
            self.phases[path] = script.phase(path[-1].encode(), self.phases[path[:-1]])
        self.frames: dict[tuple[int, ...], int] = {}
        self.events: list[Event] = []
        for lock in 1, 2, 3:
            script.add(scripted.LOCK, struct.pack("<3I4xQ", lock, 1, 0, lock << 12))
        for file in 16, 17, 18:
            script.add(scripted.FILE, struct.pack("<2I", file, 0) + f"C:\\{file}.txt\0".encode())
        for name in THREADS[process]:
            thread = script.thread(process + len(script.records[scripted.THREAD]) + 1,
                                   name.encode())
            script.add(scripted.BACKTRACE_THREAD,
                       struct.pack("<3I4xQ", thread, thread, process + thread, 0))
            now_ms = 0
            for _ in range(30):
                now_ms += self.add_time(thread, now_ms)
            for _ in range(15):
                self.add_allocation(thread)
                self.add_contention(thread)
        self.dice = copy(dice)  # so that the reads leave the next process's events as they are
        for thread, _ in enumerate(THREADS[process], 1):
            for _ in range(25):
                self.add_reads(thread)
        sums = sum((Counter(event.amounts) for event in self.events), Counter[str]())
        script.add(scripted.HEAP, struct.pack("<I4x3Q24x", 0, sums["leaks"], sums["peak"], 1))
        script.add(scripted.LOCKS, bytes(8))
        script.add(scripted.IO, bytes(8))

    def stack(self, thread: int, kind: int, amounts: dict[str, int],
              **more: Any) -> tuple[int, int, int]:
        """Notes an event with a new stack. Returns its frame, phase and flags."""
        dice = self.dice
        few = dice.sample(self.places, dice.choice([1, 2, 2, 5]))  # so recursion is common
        is_cut = dice.random() < 0.2
        places = [THREAD_START] * (not is_cut) + dice.choices(few, k=dice.randint(1, 6))
        number = 0
        for address, (frame, *_) in places:
            module = self.modules[frame.module]
            key = kind, number, module, address + (module << 32 if module > 1 else 0)
            if key not in self.frames:
                own_id = len(self.script.records.get(kind, [])) + 1
                self.frames[key] = self.script.add(
                    kind, struct.pack("<2IQ", *key[1:]) if kind == scripted.FRAME
                    else struct.pack("<3I4xQ", own_id, *key[1:]))
            number = self.frames[key]
        frames = [frame for place in places for frame in place.frames]
        # Unnamed library code at the end of an allocation's stack is taken for the allocator.
        while "heap" in amounts and frames[1:] and not frames[-1].is_own and not frames[-1].line:
            frames.pop()
        phase = dice.choice(PHASES)
        self.events.append(Event(self.process, THREADS[self.process][thread - 1], phase,
                                 tuple(frames), is_cut, amounts, **more))
        return number, self.phases[phase], scripted.CUT * is_cut

    def add_time(self, thread: int, now_ms: int) -> int:
        ms, is_wait = 10 * self.dice.randint(1, 9), self.dice.random() < 0.4
        frame, phase, flags = self.stack(
            thread, scripted.FRAME, {"wall": ms, "waited" if is_wait else "cpu": ms},
            start_ms=now_ms + CHILD_START_MS * (self.process != 100))
        self.script.interval(now_ms, ms, frame, scripted.WAIT if is_wait else scripted.RUN, thread,
                             phase, flags=flags)
        return ms

    def add_allocation(self, thread: int) -> None:
        count, size = self.dice.randint(1, 9), self.dice.randint(1, 5000)
        leaked, at_peak = sorted(self.dice.randint(0, count) for _ in range(2))
        frame, phase, flags = self.stack(thread, scripted.BACKTRACE_FRAME, {
            "heap": count * size, "allocations": count, "peak": at_peak * size,
            "leaks": leaked * size})
        site = len(self.script.records.get(scripted.HEAP_SITE, [])) + 1
        self.script.add(scripted.HEAP_SITE,
                        struct.pack("<2IQ2I2Q", thread, phase, site, 0, site, count, count * size))
        self.script.add(scripted.HEAP_TALLY, struct.pack(
            "<3I4x6Q", site, frame, flags, count, count * size, leaked, leaked * size,
            at_peak * size, 1))

    def add_contention(self, thread: int) -> None:
        lock, ms = self.dice.randint(1, 3), self.dice.randint(1, 99)
        for measure, held in ("locks", 0), ("holds", 1 << 16):
            frame, phase, flags = self.stack(thread, scripted.BACKTRACE_FRAME, {measure: ms},
                                             lock=hex(lock << 12))
            self.script.add(scripted.LOCK_TALLY, struct.pack(
                "<5I4x4Q", thread, frame, phase, flags | held, lock, 1, ms * MS, ms * MS, 0))

    def add_reads(self, thread: int) -> None:
        dice = self.dice
        file, ms, size = dice.randint(16, 18), dice.randint(1, 99), dice.randint(1, 999)
        frame, phase, flags = self.stack(thread, scripted.BACKTRACE_FRAME, {"io": ms, "read": size},
                                         file=f"C:\\{file}.txt")
        self.script.add(scripted.IO_TALLY, struct.pack(
            "<6I6Q", thread, frame, phase, flags, file, 3, 1, 0, size, ms * MS, 0, 0))

    def write(self, folder: Path) -> None:
        parent = 0 if self.process == 100 else 100
        self.script.add(scripted.PROCESS, struct.pack(
            "<4IQ2I3Q2I", 1, not parent, parent, parent, 1, 1, not parent, 0,
            1 + CHILD_START_MS * MS * bool(parent), 0, 1, 0) + EXE.encode() + b"\0")
        self.script.write(folder / f"{self.process}.tick", process_id=self.process)


def generate(work: Workspace, seed: int) -> list[Event]:
    """Writes a run into a folder named after the seed."""
    exe = work.folder / EXE
    if not exe.exists():
        work.build("generated.c", link=Link.PLAIN, flags=["-O0"])
    folder = work.folder / str(seed)
    folder.mkdir(exist_ok=True)
    dice = random.Random(seed)
    writers = [Writer(work, exe, dice, process) for process in THREADS]
    for writer in writers:
        writer.write(folder)
    return [event for writer in writers for event in writer.events]


class Expected:
    """One measure of the events that some options, such as "--own --thread io", select."""

    def __init__(self, events: Iterable[Event], measure: str, options: str = ""):
        self.measure = measure
        self.chosen: dict[str, list[str]] = {}
        for option, value in re.findall(r"--(\w+) ?([^ -]\S*)?", options):
            self.chosen.setdefault(option, []).append(value)
        narrowed = [self.narrow(event) for event in events if measure in event.amounts]
        # --module leaves the totals of code as they are.
        self.in_any_module = [(event, amount) for event, amount in narrowed if amount]
        self.events = [(event, amount) for event, amount in self.in_any_module
                       if self.keeps("module", event.frames[event.self_depth(measure)].module)]
        self.whole = sum(amount for _, amount in self.events)

    def keeps(self, option: str, value: str) -> bool:
        return value in self.chosen.get(option, [value])

    def phase_rows(self, event: Event) -> list[str]:
        """The chosen paths that hold it, from the outermost."""
        return [" > ".join(event.phase[:i + 1]) for i in range(len(event.phase))
                if any(self.keeps("phase", name) for name in event.phase[:i + 1])] \
            or ["[no phase]"] * ("phase" not in self.chosen)

    def narrow(self, event: Event) -> tuple[Event, int]:
        amount = event.amounts[self.measure]
        if "from" in self.chosen:
            start, end = (round(float(self.chosen[edge][0]) * 1000) for edge in ("from", "to"))
            amount = max(0, min(end, event.start_ms + amount) - max(start, event.start_ms))
        if "own" in self.chosen:
            own = tuple(frame for frame in event.frames if frame.is_own)
            event = replace(event, frames=own or event.frames)
        is_kept = self.keeps("process", str(event.process)) and self.keeps("thread", event.thread)
        return event, amount if is_kept and self.phase_rows(event) else 0

    def rows(self, by: str) -> dict[Hashable, tuple[int, int]]:
        """The self and total of each row of --by."""
        of_code: dict[str, Callable[[Frame], Hashable]] = {
            "function": lambda frame: frame.name, "module": lambda frame: frame.module,
            "line": lambda frame: (frame.name, frame.line)}
        selves, totals = Counter[Hashable](), Counter[Hashable]()
        for event, amount in self.in_any_module if by in of_code else self.events:
            keys: Sequence[Hashable]
            if by in of_code:
                keys = [of_code[by](frame) for frame in event.frames
                        if self.keeps("module", frame.module)]
                selves[of_code[by](event.frames[event.self_depth(self.measure)])] += amount
            else:
                keys = self.phase_rows(event) if by == "phase" else [str(getattr(event, by))]
                selves[keys[-1]] += amount
            totals.update(dict.fromkeys(keys, amount))
        rows = {key: (selves[key], total) for key, total in totals.items()}
        assert sum(self_amount for self_amount, _ in rows.values()) == self.whole
        return rows

    def stacks(self, with_phases: bool = True) -> Counter[tuple[str, ...]]:
        stacks = Counter[tuple[str, ...]]()
        for event, amount in self.events:
            phases = tuple(f"[phase {name}]" for name in event.phase if with_phases)
            stacks[phases + event.names()] += amount
        return stacks

    def neighbours(self, function: str, step: int) -> Counter[str]:
        """Its callers with a step of -1, and its callees with 1."""
        amounts = Counter[str]()
        for event, amount in self.in_any_module:
            names = event.names()[::step]
            others = {b for a, b in zip(names, names[1:], strict=False) if a == function != b}
            amounts.update(dict.fromkeys(others, amount))
        return amounts

    def tree(self, is_bottom_up: bool, root: str = "") -> Counter[tuple[str, ...]]:
        """The total of each path."""
        start = THREAD_START.frames[0].name
        shows_start = any(event.frames[event.self_depth(self.measure)].name == start
                          for event, _ in self.in_any_module)
        totals = Counter[tuple[str, ...]]()
        for event, amount in self.in_any_module if root else self.events:
            names = event.names()
            if root and root not in names:
                continue
            at = names.index(root) if root \
                else event.is_cut + event.self_depth(self.measure) if is_bottom_up else 0
            path: tuple[str, ...] = ()
            for name in names[at::-1] if is_bottom_up else names[at:]:
                if path[-1:] != (name,) and (shows_start or name != start):
                    path += (name,)
                    totals[path] += amount
        return totals
