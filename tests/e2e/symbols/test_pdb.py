"""PDBs of MSVC, Clang, assembly and GNU ld; edited ones; and the advice if there is none."""

import re
import struct

import pytest

from harness import pdb
from harness.pdb_files import as_words, link_with_lld, read_streams, write_streams
from harness.process import run
from harness.real import GCC15, REAL
from harness.tools import need
from harness.workspace import source_path

DBI = 3
only_x86_64 = pytest.mark.parametrize("target", ["x86_64"], indirect=True)


def rows_of(report, module):
    return {row["name"]: row for row in report["functions"] if row["module"] == module}


def lines_of(work, module=None):
    """The function, file and line of each row that has time, the busiest first."""
    return [(row["name"], re.split(r"[/\\]", row["file"])[-1], row["line"])
            for row in work.report("--by", "line").json["lines"]
            if row["file"] and row["self_seconds"] and module in (None, row["module"])]


@only_x86_64
@pytest.mark.parametrize("arguments, assembly, caller", [
    (["speed", "-seconds", "1", "-bytes", "16384", "sha256"], "sha256_block_data_order",
     "SHA256_Update"),
    (["prime", "-hex", f"{2 ** 2203 - 1:X}"], "bn_mul", "BN_check_prime")], ids=["hash", "prime"])
def test_openssls_assembly_has_names_lines_and_callers(work, arguments, assembly, caller):
    need(REAL)
    work.tickprof("run", "--rate", "400", REAL / "Library/bin/openssl.exe",
                  *arguments)
    report = work.report().json
    rows = rows_of(report, "libcrypto-3-x64.dll")
    whole = sum(row["self_seconds"] for row in rows.values())
    hot = max(rows.values(), key=lambda row: row["self_seconds"])
    assert hot["name"].startswith(assembly)
    assert {file[-4:] for name, file, _ in lines_of(work) if name == hot["name"]} == {".asm"}
    assert sum(row["self_seconds"] for name, row in rows.items() if "+0x" in name) < 0.05 * whole
    assert not any("$" in name for name in rows)
    assert rows[caller]["total_seconds"] > 0.9 * hot["self_seconds"]


@only_x86_64
def test_pdb_of_gnu_ld_is_read_whatever_the_length_of_its_file_names(work):
    need(GCC15)
    for name in ("a.c", "ab.c", "abc.c", "abcd.c"):
        (work.folder / name).write_text("""static volatile unsigned sink;
            __attribute__((noinline)) static void spin(void) { while (++sink < 100000000); }
            int main(void) { spin(); return 0; }""")
        run([GCC15, "-O2", "-gcodeview", "-Wl,--pdb=a.pdb", "-s", name], work.folder)
        assert "damaged" not in work.tickprof("run", "--rate", "1000", "a.exe").err
        assert ("spin", name, 2) in lines_of(work)


def test_public_symbols_name_only_their_own_code(work):
    source = work.folder / "publics.c"
    source.write_text("""static volatile unsigned sink;
        __attribute__((noinline)) void shown(void) { while (++sink < 100000000); }
        __attribute__((noinline)) static void hidden(void) { while (--sink); }
        void (*volatile call)(void) = hidden;
        int main(void) { shown(); call(); return 0; }""")
    exe = link_with_lld(work, source)
    work.tickprof("run", "--rate", "1000", exe)
    busy = {name for name, row in rows_of(work.report().json, exe).items() if row["self_seconds"]}
    assert {re.sub("0x.*", "", name) for name in busy} - {"main"} == {"shown", "app.exe+"}


@only_x86_64
def test_inlined_code_has_its_own_file_and_lines(work):
    exe = link_with_lld(work, source_path("inlined_chain.c"), "-g", "-gcodeview")
    work.tickprof("run", "--rate", "1000", exe)
    found = set(lines_of(work, exe))
    header = "inlined_chain.h"
    assert ("inner", header, 6) in found
    assert found <= {("inner", header, 6), ("inner", header, 8), ("middle", header, 13),
                     ("middle", header, 15), *(("main", "inlined_chain.c", n) for n in range(5, 9))}


@only_x86_64
@pytest.mark.parametrize("module", ["python311.dll", "Library/bin/libcrypto-3-x64.dll"])
def test_msvcs_frames_and_lines_are_those_of_llvm(work, module):
    need(REAL)
    pdb.check_msvc_module(work, REAL / module)


def scoped_names(work):
    """The exe, and every address of its code."""
    exe = work.folder / link_with_lld(work, source_path("scoped_names.cpp"), "-std=c++17", "-g",
                                      "-gcodeview")
    return exe, pdb.code_rvas(work, exe, 1000)


def test_clangs_frames_and_lines_are_those_of_llvm(work):
    exe, rvas = scoped_names(work)
    ours = pdb.ours(work, exe, rvas)
    assert not pdb.differences(ours, pdb.symbolized(exe, rvas))
    assert {"outer::inner::in_namespace", "outer::inner::box<100000>::in_struct", "thing::apart",
            "either::in_union"} <= {frame.name for chain in ours.values() for frame in chain}


def test_a_static_variable_has_its_name(work):
    exe, _ = scoped_names(work)
    start = re.search(r"\.data +\w+ +(\w+)", work.tool("objdump", "-h", exe).out)[1]
    rva = int(start, 16) - pdb.link_base(work, exe)
    assert pdb.ours(work, exe, [rva])[rva][0].name == "sink"


@only_x86_64
def test_code_that_was_moved_after_linking_is_found_through_omap(work):
    exe, rvas = scoped_names(work)
    before = pdb.ours(work, exe, rvas)
    streams = read_streams(exe.with_suffix(".pdb").read_bytes())
    extras = list(struct.unpack("<11H", streams[DBI][-22:]))
    extras[3], extras[4], extras[10] = len(streams), len(streams) + 1, extras[5]
    streams[DBI] = streams[DBI][:-22] + struct.pack("<11H", *extras)
    first, half = rvas[0], len(rvas) // 2
    swap_halves = as_words(first, first + half, first + half, first, first + 2 * half, 0)
    exe.with_suffix(".pdb").write_bytes(write_streams([*streams, swap_halves, swap_halves]))
    after = pdb.ours(work, exe, rvas)
    moved = {rva: after[first + (rva - first + half) % (2 * half)] for rva in rvas[:2 * half]
             if before[rva][0].line}
    assert len(moved) > half and moved == {rva: before[rva] for rva in moved}


@only_x86_64
def test_separated_code_belongs_to_its_procedure(work):
    exe, rvas = scoped_names(work)
    before = pdb.ours(work, exe, rvas)
    owner = next(rva for rva in rvas if before[rva][0].name == "thing::apart")
    streams = read_streams(exe.with_suffix(".pdb").read_bytes())
    [number] = struct.unpack_from("<H", streams[DBI], 64 + 34)
    # The record of main becomes that of a part of the other procedure.
    data = bytearray(streams[number])
    at = re.search(rb"\x10\x11.{35}main\0", data, re.S).start()
    size, offset = struct.unpack_from("<14xI12xI", data, at)
    struct.pack_into("<H6I2H", data, at, 0x1132, 0, 0, size, 0, offset, owner - rvas[0], 1, 1)
    streams[number] = bytes(data)
    exe.with_suffix(".pdb").write_bytes(write_streams(streams))
    after = pdb.ours(work, exe, rvas)
    for rva in range(rvas[0] + offset, rvas[0] + offset + size):
        assert after[rva] == [before[rva][0]._replace(name="thing::apart")]


@only_x86_64
def test_a_pdb_with_a_part_missing_is_called_damaged(work):
    exe, rvas = scoped_names(work)
    streams = read_streams(exe.with_suffix(".pdb").read_bytes())
    [number] = struct.unpack_from("<H", streams[DBI], 64 + 34)
    pdb.record(work, exe, rvas)
    assert "damaged" not in work.tickprof("report").err
    for cut in DBI, number:
        exe.with_suffix(".pdb").write_bytes(write_streams(
            [stream[:100] if i == cut else stream for i, stream in enumerate(streams)]))
        assert "app.pdb is damaged" in work.tickprof("report").err


@only_x86_64
def test_advice_fits_the_linker(work):
    def advice(module):
        pdb.record(work, module, pdb.code_rvas(work, module, 10))
        return re.search("has no symbols; (.*)", work.tickprof("report").out)[1]

    need(REAL)
    assert advice(REAL / "Library/bin/liblzma.dll") == (
        "build it with /Zi and link it with /DEBUG, which makes a PDB")
    scoped_names(work)
    run(["lld-link", "/entry:main", "/subsystem:console", "app.o", "stub.o"], work.folder)
    assert "/DEBUG (lld-link) or without -s (MinGW)" in advice(work.folder / "app.exe")
    work.tool("gcc", "-s", "app.o")
    assert advice(work.folder / "a.exe").endswith("or link it without -s")
