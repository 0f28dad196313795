"""Symbol servers, their cache, and the syntax of the symbol path."""

import contextlib
import os
import socket
import subprocess
import time

import pytest

from harness.symbol_server import Build, SymbolServer, cached_files
from harness.tools import need_programs

pty = pytest.importorskip("pty", reason="test_zip.py tests the command for Windows")
pytestmark = pytest.mark.parametrize("target", ["x86_64"], indirect=True)
FUNCTION = "named_by_the_pdb"


@pytest.fixture(scope="module")
def build(shared_work):
    need_programs("clang", "lld-link", "gcab")
    return Build(shared_work, FUNCTION)


@pytest.fixture(scope="module")
def other_build(shared_work, build):
    return Build(shared_work, "from_another_build")


@pytest.fixture
def server():
    with SymbolServer() as started:
        yield started


@pytest.fixture
def report(work, build, server):
    """Reports with that symbol path in the flag, or else in the variable."""
    build.record(work.folder)

    def run_report(path="srv*cache*{url}", by_flag=True, status=0):
        path = path.format(url=server.url)
        env = {"XDG_CACHE_HOME": str(work.folder / "home"), "HOME": str(work.folder),
               "WINEPREFIX": str(work.folder / "no-prefix"),
               "_NT_SYMBOL_PATH": path * (not by_flag)}
        return work.tickprof("report", *["--symbols", path] * by_flag, env=env, status=status)

    return run_report


def test_pdb_is_fetched_once_and_only_when_asked_for(work, build, server, report):
    server.files[build.pdb_key] = build.pdb
    assert FUNCTION not in report("", by_flag=False).out and not server.asked
    for _ in range(2):
        result = report()
        assert FUNCTION in result.out and not result.err
    assert server.asked == cached_files(work.folder / "cache") == [build.pdb_key]
    assert FUNCTION in report("cache").out

    (work.folder / "cache" / build.pdb_key).write_bytes(build.pdb[:-4096])
    assert "is damaged" in report("cache").err
    assert not report().err
    assert (work.folder / "cache" / build.pdb_key).read_bytes() == build.pdb


@pytest.mark.parametrize("path, cache", [
    ("srv*{url}", "home/tickprof/symbols"),
    ("srv**{url}", "home/tickprof/symbols"),
    ("SRV*Q:\\Symbols*{url}/", "home/tickprof/symbols"),
    ("srv*%UNSET%\\symbols*Q:\\share*{url}", "home/tickprof/symbols"),
    ("symsrv*symsrv.dll*a b/*{url}", "a b"),
    (' "srv*.\\a\\b\\*{url}" ;\r\n', "a/b"),
    ("srv*~/a*{url}", "a"),
    ("Q:\\gone;.;;Cache*a;srv*{url}/empty;srv*{url}", "a")])
def test_variable_is_read_as_people_write_it(work, build, server, report, path, cache):
    server.files[build.pdb_key] = build.pdb
    result = report(path, by_flag=False)
    assert FUNCTION in result.out and not result.err
    assert cached_files(work.folder / cache) == [build.pdb_key]


@pytest.mark.parametrize("path, cause", [
    ("srv*", "no default server"), ("svr*a*{url}", "write a server as"),
    ("srv*a*ftp://127.0.0.1", "give a server as")])
def test_mistake_is_an_error_in_the_flag_and_a_warning_in_the_variable(server, report, path, cause):
    assert cause in report(path, status=2).err
    assert cause in report(path, by_flag=False).err and not server.asked


def test_redirect_leads_to_a_cabinet(work, build, server, report):
    server.files[build.cabinet_key] = lambda request: request.answer(302, Location="/store/blob")
    server.files["blob"] = build.cabinet
    assert FUNCTION in report().out
    assert cached_files(work.folder / "cache") == [build.pdb_key]


def test_cabinet_in_a_folder_is_unpacked_into_the_cache(work, build, report):
    (work.folder / "share" / build.cabinet_key).parent.mkdir(parents=True)
    (work.folder / "share" / build.cabinet_key).write_bytes(build.cabinet)
    assert FUNCTION in report("srv*cache*share").out
    assert cached_files(work.folder / "share") == [build.cabinet_key]


def test_missing_module_is_fetched_and_must_have_the_recorded_guid(work, build, other_build, server,
                                                                   report):
    (work.folder / "App.exe").unlink()
    assert other_build.exe_key == build.exe_key
    server.files = {build.exe_key.replace("App", "app"): other_build.exe}
    assert "from another build" in report(status=None).err
    assert not cached_files(work.folder / "cache")
    server.files = {build.exe_key: build.exe, build.pdb_key: build.pdb}
    assert FUNCTION in report("srv*second*{url}").out
    assert cached_files(work.folder / "second") == [build.exe_key, build.pdb_key]


def test_pdb_alone_names_a_missing_module_and_can_be_packed(work, build, server, report):
    (work.folder / "App.exe").unlink()
    server.files[build.pdb_key] = build.pdb
    result = report()
    assert FUNCTION in result.out and not result.err
    work.tickprof("pack", "--symbols", "cache")
    assert FUNCTION in report("", by_flag=False).out


def test_bad_downloads_are_refused_and_never_cached(work, build, other_build, server, report):
    def endless(request):
        request.answer(200, build.pdb, Content_Length=None)
        while True:
            request.wfile.write(bytes(65536))

    pdb = build.pdb
    for answer, cause in [
            (other_build.pdb, "another build"), (other_build.cabinet, "another build"),
            (pdb[:-1], "damaged"), (b"", "damaged"), (build.cabinet[:-20], "cabinet is damaged"),
            (b"<html>Log in</html>" * 9, "web page"), (endless, "too large"),
            (lambda request: request.answer(200, pdb, Content_Length=5 << 30), "over 4 GiB"),
            (lambda request: request.answer(200, pdb[:999], Content_Length=len(pdb)), "cut short"),
            (lambda request: request.answer(503), "status 503"),
            (lambda request: request.answer(403), "denies access"),
            (lambda request: request.answer(302, Location=request.path), "is not used"),
            (lambda request: request.answer(302, Location=(build.folder / "App.pdb").as_uri()),
             "is not used")]:
        server.files[build.pdb_key] = answer
        result = report()
        assert cause in result.err and FUNCTION not in result.out, cause
        assert not list((work.folder / "cache").iterdir()), cause


def test_not_found_is_remembered_for_a_day_and_for_that_server(work, build, server, report):
    assert not report().err
    server.asked.clear()
    server.files[build.pdb_key] = build.pdb
    assert FUNCTION not in report().out and not server.asked
    [note] = (work.folder / "cache" / "000NotFound").iterdir()
    report("srv*cache*{url}/other")
    assert server.asked
    os.utime(note, (time.time() - 25 * 3600,) * 2)
    assert FUNCTION in report().out


def test_names_in_a_recording_stay_in_the_url_and_the_cache(work, build, server, report):
    names = ("..", ".", "c:x", "a?b", "nul.dll", "a\r\nb", "%2e%2e", "a b#é+.dll")
    build.record(work.folder, others=tuple("C:\\gone\\" + name for name in names))
    report()
    assert {path.split("/")[0] for path in server.asked} \
        == {"App.pdb", "app.pdb", "%252e%252e", "a%20b%23%C3%A9%2B.dll"}
    assert all(path.count("/") == 2 for path in server.asked)


def test_silent_server_costs_one_timeout(work, build, server, report):
    build.record(work.folder, others=("C:\\gone\\a.dll", "C:\\gone\\b.dll"))
    server.otherwise = lambda request: server.closing.wait()
    assert report().err.count("is not asked again") == 1 and len(server.asked) == 1
    assert not list((work.folder / "cache").iterdir())


def test_next_server_is_asked_after_a_dead_one_whose_password_is_not_shown(build, server, report):
    server.files[build.pdb_key] = build.pdb
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = report(f"srv*a*http://me:secret@127.0.0.1:{deaf.getsockname()[1]};srv*b*{{url}}")
    assert FUNCTION in result.out and "not asked again" in result.err and "secret" not in result.err


def test_cache_that_cannot_be_written_is_named(server, report):
    assert "cannot write to the symbol cache App.exe/cache" in report("srv*App.exe/cache*{url}").err
    assert not server.asked


def test_terminal_shows_progress(work, build, server, report):
    server.files[build.pdb_key] = build.pdb
    ours, theirs = pty.openpty()
    subprocess.run([work.target.command, "report", "--symbols", f"srv*cache*{server.url}"],
                   cwd=work.folder, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):  # at its end
        while part := terminal.read(4096):
            shown += part
    assert b"fetching App.pdb: 0." in shown
