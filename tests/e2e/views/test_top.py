"""tickprof top: what it shows, and what it leaves of the terminal, the program and the disk."""

import os
import re
import select
import signal
import struct
import subprocess
import sys
import time

import pytest

from harness.process import ON_WINDOWS, Process
from harness.target import Link

through_wine = pytest.mark.skipif(ON_WINDOWS, reason="it is about POSIX terminals and signals")
ENTER, LEAVE, CLEAR = "\033[?1049h", "\033[?7h\033[?25h\033[?1049l", "\033[H\033[J"

# Stands for a shell: runs a job in the foreground, and continues it a second after it stops.
SHELL = """
import fcntl, os, signal, subprocess, sys, termios, time
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
def lead():
    os.setpgid(0, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    os.tcsetpgrp(0, os.getpid())
    for number in signal.SIGTTOU, signal.SIGHUP, signal.SIGINT, signal.SIGTSTP:
        signal.signal(number, signal.SIG_DFL)
job = subprocess.Popen(sys.argv[1:], preexec_fn=lead).pid
print(f"job {job}.", flush=True)
while os.WIFSTOPPED(status := os.waitpid(job, os.WUNTRACED)[1]):
    print("stopped, echo", bool(termios.tcgetattr(0)[3] & termios.ECHO), flush=True)
    time.sleep(1)
    os.kill(job, signal.SIGCONT)
print(f"status {os.waitstatus_to_exitcode(status)}.", flush=True)
"""


class Terminal:
    def __init__(self, work, *words):
        import termios
        self.keys, self.line = os.openpty()
        self.resize(24, 80)
        self.modes = lambda: termios.tcgetattr(self.line)
        self.first_modes, self.unread = self.modes(), ""
        self.shell = subprocess.Popen(
            [sys.executable, "-c", SHELL, work.target.command, "top", *words], cwd=work.folder,
            env={**os.environ, "TERM": "xterm", **temporary(work)}, start_new_session=True,
            stdin=self.line, stdout=self.line, stderr=self.line)
        self.job = int(self.expect(r"job (\d+)\.")[1])

    def resize(self, rows, columns):
        import fcntl
        import termios
        fcntl.ioctl(self.keys, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def expect(self, pattern):
        deadline = time.monotonic() + 30
        while not (found := re.search(pattern, self.unread, re.S)):
            assert select.select([self.keys], [], [], max(deadline - time.monotonic(), 0))[0], \
                self.unread
            self.unread += os.read(self.keys, 65536).decode()
        self.unread = self.unread[found.end():]
        return found

    def picture(self):
        found = self.expect(re.escape(CLEAR) + "([^\033]*first_work[^\033]*q quits)")
        return found[1].split("\r\n")

    def finish(self, status=0):
        """Returns what was written once the screen had been given back."""
        found = self.expect(re.escape(LEAVE) + r"(.*)status (-?\d+)\.")
        assert (int(found[2]), self.modes()) == (status, self.first_modes)
        self.shell.wait(60)
        os.close(self.keys)
        os.close(self.line)
        return found[1]


def temporary(work):
    """Variables that move tickprof's temporary files. Wine looks for its server by the same."""
    (work.folder / "temporary").mkdir(exist_ok=True)
    usual = f"TMPDIR='{os.environ['TMPDIR']}'" if "TMPDIR" in os.environ else "-u TMPDIR"
    wine = work.folder / "wine.sh"
    wine.write_text(f'#!/bin/sh\nexec env {usual} wine "$@"\n')
    wine.chmod(0o755)
    return {"TMPDIR": str(work.folder / "temporary"), "WINE": str(wine)}


def files(work):
    return [path.name for path in work.folder.rglob("*") if path.suffix not in (".exe", ".sh")]


def start(work, link=Link.PLAIN):
    return work.start(work.build("changing_work.c", link=link))


def test_tables_are_of_the_last_seconds_and_nothing_is_left(work):
    with start(work) as target:
        command = [work.target.command, "top", target.read_line(), "--seconds", "9"]
        with Process(command, work.folder, temporary(work)) as top:
            while not top.read_line().endswith("  first_work"):
                assert top.popen.poll() is None
            print(file=target.popen.stdin, flush=True)
            out = top.popen.stdout.read()
            assert top.finish().err == ""
        last = out.split("changing_work.exe (process ")[-1]
        assert "second_work" in last and "first_work" not in last and "\033" not in out
        assert 4 < float(re.search(r"last (\S+) s", last)[1]) < 8
        assert "read_orders (waits in " in last
        assert target.finish(7, stdin="\n").out == "stopped\n"
    assert files(work) == ["temporary"]


def test_output_keeps_the_recording(work):
    with start(work) as target:
        work.tickprof("top", target.read_line(), "--seconds", "2", "-o", "kept")
        target.finish(7)
    report = work.report("kept/gmon.out.tick")
    assert report.json["finished"] and report.seconds("first_work") > 0


def test_profiled_program_is_watched_through_its_own_recording(work):
    with start(work, Link.PG) as target:
        for word in (target.read_line(), "gmon.out.tick"):
            assert "  first_work\n" in work.tickprof("top", word, "--seconds", "2").out
        with Process([work.target.command, "top", "gmon.out.tick"], work.folder) as top:
            top.read_line()
            target.finish(7)
            assert top.finish().messages == ["tickprof: changing_work.exe has ended: exit 7"]
    assert "tickprof report reads" in work.tickprof("top", "gmon.out.tick", status=2).err


def test_errors_name_their_cause_and_leave_nothing(work):
    for cause, *words in [("needs one process",), ("no running program is named", "no-such-one"),
                          ("does not exist", "none.tick"), ("takes a time", "1", "--seconds", "x"),
                          ("its own settings", "none.tick", "--rate", "5")]:
        result = work.tickprof("top", *words, env=temporary(work), status=2)
        assert len(result.messages) == 1 and cause in result.err and result.out == ""
    assert files(work) == ["temporary"]


@through_wine
def test_every_ending_restores_the_terminal(work):
    with start(work) as target:
        pid = target.read_line()
        for ending in (b"q", b"\x03", signal.SIGTERM, signal.SIGHUP):
            terminal = Terminal(work, pid)
            terminal.picture()
            assert terminal.modes() != terminal.first_modes
            if isinstance(ending, bytes):
                os.write(terminal.keys, ending)
            else:
                os.kill(terminal.job, ending)
            assert terminal.finish(0 if isinstance(ending, bytes) else -ending) == ""
            assert files(work) == ["temporary"]
        terminal = Terminal(work, pid)
        terminal.picture()
        assert target.finish(7).out == "stopped\n"
        after = terminal.finish()
    assert "first_work" in after and "changing_work.exe has ended: exit 7" in after
    assert files(work) == ["temporary"]


@through_wine
def test_resizing_ctrl_z_and_an_error(work):
    with start(work, Link.PG) as target:
        target.read_line()
        terminal = Terminal(work, "gmon.out.tick")
        assert len(terminal.picture()) > 7
        os.write(terminal.keys, b"\x1a")
        terminal.expect(re.escape(LEAVE) + ".*stopped, echo True")
        terminal.resize(7, 48)
        terminal.expect(re.escape(ENTER))
        lines = terminal.picture()
        assert len(lines) <= 7 and max(map(len, lines[1:])) <= 48
        (work.folder / "other").write_text("hello")
        os.replace(work.folder / "other", work.folder / "gmon.out.tick")
        assert "gmon.out.tick" in terminal.finish(2)
        target.finish(7)
