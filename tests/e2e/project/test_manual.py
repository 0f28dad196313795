"""The manual is true: its commands run as written, and what it names exists."""

import json
import re

import pytest

from harness.manual import follow
from harness.target import ROOT

only_x86_64 = pytest.mark.parametrize("target", ["x86_64"], indirect=True)
DOCS = ROOT / "docs"


def page_text(page):
    return page.read_text("utf-8")


def calls_of(function, table):
    return int(re.search(rf"^ *(?:[\d.]+ +){{3}}(\d+) .* {re.escape(function)}$", table, re.M)[1])


@only_x86_64
def test_the_readme_finds_the_line_and_counts_calls_to_a_dll(work):
    _, summary, _, _, table = follow(work, ROOT / "README.md")
    for text in (summary.shown, summary.printed):
        assert re.search(r"visitors\.cpp:21 +visitors\.exe +count_visitors", text)
    for text in (table.shown, table.printed):
        assert calls_of("crc32@zlib1.dll", text) == 10 * (1 << 20) // 64


@only_x86_64
def test_the_tutorial_leads_to_the_line_and_its_fix(work):
    _, before, annotate, _, after, diff = follow(work, DOCS / "tutorial.md")
    assert "visitors.cpp:21" in before.result.err
    first = annotate.result.out.split("\n\n")[1]
    share, line = re.search(r"(\S+) +\S+ +> 21  (.*)", first).groups()
    assert first.startswith("count_visitors") and float(share) > 70
    assert "std::find" in line and f"> 21  {line}" in annotate.shown
    own = json.loads(work.tickprof("annotate", "--own", "--json", "before").out)["functions"]
    assert all("std::__find_if" not in function["name"] for function in own)
    assert after.result.out == before.result.out
    change = json.loads(work.tickprof("diff", "before", "after", "--json").out)
    assert change["new_cpu_seconds"] < change["old_cpu_seconds"] / 2
    first = diff.result.out.split("\n\n")[1].splitlines()[1]
    assert " count_visitors" in first and " faster " in first


@only_x86_64
@pytest.mark.parametrize("page, answer", [
    ("gprof", r"5999998 .* passes_trial_division"),
    ("calls", r"163,?840 .* crc32"),
    ("report", r"visitors\.cpp:29 .* main"),
    ("start-up", r"3,000 .*fonts\.dat"),
    ("waits", r"\(main\) waited .* in open_picture at gallery\.c:57"),
    ("memory", r"1,200 +100 .* gallery\.c:73 .* draw_frame"),
    ("files", r"3,000 .* gallery\.c:19 .* find_fonts"),
])
def test_a_task_ends_with_the_answer_that_its_page_shows(work, page, answer):
    steps = list(follow(work, DOCS / f"{page}.md"))
    assert re.search(answer, "".join(step.shown for step in steps))
    assert re.search(answer, "".join(step.printed for step in steps))


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page_text(page), flags=re.M | re.S)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose, re.M)}


def test_every_link_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *DOCS.rglob("*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page_text(page)):
            name, _, anchor = link.partition("#")
            goal = page.parent / name if name else page
            if not goal.exists() or anchor and anchor not in anchors(goal):
                broken.append(f"{page.relative_to(ROOT)}: {link}")
    assert not broken


def test_troubleshooting_quotes_real_messages():
    folders = ("base", "cli", "host", "launch", "record", "report", "runtime", "symbols")
    code = "".join(page_text(path) for name in folders for path in (ROOT / name).rglob("*.c"))
    code = re.sub(r'"\s*\n\s*"', "", code)  # a string that goes on in the next line
    cells = re.findall(r"^\| (`.*?) \|", page_text(DOCS / "troubleshooting.md"), re.M)
    quotes = [quote for cell in cells for quote in re.findall(r"`(.*?)`", cell)]
    assert len(quotes) > 20
    assert not [quote for quote in quotes if quote not in code]
