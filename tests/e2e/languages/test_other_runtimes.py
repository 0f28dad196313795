"""Time in a runtime whose functions have no names gets one line, with a tool that has them."""

import json

import pytest

from harness.target import Link

pytestmark = [pytest.mark.parametrize("target", ["x86_64"], indirect=True),  # views are the same
              pytest.mark.alone]  # a few samples must fall in 200 ms of work
CLAUSE = "whose functions are not named"


def run_with(work, name, *arguments):
    work.build("other_runtime.c", link=Link.PLAIN, flags=["-shared", "-DDLL"], name=name)
    exe = work.build("other_runtime.c", link=Link.PLAIN)
    result = work.tickprof("run", "--rate", "1000", "--heap", "on", exe, name, *arguments)
    return result.out + result.err


def test_the_summary_and_every_view_say_it_once(work):
    line = f"of the CPU time is in Ruby code, {CLAUSE}; use rbspy"
    assert run_with(work, "x64-ucrt-ruby330.dll", "work").count(line) == 1
    for view in (["report"], ["report", "--own"], ["report", "--tree"], ["report", "--heap"],
                 ["report", "--csv"], ["annotate"], ["export", "--format", "folded", "-o", "out"],
                 ["diff", "gmon.out.tick", "gmon.out.tick"]):
        result = work.tickprof(*view)
        assert (result.out + result.err).count(line) == (2 if "diff" in view else 1), view
    assert line in " ".join(json.loads(work.tickprof("report", "--json").out)["warnings"])


def test_a_runtime_that_is_only_loaded_is_not_mentioned(work):
    assert CLAUSE not in run_with(work, "jvm.dll")
