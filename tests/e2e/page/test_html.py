"""The page from `export --format html`, in Chromium and Firefox: figures, names and controls."""

import json
import re
import shutil

import pytest

from harness.process import ON_WINDOWS, run
from harness.target import ROOT

if ON_WINDOWS:
    pytest.importorskip("selenium")

from harness.page import blank_page, browser, seconds  # noqa: F401

FUNCTION = "</script><img/src=x/onerror=alert(1)>"
THREAD = "<img src=x onerror=alert(1)>"
OUTER, INNER = "<!--<script>", '&amp; "\\ \ufffd'
PROGRAM = "a&lt;b.exe"
MATCH_COLOUR = "#f772dc"


def named(items, name):
    return next(item for item in items if item["name"] == name)


@pytest.fixture(scope="module")
def report(shared_work):
    exe = shared_work.build("html_names.c", name=PROGRAM,
                            flags=["-I", ROOT / "include", "-fno-omit-frame-pointer"])
    prefix = "_" if shared_work.target.arch == "i686" else ""
    shared_work.tool("objcopy", f"--redefine-sym={prefix}marked={prefix}{FUNCTION}", exe)
    shared_work.run(exe)
    shared_work.tickprof("export", "--format", "html", "--sources", "-o", "page.html")
    return shared_work.report("--wall").json


@pytest.fixture
def page(blank_page, shared_work, report):  # noqa: F811
    blank_page.open(shared_work.folder / "page.html")
    return blank_page


def test_figures_are_those_of_the_report(page, report, shared_work):
    assert report["cpu_seconds"] == seconds(page["total"].text)
    assert page["heading"].text.split("\n")[0] in shared_work.tickprof("report").out
    assert f"{report['samples']} samples" in page["heading"].text
    rows = {(row[6], row[5]): row for row in page.rows()}
    for function in report["functions"]:
        if function["total_seconds"] or function["calls"]:
            row = rows.pop((function["name"], function["module"] or ""))
            assert function["self_seconds"] == seconds(row[1])
            assert function["total_seconds"] == seconds(row[3])
            mark = "+" if function["calls_partial"] else ""
            assert row[4] == (f"{function['calls']:,}{mark}" if function["calls"] else "-")
    assert not rows


def test_wall_switch_shows_waits(page, report):
    page["wall"].click()
    assert report["wall_seconds"] == seconds(page["total"].text)
    total = next(row[3] for row in page.rows() if row[6] == "sleeper")
    assert named(report["functions"], "sleeper")["total_wall_seconds"] == seconds(total)
    waiter = next(row for row in page.rows() if row[6] == "sleeper")
    assert named(report["functions"], "sleeper")["wall_seconds"] == seconds(waiter[1])
    assert waiter[7].startswith("Sleep") and page.rows()[0][5] == PROGRAM


def test_thread_picker_keeps_one_thread(page, report):
    page.pick("thread", THREAD)
    assert named(report["threads"], THREAD)["cpu_seconds"] == seconds(page["total"].text)
    assert "sleeper" in page.frames() and "main" not in page.frames()
    assert page["by-calls"].text == "Calls" and "leaf" not in [row[6] for row in page.rows()]
    share = 100 * named(report["threads"], THREAD)["cpu_seconds"] / report["cpu_seconds"]
    assert float(re.search(r"([\d.]+)% of the run", page["total"].text)[1]) \
        == pytest.approx(share, abs=0.051)
    assert re.search(r"% of the selection, [\d.]+% of the run", page.tip("sleeper"))
    assert page["shares"].text == "Shares are of the selection."
    [label] = page.each("#thread option:checked", "e.textContent")
    assert re.fullmatch(rf"[\d.]+% \d+ {re.escape(THREAD)} \(sleeper(@4)?\)", label)


def test_phases_are_roots_and_can_be_picked(page):
    assert page.each("#graph g", "e.__data__.depth === 1 && e.getAttribute('name')").count(OUTER)
    inner = page.tip(INNER)
    page.pick("phase", INNER)
    assert page["total"].text.split(" of ")[0] in inner
    assert "leaf" in page.frames() and FUNCTION not in page.frames()
    page.pick("phase", OUTER)
    assert {"leaf", FUNCTION} <= page.frames().keys() and "sleeper" not in page.frames()
    assert page["by-calls"].text == "Calls in the whole run"


def test_click_zooms_and_reset_undoes_it(page):
    before = page.frames()
    page.box(FUNCTION).click()
    assert page.frames()[FUNCTION][0] == pytest.approx(before["all"][0])
    assert "leaf" not in page.frames()
    page["reset"].click()
    assert page.frames() == before


def test_search_marks_frames_and_counts_recursion_once(page, report):
    page["search"].send_keys(" RECURS ")
    assert [name for name, box in page.frames().items() if box[1] == MATCH_COLOUR] == ["recurse"]
    assert named(report["functions"], "recurse")["total_seconds"] \
        == seconds(page["found"].text.split("total")[1])
    assert [row[4:7] for row in page.rows()] == [["10", PROGRAM, "recurse"]]
    page["search"].send_keys("([")
    assert page.rows() == [] and page["found"].text == "No name matches"


def test_search_finds_modules_and_tells_no_time_from_no_match(page):
    page["search"].send_keys(PROGRAM.upper())
    assert {row[5] for row in page.rows()} == {PROGRAM}
    assert float(re.search(r"([\d.]+)%", page["found"].text)[1]) > 80
    page["search"].clear()
    page["search"].send_keys("recurse")
    page.pick("thread", THREAD)
    assert page["found"].text == "Nothing that matches was recorded for this choice"


def test_colours_are_those_of_the_legend(page):
    legend = dict(page.each("#legend li", "[e.textContent.split(' ')[0],"
                                          "e.firstChild.style.background]"))
    assert page["legend-title"].text == "Self time by module:"
    assert len(set(legend.values())) == len(legend) > 1
    assert page.box("leaf").value_of_css_property("fill") == legend[PROGRAM]


@pytest.mark.parametrize("column, cell", [("total", 3), ("calls", 4), ("name", 6)])
def test_columns_sort_both_ways(page, column, cell):
    def key(text):
        return text.lower() if column == "name" else float(re.sub(r"[^\d.]", "", text) or 0)

    for descending in (column != "name", column == "name"):
        page["by-" + column].click()
        keys = [key(row[cell]) for row in page.rows()]
        assert len(set(keys)) > 1 and keys == sorted(keys, reverse=descending)


def test_names_stay_text(page):
    assert page["program"].text == PROGRAM and page.browser.title.startswith(PROGRAM)
    assert FUNCTION in [row[6] for row in page.rows()]
    for name in (FUNCTION, OUTER, INNER):
        assert page.tip(name).split("\n")[0] == name
        assert page.each("#tip *, img", "e.tagName") == []
    assert len(page.each("script", "1")) == 3


def test_licences_come_with_the_libraries(page):
    notices = page.each("footer", "e.textContent")[0]
    assert "Apache License" in notices and "Mike Bostock" in notices


def open_with(page, folder, functions, nodes, tallies):
    """Opens the page with another profile. A tally is a node, whether it is cut, and CPU time."""
    text = page.each("#profile", "e.textContent")[0]
    data = {key: value for key, value in json.loads(text).items()
            if key not in ("timeline", "sources", "levels", "threadStarters")}
    data |= {"functions": [["", 0, "0", 0]] + [[name, 1, calls, 1] for name, calls in functions],
             "nodes": [[0, 0, 0]] + [[parent, function, 0] for parent, function in nodes],
             "tallies": [[1, 0, node, cut, 0, 0, 0, 0] for node, cut, _ in tallies], "arcs": []}
    data["measures"][0]["costs"] = [ns for _, _, ns in tallies]
    data["measures"][1]["costs"] = [0] * len(tallies)
    html = (folder / "page.html").read_text("utf-8")
    other = html.replace(text, json.dumps(data).replace("<", "\\u003c"))
    (folder / "other.html").write_text(other, "utf-8")
    page.open(folder / "other.html")


def test_cut_stacks_are_set_apart(page, shared_work):
    open_with(page, shared_work.folder, [("f", str(2**64 - 1))], [(0, 1)],
              [(1, 0, 3 * 10**9), (1, 1, 10**9)])
    assert page["no-timeline"].is_displayed()
    assert "1.000 s (25.0%)" in page.tip("[cut stack]")
    assert page.rows()[0][3:5] == ["4.000 s", f"{2**64 - 1:,}"]
    assert not page["phase"].is_displayed()
    page["wall"].click()
    assert page["graph"].text.startswith("No time was recorded")


def test_50000_functions_make_a_small_document(page, shared_work):
    numbers = range(1, 50_001)
    open_with(page, shared_work.folder, [(f"f{n}_", str(n)) for n in numbers],
              [(n // 40, n) for n in numbers], [(n, 0, 10**6) for n in numbers])
    assert page["total"].text == "50.000 s of CPU time"
    assert page["count"].text == "100 of 50,000 functions"
    assert len(page.each("*", "1")) < 20_000
    page["more"].click()
    assert len(page.rows()) == 200
    page["by-calls"].click()
    assert [row[6] for row in page.rows()] == [f"f{n}_" for n in range(50_000, 49_900, -1)]
    page.box("f31_").click()
    page.box("f1249_").click()
    assert "f49999_" in page.frames()
    page["search"].send_keys("f49999_")
    assert page["found"].text.startswith("f49999_. Self 0.001 s") and len(page.rows()) == 1


def test_narrow_frames_open_under_a_caller_that_fills_the_width(page, shared_work):
    numbers = range(2, 902)
    open_with(page, shared_work.folder, [("main", "0")] + [(f"f{n}", "0") for n in numbers],
              [(0, 1)] + [(1, n) for n in numbers], [(n, 0, 10**7) for n in numbers])
    page.box("[900 narrow frames]").click()
    assert [row[3] for row in page.cells("#members")][:2] == ["f2", "f3"]
    page.box("[45 narrow frames]").click()
    assert {f"f{n}" for n in range(2, 47)} <= page.frames().keys()
    assert "0.010 s (0.1%)" in page.tip("f46")


def test_a_damaged_download_of_the_libraries_is_refused(tmp_path):
    scripts = shutil.copytree(ROOT / "report" / "html", tmp_path / "report" / "html",
                              ignore=shutil.ignore_patterns("libraries"))
    pins = (scripts / "libraries.txt").read_text()
    name, version = re.search(r"(?m)^(\w\S+) (\S+)", pins).groups()
    tarball = tmp_path / "registry" / name / "-" / f"{name}-{version}.tgz"
    tarball.parent.mkdir(parents=True)
    tarball.write_text("damaged")
    result = run(["sh", scripts / "libraries.sh", "fetch"], tmp_path,
                 {"npm_config_registry": (tmp_path / "registry").as_uri()}, 1)
    assert "wrong checksum" in result.err
    assert not list((tmp_path / "build").iterdir())
    assert "html_page_start[] = {\n0};" in run(["sh", scripts / "embed.sh"], tmp_path).out
