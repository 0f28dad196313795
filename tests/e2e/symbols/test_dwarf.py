"""Files, lines and inlined functions from the DWARF of each toolchain, whole or damaged."""

import random
import re
import shutil
from pathlib import PureWindowsPath

import pytest

from harness import dwarf
from harness.process import run
from harness.real import GCC15
from harness.scripted import Script
from harness.target import Link
from harness.tools import missing, need
from harness.workspace import source_path

only_x86_64 = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


def build(work, source, *flags):
    return work.build(source, link=Link.PLAIN, flags=flags)


def sample(work, exe, *functions):
    """Records a sample at each byte of the functions."""
    script = Script(work, exe)
    script.thread(1)
    starts = sorted(script.addresses.values())
    for function in functions:
        [symbol] = [name for name in script.addresses if re.fullmatch(function, name)]
        start = script.addresses[symbol]
        for offset in range(next(other for other in starts if other > start) - start):
            script.samples(1, script.frame(symbol, offset=offset))
    script.write(work.folder / "gmon.out.tick")


def lines(work):
    return {(row["file"], row["line"]) for row in work.report("--by", "line").json["lines"]
            if row["line"]}


def names(work):
    return {row["name"] for row in work.report().json["functions"]}


def check_against_llvm(module, most):
    if not dwarf.READER.exists():
        missing(f"{dwarf.READER} is not built")
    chains, differences = dwarf.compare(module, most)
    assert not differences, differences[:5]
    assert sum(len(chain) > 1 for chain in chains) > len(chains) / 20


@pytest.mark.parametrize("version", [4, 5])
def test_code_in_a_header_is_given_to_the_header(work, version):
    sample(work, build(work, "in_header.cpp", "-O0", f"-gdwarf-{version}"), "_Z3hotv")
    assert lines(work) == {(str(source_path("in_header.hpp")), line) for line in (5, 6, 7, 8)}


@only_x86_64
def test_link_time_optimisation_keeps_files_and_a_lost_name_is_told(work):
    sample(work, build(work, "lto.c", "-flto"), "main")
    assert {file for file, _ in lines(work)} == {str(source_path("lto.c"))}
    result = work.tickprof("report")
    assert ("folded" in result.out) != ("does not name some inlined functions" in result.err)


@only_x86_64
@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("folder", ["G:/proj", "G:\\My proj", "\\\\server\\share"])
def test_paths_of_a_build_on_windows_are_whole(work, version, folder):
    """The units reach one header by a relative path and, in capitals, by an absolute one."""
    for name in ("inc", "INC"):
        (work.folder / name).mkdir()
        (work.folder / name / "h.h").write_text("static int twice(int x) { return 2 * x; }\n")
    (work.folder / "a.c").write_text('#include "inc/h.h"\nint main(void) { return twice(0); }\n')
    (work.folder / "b.c").write_text("#include <h.h>\nint other(void) { return twice(1); }\n")
    work.tool("gcc", f"-gdwarf-{version}", f"-fdebug-prefix-map={work.folder}={folder}",
              "-I", work.folder / "INC", "-Dtwice=twice_b", "-c", work.folder / "b.c")
    work.tool("gcc", f"-gdwarf-{version}", f"-fdebug-prefix-map={work.folder}={folder}", "a.c",
              "b.o")
    sample(work, work.folder / "a.exe", "main", "twice", "other", "twice_b")
    found = sorted((PureWindowsPath(file), line) for file, line in lines(work))
    assert found == [(PureWindowsPath(folder, name), line)
                     for name, line in [("a.c", 2), ("b.c", 2), ("inc/h.h", 1)]]
    assert not any("/" in file and "\\" in file for file, _ in lines(work))


@only_x86_64
def test_long_name_is_demangled(work):
    sample(work, build(work, "long_name.cpp"), "_Z3hot.*")
    numbers = ", ".join(map(str, range(200)))
    assert f"void hot<{numbers}>(std::integer_sequence<int, {numbers}>)" in names(work)


def test_private_functions_have_qualified_names(work):
    sample(work, build(work, "private_names.cpp"), "main")
    assert names(work) >= {"(anonymous namespace)::reader::run", "space::helper", "plain",
                           "(anonymous namespace)::writer::run", "main::{lambda:39}::operator()",
                           "main::{lambda:40}::operator()"}


@pytest.mark.parametrize("version", [4, 5])
def test_compressed_debug_file_gives_the_same_report(work, version):
    exe = build(work, "inlining.c", f"-gdwarf-{version}")
    sample(work, exe, "host")
    expected = lines(work), names(work)
    assert "only_inlined" in expected[1]
    script = Script(work, exe)
    work.tool("objcopy", "--only-keep-debug", "--compress-debug-sections", exe, "app.debug")
    assert b".zdebug_info" in (work.folder / "app.debug").read_bytes()
    work.tool("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", exe)
    assert Script(work, exe).addresses["host"] == script.addresses["host"]
    sample(work, exe, "host")
    assert (lines(work), names(work)) == expected
    assert not work.tickprof("report", "--by", "line").err


@only_x86_64
def test_damaged_dwarf_gives_a_warning_and_a_report(work):
    exe = build(work, "private_names.cpp")
    sample(work, exe, "main")
    whole = exe.read_bytes()
    sections = re.findall(r"\.debug_(?:info|abbrev|line|rnglists) +(\w+) +\w+ +\w+ +(\w+)",
                          work.tool("objdump", "-h", exe).out)
    choices = random.Random(1)
    for size, start in [(int(size, 16), int(start, 16)) for size, start in sections]:
        exe.write_bytes(whole[:start] + b"\xf7" * size + whole[start + size:])
        result = work.tickprof("report", "--by", "line")
        assert result.err.count("is damaged") == 1 and "main" in work.tickprof("report").out
        for _ in range(15):
            damaged = bytearray(whole)
            for _ in range(size // 200):
                damaged[start + choices.randrange(size)] = choices.randrange(256)
            exe.write_bytes(damaged)
            work.tickprof("report", "--by", "line")


@only_x86_64
def test_frames_and_warnings_do_not_depend_on_threads(work):
    if not dwarf.READER.exists():
        missing(f"{dwarf.READER} is not built")
    work.tool("g++", "-O2", "-g", "-fno-weak", "-c", source_path("private_names.cpp"))
    work.tool("g++", "-Wl,--allow-multiple-definition", *["private_names.o"] * 8)
    exe = work.folder / "a.exe"
    questions, whole = dwarf.as_input(dwarf.code_addresses(exe, 5000)), exe.read_bytes()
    [(size, start)] = re.findall(r"\.debug_info +(\w+) +\w+ +\w+ +(\w+)",
                                 work.tool("objdump", "-h", exe).out)
    choices, warnings = random.Random(1), set()
    for count in [0, *[30] * 10]:
        damaged = bytearray(whole)
        for _ in range(count):
            damaged[int(start, 16) + choices.randrange(int(size, 16))] = choices.randrange(128)
        exe.write_bytes(damaged)
        together, alone = (run([dwarf.READER, exe, mode], work.folder, stdin=questions)
                           for mode in ("together", "alone"))
        assert (together.out, together.err) == (alone.out, alone.err)
        assert count or "(anonymous namespace)::reader::run" in together.out
        warnings.add("is damaged" in together.err)
    assert warnings == {False, True}


def test_every_frame_of_libstdcxx_is_that_of_llvm(work):
    work.target.copy_compiler_dll("libstdc++-6.dll", work.folder)
    check_against_llvm(work.folder / "libstdc++-6.dll", 10_000)


@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("compiler", ["gcc", "gcc15", "clang"])
@only_x86_64
def test_every_frame_of_each_compiler_is_that_of_llvm(work, compiler, version):
    command = {"gcc": [work.target.tool("gcc")], "gcc15": [GCC15],
               "clang": ["clang", f"--target={work.target.triplet}"]}[compiler]
    if (compiler, version) == ("clang", 5):
        command.append("-fno-integrated-as")  # clang 14's own line table does not link
    if compiler == "gcc15":
        need(GCC15)
    shutil.copy(source_path("inlining.c"), work.folder)
    run([*command, "-O2", f"-gdwarf-{version}", "-c", "inlining.c"], work.folder)
    (work.folder / "stub.c").write_text("void __main(void) {}\n")
    work.tool("gcc", "-nostdlib", "-Wl,--entry=main", "inlining.o", "stub.c")
    check_against_llvm(work.folder / "a.exe", 10_000)
