"""Past each limit, the runtime says so and the report shows what was dropped."""

import os
import re

import pytest

from harness.dlls import build_dll
from harness.stress import FULL


def numbered_dlls(work, source, count):
    (work.folder / "filler.c").write_text(source)
    dll = build_dll(work, work.folder / "filler.c", "filler.dll",
                    flags=["-nostdlib", "-s", "-Wl,--entry=0"])
    for index in range(count):
        (work.folder / f"{index}.dll").write_bytes(dll.read_bytes())


def test_full_recording_counts_the_calls_that_it_drops(work):
    max_mib = 256 if work.target.arch == "i686" else 1024
    if not FULL and max_mib > 256:
        pytest.skip("scripts/stress writes the gigabyte")
    recording = work.folder / "gmon.out.tick"
    [message] = work.run(work.build("stress_limits.c"), "full_recording", timeout=600).messages
    assert max_mib - 5 < recording.stat().st_size / 2**20 <= max_mib
    report = work.report()
    lost = report.json["lost_calls"]
    assert lost >= 10_000 - (report.calls("leaf") or 0) > 0
    assert "a limit was reached" in message and f" {lost} calls" in message
    assert re.search(f"Lost: +{lost:,} calls", work.tickprof("report").out)
    os.remove(recording)


def test_stack_within_the_limit_is_kept_and_one_past_it_loses_its_middle(work):
    exe = work.build("stress_limits.c")
    assert not work.run(exe, "deep_stack", 1000).messages
    assert work.report().json["cut_samples"] <= work.report().json["samples"] / 4
    [message] = work.run(exe, "deep_stack", 5000).messages
    report = work.report()
    assert "more than 1024 frames" in message
    assert report.json["samples"] / 2 < int(message.split()[1]) <= report.json["samples"]
    assert report.json["cut_samples"] <= report.json["samples"] / 4
    assert report.calls("descend") == 5001 and report.percent("descend") > 50


@pytest.mark.parametrize("mib", [7, 9])
def test_stack_with_one_huge_frame_is_whole(work, mib):
    assert not work.run(work.build("stress_limits.c"), "large_stack", mib).messages
    report = work.report()
    assert report.json["cut_samples"] <= report.json["samples"] / 4
    assert report.seconds("fill_stack") > 0


def test_hundreds_of_threads_are_all_counted(work):
    count = 300 if not FULL else 500 if work.target.arch == "i686" else 3000
    assert not work.run(work.build("stress_limits.c"), "many_threads", count).messages
    assert work.report().calls("crowd_member") == count


def test_import_past_the_room_for_thunks_is_reported_as_lost_and_still_works(work):
    # Names as long as a template's fill the room with few thunks.
    name = "f" * 4000
    numbered_dlls(work, "".join(f"__declspec(dllexport) int {name}{n}(void) {{ return 1; }}\n"
                                for n in range(300)), 15)
    result = work.run(work.build("stress_limits.c"), "many_thunks", 15,
                      env={"TICKPROF_CALLS": "getprocaddress"})
    [message] = result.messages
    assert result.out == "4500\n" and "no room for more thunks" in message
    report = work.report()
    lost = report.json["lost_imports"]
    counted = sum(calls for function, calls in report.call_counts.items() if name in function)
    assert lost > 0 and counted + lost == 4500
    assert re.search(f"Lost: +the calls to {lost:,} imported", work.tickprof("report").out)


def test_module_that_is_named_and_never_loads_gets_a_warning(work):
    build_dll(work, "stress_plugin_dll.c", "plugin.dll")
    env = {"TICKPROF_CALLS": "Plugin.DLL,plugn.dll,other.exe"}
    [message] = work.run(work.build("stress_limits.c"), "one_plugin", env=env).messages
    assert "TICKPROF_CALLS names plugn.dll, other.exe, which this process never loaded" in message
    assert work.report().calls("MulDiv") == 10
