"""A thread has one name in the tables, for --thread and in a diff."""

import json

import pytest

from harness.scripted import Script
from harness.target import Link

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


@pytest.fixture(scope="module")
def runs(shared_work):
    """The ids differ between the runs, and the two threads that start in `parse` get slower."""
    exe = shared_work.build("named_steps.c", link=Link.PLAIN, flags=["-O0"])
    for name, first_id, parsing in ("old", 10, 100), ("new", 20, 300):
        script = Script(shared_work, exe)
        main, first, second, stackless = (script.thread(first_id + i) for i in range(4))
        script.samples(30, script.stack(["collect"]), main)  # as a constructor would
        script.samples(25, script.stack(["main"]), main)
        script.samples(25, script.stack(["main", "parse"]), main)
        script.samples(parsing, script.stack(["parse"]), first)
        script.samples(parsing, script.stack(["parse", "collect"]), second)
        script.samples(10, 0, stackless)
        script.samples(40, script.stack(["collect"]), script.thread(first_id + 4, b"gc"))
        script.samples(20, script.stack(["parse"]), script.thread(first_id + 5, b"io"))
        script.write(shared_work.folder / name)
    return shared_work


def test_diff_pairs_threads_by_the_names_that_the_filter_takes(runs):
    def diff(*words):
        return json.loads(runs.tickprof("diff", "old", "new", "--json", *words).out)

    right = {"main": (0.8, 0.8), "parse": (2, 6), "gc": (0.4, 0.4), "io": (0.2, 0.2),
             "[unnamed threads]": (0.1, 0.1)}
    for words, names in [([], right), *((["--thread", name], [name]) for name in right)]:
        assert {row["name"]: (row["old_self_seconds"], row["new_self_seconds"])
                for row in diff("--by", "thread", *words)["threads"]} == {
            name: right[name] for name in names}


@pytest.mark.parametrize("shown, ids", [
    (" Parse", {11, 12}), ("(parse)", {11, 12}), ("11 (parse)", {11}), ("collect", {14}),
    ("14 gc", {14}), ("14 gc (collect)", {14}), ("gc (14)", {14}), ("thread 13", {13})])
def test_a_thread_is_found_as_any_view_writes_it(runs, shown, ids):
    assert {row["id"] for row in runs.report("old", "--thread", shown).json["threads"]} == ids


def test_tables_and_errors_give_the_names(runs):
    assert {row["id"]: (row["name"], row["start_function"])
            for row in runs.report("old").json["threads"]} == {
        10: ("", "main"), 11: ("", "parse"), 12: ("", "parse"), 13: ("", None),
        14: ("gc", "collect"), 15: ("io", "parse")}
    assert " 10 (main)\n" in runs.tickprof("report", "old", "--by", "thread").out
    for wrong in "loader", "()":
        assert runs.tickprof("report", "old", "--thread", wrong, status=2).err.endswith(
            "choose from: main, parse, gc, io, 13\n")
