""".NET and Node under `run`: the user's functions have names, whatever kind of code they are."""

import json
import re
from functools import cache

import pytest

from harness import managed
from harness.exports import folded
from harness.hosted import heavy_percent
from harness.target import Link
from harness.workspace import Workspace, source_path

FAST = ["--rate", 1000]

pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


def line_of(source, mark):
    lines = source_path(source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(mark))


def hottest_line(work, function, key="self_seconds"):
    shown = json.loads(work.tickprof("annotate", "--json", "--function", function).out)
    return max(shown["functions"][0]["files"][0]["lines"], key=lambda line: line[key])["line"]


@cache
def stacks(work):
    """Each stack of the run's processes as "outer;inner", with its weight."""
    return folded(work, ".")


def share(work, pattern, of=""):
    """Of the weight of the stacks that match `of`, the part that matches `pattern` too."""
    chosen = {stack: weight for stack, weight in stacks(work).items() if re.search(of, stack)}
    assert chosen, f"no stack has {of}: {stacks(work)}"
    matching = sum(weight for stack, weight in chosen.items() if re.search(pattern, stack))
    return matching / sum(chosen.values())


def own_share(work, function):
    """Of the function's total time, the part that --own gives to it."""
    return work.report("--own").seconds(function) / next(
        row["total_seconds"] for row in work.report().json["functions"] if row["name"] == function)


def test_annotate_leads_to_dotnets_hot_method_and_says_that_it_has_no_lines(work):
    summary = managed.dotnet_split(work).run(work, 40, options=FAST).err
    assert "Split.Heavy" in summary.partition("Your hottest lines")[2]
    profile = work.report()
    assert 60 < heavy_percent(profile, "Split.Heavy", "Split.Light") < 90
    assert profile.percent("[unknown]") + profile.json["cut_percent"] < 15
    assert share(work, r"coreclr_execute_assembly;.*;Split.Main;", "Split.Heavy") > 0.9
    shown = work.tickprof("annotate").out
    assert re.search(r"\n\nSplit.Heavy in \[.NET\].*\n.*no source lines", shown), shown


def test_annotate_leads_to_nodes_hot_line(work):
    managed.node_split(work).run(work, 90, options=FAST)
    profile = work.report()
    assert 60 < heavy_percent(profile, "heavy", "light") < 90
    assert profile.percent("[unknown]") + profile.json["cut_percent"] < 15
    assert share(work, r"node::Start.*;main;heavy", ";heavy") > 0.9
    first = json.loads(work.tickprof("annotate", "--json").out)["functions"][0]
    assert (first["name"], first["module"]) == ("heavy", "[JavaScript]")
    assert hottest_line(work, "heavy") == line_of("split.js", "// hot")


@pytest.fixture(scope="module")
def dotnet_kinds(shared_work):
    work = Workspace(shared_work.target, shared_work.folder / "dotnet")
    work.folder.mkdir()
    return work, managed.dotnet(work, "kinds.cs", managed.FREES_CODE).run(work, options=FAST)


@pytest.mark.parametrize("mark, whole", [
    ("Kinds.CalledBack", r"Kinds.Main;.*qsort;.*Shop.Kinds.CalledBack"),
    (r"Kinds.Catching;.*Kinds.Spin", r"Kinds.Main;"),
    ("Kinds.InThread", r"System.Threading.Thread.StartCallback;.*Shop.Kinds.InThread"),
    ("FirstTenant", r"Kinds.RunDynamic;.*;FirstTenant"),
    ("SecondTenant", r"Kinds.RunDynamic;.*;SecondTenant"),
    ("System.Collections.Generic.*Sort", r"Shop.Kinds.Main;")])
def test_dotnet_names_callbacks_and_precompiled_and_dynamic_methods(dotnet_kinds, mark, whole):
    assert share(dotnet_kinds[0], whole, mark) > 0.7


def test_dotnets_libraries_are_named_but_are_not_the_users(dotnet_kinds):
    work, _ = dotnet_kinds
    assert share(work, r"System\.[\w.]+dll\+0x|\[unknown\]") < 0.15
    assert own_share(work, "Shop.Kinds.Sorting") > 0.5  # most of which is in List.Sort
    assert own_share(work, "FirstTenant") > 0.5


def test_dotnets_own_event_sources_and_listeners_notice_nothing(dotnet_kinds):
    assert dotnet_kinds[1].out.splitlines() == ["heard 2", "enabled at first False"]


@pytest.fixture(scope="module")
def node_kinds(shared_work):
    work = Workspace(shared_work.target, shared_work.folder / "with space")
    package = work.folder / "node_modules" / "a_package"
    package.mkdir(parents=True)
    (package / "index.js").write_text(
        "module.exports = function inPackage() {\n"
        "    let x = 1; for (let i = 0; i < 2e6; i++) x = (x * 31 + i) & 0xffff; return x; }")
    managed.node(work, "kinds.js", "--expose-gc").run(work, options=FAST)
    return work


@pytest.mark.parametrize("mark, whole", [
    ("inFirstWorker", ";repeat;inFirstWorker"), ("inSecondWorker", ";repeat;inSecondWorker"),
    ("inChild", ";repeat;inChild"),
    ("firstTenant", ";replacing;repeat;firstTenant"),
    ("secondTenant", ";replacing;repeat;secondTenant"),
    ("ArrayPrototypeSort", ";repeat;(sorting;)?ArrayPrototypeSort"),
    (r"RegExp /a\[b-d\]\+x\\d/", "node::Start.*;repeat;"),
    (r"wasm-function\[0\]|;count(;|$)", "node::Start.*;repeat;")])
def test_node_names_workers_children_built_ins_patterns_and_webassembly(node_kinds, mark, whole):
    assert share(node_kinds, whole, mark) > 0.7


def test_nodes_own_modules_and_packages_are_named_but_are_not_the_users(node_kinds):
    files = {row["name"]: row["file"] for row in node_kinds.report().json["functions"]}
    assert files["inPackage"].endswith("with space\\node_modules\\a_package\\index.js")
    assert files["executeUserEntryPoint"] == "node:internal/modules/run_main"
    assert own_share(node_kinds, "inPackage") < 0.5 < own_share(node_kinds, "firstTenant")
    own_stacks = [stack for stack in folded(node_kinds, "--own") if "repeat" in stack]
    assert own_stacks and not [stack for stack in own_stacks if "node.exe+" in stack]


def test_interpreted_functions_have_names_and_lines_with_v8s_flags_unchanged(work):
    program = managed.node(work, "interpreted.js", "--jitless")
    assert program.run(work, "work", options=FAST).out == program.run(work, options=None).out
    assert share(work, r"node::Start.*;outer;inner", ";inner") > 0.9
    assert hottest_line(work, "inner") == line_of("interpreted.js", "// hot")
    assert hottest_line(work, "outer", "total_seconds") == line_of("interpreted.js", "// call")


def test_a_function_that_is_setting_up_its_frame_has_its_caller(work):
    managed.node(work, "tiny_calls.js", "--no-turbo-inlining", "--no-maglev-inlining").run(
        work, options=FAST)
    assert share(work, ";middle;leaf", ";leaf") > 0.9


@pytest.mark.parametrize("version", ["99.1.2-node.3", "12.4.254-electron.0"])
def test_an_unknown_v8_is_left_alone_and_one_line_says_so(work, version):
    exe = work.build("unknown_v8.c", link=Link.PLAIN, flags=[f'-DVERSION="{version}"'])
    messages = work.tickprof("run", exe).messages
    assert sum(f"V8 {version} is not" in line for line in messages) == 1, messages


def test_real_etw_sessions_and_the_profiler_do_not_disturb_each_other(work):
    work.build("etw_sessions.c", link=Link.PLAIN, name="coreclr.dll",
               flags=["-shared", "-DPROVIDER"])
    exe = work.build("etw_sessions.c", link=Link.PLAIN)
    assert work.tickprof("run", *FAST, exe).out.splitlines() == [
        "runtime: control 1 level 5 any 2000000010 all 0",
        "runtime: control 1 level 5 any 2000008011 all 0 filtered",
        "runtime: control 2 level 4 any 8001 all 1",
        "runtime: control 1 level 5 any 2000000010 all 0",
        "6 written, status 77, error 5"]
    names = {name for name in work.report().self_seconds if name.startswith("Mock.")}
    assert names == {"Mock.Before", "Mock.During", "Mock.After"}
