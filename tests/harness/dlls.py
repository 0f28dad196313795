"""Builds DLLs, and programs whose calls to them are counted by either route."""

from collections.abc import Sequence
from pathlib import Path

from harness.process import Argument
from harness.target import Link
from harness.workspace import Workspace

APP = {"TICKPROF_CALLS": "app"}
SECTION_FLAGS_TOP_BYTE, SECTION_WRITABLE = 39, 0x80  # in a PE section header


def build_dll(work: Workspace, source: str | Path, name: str, link: Link = Link.PLAIN,
              flags: Sequence[Argument] = ()) -> Path:
    return work.build(source, link=link, flags=["-shared", *flags], name=name)


def allow_delay_loads(exe: Path) -> None:
    """binutils 2.44 puts delay-load slots in a read-only .idata, so that any program crashes on
    its first such call. This makes the section writable, as in 2.40."""
    image = bytearray(exe.read_bytes())
    image[image.index(b".idata\0\0") + SECTION_FLAGS_TOP_BYTE] |= SECTION_WRITABLE
    exe.write_bytes(image)


def counting(work: Workspace, source: str | Path, name: str) -> Path:
    """Writes a counting import library into the folder `counting`."""
    library = work.folder / "counting" / name
    library.parent.mkdir(exist_ok=True)
    assert work.tickprof("implib", source, "-o", library).err == ""
    return library


def compiler_file(work: Workspace, name: str) -> Path:
    path = Path(work.tool("gcc", f"-print-file-name={name}").out.strip())
    assert path.is_absolute(), f"{name} is not installed"
    return path


def copy_cpp_dlls(work: Workspace) -> None:
    unwinder = "libgcc_s_dw2-1.dll" if work.target.arch == "i686" else "libgcc_s_seh-1.dll"
    for name in "libstdc++-6.dll", unwinder, "libwinpthread-1.dll":
        work.target.copy_compiler_dll(name, work.folder)
