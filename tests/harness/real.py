"""Where the scripts put the Windows programs from conda-forge."""

import os
from pathlib import Path

REAL = Path(os.environ.get("TEST_REAL", "/nonexistent"))
GCC15 = Path(os.environ.get("TEST_GCC15", "/nonexistent"), "bin/x86_64-w64-mingw32-gcc")  # for UCRT


def microsoft_runtime() -> dict[str, str]:
    """Makes Wine load the C runtime that lies beside a program, and not its own."""
    others = os.environ.get("WINEDLLOVERRIDES", "")
    return {"WINEDLLOVERRIDES": f"ucrtbase,vcruntime140=n,b;{others}"}
