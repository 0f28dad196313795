"""Builds Go programs for Windows, with today's Go from conda-forge or with Debian's older one."""

import os
import shutil
from pathlib import Path

from harness.hosted import Program
from harness.process import ON_WINDOWS, Argument, run
from harness.target import ROOT, Link
from harness.tools import need, need_programs
from harness.workspace import Workspace, source_path

HEAVY, LIGHT = "main.(*Work).heavy", "main.light[...]"
NEW_GO = ROOT / "build" / "go" / "go" / "bin" / "go"


def supply_random_numbers(work: Workspace) -> None:
    """Go loads this DLL from the system's folder alone, and Wine 8 lacks it."""
    if ON_WINDOWS:
        return
    folder = "system32" if work.target.arch == "x86_64" else "syswow64"
    dll = Path(os.environ["WINEPREFIX"], "drive_c/windows", folder, "bcryptprimitives.dll")
    if not dll.exists():
        built = work.target.compile([source_path("bcryptprimitives.c")], dll.name, Link.PLAIN,
                                    ["-shared", "-Wl,--kill-at"])
        os.replace(shutil.copy(built, dll.with_suffix(f".{os.getpid()}")), dll)


def build(work: Workspace, source: str, *flags: Argument, name: str | None = None) -> Program:
    """Each pair of a Go and an architecture must first compile its runtime, which takes seconds.
    So there are only two: the new Go for x86_64, and Debian's for i686. TEST_SWAP_GO swaps them."""
    is_old = (work.target.arch == "i686") != bool(os.environ.get("TEST_SWAP_GO"))
    if is_old:
        need_programs("go")
    else:
        need(NEW_GO)
    supply_random_numbers(work)
    exe = work.folder / (name or Path(source).stem + ".exe")
    env = {"GOOS": "windows", "GOARCH": "amd64" if work.target.arch == "x86_64" else "386",
           "CGO_ENABLED": "0", "GOCACHE": str(ROOT / "build" / "go-cache"), "GOFLAGS": "",
           "GOTOOLCHAIN": "local", "GOPROXY": "off", "GOROOT": "",
           "XDG_CONFIG_HOME": str(without_telemetry(work))}
    run(["go" if is_old else NEW_GO, "build", "-o", exe, *flags, source_path(source)], work.folder,
        env, timeout=600)
    return Program([exe])


def without_telemetry(work: Workspace) -> Path:
    """A folder of settings for the go command."""
    folder = work.target.cache / "settings"
    (folder / "go" / "telemetry").mkdir(parents=True, exist_ok=True)
    if not (mode := folder / "go" / "telemetry" / "mode").exists():
        mode.write_text("off")
    return folder


def split(work: Workspace) -> Program:
    return build(work, "split.go", "-ldflags=-s -w")


def stress(work: Workspace) -> Program:
    return build(work, "churn.go")
