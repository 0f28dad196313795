"""What is special to frames that the recording itself names. test_one_answer.py has their sums."""

import json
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
