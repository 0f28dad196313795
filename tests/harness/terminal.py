"""Runs the command with a pseudo-terminal for its output."""

import os
import subprocess

import pytest

from harness.process import TIMEOUT_SECONDS
from harness.workspace import Workspace


def on_terminal(work: Workspace, *words: str, columns: int = 100) -> list[str]:
    """The lines on the screen, which must be few enough for the terminal's buffer."""
    termios = pytest.importorskip("termios")
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    subprocess.run([work.target.command, *words], cwd=work.folder, stdout=theirs, check=True,
                   timeout=TIMEOUT_SECONDS)
    os.write(theirs, b"END\n")
    with open(ours, encoding="utf-8") as screen:
        lines = [line.rstrip() for line in iter(screen.readline, "END\n")]
    os.close(theirs)
    return lines
