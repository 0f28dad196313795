"""Usage: install.py PREFIX

Builds the model of Windows into a Wine prefix. That prefix's own kernel32.dll is made to import it,
so every process loads it before any code of the program. Wine must be told to prefer that file.
"""

import struct
import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
DLL = "windows_model.dll"
FOLDERS = {"x86_64": "system32", "i686": "syswow64"}
WINE_MARK = b"Wine builtin DLL"  # by which Wine would load its own file in place of this one
DESCRIPTOR_BYTES = 20
PAGE_BYTES = 4096
WRITABLE_DATA = 0xc0000040


def build(arch: str, dll: Path) -> None:
    if dll.exists() and all(path.stat().st_mtime < dll.stat().st_mtime
                            for path in SOURCES.iterdir()):
        return
    draft = dll.parent.parent / "temp" / DLL
    entry = "model_entry" if arch == "x86_64" else "_model_entry@12"
    subprocess.run(
        [f"{arch}-w64-mingw32-gcc", "-std=gnu11", "-O2", "-g", "-Wall", "-Wextra", "-Werror",
         "-fno-omit-frame-pointer", "-I", SOURCES.parents[1], "-shared", "-nostdlib", "-o", draft,
         f"-Wl,--entry={entry},--kill-at,--image-base=0x5f000000,--disable-dynamicbase",
         *sorted(SOURCES.glob("*.c")), "-lkernel32", "-lntdll", "-lntdllcrt", "-lgcc"],
        check=True)
    draft.replace(dll)


def with_import(image: bytearray) -> bytearray:
    """Adds a section that holds the list of imported DLLs, with the model at its end."""
    def number(offset: int, size: int = 4) -> int:
        return int.from_bytes(image[offset:offset + size], "little")

    optional = number(0x3c) + 24
    directory = optional + (120 if number(optional, 2) == 0x20b else 104)
    first, count = optional + number(optional - 4, 2), number(optional - 18, 2)
    sections = range(first, first + 40 * count, 40)
    home = max(section for section in sections if number(section + 12) <= number(directory))
    start = end = number(directory) - number(home + 12) + number(home + 20)
    while number(end + 12):
        end += DESCRIPTOR_BYTES

    lookup = number(optional + 56)  # the image's size, and so the new section's address
    slots, function, dll, table = lookup + 16, lookup + 32, lookup + 48, lookup + 80
    descriptors = image[start:end] + struct.pack("<5I20x", lookup, 0, 0, dll, slots)
    added = struct.pack("<Q8xQ8x2x14s32s", function, function, b"model_entry", DLL.encode())
    image += bytes(-len(image) % PAGE_BYTES)
    struct.pack_into("<8s4I12xI", image, sections.stop, b".model", PAGE_BYTES, lookup, PAGE_BYTES,
                     len(image), WRITABLE_DATA)
    struct.pack_into("<H", image, optional - 18, count + 1)
    struct.pack_into("<I", image, optional + 56, lookup + PAGE_BYTES)
    struct.pack_into("<2I", image, directory, table, len(descriptors))
    return image + (added + descriptors).ljust(PAGE_BYTES, b"\0")


def patch(kernel32: Path) -> None:
    image = bytearray(kernel32.read_bytes())
    if WINE_MARK in image[:128]:
        draft = kernel32.with_suffix(".new")
        draft.write_bytes(with_import(image).replace(WINE_MARK, bytes(len(WINE_MARK)), 1))
        draft.replace(kernel32)


def main(prefix: Path) -> None:
    for arch, name in FOLDERS.items():
        folder = prefix / "drive_c" / "windows" / name
        build(arch, folder / DLL)
        patch(folder / "kernel32.dll")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
