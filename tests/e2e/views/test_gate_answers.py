"""What the gate of tickprof diff says: which runs get a verdict, what grew, and in which forms."""

import csv
import html
import io
import json
import os
import re
import shutil
import struct
import subprocess
from copy import deepcopy

import pytest

from harness.process import run
from harness.scripted import PROCESS, WAIT, Script, code_address
from harness.target import Link
from harness.tools import need_programs

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)
KILLED, EXITED, CRASHED, DETACHED = 0, 1, 2, 4
FLAGS_OFFSET, FINISHED = 20, 1
GATE = "old", "new", "--fail-above", "10"


@pytest.fixture(scope="module")
def blank(shared_work):
    """A script with nothing in it, for each of three programs that have the same code."""
    exe = shared_work.build("named_steps.c", link=Link.PLAIN, flags=["-O0"], name="app.exe")
    return {name: Script(shared_work, shutil.copy(exe, exe.with_name(name)) if name != exe.name
                         else exe) for name in ("app.exe", "worker.exe", "other.exe")}


@pytest.fixture
def fresh(blank):
    def make(name="app.exe"):
        script = deepcopy(blank[name])
        script.thread(36)
        return script
    return make


def write_tree(folder, processes, started=None):
    """Each is a script, its arguments, its ending and its status. The first starts the others."""
    folder.mkdir()
    children = len(processes) - 1 if started is None else started
    for number, (script, arguments, ending, status) in enumerate(processes):
        parent = 100 if number else 0
        script.add(PROCESS, struct.pack("<4IQ2I3Q2I", 1, not number, parent, parent, 1, 100,
                                        0 if number else children, 0, 1 + number, 0, ending, status)
                   + f"{folder.name}\\x.exe {arguments}\0".encode())
        path = folder / (f"gmon.out.{100 + number}.tick" if number else "gmon.out.tick")
        script.write(path, process_id=100 + number)
        if ending == KILLED:
            data = bytearray(path.read_bytes())
            data[FLAGS_OFFSET] &= ~FINISHED
            path.write_bytes(data)


def spend(script, name, samples_by_line, first_line=1):
    """In a function of an interpreter's, whose name and lines the test can choose."""
    function = script.named_function(name, "app.py", first_line)
    for line, count in samples_by_line.items():
        script.samples(count, script.frame_in(0, code_address(function, line)))
    return script


def gate(work, *words, status):
    return json.loads(work.tickprof("diff", *GATE, "--json", *words, status=status).out)


def tree(fresh, words):
    """A word such as worker:a:1 is a program, its argument, and its status or ending. All trees
    have the same total."""
    processes = []
    for word in words.split():
        name, arguments, end = word.split(":")
        ending = {"crash": (CRASHED, 0xC0000005), "kill": (KILLED, 0),
                  "idle": (DETACHED, 0)}.get(end)
        processes.append((spend(fresh(name + ".exe"), "job", {2: 600 // len(words.split())}),
                          arguments, *(ending or (EXITED, int(end)))))
    return processes


@pytest.mark.parametrize("old, new, reason", [
    ("app::0 app:a:0 app:b:0", "app::0 app:a:0 app:b:1", "app.exe (process 102) ended with exit 1"),
    ("app::0 worker:a:1", "app::0 worker:a:0", "old: worker.exe (process 101) ended with exit 1"),
    ("app::0 worker:a:1", "app::0 worker:a:2", "worker.exe (process 101) ended with exit 1"),
    ("app::0 worker:a:0", "app::1 worker:a:1", "new: worker.exe (process 101) ended with exit 1"),
    ("app::0 worker:tmp1:0", "app::0 worker:tmp2:1", "worker.exe (process 101) ended with exit 1"),
    ("app::0 worker:a:1 worker:b:0", "app::0 worker:a:0 worker:b:1", "worker.exe (process 101)"),
    ("app::0", "app::0 other::1", "new: other.exe (process 101) ended with exit 1"),
    ("app::0", "app::1", "new: app.exe (process 100) ended with exit 1"),
    ("app::0 worker::0", "app::0 worker::crash", "worker.exe (process 101) crashed"),
    ("app::0 worker::0", "app::0 worker::kill", "worker.exe (process 101) was killed"),
    ("app::0 worker::0", "app::0 worker::idle", "worker.exe (process 101) was detached"),
    ("app::idle", "app::0", "old: app.exe (process 100) was detached"),
    ("app::0 worker::0", "app::0", "new: it has no child process worker.exe"),
    ("app::0 app:a:0", "app::0", "new: it has no child process app.exe")])
def test_runs_that_ended_differently_get_no_verdict(work, fresh, old, new, reason):
    write_tree(work.folder / "old", tree(fresh, old))
    write_tree(work.folder / "new", tree(fresh, new))
    result = work.tickprof("diff", *GATE, "--json", status=2)
    found = json.loads(result.out)
    assert (found["verdict"], found["regressed"]) == ("no verdict", False)
    assert reason in found["cut_short"] and reason in result.err
    assert reason in work.tickprof("diff", "old", "new").out
    assert reason in work.tickprof("diff", *GATE, "--markdown", status=2).out


@pytest.mark.parametrize("old, new", [
    ("app::0 worker:a:0 worker:b:0", "app::0 worker:a:0"),
    ("app::0 worker:a:0", "app::0 worker:a:0 worker:b:0 other::0"),
    ("app::0 worker:a:1 worker:b:0", "app::0 worker:b:0 worker:a:1"),
    ("app::0 worker:tmp1:1 worker:tmp2:0", "app::0 worker:tmp3:0 worker:tmp4:1"),
    ("app::0 worker:a:7", "app::0 worker:a:7 worker:a:7 worker:b:7"),
    ("app::0 worker::idle", "app::0 worker::idle other::idle"),
    ("app::3 app:a:0", "other::3 other:a:0")])
def test_runs_that_ended_alike_get_one(work, fresh, old, new):
    write_tree(work.folder / "old", tree(fresh, old))
    write_tree(work.folder / "new", tree(fresh, new))
    assert gate(work, status=0)["verdict"] == "passed"


def test_a_lost_recording_is_told_by_its_parent(work, fresh):
    write_tree(work.folder / "old", tree(fresh, "app::0 worker:a:0 worker:b:0"))
    write_tree(work.folder / "new", tree(fresh, "app::0 worker:a:0"), started=2)
    assert "missing: 1, started by app.exe (process 100)" in gate(work, status=2)["cut_short"]


def write_pair(work, scripts):
    for name, (parent, child) in scripts.items():
        write_tree(work.folder / name, [(parent, "", EXITED, 0), (child, "", EXITED, 0)])


@pytest.mark.parametrize("lines, first_line, grown", [
    ({3: 300, 5: 200}, 1, 5), ({3: 300, 4: 100, 6: 100}, 1, 4), ({2: 100, 4: 300, 6: 100}, 1, 2),
    ({3: 150, 4: 300, 6: 100}, 1, 3), ({43: 300, 45: 200}, 41, 45), ({43: 400, 45: 100}, 41, 43)])
def test_the_line_that_grew_is_found_though_lines_have_moved(work, fresh, lines, first_line, grown):
    write_pair(work, {
        "old": (spend(fresh(), "job", {3: 100}),
                spend(fresh("worker.exe"), "job", {3: 300, 5: 100})),
        "new": (spend(fresh(), "job", {3: 130}),
                spend(fresh("worker.exe"), "job", lines, first_line))})
    assert gate(work, status=1)["measures"][0]["grew"] == {
        "process": "worker.exe", "module": "[Script]", "function": "job", "file": "app.py",
        "line": grown, "old": 4, "new": sum(lines.values()) / 100}


def test_elapsed_time_is_not_blamed_on_those_who_wait_for_the_slow_one(work, fresh):
    scripts = {}
    for name, ms in ("old", 1000), ("new", 2000):
        parent, child = scripts[name] = fresh(), fresh("worker.exe")
        waits = parent.frame_in(0, code_address(parent.named_function("idles"), 1))
        for thread in parent.thread(40), parent.thread(44):
            parent.interval(0, ms, waits, WAIT, thread)
        child.interval(0, ms, child.stack(["main", "parse"]))
    write_pair(work, scripts)
    grew = gate(work, "--wall", status=1)["measures"][0]["grew"]
    assert (grew["process"], grew["function"]) == ("worker.exe", "parse")


@pytest.fixture
def measured(work, fresh):
    """CPU time grows in parse and the heap in collect; waits for locks stay as they are."""
    for name, factor in ("old", 1), ("new", 2):
        script = fresh()
        script.samples(200 * factor, script.stack(["main", "parse"]))
        script.samples(200, script.stack(["main", "collect"]))
        frame = script.backtrace(["main", "collect"])
        script.allocations(1000 * factor, 4096, {frame: 1000 * factor})
        script.contention(script.addresses["flag"], frame, frame, 10**9)
        script.write(work.folder / name)
    return work


def test_one_command_gates_several_measures(measured):
    flags = "--cpu", "--heap", "--locks"
    found = gate(measured, *flags, status=1)
    assert (found["verdict"], found["regressed"]) == ("failed", True)
    assert [(each["measure"], each["verdict"], each["old"], each["new"],
             each["grew"] and (each["grew"]["function"], each["grew"]["line"]))
            for each in found["measures"]] == [
        ("cpu", "failed", 4, 6, ("parse", 9)),
        ("heap", "failed", 4096000, 8192000, ("collect", 10)), ("locks", "passed", 1, 1, None)]
    for flag, each in zip(flags, found["measures"]):
        alone = gate(measured, flag, status=each["regressed"])
        assert each.items() <= (alone | alone["measures"][0]).items()

    text = measured.tickprof("diff", *GATE, *flags, status=1).out
    assert re.fullmatch(r"CPU time +4.000 +6.000 +\+50.0% +0.027 +failed", text.splitlines()[1])
    assert "CPU time grew in parse at named_steps.c:9, in app.exe: 2.000 -> 4.000 s\n" in text
    assert "Grew:     collect at named_steps.c:10, in app.exe: 4,096,000 -> 8,192,000 bytes" in text

    table = measured.tickprof("diff", *GATE, *flags, "--csv", "--top", "1", status=1).out
    assert [(row["measure"], row["kind"], row["verdict"], float(row["new"]), row["line"],
             row["name"]) for row in csv.DictReader(io.StringIO(table))][:5] == [
        ("cpu", "whole", "failed", 6, "", ""), ("cpu", "grew", "", 4, "9", "parse"),
        ("cpu", "function", "slower", 4, "", "parse"), ("heap", "whole", "failed", 8192000, "", ""),
        ("heap", "grew", "", 8192000, "10", "collect")]
    assert ",-50.000," in measured.tickprof("diff", "new", "old", "--csv").out


def test_options_go_with_several_measures_or_are_refused(measured):
    found = gate(measured, "--cpu", "--heap", "--sort", "leaks", "--by", "thread", status=1)
    assert [(each["measure"], each["grew"]["function"]) for each in found["measures"]] == [
        ("cpu", "parse"), ("leaks", "collect")]
    for words, message in [(["--cpu", "--io"], "holds no I/O profile"),
                           (["--cpu", "--by", "lock"], "leave out --cpu"),
                           (["--cpu", "--wall", "--sort", "leaks"], "add --heap"),
                           (["--json", "--markdown"], "choose one"),
                           (["--short-names", "--full-names"], "choose one")]:
        result = measured.tickprof("diff", *GATE, *words, status=2)
        assert message in result.err and not result.out


def test_each_figure_of_sort_is_judged(measured):
    for words, judged in [("--heap --sort peak --sort leaks", ["peak", "leaks"]),
                          ("--sort leaks --heap --sort peak --sort LEAKS", ["peak", "leaks"]),
                          ("--locks --heap --cpu --sort leaks --sort peak",
                           ["cpu", "peak", "leaks", "locks"])]:
        found = gate(measured, *words.split(), "--html", "page.html", status=1)
        assert [each["measure"] for each in found["measures"]] == judged
    for lost, message in ("read", "add --io"), ("total", "leave it out"), ("x", "choose from"):
        assert message in measured.tickprof("diff", *GATE, "--heap", "--sort", lost, "--sort",
                                            "peak", status=2).err


@pytest.mark.parametrize("words", ["--thread ui", "--phase load", "--module plugin.dll",
                                   "--process 9", "--from 1.5"])
def test_a_filter_says_which_side_lacks_it(work, fresh, words):
    more, less = fresh(), fresh()
    more.interval(0, 2000, more.frame_in(more.module("C:\\nowhere\\plugin.dll"), 0x1000),
                  thread=more.thread(40, b"ui"), phase=more.phase(b"load"))
    less.interval(0, 1000, less.frame("main"))
    more.write(work.folder / "more", process_id=9)
    less.write(work.folder / "less")
    for side, operands in ("old", ["less", "more"]), ("new", ["more", "less"]):
        assert f"tickprof: in the {side} run (less): the profile " in work.tickprof(
            "diff", *operands, *words.split(), status=2).err


@pytest.mark.parametrize("renamed", ["app.exe", "other.exe"])
def test_the_first_process_is_apart_from_its_namesakes(work, fresh, renamed):
    write_pair(work, {
        "old": (spend(fresh(), "job", {3: 500}), spend(fresh(), "job", {3: 100})),
        "new": (spend(fresh(renamed), "job", {3: 500}), spend(fresh(renamed), "job", {3: 300}))})
    found = gate(work, "--by", "process", "--html", "page.html", status=1)
    rows = [(row["name"], row["old_self_seconds"], row["new_self_seconds"])
            for row in found["processes"]]
    assert rows == [(f"{renamed} [children]", 1, 3), (f"{renamed} [first process]", 5, 5)]
    grew = found["measures"][0]["grew"]
    assert (grew["process"], grew["old"], grew["new"]) == rows[0]


@pytest.mark.parametrize("old, new, names", [
    ("app::0 app:a:0", "other::0 app:a:0", {"other.exe", "app.exe"}),
    ("other::0 app:a:0", "app::0 app:a:0", {"app.exe [first process]", "app.exe [children]"}),
    ("app::0 worker:a:0", "other::0 worker:a:0", {"other.exe", "worker.exe"})])
def test_children_are_paired_where_only_the_first_exe_is_renamed(work, fresh, old, new, names):
    write_tree(work.folder / "old", tree(fresh, old))
    write_tree(work.folder / "new", tree(fresh, new))
    assert {row["name"]: (row["old_self_seconds"], row["new_self_seconds"])
            for row in gate(work, "--by", "process", status=0)["processes"]} \
        == dict.fromkeys(names, (3, 3))


NAMES = ["a|b", "a\\|b", "ends\\", "`a``b`", "<img src=x>", "@octocat #123", "**a** _b_ ~~c~~ $d$",
         "[a](https://example.com) www.example.com me@example.com", "&amp; :smile:", " a ",
         "a\n# b\r\n\n| c |"]


def test_markdown_keeps_names_as_text(work, fresh):
    need_programs("cmark-gfm")
    for side, factor in ("old", 1), ("new", 3):
        script = fresh()
        for number, name in enumerate(NAMES):
            spend(script, name, {2: (300 + 20 * number) * factor})
        script.write(work.folder / side)
    summary = work.tickprof("diff", *GATE, "--markdown", "--top", "20", status=1).out
    extensions = [word for name in ("table", "autolink", "strikethrough") for word in ("-e", name)]
    page = run(["cmark-gfm", "--unsafe", *extensions], work.folder, stdin=summary).out
    shown = [name.replace("\n", "\\x0a").replace("\r", "\\x0d") for name in reversed(NAMES)]
    assert list(map(html.unescape, re.findall("<tr>\n<td><code>(.*)</code>", page))) == shown
    assert f"Grew most in <code>{shown[0]}</code> at <code>app.py:2</code>" in page
    assert set(re.findall(r"<(\w+)", page)) <= set(
        "h3 h4 p table thead tbody tr th td strong code ul li".split())
    assert not set("@#") & set(re.sub("<code>.*?</code>", "", page))
    brief = work.tickprof("diff", *GATE, "--markdown", status=1).out
    assert brief.startswith("### tickprof: failed") and "And 6 more" in brief


@pytest.mark.parametrize("words", [["diff", "old", "old"], ["diff", "old", "old", "--markdown"],
                                   ["report", "old"], ["report", "old", "--tree"]], ids=" ".join)
def test_a_name_of_any_length_can_be_made_to_fit(work, fresh, words):
    spend(fresh(), "é" * 400, {2: 100}).write(work.folder / "old")
    assert max(map(len, work.tickprof(*words, "--short-names").out.splitlines())) <= 160


@pytest.mark.parametrize("rows", [1, 500], ids=["at the end", "midway"])
@pytest.mark.parametrize("limit, status", [("10", 1), ("500", 0)])
def test_a_reader_that_leaves_costs_neither_the_page_nor_the_verdict(work, fresh, rows, limit,
                                                                     status):
    for side, factor in ("old", 1), ("new", 2):
        script = fresh()
        for number in range(rows):
            spend(script, f"function_{number}", {2: 100 * factor})
        script.write(work.folder / side)
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        result = subprocess.run([work.target.command, "diff", "old", "new", "--fail-above", limit,
                                 "--html", "page.html"], cwd=work.folder, stdout=pipe,
                                stderr=subprocess.PIPE, timeout=60)
    assert (result.returncode, result.stderr) == (status, b"")
    assert "</html>" in (work.folder / "page.html").read_text("utf-8")
