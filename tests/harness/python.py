"""The versions of CPython for Windows that the scripts install from conda-forge."""

from pathlib import Path

from harness.hosted import Program
from harness.process import windows_path
from harness.real import microsoft_runtime
from harness.stress import FULL
from harness.target import ROOT
from harness.tools import need
from harness.workspace import source_path

VERSIONS = ("3.11", "3.12", "3.13", "3.14") if FULL else ("3.11", "3.14")


def folder(version: str) -> Path:
    found = ROOT / "build" / ("real" if version == "3.11" else f"python{version}")
    need(found / "python.exe")
    return found.resolve()


def environment() -> dict[str, str]:
    return {**microsoft_runtime(), "PYTHONUTF8": "1", "PYTHONPATH": "", "PYTHONHOME": ""}


def program(version: str, script: str | Path) -> Program:
    return Program([folder(version) / "python.exe", windows_path(source_path(script))],
                   environment())
