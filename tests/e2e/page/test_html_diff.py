"""The page of a diff gives the verdict, figures and noise that the command gives."""

import json
import re
import shutil
import struct
from collections import Counter

import pytest

from harness import scripted
from harness.bundles import bundle
from harness.generated import CUT, EXE, THREAD_START, Expected, generate
from harness.process import ON_WINDOWS
from harness.scripted import Script, code_address
from harness.target import Link

if ON_WINDOWS:
    pytest.importorskip("selenium")

from harness.page import blank_page, browser  # noqa: F401

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)  # the page is the same
in_one_browser = pytest.mark.parametrize("browser", ["chromium"], indirect=True)

HOSTILE = "</script><img src=x onerror=alert(1)>&amp;"
START = THREAD_START.frames[0].name
PROCESSES = {100: f"{EXE} [first process]", 200: f"{EXE} [children]"}
CALLERS = [f"caller{i}" for i in range(12)]


def recording(work, exe, stacks, status=0):
    """A process of two threads, with so many samples in each stack of named functions."""
    is_first = exe != "worker.exe"
    script = Script(work, work.folder / exe)
    threads = [script.thread(11), script.thread(12)]
    for turn, (names, count) in enumerate(stacks.items()):
        frame = script.frame("main")
        for name in names:
            address = code_address(script.named_function(name), 1)
            frame = script.add(scripted.FRAME, struct.pack("<2IQ", frame, 0, address))
        script.samples(count, frame, threads[turn % 2])
    parent = 0 if is_first else 100
    script.add(scripted.PROCESS, struct.pack("<4IQ2I3Q2I", 1, is_first, parent, parent, 1, 1,
                                             is_first, 0, 1, 0, 1, status) + b"app --secret\0")
    script.write(work.folder / "one", process_id=100 if is_first else 200)
    return (work.folder / "one").read_bytes()


def run(work, is_new, wobble=0, status=0):
    """The child's `hot` gets slower under each of its callers, by less than the noise of one. The
    parent has a `hot` too, a function that is renamed, and one that varies from run to run."""
    parent = {("steady",): 1000, ("hot",): 100, (HOSTILE if is_new else "former",): 200,
              ("wobbly",): 100 + 100 * is_new + wobble}
    child = {(caller, "hot"): 40 + 20 * is_new for caller in CALLERS}
    return [recording(work, "app.exe", parent), recording(work, "worker.exe", child, status)]


@pytest.fixture(scope="module")
def runs(shared_work):
    work = shared_work
    exe = work.build("html_views.c", link=Link.PLAIN, flags=["-O0"], name="app.exe")
    for name in "worker.exe", "renamed.exe":
        shutil.copy(exe, work.folder / name)
    sets = {"old": [run(work, False)], "new": [run(work, True)],
            "failing": [run(work, True, status=1)],
            "olds": [run(work, False, 30 * i) for i in range(3)],
            "news": [run(work, True, 30 * i) for i in range(3)],
            "alone": [[recording(work, "app.exe", {("steady",): 1000})]],
            "renamed": [[recording(work, "renamed.exe", {("steady",): 1001})]]}
    for name, contents in sets.items():
        (work.folder / name).write_bytes(bundle(contents))
    return work


def open_diff(page, work, *words, status=0):
    """Returns the text of the same command."""
    text = work.tickprof("diff", *words, "--html", "diff.html", status=status).out
    page.open(work.folder / "diff.html")
    return text


def command_rows(work, *words):
    found = json.loads(work.tickprof("diff", "--json", *words).out)
    return {row["name"]: row for row in found.get("functions") or found["processes"]}


def figure(text):
    """Milliseconds or bytes."""
    return None if text == "not known" else int(re.sub(r"[^-\d]", "", text))


def pair_in(cell):
    """The old and new amounts in the table of functions."""
    return tuple(map(figure, cell.split("\u2192"))) if cell else (0, 0)


def deltas(page, holder):
    """Each name's old and new amounts, its noise and its verdict."""
    rows = page.cells(f"{holder} tbody")
    assert all(abs(figure(row[2]) - figure(row[1]) - figure(row[3])) <= 1 for row in rows)
    return {row[0]: (figure(row[1]), figure(row[2]), figure(row[5]), row[6]) for row in rows}


def assert_as_command(found, row, part):
    """`part` is "self" or "total"."""
    prefix = "total_" * (part == "total")
    keys = f"old_{part}_seconds", f"new_{part}_seconds", prefix + "noise_seconds"
    assert found[:3] == pytest.approx([1000 * row[key] for key in keys], abs=0.501)
    assert (found[3] == "noise") == row[prefix + "is_noise"]


def hues(page):
    """Of the frames, by name."""
    page.frames()
    found = {}
    for name, fill in page.each("#graph g", "[e.textContent, getComputedStyle(e.firstChild).fill]"):
        red, _, blue = map(int, re.findall(r"\d+", fill))
        found[name] = "red" if red > blue + 30 else "blue" if blue > red + 30 else "grey"
    return found


def test_a_regression_with_twelve_callers_in_a_child(blank_page, runs):  # noqa: F811
    page = blank_page
    text = open_diff(page, runs, "old", "new", "--fail-above", "10", status=1)
    functions = command_rows(runs, "old", "new")
    assert text.startswith(page["heading"].text)
    assert page["verdict"].text.splitlines() == [
        "failed", "CPU time grew in " + re.findall("Grew: +(hot.*worker.exe.*)", text)[0]]
    assert deltas(page, "#compared") == {"CPU time": (18800, 22200, None, "failed")}
    assert page.tip("all").endswith("slower in single runs")
    assert "secret" not in page.browser.page_source

    processes = deltas(page, "#changed-processes")
    assert list(processes) == ["worker.exe", "app.exe"]
    for name, row in command_rows(runs, "old", "new", "--by", "process").items():
        assert_as_command(processes[name], row, "self")
    expected = dict.fromkeys([*CALLERS, "hot", "steady"], "grey") | dict.fromkeys(
        ["worker.exe", HOSTILE], "red")
    assert expected.items() <= hues(page).items()

    page["bottom-up"].click()
    assert hues(page)["hot"] == "red"
    assert "Old 5.800 s, new 8.200 s: +2.400 s (+41.4%), slower" in page.tip("hot")
    assert f"noise {functions['hot']['noise_seconds']:.3f} s" in page.tip("hot")
    assert "Old 0.400 s, new 0.600 s: +0.200 s (+50.0%), within the noise" in page.tip("caller7")

    page.click("#verdict button", page.each("#verdict button", "e.textContent")[0])
    for part in "self", "total":
        assert_as_command(deltas(page, "#chosen-change")[part.title()], functions["hot"], part)
    assert {name: row[:2] for name, row in deltas(page, "#callers").items()} == {
        "main": (1000, 1000)} | dict.fromkeys(CALLERS, (400, 600))
    assert [(name, row[:2], row[3]) for name, row in deltas(page, "#in-processes").items()] == [
        ("worker.exe", (4800, 7200), "slower"), ("app.exe", (1000, 1000), "noise")]

    page.click("#in-processes button", "app.exe")
    assert {row[0]: row[4] for row in page.cells("#its-functions tbody")} == {
        "former": "gone", HOSTILE: "new", "wobbly": "+100%", "steady": "0%", "hot": "0%"}
    assert not page.each("img", "1")

    table = [line.split(None, 2) for line in text.split("\n\n")[1].splitlines()[1:]]
    assert len(table) == len(page.rows())
    for (_, verdict, rest), row in zip(table, page.rows(), strict=True):
        assert rest.endswith(row[6]) and verdict == row[7]
    assert "former" not in page.frames()
    page.click("#measures label:not([hidden])", "Old run")
    assert hues(page)["former"] == "blue" and HOSTILE not in page.frames()

    page["search"].send_keys("worker")
    assert page["found"].text.startswith("worker.exe. Self 0.000 s")
    assert [row[5:7] for row in page.rows()] == [["worker.exe", "main"]]


def test_sets_and_runs_with_no_verdict(blank_page, runs):  # noqa: F811
    page = blank_page
    text = open_diff(page, runs, "olds", "news")
    functions = command_rows(runs, "olds", "news")
    assert text.startswith(page["heading"].text) and not page["verdict"].text
    assert f"noise of {deltas(page, '#compared')['CPU time'][2] / 1000:.3f} s" in text
    assert functions["wobbly"]["is_noise"]
    assert not command_rows(runs, "old", "new")["wobbly"]["is_noise"]
    for name, row in command_rows(runs, "olds", "news", "--by", "process").items():
        assert_as_command(deltas(page, "#changed-processes")[name], row, "self")
    for _ in "top-down", "bottom-up":
        assert hues(page)["wobbly"] == "grey"
        assert page.tip("wobbly").endswith(f"{functions['wobbly']['noise_seconds']:.3f} s")
        page["bottom-up"].click()
    page.click("#rows button", "wobbly")
    assert_as_command(deltas(page, "#chosen-change")["Self"], functions["wobbly"], "self")
    assert_as_command(deltas(page, "#callers")["main"], functions["wobbly"], "total")

    text = open_diff(page, runs, "old", "failing", "--fail-above", "10", status=2)
    assert text.startswith(page["heading"].text)
    assert page["verdict"].text.startswith("no verdict") and "worker.exe" in page["verdict"].text
    assert deltas(page, "#compared")["CPU time"][3] == "no verdict"


@in_one_browser
def test_a_renamed_exe_is_the_same_process(blank_page, runs):  # noqa: F811
    page = blank_page
    open_diff(page, runs, "alone", "renamed", "--fail-above", "10")
    assert page["verdict"].text == "passed" and not page["changed-processes"].is_displayed()
    assert hues(page) == dict.fromkeys(["all", "main", "steady"], "grey")


@in_one_browser
def test_an_unchanged_part_has_the_word_of_the_command(blank_page, shared_work):  # noqa: F811
    page, work = blank_page, shared_work
    generate(work, 0)
    words = "0", "0", "--cpu", "--wall", "--heap", "--locks", "--io"
    summary = open_diff(page, work, *words).split("\n\n")[0].splitlines()[1:]
    verdicts = {title: row[3] for title, row in deltas(page, "#compared").items()}
    assert list(verdicts.values()) == [line.split()[-1] for line in summary]
    for title, verdict in verdicts.items():
        page.click("#compared button", title)
        assert {row[3] for row in deltas(page, "#changed-processes").values()} == {verdict}


def paths_of(expected, is_bottom_up):
    """The total of each path of the graph, which unlike --tree keeps recursion."""
    totals = Counter()
    for event, amount in expected.events:
        depth = event.is_cut + event.self_depth(expected.measure)
        names = (PROCESSES[event.process], *event.names())
        names = names[depth + 1::-1] if is_bottom_up else names
        path = tuple(name for name in names if name != START or len(event.frames) == 1)
        totals.update({path[:end + 1]: amount for end in range(len(path))})
    return totals


def drawn_figures(page):
    """The old and new amounts that each frame tells of, by its path."""
    page.frames()
    frames = page.each("#graph g", """(e.onfocus(), [
        e.__data__.ancestors().reverse().slice(1).map(box => box.data.name),
        document.getElementById("frame").textContent])""")
    return {tuple(path): tuple(map(figure, match)) for path, text in frames if path
            for match in re.findall(r"Old ([\d.,]+) \w, new ([\d.,]+)", text)}


@in_one_browser
@pytest.mark.parametrize("options, measures", [("", ["cpu", "wall", "heap", "locks", "io"]),
                                               ("--module generated.exe", ["cpu", "wall"])])
def test_each_of_several_measures(blank_page, shared_work, options, measures):  # noqa: F811
    page, work = blank_page, shared_work
    events = [generate(work, seed) for seed in (0, 1)]
    text = open_diff(page, work, "0", "1", *options.split(), *["--" + name for name in measures])
    titles = list(deltas(page, "#compared"))
    for title, measure in zip(titles, measures, strict=True):
        page.click("#compared button", title)
        assert page["heading"].text in text
        assert page.each("#changed-processes caption", "e.textContent") == [
            "Wall-clock time, summed over threads"] * (measure == "wall")
        assert page.each("#measures label:not([hidden])", "e.textContent") == ["Old run", "New run"]
        old, new = (Expected(run, measure, options) for run in events)
        before, after = old.rows("process"), new.rows("process")
        assert {name: row[:2] for name, row in deltas(page, "#changed-processes").items()} == {
            name: (before[str(pid)][0], after[str(pid)][0]) for pid, name in PROCESSES.items()}
        before, after = old.rows("function"), new.rows("function")
        pairs = {name: list(zip(before.get(name, (0, 0)), after.get(name, (0, 0)), strict=True))
                 for name in {*before, *after} - {START}}
        assert pairs == {
            row[6]: [pair_in(row[0]), pair_in(row[2])]
            for row in page.rows() if row[6] != START}
        page.click("#rows button", "inner")
        assert [row[:2] for row in deltas(page, "#chosen-change").values()] == pairs["inner"]
        for holder, step in ("#callers", -1), ("#callees", 1):
            before, after = old.neighbours("inner", step), new.neighbours("inner", step)
            assert {name: row[:2] for name, row in deltas(page, holder).items()} == {
                name: (before[name], after[name]) for name in {*before, *after}}
        for is_bottom_up in False, True:
            before, after = paths_of(old, is_bottom_up), paths_of(new, is_bottom_up)
            drawn = drawn_figures(page)
            assert len(drawn) > 50 and (is_bottom_up or (PROCESSES[100], CUT) in drawn)
            assert drawn == {path: (before[path], after[path]) for path in drawn}
            page["bottom-up"].click()
