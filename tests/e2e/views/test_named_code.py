"""What is special to frames that the recording itself names. test_one_answer.py has their sums."""

import json
import re
import struct

import pytest

from harness import scripted
from harness.process import windows_path
from harness.scripted import Script, code_address
from harness.target import Link
from harness.workspace import Workspace

SOURCE = "def __init__():\n    cheap()\n    costly()\n"
HOSTILE = "</script><img src=x onerror=alert(1)>;\x1b[2J\n\"=1,"


def scripted_run(work: Workspace) -> Script:
    script = Script(work, work.build("generated.c", link=Link.PLAIN, flags=["-O0"]))
    script.thread(1)
    return script


def frame(script: Script, function: int, line: int, caller: int) -> int:
    return script.frame_in(0, code_address(function, line), caller)


@pytest.fixture
def script(work):
    (work.folder / "app.py").write_text(SOURCE)
    script = scripted_run(work)
    main = script.stack(["main"])
    path = windows_path(work.folder / "app.py")
    for line, samples in (2, 10), (3, 30):  # as two tiers of a JIT would
        own = frame(script, script.named_function("__init__", path, 1), line, main)
        script.samples(samples, own)
    library = script.named_function("Outer.<locals>.run(int)", "C:\\lib\\app.py", 5, True)
    script.samples(40, frame(script, library, 6, own))
    script.samples(15, frame(script, script.named_function("__init__", "C:\\b.py", 9), 0, main))
    script.samples(5, frame(script, 99, 1, main))  # whose function is missing
    script.write(work.folder / "gmon.out.tick")
    return script


def test_a_function_is_its_name_and_file_and_the_recording_says_whose(work, script):
    def rows(*options):
        return {(row["short_name"], row["line"], row["module"]): row["self_seconds"]
                for row in work.report(*options).json["functions"] if row["self_seconds"]}

    assert rows() == {("__init__", 1, "[Script]"): 0.4, ("__init__", 9, "[Script]"): 0.15,
                      ("Outer.<locals>.run(int)", 5, "[Script]"): 0.4,
                      ("[unknown]", None, ""): 0.05}
    assert rows("--own")["__init__", 1, "[Script]"] == 0.8
    result = work.tickprof("report")
    assert "__init__ [b.py]" in result.out and not result.err


def test_annotate_finds_the_source_and_pack_keeps_it(work, script):
    def annotate(*arguments):
        return work.tickprof("annotate", "--function", "__init__ [app.py]", *arguments).out

    [hot] = [line for line in annotate().splitlines() if "costly()" in line]
    assert "0.300" in hot and "0.700" in hot
    assert "instructions are not recorded" in annotate("--asm")
    work.tickprof("pack", "gmon.out.tick", "-o", "hashed.tick")
    assert "such as C:\\b.py" in work.tickprof("pack", "--sources", "gmon.out.tick").err
    (work.folder / "app.py").write_text("edited\n" * 3)
    assert hot in annotate()
    assert "edited" not in annotate("hashed.tick")


def test_diff_matches_functions_whose_ids_differ(work):
    for name, order, samples in ("old", "ab", 100), ("new", "ba", 900):
        script = scripted_run(work)
        for function in order:
            script.samples(samples if function == "a" else 100,
                           frame(script, script.named_function(function), 0, 0))
        script.write(work.folder / f"{name}.tick")
    result = work.tickprof("diff", "old.tick", "new.tick")
    [row] = [line for line in result.out.splitlines() if line.endswith(" a")]
    assert "1.000" in row and "9.000" in row and "[Script]" in row
    assert "gone" not in result.out + result.err


def test_hostile_names_stay_text(work):
    script = scripted_run(work)
    function = script.named_function(HOSTILE, HOSTILE, 1, language=HOSTILE.replace("/", ""))
    script.samples(10, frame(script, function, 1, 0))
    script.write(work.folder / "gmon.out.tick")
    assert json.loads(work.tickprof("report", "--json").out)["functions"][0]["name"] == HOSTILE
    for command in ["report"], ["report", "--by", "line"], ["report", "--tree"], ["annotate"]:
        assert "\x1b" not in work.tickprof(*command).out
    for form in "html", "folded", "callgrind":
        work.tickprof("export", "--format", form, "-o", form)
    assert "<img src=x" not in (work.folder / "html").read_text()
    assert (work.folder / "folded").read_text().count("\n") == 1
    assert '\n"=1' not in (work.folder / "callgrind").read_text()


@pytest.mark.parametrize("record", [struct.pack("<4I", 1, 0, 0, 0) + b"name\0fi\0language",
                                    struct.pack("<4I", 0, 0, 0, 0) + b"name\0\0[L]\0",
                                    struct.pack("<4I", 1 << 27, 0, 0, 0) + b"name\0\0[L]\0",
                                    struct.pack("<4I", 1, 0, 0, 0) + b"n" * 4096 + b"\0\0[L]\0"],
                         ids=["unterminated", "id 0", "huge id", "long name"])
def test_a_damaged_record_is_refused(work, record):
    script = scripted_run(work)
    script.add(scripted.NAMED_FUNCTION, record)
    script.write(work.folder / "gmon.out.tick")
    assert "damaged" in work.tickprof("report", status=2).err


DOTNET_NAMES = {
    "Shop.Repo`1[System.__Canon].Dedupe": "Shop.Repo<...>.Dedupe",
    "Shop.Repo`1[System.Collections.Generic.List`1[System.Int32[]]].Dedupe":
        "Shop.Repo<...>.Dedupe",
    "Shop.Repo`1+Cursor[System.Int32].MoveNext": "Shop.Repo<...>.Cursor.MoveNext",
    "Shop.P+<ScanAsync>d__3.MoveNext": "Shop.P.ScanAsync",
    "Shop.P+<Each>d__4`1[System.__Canon].MoveNext": "Shop.P.Each",
    "Shop.P+<Primes>c__Iterator0.MoveNext": "Shop.P.Primes",
    "Shop.P+<>c+<<Main>b__0_0>d.MoveNext": "Shop.P.<>c.<Main>b__0_0",
    "Regex1_Tools.Scan": "Regex1_Tools.Scan",
    "a+b`[.<": "a.b`[.<"}
GENERATED = [("Regex12_TryMatchAtCurrentPosition", "", "[.NET]"), ("lambda_method7", "", "[.NET]"),
             ("__create_fn__.<locals>.__lt__", "<string>", "[Python]")]


@pytest.fixture(scope="module")
def languages(shared_work):
    """Every function has 10 samples, except the second `run`."""
    script = scripted_run(shared_work)
    script.samples(10, script.frame_in(script.module("C:\\python.exe"), 1))
    script.samples(10, script.frame_in(script.module("C:\\coreclr.dll"), 1))
    script.allocations(1, 100, {script.backtrace(["main"]): 1})

    def add(name, file, language, first_line=1, caller=0, samples=10):
        function = script.named_function(name, file, first_line, language=language)
        added = frame(script, function, first_line + 1, caller)
        script.samples(samples, added)
        return added

    for name in DOTNET_NAMES:
        add(name, "", "[.NET]")
    caller = add("caller", "C:\\app.py", "[Python]")
    for generated in *GENERATED, ("executed", "<string>", "[Python]"):
        add(*generated, caller=caller)
    add("run", "C:\\app.js", "[JavaScript]", 16)
    add("(anonymous:1)", "", "[JavaScript]",
        caller=add("run", "C:\\app.js", "[JavaScript]", 19, samples=30))
    script.write(shared_work.folder / "gmon.out.tick")
    return shared_work


def self_seconds(work, *options):
    return {row["name"]: row["self_seconds"] for row in work.report(*options).json["functions"]
            if row["self_seconds"]}


@pytest.mark.parametrize("typed, seconds", [("Python", 0.3), ("python", 0.3), ("[Python]", 0.3),
                                            ("python.exe", 0.1), (".net", 1.1), ("coreclr", 0.1)])
def test_a_language_is_a_module_with_or_without_its_brackets(languages, typed, seconds):
    assert sum(self_seconds(languages, "--module", typed).values()) == pytest.approx(seconds)


def test_dotnets_names_are_as_in_the_source_and_their_tails_match(languages):
    rows = self_seconds(languages)
    assert set(DOTNET_NAMES.values()) <= set(rows) and rows["Shop.Repo<...>.Dedupe"] == 0.2
    for typed in "Repo.Dedupe", "Repo<...>.Dedupe", "Dedupe@.NET":
        assert "Shop.Repo<...>.Dedupe" in languages.tickprof("report", "--callers", typed).out
    refusal = languages.tickprof("report", "--callers", "Store.run", status=2).err
    assert refusal.endswith("the nearest names are: run\n")


def test_what_libraries_generate_is_library_code(languages):
    rows = self_seconds(languages, "--own")
    assert (rows["caller"], rows["executed"], rows["Regex1_Tools.Scan"]) == (0.4, 0.1, 0.1)


def test_namesakes_in_one_file_are_two_rows(languages):
    out = languages.tickprof("report", "--top", 100).out
    assert re.search(r" 0\.100 +0\.100 .* run \[app.js:16\]", out), out
    assert re.search(r" 0\.300 +0\.400 .* run \[app.js:19\]", out), out


@pytest.mark.parametrize("shift, name, old", [(0, "run [app.js:19]", "1.000"), (1, "run", "2.000")])
def test_diff_sums_namesakes_only_if_their_lines_have_moved(work, shift, name, old):
    for side, moved, samples in ("old", 0, 100), ("new", shift, 900):
        script = scripted_run(work)
        for line, count in (16, 100), (19 + moved, samples):
            script.samples(count, frame(script, script.named_function("run", "app.js", line), 0, 0))
        script.write(work.folder / f"{side}.tick")
    out = work.tickprof("diff", "old.tick", "new.tick").out
    assert any(old in row and row.endswith("  " + name) for row in out.splitlines()), out


@pytest.mark.parametrize("name, line", [("(anonymous:1)", "app.js:20"), ("executed", "app.py:2")])
def test_annotate_leads_from_code_with_no_source_to_its_caller(languages, name, line):
    out = languages.tickprof("annotate", "--function", name).out
    assert f"{line}, in " in out and "--symbols" not in out.partition("\n\n")[2], out


def test_the_heap_says_that_a_runtimes_objects_are_not_counted(languages):
    assert "\nNote:     .NET objects are in the runtime's own heap, so they are not counted" in (
        languages.tickprof("report", "--heap").out)
