"""The command, on real exes and the real gprof, with recordings whose answers are exact."""

import json
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from harness.chunks import BLOCK, CUT, LOAD_BASE, OVERHEAD, SECOND, WAITING, chunk

SOURCES = {
    "a.c": """
        volatile int flag;
        static __attribute__((used)) void twin(void) { flag += 1; }
        void split(void) { flag += 2; }
        static __attribute__((used)) void part(void) __asm__(PREFIX "split.part.0");
        static void part(void) { flag += 3; }
        __declspec(dllexport) void __stdcall standard(int a) { flag += a; }
        static __attribute__((used)) void hidden(void) { flag += 5; }
        void __fastcall fast(int a) { flag += a; }
        void _under(void) { flag += 4; }
        void method(void) __asm__(PREFIX "_ZN1a1fEij");
        void method(void) { flag += 6; }
        int main(void) { return 0; }
    """,
    "b.c": "static __attribute__((used)) int twin(void) { return 7; }",
}


def command(folder, *words, status=0, **environment):
    built = Path(os.environ["TEST_INSTALL"], "bin", "tickprof")
    if os.name == "nt" and not built.with_suffix(".exe").exists():
        pytest.skip("the command was not built for this host")
    done = subprocess.run(
        [built, *words],
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done


class Program:
    def __init__(self, folder, arch):
        self.folder, self.tools = folder, f"{arch}-w64-mingw32-"
        self.exe = folder / "app.exe"
        for name, source in SOURCES.items():
            (folder / name).write_text(source)
        prefix = "_" if arch == "i686" else ""
        self.tool("gcc", f'-DPREFIX="{prefix}"', "-Wl,--image-base=0x400000", *SOURCES, "-oapp.exe")
        self.symbols = [line.split() for line in self.tool("nm", "-n", "app.exe").splitlines()]

    def tool(self, name, *words):
        return subprocess.check_output([self.tools + name, *words], cwd=self.folder, text=True)

    def at(self, name, which=0):
        pattern = rf"[_@]?{re.escape(name)}(@\d+)?"
        found = [int(s[0], 16) for s in self.symbols if re.fullmatch(pattern, s[-1])]
        return found[which] - 0x400000 + LOAD_BASE + 3

    def record(self, stacks, arcs=(), thread=b"worker"):
        """`stacks` holds (addresses from the root, seconds, flags); `arcs`, (from, to, count)."""
        image = self.exe.read_bytes()
        pe = struct.unpack_from("<I", image, 60)[0]
        machine, stamp, size, checksum = struct.unpack_from("<4xH2xI68xI4xI", image, pe)
        module = struct.pack("<2IQ40x4I", 1, 1, LOAD_BASE, size, stamp, checksum, 0)
        frames, tallies = [], []
        for addresses, seconds, flags in stacks:
            frame = 0
            for address in addresses:
                frames.append(struct.pack("<2IQ", frame, 1, address))
                frame = len(frames)
            ns = seconds * SECOND
            cpu_ns = 0 if flags == WAITING else ns
            tallies.append(struct.pack("<4I3Q", 1, frame, 0, flags, 100 * seconds, cpu_ns, ns))
        header = struct.pack("<8s8I", b"TICKPROF", 1, 256, 1, 13, machine, 8, 100, 1)
        data = header.ljust(256, b"\0") + chunk(1, [module + b"C:\\gone\\APP.exe\0"])
        data += chunk(2, [struct.pack("<2I16x104s", 1, 36, thread)])
        data += chunk(3, frames) + chunk(4, tallies)
        data += chunk(5, [struct.pack("<3Q2HI", *arc, 1, 1, 0) for arc in arcs])
        (self.folder / "gmon.out.tick").write_bytes(data.ljust(BLOCK, b"\0"))

    def report(self, *files):
        return json.loads(command(self.folder, "report", *files, "--json").stdout)


@pytest.fixture(params=os.environ.get("TEST_ARCHES", "").split() or ["x86_64", "i686"])
def sample(request, tmp_path):
    program = Program(tmp_path, request.param)
    names = ["standard", "fast", "_under", "_ZN1a1fEij", "hidden", "split.part.0", "twin"]
    stacks = [([program.at("main"), program.at(name)], 1, 0) for name in names]
    stacks += [([program.at("twin", 1)] * 3, 2, 0), ([], 1, 0), ([], 1, OVERHEAD)]
    stacks += [([program.at("main")], 9, WAITING)]
    main, split, part = map(program.at, ["main", "split", "split.part.0"])
    arcs = [(main, split, 5), (split, part, 2), (main, part, 3), (main + 1, part, 1)]
    program.record(stacks, arcs, thread=b'"\x1b\xff'.ljust(104, b"x"))
    return program


PLAIN = ["standard", "fast", "_under", "a::f(int, unsigned int)", "hidden"]


@pytest.mark.quick
def test_report_has_true_names_times_and_calls(sample):
    report = sample.report()
    rows = [
        (f["name"], f["self_seconds"], f["total_seconds"], f["calls"]) for f in report["functions"]
    ]
    ones = [(name, 1, 1, None) for name in [*PLAIN, "twin", "[profiler]", "[not sampled]"]]
    others = [("split", 1, 1, 6), ("twin", 2, 2, None), ("main", 0, 7, None)]
    assert sorted(rows) == sorted(ones + others)
    assert (report["cpu_seconds"], report["samples"]) == (11, 1100)
    assert sample.report("gmon.out.tick", "gmon.out.tick")["cpu_seconds"] == 22


def test_callers_and_callees_count_each_stack_once(sample):
    main, fast, hidden, split = map(sample.at, ["main", "fast", "hidden", "split"])
    sample.record([([main, fast, fast, fast], 4, 0), ([main, fast, hidden, fast, hidden], 2, 0),
                   ([fast, split], 1, CUT), ([main, fast, split], 8, WAITING)],
                  [(main, fast, 3), (fast, fast, 9)])

    def listed(kind, key, *words):
        rows = sample.report("--callers", "fast@app.exe", *words)[kind]
        return [(row["name"], row[key], row["calls"]) for row in rows]

    assert listed("callers", "total_seconds") == [
        ("main", 6, 3), ("hidden", 2, None), ("[cut stack]", 1, None), ("fast", 0, 9)]
    assert listed("callees", "total_wall_seconds", "--wall") == [
        ("split", 9, None), ("hidden", 2, None), ("fast", 0, 9)]
    report = sample.report()
    assert (report["cut_samples"], report["wall_seconds"], report["wait_seconds"]) == (100, 15, 8)
    text = command(sample.folder, "report", "--callers", "fast").stdout
    assert "14.3% cut" in text and "fast in APP.exe: 7.000 s in total, 4.000 s in itself" in text
    assert re.search(r"85\.7 +6\.000 +3  APP.exe  main", text)


def test_callers_takes_a_short_name_and_suggests_near_ones(sample):
    assert sample.report("--callers", "a::f")["callers"][0]["name"] == "main"
    for typed, hint in [("Hiden", "names are: hidden\n"), ("qqq", "inlined")]:
        assert hint in command(sample.folder, "report", "--callers", typed, status=2).stderr


def test_names_stay_text(sample):
    assert sample.report()["threads"][0]["name"] == '"\x1b\ufffd' + "x" * 101
    assert '36 "\\x1b\\xffx' in command(sample.folder, "report", "--by=thread").stdout


def test_gprof_shows_the_same_profile(sample):
    flat = command(sample.folder, "gprof", "--", "-b", "-p").stdout
    rows = re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) +(?:(\d+) +[\d.]+ +[\d.]+ +)?(.+)$", flat, re.M)
    ones = [("1.00", "", name) for name in [*PLAIN, "twin", "[profiler]", "[not_sampled]"]]
    assert sorted(rows) == sorted([*ones, ("1.00", "6", "split"), ("2.00", "", "twin")])


def test_gprof_takes_the_usual_command_line(sample):
    def gprof(line):
        return command(sample.folder, "gprof", *line.split()).stdout

    flat, graph = gprof("-- -b -p"), gprof("-- -b -q")
    assert "Flat profile" in flat and "Call graph" not in flat and "Call graph" in graph
    assert gprof("-b -p gmon.out") == flat
    for name in "gmon.out", "gmon.out.12":
        (sample.folder / name).write_bytes(b"gmon" + bytes(16))
    shutil.copy(sample.folder / "gmon.out.tick", sample.folder / "gmon.out.12.tick")
    for line in ("-b -p app.exe gmon.out", "-bp app.exe", "app --brief --flat", "-bp gmon.out.12",
                 "-bw 80 --min-count 0 -p", "-bp gmon.out gmon.out.tick", "-b --symbols . -- -p",
                 "-- -bp app.exe gmon.out"):
        assert gprof(line) == flat, line
    assert gprof("-q app.exe -b") == graph
    assert re.findall(r"(\d\.00) +(\w+)$", gprof("-bphidden gmon.out gmon.out.12"), re.M) == [
        ("2.00", "hidden")]
    (sample.folder / "moved").mkdir()
    sample.exe.rename(sample.folder / "moved/app.exe")
    assert gprof("-bp moved/app.exe") == flat


def test_gprof_explains_what_it_cannot_take(sample):
    sample.tool("gcc", '-DPREFIX=""', "-O2", "b.c", "-shared", "-oother.dll")
    shutil.copy(sample.folder / "other.dll", sample.folder / "other.exe")
    (sample.folder / "new").mkdir()
    shutil.copy(sample.folder / "other.exe", sample.folder / "new/app.exe")
    (sample.folder / "new/gmon.out").write_bytes(b"gmon" + bytes(16))
    for line, cause in {
        "-bl app.exe": "-l does not work in tickprof gprof",
        "-- --line": "report --by line",
        "-Amain": "use tickprof annotate",
        "-s app.exe gmon.out": "name several files",
        "-bw": "-bw needs a value",
        "-bY": "unknown option -bY",
        "--f": "unknown option --f",
        "other.exe gmon.out": "gmon.out.tick is a profile of APP.exe, not of other.exe",
        "new/app.exe": "new/app.exe is not the build that was profiled",
        "app.exe other.exe": "both programs",
        "other.dll": "--module other.dll",
        "absent.exe": "absent.exe does not exist; check its name",
        "app.exe new/gmon.out": "does not exist, though a file for gprof does",
    }.items():
        done = command(sample.folder, "gprof", *line.split(), status=2)
        assert cause in done.stderr and not done.stdout, line
    assert "-a has no effect" in command(sample.folder, "gprof", "-ab").stderr


def test_stripped_code_never_takes_a_neighbours_export(sample):
    sample.tool("strip", "app.exe")
    sample.record([([sample.at("standard")], 2, 0), ([sample.at("hidden")], 1, 0)])
    names = [f["name"] for f in sample.report()["functions"]]
    assert names == ["standard", f"APP.exe+{sample.at('hidden') - 3 - LOAD_BASE:#x}"]


def test_export_reads_in_plain_gprof(sample):
    sample.record([([sample.at("main")], 3, 0)])
    command(sample.folder, "export", "--format", "gmon")
    assert re.search(r"3\.00 +main", sample.tool("gprof", "-b", "-p", "app.exe"))


def test_errors_name_their_cause_and_leave_nothing(sample, name_cache):
    def fails(cause, *words, **environment):
        before = set(sample.folder.iterdir())
        done = command(sample.folder, *words, status=2, TMPDIR=str(sample.folder), **environment)
        assert cause in done.stderr
        assert (done.stdout, set(sample.folder.iterdir())) == ("", before)

    good = (sample.folder / "gmon.out.tick").read_bytes()
    for cause, data in {
        "empty": b"",
        "not a tickprof recording": b"text" * 100,
        "gmon.out file": b"gmon" + bytes(16),
        "cut": good[:1000],
        "newer": good[:8] + b"\x09" + good[9:],
        "incomplete": good[:20] + b"\x07" + good[21:],
        "damaged": good[:260] + b"\x03" + good[261:],
    }.items():
        (sample.folder / "bad").write_bytes(data)
        fails(cause, "export", "bad", "--format=gmon")
    fails("does not exist", "report", "absent")
    (sample.folder / "vacant").mkdir()
    fails("folder with no recording", "report", "vacant")
    fails("function, thread", "report", "--by", "colour")
    fails("cannot write", "export", "--format=gmon", "-o", "absent/out")
    fails("recording itself", "export", "--format=gmon", "-o", "gmon.out.tick")
    fails("install binutils", "gprof", PATH="/nonexistent", GPROF="")
    shutil.rmtree(name_cache, ignore_errors=True)
    sample.tool("strip", "app.exe")
    assert "has changed" in command(sample.folder, "report").stderr
    sample.exe.unlink()
    assert "cannot find APP.exe" in command(sample.folder, "gprof").stderr
