"""Runs programs with a time limit, and Windows programs through Wine where that is needed."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ON_WINDOWS = sys.platform in ("win32", "cygwin", "msys")
WINE = [] if ON_WINDOWS else ["wine"]
UNDER_MODEL = os.environ.get("WINDOWS_MODEL") == "1"  # see tests/windows_model
TIMEOUT_SECONDS = 120.0
EVERY_EVENT = {"TICKPROF_HEAP": "exact", "TICKPROF_LOCKS": "on", "TICKPROF_WAITS": "on",
               "TICKPROF_IO": "on"}
FOR_EVERY_PROGRAM = EVERY_EVENT if os.environ.get("TEST_EVERY_EVENT") == "1" else {}

Argument = str | Path | int
Environment = Mapping[str, str]


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    @property
    def messages(self) -> list[str]:
        """The lines that tickprof wrote to standard error."""
        return [line for line in self.err.splitlines() if line.startswith("tickprof:")]


class Process:
    """A started program. As a context manager, it ends the program on leaving."""

    def __init__(self, command: Sequence[Argument], cwd: Path, env: Environment | None = None):
        self.command = [str(word) for word in command]
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("TICKPROF_", "GMON_"))}
        self.popen = subprocess.Popen(
            self.command, cwd=cwd, env={**inherited, **FOR_EVERY_PROGRAM, **(env or {})},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True, encoding="utf-8", errors="replace")

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        if self.popen.poll() is not None:
            return
        if sys.platform == "win32":
            self.popen.kill()
        else:
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()

    def read_line(self) -> str:
        """Waits for a line of standard output, which must be all that is written until `finish`."""
        assert self.popen.stdout
        return str(self.popen.stdout.readline()).strip()

    def ask(self, line: str = "") -> str:
        """Writes a line to standard input, and waits for the one line that answers it."""
        assert self.popen.stdin
        print(line, file=self.popen.stdin, flush=True)
        return self.read_line()

    def finish(self, status: int | None = 0, stdin: str = "",
               timeout: float = TIMEOUT_SECONDS) -> Result:
        """Waits for the end, and checks the exit status unless `status` is None."""
        try:
            out, err = self.popen.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"{self.command} did not end within {timeout} s") from None
        result = Result(self.popen.returncode, out, err)
        if status is not None and result.status != status:
            raise AssertionError(
                f"{self.command} ended with {result.status}, not {status}\n{out}\n{err}")
        return result


def run(command: Sequence[Argument], cwd: Path, env: Environment | None = None,
        status: int | None = 0, stdin: str = "", timeout: float = TIMEOUT_SECONDS) -> Result:
    with Process(command, cwd, env) as process:
        return process.finish(status, stdin, timeout)


def windows_path(path: Path) -> str:
    """The name by which a Windows program knows an absolute path."""
    if sys.platform == "win32":
        return str(path)
    if ON_WINDOWS:
        return run(["cygpath", "-w", path], Path.cwd()).out.strip()
    return "Z:" + str(path).replace("/", "\\")
