"""Each allocation and each write of the runtime, failing in turn."""

from collections import Counter

import pytest

from harness.dlls import APP, build_dll
from harness.process import ON_WINDOWS
from harness.profile import parse_report
from harness.stress import FULL, TIMEOUT_SECONDS, clear_profile, dice, tell
from harness.target import Link

CALLS = {"leaf": 3000, "worker": 2, "plugin_leaf": 20, "MulDiv": 20}
OUTPUT = "12345\n20\n"
LOSSES = ["lost_samples", "lost_calls", "lost_modules", "lost_threads", "lost_imports",
          "short_of_memory"]
ENDINGS = {"once": "return", "onward": "last_thread", "kill": "return", "terminate": "return"}
SAMPLE = 4  # faults of memory_alloc, and as many of the rest, in a short run


class Scene:
    """A folder that holds the files of an earlier run, as each fault finds it."""

    def __init__(self, work):
        self.work = work
        self.exe = work.build("stress_faults.c", "stress_faults_shim.c", flags=[
            "-D__USE_MINGW_ANSI_STDIO=0",  # or gprof gives a static printf's calls to another name
            *([] if ON_WINDOWS else ["-DUNDER_WINE"]),
            "-Wl,--wrap=memory_alloc", *work.target.inner_runtime()])
        self.plugin = build_dll(work, "stress_plugin_dll.c", "plugin.dll", Link.PG)
        work.run(work.build("nested.c"))
        self.earlier = {path: path.read_bytes() for path in work.folder.glob("gmon.out*")}

    def run(self, ending, fault=None, status=7):
        clear_profile(self.work.folder)
        for path, content in self.earlier.items():
            path.write_bytes(content)
        env = {**APP, "TICKPROF_RATE": "1000", **({"FAULT": fault} if fault else {})}
        return self.work.run(self.exe, ending, env=env, status=status, timeout=TIMEOUT_SECONDS)

    def counts(self):
        lines = (self.work.folder / "calls").read_text().splitlines()
        return {name: int(count) for count, name in map(str.split, lines)}

    def new_file(self, *patterns):
        """This run's file, which takes another name if the earlier one seems to be in use."""
        paths = [path for pattern in patterns for path in self.work.folder.glob(pattern)
                 if path.read_bytes() != self.earlier.get(path)]
        assert len(paths) <= 1
        return paths[0] if paths else None

    def report(self):
        path = self.new_file("gmon.out*.tick")
        result = path and self.work.tickprof("report", "--json", path, status=None)
        assert not result or result.status in (0, 2)
        return parse_report(result.out) if result and result.status == 0 else None

    def gprof_calls(self):
        calls = {}
        if path := self.new_file("gmon.out", "gmon.out.*[0-9]"):
            profile = self.work.gprof(self.exe, path)
            calls.update({name: profile.calls(name) or 0 for name in ("leaf", "worker")})
        if path := self.new_file("gmon.out*.plugin.dll"):
            calls["plugin_leaf"] = self.work.gprof(self.plugin, path).calls("plugin_leaf") or 0
        return calls


def check_failure(scene, ending, fault):
    result = scene.run(ending, fault)
    assert result.out == OUTPUT
    assert len(set(result.messages)) == len(result.messages), result.messages
    if fault and fault.endswith("once"):
        assert len(result.messages) <= 1, result.messages
    report, in_files = scene.report(), scene.gprof_calls()
    assert all(count <= CALLS[name] for name, count in in_files.items()), in_files
    if not result.messages:
        assert in_files == {name: CALLS[name] for name in ("leaf", "worker", "plugin_leaf")}
        assert report
    if not report:
        return "no recording"
    calls = {name: report.calls(name) or 0 for name in CALLS}
    losses = {name for name in LOSSES if report.json[name]}
    if not losses:
        assert calls == CALLS
        assert all(count == CALLS[name] for name, count in in_files.items())
        return "a file is missing" if result.messages else "no harm"
    assert result.messages
    assert all(calls[name] <= CALLS[name] for name in CALLS)
    if not losses & {"lost_modules", "lost_threads", "lost_imports"}:
        assert sum(calls.values()) + report.json["lost_calls"] >= sum(CALLS.values())
    return "losses shown"


def check_kill(scene, ending, fault):
    result = scene.run(ending, fault, status=None)
    function, number, _ = fault.split()
    # Wine may give 0 for a process that has ended without a word to its server.
    assert result.status in (7, 9) or (result.status == 0 and not ON_WINDOWS
                                       and scene.counts()[function] >= int(number))
    assert OUTPUT.startswith(result.out) and not result.messages
    report = scene.report()
    assert all(count == CALLS[name] for name, count in scene.gprof_calls().items())
    if result.out:
        assert all((report.calls(name) or 0) == CALLS[name] for name in CALLS if name != "worker")
    elif not report and (path := scene.new_file("gmon.out*.tick")):
        assert "is empty" in scene.work.tickprof("report", path, status=2).err
    return "readable" if report else "before the profile began"


def check_termination(scene, ending, fault):
    """The runtime sees this exit, though it comes from the midst of its own work."""
    result = scene.run(ending, fault, status=None)
    assert result.status in (7, 9) and OUTPUT.startswith(result.out)
    assert all(count <= CALLS[name] for name, count in scene.gprof_calls().items())
    report = scene.report()
    if result.out:
        assert all((report.calls(name) or 0) == CALLS[name] for name in CALLS if name != "worker")
    return "readable" if report else "before the profile began"


CHECKS = {"kill": check_termination if ON_WINDOWS else check_kill, "terminate": check_termination}


@pytest.mark.parametrize("how", ENDINGS)
def test_a_failed_allocation_or_write_is_harmless_or_reported(work, how):
    scene = Scene(work)
    assert check_failure(scene, ENDINGS[how], None) == "no harm"
    counts = scene.counts()
    assert counts["memory_alloc"] > 50 and counts["NtWriteFile"] > 1 and counts["WriteFile"] > 1
    counts["CreateWaitableTimerExW"] = 1
    allocations = [("memory_alloc", n + 1) for n in range(counts.pop("memory_alloc"))]
    others = [(name, n + 1) for name, count in counts.items() for n in range(count)]
    faults = others if how in CHECKS else others + allocations
    if not FULL:
        rolls = dice(work, how)
        faults = rolls.sample(others, SAMPLE) + rolls.sample(allocations, SAMPLE)
    outcomes, failures = Counter(), []
    for name, number in faults:
        fault = f"{name} {number} {how}"
        try:
            outcome = CHECKS.get(how, check_failure)(scene, ENDINGS[how], fault)
            outcomes[outcome if scene.counts()[name] >= number else "not reached"] += 1
        except AssertionError as error:
            failures.append(f"FAULT='{fault}': {error}")
    tell(work, f"{len(faults)} faults, {how}: {dict(outcomes)}")
    assert not failures, "\n".join(failures)
