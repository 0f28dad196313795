"""The call tree and the order of rows, on recordings whose answers are exact."""

import csv
import io

import pytest

from harness.scripted import Script
from harness.target import Link
from harness.terminal import on_terminal

RARE = "a_function_with_a_name_that_is_far_too_long_for_any_narrow_terminal_to_show"


@pytest.fixture
def script(work):
    script = Script(work, work.build("named_steps.c", link=Link.PLAIN, flags=["-O0"]))
    script.thread(1)
    return script


@pytest.fixture
def steps(work, script):
    """Ten seconds, of which RARE has 0.4%."""
    for count, stack in ((96, []), (200, ["parse"]), (300, ["parse", "collect"]),
                         (150, ["parse", "parse", "collect"]), (250, ["collect"]), (4, [RARE])):
        script.samples(count, script.stack(["main", *stack]))
    script.calls(7, "main", "parse")
    script.calls(9, "main", RARE)
    script.write(work.folder / "gmon.out.tick")
    return work


def tree(work, *words):
    return [(row["depth"], row["name"], row["total_seconds"], row["self_seconds"])
            for row in work.report(*words).json["tree"]]


def table(work, *words):
    return list(csv.DictReader(io.StringIO(work.tickprof("report", "--csv", *words).out)))


@pytest.mark.parametrize("words", [[], ["--wall"]])
def test_top_down_folds_recursion_and_prunes_small_branches(steps, words):
    assert tree(steps, "--tree", *words) == [
        (0, "main", 10, 0.96), (1, "parse", 6.5, 2), (2, "collect", 4.5, 4.5),
        (1, "collect", 2.5, 2.5)]
    text = steps.tickprof("report", "--tree", *words).out
    assert "2.000    parse  (recursive)\n" in text and "4.500      collect\n" in text
    assert "1 more branch under 0.5%, 0.4% in all, is not shown" in text


@pytest.mark.parametrize("words", [["--bottom-up"], ["--tree", "--bottom-up"]])
def test_bottom_up_splits_self_time_among_callers(steps, words):
    assert tree(steps, *words) == [
        (0, "collect", 7, 7), (1, "parse", 4.5, 0), (2, "main", 4.5, 0), (1, "main", 2.5, 0),
        (0, "parse", 2, 2), (1, "main", 2, 0), (0, "main", 0.96, 0.96)]


def test_top_keeps_the_costliest_rows_and_loses_no_time(steps):
    assert tree(steps, "--tree", "--top", "9")[-1] == (1, RARE, 0.04, 0.04)
    rows = table(steps, "--tree", "--top", "2")
    assert [(row["name"], float(row["self_seconds"]), float(row["pruned_seconds"]))
            for row in rows] == [("main", 0.96, 2.54), ("parse", 2, 4.5)]


def test_deep_mutual_recursion_takes_a_few_lines(work, script):
    script.samples(100, script.stack(["main", *["parse", "collect"] * 400, RARE]))
    script.write(work.folder / "gmon.out.tick")
    lines = on_terminal(work, "report", "--tree", columns=80)
    rows = [line for line in lines if line.startswith("  100.0")]
    assert len(rows) == 5 and max(map(len, rows)) <= 80
    assert rows[3].endswith("[798 more levels of recursion]")
    assert len(tree(work, "--tree")) == 802


@pytest.mark.parametrize("key, expected", [
    ("self", ["collect", "parse", "main", RARE]), ("total", ["main", "collect", "parse", RARE]),
    ("calls", [RARE, "parse", "collect", "main"])])
def test_sort_orders_every_format_before_top_cuts_it(steps, key, expected):
    assert [row["name"] for row in table(steps, "--sort", key)] == expected
    assert [row["name"] for row in table(steps, "--sort", key, "--wall")] == expected
    functions = steps.report("--sort", key, "--top", "2").json["functions"]
    assert [row["name"] for row in functions] == expected[:2]


def test_rows_of_zeros_stay_off_a_terminal_unless_asked_for(work, script):
    script.samples(100, script.stack(["main"]))
    script.calls(1, "main", "parse")
    script.samples(3, script.stack(["main", "collect"]), each_ns=0)
    script.write(work.folder / "gmon.out.tick")
    lines = on_terminal(work, "report")
    assert [line.split()[-1] for line in lines[-3:-1]] == ["main", "parse"]
    assert lines[-1] == "(1 more with no time and no calls; --top 3 shows them)"
    assert any(line.endswith("collect") for line in on_terminal(work, "report", "--top", "3"))
    assert "collect" in work.tickprof("report").out


@pytest.mark.parametrize("words, hint", [
    ("--sort name", "self, total"), ("--tree --callers main", "choose one"),
    ("--tree --by thread", "leave out --by thread"), ("--tree --sort calls", "leave out --sort"),
    ("--sort calls --thread 1", "not recorded by thread"),
    ("--sort calls --by phase", "not recorded by phase"), ("--function main", "add --tree"),
    ("--from 1 --from 2", "given twice")])
def test_options_that_do_not_go_together_are_refused(steps, words, hint):
    result = steps.tickprof("report", *words.split(), status=2)
    assert hint in result.err and not result.out
