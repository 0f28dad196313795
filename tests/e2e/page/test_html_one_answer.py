"""The page gives the figures that follow from a run's stacks, as the command does."""

import re

import pytest

from harness.generated import EXE, MS, Expected, generate
from harness.process import ON_WINDOWS
from harness.ways import profile_template_waits

if ON_WINDOWS:
    pytest.importorskip("selenium")

from harness.page import blank_page, browser  # noqa: F401

pytestmark = [pytest.mark.parametrize("target", ["x86_64"], indirect=True),  # the page is the same
              pytest.mark.parametrize("browser", ["chromium"], indirect=True)]


@pytest.fixture(scope="module")
def runs(shared_work):
    runs = [generate(shared_work, seed) for seed in (0, 1)]
    shared_work.tickprof("export", "--format", "html", "--sources", "0")
    return runs


@pytest.fixture
def page(blank_page, shared_work, runs):  # noqa: F811
    blank_page.open(shared_work.folder / "profile.html")
    return blank_page


def amounts(text):
    """Milliseconds, bytes or counts."""
    return tuple(int(re.sub("[.,]", "", figure))
                 for figure in re.findall(r"(?<![\w.])(?>[-+]?\d[\d.,]*)(?![%\w])", text))


def change_view(page, **changes):
    page.browser.execute_script("""const fields = new URLSearchParams(location.hash.slice(1));
        for (const [name, value] of Object.entries(arguments[0]))
            value ? fields.set(name, value) : fields.delete(name);
        history.replaceState(null, "", "#" + fields);
        dispatchEvent(new Event("popstate"))""", changes)


def table(page):
    return {row[6]: amounts(f"{row[1]} {row[3]}") for row in page.rows()}


def choice(page, picker, name):
    [value] = [value for value, text in page.each(f"#{picker} option", "[e.value, e.textContent]")
               if re.search(name, text)]
    return value


@pytest.mark.parametrize("measure", ["cpu", "wall", "heap", "allocations", "peak", "leaks", "locks",
                                     "holds", "io", "read"])
def test_table_details_source_and_search(page, runs, measure):
    views = {"": {}, "--own": {"own": "true"},
             "--thread io --phase load": {"thread": choice(page, "thread", r" io\b"),
                                          "phase": choice(page, "phase", "% load$")}}
    if measure in ("cpu", "wall"):
        views["--own --from 0.45 --to 1.2"] = {"own": "true", "range": "0.45_1.2"}
    numbers = dict(page.each("#rows tr", "[e.cells[6].textContent, e.dataset.fn]"))
    for options, view in views.items():
        expected = Expected(runs[0], measure, options)
        functions, modules = expected.rows("function"), expected.rows("module")
        change_view(page, **dict.fromkeys(["own", "thread", "phase", "range", "search"]) | view,
                    measure=measure, fn=numbers["inner"])
        assert amounts(page["total"].text)[0] == expected.whole
        assert table(page) == functions
        assert amounts(page.each("#details > p", "e.textContent")[0]) \
            == functions.get("inner", (0, 0))
        for name, step in ("#callers", -1), ("#callees", 1):
            assert {row[3]: amounts(row[1])[0] for row in page.cells(name) if row[3]} \
                == expected.neighbours("inner", step)
        lines = expected.rows("line")
        for *figures, number, _ in page.cells(".source")[1:]:
            pair = lines.get(("inner", int(number)), (0, 0))
            assert tuple(amounts(text or "0")[0] for text in figures[1::2]) == pair
            assert [float(share[:-1] or 0) for share in figures[::2]] \
                == pytest.approx([100 * amount / expected.whole for amount in pair], abs=0.0501)
        for search, said, figures in [("SYSTEM.dll", "system.dll", modules.get("system.dll")),
                                      (EXE, EXE, modules.get(EXE)),
                                      ("pong", "pong", functions.get("pong")),
                                      ("load", "phase load", expected.rows("phase").get("load"))]:
            change_view(page, search=search)
            text = page["found"].text
            assert (text.split(". ")[0], amounts(text)) == (said, figures) if figures \
                else text.startswith("Nothing that matches")


@pytest.mark.parametrize("measure, options", [("cpu", []), ("wall", ["--own", "--wall"])])
def test_the_lines_of_calls_are_those_of_the_command(page, shared_work, measure, options):
    numbers = dict(page.each("#rows tr", "[e.cells[6].textContent, e.dataset.fn]"))
    change_view(page, measure=measure, own="true" * bool(options), fn=numbers["ping"])
    text = shared_work.tickprof("report", "0", "--callers", "ping", "--top=99", *options).out
    expected = re.findall(r"(?m)^ +([\d.]+) +([\d.]+) .*?(\S+:\d+|\d+ lines:|$)", text)
    assert len({place for *_, place in expected}) > 3
    rows = page.cells("#callers") + page.cells("#callees")
    assert sorted((row[0], row[1], row[4]) for row in rows) \
        == sorted((share + "%", time + " s", place) for share, time, place in expected)


@pytest.mark.parametrize("measure", ["cpu", "wall", "heap", "locks"])
def test_bottom_up_starts_from_the_self_of_the_table(page, runs, measure):
    selves = {name: pair[0] for name, pair in Expected(runs[0], measure).rows("function").items()}
    change_view(page, measure=measure, bottomUp="true")
    page.frames()
    boxes = page.each("#graph g", "[e.__data__.depth, e.textContent, e.__data__.data.frame.total]")
    scale = 1 if measure == "heap" else MS
    tops = {name: total / scale for depth, name, total in boxes if depth == 1}
    assert sum(tops.values()) == sum(selves.values())
    assert all(tops[name] == selves[name] for name in tops if "narrow frames" not in name)


def test_a_tooltip_gives_a_wait_to_the_function_that_waited(page, runs):
    expected = Expected(runs[0], "wall", "--phase load")
    change_view(page, measure="wall", phase=choice(page, "phase", "% load$"))
    page.frames()
    found = dict.fromkeys(expected.rows("function"), 0)
    for name, tip in page.each("#graph g", """(e.firstChild.dispatchEvent(new PointerEvent(
            "pointermove", {bubbles: true})), [e.textContent, tip.textContent])"""):
        if name in found:
            found[name] += amounts(tip.splitlines()[2])[-1]
    assert found == {name: pair[0] for name, pair in expected.rows("function").items()}


@pytest.mark.parametrize("measure", ["wall", "heap", "locks"])
def test_the_page_opens_on_the_measure_asked_for(page, shared_work, runs, measure):
    shared_work.tickprof("export", "--format", "html", "0", "--" + measure, "-o", "first.html")
    page.open(shared_work.folder / "first.html")
    assert page[measure].is_selected()
    assert table(page) == Expected(runs[0], measure).rows("function")
    if measure == "wall":
        cut = re.search(r"\S+ cut short", shared_work.tickprof("report", "0", "--wall").out)[0]
        assert cut in page["heading"].text
    assert page["remark"].text == ("Waits in" if measure == "wall" else "")
    page.click("#measures label", "CPU")
    assert table(page) == Expected(runs[0], "cpu").rows("function")


def test_waits_in_templates_and_inlined_code_are_as_the_command_has_them(page, work):
    profile_template_waits(work)
    work.tickprof("export", "--format", "html", "--wall", "--full-names")
    page.open(work.folder / "profile.html")
    for options in [], ["--own"]:
        functions = work.report("--wall", *options).json["functions"]
        expected = {row["name"]: row["wall_seconds"] for row in functions}
        selves = {name: pair[0] for name, pair in table(page).items() if pair[0] > 100}
        assert {"nap", "fetch()", "take_both()"} < set(selves)
        assert selves == {name: pytest.approx(1000 * expected[name], abs=0.501) for name in selves}
        page["own"].click()
