"""Fixtures. A test that takes `work` or `target` runs once for each architecture."""

import os
import sys
from pathlib import Path

import pytest

from harness.process import ON_WINDOWS, run
from harness.target import ARCHES, Target
from harness.tools import need
from harness.workspace import Workspace

CACHE_VARIABLE = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"


def pytest_configure():
    if "TEST_INSTALL" not in os.environ or not (ON_WINDOWS or "WINEPREFIX" in os.environ):
        raise pytest.UsageError("run these tests with scripts/test, or on Windows with make check")
    # No test may reach a real symbol server, or go through a proxy to its own.
    for name in list(os.environ):
        if name.upper() == "_NT_SYMBOL_PATH" or name.upper().endswith("_PROXY"):
            del os.environ[name]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    """A test marked `alone` waits until no other runs, and holds the others back."""
    with open(__file__, "rb") as lock:
        if not ON_WINDOWS:
            import fcntl
            fcntl.flock(lock, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        yield


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Keeps fixtures from the user's own cache."""
    os.environ[CACHE_VARIABLE] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def name_cache(tmp_path_factory, monkeypatch):
    """Each test starts with an empty cache. Returns the folder of names in it."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv(CACHE_VARIABLE, str(folder))
    return folder / "tickprof" / "names"


@pytest.fixture(scope="session", params=os.environ.get("TEST_ARCHES", "").split() or ARCHES)
def target(request, tmp_path_factory):
    session_folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        session_folder = session_folder.parent
    return Target(request.param, Path(os.environ["TEST_INSTALL"]), session_folder / "programs")


@pytest.fixture
def work(target, tmp_path):
    """An empty folder of the test's own."""
    return Workspace(target, tmp_path)


@pytest.fixture(params=["system-gprof", "gprof-2.45"])
def gprof(request, work):
    """Runs `gprof -b` in `work` and returns its output, with each gprof in turn."""
    program = work.target.tool("gprof")
    if request.param == "gprof-2.45":  # it reads both architectures
        program = Path(os.environ.get("TEST_GCC15", "/nonexistent"), "bin/x86_64-w64-mingw32-gprof")
        need(program)

    def run_gprof(*arguments):
        result = run([program, "-b", *arguments], work.folder)
        assert not result.err, result.err
        return result.out

    return run_gprof


@pytest.fixture(scope="module")
def shared_work(target, tmp_path_factory):
    """A folder for a module-scoped fixture, so that several tests can read one run."""
    return Workspace(target, tmp_path_factory.mktemp("shared"))
