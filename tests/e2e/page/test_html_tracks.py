"""The page's processes, stalls, critical path, locks and files, against the command's answers."""

import re
from collections import Counter, defaultdict

import pytest

from harness.generated import Expected, generate
from harness.invented_waits import PROCESS_ENDED, SLEEP, TIMED_OUT, Process
from harness.process import ON_WINDOWS
from harness.target import Link

if ON_WINDOWS:
    pytest.importorskip("selenium")

from selenium.webdriver import ActionChains

from harness.page import blank_page, browser, seconds  # noqa: F401

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)  # the page is the same
in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)

STORY_MS = 1000


@pytest.fixture(scope="module")
def story(shared_work):
    """Main waits for `relay`, which waits for a child's thread, which sleeps. Then it waits for the
    child's end. No one waits for the bystander."""
    exe = shared_work.build("wait_scenes.c", link=Link.PLAIN)
    parent = Process(shared_work, exe)
    child = Process(shared_work, exe, 200, 50, parent)
    main, relay = parent.thread("main"), parent.thread("<b>relay", end=400)
    source, other = child.thread("source", creator=main), child.thread("other", 450)
    main.runs(0, 100, "main", "prepare")
    main.waits(100, 400, "await", by=relay, signal_in="relay")
    main.waits(400, 700, "give_up", PROCESS_ENDED, source)
    main.runs(700, STORY_MS, "main", "finish")
    relay.waits(0, 395, "consume", by=source, signal_in="signal_to")
    relay.runs(395, 400, "relay")
    source.waits(50, 395, "slow_refresh", TIMED_OUT, kind=SLEEP)
    source.runs(395, 700, "produce")
    other.runs(450, 700, "bystander")
    child.script.counter(b"jobs", {0: 5})
    (shared_work.folder / "story").mkdir()
    for process in parent, child:
        process.write(shared_work.folder / "story")
    shared_work.tickprof("export", "--format", "html", "story", "-o", "story.html")
    return shared_work


@pytest.fixture
def page(blank_page, story):  # noqa: F811
    blank_page.open(story.folder / "story.html")
    return blank_page


@pytest.fixture(scope="module")
def scenes(shared_work):
    exe = shared_work.build("html_scenes.c", link=Link.PLAIN, flags=["-g", "-O0"])
    shared_work.tickprof("run", "--heap", "--locks", "--waits", "--io", exe)
    shared_work.tickprof("export", "--format", "html", ".", "-o", "scenes.html")
    return shared_work


def point_at(page, thread, ms):
    [track] = [canvas for canvas, title in page.each(
        ".track canvas", "[e, e.previousSibling.textContent]") if thread in title]
    return ActionChains(page.browser, 0).move_to_element_with_offset(
        track, round(track.size["width"] * (ms / STORY_MS - 0.5)), 0), track.size["width"]


def drag(page, thread, from_ms, to_ms):
    actions, width = point_at(page, thread, from_ms)
    actions.click_and_hold().move_by_offset(width * (to_ms - from_ms) // STORY_MS, 0) \
        .release().perform()


def number(text):
    return float(re.search(r"[\d,.]+", text)[0].replace(",", ""))


def selves(page):
    return {row[6]: number(row[1]) for row in page.rows() if number(row[1])}


def assert_same(page, report, key):
    """Every function's self, as far as the page's digits go. Namesakes are summed."""
    differences, counts = defaultdict(float), Counter()
    for row in page.rows():
        differences[row[6].split(" [")[0]] += number(row[1])
    for row in report["functions"]:
        differences[row["name"]] -= row[key]
        counts[row["name"]] += 1
    digit = 0.000501 if "seconds" in key else 1
    assert not {name: by for name, by in differences.items() if abs(by) > digit * counts[name]}


def test_tracks_stand_under_their_process_which_can_be_chosen(page, story):
    lanes = page.each("#tracks > div", "e.firstChild.textContent")
    assert [lane.split(" (")[0] for lane in lanes] == [
        "wait_scenes.exe 100", "101 main", "102 <b>relay", "wait_scenes.exe 200",
        "jobs of wait_scenes.exe 200, up to 5", "201 source", "202 other"]
    assert page.each(".process output", "e.textContent") == ["CPU: 42.2%", "CPU: 57.8%"]
    assert page.each(".process span", "e.textContent")[1].startswith("child of wait_scenes.exe 100")
    page.click(".process button", "wait_scenes.exe 200")
    assert_same(page, story.report("story", "--process", "200").json, "self_seconds")
    assert [text.split()[:3] for text in page.each("#thread option", "e.textContent")[1:]] \
        == [["55.0%", "201", "source"], ["45.0%", "202", "other"]]
    page.click(".track button", lanes[1])
    assert selves(page) == {"prepare": 0.1, "finish": 0.3}
    page.pick("process", "200")
    assert selves(page) == {"produce": 0.305, "bystander": 0.25}


def test_a_counter_ends_with_its_process(page):
    alpha = """{ const copy = new OffscreenCanvas(1, 1).getContext('2d');
                 copy.drawImage(e, -Math.floor(e.width * %s), -12);
                 return copy.getImageData(0, 0, 1, 1).data[3]; }"""
    assert [page.each(".track span + canvas", alpha % x)[0] for x in (0.02, 0.1, 0.68, 0.72)] \
        == [0, 255, 255, 0]


def test_a_click_on_a_wait_leads_to_who_ended_it(page, story):
    point_at(page, "main", 250)[0].click().perform()
    told = " ".join(story.tickprof("report", "story", "--stalls").out.split())
    heading, paragraph, *_ = page["story"].text.split("\n")
    assert heading.startswith("Wait of 0.300 s at 0.100 s in await")
    assert paragraph in told and "102 <b>relay signalled in relay at wait_scenes.c:" in paragraph
    assert [page[end].get_property("value") for end in ("from", "to")] == ["0.1", "0.4"]
    page.each("#story button", "e")[-1].click()
    assert selves(page) == {"slow_refresh": 0.295}
    assert page["details"].text.startswith("slow_refresh") and paragraph in page["story"].text


@in_chromium
@pytest.mark.parametrize("options, view", [
    ([], ""), (["--thread", "102"], "#thread=2"), (["--process", "200"], "#process=1"),
    (["--critical-path"], "#path=true"), (["--from", "0.45", "--to", "0.6"], "#range=0.45_0.6")])
def test_the_stalls_are_those_of_the_command(page, story, options, view):
    page.open(story.folder / "story.html", view)
    listed = [re.search(r"of (\S+) s at (\S+) s in (\w+).* thread (\d+)", text).groups()
              for text in page.each("#stall option", "e.textContent")[1:]]
    assert listed and listed == [
        (f"{stall['seconds']:.3f}", f"{stall['start_seconds']:.3f}", stall["function"],
         str(stall["thread"]))
        for stall in story.report("story", "--stalls", *options).json["stalls"]]


def test_dragging_over_a_wait_shows_the_wait(page):
    drag(page, "main", 750, 950)
    assert page["cpu"].is_selected() and not page["range-notes"].text
    drag(page, "main", 150, 420)
    assert page["wall"].is_selected() and selves(page)["await"] == pytest.approx(0.25, abs=0.01)
    assert page["story"].text.startswith("Wait of")
    page["cpu"].click()
    drag(page, "main", 150, 350)
    assert page["cpu"].is_selected()
    assert page["range-notes"].text.startswith("This range is mostly waiting: it has 0.000 s")
    page.click("#range-notes button", "Show the waits")
    assert selves(page).keys() == {"await", "consume", "slow_refresh"}


def test_the_critical_path_is_a_switch(page, story):
    page["path"].click()
    report = story.report("story", "--critical-path").json
    assert page["total"].text.startswith("1.000 s of wall-clock time, on the critical path")
    assert_same(page, report, "wall_seconds")
    assert "bystander" not in selves(page)
    assert page["path-heading"].text in story.tickprof("report", "story", "--critical-path").out
    page["cpu"].click()
    assert_same(page, report, "self_seconds")
    page["path"].click()
    assert "bystander" in selves(page)


@in_chromium
@pytest.mark.parametrize("options", [["--own"], ["--process", "200"], ["--thread", "source"],
                                     ["--from", "0.2", "--to", "0.5"], ["--critical-path"]])
def test_the_path_of_a_filtered_export(page, story, options):
    story.tickprof("export", "--format", "html", "story", *options, "-o", "part.html")
    page.open(story.folder / "part.html", "#measure=wall")
    assert_same(page, story.report("story", "--wall", *options).json, "wall_seconds")
    page["path"].click()
    assert page["path"].is_selected()
    assert_same(page, story.report("story", "--critical-path", *options).json, "wall_seconds")


@in_chromium
def test_a_range_narrows_the_heap_locks_and_kernel_time(blank_page, scenes):  # noqa: F811
    page = blank_page
    keys = {"heap": {"heap": "allocated_bytes", "peak": "peak_bytes", "leaks": "leaked_bytes"},
            "locks": {"locks": "lock_wait_seconds", "holds": "lock_hold_seconds"},
            "wall": {"kernel": "kernel_seconds"}}
    end = scenes.report(".").json["elapsed_seconds"]
    for edges in ("0", f"{end * 0.15:.3f}"), (f"{end * 0.1:.3f}", f"{end * 0.55:.3f}"):
        page.open(scenes.folder / "scenes.html", "#range=" + "_".join(edges))
        offered = page.each("#measures input", "e.id")
        for topic, measures in keys.items():
            report = scenes.report(".", "--" + topic, "--from", edges[0], "--to", edges[1]).json
            for measure in measures.keys() & offered:
                page[measure].click()
                assert_same(page, report, measures[measure])
        assert {"heap", "locks"} < set(offered)
    page["io"].click()
    assert "whatever the range" in page["total"].text


@in_chromium
def test_a_real_run_has_its_path_and_keeps_its_secrets(blank_page, scenes):  # noqa: F811
    blank_page.open(scenes.folder / "scenes.html", "#path=true&measure=wall")
    assert_same(blank_page, scenes.report(".", "--critical-path").json, "wall_seconds")
    heaps = blank_page.each(".track span", "e.textContent")
    assert len({re.match(r"live heap of html_scenes.exe (\d+),", name)[1] for name in heaps}) == 2
    assert not re.search("private_(child|parent|argument)",
                         (scenes.folder / "scenes.html").read_text("utf-8"))


def test_processes_locks_files_and_phases_have_shares(blank_page, shared_work):  # noqa: F811
    page, events = blank_page, generate(shared_work, 0)
    shared_work.tickprof("export", "--format", "html", "0", "-o", "generated.html")
    page.open(shared_work.folder / "generated.html", "#measure=locks")
    page.click("#rows button", "inner")
    assert {row[2]: seconds(row[1]) for row in page.cells("#sharers")} == {
        f"generated.exe {process}":
        Expected(events, "locks", f"--process {process}").rows("function")["inner"][1] / 1000
        for process in (100, 200)}
    page.pick("thread", " io ")
    expected = Expected(events, "locks", "--thread io")
    assert {row[3].split()[0]: seconds(row[1]) for row in page.cells("#objects")[1:]} \
        == {lock: total / 1000 for lock, (_, total) in expected.rows("lock").items()}
    shares = dict(page.each("#phase option", "e.textContent.split('% ').reverse()")[1:])
    for phase, (_, total) in expected.rows("phase").items():
        assert float(shares[phase.replace(">", "/")]) \
            == pytest.approx(100 * total / expected.whole, abs=0.0501)
    page.click("#objects button", "0x2000")
    of_lock = Expected([event for event in events if event.lock == "0x2000"], "locks",
                       "--thread io")
    assert selves(page) == {name: own / 1000 for name, (own, _) in of_lock.rows("function").items()
                            if own}
    page["read"].click()
    assert [number(row[3]) for row in page.cells("#objects")[1:]] == sorted(
        (total for _, total in Expected(events, "read", "--thread io").rows("file").values()),
        reverse=True)
