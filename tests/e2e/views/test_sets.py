"""What report and diff make of sets of scripted runs, and of damaged ones."""

import json
import random
import re
import struct

import pytest

from harness.bundles import ENTRY_BYTES, HEADER_BYTES, bundle
from harness.scripted import Script
from harness.target import Link

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


@pytest.fixture
def record(work):
    """Writes a set. Each run is the samples of `parse`, or a dict of those of each function."""
    script = Script(work, work.build("named_steps.c", link=Link.PLAIN, flags=["-O0"]))
    script.thread(36)
    frames = {name: script.stack(["main", name]) for name in ("parse", "collect")}
    empty = script.records

    def one_run(samples):
        script.records, script.cpu_ns = {kind: list(old) for kind, old in empty.items()}, 0
        figures = samples if isinstance(samples, dict) else {"parse": samples}
        for name, frame in frames.items():
            script.samples(figures.get(name, 0), frame)
        if blocks := figures.get("blocks"):
            script.allocations(blocks, 8, {script.backtrace(["main"]): blocks})
        script.process("app", status=figures.get("status", 0))
        script.write(work.folder / "run")
        return (work.folder / "run").read_bytes()

    return lambda name, runs: (work.folder / name).write_bytes(
        bundle([[one_run(samples)] for samples in runs]))


def gate(work, *words, status=None):
    return json.loads(work.tickprof("diff", "old", "new", "--json", "--fail-above", "10", *words,
                                    status=status).out)


def test_every_view_shows_the_fastest_run_whatever_the_size_of_the_set(work, record):
    record("old", [130, 100, 101])
    record("new", [102, 101, 160, 100, 103, 104, 101])
    report = work.report("old").json
    assert (report["runs"], report["shown_run"], report["cpu_seconds"]) == (3, 2, 1)
    folded = work.tickprof("export", "--format", "folded", "-o", "-", "old").out
    assert folded == work.tickprof("export", "--format", "folded", "-o", "-", "new").out
    found = gate(work, status=0)
    assert (found["old_cpu_seconds"], found["new_cpu_seconds"], found["is_noise"]) == (1, 1, True)


@pytest.mark.parametrize("clock", [[], ["--wall"]], ids=["cpu", "wall"])
@pytest.mark.parametrize("old, new, status", [
    ([100, 101, 102, 101, 100], [115, 116, 115, 117, 116], 1),
    ([100, 112, 125, 118, 140], [115, 128, 150, 121, 135], 0),
    ([100, 160, 101, 170, 102], [120, 121, 190, 122, 123], 1),
    ([100, 101, 102, 101, 100], [150, 160, 101, 170, 155], 0),
    ([100, 101, 102, 101, 100], [130], 1),
    ([100, 101, 102, 135, 100], [130], 0)])
def test_the_noise_is_what_the_runs_show(work, record, clock, old, new, status):
    record("old", old)
    record("new", new)
    gate(work, *clock, status=status)


def test_a_row_that_varies_is_noise_and_a_steady_one_is_not(work, record):
    record("old", [{"parse": 1000 + i, "collect": 1000 + 150 * i} for i in range(5)])
    record("new", [{"parse": 1300 + i, "collect": 1300 + 150 * i} for i in range(5)])
    assert {row["name"]: row["is_noise"] for row in gate(work)["functions"]} == {
        "parse": False, "collect": True}


def test_bytes_have_noise_only_if_they_vary(work, record):
    for step, status in (0, 1), (100, 0):
        record("old", [{"parse": 100 + 30 * i, "blocks": 1000 + step * i} for i in range(3)])
        record("new", [{"parse": 100 + 30 * i, "blocks": 1200 + step * i} for i in range(3)])
        assert (gate(work, "--heap", status=status)["noise_bytes"] == 0) == status


def test_a_run_that_is_not_shown_can_deny_the_verdict(work, record):
    record("old", [100, 101, 102])
    record("new", [100, {"parse": 110, "status": 0xC0000005}, 102])
    assert "another run of the set" in gate(work, status=2)["cut_short"]


def test_single_runs_claim_no_noise_of_time(work, record):
    record("old", [1000])
    record("new", [866])
    text = work.tickprof("diff", "old", "new").out
    assert "beyond the noise" not in text and "--repeat" in text
    assert all(row["is_noise"] for row in gate(work, status=0)["functions"])


def test_a_pass_says_when_the_noise_is_above_the_limit(work, record):
    record("old", [100, 125, 130, 140, 150])
    record("new", [139, 164, 170, 180, 190])
    found = gate(work, status=0)
    [measure] = found["measures"]
    assert (found["verdict"], found["too_noisy"], measure["too_noisy"]) == ("passed", True, True)
    assert re.fullmatch(r".* limit of 10% could not have been detected, as the noise is 60\.0%; "
                        "record more repeats .* a longer run", measure["warning"])
    words = "diff", "old", "new", "--fail-above", "10"
    for form, count in ([], 1), (["--markdown"], 1), (["--cpu", "--wall"], 4):
        assert work.tickprof(*words, *form).out.count(measure["warning"]) == count
    assert measure["warning"] in work.tickprof(*words, "--csv").err
    for limit in [], ["--fail-above", "61"]:
        assert "detected" not in work.tickprof("diff", "old", "new", *limit).out
    record("old", [100, 101, 102, 101, 100])
    for least, status in (100, 0), (200, 1):
        record("new", [least + i for i in range(5)])
        found = gate(work, status=status)
        assert (found["too_noisy"], found["measures"][0]["warning"]) == (False, None)


def noisy_runs(dice):
    """Yields how much each run in turn is slowed: by a little always, and by 10 to 50% in spells
    that last three runs on average and take a fifth of the time."""
    is_spell = False
    while True:
        is_spell = dice.random() < (2 / 3 if is_spell else 1 / 12)
        yield 1 + abs(dice.gauss(0, 0.03)) + is_spell * dice.uniform(0.1, 0.5)


def test_five_repeats_tell_a_regression_from_a_noisy_machine(work, record):
    machine = noisy_runs(random.Random(1))
    alarms = {1: 0, 1.2: 0}
    for _ in range(50):
        record("old", [round(100 * next(machine)) for _ in range(5)])
        for factor in alarms:
            record("new", [round(100 * factor * next(machine)) for _ in range(5)])
            alarms[factor] += gate(work)["regressed"]
    print(f"false alarms: {alarms[1]}; regressions caught: {alarms[1.2]}")
    assert alarms[1] <= 1 and alarms[1.2] >= 45


def test_a_damaged_bundle_is_refused(work, record):
    record("old", [100, 101])
    good = (work.folder / "old").read_bytes()
    second = HEADER_BYTES + ENTRY_BYTES

    def changed(offset, form, value):
        return good[:offset] + struct.pack(form, value) + good[offset + struct.calcsize(form):]

    for data, cause in [
            (good[:8], "damaged"), (good[:-1], "cut short"), (changed(8, "<I", 2), "newer"),
            (changed(12, "<I", 0), "damaged"), (changed(12, "<I", 2**32 - 1), "damaged"),
            (changed(second, "<Q", 0), "damaged"), (changed(second, "<Q", 2**64 - 8), "damaged"),
            (changed(second + 12, "<I", 2), "damaged"),
            (changed(second + ENTRY_BYTES, "<8s", b"TICKPACK"), "new#1#")]:
        (work.folder / "new").write_bytes(data)
        assert cause in work.tickprof("diff", "old", "new", status=2).err
