"""The noise of a row of diff --wall fits how its time was measured."""

import csv

import pytest

from harness.bundles import bundle
from harness.invented_waits import SLEEP, SYSTEM_WAIT, TIMED_OUT, Process
from harness.target import Link

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


@pytest.fixture(scope="module")
def exe(shared_work):
    return shared_work.build("wait_scenes.c", link=Link.PLAIN)


def record(work, exe, name, waits, is_timed=False, runs=1):
    """A second of work, and then each wait, which is a function and its milliseconds."""
    run = Process(work, exe)
    main, now = run.thread("main"), 1000
    main.runs(0, now, "main", "produce")
    for function, ms in waits:
        if is_timed:
            main.waits(now, now + ms, function, TIMED_OUT, kind=SLEEP)
        else:
            main.is_seen_waiting(now, now + ms, function)
        now += ms
    if is_timed:
        run.write(work.folder)
    else:
        run.script.write(work.folder / "gmon.out.tick")
    recording = (work.folder / "gmon.out.tick").read_bytes()
    (work.folder / name).write_bytes(bundle([[recording]] * runs))


def verdicts(work, *words):
    table = work.tickprof("diff", "old", "new", "--wall", "--csv", *words).out
    return [(row["name"], row["verdict"]) for row in csv.DictReader(table.splitlines())]


@pytest.mark.parametrize("is_timed, old, new, verdict", [
    (False, [100], [200], "slower"), (False, [200], [100], "faster"), (True, [40], [80], "slower"),
    (True, [10] * 10, [10] * 20, "slower"), (False, [10] * 10, [10] * 20, "noise"),
    (False, [100], [120], "noise"), (True, [100], [115], "noise")])
def test_only_the_ends_of_a_long_wait_are_in_doubt(work, exe, is_timed, old, new, verdict):
    for name, lengths in ("old", old), ("new", new):
        record(work, exe, name, [("await", ms) for ms in lengths], is_timed, runs=5)
    assert verdicts(work)[0] == verdicts(work, "--by", "line")[0] == ("await", verdict)


def test_the_system_call_does_not_lead_its_callers(work, exe):
    record(work, exe, "old", [("await", 10), ("give_up", 10)] * 10, runs=5)
    record(work, exe, "new", [("await", 10), ("give_up", 10)] * 22 + [("await", 10)], runs=5)
    assert verdicts(work)[:2] == [("await", "noise"), (SYSTEM_WAIT, "slower")]
