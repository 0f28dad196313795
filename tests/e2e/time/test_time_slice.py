"""The Linux command starts Wine with short time slices, and keeps the user's own scheduling."""

import os
import re
from pathlib import Path

import pytest

from harness.process import ON_WINDOWS, run
from harness.target import Link

OWN = Path("/proc/self/sched")
pytestmark = [pytest.mark.skipif(ON_WINDOWS or not OWN.exists() or "se.slice" not in OWN.read_text()
                                 or tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
                                 < (6, 12), reason="needs a Linux that sets and shows slices"),
              pytest.mark.parametrize("target", ["x86_64"], indirect=True)]


def scheduling(text):
    return {name: int(value)
            for name, value in re.findall(r"^(se\.slice|policy|prio) +: +(\d+)$", text, re.M)}


@pytest.mark.parametrize("prefix, change", [(["nice", "-n", "3"], {"se.slice": 100000}),
                                            (["chrt", "--batch", "0"], {})])
def test_only_the_slice_changes_and_only_under_the_usual_policy(work, prefix, change):
    wine = work.folder / "wine"
    wine.write_text(f"#!/bin/sh\ncat {OWN} >seen\n")
    wine.chmod(0o755)
    exe = work.build("bursty.c", link=Link.PLAIN)
    before = scheduling(run([*prefix, "cat", OWN], work.folder).out)
    run([*prefix, "env", f"WINE={wine}", work.target.command, "run", exe], work.folder)
    assert scheduling((work.folder / "seen").read_text()) == before | change
