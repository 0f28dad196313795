"""Where the scripts put the Windows programs from conda-forge."""

import os
import re
import shutil
from pathlib import Path

REAL = Path(os.environ.get("TEST_REAL", "/nonexistent"))
GCC15 = Path(os.environ.get("TEST_GCC15", "/nonexistent"), "bin/x86_64-w64-mingw32-gcc")  # for UCRT


def microsoft_runtime() -> dict[str, str]:
    """Makes Wine load the C runtime that lies beside a program, and not its own."""
    others = os.environ.get("WINEDLLOVERRIDES", "")
    return {"WINEDLLOVERRIDES": f"ucrtbase,vcruntime140=n,b;{others}"}


def copy_for_llvm(module: Path, folder: Path) -> Path:
    """Copies a module with its PDB, and returns the copy."""
    copy = Path(shutil.copy(module, folder))
    # LLVM cannot read past the zeros that conda leaves after a library's shortened path.
    copy.with_suffix(".pdb").write_bytes(re.sub(
        rb"(\\Library\\lib\\\w+\.lib)(\0{4,})(?=\0{5})", lambda path: path[1] + b" " * len(path[2]),
        module.with_suffix(".pdb").read_bytes()))
    return copy
