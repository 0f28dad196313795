"""The download for Windows, unpacked under an awkward name and used in a new Wine prefix."""

import gzip
import json
import os
import re
import shutil
import subprocess
import threading
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.encodings import LINE, SAMPLES, save_source, scripted_source
from harness import pdb
from harness.process import Process, run, windows_path
from harness.profile import parse_report
from harness.real import REAL
from harness.symbol_server import Build, SymbolServer, cached_files
from harness.target import Link, Target
from harness.tools import missing, need
from harness.workspace import Workspace, source_path

only_x86_64 = pytest.mark.parametrize("target", ["x86_64"], indirect=True)
AWKWARD = "café 日本"  # no ANSI code page holds both


class Download:
    def __init__(self, top, prefix):
        self.top = top
        self.exe = top / "bin" / "tickprof.exe"
        self.env = {"WINEPREFIX": str(prefix)}

    def start(self, work, *arguments, env=None):
        return Process(["wine", self.exe, *arguments], work.folder, {**self.env, **(env or {})})

    def __call__(self, work, *arguments, env=None, status=0, stdin=""):
        with self.start(work, *arguments, env=env) as process:
            return process.finish(status, stdin)

    def output(self, work, *arguments, on_linux=False):
        """Standard output, byte for byte."""
        command = [work.target.command] if on_linux else ["wine", self.exe]
        return subprocess.run([*command, *arguments], cwd=work.folder, check=True, timeout=120,
                              env={**os.environ, **self.env}, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE).stdout

    def on_console(self, work, line, order="wait"):
        """The lines that console.c prints."""
        exe = work.build("console.c", link=Link.PLAIN, flags=["-municode"])
        env = {**self.env, "LINE": f'"{windows_path(self.exe)}" {line}'}
        return [row.rstrip() for row in work.run(exe, order, env=env).out.splitlines()]


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    if "TEST_ZIP" not in os.environ:
        missing("there is no zip; scripts/test makes it only if this file is named")
    folder = tmp_path_factory.mktemp("zip")
    with zipfile.ZipFile(os.environ["TEST_ZIP"]) as archive:
        archive.extractall(folder / AWKWARD)
    [top] = (folder / AWKWARD).iterdir()
    unpacked = Download(top, folder / "prefix")
    (folder / "prefix").mkdir()
    # Wine's services would hold a pipe open.
    quiet = dict(env={**os.environ, **unpacked.env}, stdin=subprocess.DEVNULL, timeout=300,
                 stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        subprocess.run(["wineserver", "-p"], check=True, **quiet)
        subprocess.run(["wine", "cmd", "/c", "exit"], check=True, **quiet)
        yield unpacked
    finally:
        subprocess.run(["wineserver", "-k"], **quiet)
        subprocess.run(["wineserver", "-w"], **quiet)
        shutil.rmtree(folder / "prefix")


def awkward_workspace(target, parent):
    (parent / AWKWARD).mkdir()
    return Workspace(target, parent / AWKWARD)


@pytest.fixture
def work(target, tmp_path):
    return awkward_workspace(target, tmp_path)


@pytest.fixture(scope="module")
def profiled(download, target, tmp_path_factory):
    work = awkward_workspace(target, tmp_path_factory.mktemp("profiled"))
    work.build("inlining.c", link=Link.PLAIN, name="né.exe")
    assert "only_inlined" in download(work, "run", "--rate", "500", "né").err
    return work


def puppet(work):
    return work.build("puppet.c", link=Link.PLAIN, flags=["-municode"])


def test_zip_holds_both_runtimes_the_manual_and_the_licences(download):
    for arch in ("x86_64", "i686"):
        for name in ("bin/tickprof-launch.exe", "bin/tickprof.dll", "include/tickprof.h",
                     "lib/libgmon.a"):
            assert (download.top / f"{arch}-w64-mingw32" / name).is_file()
    assert (download.top / "docs" / "install.md").is_file()
    assert (download.top / "CHANGELOG.md").is_file()
    licences = download.top / "licences"
    notice = (licences / "NOTICE.txt").read_text()
    assert "corresponding source" in notice and "binutils-2." in notice
    for name in [*re.findall(r"[\w.-]+\w\.txt", notice), "d3-flame-graph.txt", "d3-ease.txt"]:
        assert (licences / name).stat().st_size > 500
    assert "GCC RUNTIME LIBRARY EXCEPTION" in (licences / "gcc.txt").read_text()


def test_command_needs_only_dlls_of_windows(download):
    headers = run(["x86_64-w64-mingw32-objdump", "-p", download.exe], download.top).out
    needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)", headers)}
    assert {"kernel32.dll"} <= needed <= {"kernel32.dll", "ntdll.dll", "msvcrt.dll",
                                          "advapi32.dll", "dbghelp.dll"}


@only_x86_64
def test_symbol_server_gives_a_module_and_its_pdb(download, work, tmp_path):
    build = Build(work, "named_by_the_pdb")
    build.record(work.folder, with_exe=False, others=("C:\\gone\\a b#.dll",))
    cache = tmp_path / f"cache {AWKWARD}"
    with SymbolServer() as server:
        env = {"_NT_SYMBOL_PATH": f"SRV*{windows_path(cache)}\\*{server.url}/"}
        server.files = {
            build.exe_key: lambda request: request.answer(302, Location=f"{server.url}/blob"),
            "blob": build.exe, build.cabinet_key: build.cabinet[:-20]}
        assert "cabinet is damaged" in download(work, "report", env=env).err
        assert cached_files(cache) == [build.exe_key]
        assert "a%20b%23.dll/000000001000000/a%20b%23.dll" in server.asked
        server.asked.clear()
        server.files[build.cabinet_key] = build.cabinet
        assert "named_by_the_pdb" in download(work, "report", env=env).out
        assert server.asked == [build.pdb_key, build.cabinet_key]
    assert cached_files(cache) == [build.exe_key, build.pdb_key]


@only_x86_64
def test_top_watches_a_program_and_gives_the_console_back(download, work):
    with work.start(work.build("changing_work.c", link=Link.PLAIN), env=download.env) as target:
        pid = target.read_line()
        assert "  first_work\n" in download(work, "top", pid, "--seconds", "2").out
        lines = download.on_console(work, f"top {pid} --seconds 2")
        assert sum(line.endswith("  first_work") for line in lines) == 2, lines
        assert "q quits" not in lines
        target.finish(7)
    left = Path(download.env["WINEPREFIX"]).rglob("Temp/tickprof*")
    assert [(path, *path.glob("*")) for path in left] == []


@contextmanager
def always_just_written(path):
    """Wine gives the time of the last write as the time of creation, which on Windows is fixed."""
    done = threading.Event()

    def touch():
        written_ns = path.stat().st_mtime_ns
        while not done.is_set():
            written_ns += 1000
            os.utime(path, ns=(written_ns, written_ns))

    toucher = threading.Thread(target=touch)
    toucher.start()
    try:
        yield
    finally:
        done.set()
        toucher.join()


@only_x86_64
def test_recording_stays_the_same_file_while_it_is_written(download, work):
    with work.start(work.build("changing_work.c"), env=download.env) as target:
        target.read_line()
        with always_just_written(work.folder / "gmon.out.tick"):
            watched = download(work, "top", "gmon.out.tick", "--seconds", "3")
            assert "moved or deleted" not in watched.err
            assert watched.out.count("changing_work.exe (process ") >= 2
            for _ in range(5):
                refused = download(work, "export", "--format", "folded", "-o", "gmon.out.tick",
                                   status=2)
                assert "is the recording itself" in refused.err
        target.finish(7)


def test_reports_equal_those_of_linux(download, profiled):
    for arguments in (["report"], ["report", "--json"], ["report", "--by", "line"],
                      ["report", "--by", "module"], ["report", "--by", "thread"],
                      ["report", "--wall"], ["report", "--callers", "both"], ["annotate", "--asm"],
                      ["report", "--tree"], ["report", "--bottom-up"], ["report", "--sort=total"],
                      ["diff", "gmon.out.tick", "gmon.out.tick"]):
        ours = download.output(profiled, *arguments)
        assert ours and ours == download.output(profiled, *arguments, on_linux=True), arguments


@pytest.mark.parametrize("kind", ["pprof", "speedscope", "callgrind", "folded", "html", "gmon"])
def test_exports_equal_those_of_linux(download, profiled, kind):
    download(profiled, "export", "--format", kind, "-o", f"{AWKWARD}.{kind}")
    profiled.tickprof("export", "--format", kind, "-o", f"linux.{kind}", env=download.env)
    ours, theirs = [(profiled.folder / f"{stem}.{kind}").read_bytes()
                    for stem in (AWKWARD, "linux")]
    if kind == "pprof":
        assert download.output(profiled, "export", "--format", kind, "-o", "-") == ours
        ours, theirs = gzip.decompress(ours), gzip.decompress(theirs)
    if kind == "callgrind":  # it gives each module's local path, for a viewer to open
        ours, theirs = [re.sub(rb"(ob=\(\d+\) ).*[/\\]", rb"\1", text) for text in (ours, theirs)]
    assert ours and ours == theirs


def test_zip_links_a_program_that_counts_dll_calls(download, work):
    work.target.copy_compiler_dll("zlib1.dll", work.folder)
    download(work, "implib", "zlib1.dll", "-o", "libcounting.a")
    work.tickprof("implib", "zlib1.dll", "-o", "linux.a")
    assert (work.folder / "libcounting.a").read_bytes() == (work.folder / "linux.a").read_bytes()
    source = work.folder / "app.c"
    source.write_text("#include <zlib.h>\n"
                      "int main(void) { for (int i = 0; i < 321; i++) zlibVersion(); }\n")
    from_zip = Workspace(Target(work.target.arch, download.top, work.target.cache), work.folder)
    work.run(from_zip.build(source, flags=[work.folder / "libcounting.a"]), env=download.env)
    assert parse_report(download(work, "report", "--json").out).calls("zlibVersion") == 321


def test_run_passes_on_streams_and_the_whole_status(download, work):
    puppet(work)
    assert download(work, "run", "puppet", "copy", stdin="one\ntwo").out == "one\ntwo"
    words = ["", "a b", 'say "so"', "back\\", "back slash\\", "*", AWKWARD, "--rate"]
    assert download(work, "run", "puppet", "arguments", *words).out.splitlines() == words
    assert download.on_console(work, "run puppet exit 305419896")[0].startswith("status 0x12345678")


@only_x86_64
def test_command_line_arrives_as_typed(download, work):
    line = 'console.exe  line a"b c"d   \\\\" ^ """ "open'
    assert line in download.on_console(work, f"run --rate 50 -- {line}")


@only_x86_64
def test_console_shows_accents_and_keeps_its_code_page(download, work):
    screen = download.on_console(work, "report żółć.tick")
    assert screen[0] == "status 0x2, code page 437"
    assert screen[1].startswith("tickprof: żółć.tick does not exist")


@only_x86_64
def test_interrupt_ends_the_program_but_not_the_summary(download, work):
    puppet(work)
    screen = download.on_console(work, "run puppet linger", "interrupt")
    assert not screen[0].startswith("status 0x1,") and "stopped" not in screen
    assert any("busy_work" in row for row in screen)
    assert work.gprof(work.folder / "puppet.exe").seconds("busy_work") > 0


def test_running_program_is_attached_to_and_read(download, work):
    with work.start(puppet(work), "serve", env=download.env) as program:
        download(work, "attach", program.read_line(), "--seconds", "1", "-o", AWKWARD)
        assert "busy_work" in download(work, "report", f"{AWKWARD}\\gmon.out.tick").out
        program.finish(7, "\n")
    with download.start(work, "run", "puppet", "serve") as running:
        running.read_line()
        assert "busy_work" in download(work, "report").out
        running.finish(7, "\n")


@only_x86_64
def test_long_paths_work(download, work):
    deep = Path(*[f"{AWKWARD} {'x' * 60}"] * 5)
    exe = puppet(work)
    assert "busy_work" in download(work, "run", "puppet", env={"TICKPROF_OUT": str(deep)}).err
    shutil.move(exe, work.folder / deep)
    download(work, "export", "--format", "folded", "-o", deep / "out", deep / "gmon.out.tick")
    assert "busy_work" in (work.folder / deep / "out").read_text()


@only_x86_64
def test_summary_that_fails_keeps_the_status(download, work):
    puppet(work)
    (work.folder / "gmon.out").mkdir()
    with download.start(work, "run", "puppet", "serve") as running:
        run(["wine", "taskkill", "/f", "/pid", running.read_line()], work.folder, download.env)
        result = running.finish(None)
    assert "cannot write gmon.out" in result.err and result.status in (0, 1)  # taskkill's, not 2


@only_x86_64
def test_bad_files_are_explained(download, profiled):
    (profiled.folder / "vacant").mkdir(exist_ok=True)
    assert "exit 0" in download(profiled, "report", ".\\", "--by", "process").out
    for arguments, words in ((["report", "vacant"], "no recording"), (["report", "NUL"], "device"),
                             (["run", "-o", "vacant", "absent"], "find the program 'absent'"),
                             (["export", "--format", "folded", "-o", "GMON.OUT.TICK"], "itself"),
                             (["export", "--format", "folded", "-o", "no\\where"], "cannot write")):
        assert words in download(profiled, *arguments, status=2).err


@only_x86_64
def test_gprof_is_found_on_the_path_or_explained(download, profiled, work):
    assert "pacman -S" in download(profiled, "gprof", status=2).err
    shutil.move(puppet(work), work.folder / "gprof.exe")  # it prints its arguments
    words = download(profiled, "gprof", "--", "arguments", "-b",
                     env={"WINEPATH": windows_path(work.folder)}).out.splitlines()
    assert words[:2] == ["-b", "-S"] and all("tickprof." in words[i] for i in (2, 4))


@only_x86_64
def test_doctor_finds_both_architectures(download, work):
    out = download(work, "doctor").out
    assert "x86_64" in out and "i686" in out and out.count("Sampling rate") == 2
    assert out.count(" passed: ") == 8
    assert not list(work.folder.iterdir())


@pytest.mark.parametrize("target", ["x86_64"], indirect=True)
def test_sources_are_decoded_as_on_linux(download, work):
    scripted_source(work)
    for codec, name, comment in SAMPLES:
        save_source(work, comment, codec)
        for options in [], ["--encoding", name]:
            ours, theirs = [
                json.loads(download.output(work, "annotate", "--json", *options, on_linux=on_linux))
                ["functions"][0]["files"][0] for on_linux in (False, True)]
            assert ours["encoding_error"] == theirs["encoding_error"], name
            assert ours["lines"] == theirs["lines"], name
        assert ours["lines"][0]["text"] == LINE + comment
    assert "not known" in download(work, "annotate", "--encoding", "CP9999", status=2).err


@only_x86_64
@pytest.mark.parametrize("module", ["python311.dll", "Library/bin/libcrypto-3-x64.dll"])
def test_pdb_of_msvc_gives_the_frames_and_lines_of_llvm(download, work, module):
    need(REAL)
    pdb.check_msvc_module(work, REAL / module, lambda *arguments: download(work, *arguments))


def test_pdb_of_lld_gives_the_report_of_linux(download, target, tmp_path):
    work = Workspace(target, tmp_path / AWKWARD)
    work.folder.mkdir()
    (work.folder / "stub.c").write_text("void __main(void) {}\n")
    work.tool("gcc", "-c", "stub.c")
    run(["clang", f"--target={work.target.triplet}", "-O2", "-g", "-gcodeview", "-c",
         source_path("inlining.c")], work.folder)
    run(["lld-link", "/debug", "/entry:main", "/subsystem:console", "/nodefaultlib", "/safeseh:no",
         "/pdbaltpath:inlining.pdb", "inlining.o", "stub.o"], work.folder)
    (work.folder / "symbols").mkdir()
    shutil.move(work.folder / "inlining.pdb", work.folder / "symbols")
    download(work, "run", "--rate", "500", "inlining.exe")
    arguments = ["report", "--json", "--symbols", "symbols"]
    ours, theirs = [json.loads(download.output(work, *arguments, on_linux=on_linux))["functions"]
                    for on_linux in (False, True)]
    assert {"host", "only_inlined"} <= {row["name"] for row in ours}
    assert ours == theirs
    lines = download(work, "report", "--symbols", "symbols", "--by", "line", "--top", "2").out
    assert "inlining.c:12" in lines and "inlining.c:18" in lines  # the bodies of the loops


@only_x86_64
def test_a_set_is_recorded_and_its_page_goes_to_the_browser(work, download):
    exe = work.build("repeated.c", link=Link.PLAIN)
    assert "of 2, the fastest" in download(work, "run", "--repeat", "2", exe.name, "ok", "ok").err
    assert work.profile_files() == ["gmon.out", "gmon.out.tick", "runs"]
    assert work.report().json["runs"] == 2
    (work.folder / "runs").unlink()
    result = download(work, "view", env={"BROWSER": windows_path(exe)})
    assert "\\tickprof\\pages\\" in result.out and not result.messages
    deadline = time.monotonic() + 60
    while not (work.folder / "runs").exists():  # the stand-in's mark
        assert time.monotonic() < deadline
        time.sleep(0.05)
