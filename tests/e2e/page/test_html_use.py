"""The page under real keys and clicks: times, searches, deep stacks, callers and the table."""

import re
import struct

import pytest

from harness.process import ON_WINDOWS
from harness.scripted import FRAME, WAIT, Script, call_offsets, code_address
from harness.target import Link

if ON_WINDOWS:
    pytest.importorskip("selenium")

from selenium.webdriver import ActionChains, Keys

from harness.page import blank_page, browser, seconds  # noqa: F401

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)  # the page is the same

IN_CHROMIUM = pytest.mark.parametrize("browser", ["chromium"], indirect=True)
DEPTH, CROWD = 60, 249
LOST_SAMPLES_OFFSET = 80
RUN = "100.tick", "200.tick"
MATCH_COLOUR = "#f772dc"
IN_SIGHT = """{ const { left, top, width, height } = e.getBoundingClientRect();
                const seen = document.elementFromPoint(left + width / 2, top + height / 2);
                return e.contains(seen); }"""


def record(work, exe, process):
    """Each of two processes has 5 s of CPU time, a fifth of it under `render`, and 4 s of waits."""
    script = Script(work, exe)
    system = script.module(r"C:\Windows\System32\ntdll.dll", flags=2)
    main, first, second = (script.thread(process + number) for number in (1, 2, 3))

    def call(caller, callee, outer, which=0):
        return script.frame(caller, outer, call_offsets(work, exe, caller, callee)[which])

    def named(name, outer, is_library=False):
        address = code_address(script.named_function(name, is_library=is_library), 0)
        return script.add(FRAME, struct.pack("<2IQ", outer, 0, address))

    start = script.frame_in(system, 0x2000, script.frame_in(system, 0x1000))
    runtime = script.frame("__tmainCRTStartup", script.frame("mainCRTStartup", start))
    deep = call("main", "descend", runtime)
    again = call_offsets(work, exe, "descend", "descend")[0]
    for _ in range(DEPTH):
        deep = script.frame("descend", deep, again)
    deep, shallow = call("descend", "render", deep), call("main", "render", runtime)
    script.interval(0, 600, script.frame("shade", call("render", "shade", deep)), thread=main)
    script.interval(600, 200, script.frame("shade", call("render", "shade", deep, 1)), thread=main)
    script.interval(800, 200, script.frame("render", shallow), thread=main)
    crowd = named("crowd", script.frame("main", runtime))
    for number in range(CROWD):
        script.interval(1000 + number, 1, named(f"step{number}", crowd), thread=main)
    script.interval(1249, 1, named("needle", named("straw", named("step249", crowd))), thread=main)
    big = named("ui::Compositor::submit_pending_command_lists", script.frame("main", runtime))
    script.interval(1250, 1749, big, thread=main)
    script.interval(2999, 1, named("splinter", big), thread=main)
    for thread, outer, wait in ((first, start, "RtlSleepConditionVariableSRW"),
                                (second, script.frame_in(system, 0x3000, start), "NtReadFile")):
        inner = call("worker", "shade", outer)
        script.interval(0, 1000, script.frame("shade", inner), thread=thread)
        waiter = named("wait_for_presented_frame" if thread == first else "load_texture", inner)
        script.interval(1000, 2000, named(wait, waiter, True), WAIT, thread)
    for count, offset in zip((30, 12), call_offsets(work, exe, "render", "shade"), strict=True):
        script.calls(count, "render", "shade", offset + 1)
    script.calls(DEPTH, "descend", "descend", again + 1)
    script.write(work.folder / f"{process}.tick", process_id=process)
    with (work.folder / f"{process}.tick").open("r+b") as recording:
        recording.seek(LOST_SAMPLES_OFFSET)
        recording.write(struct.pack("<Q", 3))


@pytest.fixture(scope="module")
def run(shared_work):
    exe = shared_work.build("html_render.c", link=Link.PLAIN, flags=["-g", "-O0"],
                            name="render.exe")
    for process in 100, 200:
        record(shared_work, exe, process)
    shared_work.tickprof("export", "--format=html", "--sources", *RUN)
    shared_work.tickprof("export", "--format=html", "-o", "plain.html", *RUN)
    return shared_work


@pytest.fixture
def page(blank_page, run):  # noqa: F811
    blank_page.open(run.folder / "profile.html")
    return blank_page


def typed(page):
    return [page[name].get_property("value") for name in ("from", "to")]


def retype(page, name, *keys):
    page[name].send_keys(Keys.CONTROL, "a")
    page.press(Keys.BACKSPACE, *keys)


def marked(page):
    page.frames()
    return page.each(f"#graph g:has([fill='{MATCH_COLOUR}'])", "e.textContent")


def in_sight(page):
    page.frames()
    return {name for name, is_seen in zip(page.each("#graph g", "e.textContent"),
                                          page.each("#graph g", IN_SIGHT), strict=True) if is_seen}


def test_the_time_boxes_keep_what_is_typed(page):
    page["from"].click()
    page.press("400ms")
    page["to"].click()
    assert typed(page) == ["400ms", ""] and page["total"].text.startswith("7.600 s")
    page.press("2", Keys.ENTER)
    assert typed(page) == ["400ms", "2"] and page["total"].text.startswith("5.600 s")
    page["from"].click()
    page.press("2.5")
    page["to"].click()
    assert "the earlier first" in page["range-error"].text
    page.press("2.75", Keys.ENTER)
    assert typed(page) == ["2.5", "2.75"] and page["total"].text.startswith("0.500 s")
    assert not page["range-error"].is_displayed()
    page.browser.back()
    assert typed(page) == ["0.4", "2"]
    page["to"].click()
    page.press("1", Keys.TAB)
    assert typed(page) == ["0.4", "1"]
    page["whole"].click()
    assert typed(page) == ["", ""]


@IN_CHROMIUM
def test_the_time_boxes_read_a_time_as_from_does(page, run):
    def enter(text):
        page.each("#from", f"(e.value = {text!a}, e.dispatchEvent(new Event('change')))")
        return page["range-error"].text or page["total"].text

    for text in ("1", " 1.5 ", ".25", "2.", "1e-1", "400ms", "400 MS", "2s", "1 sec", "2 Seconds",
                 "250000us", "0.01min", "0.02 m", "0.0005h", "0:01.5", "0:00:02", "007ms"):
        assert run.report("--from", text, *RUN).json["cpu_seconds"] == seconds(enter(text)), text
    for text in "-1", "+1", "0x1", "1 2", "1:30s", "0:0:0:1", "1:", "ms", "1e", "1,000ms", "<b>":
        run.tickprof("report", "--from", text, *RUN, status=2)
        assert enter(text) == f"Give a time, such as 1.5, 250ms or 1:30, not '{text}'."
    for text in "0,5", "0,500 s", "500\xa0ms", "500000 \xb5s":
        assert enter(text).startswith("7.000 s"), text


def test_a_search_says_what_matched_and_shows_it(page):
    page["search"].send_keys("render")
    assert page["found"].text.split("\n") == [
        "render. Self 0.400 s (4.0%); total 2.000 s (20.0%)", "Or find the module render.exe"]
    assert marked(page) == ["render"] * 2 and [row[6] for row in page.rows()] == ["render"]
    assert {"render", "shade"} <= in_sight(page)
    page.click("#unseen button", "1 marked above")
    assert "main" in in_sight(page) and page["unseen"].text == "1 marked below"
    page.click("#found button", "render.exe")
    assert page["found"].text == "render.exe. Self 6.000 s (60.0%); total 10.000 s (100.0%)"
    retype(page, "search", "main")
    assert page["found"].text == "main. Self 0.000 s (0.0%); total 6.000 s (60.0%)"
    retype(page, "search", "dll+0x3")
    assert page["found"].text == "ntdll.dll+0x3000. Self 0.000 s (0.0%); total 2.000 s (20.0%)"


def test_marks_lead_to_a_match_under_narrow_frames(page):
    page["search"].send_keys("splinter")
    assert marked(page) == ["splinter"] and page.frames()["splinter"][0] > 5
    retype(page, "search", "needle")
    assert page.tip("[250 narrow frames]").endswith("Zoom in on it to see a match")
    path = []
    while (names := marked(page)) != ["needle"]:
        [name] = names
        path.append(name)
        page.each(f"#graph [fill='{MATCH_COLOUR}']", "e")[0].click()
    assert path[0] == "[250 narrow frames]" and len(path) <= 3
    retype(page, "search", "straw")
    page["bottom-up"].click()
    assert marked(page) == ["[251 narrow frames]"]


def test_the_graph_is_that_of_the_tree_and_follows_a_zoom(page, run):
    page.frames()
    tops = page.each("#graph g", "e.__data__.depth === 1 && e.textContent")
    assert sorted(filter(None, tops)) == ["main", "worker"]
    assert "4.000 s (40.0%)" in page.tip("worker")  # of threads that start in two ways
    assert "CRTStartup" not in run.tickprof("report", "--tree", *RUN).out
    page["bottom-up"].click()
    assert not re.search("CRTStartup|ntdll", str(page.frames()))
    page["bottom-up"].click()
    page.box("descend").click()
    page.press(*[Keys.DOWN] * DEPTH, Keys.ENTER)
    assert {"render", "shade"} <= in_sight(page) and page.each(".hottest", IN_SIGHT)[0]
    page.browser.refresh()
    assert {"render", "shade"} <= in_sight(page)
    page.press(Keys.ESCAPE)
    page.browser.execute_script("scrollTo(0, 0)")
    page.box("worker").click()
    assert page.each(".hottest", IN_SIGHT) == [True] and "shade" in in_sight(page)


@IN_CHROMIUM
def test_callers_and_callees_are_those_of_the_report(page, run):
    def figures(call):
        return [f"{call['total_seconds']:.3f} s", str(call["calls"] or "")]

    def place(line):
        return f"html_render.c:{line['line']}" if line["file"] else ""

    page.open(run.folder / "plain.html")
    page["by-total"].click()
    for function in "shade", "render", "descend":
        page.click("#rows button", function)
        report = run.report("--callers", function, *RUN).json
        text = run.tickprof("report", "--callers", function, *RUN).out
        assert [row[0] for row in page.cells("#callers") + page.cells("#callees")] \
            == [share + "%" for share in re.findall(r"(?m)^ +(\d+\.\d) ", text)]
        for relation in "callers", "callees":
            expected = []
            for call in report[relation]:
                lines = call["lines"]
                expected.append([*figures(call), call["name"],
                                 f"{len(lines)} lines:" if lines[1:] else place(lines[0])])
                expected += [[*figures(line), "", place(line)] for line in lines if lines[1:]]
            assert [row[1:] for row in page.cells("#" + relation)] == expected
        if function == "shade":
            assert page.cells("#callers")[1:3] == [
                ["28.6%", "1.600 s", "84", "render", "2 lines:"],
                ["21.4%", "1.200 s", "60", "", "html_render.c:9"]]


def test_the_table_of_waits_fits_sorts_and_grows(page):
    page["wall"].click()
    page.click("#rows button", "shade")
    assert page.each("html, #functions", "e.scrollWidth <= e.clientWidth") == [True, True]
    broken = """[...e.childNodes].filter(part => { const range = new Range();
        range.selectNodeContents(part); return range.getClientRects().length > 1; }).length"""
    assert not any(page.each("#rows .name span, #rows .remark span", broken))
    waits = ["NtReadFile", "RtlSleepConditionVariableSRW"]
    for order in waits, waits[::-1]:
        page.click("th button", "Waits in")
        assert [row[7] for row in page.rows()[:3]] == [*order, ""]
    page["by-name"].click()
    assert page.each(".chosen .name", "e.textContent") == ["shade"]
    page["by-name"].click()
    assert len(page.rows()) == 101 and page.rows()[-1][6] == "shade"
    page["more"].send_keys(Keys.ENTER)
    assert len(page.rows()) == 201 and page.each(".chosen .name", "e.textContent") == ["shade"]
    assert page.browser.switch_to.active_element.text == page.rows()[100][6]
    page["more"].click()
    assert [row[6] for row in page.rows()].count("shade") == len(page.each(".chosen", "1")) == 1
    assert page.browser.switch_to.active_element.text == page.rows()[200][6]


def contrast(*colours):
    """As WCAG defines it."""
    def luminance(colour):
        parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
        return sum(weight * (part / 12.92 if part < 0.04045 else ((part + 0.055) / 1.055) ** 2.4)
                   for weight, part in zip((0.2126, 0.7152, 0.0722), parts, strict=True))

    low, high = sorted(map(luminance, colours))
    return (high + 0.05) / (low + 0.05)


@IN_CHROMIUM  # only its driver sets the scheme
def test_warnings_and_the_focus_stand_out_in_either_scheme(page):
    def style(selector, *names):
        return page.each(selector, f"{list(names)}.map(name => getComputedStyle(e)[name])")[0]

    assert page.each("#heading .warning", "e.textContent") \
        == ["Lost:     6 samples, which the figures leave out\n"]
    for scheme in "dark", "light", "":
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        assert style(".warning", "color") != style("#heading span", "color")
        assert contrast(*style(".warning", "color", "backgroundColor")) > 4.5
        ActionChains(page.browser, 0).click(page.box("main")).send_keys(Keys.DOWN).perform()
        assert contrast(*style("g:focus-visible rect", "outlineColor", "fill")) > 7
        page["by-self"].click()
        page.press(Keys.TAB)
        assert contrast(*style("button:focus-visible", "outlineColor"),
                        *style("#functions", "backgroundColor")) > 4.5
