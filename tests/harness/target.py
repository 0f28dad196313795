"""One Windows architecture: its tools, its part of an install, and programs built with them."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from harness.process import ON_WINDOWS, Argument, run

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"  # the programs and headers that several areas share
ARCHES = ("x86_64", "i686")
# Halves the time of a build: <windows.h> brings in thousands that no test uses.
NO_INTRINSICS = [] if ON_WINDOWS else ["-D_X86INTRIN_H_INCLUDED"]


class Link(Enum):
    """How a program comes by a profiler."""

    PG = "-pg with tickprof"
    LGMON = "-lgmon without -pg"
    STOCK = "-pg with the compiler's own library"
    PLAIN = "none"


@dataclass(frozen=True)
class Target:
    arch: str
    install: Path
    cache: Path  # of built programs; it must not outlive a change to the sources or the install

    @property
    def triplet(self) -> str:
        return f"{self.arch}-w64-mingw32"

    @property
    def prefix(self) -> Path:
        """The folder that holds this architecture's include and lib."""
        return self.install if ON_WINDOWS else self.install / self.triplet

    @property
    def command(self) -> Path:
        return self.install / "bin" / ("tickprof.exe" if ON_WINDOWS else "tickprof")

    def tool(self, name: str) -> str:
        """The command for gcc, gprof, nm and so on."""
        return name if ON_WINDOWS else f"{self.triplet}-{name}"

    def link_flags(self, link: Link) -> list[Argument]:
        ours: list[Argument] = ["-I", self.prefix / "include", "-L", self.prefix / "lib"]
        if link in (Link.PG, Link.LGMON):
            # Without the file the linker would quietly take the compiler's own.
            library = self.prefix / "lib" / "libgmon.a"
            assert library.exists(), f"{library} is missing; run scripts/build"
            return [*ours, "-pg" if link is Link.PG else "-lgmon"]
        return ["-pg"] if link is Link.STOCK else []

    def compile(self, sources: Sequence[Path], name: str, link: Link,
                flags: Sequence[Argument]) -> Path:
        """Returns a file in the cache. `flags` follow the sources, and override -O2 -g."""
        compiler = "g++" if any(source.suffix == ".cpp" for source in sources) else "gcc"
        command: list[Argument] = [self.tool(compiler), "-O2", "-g", "-I", ROOT, "-I", PROGRAMS,
                                   "-o", name, *NO_INTRINSICS, *sources, *flags,
                                   *self.link_flags(link)]
        key = hashlib.sha256(repr(command).encode())
        for word in command:
            if isinstance(word, Path) and word.is_file():
                key.update(word.read_bytes())
        built = self.cache / f"{key.hexdigest()[:24]}-{name}"
        if not built.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
                run(command, Path(scratch))
                os.replace(Path(scratch, name), built)  # other workers may be building it too
        return built

    def inner_runtime(self) -> list[str | Path]:
        """Flags that link a runtime which, unlike libgmon.a, shows the linker its inner names."""
        build = self.install.parent if ON_WINDOWS else self.install.parent / self.arch
        return ["-Wl,--whole-archive", build / "libruntime.a", "-Wl,--no-whole-archive"]

    def copy_compiler_dll(self, name: str, folder: Path) -> None:
        """Copies a DLL that comes with the compiler, such as libgomp-1.dll."""
        found = Path(run([self.tool("gcc"), f"-print-file-name={name}"], folder).out.strip())
        on_path = shutil.which(name)
        shutil.copy(found if found.is_absolute() or not on_path else on_path, folder)
