"""From a hot row to the user's own line: lines of calls, --own, and counts that are partial."""

import csv
import io
import json
import re

import pytest

from harness.scripted import Script
from harness.target import Link
from harness.workspace import Workspace, source_path


def line_of(source, text):
    [number] = [number for number, line in enumerate(source_path(source).read_text().split("\n"), 1)
                if text in line]
    return number


def rows_by_line(work, source, *words):
    return {row["line"]: row for row in work.report("--by", "line", *words).json["lines"]
            if (row["file"] or "").endswith(source)}


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def search(request, target, tmp_path_factory):
    """A run of string_search.cpp, and the summary that it printed."""
    work = Workspace(target, tmp_path_factory.mktemp("search"))
    exe = work.build("string_search.cpp", link=Link.PLAIN,
                     flags=[request.param, "-static", "-fno-omit-frame-pointer"])
    return work, work.tickprof("run", exe).err


@pytest.fixture(scope="module")
def sites(shared_work):
    exe = shared_work.build("call_sites.cpp")
    unwinder = "seh" if shared_work.target.arch == "x86_64" else "dw2"
    for name in ("libstdc++-6.dll", f"libgcc_s_{unwinder}-1.dll"):
        shared_work.target.copy_compiler_dll(name, shared_work.folder)
    shared_work.tickprof("run", "--calls", "all", exe)
    return shared_work


SEARCH_LINE = line_of("string_search.cpp", "= std::find")
ONCE, THRICE = (line_of("call_sites.cpp", text) for text in ("// once", "// three times"))


def test_two_loops_of_one_function_have_their_shares(work):
    work.run(work.build("hot_lines.c"))
    rows = rows_by_line(work, "hot_lines.c")
    long, short = sorted((row for row in rows.values() if row["name"] == "two_loops"),
                         key=lambda row: -row["self_seconds"])[:2]
    assert short["line"] == long["line"] + 1
    both = long["self_seconds"] + short["self_seconds"]
    assert 0.6 < long["self_seconds"] / both < 0.9
    call = rows[line_of("hot_lines.c", "    two_loops();")]
    assert call["total_seconds"] == pytest.approx(both, rel=0.1)


def test_the_summary_names_the_line_to_change(search):
    first = search[1].partition("Your hottest lines")[2].splitlines()[2]
    assert f"string_search.cpp:{SEARCH_LINE} " in first and "dedupe" in first
    assert float(first.split()[0]) > 70


def test_a_line_has_the_total_of_what_it_calls(search):
    report = search[0].report("--by", "line")
    selves = [row["self_seconds"] for row in report.json["lines"]]
    assert selves == sorted(selves, reverse=True)
    row = rows_by_line(search[0], "string_search.cpp")[SEARCH_LINE]
    assert row["self_seconds"] < 0.3 * report.total_seconds
    assert row["total_seconds"] > 0.7 * report.total_seconds


def test_own_moves_library_time_to_the_caller_and_loses_none(search):
    whole, own = search[0].report(), search[0].report("--own", "--by", "line")
    assert own.total_seconds == pytest.approx(whole.total_seconds, abs=1e-3)
    assert own.json["functions"][0]["name"].startswith("dedupe(")
    assert not [name for name in own.self_seconds if "__find_if" in name]
    top = own.json["lines"][0]
    assert top["line"] == SEARCH_LINE and top["self_seconds"] > 0.7 * own.total_seconds


@pytest.mark.parametrize("form", ["folded", "callgrind"])
def test_exports_take_own(search, form):
    whole, own = (search[0].tickprof("export", "--format", form, "-o", "-", *words).out
                  for words in ([], ["--own"]))
    assert "__find_if" in whole and "__find_if" not in own and "dedupe" in own


def test_speedscope_takes_own(search):
    file = json.loads(search[0].tickprof("export", "--format", "speedscope", "--own",
                                         "-o", "-").out)
    names = {file["shared"]["frames"][frame]["name"] for thread in file["profiles"]
             for stack in thread["samples"] for frame in stack}
    assert any(name.startswith("dedupe") for name in names)
    assert not any("__find_if" in name for name in names)


def test_a_library_function_that_own_took_out_is_explained(search):
    assert "leave out --own" in search[0].tickprof("report", "--own", "--callers", "__find_if",
                                                   status=2).err


def test_gmon_refuses_own(search):
    assert "leave out --own" in search[0].tickprof("export", "--format", "gmon", "--own",
                                                   status=2).err


def test_callers_are_split_by_the_line_of_the_call(sites):
    [caller] = sites.report("--callers", "leaf").json["callers"]
    assert {row["line"]: row["calls"] for row in caller["lines"]} == {ONCE: 1, THRICE: 3}
    assert sum(row["samples"] for row in caller["lines"]) == caller["samples"] > 0
    text = sites.tickprof("report", "--callers", "leaf").out
    assert re.search(rf" 3 +call_sites.cpp:{THRICE}\b", text)
    assert re.search(rf" 1 +call_sites.cpp:{ONCE}\b", text)


def test_a_count_that_lacks_the_calls_inside_a_dll_is_marked(sites):
    functions = sites.report().json["functions"]
    [new] = [row for row in functions if row["name"].startswith("operator new(") and row["calls"]]
    [leaf] = [row for row in functions if row["name"] == "leaf"]
    assert new["calls"] < 3_000_000 and new["calls_partial"]
    assert (leaf["calls"], leaf["calls_partial"]) == (4, False)
    text = sites.tickprof("report").out
    assert f" {new['calls']}+ " in text and "+ marks a count" in text
    assert f'"{new["calls"]}+"' in sites.tickprof("export", "--format", "html", "-o", "-").out
    table = csv.DictReader(io.StringIO(sites.tickprof("report", "--csv").out))
    assert (new["name"], str(new["calls"]), "true") in [
        (row["name"], row["calls"], row["calls_partial"]) for row in table]


def test_diff_marks_partial_counts_and_gives_no_change_between_them(sites):
    words = ("diff", "gmon.out.tick", "gmon.out.tick")
    functions = json.loads(sites.tickprof(*words, "--json").out)["functions"]
    [new] = [row for row in functions
             if row["name"].startswith("operator new(") and row["new_calls"]]
    [leaf] = [row for row in functions if row["name"] == "leaf"]
    assert new["old_calls_partial"] and new["new_calls_partial"]
    assert not leaf["old_calls_partial"] and not leaf["new_calls_partial"]
    text = sites.tickprof(*words).out
    assert re.search(rf" {new['old_calls']}\+ -> +{new['new_calls']}\+ [^%]*operator new", text)
    assert re.search(r" 4 -> +4 +0% .* leaf\n", text) and "+ marks a count" in text


@pytest.mark.parametrize("words", [[], ["--own"]])
def test_a_wait_is_given_to_its_line(work, words):
    work.run(work.build("waits.c", flags=["-fno-omit-frame-pointer"]))
    row = rows_by_line(work, "waits.c", "--wall", *words)[line_of("waits.c", "Sleep(1000)")]
    assert row["name"] == "take_nap" and 0.5 < row["wait_seconds"] <= row["wall_seconds"]
    assert f"waits.c:{row['line']} " in work.tickprof("report", "--wall", "--by", "line",
                                                      *words).out
    assert "(waits in Sleep" in work.tickprof("report", "--wall", *words).out


def test_recursion_counts_once_and_a_stack_of_library_code_keeps_its_time(work):
    script = Script(work, work.build("hot_lines.c", link=Link.PLAIN))
    script.thread(1)
    library = script.module("C:\\windows\\system32\\ucrtbase.dll")
    script.samples(30, script.frame_in(library, 0x1000,
                                       script.stack(["main", "two_loops", "two_loops"])))
    script.samples(10, script.frame_in(library, 0x1000))
    script.write(work.folder / "gmon.out.tick")
    rows = work.report("--own", "--by", "line").json["lines"]
    assert [(row["name"], row["self_seconds"], row["total_seconds"]) for row in rows] == [
        ("two_loops", 0.3, 0.3), ("ucrtbase.dll+0x1000", 0.1, 0.1), ("main", 0, 0.3)]
    table = work.tickprof("report", "--own", "--by", "line").out.split("\n\n")[-1].splitlines()
    assert [line.split()[:4] + line.split()[-1:] for line in table[1:]] == [
        ["75.0", "0.300", "0.300", "30", "two_loops"],
        ["25.0", "0.100", "0.100", "10", "ucrtbase.dll+0x1000"],
        ["0.0", "0.000", "0.300", "0", "main"]]
    table = csv.DictReader(io.StringIO(work.tickprof("report", "--by", "line", "--csv").out))
    assert {row["name"]: float(row["total_seconds"]) for row in table} == {
        "ucrtbase.dll+0x1000": 0.4, "two_loops": 0.3, "main": 0.3}
    assert "25.0% " in work.tickprof("report", "--own").out.partition("Own:")[2].split("\n")[0]
