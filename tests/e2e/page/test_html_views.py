"""The page's timeline, source, address, keyboard and looks, and the page of a diff."""

import re

import pytest

from harness.process import ON_WINDOWS
from harness.scripted import WAIT, Script, call_offsets
from harness.target import Link

if ON_WINDOWS:
    pytest.importorskip("selenium")

from selenium.webdriver import ActionChains, Keys

from harness.page import blank_page, browser, seconds  # noqa: F401

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)  # the page is the same


def record(work, exe, name, marked_ms):
    """Main is in `marked`, then under two levels of `recurse` until 3 s, the last 0.5 s of them in
    the C library. The other thread runs for 0.5 s and then waits."""
    script = Script(work, exe)
    main, other = script.thread(11), script.thread(12)
    runtime = script.module(r"C:\Windows\System32\ucrtbase.dll", flags=2)

    def call(caller, callee, outer=0):
        return script.frame(caller, outer, call_offsets(work, exe, caller, callee)[0])

    deep = call("recurse", "leaf", call("recurse", "recurse", call("main", "recurse")))
    leaf = script.frame("leaf", deep)
    sleeper = script.frame("sleeper")
    script.interval(0, marked_ms, script.frame("marked", call("main", "marked")), thread=main,
                    phase=script.phase(b"load"))
    script.interval(marked_ms, 1500, leaf, thread=main)
    script.interval(marked_ms + 1500, 500, script.frame_in(runtime, 0x1000, leaf), thread=main)
    script.interval(0, 500, sleeper, thread=other)
    script.interval(500, 2500, script.frame_in(runtime, 0x2000, sleeper), WAIT, other)
    script.counter(b"<b>queue", {0: 1, 1000: 70, 2000: 3})
    script.calls(7, "recurse", "leaf")
    script.write(work.folder / name)


@pytest.fixture(scope="module")
def pages(shared_work):
    exe = shared_work.build("html_views.c", link=Link.PLAIN, flags=["-g", "-O0"])
    record(shared_work, exe, "gmon.out.tick", 1000)
    record(shared_work, exe, "slow.tick", 9000)
    shared_work.tickprof("export", "--format", "html", "--sources")
    shared_work.tickprof("diff", "gmon.out.tick", "slow.tick", "--html", "diff.html")
    return shared_work


@pytest.fixture
def page(blank_page, pages):  # noqa: F811
    blank_page.open(pages.folder / "profile.html")
    return blank_page


@pytest.fixture
def emulate(page):
    if page.browser.name == "firefox":
        pytest.skip("only Chromium's driver emulates devices")
    yield lambda name, **settings: page.browser.execute_cdp_cmd("Emulation." + name, settings)
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def self_times(page):
    return {row[6]: row[1] for row in page.rows() if row[1] != "0.000 s"}


def test_dragging_selects_what_from_and_to_do(page, pages):
    track = page.each(".track canvas", "e")[1]
    ActionChains(page.browser, 0).move_to_element(track).click_and_hold() \
        .move_by_offset(-track.size["width"] // 4, 0).release().perform()
    start, end = (page[name].get_property("value") for name in ("from", "to"))
    assert [float(start), float(end)] == pytest.approx([0.75, 1.5], abs=0.02)
    report = pages.report("--from", start, "--to", end).json
    assert report["cpu_seconds"] == seconds(page["total"].text)
    assert {name: seconds(text) for name, text in self_times(page).items()} \
        == {row["name"]: row["self_seconds"] for row in report["functions"] if row["self_seconds"]}
    page["magnify"].click()
    assert page.each("#axis span", "e.textContent")[0] == "0.8 s"
    page["whole"].click()
    assert page["total"].text == "3.500 s of CPU time"


def test_a_typed_range_is_taken_or_refused(page):
    page["from"].send_keys(" 2,5 s", Keys.ENTER)
    assert page["total"].text == "0.500 s of CPU time, 14.3% of the run"
    page["to"].send_keys("1", Keys.ENTER)
    assert page["range-error"].text == "Give seconds from 0 to 3, the earlier first."
    assert page["total"].text.startswith("0.500 s")


def test_tracks_tell_running_from_waiting_and_show_phases_and_counters(page):
    counter, main, other = page.each(".track > :first-child", "e.textContent")
    assert (counter, main) == ("<b>queue, up to 70", "11 (main)") and "(sleeper" in other
    pixel = """{ const copy = new OffscreenCanvas(1, 1).getContext('2d');
                 copy.drawImage(e, -Math.floor(e.width * %s), -%d);
                 return copy.getImageData(0, 0, 1, 1).data[3]; }"""
    assert page.each(".track canvas", pixel % (0.1, 10))[1:] == [255, 255]
    running, waiting = page.each(".track canvas", pixel % (0.9, 10))[1:]
    assert running == 255 > waiting > 0
    assert [page.each(".track canvas", pixel % (x, 22))[1] for x in (0.3, 0.4)] == [255, 0]
    assert page.each("#track-legend li", "e.textContent") \
        == ["running", "waiting", "long run or stay", "load"]
    page.click(".track button", other)
    assert page["total"].text.startswith("0.500 s")


def test_a_row_shows_callers_callees_and_source(page):
    page.click("#rows button", "recurse")
    assert page.cells("#callers") == [["100.0%", "2.000 s", "", "main", "html_views.c:27"]]
    assert page.cells("#callees") == [["100.0%", "2.000 s", "7", "leaf", "2 lines:"],
                                      ["100.0%", "2.000 s", "", "", "html_views.c:16"],
                                      ["0.0%", "0.000 s", "7", "", "html_views.c:13"]]
    assert {row[5].strip(): row[:4] for row in page.cells(".source")[1:] if row[2]} \
        == dict.fromkeys(["recurse(depth - 1);", "leaf(); /* </script><b> */"],
                         ["", "", "57.1%", "2.000 s"])
    page.click("#callees button", "leaf")
    assert "Self 1.500 s (42.9%); total 2.000 s (57.1%)" in page["details"].text
    page["own"].click()
    assert [row[:4] for row in page.cells(".source")[1:] if row[2]] == [["57.1%", "2.000 s"] * 2]


def test_source_goes_in_only_when_asked_for(pages):
    export = "export", "--format=html", "-o-"
    plain = pages.tickprof(*export).out
    assert "recurse(depth" not in plain and "export --format html --sources" in plain
    assert "recurse(depth" in pages.tickprof(*export, "--sources").out
    assert pages.tickprof(*export, "--no-source").out == plain
    assert pages.tickprof(*export, "--sources", "--no-source").out == plain
    assert "--sources" in pages.tickprof("export", "--format=pprof", "--sources", status=2).err
    pages.tickprof("pack", "--sources", "-o", "packed")
    assert "recurse(depth" not in pages.tickprof(*export, "packed").out
    pages.tickprof("diff", "packed", "packed", "--html", "same.html")
    assert "recurse(depth" not in (pages.folder / "same.html").read_text("utf-8")


def test_own_switch_gives_the_figures_of_own(page, pages):
    page["own"].click()
    assert {name: seconds(text) for name, text in self_times(page).items()} \
        == {row["name"]: row["self_seconds"] for row in pages.report("--own").json["functions"]
            if row["self_seconds"]}
    assert self_times(page)["leaf"] == "2.000 s" and "ucrtbase" not in str(page.frames())


def test_bottom_up_starts_from_the_innermost(page):
    page["bottom-up"].click()
    assert "1.500 s" in page.tip("leaf")
    page.box("leaf").click()
    page.frames()
    assert page.each("#graph g", "e.textContent") == ["all", "leaf", "recurse", "recurse", "main"]


def test_the_address_holds_the_view(page, pages):
    page.box("recurse").click()
    page["wall"].click()
    assert "marked" not in page.frames()
    page["search"].send_keys("leaf")
    link, shown = page.browser.current_url, (page.frames(), page.rows(), page["details"].text)
    page.browser.back()
    assert page["search"].get_property("value") == "" and page["wall"].is_selected()
    page.browser.back()
    assert page["cpu"].is_selected() and "marked" not in page.frames()
    page.browser.back()
    assert "marked" in page.frames()
    page.open(pages.folder / "profile.html", link[link.index("#"):])
    assert (page.frames(), page.rows(), page["details"].text) == shown


def test_a_damaged_address_shows_everything(page, pages):
    page.open(pages.folder / "profile.html",
              "#measure=x&thread=99&phase=-3&range=9_x&axis=2_1&zoom=5-2.a.%&fn=1e9&sort=__proto__")
    assert page["total"].text == "3.500 s of CPU time" and "marked" in page.frames()


def test_the_keyboard_reaches_and_zooms_frames(page):
    page.frames()
    page["to"].click()
    page.press(Keys.TAB)
    assert page.browser.switch_to.active_element.text == "all"
    page.press(Keys.DOWN, Keys.RIGHT, Keys.DOWN, Keys.DOWN)
    assert page["frame"].text.startswith("marked\n") and "1.000 s (28.6%)" in page["frame"].text
    page.press(Keys.ENTER)
    assert list(page.frames()) == ["all", "load", "main", "marked"]
    page.press(Keys.UP)
    assert page["frame"].text.startswith("main\n")
    page.press(Keys.ESCAPE)
    assert "leaf" in page.frames()


def test_a_phone_shows_names_and_a_tapped_frame(page, emulate):
    emulate("setDeviceMetricsOverride", width=390, height=800, deviceScaleFactor=2, mobile=True)
    page.browser.refresh()
    page.box("leaf").click()
    assert "2.000 s (57.1%), 1.500 s in itself" in page["frame"].text
    assert max(page.each(".name, section", "e.getBoundingClientRect().right")) <= 390


def test_dark_scheme_and_forced_colours(page, emulate):
    def background(selector):
        colour = page.each(selector, "getComputedStyle(e).backgroundColor")[0]
        return [int(part) for part in re.findall(r"\d+", colour)]

    swatch = background("#legend .swatch")
    assert min(background("body")) > 200
    emulate("setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}])
    assert max(background("body")) < 50
    emulate("setEmulatedMedia", features=[{"name": "forced-colors", "value": "active"}])
    assert background("#legend .swatch") == swatch


def test_a_diff_is_coloured_by_change(page, pages):
    page.open(pages.folder / "diff.html")
    legend = dict(page.each("#legend li", "[e.textContent, e.firstChild.style.background]"))
    assert page.box("leaf").value_of_css_property("fill") == legend["same or noise"]
    red, _, blue = map(int, re.findall(r"\d+", page.box("marked").value_of_css_property("fill")))
    assert red > blue + 80
    assert "Old 1.000 s, new 9.000 s: +8.000 s" in page.tip("marked")
    assert [page.rows()[0][i] for i in (1, 6, 7)] == ["+8.000 s", "marked", "slower"]
    assert page["heading"].text in pages.tickprof("diff", "gmon.out.tick", "slow.tick").out
    before = page.frames()["leaf"][0]
    page["old-cpu"].click()
    assert page.frames()["leaf"][0] == pytest.approx(before * 11.5 / 3.5)


def test_a_diff_page_never_replaces_a_recording(pages):
    result = pages.tickprof("diff", "gmon.out.tick", "slow.tick", "--html", "slow.tick", status=2)
    assert "is the recording itself" in result.err


def test_the_heap_has_graphs_source_and_a_track(blank_page, work):  # noqa: F811
    page = blank_page
    work.tickprof("run", "--heap", work.build("allocations.c", link=Link.PLAIN), "basics", status=7)
    work.tickprof("export", "--format", "html", "--sources")
    page.open(work.folder / "profile.html")
    assert page.each(".track span", "e.textContent")[0].startswith("live heap, up to 52,4")
    page["heap"].click()
    assert page.tip("hoard").endswith("52,428,800 B (80.4%), 52,428,800 B in itself")
    page["leaks"].click()
    page.box("forget").click()
    assert page.rows()[0][1] == "10,000 B"
    assert [(row[1], row[5].strip()) for row in page.cells(".source")[1:] if row[0]] \
        == [("10,000 B", "blocks[i] = malloc(1000);")]
