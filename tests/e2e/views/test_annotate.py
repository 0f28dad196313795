"""tickprof annotate, mostly on recordings whose answers are exact."""

import json
import os
import re
import shutil
import time

import pytest

from harness.scripted import Script, call_offsets, instructions
from harness.target import Link

only_x86_64 = pytest.mark.parametrize("target", ["x86_64"], indirect=True)
SOURCE = """__declspec(dllimport) void __stdcall Sleep(unsigned long);
volatile int flag;
__attribute__((noipa)) void leaf(void) { flag += 1; }
__attribute__((noipa)) void cold(void) { flag += 2; }
static inline __attribute__((always_inline)) void wrap(void)
{
    leaf(); // in wrap
    flag += 3;
}
int main(void)
{
    while (flag < 5)
        leaf(); // in main
    wrap();
    cold();
    Sleep(0);
    return 0;
}
"""


def scripted(work, *flags, source="src/app.c", profiled="app.exe"):
    """3 s in leaf under line 13 and 1 s under line 14, 1 s on line 13 itself, and 7 calls."""
    (work.folder / source).parent.mkdir(parents=True, exist_ok=True)
    (work.folder / source).write_text(SOURCE)
    work.tool("gcc", "-O1", "-g", *flags, source, "-o", "app.exe")
    work.tool("strip", "app.exe", "-o", "bare.exe")
    script = Script(work, work.folder / profiled)
    script.addresses = Script(work, work.folder / "app.exe").addresses
    script.thread(1)
    script.thread(2)
    looped, wrapped = call_offsets(work, "app.exe", "main", "leaf")
    script.samples(300, script.frame("leaf", script.frame("main", 0, looped), 0))
    script.samples(100, script.frame("leaf", script.frame("main", 0, wrapped), 0), thread=2)
    script.samples(100, script.frame("main", 0, looped - 4))
    script.calls(7, "main", "leaf", looped + 1)
    script.calls(1, "main", "cold", call_offsets(work, "app.exe", "main", "cold")[0] + 1)
    script.write(work.folder / "gmon.out.tick")
    return work.folder / source


def functions(work, *options):
    result = work.tickprof("annotate", "--json", *options)
    return {item["name"]: item for item in json.loads(result.out)["functions"]}


def source_of(work, name, *options):
    [file] = functions(work, "--function", name, *options)[name]["files"]
    return file


def costs(rows, key="line"):
    return {row[key]: (row["self_seconds"], row["total_seconds"], row["calls"])
            for row in rows if row["total_seconds"] or row["calls"]}


def texts(file):
    return {row["line"]: row["text"] for row in file["lines"]}


def replace_source(path, data):
    """As if it had been so at the build."""
    path.write_bytes(data)
    os.utime(path, (0, 0))


@pytest.mark.quick
def test_lines_have_their_times_and_calls(work):
    scripted(work)
    assert list(functions(work)) == ["leaf", "main"]
    assert list(functions(work, "--top", "1")) == ["leaf"]
    main = source_of(work, "main")
    assert costs(main["lines"]) == {13: (1, 4, 7), 14: (0, 1, None), 15: (0, 0, 1)}
    assert list(texts(main).values()) == SOURCE.splitlines()[9:]
    assert not (main["missing"] or main["newer"] or main["too_short"] or main["found_path"])
    assert costs(source_of(work, "wrap")["lines"]) == {7: (0, 1, None)}
    assert costs(source_of(work, "main", "--thread", "2")["lines"]) == {14: (0, 1, None)}
    assert re.search(r"^ +20.0 +1.000 +80.0 +4.000 +7 +> 13 +leaf\(\); // in main$",
                     work.tickprof("annotate").out, re.M)
    assert "nobody" in work.tickprof("annotate", "--function", "nobody", status=2).err


def test_instructions_are_objdumps_with_names_lines_and_times(work):
    scripted(work)
    code = functions(work, "--asm")["main"]["instructions"]
    start = code[0]["offset"]
    assert [(row["offset"] - start, row["text"].split()[0]) for row in code] == [
        (at, text.split()[0]) for at, text in instructions(work, "app.exe", "main")][:len(code)]
    assert code[-1]["text"] == "ret" and all(row["line"] for row in code)
    calls = [row for row in code if row["target"] == "leaf"]
    assert costs(calls) == {13: (1, 4, 7), 14: (0, 1, None)} and calls[1]["inlined"] == "wrap"
    assert {"cold", "Sleep"} <= {row["target"] for row in code}
    jumps = [row for row in code if row["text"].startswith("j")]
    assert jumps and all(row["target"] == "main" and
                         int(row["text"].split()[1], 16) == start + row["target_offset"]
                         for row in jumps)
    inlined = functions(work, "--asm", "--function", "wrap")["wrap"]["instructions"]
    assert {row["line"] for row in inlined} == {7, 8}
    assert re.search(r"app.c:13  leaf\(\); // in main\n.* 7 +> \w+ +\* call \w+ <leaf>\n",
                     work.tickprof("annotate", "--asm").out)

    scripted(work, profiled="bare.exe")
    name = f"bare.exe+{start:#x}"
    assert "--asm shows" in work.tickprof("annotate").out
    stripped = functions(work, "--asm")[name]["instructions"]
    assert [row["text"] for row in stripped][:len(code)] == [row["text"] for row in code]
    assert {name, "Sleep", f"bare.exe+{calls[0]['text'].split()[1]}"} <= {
        row["target"] for row in stripped}


def test_output_is_the_same_after_packing(work, name_cache):
    scripted(work).parent.rename(work.folder / "moved")
    requests = [[*function, *form] for function in ([], ["--function=wrap"], ["--function=cold"])
                for form in ([], ["--asm"], ["--asm", "--json"])]
    before = [work.tickprof("annotate", "--symbols", "moved", *words) for words in requests]
    assert "moved/app.c, taken by its name for" in before[0].out
    assert "in place of" in work.tickprof("pack", "--sources", "--symbols", "moved").err
    for folder in name_cache, work.folder / "moved":
        shutil.rmtree(folder)
    (work.folder / "app.exe").unlink()
    assert [work.tickprof("annotate", *words) for words in requests] == before


@only_x86_64
def test_a_source_that_was_built_elsewhere_is_found_by_its_longest_tail(work):
    path = scripted(work, f"-fdebug-prefix-map={work.folder}=D:\\agent\\Work",
                    source="Lib/src/app.c")
    shutil.rmtree(work.folder / "Lib")
    main = source_of(work, "main")
    assert main["missing"] and texts(main) == {13: None, 14: None, 15: None}
    assert "pass --symbols DIR" in work.tickprof("annotate").out
    for name, options in [("app.c", []), ("given/src/app.c", ["--symbols", "given/"]),
                          ("lib/SRC/app.c", ["--symbols", "given"])]:
        path = work.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_source(path, SOURCE.encode())
        found = source_of(work, "main", *options)["found_path"]
        assert (work.folder / found).samefile(path)
        assert f"{found}, taken by its name for D:" in work.tickprof("annotate", *options).out


@only_x86_64
def test_a_file_that_may_not_be_the_one_compiled_gets_a_warning(work):
    path = scripted(work)
    assert "Warning" not in work.tickprof("annotate").out
    os.utime(path, (time.time() + 60,) * 2)
    assert "newer than the build" in work.tickprof("annotate").out
    (work.folder / "old").mkdir()
    replace_source(work.folder / "old" / "app.c", SOURCE.encode())
    assert source_of(work, "main", "--symbols", "old")["found_path"] == "old/app.c"
    assert "newer than the build" in work.tickprof("pack", "--sources", "-o", "packed").err
    for kept in 13, 0:
        replace_source(path, "".join(SOURCE.splitlines(True)[:kept]).encode())
        assert "too short to be the one" in work.tickprof("annotate", "--asm").out
        assert costs(source_of(work, "main")["lines"])[14] == (0, 1, None)
    assert source_of(work, "main", "packed")["newer"]
    (work.folder / "app.exe").unlink()
    assert "machine code is missing" in work.tickprof("annotate", "--asm").out


@only_x86_64
def test_source_text_stays_text(work):
    path = scripted(work)
    text = SOURCE.replace("in main", "café")
    expected = dict(list(enumerate(text.splitlines(), 1))[9:])
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        for end in "\n", "\r\n", "\r":
            replace_source(path, text.replace("\n", end).encode(encoding))
            assert texts(source_of(work, "main")) == expected
    replace_source(path, b"\xef\xbb\xbf" + text.encode())
    assert texts(source_of(work, "leaf"))[1] == SOURCE.splitlines()[0]

    odd = "\ta\tb \x1b[2J\u202e%s " + "x" * 100_000
    replace_source(path, SOURCE.replace("        leaf(); // in main", odd).encode())
    assert texts(source_of(work, "main"))[13] == odd
    out = work.tickprof("annotate", "--asm").out
    assert "13      a   b \\x1b[2J\\xe2\\x80\\xae%s xxx" in out and "x…\n" in out
    assert len(out) < 10_000 and not re.search("[\x00-\x09\x0b-\x1f\u202e]", out)


def test_two_loops_share_their_functions_time(work):
    work.tickprof("run", "--rate", "500", work.build("hot_lines.c", link=Link.PLAIN, flags=["-g"]))
    [(name, function), *_] = functions(work).items()
    shares = {row["text"].strip(): row["self_seconds"] / function["self_seconds"]
              for row in function["files"][0]["lines"]}
    assert name == "two_loops"
    assert shares["SPIN(450);"] == pytest.approx(0.75, abs=0.15)
    assert shares["SPIN(150);"] == pytest.approx(0.25, abs=0.15)
