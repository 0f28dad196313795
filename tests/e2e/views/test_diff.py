"""tickprof diff, on scripted recordings of two builds."""

import json
import random

import pytest

from harness.scripted import Script
from harness.target import Link
from harness.terminal import on_terminal


def record(work, path, samples, calls=5, exe="app.exe", rebuilt=False):
    flags = ["-O0", "-DREBUILT"] if rebuilt else ["-O0"]
    script = Script(work, work.build("named_steps.c", link=Link.PLAIN, flags=flags, name=exe))
    script.thread(36)
    for name, count in samples.items():
        script.samples(count, script.stack(["main", name]))
    script.calls(calls, "main", "parse")
    script.write(work.folder / path)


def diff(work, *words, status=0):
    return json.loads(work.tickprof("diff", "--json", *words, status=status).out)


def test_functions_are_matched_across_builds_and_a_renamed_exe(work):
    record(work, "old", {"parse": 500, "collect": 500})
    record(work, "new", {"parse": 900, "collect": 510, "added": 200}, 8, "app2.exe", True)
    assert [(f["name"], f["change_seconds"], f["change_calls"], f["is_noise"])
            for f in diff(work, "old", "new")["functions"]] == [
        ("parse", 4, 3, False), ("added", 2, None, False), ("collect", 0.1, None, True)]
    lines = [line.split() for line in work.tickprof("diff", "old", "new").out.splitlines()]
    assert "change s verdict self s total s calls module function".split() in lines
    assert ("+4.000 slower 5.000 -> 9.000 +80.0% 5.000 -> 9.000 +80.0% 5 -> 8 +60.0% "
            "app2.exe parse").split() in lines
    assert "+2.000 slower 0.000 -> 2.000 new 0.000 -> 2.000 new - app2.exe added".split() in lines
    assert ("+0.100 noise 5.000 -> 5.100 +2.0% 5.000 -> 5.100 +2.0% - "
            "app2.exe collect").split() in lines


def test_a_static_function_is_the_same_whether_or_not_it_is_inlined(work):
    (work.folder / "app.cpp").write_text("""
        volatile long sum;
        static void add(int n) { for (int i = 0; i < n; i++) sum = sum + i; }
        namespace { void take(int n) { for (int i = 0; i < n; i++) sum = sum - i; } }
        int main(int count, char **) { add(count * 300000000); take(count * 300000000); }""")
    for level in "-O2", "-O0":
        work.tool("g++", level, "-g", "-static", "app.cpp", "-o", "app.exe")
        work.tickprof("run", "-o", level[1:], "app.exe")
    rows = [row for row in diff(work, "O2", "O0")["functions"]
            if row["module"] == "app.exe" and row["name"].endswith(("add", "take", "(int)"))]
    assert sorted(row["name"] for row in rows) == ["(anonymous namespace)::take(int)", "add(int)"]
    assert all(row["old_self_seconds"] and row["new_self_seconds"] for row in rows)


def test_where_the_rate_varied_noise_is_that_of_the_lowest(work):
    exe = work.build("named_steps.c", link=Link.PLAIN, flags=["-O0"])
    for name, parsing in ("old", 5000), ("new", 5400):
        script = Script(work, exe)
        script.thread(36)
        script.samples(parsing, script.stack(["main", "parse"]), each_ns=10**6)
        script.samples(10000 - parsing, script.stack(["main", "collect"]), each_ns=10**6)
        script.write(work.folder / name)
        script.write(work.folder / f"{name}-varied", top_rate_hz=1000)
    for names, is_noise in (("old", "new"), False), (("old-varied", "new-varied"), True):
        rows = {row["name"]: row for row in diff(work, *names)["functions"]}
        assert (rows["parse"]["change_seconds"], rows["parse"]["is_noise"]) == (0.4, is_noise)


def test_a_narrow_terminal_keeps_room_for_names(work):
    record(work, "old", {"parse": 500})
    record(work, "new", {"parse": 900}, 8)
    narrow = [line.split() for line in on_terminal(work, "diff", "old", "new", columns=80)]
    assert "+4.000 slower 9.000 +80.0% 9.000 +80.0% 8 +60.0% parse".split() in narrow


def test_a_fix_shows_in_the_total_of_a_function_with_no_self_time(work):
    exe = work.build("named_steps.c", link=Link.PLAIN, flags=["-O0"])
    for name, count in ("old", 900), ("new", 100):
        script = Script(work, exe)
        script.thread(36)
        script.samples(count, script.stack(["main", "parse", "parse", "collect"]))
        script.samples(300, script.stack(["main", "collect"]))
        script.write(work.folder / name)
    assert [(f["name"], f["change_seconds"], f["old_total_seconds"], f["new_total_seconds"],
             f["total_is_noise"]) for f in diff(work, "old", "new")["functions"]] == [
        ("collect", -8, 12, 4, False), ("parse", 0, 9, 1, False)]
    last = work.tickprof("diff", "old", "new").out.splitlines()[-1].split()
    assert last[:7] == "-8.000 faster - 9.000 -> 1.000 -88.9%".split()


def test_a_change_in_calls_does_not_bury_a_larger_one_in_time(work):
    record(work, "old", {"parse": 100, "collect": 100})
    record(work, "new", {"parse": 100, "collect": 110}, 8)
    assert [(f["name"], f["is_noise"]) for f in diff(work, "old", "new")["functions"]] == [
        ("collect", True), ("parse", True)]


@pytest.mark.parametrize("old, new, limit, status", [
    (100, 120, "10", 1), (100, 120, " 19.5% ", 1), (100, 120, "20", 0), (120, 100, "0", 0),
    (2, 4, "10", 0), (100, 102, "0", 0), (0, 100, "10", 1), (0, 0, "0", 0)])
def test_fails_only_beyond_both_the_limit_and_the_noise(work, old, new, limit, status):
    record(work, "old", {"parse": old})
    record(work, "new", {"parse": new})
    assert diff(work, "old", "new", "--fail-above", limit, status=status)["regressed"] == status
    assert not diff(work, "old", "new")["regressed"]


def test_chance_alone_is_marked_as_noise(work):
    dice = random.Random(1)
    names = ["parse", "collect", "main"]
    for run in range(20):
        drawn = dice.choices(names, [70, 28, 2], k=300)
        record(work, f"run{run}", {name: drawn.count(name) for name in names})
    marks = [f["is_noise"] for run in range(19)
             for f in diff(work, f"run{run}", f"run{run + 1}")["functions"]]
    assert len(marks) == 57 and marks.count(False) <= 1


def test_rebuild_in_place_still_compares_totals(work):
    (work.folder / "kept").mkdir()
    record(work, "kept/old", {"parse": 100})
    old_exe = (work.folder / "app.exe").read_bytes()
    record(work, "new", {"parse": 200}, rebuilt=True)
    found = diff(work, "kept/old", "new", "--fail-above", "50", status=1)
    assert [(f["name"], f["change_seconds"]) for f in found["functions"]] == [
        ("[all functions]", 1)]
    assert "--symbols" in found["notes"][0]
    (work.folder / "kept/app.exe").write_bytes(old_exe)
    assert [f["name"] for f in diff(work, "kept/old", "new")["functions"]] == ["parse"]


@pytest.mark.parametrize("limit", ["-5", "nan", "2,5", "0x10", "%", "1.2.3"])
def test_bad_limit_is_an_error_not_a_verdict(work, limit):
    assert "percentage" in work.tickprof("diff", "a", "b", "--fail-above", limit, status=2).err


def test_a_function_that_starts_threads_keeps_its_total_where_it_has_no_self(work):
    exe = work.build("named_steps.c", link=Link.PLAIN, flags=["-O0"])
    for name, own_samples in ("old", 1), ("new", 0):
        script = Script(work, exe)
        script.thread(36)
        start = script.frame("mainCRTStartup")
        script.samples(own_samples, start)
        script.samples(300, script.frame("main", start))
        script.write(work.folder / name)
    assert [(f["old_total_seconds"], f["new_total_seconds"])
            for f in diff(work, "old", "new")["functions"]
            if f["name"] == "mainCRTStartup"] == [(3.01, 3)]
