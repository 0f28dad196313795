"""Names and lines from DWARF, separate debug files and PDBs."""

import re
import shutil

import pytest

from harness.process import run
from harness.real import REAL, microsoft_runtime
from harness.target import Link
from harness.tools import need
from harness.workspace import source_path

FAST = {"TICKPROF_RATE": "1000"}
only_x86_64 = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


def functions(work, module, *options):
    rows = [row for row in work.report(*options).json["functions"] if row["module"] == module]
    return {row["name"]: row for row in rows}, [row["name"] for row in rows]


def by_line(work, *options):
    return work.tickprof("report", "--by", "line", *options).out


def check_inlining(work, *options):
    rows, names = functions(work, "inlining.exe", *options)
    assert names.count("both") == 1
    assert rows["only_inlined"]["self_seconds"] > 5 * rows["host"]["self_seconds"]
    assert rows["host"]["total_seconds"] > rows["only_inlined"]["total_seconds"]
    return rows


@pytest.mark.parametrize("version", [4, 5])
def test_inlined_code_is_its_own_function(work, version):
    work.run(work.build("inlining.c", flags=[f"-gdwarf-{version}"]), env=FAST)
    rows = check_inlining(work)
    assert [rows[name]["calls"] for name in ("host", "both", "leaf", "only_inlined")] \
        == [1, 1, 1, None]
    assert "only_inlined" not in work.tickprof("gprof", "--", "-b").out


def test_lines_are_those_of_the_inlined_code(work):
    work.run(work.build("inlining.c"), env=FAST)
    lines = by_line(work)
    assert "inlining.c:12" in lines and "inlining.c:18" in lines


def test_hot_patchable_function_keeps_its_name(work):
    work.tickprof("run", work.build("hot_patch.c", link=Link.PLAIN))
    assert work.report().percent("hookable") > 60


def test_debug_link_is_followed_only_with_its_crc(work):
    exe = work.build("inlining.c")
    work.tool("objcopy", "--only-keep-debug", exe, "app.debug")
    work.tool("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", exe)
    work.run(exe, env=FAST)
    check_inlining(work)
    with open(work.folder / "app.debug", "ab") as file:
        file.write(b"x")
    result = work.tickprof("report")
    assert "app.debug is not from the build" in result.err and "only_inlined" not in result.out


@only_x86_64
def test_debug_package_of_cygwin_is_found_installed_or_unpacked(work):
    for folder in ("cygwin/bin", "cygwin/lib/debug/usr/bin", "unpacked/usr"):
        (work.folder / folder).mkdir(parents=True)
    exe = work.build("inlining.c").rename(work.folder / "cygwin/bin/inlining.exe")
    debug = "cygwin/lib/debug/usr/bin/inlining.exe.dbg"
    work.tool("objcopy", "--only-keep-debug", exe, debug)
    work.tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", exe)
    work.run(exe, env=FAST)
    check_inlining(work)
    (work.folder / "cygwin/lib").rename(work.folder / "unpacked/usr/lib")
    check_inlining(work, "--symbols", "unpacked")


def test_unstripped_build_names_a_stripped_one_even_elsewhere(work):
    exe = work.build("inlining.c")
    (work.folder / "kept").mkdir()
    shutil.copy(exe, work.folder / "kept")
    work.tool("strip", exe)
    work.run(exe, env=FAST)
    assert "host" not in functions(work, exe.name)[0]
    check_inlining(work, "--symbols", "kept")
    exe.unlink()
    check_inlining(work, "--symbols", "kept")
    assert "--symbols nowhere" in work.tickprof("report", "--symbols", "nowhere", status=2).err


def test_pdb_is_used_only_for_its_own_build(work):
    def build(folder, level):
        (work.folder / folder).mkdir()
        run(["clang", f"--target={work.target.triplet}", level, "-g", "-gcodeview", "-c",
             source_path("inlining.c")], work.folder / folder)
        run(["lld-link", "/debug", "/entry:main", "/subsystem:console", "/nodefaultlib",
             "/safeseh:no", "/pdbaltpath:inlining.pdb", "inlining.o", work.folder / "stub.o"],
            work.folder / folder)

    (work.folder / "stub.c").write_text("void __main(void) {}\n")
    work.tool("gcc", "-c", "stub.c")
    build("right", "-O2")
    build("wrong", "-O1")
    work.tickprof("run", "--rate", "1000", shutil.move(work.folder / "right" / "inlining.exe",
                                                       work.folder))
    check_inlining(work, "--symbols", "right")
    result = work.tickprof("report", "--symbols", "wrong")
    assert "is not the PDB" in result.err and "only_inlined" not in result.out


@only_x86_64
def test_python_is_named_from_its_pdb_down_to_lines(work):
    need(REAL)
    # Installing has shortened paths inside the PDB.
    work.tickprof("run", "--rate", "400", REAL / "python.exe", "-c",
                  "for i in range(4000000): x = i * i % 7")
    rows, _ = functions(work, "python311.dll", "--interpreter")
    assert rows["_PyEval_EvalFrameDefault"]["self_seconds"] > 0
    assert rows["pymain_run_python"]["total_seconds"] > 0  # static, so no export names it
    assert not any("+0x" in name for name in rows)
    assert "ceval.c:" in by_line(work, "--interpreter")


def test_libstdcxx_is_named_from_its_dwarf_down_to_lines(work):
    source = work.folder / "tree.cpp"
    source.write_text("""#include <set>
        int main() {
            std::set<int> set;
            for (int i = 0; i < 50000; i++) set.insert(i);
            volatile int sum = 0;
            for (int i = 0; i < 1000; i++) for (int item : set) sum = item;
        }""")
    for name in ("libstdc++-6.dll",
                 "libgcc_s_seh-1.dll" if work.target.arch == "x86_64" else "libgcc_s_dw2-1.dll"):
        work.target.copy_compiler_dll(name, work.folder)
    work.run(work.build(source), env=FAST)
    _, names = functions(work, "libstdc++-6.dll")
    assert any(name.startswith("std::_Rb_tree_increment(") for name in names)
    assert "tree.cc:" in by_line(work)


@pytest.mark.parametrize("level", ["-O2", "-Os"])
def test_code_without_unwind_data_is_grouped_by_function_and_never_misnamed(work, level):
    dll = work.build("bare_code_dll.c", link=Link.PLAIN, name="bare.dll", flags=[
        "-shared", level, "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
        "-fno-toplevel-reorder", "-Wl,--image-base=0x30000000"])
    exe = work.build("bare_code.c", link=Link.PLAIN, flags=[dll])
    helpers = re.findall(r"^(\w+) t _?(?:pointed_at|shared)$", work.tool("nm", dll).out, re.M)
    work.tool("strip", dll)
    work.tickprof("run", "--rate", "1000", exe)
    rows, _ = functions(work, dll.name)
    busy = {name for name, row in rows.items() if row["self_seconds"]}
    assert busy - {"calls_helpers"} == {"only_jumps", "branches", *(
        f"bare.dll+{int(address, 16) - 0x30000000:#x}" for address in helpers)}


@only_x86_64
def test_microsofts_ucrtbase_is_named_by_its_exports(work):
    need(REAL)
    shutil.copy(REAL / "ucrtbase.dll", work.folder)
    work.tickprof("run", "--rate", "1000", work.build("ucrt_calls.c", link=Link.PLAIN),
                  env=microsoft_runtime())
    rows, _ = functions(work, "ucrtbase.dll")
    whole = sum(row["self_seconds"] for row in rows.values())
    shares = [rows[name]["self_seconds"] / whole for name in ("rint", "memset", "memchr")]
    assert min(shares) > 0.03 and sum(shares) > 0.7
