"""What reports, exports and diff make of a heap profile."""

import json
import re

import pytest

from harness.process import run
from harness.scripted import Script
from harness.target import Link
from harness.ways import STATUS

MIB = 1 << 20
pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


@pytest.fixture(scope="module")
def heap(shared_work):
    exe = shared_work.build("allocations.c", link=Link.PLAIN)
    shared_work.tickprof("run", "-o", "plain", exe, "forms", status=STATUS)
    shared_work.tickprof("run", "-o", "less", "--heap=exact", exe, "forms", status=STATUS)
    summary = shared_work.tickprof("run", "--heap", exe, "basics", status=STATUS).err
    assert re.search(r"^Heap: +200,0\d\d allocations", summary, re.M)
    exe.unlink()  # the recordings hold their names
    return shared_work


def first_row(heap, *options):
    table = heap.tickprof("report", "--heap", *options).out.split("\n\n", 1)[1]
    return table.split("By function:\n")[-1].splitlines()[1].split()


def test_tables_by_each_grouping_and_order(heap):
    assert first_row(heap)[1:] == ["52,428,800", "50", "52,428,800", "0", "52,428,800",
                                   "allocations.exe", "hoard"]
    assert [first_row(heap, "--sort", key)[-1] for key in ("calls", "peak", "leaks")] \
        == ["churn", "hoard", "forget"]
    assert first_row(heap, "--sort", "total")[-1] in ("main", "basics")
    assert re.fullmatch(r"allocations\.c:\d+", first_row(heap, "--by", "line")[-3])
    for grouping in "thread", "module", "process":
        assert first_row(heap, "--by", grouping)[0] == "100.0"
    assert "\n80.3" in heap.tickprof("report", "--heap", "--csv").out


def test_trees_go_by_the_chosen_figure(heap):
    tree = heap.report("--heap", "--bottom-up", "--sort", "leaks").json["tree"]
    assert [(row["name"], row["total_leaked_bytes"]) for row in tree[:3]] \
        == [("forget", 10_000), ("basics", 10_000), ("main", 10_000)]
    assert re.search(r"12,800,000 +12,800,000 +churn",
                     heap.tickprof("report", "--heap", "--tree").out)


def test_other_views_do_not_change(heap):
    assert "allocations" not in heap.report().json
    assert heap.report("--heap").json["cpu_seconds"] == heap.report().json["cpu_seconds"]


@pytest.mark.parametrize("words, cause", [
    ("report --heap plain", "holds no heap profile"), ("report --locks", "holds no lock profile"),
    ("report --io --from 1", "not recorded by time"), ("report --heap --locks", "choose one"),
    ("report --sort peak", "add --heap"), ("report --heap --wall", "leave out --wall"),
    ("diff --heap plain .", "plain holds no heap profile"), ("run --heap=all x", "on or exact")])
def test_mistakes_are_named(heap, words, cause):
    assert cause in heap.tickprof(*words.split(), status=2).err


def test_pprof_has_its_four_heap_types(heap):
    heap.tickprof("export", "--format", "pprof")

    def top(index, unit):
        text = run(["go", "tool", "pprof", "-top", f"-sample_index={index}", *unit,
                    "profile.pb.gz"], heap.folder).out
        amount, name = re.search(r"^ *(\d+)B? +\S+% +\S+% +\S+ +\S+% +(.*)$", text, re.M).groups()
        return name, int(amount)

    assert [top(index, ["-unit=B"] * index.endswith("space")) for index in
            ("alloc_objects", "alloc_space", "inuse_objects", "inuse_space")] \
        == [("churn", 200_000), ("hoard", 50 * MIB), ("forget", 10), ("forget", 10_000)]


def test_diff_gates_on_bytes(heap):
    worse = heap.tickprof("diff", "--heap", "less", ".", "--fail-above", "10", status=1).out
    assert re.search(r"\+52,428,800 +more .* -> +50 .* hoard\n", worse) and "regression" in worse
    heap.tickprof("diff", "--heap", ".", "less", "--fail-above", "0")
    same = json.loads(heap.tickprof("diff", "--heap", ".", ".", "--fail-above=0", "--json").out)
    assert (same["change_bytes"], same["regressed"]) == (0, False)
    assert same["new_allocated_bytes"] == heap.report("--heap").json["allocated_bytes"]


def test_estimates_add_up_to_their_site_and_losses_are_told(work):
    script = Script(work, work.build("allocations.c", link=Link.PLAIN))
    script.thread(40)
    small, large = (script.backtrace([name, "allocate"]) for name in ("small", "large"))
    script.allocations(1000, 10, {small: 900, large: 300})
    script.allocations(5, 8, {}, lost=7)
    script.contention(0x44, small, large, 10**9, lost=3)
    script.write(work.folder / "gmon.out.tick")
    assert {row["name"]: row["total_allocated_bytes"] for row in
            work.report("--heap").json["functions"]} \
        == {"allocate": 10_000, "small": 7500, "large": 2500, "[not sampled]": 40}
    assert work.tickprof("report", "--heap").out.count("Lost:     7 ") == 3
    assert "Lost:     3 waits" in work.tickprof("report", "--locks").out
    assert "no verdict" in work.tickprof("diff", "--heap", ".", ".", "--fail-above=5", status=2).err
