"""How long the HTML page of a million samples takes to open in Chromium, and to answer."""

import random
from collections.abc import Iterator

from harness.browser import chromium
from harness.scripted import Script
from invented import wide_program
from measure import Bench, Row
from rows.report import CALLEES, PLACES, SAMPLES, THREADS

FUNCTIONS = 10_000
SAMPLE_MS = 10

# Gives the milliseconds until the frame after `action` has been painted.
TIMED = """
const done = arguments[0];
const start = %s;
%s;
requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
"""
CHANGE = "{const e = document.getElementById('%s'); %s; e.dispatchEvent(new Event('change'))}"
SELECTIONS = {"a range": CHANGE % ("from", "e.value = '1'"),
              "a thread": CHANGE % ("thread", "e.selectedIndex = 1"),
              "a function": "document.querySelector('#rows tr').click()"}


def record(bench: Bench) -> None:
    """The functions call each other as a tree, and each sample falls on any of them."""
    count = int(FUNCTIONS * bench.scale)
    script = Script(bench.work, wide_program(bench.work, count))
    threads = [script.thread(number) for number in range(THREADS)]
    callers, places = [script.frame("main")], []
    for i in range(count):
        above = callers[i // CALLEES]
        callers.append(script.frame(f"f{i}", above))
        places += [script.frame(f"f{i}", above, 2 + 2 * j) for j in range(PLACES)]
    for i, place in enumerate(random.Random(1).choices(places, k=int(SAMPLES * bench.scale))):
        script.interval(i // THREADS * SAMPLE_MS, SAMPLE_MS, place, thread=threads[i % THREADS])
    script.write(bench.work.folder / "gmon.out.tick")


def rows(bench: Bench) -> Iterator[Row]:
    record(bench)
    bench.work.tickprof("export", "--format", "html", "--sources")
    opening: list[float] = []
    answers: dict[str, list[float]] = {name: [] for name in SELECTIONS}
    with chromium() as browser:
        for _ in range(bench.rounds):
            browser.get("about:blank")
            browser.get((bench.work.folder / "profile.html").as_uri())
            opening.append(browser.execute_async_script(TIMED % ("0", "")) / 1000)
            for name, action in SELECTIONS.items():
                answers[name].append(
                    browser.execute_async_script(TIMED % ("performance.now()", action)))
    yield Row("page: seconds to open", opening, most=2)
    for name, values in answers.items():
        yield Row(f"page: ms to choose {name}", values, most=200)
