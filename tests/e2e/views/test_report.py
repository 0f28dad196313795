"""The report's filters, groupings and formats, on recordings whose answers are exact."""

import csv
import io
import json
import unicodedata

import pytest

from harness.scripted import Script
from harness.target import Link
from harness.terminal import on_terminal
from harness.workspace import source_path

LONG = "a_function_with_a_name_that_is_far_too_long_for_any_narrow_terminal_to_show"


@pytest.fixture
def script(work):
    return Script(work, work.build("named_steps.c", link=Link.PLAIN, flags=["-O0"]))


@pytest.fixture
def phased(work, script):
    """Ten seconds: main has 1 outside phases, 2 in eval, 3 in eval > gc, 0.5 in eval > gc > eval;
    the other thread has 3.5 in gc."""
    main, other = script.thread(36, b"main"), script.thread(40, "作業者".encode())
    evaluate = script.phase(b"eval")
    nested = script.phase(b"gc", evaluate)
    script.samples(100, script.stack(["main"]), main)
    script.samples(200, script.stack(["main", "parse"]), main, evaluate)
    script.samples(300, script.stack(["main", "parse", "collect"]), main, nested)
    script.samples(50, script.stack(["main", LONG]), main, script.phase(b"eval", nested))
    script.samples(350, script.stack(["collect"]), other, script.phase(b"gc"))
    script.calls(7, "main", "parse")
    script.write(work.folder / "gmon.out.tick")
    return work


def report(work, *words):
    return json.loads(work.tickprof("report", "--json", *words).out)


def table(work, *words):
    return list(csv.DictReader(io.StringIO(work.tickprof("report", "--csv", *words).out)))


def seconds(rows, key="name", value="cpu_seconds"):
    return {row[key]: float(row[value]) for row in rows}


def test_phases_are_inclusive_by_name_and_apart_by_path(phased):
    found = report(phased)
    assert seconds(found["phases"]) == {"gc": 7, "eval": 5.5}
    assert seconds(found["phases"][0]["threads"], "id") == {36: 3.5, 40: 3.5}
    own = {"[no phase]": 1, "eval": 2, "eval > gc": 3, "eval > gc > eval": 0.5, "gc": 3.5}
    assert seconds(found["phase_paths"], "path", "self_seconds") == own
    assert seconds(table(phased, "--by", "phase"), "phase", "self_seconds") == own
    lines = [line.split() for line in phased.tickprof("report", "--by", "phase").out.splitlines()]
    assert "35.0 3.500 3.000 3.500 eval > gc".split() in lines
    assert "35.0 3.500 3.500 3.500 40 作業者 gc".split() in lines


@pytest.mark.parametrize("words, expected, calls", [
    (["--thread", "36"], 6.5, None), (["--thread", " MAIN "], 6.5, None),
    (["--phase", "gc"], 7, None), (["--phase", "eval > gc"], 3.5, None),
    (["--phase", "gc", "--thread", "main"], 3.5, None),
    (["--module", "NAMED_STEPS.EXE"], 10, 7), (["--module", "named_steps"], 10, 7)])
def test_filters_keep_their_part_and_no_wrong_calls(phased, words, expected, calls):
    found = report(phased, *words)
    assert found["cpu_seconds"] == sum(f["self_seconds"] for f in found["functions"]) == expected
    assert found["unexplained_cpu_seconds"] == 0
    assert [f["calls"] for f in found["functions"] if f["name"] == "parse"] == [calls]


def test_module_filter_leaves_out_other_code(work, script):
    script.thread(36)
    script.samples(100, script.stack(["main"]))
    script.samples(300, 0)
    script.write(work.folder / "gmon.out.tick")
    assert "3.000 s (75.0%) is in no known function" in work.tickprof("report").out
    assert seconds(table(work, "--module", "named_steps.exe"), value="self_seconds") == {"main": 1}


@pytest.mark.parametrize("words, hint", [
    (["--thread", "9"], "from: main, 作業者\n"), (["--phase", "io"], "eval, gc"),
    (["--module", "z.dll"], "named_steps.exe"), (["--top", "0"], "number of rows"),
    (["--top", "-3"], "number of rows"), (["--top", "2x"], "number of rows"),
    (["--csv", "--json"], "choose one")])
def test_a_bad_option_is_refused_with_the_valid_choices(phased, words, hint):
    result = phased.tickprof("report", *words, status=2)
    assert hint in result.err and not result.out


def test_top_limits_the_rows_of_a_sum_of_recordings(phased):
    twice = ["gmon.out.tick"] * 2
    rows = table(phased, "--top", "2", *twice)
    assert [(row["name"], float(row["self_seconds"]), row["calls"]) for row in rows] == [
        ("collect", 13, ""), ("parse", 4, "14")]
    assert len(report(phased, "--top", "2")["functions"]) == 2
    text = phased.tickprof("report", "--top", "2", *twice).out
    assert "2 recordings" in text and text.endswith("parse\n(2 more rows; --top 4 shows all)\n")


def test_lines_are_those_of_the_source(phased):
    line = source_path("named_steps.c").read_text().splitlines().index("STEP(collect, 2)") + 1
    first = report(phased, "--by", "line")["lines"][0]
    assert (first["name"], first["line"], first["self_seconds"]) == ("collect", line, 6.5)
    assert f"named_steps.c:{line} " in phased.tickprof("report", "--by", "line").out


def test_names_stay_text(work, script):
    shown = {b"=1+1": "'=1+1", b" @SUM(A1)": "' @SUM(A1)", b"-2": "'-2", b"+2": "'+2",
             b'a,"b"': 'a,"b"', b"a;=b": "a;'=b", b"\t=1\r\n": r"\x09=1\x0d\x0a",
             b"\x1b[2J\xff": r"\x1b[2J\xff"}
    for number, name in enumerate(shown):
        script.samples(100, script.stack(["main"]), script.thread(number, name), script.phase(name))
    script.write(work.folder / "gmon.out.tick")
    assert {row["name"] for row in table(work, "--by", "thread")} == set(shown.values())
    assert {row["phase"] for row in table(work, "--by", "phase")} == set(shown.values())
    assert {p["name"] for p in report(work)["phases"]} == {
        name.decode(errors="replace") for name in shown}
    assert work.tickprof("report", "--by", "phase").out.replace("\n", "").isprintable()


def test_empty_recording_gets_advice_and_no_table(work, script):
    script.write(work.folder / "gmon.out.tick")
    text = work.tickprof("report").out
    assert "run longer" in text and "self %" not in text


def columns_of(text):
    return sum(2 if unicodedata.east_asian_width(letter) == "W" else 1 for letter in text)


@pytest.mark.parametrize("late_rounds", [4, 20])
def test_heading_says_when_many_samples_were_late(work, script, late_rounds):
    script.samples(100, script.frame("main"), script.thread(1))
    script.write(work.folder / "gmon.out.tick", late_rounds)
    assert work.report().json["late_percent"] == late_rounds
    said = f"{late_rounds}% of samples waited for a core" in work.tickprof("report").out
    assert said == (late_rounds == 20)


@pytest.mark.parametrize("in_own_code", [False, True])
def test_frame_pointers_are_advised_only_where_they_would_help(work, script, in_own_code):
    system = script.module("C:\\windows\\system32\\absent.dll", flags=2)
    frame = script.frame_in(system, 0x1000, script.frame("main") if in_own_code else 0)
    script.samples(100, frame, script.thread(1), flags=2)
    script.write(work.folder / "gmon.out.tick")
    heading = work.tickprof("report").out
    assert "100.0% cut short" in heading
    assert ("-fno-omit-frame-pointer" in heading) == (in_own_code and work.target.arch == "i686")


def test_a_link_that_took_the_stock_library_gets_advice(work):
    assert "-L" not in work.tickprof("report", status=2).err
    (work.folder / "gmon.out").write_bytes(bytes(32))
    assert "link it again with -L" in work.tickprof("report", status=2).err


def test_wide_characters_keep_columns_aligned(phased):
    lines = phased.tickprof("report", "--by", "phase").out.split("\n\n")[-1].splitlines()
    assert len(lines) == 6
    assert len({columns_of(line[:line.rindex("  ")]) for line in lines}) == 1


def test_names_are_shortened_only_on_a_terminal(phased):
    assert LONG in phased.tickprof("report", env={"COLUMNS": "70"}).out
    lines = on_terminal(phased, "report", columns=70)
    rows = lines[lines.index("") + 1:]
    assert max(map(len, rows)) == 70
    assert "a_function" in rows[-1] and "..." in rows[-1] and rows[-1].endswith("show")
