"""tickprof view, with a stand-in for the browser."""

import os
import signal
import time
from pathlib import Path

import pytest

from harness.process import ON_WINDOWS
from harness.scripted import Script
from harness.target import Link

pytestmark = [pytest.mark.parametrize("target", ["x86_64"], indirect=True),
              pytest.mark.skipif(ON_WINDOWS, reason="the stand-ins are shell scripts")]


@pytest.fixture
def view(work):
    """Runs the command with a home of its own, and only stand-ins on the PATH. Returns the page
    and the messages."""
    script = Script(work, work.build("named_steps.c", link=Link.PLAIN, flags=["-O0", "-g"]))
    script.thread(36)
    script.samples(100, script.stack(["main", "parse"]))
    script.process("app.exe --input=in-the-page")
    script.write(work.folder / "gmon.out.tick")
    home = work.folder / "my $home's"

    def run_view(*words, status=0, **env):
        result = work.tickprof("view", *words, status=status, env={
            "PATH": str(work.folder), "HOME": str(home), "XDG_CACHE_HOME": "", "BROWSER": "",
            "WSL_DISTRO_NAME": "", **env})
        return Path(result.out.strip()), result.err

    run_view.home = home
    return run_view


def stand_in(work, name, then="exit 0"):
    """Returns the file in which it notes its arguments."""
    (work.folder / name).write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > "$0.log"\n{then}\n')
    (work.folder / name).chmod(0o755)
    return work.folder / f"{name}.log"


def test_the_page_is_private_and_has_source_and_command_lines(work, view):
    log = stand_in(work, "xdg-open")
    page, messages = view()
    assert log.read_text() == f"{page}\n" and not messages
    assert (page.stat().st_mode & 0o777, page.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    work.tickprof("export", "--format", "html")
    shared = (work.folder / "profile.html").read_text()
    for private in "STEP(parse, 1)", "in-the-page":
        assert private in page.read_text() and private not in shared


def test_with_no_browser_it_prints_the_place(work, view):
    stand_in(work, "xdg-open", "exit 3")
    page, messages = view("--thread", "36", "--wall")
    assert "no browser" in messages and "thread 36" in page.read_text()
    assert "no thread" in view("--thread", "none", status=2)[1]


def test_browser_is_a_list_of_commands(work, view):
    log = stand_in(work, "mine")
    page, _ = view(BROWSER="missing:mine --new '%s' --last")
    assert log.read_text().splitlines() == ["--new", str(page), "--last"]


def test_wsl_gives_windows_its_own_path(work, view):
    stand_in(work, "wslpath", "echo on-windows")
    log = stand_in(work, "explorer.exe", "exit 1")
    assert not view(WSL_DISTRO_NAME="Debian")[1] and log.read_text() == "on-windows\n"


def test_the_browser_stays_when_the_command_has_gone(work, view):
    stand_in(work, "my browser", "echo $$ > id; exec /bin/sleep 200")
    view(BROWSER=str(work.folder / "my browser"))
    while not (work.folder / "id").exists() or not (work.folder / "id").read_text():
        time.sleep(0.05)
    browser = int((work.folder / "id").read_text())
    session = os.getsid(browser)
    os.kill(browser, signal.SIGKILL)
    assert session == browser


def test_a_confined_browser_gets_a_folder_that_it_can_read(view):
    (view.home / "snap/firefox").mkdir(parents=True)
    assert view()[0].parent == view.home / "tickprof-pages"
    (view.home / "Downloads").mkdir()
    assert view()[0].parent == view.home / "Downloads/tickprof-pages"


def test_old_pages_go_and_other_files_stay(view):
    folder = view()[0].parent
    for name in "notes.html", "tickprof-9.html":
        (folder / name).touch()
        os.utime(folder / name, (1, 1))
    pages = [view()[0] for _ in range(10)]
    assert sorted(folder.iterdir()) == [folder / "notes.html", *pages]
