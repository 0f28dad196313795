"""Old return addresses, helpers inside their callers, and calls from the kernel: each stack is
right and whole, whoever takes it."""

import re

import pytest

from harness.exports import folded
from harness.target import Link

pytestmark = pytest.mark.alone  # each place is worked in for some 40 ms, and must be sampled

# A helper has the name of the function whose unwind range holds it.
WORKING = {
    ("under_generated", "[unknown]", "work"),
    ("in_helpers", "interpret", "interpret", "work"),
    ("make_window", "on_message", "work"), ("touch", "on_fault", "work"),
    ("alert", "on_apc", "work")}
SPINNING = {("in_generated", "[unknown]"), ("in_bare", "bare"),
            ("in_helpers", "interpret", "interpret")}
SYSTEM_CALL = re.compile(r"(Nt[A-Z]\w+(@\d+)?);\[unknown\]$")  # Wine's Linux half has no module
NAMES = {name for path in WORKING | SPINNING for name in path} | {"litter"}


def assert_callers(work, expected, *options):
    """Looks only at the program's own frames. i686 has no way out of generated code that calls."""
    if work.target.arch == "i686":
        expected = expected - {("under_generated", "[unknown]", "work")}
    whole = set()
    for stack in folded(work, *options):
        frames = [frame.split("@")[0] for frame in SYSTEM_CALL.sub(r"\1", stack).split(";")]
        path = tuple(frame for frame in frames if frame in NAMES)
        if "scenarios" in frames and frames[0] != "[cut stack]":
            whole.add(path)
        elif path:
            assert frames[0] == "[cut stack]" and len(path) == 1, stack
    assert expected <= whole
    for path in whole:
        assert "litter" in path or any(path == true[:len(path)] for true in WORKING | SPINNING)
        assert "litter" not in path or path[-1] == "litter"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_samples_allocations_and_waits_have_their_true_callers(work, level):
    exe = work.build("hard_stacks.c", link=Link.PLAIN, flags=[level])
    work.tickprof("run", "--rate", "1000", "--heap", "exact", "--locks", exe)
    assert_callers(work, WORKING | SPINNING)
    assert_callers(work, WORKING, "--heap")
    assert_callers(work, WORKING, "--locks")


def test_calls_that_have_returned_are_no_callers_while_calls_are_counted(work):
    exe = work.build("hard_stacks.c", link=Link.PLAIN)
    work.tickprof("run", "--rate", "1000", "--calls", "app", exe)
    assert_callers(work, WORKING | SPINNING)
    assert not [stack for stack in folded(work) if "VirtualAlloc" in stack and "on_fault" in stack]


def test_the_launchers_samples_have_their_true_callers(work):
    dll = work.build("hard_stacks.c", link=Link.PLAIN, flags=["-shared", "-DDLL"], name="hard.dll")
    work.tickprof("run", "--rate", "1000",
                  work.build("hard_stacks.c", link=Link.PLAIN, flags=["-DIMPORTER", dll]))
    assert_callers(work, WORKING | SPINNING)
