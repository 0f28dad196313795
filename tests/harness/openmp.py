"""What a program needs to use each OpenMP runtime."""

import os
from pathlib import Path

from harness.workspace import Workspace

LLVM = Path(os.environ.get("TEST_OPENMP", "/nonexistent")) / "Library"  # for x86_64
LLVM_DLL, LLVM_LIBRARY = LLVM / "bin" / "libomp.dll", LLVM / "lib" / "libomp.lib"


def copy_gccs(work: Workspace) -> None:
    libgcc = "libgcc_s_seh-1.dll" if work.target.arch == "x86_64" else "libgcc_s_dw2-1.dll"
    for name in "libgomp-1.dll", "libwinpthread-1.dll", libgcc:
        work.target.copy_compiler_dll(name, work.folder)


def vcomp_library(work: Workspace) -> Path:
    """An import library of the locks in Microsoft's runtime."""
    names = ["_vcomp_enter_critsect", "_vcomp_leave_critsect",
             *(f"omp_{verb}_{nest}lock" for verb in ("init", "set", "unset")
               for nest in ("", "nest_"))]
    (work.folder / "vcomp.def").write_text("LIBRARY vcomp140.dll\nEXPORTS\n" + "\n".join(names))
    work.tool("dlltool", "-d", "vcomp.def", "-l", "libvcomp.a")
    return work.folder / "libvcomp.a"
