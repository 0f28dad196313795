"""DLLs as the code being profiled: plug-ins that come and go, and DLLs built with -pg."""

import re

import pytest

from harness.dlls import APP, build_dll
from harness.profile import parse_gprof
from harness.target import Link


def build_plugins(work, link):
    """Builds a.dll and b.dll, which have the same layout and want the same address."""
    flags = ["-Wl,--image-base=0x30000000,--disable-dynamicbase,--enable-reloc-section"]
    return [build_dll(work, "dll_plugin_dll.c", f"{name}.dll", link, [f"-DINNER=in_{name}", *flags])
            for name in "ab"]


def test_a_plugin_keeps_its_time_after_it_is_unloaded(work):
    build_plugins(work, Link.PLAIN)
    work.run(work.build("dll_plugins.c"), *["a.dll"] * 3)
    report = work.report()
    assert 55 < report.percent("in_a") < 90 and 10 < report.percent("own_work") < 45
    table = work.tickprof("report", "--by", "module").out
    assert re.findall(r" (a\.dll|dll_plugins\.exe)$", table, re.M) == ["a.dll", "dll_plugins.exe"]


@pytest.mark.parametrize("host", [Link.PG, Link.PLAIN], ids=["pg", "plain"])
def test_pg_plugins_share_one_profiler(work, host):
    a, b = build_plugins(work, Link.PG)
    exe = work.build("dll_plugins.c", link=host)
    assert work.run(exe, "a.dll", "b.dll", "a.dll", "b.dll", "a.dll").messages == []
    assert [name for name in work.profile_files() if name.endswith(".tick")] == ["gmon.out.tick"]
    report = work.report()
    assert [report.calls(name) for name in ("in_a", "in_b", "plugin_work")] == [3, 2, 5]
    assert report.calls("own_work") == (1 if host is Link.PG else None)
    assert 30 < report.percent("in_a") < 70 and 15 < report.percent("in_b") < 50
    for dll, inner, count in (a, "in_a", 3), (b, "in_b", 2):
        alone = work.gprof(dll, f"gmon.out.{dll.name}")
        assert alone.arcs["plugin_work", inner] == count and alone.percent(inner) > 80


@pytest.mark.parametrize("link", [Link.PLAIN, Link.PG], ids=["plain", "pg"])
@pytest.mark.parametrize("loads, places", [(["a.dll", "b.dll", "b.dll", "b.dll"], 1),
                                           (["b.dll", "+a.dll", "b.dll", "b.dll"], 2)],
                         ids=["replaced", "relocated"])
def test_plugins_at_one_base_are_told_apart(work, link, loads, places):
    _, b = build_plugins(work, link)
    addresses = work.run(work.build("dll_plugins.c"), *loads, env=APP).out.split()
    assert min(len(set(addresses)), 2) == places
    whole = parse_gprof(work.tickprof("gprof", "--", "-b").out)
    assert 8 < whole.percent("in_a@a.dll") < 35 and 42 < whole.percent("in_b@b.dll") < 78
    assert {caller: n for (caller, callee), n in whole.arcs.items()
            if callee.startswith("GetOEMCP")} == {"plugin_work@a.dll": 11, "plugin_work@b.dll": 33}
    alone = work.gprof(b, "gmon.out.b.dll")
    assert alone.percent("in_b") > 80 and alone.calls("in_b") == (3 if link is Link.PG else None)


def test_a_stripped_dll_shows_offsets_and_not_a_neighbouring_export(work):
    a, _ = build_plugins(work, Link.PLAIN)
    symbol = re.search(r"^(\w+) T _?in_a$", work.tool("nm", a).out, re.M)
    start = int(symbol[1], 16) - 0x30000000
    work.tool("strip", a)
    work.run(work.build("dll_plugins.c"), *["a.dll"] * 3)
    report = work.report()
    assert report.percent(f"a.dll+{start:#x}") > 55 and report.percent("plugin_work") < 10


def test_an_import_that_may_be_data_is_left_alone_and_counted(work):
    dll = work.build("mixed_section_dll.c", link=Link.PLAIN, flags=["-shared"], name="mixed.dll")
    exe = work.build("mixed_section.c", link=Link.PLAIN, flags=[dll])
    work.tickprof("run", "--calls=app", exe, status=7)
    assert work.report().json["doubtful_imports"] == 1
    assert "that may be data" in work.tickprof("report").out
