"""Invents the recording of a server: deep stacks, a time axis, counted calls and, if wanted, every
kind of event. At a scale of 1 it has a million samples."""

import random
import shutil
import struct
import zlib
from dataclasses import replace
from pathlib import Path

from harness import scripted
from harness.invented_waits import EVENT, MS, WAIT_SPAN, WOKEN, Process
from harness.target import ROOT, Link
from harness.workspace import Workspace

CACHE = ROOT / "build" / "bench"
FUNCTIONS, FRAMES, SAMPLES, EVENT_STACKS = 10_000, 100_000, 1_000_000, 10_000
THREADS, CALLEES, LOCKS, FILES = 8, 8, 50, 500
USUAL_DEPTH, JOB_SAMPLES, SAMPLE_MS = 24, 40, 10


def wide_program(work: Workspace, count: int) -> Path:
    """main and the functions f0, f1 and so on. In assembly, since so many take the compiler
    minutes. The exe links nothing of ours, so it can be kept from one run to the next."""
    CACHE.mkdir(parents=True, exist_ok=True)
    prefix = "_" if work.target.arch == "i686" else ""
    names = [prefix + name for name in ["main", *(f"f{i}" for i in range(count))]]
    source = CACHE / f"wide{count}{prefix}.s"
    source.write_text(".text\n" + "".join(
        f".globl {name}\n.def {name}; .scl 2; .type 32; .endef\n{name}:\n"
        + "xorl %eax, %eax\n" * 7 + "ret\n.p2align 4\n" for name in names))
    kept = replace(work, target=replace(work.target, cache=CACHE))
    return kept.build(source, link=Link.PLAIN, name="wide.exe")


class Server:
    """Each thread takes jobs that another hands it. A job works through a part of the call tree."""

    def __init__(self, work: Workspace, exe: Path, scale: float):
        self.dice, self.scale = random.Random(1), scale
        self.process = Process(work, exe)
        self.script = self.process.script
        self.threads = [self.process.thread(f"worker {i}") for i in range(THREADS)]
        self.phases = [self.script.phase(name) for name in (b"parse", b"plan", b"run")]
        self.main = self.script.frame("main")
        self.stacks = self.grow_tree()
        self.waits: list[tuple[int, int, int]] = []  # thread, start and end

    def grow_tree(self) -> list[tuple[int, tuple[str, ...]]]:
        """Each frame with its functions, in the order of a walk. A function has a few callees, each
        at a line of its own, and is reached by many paths."""
        dice, count = self.dice, int(FUNCTIONS * self.scale)
        callees = [dice.choices(range(count), k=CALLEES) for _ in range(count)]
        path: list[tuple[int, int, tuple[str, ...]]] = [(self.main, 0, ("main",))]
        frames: dict[tuple[int, int, int], int] = {}
        stacks, arcs = [], set()
        while len(frames) < FRAMES * self.scale:
            while path[1:] and dice.random() < min(0.25 + len(path) / USUAL_DEPTH / 4, 0.9):
                path.pop()
            caller, function, names = path[-1]
            line = dice.randrange(CALLEES)
            name = f"f{function}"
            if (caller, function, line) not in frames:
                frames[caller, function, line] = self.script.frame(name, caller, 2 * line)
            frame = frames[caller, function, line]
            path.append((frame, callees[function][line], (*names, name)))
            stacks.append((frame, path[-1][2]))
            arcs.add((names[-1], name))
        for caller_name, name in sorted(arcs):
            self.script.calls(dice.randint(1, 10**6), caller_name, name)
        return stacks

    def add_samples(self) -> None:
        dice, script = self.dice, self.script
        idle = script.frame_in(self.process.system, 0x1000, self.main)
        jobs = range(0, len(self.stacks), JOB_SAMPLES)
        for thread in self.threads:
            now = 0
            while now < SAMPLES * self.scale / THREADS * SAMPLE_MS:
                # A thread has jobs of its own, and a few of them are most of its work.
                own = jobs[thread.number - 1::THREADS]
                first = own[int(len(own) * dice.random() ** 2)]
                for frame, _ in self.stacks[first:first + JOB_SAMPLES]:
                    script.interval(now, SAMPLE_MS, frame, thread=thread.number,
                                    phase=self.phases[first % len(self.phases)])
                    now += SAMPLE_MS
                length = SAMPLE_MS * dice.randint(1, 8)
                script.interval(now, length, idle, scripted.WAIT, thread.number)
                self.waits.append((thread.number, now, now + length))
                now += length

    def add_events(self) -> None:
        dice, script = self.dice, self.script
        frames: dict[tuple[str, ...], int] = {(): 0}
        for _, names in dice.sample(self.stacks, int(EVENT_STACKS * self.scale)):
            for depth, name in enumerate(names):
                if names[:depth + 1] not in frames:
                    frames[names[:depth + 1]] = script.add(scripted.BACKTRACE_FRAME, struct.pack(
                        "<3I4xQ", len(frames), frames[names[:depth]], 1,
                        script.addresses[name] + 1))
        for lock in range(1, LOCKS + 1):
            script.add(scripted.LOCK, struct.pack("<3I4xQ", lock, 1, 0, lock << 12))
        for file in range(16, 16 + FILES):
            script.add(scripted.FILE, struct.pack("<2I", file, 0) + f"C:\\{file}.txt\0".encode())
        live_bytes = 0
        for site in range(1, int(EVENT_STACKS * self.scale) + 1):
            live_bytes += self.add_site(site, dice.randrange(1, len(frames)))
        script.add(scripted.HEAP, struct.pack("<I4x3Q24x", 0, live_bytes, live_bytes, 1))
        script.add(scripted.LOCKS, bytes(8))
        script.add(scripted.IO, bytes(8))
        for thread, start, end in self.waits:
            waker = dice.choice([other for other in self.threads if other.number != thread])
            script.add(WAIT_SPAN, struct.pack(
                "<4I2H5I4Q", thread, frames["main",], 0, 0, EVENT, WOKEN, 0, waker.number,
                dice.randrange(1, len(frames)), waker.id, 1, start * MS, end * MS,
                (end - start) * MS, end * MS))

    def add_site(self, site: int, frame: int) -> int:
        """Allocations, contention and reads at one stack. Returns the bytes that it leaks."""
        dice, script = self.dice, self.script
        thread, count, size = dice.randint(1, THREADS), dice.randint(1, 999), dice.randint(1, 9999)
        script.add(scripted.HEAP_SITE,
                   struct.pack("<2IQ2I2Q", thread, 0, site, 0, site, count, count * size))
        script.add(scripted.HEAP_TALLY,
                   struct.pack("<2I8x6Q", site, frame, count, count * size, 1, size, size, 1))
        lock, ns = dice.randint(1, LOCKS), dice.randint(1, 9 * MS)
        for flags in 0, 1 << 16:
            script.add(scripted.LOCK_TALLY,
                       struct.pack("<5I4x4Q", thread, frame, 0, flags, lock, 1, ns, ns, 0))
        script.add(scripted.IO_TALLY, struct.pack(
            "<6I6Q", thread, frame, 0, 0, 16 + site % FILES, 3, count, 0, count * size, ns, 0, 0))
        return size


def server_recordings(work: Workspace, scale: float) -> tuple[Path, Path]:
    """One of samples alone, and one with events too. They are kept until this file changes."""
    folder = CACHE / f"server-{scale:g}-{zlib.crc32(Path(__file__).read_bytes()):08x}"
    samples, events = folder / "samples.tick", folder / "gmon.out.tick"
    if not events.exists():
        folder.mkdir(parents=True, exist_ok=True)
        exe = shutil.copy(wide_program(work, int(FUNCTIONS * scale)), folder)
        server = Server(work, Path(exe), scale)
        server.add_samples()
        server.script.write(samples)
        server.add_events()
        server.process.write(folder)
    return samples, events
