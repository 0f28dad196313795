"""The exports that keep the order of time, and --from and --to in every command."""

import json
import os
import re
import socket
import struct
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.exports import CALL_SITES, export, folded, speedscope
from harness.process import ON_WINDOWS, run
from harness.scripted import GROUP, WAIT, Script, call_offsets
from harness.tools import need

pytestmark = pytest.mark.skipif(ON_WINDOWS, reason="the scripts install the readers on Debian")
once = pytest.mark.parametrize(
    "target", os.environ.get("TEST_ARCHES", "x86_64").split()[:1], indirect=True)

SECOND = 10**9
ODD = 'a "</script>\\\n'


@contextmanager
def firefox(work, *options):
    """Mozilla's reader with the export loaded. Its symbol server is a port that takes no calls."""
    readers = Path(os.environ["TEST_READERS"])
    node = readers / "node/bin/node"
    need(node)
    script = readers / "firefox/node_modules/@firefox-devtools/profiler-cli/dist/profiler-cli.js"
    with tempfile.TemporaryDirectory(dir="/tmp") as sessions, socket.socket() as port:
        port.bind(("127.0.0.1", 0))

        def tell(*words, status=None):
            return run([node, script, *words, "--session", "test"], work.folder,
                       {"PROFILER_CLI_SESSION_DIR": sessions}, status)

        loading = tell("load", export(work, "firefox", *options), "--symbol-server",
                       f"http://127.0.0.1:{port.getsockname()[1]}")
        try:
            # `load` waits only half a second for its daemon, which then goes on starting.
            assert not loading.status or "still starting" in loading.err, loading.err
            deadline = time.monotonic() + 60
            while loading.status and time.monotonic() < deadline:
                loading = tell("status")
            yield lambda words: json.loads(tell(*words.split(), "--json", status=0).out)
        finally:
            tell("stop")


def times_ms(ask, threads="t-0"):
    """By function: (self, total)."""
    rows = ask(f"thread functions --thread {threads} --limit 0")["functions"]
    return {row["name"]: (pytest.approx(row["selfSamples"]), pytest.approx(row["totalSamples"]))
            for row in rows if row["totalSamples"]}


def in_order(work, *options):
    speedscope(work, *options)  # checks it against the schema
    data = json.loads((work.folder / "out").read_text("utf-8"))
    one = data["profiles"][0]
    return [(data["shared"]["frames"][stack[-1]]["name"], ns / SECOND)
            for stack, ns in zip(one["samples"], one["weights"], strict=True)]


@pytest.fixture
def scripted(work):
    script = Script(work, work.build("acts.c", flags=["-g"]))
    script.thread(36)
    script.thread(40, ODD.encode())
    outer = script.phase(b"eval")
    inner = script.phase(ODD.encode(), outer)
    first, pause, last = (script.stack(["main", name]) for name in ("first", "pause", "last"))
    script.interval(0, 1000, first, phase=outer)
    script.interval(1000, 2000, last, phase=inner)
    script.interval(3000, 5000, pause, WAIT)
    script.interval(8000, 500, first, phase=outer)
    script.interval(8500, 1500, first, phase=outer)
    script.interval(2000, 4000, script.stack(["poll"]), thread=2)
    script.interval(3000, 250, script.stack(["rest"]), GROUP, thread=2)
    script.counter(ODD.encode(), {2000: 5, 4000: 12, 9000: 10})
    script.calls(5, "main", "first")
    script.write(work.folder / "gmon.out.tick")
    with open(work.folder / "gmon.out.tick", "r+b") as file:
        file.seek(40)
        file.write(struct.pack("<Q", (11644473600 + 86400) * 10**7))  # 2 January 1970
    return work


@once
def test_firefox_has_threads_phases_and_counters(scripted):
    with firefox(scripted) as ask:
        assert {row["name"]: row["cpuMs"] for row in ask("thread list")["threads"]} \
            == {"acts.exe: thread 36": 5000, f"{ODD} (40)": 4250}
        assert times_ms(ask) == {"main": (0, 5000), "first": (3000, 3000), "last": (2000, 2000)}
        assert times_ms(ask, "t-1") == {"poll": (4000, 4000), "rest": (250, 250)}
        markers = ask("thread markers --thread t-0 --list")["flatMarkers"]
        assert [(marker["name"], marker["start"], marker["duration"]) for marker in markers] \
            == [("eval", 0, 3000), (ODD, 1000, 2000), ("eval", 8000, 2000)]
        counter = ask("counter info c-0")
        values = [step["value"] for step in counter["overTime"]]
        assert (counter["label"], list(dict.fromkeys(values))) == (ODD, [0, 5, 12, 10])
        ask("zoom push 0.5,2")
        assert times_ms(ask) == {"main": (0, 1500), "first": (500, 500), "last": (1000, 1000)}


@once
def test_firefox_takes_a_range_the_wall_clock_and_several_processes(scripted):
    with firefox(scripted, "--wall", "--from=2.5", "--to=7", *["gmon.out.tick"] * 2) as ask:
        assert times_ms(ask) == {"main": (0, 4500), "last": (500, 500), "pause": (4000, 4000)}
        info = ask("profile info --all")
        assert [process["cpuMs"] for process in info["processes"]] == [4250, 4250]
        assert info["context"]["rootRange"] == {"start": 2500, "end": 7000}
        values = [step["value"] for step in ask("counter info c-1")["overTime"]]
        assert list(dict.fromkeys(values)) == [5, 12]


def test_firefox_agrees_with_the_report_of_a_real_run(work):
    work.run(work.build("acts.c", flags=["-g"]))
    report = work.report("--wall").json
    with firefox(work, "--wall") as ask:
        threads = ask("thread list")["threads"]
        assert sum(row["cpuMs"] for row in threads) / 1000 \
            == pytest.approx(report["cpu_seconds"], abs=1e-6)
        assert sum(self_ms.expected for row in threads
                   for self_ms, _ in times_ms(ask, row["threadHandle"]).values()) / 1000 \
            == pytest.approx(report["wall_seconds"], abs=1e-6)
    for thread in json.loads((work.folder / "out").read_text("utf-8"))["threads"]:
        assert thread["samples"]["time"] == sorted(thread["samples"]["time"])


@once
def test_firefox_has_lines_and_inlined_frames_and_a_day_of_waiting_is_small(work):
    (work.folder / "app.c").write_text(CALL_SITES)
    work.tool("gcc", "-O1", "-g", "app.c", "-o", "app.exe")
    script = Script(work, work.folder / "app.exe")
    script.thread(1)
    offset = call_offsets(work, "app.exe", "main", "leaf")[1]
    script.interval(0, 86_400_000, script.frame("leaf", script.frame("main", 0, offset)), WAIT)
    script.write(work.folder / "gmon.out.tick")
    with firefox(work, "--wall") as ask:
        day = 86_400_000
        assert times_ms(ask) == {"main": (0, day), "wrap": (0, day), "leaf": (day, day)}
    text = (work.folder / "out").read_text("utf-8")
    assert len(text) < 10_000
    shared = json.loads(text)["shared"]
    frames = shared["frameTable"]
    assert [(shared["stringArray"][shared["funcTable"]["name"][function]], line, depth)
            for function, line, depth in zip(frames["func"], frames["line"], frames["inlineDepth"])
            ] == [("main", 9, 0), ("wrap", 4, 1), ("leaf", 2, 0)]


@once
def test_firefox_opens_a_selection_with_no_samples(scripted):
    with firefox(scripted, "--phase=eval", "--from=4", "--to=5") as ask:
        assert [row["name"] for row in ask("thread list")["threads"]] == ["acts.exe: no samples"]


@once
def test_firefox_says_what_an_older_recording_lacks(work):
    script = Script(work, work.build("acts.c"))
    script.samples(100, script.frame("first"), script.thread(1))
    script.write(work.folder / "gmon.out.tick")
    [message] = work.tickprof("export", "--format=firefox", status=2).err.splitlines()
    assert "does not hold the times of its samples" in message


@once
def test_speedscope_is_in_the_order_of_time(scripted):
    assert in_order(scripted) == [("first", 1), ("last", 2), ("first", 2)]
    assert in_order(scripted, "--wall", "--from=2.5", "--to=9") \
        == [("last", 0.5), ("pause", 5), ("first", 1)]


PART = "--from=0.5", "--to=2"  # half a second of `first`, and one of `last`


@once
def test_every_export_takes_a_range(scripted):
    work = scripted
    assert sorted(folded(work, *PART).values()) == [SECOND // 2, SECOND]
    export(work, "callgrind", *PART)
    assert f"summary: {SECOND * 3 // 2} " in (work.folder / "out").read_text()
    text = run(["go", "tool", "pprof", "-raw", export(work, "pprof", *PART)], work.folder,
               {"TZ": "UTC"}).out
    assert "Time: 1970-01-02 00:00:00.5 " in text and "Duration: 1.5s" in text
    assert "from 0.5 s to 2 s" in export(work, "html", *PART).read_text("utf-8")
    assert "--from, --to" in work.tickprof("export", "--format=gmon", *PART, status=2).err


@once
def test_every_report_takes_a_range(scripted):
    work = scripted
    for view in (["--by=line"], ["--by=module"], ["--by=thread"], ["--by=phase"], ["--by=process"],
                 ["--tree"], ["--bottom-up"], ["--wall"], ["--callers=main"]):
        heading, table = work.tickprof("report", *view, *PART).out.split("\n\n", 1)
        assert "from 0.5 s to 2 s" in heading
        assert {"0.500", "1.000", "1.500"} & set(table.split()), view
        assert not {"2.000", "3.000", "5.000", "9.250"} & set(table.split()), view
    assert "from 0.5 s to 2 s" in work.tickprof("annotate", *PART).out
    text = work.tickprof("gprof", *PART, "--", "-b", "-p").out
    assert re.findall(r"(\S+) +(first|last|poll)$", text, re.M) \
        == [("1.00", "last"), ("0.50", "first")]
    files = "gmon.out.tick", "gmon.out.tick"
    change = json.loads(work.tickprof("diff", *files, *PART, "--json").out)
    assert (change["old_cpu_seconds"], change["new_elapsed_seconds"]) == (1.5, 1.5)
    assert "Only:     thread 40\n" in work.tickprof("diff", *files, "--thread=40").out
